// The GPU's engine, which queues the kernels. It outlives a call, so each step makes its GPU
// current.
#include "core/cuda/workspace.hpp"
#include "turbo/cuda/decoder.hpp"
#include "turbo/cuda/kernels.hpp"
#include "turbo/cuda/receiver.hpp"

namespace warpcomb::turbo {
namespace {

class GpuEngine final : public OnGpu<Engine> {
 public:
  GpuEngine(Gpu& gpu, Threads& threads) : OnGpu(gpu, threads), decoder_(gpu, threads) {
    for (DeviceBuffer*& slot : slots_) slot = &gpu.add_buffer();
  }

  void finish() override {
    const DeviceScope scope(device());
    gpu_.synchronize();
  }

  void queue_send(const void* from, std::size_t bytes, void* to) override {
    if (bytes >= kMinStagedBytes) return send(from, bytes, to);
    queue(bytes, [&](cudaStream_t s) {
      check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, s), "to copy to the GPU");
    });
  }

  std::size_t find_nan(const SoftBits& soft) override {
    return find(soft.size, [&](auto* first, cudaStream_t s) { cuda::find_nan(soft, first, s); });
  }
  std::size_t find_non_bit(const std::uint8_t* bits, std::size_t size) override {
    return find(size,
                [&](auto* first, cudaStream_t s) { cuda::find_non_bit(bits, size, first, s); });
  }
  std::size_t find_outside(const SoftBits& soft, double low, double high) override {
    return find(soft.size, [&](auto* first, cudaStream_t s) {
      cuda::find_outside(soft, low, high, first, s);
    });
  }
  void glance(std::span<const SoftBits> arrays, std::span<std::uint32_t> sights) override {
    auto* seen = memory<std::uint32_t>(Slot::checks, sights.size());
    fill(seen, sights.size_bytes(), 0);
    queue(arrays.size(), [&](cudaStream_t s) { cuda::glance(place(arrays), seen, s); });
    receive(seen, sights.size_bytes(), sights.data());
  }

  void soften(const std::uint8_t* bits, std::size_t size, std::int8_t* soft) override {
    queue(size, [&](cudaStream_t s) { cuda::soften(bits, size, soft, s); });
  }
  void copy_extents(const std::uint8_t* from, std::span<const Extent> extents,
                    std::uint8_t* to) override {
    queue(extents.size(), [&](cudaStream_t s) { cuda::copy(from, place(extents), to, s); });
  }
  void write_crcs(const std::uint8_t* from, std::span<const Extent> extents, Crc kind,
                  std::uint8_t* to) override {
    queue(extents.size(),
          [&](cudaStream_t s) { cuda::write_crcs(from, place(extents), kind, to, s); });
  }
  void encode(const std::uint8_t* bits, Qpp qpp, std::size_t count, Order order,
              std::uint8_t* frames) override {
    queue(count, [&](cudaStream_t s) { cuda::encode(bits, qpp, count, order, frames, s); });
  }
  void select(const std::uint8_t* frames, std::span<const Transfer> transfers,
              std::uint8_t* coded) override {
    queue(transfers.size(),
          [&](cudaStream_t s) { cuda::select(frames, place(transfers), coded, s); });
  }
  void combine(const SoftBits& received, std::span<const Transfer> transfers,
               float* frames) override {
    queue(transfers.size(),
          [&](cudaStream_t s) { cuda::combine(received, place(transfers), frames, s); });
  }
  bool decode(const Request& request) override {
    const DeviceScope scope(device());
    return decoder_.decode(request);
  }
  void decode(const Subframe& subframe) override {
    const DeviceScope scope(device());
    receiver_.decode(subframe);
  }

  void modulate(const std::uint8_t* bits, std::size_t count, std::uint32_t qm,
                Pair* symbols) override {
    queue(count, [&](cudaStream_t s) { cuda::modulate(bits, count, qm, symbols, s); });
  }
  void scramble(const std::uint8_t* bits, std::size_t count, std::size_t length,
                std::uint32_t c_init, std::uint8_t* scrambled) override {
    queue(count,
          [&](cudaStream_t s) { cuda::scramble(bits, count, length, c_init, scrambled, s); });
  }
  void make_soft(std::span<const Codeword> codewords) override {
    queue(codewords.size(), [&](cudaStream_t s) {
      cuda::make_soft(place(codewords), std::ranges::max(codewords, {}, &Codeword::size).size, s);
    });
  }

  void draw(const Trial& trial, std::uint8_t* bits) override {
    queue(trial.count, [&](cudaStream_t s) { cuda::draw(trial, bits, s); });
  }
  void transmit(const Trial& trial, const std::uint8_t* coded, float* soft) override {
    queue(trial.count, [&](cudaStream_t s) { cuda::transmit(trial, coded, soft, s); });
  }
  void compare(const Trial& trial, const std::uint8_t* sent, const std::uint8_t* decided,
               std::uint16_t* errors) override {
    queue(trial.count, [&](cudaStream_t s) { cuda::compare(trial, sent, decided, errors, s); });
  }

  void draw(const Flight& flight, std::uint8_t* payloads) override {
    queue(flight.count, [&](cudaStream_t s) { cuda::draw(flight, payloads, s); });
  }
  void transmit(const Flight& flight, const std::uint8_t* coded, float* soft) override {
    queue(flight.count, [&](cudaStream_t s) { cuda::transmit(flight, coded, soft, s); });
  }
  void compare(const Flight& flight, const std::uint8_t* packed, std::uint8_t* differs) override {
    queue(flight.count, [&](cudaStream_t s) { cuda::compare(flight, packed, differs, s); });
  }

 private:
  void* reserve(Slot slot, std::size_t bytes) override {
    const DeviceScope scope(device());
    return slots_[static_cast<std::size_t>(slot)]->reserve<std::byte>(bytes);
  }

  /// CUDA refuses a launch over no items.
  template <class Start>
  void queue(std::size_t items, const Start& start) {
    if (items == 0) return;
    const DeviceScope scope(device());
    start(gpu_.stream());
  }

  template <class T>
  std::span<const T> place(std::span<const T> list) {
    return {gpu_.place(list, list_), list.size()};
  }

  template <class Start>
  std::size_t find(std::size_t size, const Start& start) {
    unsigned long long index = size;
    auto* first = memory<unsigned long long>(Slot::checks, 1);
    queue(1, [&](cudaStream_t s) {
      check(cudaMemsetAsync(first, 0xFF, sizeof index, s), "to clear memory");
      start(first, s);
    });
    receive(first, sizeof index, &index);
    return std::min<std::size_t>(index, size);
  }

  cuda::Decoder decoder_;
  cuda::Receiver receiver_{gpu_, decoder_};
  std::array<DeviceBuffer*, static_cast<std::size_t>(Slot::count)> slots_{};
  DeviceBuffer list_;
};

}  // namespace

Engine& cuda_engine(Context::State& context, int device) {
  Gpu& gpu = context.gpu(device);
  const DeviceScope scope(gpu.index());
  return gpu.scratch<GpuEngine>(gpu, context.threads);
}

}  // namespace warpcomb::turbo
