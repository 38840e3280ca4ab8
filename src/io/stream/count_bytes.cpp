#include "io/stream/count_bytes.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/stream/count_bytes.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpcomb::io::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

std::uint64_t count_equal(std::string_view text, char wanted) {
  const hn::ScalableTag<std::uint8_t> d;
  const auto all_wanted = hn::Set(d, static_cast<std::uint8_t>(wanted));
  std::uint64_t count = 0;
  for (; text.size() >= hn::Lanes(d); text.remove_prefix(hn::Lanes(d)))
    count += hn::CountTrue(
        d, hn::Eq(hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(text.data())), all_wanted));
  return count + std::ranges::count(text, wanted);
}

}  // namespace warpcomb::io::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::io {

HWY_EXPORT(count_equal);

std::uint64_t count_bytes(std::string_view text, char wanted) {
  return HWY_DYNAMIC_DISPATCH(count_equal)(text, wanted);
}

}  // namespace warpcomb::io
#endif
