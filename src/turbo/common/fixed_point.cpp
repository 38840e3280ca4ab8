#include "turbo/common/fixed_point.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace warpcomb::turbo {
namespace {

constexpr std::uint32_t kLongestDefault = 128;
/// For Aim::latency: no more sub-blocks than a vector has lanes. Those of 32 bits lose under 0.01
/// dB to whole blocks, and those of 22 about 0.04 dB at rate 0.9, so only half a vector gets them.
constexpr std::uint32_t kMaxDefaultCount = 64;
constexpr std::uint32_t shortest_default(std::uint32_t count) {
  return count < kMaxDefaultCount ? 22 : 32;
}
constexpr std::uint32_t kShortestSubBlock = 16;
constexpr std::array<std::uint32_t, 2> kWarmUp{16, 64};

/// Early extrinsic values are the most overconfident. Rising from 18/32 to 30/32 over whatever
/// iterations there are gains about 0.03 dB on a fixed 0.75, which pays for the sub-blocks.
constexpr std::uint8_t rising_scale(std::uint32_t half, std::uint32_t iterations) {
  constexpr std::uint32_t kFirst = 18;
  constexpr std::uint32_t kPlateau = 23;
  constexpr std::uint32_t kLast = 30;
  const std::uint32_t last_used = 2 * iterations - 2;
  if (half >= last_used) return kLast;
  const std::uint32_t even = kFirst + ((kLast - kFirst) * half + last_used / 2) / last_used;
  return static_cast<std::uint8_t>(std::max(even, std::min(kFirst + half, kPlateau)));
}

/// For each number of iterations. The divisions would show in a small block's time.
constexpr auto kRisingScales = [] {
  std::array<std::array<std::uint8_t, 2 * kMaxIterations>, kMaxIterations + 1> all{};
  for (std::uint32_t iterations = 1; iterations <= kMaxIterations; ++iterations) {
    for (std::uint32_t half = 0; half < 2 * iterations; ++half)
      all[iterations][half] = rising_scale(half, iterations);
  }
  return all;
}();

std::uint32_t choose_sub_blocks(std::uint32_t k, std::uint32_t wanted, Aim aim) {
  if (wanted == 0) {
    std::uint32_t count = 1;
    while (k / count > kLongestDefault) count *= 2;
    while (aim == Aim::latency && count < kMaxDefaultCount && k % (2 * count) == 0 &&
           k / (2 * count) >= shortest_default(2 * count))
      count *= 2;
    return count;
  }
  const std::uint32_t most = std::min(kMaxSubBlocks, k / kShortestSubBlock);
  if (wanted <= most && k % wanted == 0) return wanted;
  std::string choices = "1";
  for (std::uint32_t count = 2; count <= most; ++count) {
    if (k % count == 0) choices += fmt::format(", {}", count);
  }
  throw Error(
      fmt::format("K = {} cannot be cut into {} sub-blocks: choose from {}", k, wanted, choices));
}

}  // namespace

Schedule::Schedule(const DecoderOptions& options, Aim wanted)
    : iterations(options.iterations),
      early_stop(options.early_stop),
      second_try(options.second_try || options.method == Method::log_map),
      log_map(options.method == Method::log_map),
      aim(wanted),
      scale{},
      second_scale(static_cast<float>(options.extrinsic_scale.value_or(log_map ? 1 : kFloatScale))),
      llr_unit(options.llr_unit) {
  if (!(llr_unit >= 1e-300 && llr_unit <= 1e300))
    throw Error(fmt::format("the unit of log-likelihood must be positive, not {}", llr_unit));
  if (iterations < 1 || iterations > kMaxIterations) {
    throw Error(
        fmt::format("the iterations must be from 1 to {}, not {}", kMaxIterations, iterations));
  }
  if (!options.extrinsic_scale) {
    std::ranges::copy(kRisingScales[iterations], scale);
    return;
  }
  const double steps = *options.extrinsic_scale * (1 << kScaleShift);
  if (!(steps >= 1 && steps <= 1 << kScaleShift)) {
    throw Error(fmt::format("the extrinsic scale must be from 1/32 to 1, not {}",
                            *options.extrinsic_scale));
  }
  std::ranges::fill(scale, static_cast<std::uint8_t>(std::lround(steps)));
}

Geometry::Geometry(std::uint32_t size, const DecoderOptions& options, Aim aim) : k(size) {
  check_block_size(k);
  sub_blocks = choose_sub_blocks(k, options.sub_blocks, aim);
  length = k / sub_blocks;
  segments = ceil_div(length, kSegment);
  for (std::size_t i = 0; i < kWarmUp.size(); ++i) {
    const std::uint32_t usual = aim == Aim::high_rate ? kLongestDefault : kWarmUp[i];
    const std::uint32_t steps =
        round_up(std::min(options.warm_up.value_or(usual), length), kSegment);
    forward_mark[i] = steps == 0 ? segments : minus_or_zero(length, steps) / kSegment;
    backward_mark[i] = steps / kSegment;
  }
}

}  // namespace warpcomb::turbo
