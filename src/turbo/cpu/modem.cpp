// Plain loops, which the compiler turns into the vectors of each instruction set.
#include "turbo/cpu/modem.hpp"

#include <algorithm>

#include "turbo/common/bits.hpp"
#include "turbo/common/gold.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "turbo/cpu/modem.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

#include "turbo/cpu/demap-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::turbo::HWY_NAMESPACE {

template <class Modulation>
HWY_FLATTEN void demap_stretch(const Codeword& codeword, Range bits) {
  const std::size_t end = bits.end / Modulation::kBits;
  const float common = Modulation::weight_of(codeword.variance);
  SymbolRun run;
  for (std::size_t first = bits.begin / Modulation::kBits; first < end; first += SymbolRun::kSize) {
    const std::size_t count = std::min(SymbolRun::kSize, end - first);
    const Pair* symbols = static_cast<const Pair*>(codeword.values) + first;
    if (codeword.variances == nullptr) {
      for (std::size_t i = 0; i < count; ++i) run.set(i, Modulation::to_levels(symbols[i]), common);
    } else {
      const float* variances = codeword.variances + first;
      for (std::size_t i = 0; i < count; ++i)
        run.set(i, Modulation::to_levels(symbols[i]), Modulation::weight_of(variances[i]));
    }
    run.demap<Modulation>(count, codeword.soft + first * Modulation::kBits);
  }
}

template <class T>
HWY_INLINE void convert(const T* values, Range bits, float factor, float offset, float* soft) {
  for (std::size_t i = bits.begin; i < bits.end; ++i)
    soft[i] = factor * static_cast<float>(values[i]) + offset;
}

HWY_INLINE void turn_signs(float* soft, Range bits, std::uint32_t c_init) {
  Gold gold(c_init, bits.begin);
  const auto turn = [&gold](float* own, std::uint32_t count) HWY_ATTR {
    const std::uint32_t word = gold.next();
#pragma GCC unroll 1  // Unrolled first, it would not become vectors.
    for (std::uint32_t i = 0; i < count; ++i) own[i] = turn_sign(own[i], word >> i);
  };
  std::size_t at = bits.begin;
  for (; at + 32 <= bits.end; at += 32) turn(soft + at, 32);
  turn(soft + at, static_cast<std::uint32_t>(bits.end - at));
}

void make_soft(const Codeword& codeword, Range bits) {
  if (codeword.qm != 0) {
    with_qam(codeword.qm, [&]<class Modulation>(Modulation)
                              HWY_ATTR { demap_stretch<Modulation>(codeword, bits); });
  } else {
    with_values(codeword.values, codeword.type, [&](const auto* values) HWY_ATTR {
      convert(values, bits, codeword.factor(), codeword.offset(), codeword.soft);
    });
  }
  if (codeword.c_init != Codeword::kUnscrambled) turn_signs(codeword.soft, bits, codeword.c_init);
}

}  // namespace warpcomb::turbo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::turbo {

HWY_EXPORT(make_soft);

void make_soft_bits(const Codeword& codeword, Range stretch) {
  HWY_DYNAMIC_DISPATCH(make_soft)(codeword, stretch);
}

void map_symbols(const std::uint8_t* bits, std::size_t count, std::uint32_t qm, Pair* symbols) {
  with_qam(qm, [&]<class Modulation>(Modulation) {
    for (std::size_t i = 0; i < count; ++i)
      symbols[i] = Modulation::to_symbol(Modulation::levels(bits + i * Modulation::kBits));
  });
}

void scramble_bits(const std::uint8_t* bits, Range stretch, std::uint32_t c_init,
                   std::uint8_t* scrambled) {
  Gold gold(c_init, stretch.begin);
  std::uint8_t sequence[32];
  for (std::size_t at = stretch.begin; at < stretch.end; at += 32) {
    unpack_bits(gold.next(), 32, sequence);
    for (std::size_t i = 0, count = std::min<std::size_t>(32, stretch.end - at); i < count; ++i)
      scrambled[at + i] = bits[at + i] ^ sequence[i];
  }
}

}  // namespace warpcomb::turbo
#endif
