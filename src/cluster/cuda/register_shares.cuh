// The work of share_products for a Job::fit of floats, where a row's values fit the registers of a
// few lanes. Each value is then read once, and each instruction reads or writes four.
#pragma once

#include "cluster/cuda/product_shares.cuh"

namespace warpcomb::cluster::cuda {

/// kLanes neighbouring lanes share a row, and take turns at its quads of centres. A centre beyond
/// the last has the value NaN: it is never the nearest, and gets no share.
template <unsigned kLanes, unsigned kQuads, bool kIsGaussian>
class RegisterShares {
 public:
  __device__ RegisterShares(const ShareProducts<float>& step, std::uint64_t row)
      : step_(step), pass_(step.pass), row_(min(row, step.pass.rows.count - 1)) {}

  /// As RowShares::measure.
  __device__ bool measure() {
    const auto* products =
        reinterpret_cast<const Quad<float>*>(step_.products + row_ * step_.pitch);
    const auto* centre_norms = reinterpret_cast<const Quad<float>*>(step_.centre_norms);
    const float norm = step_.row_norms[row_];
    unsigned doubts = 0;
#pragma unroll
    for (unsigned q = 0; q < kQuads; ++q) {
      const unsigned at = min(q * kLanes + lane_, step_.pitch / 4 - 1);
      const Quad<float> product = products[at];
      const Quad<float> centre_norm = centre_norms[at];
#pragma unroll
      for (unsigned e = 4 * q; e < 4 * q + 4; ++e) {
        const float norms = norm + centre_norm[e % 4];
        values_[e] = centre_of(e, lane_) < count_ ? norms - 2 * product[e % 4] : nanf("");
        if (values_[e] < Factors<float>::kTrusted * norms) doubts |= 1U << e;
      }
    }
    const bool had_doubt = __any_sync(~0U, doubts != 0);
    while (__any_sync(~0U, doubts != 0)) {
      const unsigned own =
          doubts == 0 ? ~0U : (__ffs(static_cast<int>(doubts)) - 1) * kLanes + lane_;
      const unsigned pick =
          reduce_warp<kLanes>(own, [](unsigned a, unsigned b) { return min(a, b); });
      const float part = pick == ~0U ? 0
                                     : add_differences<kLanes>(
                                           pass_, row_, centre_of(pick / kLanes, pick % kLanes));
      const float squared = reduce_warp<kLanes>(part, [](float a, float b) { return a + b; });
      if (pick != own || doubts == 0) continue;
#pragma unroll
      for (unsigned e = 0; e < kValues; ++e) values_[e] = e == pick / kLanes ? squared : values_[e];
      doubts &= doubts - 1;
    }
    return had_doubt;
  }

  /// Writes the weights as those of `row`, which are zeros if that only pads the chunk. Returns the
  /// row's part of the totals in its first lane.
  __device__ Totals share(std::uint64_t row) {
    float nearest = HUGE_VALF;
#pragma unroll
    for (const float value : values_) nearest = fminf(nearest, value);
    nearest = reduce_warp<kLanes>(nearest, [](float a, float b) { return fminf(a, b); });
    const float least = kernel_at<kIsGaussian>(nearest, pass_.metric).lost;
    float sum = 0;
#pragma unroll
    for (float& value : values_) {
      const auto [similarity, distance] = kernel_at<kIsGaussian>(value, pass_.metric);
      const float ratio = value == nearest ? 1 : ratio_of(least, distance);
      const float raised = raise(ratio, pass_.fuzzifier);
      sum += raised;
      value = raised * ratio * similarity;
    }
    sum = reduce_warp<kLanes>(sum, [](float a, float b) { return a + b; });
    const float weight = row == row_ ? pass_.rows.weight(row_) : 0;
    const float factor = weight * power(sum, -pass_.fuzzifier.m);
    if (row < step_.padded_rows) write_weights(step_.weights + row * step_.pitch, factor);
    return lane_ == 0 && row == row_ ? Totals{factor * sum * least, 0, weight * nearest} : Totals{};
  }

 private:
  static constexpr unsigned kValues = 4 * kQuads;

  static __device__ unsigned centre_of(unsigned e, unsigned lane) {
    return (e / 4 * kLanes + lane) * 4 + e % 4;
  }

  __device__ void write_weights(__nv_bfloat16* to, float factor) const {
#pragma unroll
    for (unsigned e = 0; e < kValues; e += 4) {
      const unsigned first = centre_of(e, lane_);
      Quad<float> weights;
#pragma unroll
      for (unsigned k = 0; k < 4; ++k)
        weights[k] = first + k < count_ && factor != 0 ? values_[e + k] * factor : 0;
      if (first >= step_.pitch) continue;
      const SplitQuad split(weights);
      split.high.write(to + first);
      split.low.write(to + step_.padded_rows * step_.pitch + first);
    }
  }

  const ShareProducts<float>& step_;
  const Pass<float>& pass_;
  std::uint64_t row_;
  unsigned lane_ = threadIdx.x % kLanes;
  unsigned count_ = static_cast<unsigned>(pass_.targets.count);
  float values_[kValues];
};

template <unsigned kLanes, unsigned kQuads, bool kIsGaussian>
__global__ __launch_bounds__(
    ShareProducts<float>::kWarps* kWarp,
    kQuads <= 4 ? 4
                : 3) void share_in_registers(const __grid_constant__ ShareProducts<float> step) {
  constexpr unsigned kRows = kWarp / kLanes;  // Of a warp.
  const unsigned stride = gridDim.x * blockDim.x / kLanes;
  const Rows<float> products{step.products, step.pass.rows.count, step.pitch};
  Totals totals;
  bool had_doubt = false;
  for (std::uint64_t first = (blockIdx.x * blockDim.x + threadIdx.x) / kWarp * kRows;
       first < step.padded_rows; first += stride) {
    prefetch<kWarp>(products, first + stride, first + stride + kRows);
    if (had_doubt) prefetch<kWarp>(step.pass.rows, first + stride, first + stride + kRows);
    const std::uint64_t row = first + threadIdx.x % kWarp / kLanes;
    RegisterShares<kLanes, kQuads, kIsGaussian> shares(step, row);
    had_doubt = shares.measure();
    totals += shares.share(row);
  }
  totals = sum_block(totals);
  if (threadIdx.x == 0) step.totals[blockIdx.x] += totals;
}

/// Null if the pass does not suit one.
template <class T>
auto register_kernel(const Pass<T>& pass) -> void (*)(ShareProducts<T>) {
  if constexpr (std::is_same_v<T, float>) {
    const auto of = [&]<unsigned kLanes, unsigned kQuads>() {
      return pass.metric.kernel == Kernel::gaussian ? share_in_registers<kLanes, kQuads, true>
                                                    : share_in_registers<kLanes, kQuads, false>;
    };
    const std::uint64_t centres = pass.targets.count;
    if (pass.job != Job::fit) return nullptr;
    if (centres <= 64) return of.template operator()<8, 2>();
    if (centres <= 128) return of.template operator()<8, 4>();
    if (centres <= 256) return of.template operator()<16, 4>();
    if (centres <= 512) return of.template operator()<32, 4>();
    if (centres <= 1024) return of.template operator()<32, 8>();
  }
  return nullptr;
}

}  // namespace warpcomb::cluster::cuda
