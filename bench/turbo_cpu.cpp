// The CPU's turbo decoder beside IT++, at 6 full iterations. Usage: bench_turbo_cpu [--quick]
#include <fmt/format.h>
#include <itpp/comm/turbo.h>

#include "turbo/trellis.hpp"
#include "turbo_frames.hpp"

namespace warpcomb::turbo {
namespace {

/// Max-Log-MAP with extrinsic values scaled by 0.75, on the first `count` frames.
double time_itpp(const Frames& frames, std::size_t count, int runs) {
  const std::uint32_t k = frames.block.k;
  const auto size = static_cast<int>(k);
  itpp::Turbo_Codec codec;
  const itpp::ivec generators("013 015");
  codec.set_parameters(generators, generators, 4, itpp::lte_turbo_interleaver_sequence(size), 6,
                       "LOGMAX", 0.75);
  codec.set_scaling_factor(1);
  // It takes triplets, and then each encoder's tail.
  itpp::vec soft(static_cast<int>(count * frame_size(k)));
  for (std::size_t frame = 0; frame < count; ++frame) {
    const float* from = &frames.floats[frame * frame_size(k)];
    double* to = soft._data() + frame * frame_size(k);
    for (std::uint32_t i = 0; i < 3 * k; ++i) to[i] = from[i % 3 * (k + 4) + i / 3];
    for (std::uint32_t i = 0; i < 12; ++i) to[3 * k + i] = from[tail_index(k, i / 6, i % 6)];
  }
  itpp::bvec bits;
  const double seconds = median_seconds(runs, [&] { codec.decode(soft, bits); });
  std::vector<std::uint8_t> decided(count * k);
  for (int i = 0; i < bits.size(); ++i) decided[static_cast<std::size_t>(i)] = bits[i] == 1 ? 1 : 0;
  return frames.report("IT++, one thread", decided.size(), seconds, decided);
}

double time_ours(const Frames& frames, std::string_view what, const SoftBits& soft,
                 unsigned threads, int runs) {
  Context context({.device = {Device::Kind::cpu}, .threads = threads});
  std::vector<std::uint8_t> bits(frames.sent.size());
  const double seconds = median_seconds(runs, [&] { decode(context, soft, frames.block, {bits}); });
  return frames.report(fmt::format("{}, {}", context.last_run().engine, what), bits.size(), seconds,
                       bits);
}

void bench(bool quick) {
  const std::size_t bits = quick ? 100'000 : 25'000'000;
  const int runs = quick ? 1 : 7;
  for (const auto& [k, ebn0] : {std::pair(6144U, 0.7), {1024, 1.0}, {40, 3.0}}) {
    const Frames frames({k}, bits / k, ebn0);
    const double ours = time_ours(frames, "int8", frames.bytes, 1, runs);
    time_ours(frames, "float32", frames.floats, 1, runs);
    const std::string name = fmt::format("K={}", k);
    score("cpu", name, "all cores", time_ours(frames, "int8", frames.bytes, 0, runs));
    const double peer = time_itpp(frames, ceil_div<std::size_t>(frames.count, 100), runs);
    score("cpu", name, "ours", ours);
    score("cpu", name, "IT++", peer);
    fmt::print("K={:<5} {:.0f} times IT++\n", k, ours / peer);
    Context context({.device = {Device::Kind::cpu}, .threads = 1});
    frames.report_latency(context, quick ? 10 : 10'000);
  }
  const Frames with_crc({6144, Crc::crc24b}, bits / 6144, 1.5);
  time_ours(with_crc, "int8, early stop", with_crc.bytes, 1, runs);
}

}  // namespace
}  // namespace warpcomb::turbo

int main(int argc, char** argv) {
  return warpcomb::run_benchmark(argc, argv, warpcomb::turbo::bench);
}
