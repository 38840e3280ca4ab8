// The CPU's engine: shares a plan's filters among the threads.
#include "approx/engine.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <mutex>

#include "approx/cpu/filters.hpp"
#include "approx/tuning.hpp"

namespace warpcomb::approx {
namespace {

/// One filter over a range, cut into tasks of `step` letters. A call of `run` takes a `part`.
struct Pass {
  Range range;
  std::uint64_t step;
  std::uint64_t part;
  std::function<void(Range, std::vector<Window>&)> run;

  [[nodiscard]] std::size_t tasks() const { return ceil_div(range.size(), step); }
};

std::size_t sharing_count(std::span<const Suffix> suffixes) {
  std::size_t count = 1;
  for (std::size_t rows = suffixes[0].rows; count < suffixes.size(); ++count) {
    rows += suffixes[count].rows;
    if (rows > kMaxSharedRows || suffixes[count].warm_up() > 2 * suffixes[0].warm_up()) break;
  }
  return count;
}

/// Prose or a repeat can match a suffix all over a tile. Where twice the rows are quicker to sweep
/// than its windows are to verify, the tile is swept again with those.
void sweep_until_sparse(const Queries& queries, std::span<const Suffix> group,
                        std::span<const std::uint8_t> text, Range tile, std::vector<Window>& out) {
  std::vector<Window> found;
  sweep_sliced(queries, group, text, tile, found);
  std::vector<Suffix> longer;
  auto next = found.begin();
  for (const Suffix& suffix : group) {
    const std::uint32_t size = queries.list[suffix.query].size();
    const auto first = next;
    double verifying = 0;
    for (; next != found.end() && next->query == suffix.query; ++next)
      verifying += kCpuCosts.false_window(size, suffix.bound, next->end - next->begin);
    const Suffix doubled{suffix.query, std::min(size, 2 * suffix.rows), suffix.bound};
    if (first != next && suffix.rows < size && slicing_pays(doubled, tile.size(), sliced_lanes()) &&
        kFalseShare * verifying > sweep_nanoseconds(doubled, tile.size(), sliced_lanes())) {
      longer.push_back(doubled);
    } else {
      out.insert(out.end(), first, next);
    }
  }
  if (!longer.empty()) sweep_until_sparse(queries, longer, text, tile, out);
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
  return {ends, tile * std::max<std::uint64_t>(tiles, 1), tile,
          [&queries, group, text](Range range, std::vector<Window>& out) {
            sweep_until_sparse(queries, group, text, range, out);
          }};
}

/// A filter without a warm-up can take tasks of any size.
Pass plain_pass(Range ends, unsigned threads, decltype(Pass::run) run) {
  const std::uint64_t parts = ceil_div(ends.size(), kHammingPartLetters * 4 * threads);
  return {ends, kHammingPartLetters * std::min<std::uint64_t>(parts, 8), kHammingPartLetters,
          std::move(run)};
}

Pass hamming_pass(const Queries& queries, std::span<const Suffix> group,
                  std::span<const std::uint8_t> text, Range ends, unsigned threads) {
  return plain_pass(ends, threads, [&queries, group, text](Range part, std::vector<Window>& out) {
    sweep_hamming(queries, group, text, part, out);
  });
}

/// Each call appends its windows, and returns false if there are then too many.
class Filtering {
 public:
  Filtering(Threads& threads, const Queries& queries, const Bounds& bounds,
            std::span<const std::uint8_t> text, std::vector<Window>& windows)
      : threads_(threads), queries_(queries), bounds_(bounds), text_(text), windows_(windows) {}

  bool seed(const Plan& plan, Range ends) {
    for (const PackedSeeds& seeds : plan.packed) {
      const auto find = [&](Range part, std::vector<Window>& out) {
        find_packed(seeds, text_, part, out);
      };
      if (!run(plain_pass(ends, threads_.count(), find))) return false;
    }
    for (std::size_t i = 0; i < plan.seeds.size(); ++i) {
      if (!seed(plan.seeds[i].tables(queries_.letters, kInPlace), plan.fallbacks[i], ends))
        return false;
    }
    return std::ranges::all_of(plan.neighbourhoods, [&](const NeighbourhoodSeeds& seeds) {
      const NeighbourhoodIndex* index = seeds.index_for(queries_, ends.size(), threads_.count());
      return index != nullptr ? seed(*index, seeds.fallback(), ends)
                              : sweep(seeds.fallback().suffixes(), ends);
    });
  }

  bool sweep(std::span<const Suffix> suffixes, Range ends) {
    const auto pass = queries_.options.hamming ? hamming_pass : sliced_pass;
    while (!suffixes.empty() && ends.size() != 0) {
      const auto group = suffixes.first(sharing_count(suffixes));
      suffixes = suffixes.subspan(group.size());
      if (!slicing_pays(group.back(), ends.size(), sliced_lanes())) {
        for (const Suffix& suffix : group) windows_.push_back({ends.begin, ends.end, suffix.query});
      } else if (!run(pass(queries_, group, text_, ends, threads_.count()))) {
        return false;
      }
    }
    return true;
  }

