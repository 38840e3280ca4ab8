// The GPU's receiver, and its turbo decoder at 6 full iterations, whose bits must be the CPU's.
// Usage: bench_turbo_gpu [--quick] [--receiver]
#include <fmt/format.h>

#include "core/cuda/handles.hpp"
#include "turbo_frames.hpp"
#include "turbo_transport.hpp"

namespace warpcomb::turbo {
namespace {

/// Some values, repeated, in one kind of memory.
template <class T, class Buffer>
Span<T> repeat(const std::vector<T>& values, std::size_t repeats, Buffer& buffer) {
  T* copy = buffer.template reserve<T>(values.size() * repeats);
  for (std::size_t i = 0; i < repeats; ++i) {
    check(cudaMemcpy(copy + i * values.size(), values.data(), values.size() * sizeof(T),
                     cudaMemcpyDefault),
          "to copy");
  }
  check(cudaDeviceSynchronize(), "to copy");
  return {copy, values.size() * repeats, std::is_same_v<Buffer, DeviceBuffer> ? 0 : Bytes::kHost};
}

struct PageableBuffer {
  template <class T>
  T* reserve(std::size_t count) {
    bytes.resize(count * sizeof(T));
    return reinterpret_cast<T*>(bytes.data());
  }
  std::vector<std::byte> bytes;
};

/// Throws unless `got` ends as `wanted` does.
void check_end(Span<std::uint8_t> got, const std::vector<std::uint8_t>& wanted) {
  std::vector<std::uint8_t> last(wanted.size());
  check(cudaMemcpy(last.data(), got.data + got.size - last.size(), last.size(), cudaMemcpyDefault),
        "to copy");
  if (last != wanted) throw Error("wrong answer from the GPU");
}

class GpuBench {
 public:
  explicit GpuBench(bool quick) : repeats_(quick ? 1 : 64), runs_(quick ? 1 : 9) {}

  template <class Buffer, class T>
  double time(std::string_view what, const Frames& frames, const std::vector<T>& soft) {
    std::vector<std::uint8_t> wanted(frames.sent.size());
    decode(cpu_, soft, frames.block, {wanted});
    Buffer input;
    Buffer output;
    const Span<T> values = repeat(soft, repeats_, input);
    const Span<std::uint8_t> bits =
        repeat(std::vector<std::uint8_t>(wanted.size(), 7), repeats_, output);
    const double seconds =
        median_seconds(runs_, [&] { decode(gpu_, values, frames.block, {bits}); });
    check_end(bits, wanted);
    return frames.report(what, bits.size, seconds, wanted);
  }

  void time_host(const Frames& frames) {
    std::vector<std::uint8_t> bits(frames.sent.size());
    Context one({.device = {Device::Kind::cpu}, .threads = 1});
    for (Context* context : {&one, &cpu_}) {
      const double seconds =
          median_seconds(runs_, [&] { decode(*context, frames.bytes, frames.block, {bits}); });
      const double rate =
          frames.report(context->last_run().engine + ", int8", bits.size(), seconds, bits);
      if (context == &one) continue;
      for (const char* way : {"", ", from the host"})
        score("gpu", fmt::format("K={}{}", frames.block.k, way), "all cores", rate);
    }
    frames.report_latency(one, 100 * runs_);
    frames.report_latency(gpu_, 100 * runs_);
  }

 private:
  std::size_t repeats_;
  int runs_;
  Context cpu_{{.device = {Device::Kind::cpu}}};
  Context gpu_{{.device = {Device::Kind::cuda}}};
};

void bench(bool quick) {
  GpuBench bench(quick);
  const std::size_t bits = quick ? 6144 * 64 : 6144 * 1056;
  for (const auto& [k, ebn0] : {std::pair(6144U, 0.7), {5824, 0.7}, {1024, 1.0}, {40, 3.0}}) {
    const Frames frames({k}, bits / k, ebn0);
    score("gpu", fmt::format("K={}", k), "ours",
          bench.time<DeviceBuffer>("GPU, resident int8", frames, frames.bytes));
    if (k == 6144) {
      bench.time<DeviceBuffer>("GPU, resident float32", frames, frames.floats);
      score("gpu", "K=6144, from the host", "ours",
            bench.time<PinnedBuffer>("GPU, int8 from and to pinned memory", frames, frames.bytes));
      bench.time<PageableBuffer>("GPU, int8 from and to ordinary memory", frames, frames.bytes);
    }
    if (k == 6144 || k == 40) bench.time_host(frames);
  }
  const Frames with_crc({6144, Crc::crc24b}, bits / 6144, 1.5);
  bench.time<DeviceBuffer>("GPU, resident int8, early stop", with_crc, with_crc.bytes);
  for (const auto& [name, link, snr] : hard_links()) {
    const Frames frames(link, snr, bits / 6144);
    bench.time<DeviceBuffer>(("GPU, " + name).c_str(), frames, frames.floats);
  }
}

/// Transport blocks of 75,376 bits, in 13 code blocks: one from pinned memory, and many resident.
void bench_receiver(bool quick, double margin) {
  constexpr std::size_t kDifferent = 16;
  const TransportBlocks blocks(28, 100, McsTable::qam64, margin, kDifferent);
  Context gpu({.device = {Device::Kind::cuda}});
  const std::size_t repeats = quick ? 1 : 64;
  std::vector<HarqProcess> processes(kDifferent * repeats);

  std::array<PinnedBuffer, 2> pinned;
  const std::vector<std::uint8_t> unwritten(blocks.payloads.size(), 7);
  Span<std::int8_t> received = repeat(blocks.soft, 1, pinned[0]);
  Span<std::uint8_t> decoded = repeat(unwritten, 1, pinned[1]);
  std::size_t next = 0;
  const std::vector<double> times = time_runs(quick ? 100 : 2000, [&] {
    receive(gpu,
            std::array{blocks.reception(processes[0], received, decoded, next++ % kDifferent)});
  });
  check_end(decoded, blocks.payloads);

  std::array<DeviceBuffer, 2> resident;
  received = repeat(blocks.soft, repeats, resident[0]);
  decoded = repeat(unwritten, repeats, resident[1]);
  std::vector<Reception> receptions;
  receptions.reserve(processes.size());
  for (HarqProcess& process : processes)
    receptions.push_back(blocks.reception(process, received, decoded, receptions.size()));
  const double seconds = median_seconds(quick ? 1 : 9, [&] { receive(gpu, receptions); });
  check_end(decoded, blocks.payloads);
  double iterations = 0;
  for (const HarqProcess& process : processes) iterations += process.status().iterations;
  const auto count = static_cast<double>(processes.size());
  fmt::print(
      "75376 bits, {} dB above the waterfall, {:.1f} iterations: from pinned memory, median {:.0f} "
      "us, "
      "99th percentile {:.0f} us; {} resident, {:.1f} Gbps\n",
      margin, iterations / count, times[times.size() / 2] * 1e6,
      times[times.size() * 99 / 100] * 1e6, processes.size(), count * 75376 / seconds / 1e9);
}

}  // namespace
}  // namespace warpcomb::turbo

int main(int argc, char** argv) {
  return warpcomb::run_benchmark(argc, argv, [&](bool quick) {
    for (const double margin : {1.5, 3.0, 8.0}) warpcomb::turbo::bench_receiver(quick, margin);
    if (!warpcomb::has_flag(argc, argv, "--receiver")) warpcomb::turbo::bench(quick);
  });
}
