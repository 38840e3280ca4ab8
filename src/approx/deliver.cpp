#include "approx/deliver.hpp"

#include <algorithm>
#include <tuple>

#include "approx/align.hpp"

namespace warpcomb::approx {
namespace {

constexpr std::size_t kLettersAlignedAtOnce = std::size_t{1} << 22;
constexpr std::size_t kMostHitsAtOnce = std::size_t{1} << 15;
constexpr std::size_t kLettersPerTask = std::size_t{1} << 12;

}  // namespace

Range letters_before(const Queries& queries, const Batch& batch, const End& end) {
  const std::uint64_t longest = queries.list[end.query].size() + end.distance;
  const std::uint64_t first = batch.offsets[end.record - batch.first_record];
  return {std::max(first, minus_or_zero(end.position, longest)), end.position};
}

void deliver(Threads& threads, const Queries& queries, const Batch& batch, const Excerpts& letters,
             std::span<End> ends, const HitSink& sink) {
  const auto before = [](const End& a, const End& b) {
    return std::tie(a.position, a.record, a.query) < std::tie(b.position, b.record, b.query);
  };
  if (!std::ranges::is_sorted(ends, before)) std::ranges::sort(ends, before);

  const auto align = [&](Aligner& aligner, const End& end) {
    const Query& query = queries.list[end.query];
    const auto text = letters[letters_before(queries, batch, end)];
    Alignment alignment = queries.options.hamming
                              ? aligner.align_gapless(query.letters, text)
                              : aligner.align(query.letters, text, end.distance);
    const std::uint64_t stop = batch.within_record(end.record - batch.first_record, end.position);
    return Hit{end.record,    stop - alignment.length,   stop, query.pattern, end.distance,
               query.reverse, std::move(alignment.cigar)};
  };

  const std::size_t per_task = std::max<std::size_t>(1, kLettersPerTask / queries.reach);
  const std::size_t at_once = std::clamp<std::size_t>(kLettersAlignedAtOnce / queries.reach,
                                                      threads.count(), kMostHitsAtOnce);
  std::vector<Hit> hits;
  for (std::size_t done = 0; done < ends.size(); done += at_once) {
    hits.resize(std::min(at_once, ends.size() - done));
    threads.parallel_for(ceil_div(hits.size(), per_task), [&](std::size_t task) {
      Aligner aligner(queries.letters);
      for (std::size_t i = task * per_task; i < std::min(hits.size(), (task + 1) * per_task); ++i) {
        hits[i] = align(aligner, ends[done + i]);
      }
    });
    for (const Hit& hit : hits) sink(hit, batch.label(hit.record - batch.first_record));
  }
}

}  // namespace warpcomb::approx
