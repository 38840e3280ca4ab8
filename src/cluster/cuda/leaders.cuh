// A row's two nearest centres, and the outputs of a Job::assign that follow from them.
#pragma once

#include "cluster/cuda/math.cuh"

namespace warpcomb::cluster::cuda {

template <class T>
struct Pair {
  /// Centres must come in rising order.
  __device__ void see(T squared, unsigned k) {
    if (squared < least) {
      *this = {squared, least, k, first};
    } else if (squared < next) {
      next = squared;
      second = k;
    }
  }

  T least;  ///< The squared distances.
  T next;
  unsigned first;
  unsigned second;
};

template <bool kIsGaussian, class T>
__device__ Decay<T> kernel_at(T squared, const Metric<T>& metric) {
  return kIsGaussian ? decay(squared, metric.gamma) : Decay<T>{1, squared};
}

/// `sum` is that of the row's raised ratios.
template <bool kIsGaussian, class T>
__device__ void write_leaders(const Pass<T>& pass, std::uint64_t i, const Pair<T>& two, T sum) {
  const auto first = static_cast<std::int32_t>(two.first);
  if (pass.labels != nullptr) pass.labels[i] = first;
  if (pass.leaders == nullptr) return;
  const bool is_alone = pass.targets.count == 1;
  const T least = kernel_at<kIsGaussian>(two.least, pass.metric).lost;
  const T next = is_alone ? HUGE_VALF : kernel_at<kIsGaussian>(two.next, pass.metric).lost;
  const T share = is_alone ? 0 : raise(ratio_of(least, next), pass.fuzzifier);
  pass.leaders[i] = {first,
                     static_cast<std::int32_t>(is_alone ? 0 : two.second),
                     static_cast<float>(1 / sum),
                     static_cast<float>(share / sum),
                     least,
                     next};
}

}  // namespace warpcomb::cluster::cuda
