// Between a pass's two matrix products: from x.v to the weights, or to the outputs of a
// Job::assign.
#pragma once

#include "cluster/cuda/factors.cuh"
#include "cluster/cuda/leaders.cuh"
#include "cluster/cuda/parts.cuh"

namespace warpcomb::cluster::cuda {

template <class T>
struct ShareProducts {
  static constexpr unsigned kWarps = 8;

  Pass<T> pass;
  T* products;  ///< A row for each row, `pitch` apart.
  const T* row_norms;
  const T* centre_norms;
  /// Laid out likewise, for `padded_rows`. Split ones have all the high halves, then the low ones.
  typename Factors<T>::Value* weights;
  unsigned pitch;
  std::uint64_t padded_rows;
  Totals* totals;  ///< One for each thread block, which it adds to.
};

/// One lane's part of the squared distance from a row to centre k, of kLanes that share it.
template <unsigned kLanes, class T>
__device__ T add_differences(const Pass<T>& pass, std::uint64_t row, unsigned k) {
  T sum = 0;
  for (unsigned q = threadIdx.x % kLanes; 4 * q < pass.rows.columns; q += kLanes) {
    const Quad<T> x = framed_quad(pass.rows, row, q, &pass.metric);
    const Quad<T> centre = framed_quad<T>(pass.targets, k, q, nullptr);
#pragma unroll
    for (unsigned j = 0; j < 4; ++j) sum += (x[j] - centre[j]) * (x[j] - centre[j]);
  }
  return sum;
}

/// A warp's work on one row. Lane l has every 32nd centre from l on.
template <class T, bool kIsGaussian, bool kIsFit>
class RowShares {
 public:
  __device__ RowShares(const ShareProducts<T>& step, std::uint64_t row, T* values)
      : step_(step), pass_(step.pass), row_(row), values_(values) {}

  /// Leaves the squared distances. Returns whether some were measured by differences.
  __device__ bool measure() const {
    const T* products = step_.products + row_ * step_.pitch;
    const T norm = step_.row_norms[row_];
    bool has_doubt = false;
#pragma unroll 4
    for (unsigned k = lane_; k < count_; k += kWarp) {
      const T norms = norm + step_.centre_norms[k];
      const T squared = norms - 2 * products[k];
      const bool is_doubtful = squared < Factors<T>::kTrusted * norms;
      values_[k] = is_doubtful ? -1 : squared;
      has_doubt |= is_doubtful;
    }
    const bool had_doubt = __any_sync(~0U, has_doubt);
    for (unsigned lanes = had_doubt ? 1 : 0; lanes != 0;) {
      unsigned own = lane_;
      while (has_doubt && own < count_ && values_[own] >= 0) own += kWarp;
      has_doubt &= own < count_;
      lanes = __ballot_sync(~0U, has_doubt);
      for (unsigned left = lanes; left != 0; left &= left - 1) {
        const unsigned k = __shfl_sync(~0U, own, __ffs(static_cast<int>(left)) - 1);
        const T squared =
            reduce_warp(add_differences<kWarp>(pass_, row_, k), [](T a, T b) { return a + b; });
        if (k % kWarp == lane_) values_[k] = squared;
      }
    }
    return had_doubt;
  }

  /// As in Tile::share. Returns the row's part of the totals, which the lanes share.
  __device__ Totals share() const {
    const Pair<T> two = find_two();
    const T least = kernel_at<kIsGaussian>(two.least, pass_.metric).lost;
    T sum = 0;
#pragma unroll 4
    for (unsigned k = lane_; k < count_; k += kWarp) {
      if (!kIsFit && pass_.squares != nullptr) pass_.squares[row_ * count_ + k] = values_[k];
      const auto [similarity, distance] = kernel_at<kIsGaussian>(values_[k], pass_.metric);
      const T ratio = values_[k] == two.least ? 1 : ratio_of(least, distance);
      const T raised = raise(ratio, pass_.fuzzifier);
      sum += raised;
      values_[k] = kIsFit ? raised * ratio * similarity : raised;
    }
    sum = reduce_warp(sum, [](T a, T b) { return a + b; });
    const T weight = pass_.rows.weight(row_);
    const T factor = weight * power(sum, -pass_.fuzzifier.m);
    Totals totals = lane_ == 0 ? Totals{factor * sum * least, 0, weight * two.least} : Totals{};
    if (kIsFit) {
      write_weights(factor);
    } else {
      totals.squares = weight * write_memberships(1 / sum);
      if (lane_ == 0) write_leaders<kIsGaussian>(pass_, row_, two, sum);
    }
    return totals;
  }

