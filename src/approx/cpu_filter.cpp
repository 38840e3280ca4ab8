#include "approx/cpu_filter.hpp"

#include <algorithm>
#include <atomic>
#include <functional>

#include "approx/sliced.hpp"

namespace warpcomb::approx {
namespace {

constexpr std::uint64_t kSeedTaskLetters = std::uint64_t{1} << 20;
constexpr std::uint64_t kSlicedTaskLetters = std::uint64_t{1} << 20;
// Queries that share one slicing of the text: enough to hide it, few enough to stay in cache.
constexpr std::size_t kMostSharedRows = 2048;

/// One filter over a range, cut into tasks of `step` letters.
struct Pass {
  Range range;
  std::uint64_t step;
  std::function<void(Range, std::vector<Window>&)> run;

  [[nodiscard]] std::size_t tasks() const { return ceil_div(range.size(), step); }
};

std::size_t sharing_count(std::span<const Suffix> suffixes) {
  std::size_t count = 1;
  for (std::size_t rows = suffixes[0].rows; count < suffixes.size(); ++count) {
    rows += suffixes[count].rows;
    if (rows > kMostSharedRows || suffixes[count].warm_up() > 2 * suffixes[0].warm_up()) break;
  }
  return count;
}

Pass sliced_pass(const Queries& queries, std::span<const Suffix> group,
                 std::span<const std::uint8_t> text, Range ends, unsigned threads) {
  // A long warm-up asks for large tiles; idle threads are worse, down to a tile half warm-up.
  const std::uint32_t warm_up = group.back().warm_up();
  const std::uint64_t per_thread = ceil_div<std::uint64_t>(ends.size(), threads);
  const std::uint64_t tile = std::min(
      sliced_tile_size(warm_up), std::max<std::uint64_t>(per_thread, warm_up * sliced_lanes()));
  // Neighbouring tiles stay on one thread, which has prefetched the next.
  const std::uint64_t tiles = std::min(kSlicedTaskLetters / group.size(), per_thread / 4) / tile;
  return {ends, tile * std::max<std::uint64_t>(tiles, 1),
          [&queries, group, text, tile](Range range, std::vector<Window>& out) {
            for (std::uint64_t at = range.begin; at < range.end; at += tile) {
              sweep_sliced(queries, group, text, {at, std::min(range.end, at + tile)}, out);
            }
          }};
}

bool run_pass(Threads& threads, const Pass& pass, std::vector<Window>& windows) {
  std::vector<std::vector<Window>> found(pass.tasks());
  std::atomic<std::size_t> count = windows.size();
  threads.parallel_for(found.size(), [&](std::size_t task) {
    if (count > kStepCapacity) return;
    const std::uint64_t begin = pass.range.begin + task * pass.step;
    pass.run({begin, std::min(pass.range.end, begin + pass.step)}, found[task]);
    count += found[task].size();
  });
  if (count > kStepCapacity) return false;
  for (const auto& part : found) windows.insert(windows.end(), part.begin(), part.end());
  return true;
}

}  // namespace

bool filter_on_cpu(Threads& threads, const Queries& queries, const Plan& plan,
                   std::span<const std::uint8_t> text, Range ends, std::vector<Window>& windows) {
  for (const SeedIndex& index : plan.seeds) {
    const SeedTables tables = index.tables(queries.letters, kInPlace);
    const Pass pass{{minus_or_zero(ends.begin, queries.reach), ends.end},
                    kSeedTaskLetters / std::min(threads.count(), 8U),
                    [&](Range range, auto& out) { find_seeds(tables, text, range, out); }};
    if (!run_pass(threads, pass, windows)) return false;
  }
  for (std::span<const Suffix> rest = plan.sliced; !rest.empty();) {
    const auto group = rest.first(sharing_count(rest));
    rest = rest.subspan(group.size());
    if (!slicing_pays(group.back(), ends.size(), sliced_lanes())) {
      for (const Suffix& suffix : group) windows.push_back({ends.begin, ends.end, suffix.query});
    } else if (!run_pass(threads, sliced_pass(queries, group, text, ends, threads.count()),
                         windows)) {
      return false;
    }
  }
  return true;
}

}  // namespace warpcomb::approx
