// Groups indices by key: a stable counting sort. Many keys are first parted by their high bits, so
// that each part's counters and places fit the cache, and threads can share both passes.
#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "dag/cpu/engine.hpp"

namespace warpcomb::dag {
namespace {

struct Keyed {
  std::uint32_t key;
  std::uint32_t index;
};

/// Sorts `count` items, whose keys are from `low` up to `high`, to the places from `start` on. It
/// writes the offsets after `low`, up to and with `high`.
template <class Item>
void sort_by_counting(const Item& item, std::uint32_t count, std::uint32_t low, std::uint32_t high,
                      std::uint32_t start, const Grouped& to) {
  std::uint32_t* next = to.offsets.get() + 1;
  std::uint32_t* order = to.order.get();
  std::fill(next + low, next + high, 0);
  for (std::uint32_t i = 0; i < count; ++i) ++next[item(i).key];
  std::exclusive_scan(next + low, next + high, next + low, start);
  for (std::uint32_t i = 0; i < count; ++i) order[next[item(i).key]++] = item(i).index;
}

}  // namespace

Grouped CpuEngine::group(const std::uint32_t* keys, std::uint32_t count, std::uint32_t limit) {
  const Grouped grouped{make<std::uint32_t>(std::size_t{limit} + 1), make<std::uint32_t>(count)};
  *grouped.offsets = 0;
  if (count < kMinSharedEdges || (limit <= kMaxCachedNodes && threads_.count() < 4)) {
    sort_by_counting([keys](std::uint32_t i) { return Keyed{keys[i], i}; }, count, 0, limit, 0,
                     grouped);
    return grouped;
  }
  constexpr std::uint32_t kPartBits = 7, kParts = 1 << kPartBits;
  const std::uint32_t shift = minus_or_zero<std::uint32_t>(std::bit_width(limit - 1), kPartBits);
  const std::uint32_t each = 4 * kStepTaskItems;
  std::vector<std::array<std::uint32_t, kParts>> places(ceil_div(count, each));
  const auto for_each_key = [&](const auto& use) {
    threads_.parallel_for(places.size(), [&](std::size_t task) {
      std::array<std::uint32_t, kParts> own = places[task];
      const auto begin = static_cast<std::uint32_t>(task * each);
      for (std::uint32_t i = begin, end = std::min(begin + each, count); i < end; ++i)
        use(own[keys[i] >> shift], i);
      places[task] = own;
    });
  };
  for_each_key([](std::uint32_t& size, std::uint32_t) { ++size; });
  std::array<std::uint32_t, kParts + 1> starts{};
  for (std::uint32_t part = 0, at = 0; part < kParts; starts[++part] = at) {
    for (auto& own : places) at += std::exchange(own[part], at);
  }
  const Array<Keyed> parted = make<Keyed>(count);
  for_each_key([keys, to = parted.get()](std::uint32_t& place, std::uint32_t i) {
    to[place++] = {keys[i], i};
  });
  threads_.parallel_for(kParts, [&](std::size_t part) {
    const auto edge = [&](std::uint64_t i) {
      return static_cast<std::uint32_t>(std::min<std::uint64_t>(i << shift, limit));
    };
    sort_by_counting([own = parted.get() + starts[part]](std::uint32_t i) { return own[i]; },
                     starts[part + 1] - starts[part], edge(part), edge(part + 1), starts[part],
                     grouped);
  });
  return grouped;
}

}  // namespace warpcomb::dag
