// One thread's trellis steps, on two frames at once in the halves of a word.
//
// With 16 bits to spare, a branch here pays the signed value of each bit that it takes to be 1,
// so that a quarter of them pay nothing. That lowers all paths through a segment by the same
// amount, and so their limit. A sum that has reached the limit stays there, which is why applying
// it only to the results gives the bytes that saturating every sum would.
// Metrics and limits are biased, in the sense of halves.cuh.
#pragma once

#include "turbo/common/trellis.hpp"
#include "turbo/cuda/halves.cuh"
#include "turbo/cuda/tiles.hpp"

namespace warpcomb::turbo::cuda {

/// Byte `i` of each word, with its sign.
__device__ __forceinline__ Two widen(std::uint32_t low, std::uint32_t high, std::uint32_t i) {
  Two two = 0;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(two) : "r"(low), "r"(high), "r"(0xC480 + i * 0x1111));
  return from_bits(two);
}

/// A segment of a stream, for both frames; or a segment's addresses.
struct Packets {
  [[nodiscard]] __device__ __forceinline__ Two level(std::uint32_t step) const {
    return widen(first.words[step / 4], second.words[step / 4], step % 4);
  }
  [[nodiscard]] __device__ __forceinline__ std::uint32_t address(std::uint32_t step) const {
    const std::uint32_t word = (step < 8 ? first : second).words[step / 2 % 4];
    return step % 2 == 0 ? word & 0xFFFF : word >> 16;
  }

  Packet first;
  Packet second;
};

struct Metrics {
  Two s[kStates];
};

__device__ __forceinline__ Two first_limit() { return biased(both(kCostLimit)); }

/// State 0 costs nothing, and each other one `cost`.
__device__ __forceinline__ Metrics first_metrics(int cost) {
  const Two other = biased(both(cost));
  return {{biased(0), other, other, other, other, other, other, other}};
}

__device__ __forceinline__ Metrics blend(Two mask, const Metrics& yes, Metrics no) {
#pragma unroll
  for (std::uint32_t i = 0; i < kStates; ++i) no.s[i] = blend(mask, yes.s[i], no.s[i]);
  return no;
}

/// The limit of the costs, one step further into a segment.
__device__ __forceinline__ Two lower_limit(Two limit, Two x, Two z) {
  limit = add_min(limit, z, limit);
  return add_min(limit, x, limit);
}

__device__ __forceinline__ void normalise(Metrics& m, Two limit) {
  const Two* s = m.s;
  const Two lowest =
      least(least(s[0], s[1], s[2]), least(s[3], s[4], s[5]), least(s[6], s[7], limit));
  const Two shift = add(complement(lowest), both(kBias + 1));
  const Two most = add(limit, shift);
#pragma unroll
  for (Two& metric : m.s) metric = add_min(metric, shift, most);
}

/// `x` is the input bit's value and `z` the parity's.
__device__ __forceinline__ Metrics forward_step(const Metrics& m, Two x, Two z) {
  const Two* a = m.s;
  const Two xz = add(x, z);
  return {{add_min(a[1], xz, a[0]), add_min(a[2], x, add(a[3], z)), add_min(a[4], z, add(a[5], x)),
           add_min(a[6], xz, a[7]), add_min(a[0], xz, a[1]), add_min(a[2], z, add(a[3], x)),
           add_min(a[4], x, add(a[5], z)), add_min(a[7], xz, a[6])}};
}

__device__ __forceinline__ Metrics backward_step(const Metrics& m, Two x, Two z) {
  const Two* b = m.s;
  const Two xz = add(x, z);
  return {{add_min(b[4], xz, b[0]), add_min(b[0], xz, b[4]), add_min(b[1], x, add(b[5], z)),
           add_min(b[1], z, add(b[5], x)), add_min(b[2], z, add(b[6], x)),
           add_min(b[2], x, add(b[6], z)), add_min(b[3], xz, b[7]), add_min(b[7], xz, b[3])}};
}

/// The extrinsic value, less 1, which saves a negation.
__device__ __forceinline__ Two extrinsic_less_one(const Metrics& alpha, Two x, Two z,
                                                  const Metrics& beta, Two limit) {
  const Two* a = alpha.s;
  const Two* b = beta.s;
  limit = biased(limit);  // As the sum of two metrics is, twice.
  const auto best = [&](int a0, int b0, int a1, int b1, int a2, int b2, Two other) {
    return add_min(a[a0], b[b0], add_min(a[a1], b[b1], add_min(a[a2], b[b2], other)));
  };
  // For each input bit, the four branches with parity 1 and the four with parity 0.
  const Two zero = add_min(best(2, 5, 3, 1, 4, 2, add(a[5], b[6])), z,
                           best(0, 0, 1, 4, 6, 7, add_min(a[7], b[3], limit)));
  const Two one_limit = add(complement(x), add(limit, both(1)));
  const Two one = add_min(best(0, 4, 1, 0, 6, 3, add(a[7], b[7])), z,
                          best(2, 1, 3, 5, 4, 6, add_min(a[5], b[2], one_limit)));
  return add(one, complement(zero));
}

/// Makes the other decoder's input. The extrinsic value is first limited to what scales to a byte,
/// and lifted above zero: then both halves share one multiplication, and its upper bytes are the
/// result plus 128.
class Scaler {
 public:
  __device__ explicit Scaler(int scale) : factor_(scale << (8 - kScaleShift)) {
    constexpr int kHalf = 1 << (kScaleShift - 1);
    constexpr int kTop = 128 << kScaleShift;
    const int low = -((kTop + kHalf) / scale);
    const int high = (kTop - kHalf - 1) / scale;
    lift_ = both(1 - low);
    range_ = both(high - low);
    rounding_ = twice((low * scale + kHalf + kTop) << (8 - kScaleShift));
  }

  __device__ __forceinline__ Two operator()(Two less_one, Two systematic) const {
    const Two product = add_clamp(less_one, lift_, range_) * factor_ + rounding_;
    return add(add_clamp(__byte_perm(product, 0, 0x4341), systematic, both(255)), both(-128));
  }

 private:
  std::uint32_t factor_;
  Two lift_;
  Two range_;
  Two rounding_;
};

}  // namespace warpcomb::turbo::cuda
