// The calls into CUDA that every build has. Without nvcc, cuda/absent.cpp answers them.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "warpcomb/context.hpp"

namespace warpcomb {

class Gpu;
class Threads;

std::vector<DeviceInfo> list_gpus();

/// Whether the driver has GPU `index`, and this build has code for it. It may still be full.
bool is_usable_gpu(int index);

/// The calling thread's current GPU, or 0 if it has none. Starts no CUDA.
int current_gpu();
/// The GPU whose memory this is, or else the current one.
int gpu_holding(std::uintptr_t address);

/// Throws, with the cause and the remedy, if GPU `index` cannot be used.
std::shared_ptr<Gpu> start_gpu(int index, void* stream);

/// The total memory of GPU `index`, in bytes.
std::size_t gpu_memory(int index);

/// Between calls: gives back all but so many bytes of its working memory.
void trim_memory(Gpu& gpu, std::size_t bytes) noexcept;
/// Likewise, everything that can be made again: tables, pinned memory and the libraries' handles.
void release_all(Gpu& gpu);

void* stream_of(Gpu& gpu);
int index_of(const Gpu& gpu);
/// For one float64 operation at the peak rate, where those are slow; otherwise 0.
double seconds_per_double(const Gpu& gpu);

struct DeviceCopy {
  Bytes bytes;
  std::shared_ptr<void> owner;
};

/// If bytes.data is null, the copy is zeros.
DeviceCopy copy_to_gpu(Gpu& gpu, Threads& threads, Bytes bytes);
/// Waits for no stream, so it suits memory written by a call that has returned.
void copy_from_gpu(Bytes bytes, void* to);
/// Copies in either direction, after the work queued on the GPU's stream, and waits.
void copy_in_stream(Gpu& gpu, const void* from, std::size_t bytes, void* to);

/// For the stubs of a build without CUDA, in which start_gpu throws before any is reached.
[[noreturn]] inline void built_without_cuda() { throw std::logic_error("built without CUDA"); }

}  // namespace warpcomb