  /// Seeds serve the ends that no ambiguous letter can reach, and their fallback the rest.
  bool seed_or_sweep(const Plan& plan, Range ends) {
    const std::uint64_t step = std::max(kSeedPartLetters, 16 * queries_.reach);
    const auto start = [&](std::size_t i) { return std::min(ends.end, ends.begin + i * step); };
    std::vector<std::uint8_t> plain(ceil_div(ends.size(), step));
    threads_.parallel_for(plain.size(), [&](std::size_t i) {
      const auto before_end = text_.first(std::min(text_.size(), start(i + 1)));
      plain[i] =
          holds_only_bases(before_end.subspan(minus_or_zero(start(i), queries_.reach))) ? 1 : 0;
    });
    // Short runs would leave threads idle, and give a sweep more warm-up than work.
    const std::size_t fewest = std::min<std::size_t>(plain.size(), 2 * threads_.count());
    std::size_t done = 0;
    for (std::size_t first = 0, last = 0; first < plain.size(); first = last + 1) {
      for (last = first; last < plain.size() && plain[last] != 0;) ++last;
      if (last - first < fewest) continue;
      if (!sweep(plan.near_ambiguity, {start(done), start(first)}) ||
          !seed(plan, {start(first), start(last)}))
        return false;
      done = last;
    }
    return sweep(plan.near_ambiguity, {start(done), ends.end});
  }

 private:
  /// The fallback filter takes the parts of the text in which the index turns out slower.
  template <class Index>
  bool seed(const Index& index, const FallbackFilter& fallback, Range ends) {
    std::mutex mutex;
    std::vector<Window> given_up;
    const auto find = [&](Range part, std::vector<Window>& out) {
      const std::size_t before = out.size();
      if (find_seeds(index, text_, part, fallback.ns_per_letter(), out)) return;
      out.resize(before);
      const std::scoped_lock lock(mutex);
      given_up.push_back({part.begin, part.end + queries_.reach, 0});
    };
    const Range positions{minus_or_zero(ends.begin, queries_.reach), ends.end};
    if (!run(
            {positions, kSeedTaskLetters / std::min(threads_.count(), 8U), kSeedPartLetters, find}))
      return false;
    normalize(given_up, ends);
    return std::ranges::all_of(given_up, [&](const Window& stretch) {
      return sweep(fallback.suffixes(), {stretch.begin, stretch.end});
    });
  }

  bool run(const Pass& pass) {
    std::vector<std::vector<Window>> found(pass.tasks());
    std::atomic<std::size_t> count = windows_.size();
    threads_.parallel_for(found.size(), [&](std::size_t task) {
      const std::uint64_t begin = pass.range.begin + task * pass.step;
      const std::uint64_t end = std::min(pass.range.end, begin + pass.step);
      std::vector<Window> own;
      for (std::uint64_t at = begin; at < end && count <= kStepCapacity; at += pass.part) {
        const std::size_t before = own.size();
        pass.run({at, std::min(end, at + pass.part)}, own);
        // A filter that has found too many may have stopped short, and the step must fail.
        if (own.size() <= kStepCapacity) prefilter(queries_, bounds_, text_, before, own);
        if (own.size() != before) count += own.size() - before;
      }
      found[task] = std::move(own);
    });
    if (count > kStepCapacity) return false;
    for (const auto& part : found) windows_.insert(windows_.end(), part.begin(), part.end());
    return true;
  }

  Threads& threads_;
  const Queries& queries_;
  const Bounds& bounds_;
  std::span<const std::uint8_t> text_;
  std::vector<Window>& windows_;
};

class CpuEngine final : public OnHost<Engine> {
 public:
  CpuEngine(Context::State& context, Threads& threads) : OnHost(context), threads_(threads) {}

  bool filter(const Queries& queries, const Bounds& bounds, const Plan& plan, const Batch& batch,
              Range ends, std::vector<Window>& windows) override {
    Filtering filtering(threads_, queries, bounds, {batch.letters.data, batch.letters.size},
                        windows);
    return (plan.near_ambiguity.empty() ? filtering.seed(plan, ends)
                                        : filtering.seed_or_sweep(plan, ends)) &&
           filtering.sweep(plan.sliced, ends);
  }

 private:
  Threads& threads_;
};

}  // namespace

std::unique_ptr<Engine> cpu_engine(Context::State& context, Threads& threads) {
  return std::make_unique<CpuEngine>(context, threads);
}

}  // namespace warpcomb::approx
