// Panel::scan.
#include "approx/records/panel.hpp"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "approx/cpu/panel_scan.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

#include "approx/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::approx::HWY_NAMESPACE {

/// One column's step waits for the last, so several vectors go side by side.
template <class Word, std::size_t kVectors>
HWY_INLINE void scan_vectors(const Panel& panel, const Panel::Rows<Word>& rows, std::size_t first,
                             std::span<const std::uint8_t> text, std::vector<Panel::Near>& near) {
  using Bits = Lanes<Word>;
  constexpr std::size_t kCount = sizeof(Bits) / sizeof(Word);
  constexpr int kTop = 8 * sizeof(Word) - 1;
  const Bits top_rises = Bits{} + static_cast<Word>(panel.extent == Extent::substring ? 0 : 1);
  Bits plus[kVectors], minus[kVectors], cost[kVectors], least[kVectors];
  for (std::size_t v = 0; v < kVectors; ++v) {
    plus[v] = load_lanes(&rows.own[first + v * kCount]);
    minus[v] = Bits{};
    least[v] = cost[v] = load_lanes(&rows.sizes[first + v * kCount]);
  }
  for (const std::uint8_t letter : text) {
    const Word* row = &rows.matches[panel.codes[letter] * rows.stride + first];
#pragma GCC unroll 4
    for (std::size_t v = 0; v < kVectors; ++v) {
      const Bits matches = load_lanes(row + v * kCount);
      const Bits free = (((matches & plus[v]) + plus[v]) ^ plus[v]) | matches | minus[v];
      const Bits rises = minus[v] | ~(free | plus[v]);
      const Bits falls = plus[v] & free;
      cost[v] += (rises >> kTop) - (falls >> kTop);
      least[v] = cost[v] < least[v] ? cost[v] : least[v];
      const Bits above = (rises + rises) | top_rises;
      plus[v] = (falls + falls) | ~(free | above);
      minus[v] = above & free;
    }
  }
  for (std::size_t v = 0; v < kVectors; ++v, first += kCount) {
    const Bits distances = panel.extent == Extent::whole ? cost[v] : least[v];
    for (auto lanes = true_lanes<Word>(distances < load_lanes(&rows.limits[first])); lanes != 0;
         lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      near.push_back(
          {static_cast<std::uint32_t>(first + lane), static_cast<std::uint32_t>(distances[lane])});
    }
  }
}

template <class Word>
bool scan_rows(const Panel& panel, std::span<const std::uint8_t> text,
               std::vector<Panel::Near>& near) {
  const auto* rows = std::get_if<Panel::Rows<Word>>(&panel.rows);
  if (rows == nullptr) return false;
  constexpr std::size_t kCount = kVectorBytes / sizeof(Word);
  std::size_t first = 0;
  for (; first + 2 * kCount < panel.count; first += 3 * kCount)
    scan_vectors<Word, 3>(panel, *rows, first, text, near);
  if (first + kCount < panel.count) {
    scan_vectors<Word, 2>(panel, *rows, first, text, near);
  } else if (first < panel.count) {
    scan_vectors<Word, 1>(panel, *rows, first, text, near);
  }
  return true;
}

void scan_panel(const Panel& panel, std::span<const std::uint8_t> text,
                std::vector<Panel::Near>& near) {
  if (!scan_rows<std::uint16_t>(panel, text, near) && !scan_rows<std::uint32_t>(panel, text, near))
    scan_rows<std::uint64_t>(panel, text, near);
}

}  // namespace warpcomb::approx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::approx {

HWY_EXPORT(scan_panel);

void Panel::scan(std::span<const std::uint8_t> text, std::vector<Near>& near) const {
  HWY_DYNAMIC_DISPATCH(scan_panel)(*this, text, near);
}

}  // namespace warpcomb::approx
#endif
