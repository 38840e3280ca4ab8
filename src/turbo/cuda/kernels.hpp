// The kernels' launchers. They queue on `stream` the steps that Engine describes.
#pragma once

#include <cuda_runtime_api.h>

#include "core/cuda/handles.hpp"
#include "turbo/cuda/tiles.hpp"
#include "turbo/engine.hpp"

namespace warpcomb::turbo::cuda {

void prepare(const Launch& launch, const SoftBits& soft, Storage storage, cudaStream_t stream);
void decode(const Launch& launch, cudaStream_t stream);
/// For the frames that decode() has listed.
void second_try(const Launch& launch, const SoftBits& soft, Storage storage,
                unsigned multiprocessors, DeviceBuffer& scratch, cudaStream_t stream);

/// These lower *first to the index of the first fault.
void find_nan(const SoftBits& soft, unsigned long long* first, cudaStream_t stream);
void find_non_bit(const std::uint8_t* bits, std::size_t size, unsigned long long* first,
                  cudaStream_t stream);
void find_outside(const SoftBits& soft, double low, double high, unsigned long long* first,
                  cudaStream_t stream);

void soften(const std::uint8_t* bits, std::size_t size, std::int8_t* soft, cudaStream_t stream);
void modulate(const std::uint8_t* bits, std::size_t count, std::uint32_t qm, Pair* symbols,
              cudaStream_t stream);
void scramble(const std::uint8_t* bits, std::size_t count, std::size_t length, std::uint32_t c_init,
              std::uint8_t* scrambled, cudaStream_t stream);

// Here the lists are in the GPU's memory too.
void copy(const std::uint8_t* from, std::span<const Extent> extents, std::uint8_t* to,
          cudaStream_t stream);
void write_crcs(const std::uint8_t* from, std::span<const Extent> extents, Crc kind,
                std::uint8_t* to, cudaStream_t stream);
void encode(const std::uint8_t* bits, Qpp qpp, std::size_t count, Order order, std::uint8_t* frames,
            cudaStream_t stream);
void select(const std::uint8_t* frames, std::span<const Transfer> transfers, std::uint8_t* coded,
            cudaStream_t stream);
void combine(const SoftBits& received, std::span<const Transfer> transfers, float* frames,
             cudaStream_t stream);
/// `longest` is the most bits that one has.
void make_soft(std::span<const Codeword> codewords, std::uint64_t longest, cudaStream_t stream);
/// `sights` start as zeros.
void glance(std::span<const SoftBits> arrays, std::uint32_t* sights, cudaStream_t stream);

/// The receiver: its blocks' frames lie end to end, and so do their bits. keep() packs those into
/// the messages, and writes the HARQ buffers of the blocks that failed.
void recover(std::span<const Recovery> blocks, Bfloat16* frames, cudaStream_t stream);
void keep(std::span<const Recovery> blocks, const Bfloat16* frames, const std::uint8_t* bits,
          const Status* status, cudaStream_t stream);
void assemble(std::span<const Assembly> assemblies, std::uint8_t* holds, cudaStream_t stream);

void draw(const Trial& trial, std::uint8_t* bits, cudaStream_t stream);
void transmit(const Trial& trial, const std::uint8_t* coded, float* soft, cudaStream_t stream);
void compare(const Trial& trial, const std::uint8_t* sent, const std::uint8_t* decided,
             std::uint16_t* errors, cudaStream_t stream);
void draw(const Flight& flight, std::uint8_t* payloads, cudaStream_t stream);
void transmit(const Flight& flight, const std::uint8_t* coded, float* soft, cudaStream_t stream);
void compare(const Flight& flight, const std::uint8_t* packed, std::uint8_t* differs,
             cudaStream_t stream);

}  // namespace warpcomb::turbo::cuda