  /// With a factor of 0 it reads nothing.
  __device__ void write_weights(T factor) const {
    auto* to = step_.weights + row_ * step_.pitch;
#pragma unroll 4
    for (unsigned k = lane_; k < step_.pitch; k += kWarp) {
      const T weight = k < count_ && factor != 0 ? values_[k] * factor : 0;
      if constexpr (Factors<T>::kIsSplit) {
        const Split split(weight);
        to[k] = split.high;
        to[step_.padded_rows * step_.pitch + k] = split.low;
      } else {
        to[k] = weight;
      }
    }
  }

 private:
  [[nodiscard]] __device__ Pair<T> find_two() const {
    const auto lower = [](T a, T b) { return std::fmin(a, b); };
    const auto first_of = [](bool is_it, unsigned k) {
      return reduce_warp(is_it ? k : ~0U, [](unsigned a, unsigned b) { return min(a, b); });
    };
    Pair<T> own{HUGE_VALF, HUGE_VALF, 0, 0};
#pragma unroll 4
    for (unsigned k = lane_; k < count_; k += kWarp) {
      if (kIsFit) own.least = std::fmin(own.least, values_[k]);
      if (!kIsFit) own.see(values_[k], k);
    }
    Pair<T> all{reduce_warp(own.least, lower), HUGE_VALF, 0, 0};
    if (kIsFit) return all;
    all.first = first_of(own.least == all.least, own.first);
    if (pass_.leaders == nullptr) return all;
    if (all.first % kWarp == lane_) own = {own.next, HUGE_VALF, own.second, 0};
    all.next = reduce_warp(own.least, lower);
    all.second = first_of(own.least == all.next, own.first);
    return all;
  }

  /// Returns the sum of the squares of this lane's.
  [[nodiscard]] __device__ T write_memberships(T factor) const {
    T squares = 0;
#pragma unroll 4
    for (unsigned k = lane_; k < count_; k += kWarp) {
      const T membership = values_[k] * factor;
      squares += membership * membership;
      if (pass_.memberships != nullptr) pass_.memberships[row_ * count_ + k] = membership;
    }
    return squares;
  }

  const ShareProducts<T>& step_;
  const Pass<T>& pass_;
  std::uint64_t row_;
  T* values_;
  unsigned lane_ = threadIdx.x % kWarp;
  unsigned count_ = static_cast<unsigned>(pass_.targets.count);
};

/// A warp works on its row in shared memory, or if that is too small, in place. A row is a chain of
/// waits, so the next one is asked for ahead; and so are its values, if this one needed its own.
template <class T, bool kIsGaussian, bool kIsFit, bool kIsShared>
__global__ __launch_bounds__(
    ShareProducts<T>::kWarps* kWarp,
    sizeof(T) == 4 ? 5 : 2) void share_products(const __grid_constant__ ShareProducts<T> step) {
  constexpr unsigned kWarps = ShareProducts<T>::kWarps;
  extern __shared__ Quad<char> memory[];
  const unsigned warp = threadIdx.x / kWarp;
  const unsigned stride = gridDim.x * kWarps;
  const Rows<T> products{step.products, step.pass.rows.count, step.pitch};
  Totals totals;
  bool had_doubt = false;
  for (std::uint64_t row = blockIdx.x * kWarps + warp; row < step.padded_rows; row += stride) {
    prefetch<kWarp>(products, row + stride, row + stride + 1);
    if (had_doubt) prefetch<kWarp>(step.pass.rows, row + stride, row + stride + 1);
    const RowShares<T, kIsGaussian, kIsFit> shares(
        step, row,
        kIsShared ? reinterpret_cast<T*>(memory) + warp * step.pitch
                  : step.products + row * step.pitch);
    if (row >= step.pass.rows.count) {
      shares.write_weights(0);
      continue;
    }
    had_doubt = shares.measure();
    totals += shares.share();
  }
  totals = sum_block(totals);
  if (threadIdx.x == 0) step.totals[blockIdx.x] += totals;
}

template <class T, bool kIsShared>
auto share_kernel(const Pass<T>& pass) {
  const bool is_fit = pass.job == Job::fit;
  if (pass.metric.kernel == Kernel::gaussian)
    return is_fit ? share_products<T, true, true, kIsShared>
                  : share_products<T, true, false, kIsShared>;
  return is_fit ? share_products<T, false, true, kIsShared>
                : share_products<T, false, false, kIsShared>;
}

}  // namespace warpcomb::cluster::cuda
