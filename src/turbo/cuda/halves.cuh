// Exact arithmetic on two small integers, in the halves of a word.
//
// From sm_90 on, each half is in two's complement, and DPX adds and takes a minimum at once. Older
// GPUs have neither operation for halves. There a word is the number 65536 * high + low, so that
// one plain addition adds both: a negative low half borrows from the high one. What is compared has
// kBias added, which ends the borrowing; and then the halves' bits are those of positive float16
// values in the same order, which one instruction compares.
#pragma once

#include <cstdint>

namespace warpcomb::turbo::cuda {

using Two = std::uint32_t;

#if __CUDA_ARCH__ >= 900
inline constexpr bool kHasDpx = true;
#else
inline constexpr bool kHasDpx = false;
#endif

/// A segment moves a metric by at most 16 * 256. So with this a metric stays above 0, and the sum
/// of two below 0x7C00, which is infinity.
inline constexpr int kBias = kHasDpx ? 0 : 0x2000;

/// The same bits in both halves.
__device__ constexpr Two twice(int value) {
  return (static_cast<std::uint32_t>(value) & 0xFFFF) * 0x10001;
}
__device__ constexpr Two blend(Two mask, Two yes, Two no) { return (yes & mask) | (no & ~mask); }

/// From halves in two's complement to the form that add() takes, and back.
__device__ constexpr Two from_bits(Two bits) { return kHasDpx ? bits : bits - 2 * (bits & 0x8000); }
__device__ constexpr Two to_bits(Two two) { return kHasDpx ? two : two + 2 * (two & 0x8000); }
__device__ constexpr Two both(int value) { return from_bits(twice(value)); }

__device__ __forceinline__ Two add(Two a, Two b) { return kHasDpx ? __vadd2(a, b) : a + b; }
/// -1 - a, which with DPX is cheaper than a negation.
__device__ __forceinline__ Two complement(Two a) { return kHasDpx ? ~a : both(-1) - a; }
__device__ __forceinline__ Two biased(Two a) { return a + twice(kBias); }

/// Of biased values, as are those that the others below compare.
__device__ __forceinline__ Two least(Two a, Two b) {
  Two result = 0;
#if __CUDA_ARCH__ >= 800
  asm("min.f16x2 %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b));
  return result;
#else
  asm("set.lt.u32.f16x2 %0, %1, %2;" : "=r"(result) : "r"(a), "r"(b));
  return blend(result, a, b);
#endif
}

__device__ __forceinline__ Two least(Two a, Two b, Two c) {
  return kHasDpx ? __vimin3_s16x2(a, b, c) : least(least(a, b), c);
}

/// min(a + b, c)
__device__ __forceinline__ Two add_min(Two a, Two b, Two c) {
  return kHasDpx ? __viaddmin_s16x2(a, b, c) : least(a + b, c);
}

/// a + b, held between 0 and `most`. None of them is biased.
__device__ __forceinline__ Two add_clamp(Two a, Two b, Two most) {
  if (kHasDpx) return __viaddmin_s16x2_relu(a, b, most);
  const Two sum = least(biased(a + b), biased(most));
  return sum - least(sum, biased(0));
}

}  // namespace warpcomb::turbo::cuda
