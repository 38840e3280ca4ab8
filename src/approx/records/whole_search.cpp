#include "approx/records/whole_search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "approx/hits/align.hpp"
#include "approx/tuning.hpp"

namespace warpcomb::approx {
namespace {

constexpr std::size_t kMaxHeldHits = 10'000'000;
constexpr std::size_t kGroupSize = 64;

std::span<const std::uint8_t> record_letters(const Batch& batch, std::size_t record) {
  return {batch.letters.data + batch.offsets[record],
          batch.letters.data + batch.offsets[record + 1]};
}

std::string_view record_bytes(const Batch& batch, const Speller& speller, std::size_t record) {
  const auto letters = record_letters(batch, record);
  if (!speller) return {reinterpret_cast<const char*>(letters.data()), letters.size()};
  return speller(batch.first_record + record, {batch.offsets[record], batch.offsets[record + 1]})
      .bytes;
}

/// The plain table, for any kind of letters. With `hamming` the two are of one length.
template <class Pattern, class Text, class Matches>
std::uint32_t plain_distance(const Pattern& pattern, const Text& text, bool hamming,
                             const Matches& matches) {
  if (hamming)
    return pattern.size() - std::inner_product(pattern.begin(), pattern.end(), text.begin(), 0U,
                                               std::plus(), matches);
  std::vector<std::uint32_t> column(pattern.size() + 1);
  std::iota(column.begin(), column.end(), 0);
  for (const auto letter : text) {
    std::uint32_t diagonal = column[0]++;
    for (std::size_t i = 1; i < column.size(); ++i) {
      const std::uint32_t along = diagonal + (matches(pattern[i - 1], letter) ? 0 : 1);
      diagonal = column[i];
      column[i] = std::min({along, column[i] + 1, column[i - 1] + 1});
    }
  }
  return column.back();
}

constexpr auto kNearness = [](const auto& one) {
  return std::tuple(one.hit.distance, one.hit.record, one.hit.reverse);
};

}  // namespace

std::uint64_t WholeSearch::longest_record(const Queries& queries) {
  return std::max<std::uint64_t>(2 * queries.reach, Panel::kMaxLetters);
}

WholeSearch::WholeSearch(Context::State& context, const Queries& queries, HitSink sink)
    : context_(context), queries_(queries), sink_(std::move(sink)), step_(1) {
  const Run run(context, 0);
  std::vector<std::uint32_t> order(queries.list.size());
  std::iota(order.begin(), order.end(), 0);
  const auto size = [&queries](std::uint32_t query) { return queries.list[query].size(); };
  std::ranges::stable_sort(order, {}, size);
  const auto fits = [&](std::uint32_t query) { return size(query) <= Panel::kMaxRows; };
  for (const std::uint32_t query : order) {
    if (groups_.empty() || groups_.back().members.size() == kGroupSize ||
        fits(query) != fits(groups_.back().members[0]))
      groups_.emplace_back();
    groups_.back().members.push_back(query);
  }
  for (Group& group : groups_) {
    // One or two patterns are quicker in plain words, whose operations wait less.
    if (group.members.size() > 2 && fits(group.members[0]) && !queries.options.hamming &&
        queries.options.method == Method::automatic)
      group.panel.emplace(queries, group.members, Extent::whole);
  }
  bounds_.resize(queries.list.back().pattern + 1);
  for (const Query& query : queries.list)
    bounds_[query.pattern] = bound_for(queries.options, query.size());
  if (queries.options.report == Report::best_overall) nearest_.resize(bounds_.size());
}

void WholeSearch::update_bounds() {
  for (Group& group : groups_) {
    group.bound = 0;
    Panel* panel = group.panel ? &*group.panel : nullptr;
    for (std::size_t i = 0; i < group.members.size(); ++i) {
      std::uint32_t bound = bounds_[queries_.list[group.members[i]].pattern];
      if (bound == kSkip) bound = 0;
      group.bound = std::max(group.bound, bound);
      if (panel != nullptr) panel->set_bound(i, bound);
    }
  }
}

// Steps grow from a short first one, so that most records meet tight bounds.
void WholeSearch::scan(const Batch& batch, const Speller& speller) {
  Run run(context_, Run::Resumed{});
  run.set_engine("whole records on " + context_.describe_cpu());
  run.set_bytes(run.info().bytes + batch.letters.size - batch.ends.begin);
  const std::size_t complete = batch.records() - (batch.ends.end <= batch.letters.size ? 1 : 0);
  const std::size_t per_task = ceil_div(kWholeTaskPairs, queries_.list.size());
  for (std::size_t first = 0, stop = 0; first < complete; first = stop) {
    stop = std::min(complete, first + step_);
    step_ = std::min(2 * step_, ceil_div(kWholeStepPairs, queries_.list.size()));
    update_bounds();
    std::vector<std::vector<Pair>> parts(ceil_div(stop - first, per_task));
    context_.threads.parallel_for(parts.size(), [&](std::size_t i) {
      compare(batch, speller, {first + i * per_task, std::min(stop, first + (i + 1) * per_task)},
              parts[i]);
    });
    for (const std::vector<Pair>& part : parts) {
      for (const Pair& pair : part) {
        nearest_.empty() ? sink_(align(batch, speller, pair), batch.label(pair.record))
                         : keep_if_near(batch, pair);
      }
    }
  }
  align_nearest(batch, speller);
}

std::uint32_t WholeSearch::distance(const Query& query, std::span<const std::uint8_t> text) const {
  const Options& options = queries_.options;
  if (options.hamming && text.size() != query.size()) return kSkip;
  if (!options.hamming && options.method == Method::automatic)
    return whole_distance(queries_.letters, query, text);
  return plain_distance(query.letters, text, options.hamming, [this](char own, std::uint8_t other) {
    return queries_.letters.matches(own)[other];
  });
}

void WholeSearch::compare(const Batch& batch, const Speller& speller, Range records,
                          std::vector<Pair>& pairs) const {
  const bool hamming = queries_.options.hamming;
  std::vector<Panel::Near> near;
  for (std::size_t record = records.begin; record < records.end; ++record) {
    const auto text = record_letters(batch, record);
    const bool is_too_long =
        text.size() > longest_record(queries_) || (record == 0 && batch.skipped != 0);
    const std::size_t before = pairs.size();
    for (const Group& group : groups_) {
      const std::uint64_t slack = hamming ? 0 : group.bound;
      if (text.size() + slack < queries_.list[group.members.front()].size() ||
          text.size() > queries_.list[group.members.back()].size() + slack)
        continue;
      if (is_too_long)
        throw Error(
            fmt::format("a record of more than {} letters cannot be compared whole, unless a "
                        "bound on the edits rules it out",
                        longest_record(queries_)));
      near.clear();
      const bool is_scanned = group.panel && text.size() <= Panel::kMaxLetters;
      if (is_scanned) group.panel->scan(text, near);
      for (std::uint32_t i = 0; !is_scanned && i < group.members.size(); ++i)
        near.push_back({i, distance(queries_.list[group.members[i]], text)});
      for (auto [member, edits] : near) {
        const Query& query = queries_.list[group.members[member]];
        const std::uint32_t bound = bounds_[query.pattern];
        if (edits <= bound && bound != kSkip && queries_.needs_characters(speller)) {
          const auto characters =
              queries_.characters->characters(record_bytes(batch, speller, record));
          edits = plain_distance(query.characters, characters, hamming, std::equal_to());
        }
        if (edits <= bound && bound != kSkip)
          pairs.push_back({edits, record, group.members[member]});
      }
    }
    if (nearest_.empty()) std::ranges::sort(std::span(pairs).subspan(before), {}, &Pair::query);
  }
}

Hit WholeSearch::align(const Batch& batch, const Speller& speller, const Pair& pair) const {
  const Query& query = queries_.list[pair.query];
  const std::string_view bytes = record_bytes(batch, speller, pair.record);
  Aligner aligner(queries_.letters);
  const auto cigar = [&](const auto& pattern, auto text) {
    return queries_.options.hamming ? aligner.align_gapless(pattern, text).cigar
                                    : aligner.align_whole(pattern, text, pair.distance);
  };
  return {batch.first_record + pair.record,
          0,
          bytes.size(),
          query.pattern,
          pair.distance,
          query.reverse,
          queries_.needs_characters(speller)
              ? cigar(query.characters, Aligner::Characters(queries_.characters->characters(bytes)))
              : cigar(query.letters, record_letters(batch, pair.record)),
          std::string(queries_.options.keep_text ? bytes : "")};
}

// Records come in order, so a later one enters a full list only if it is nearer.
void WholeSearch::keep_if_near(const Batch& batch, const Pair& pair) {
  const std::uint32_t pattern = queries_.list[pair.query].pattern;
  std::uint32_t& bound = bounds_[pattern];
  if (bound == kSkip || pair.distance > bound) return;
  std::vector<Labelled>& heap = nearest_[pattern];
  const std::optional<std::uint32_t> top = queries_.options.top;
  held_ -= heap.size();
  if (!top && pair.distance < bound) heap.clear();
  if (top && heap.size() == *top) {
    std::ranges::pop_heap(heap, {}, kNearness);
    heap.pop_back();
  }
  heap.push_back({{batch.first_record + pair.record, 0, 0, pattern, pair.distance,
                   queries_.list[pair.query].reverse, ""},
                  "",
                  pair.query});
  std::ranges::push_heap(heap, {}, kNearness);
  if (!top) bound = pair.distance;
  if (top && heap.size() == *top) bound = heap[0].hit.distance - 1;  // From 0, that is kSkip.
  held_ += heap.size();
  if (held_ > kMaxHeldHits)
    throw Error(
        fmt::format("more than {} records are among the nearest: ask for fewer", kMaxHeldHits));
}

void WholeSearch::align_nearest(const Batch& batch, const Speller& speller) {
  context_.threads.parallel_for(ceil_div(nearest_.size(), kGroupSize), [&](std::size_t task) {
    for (std::size_t i = task * kGroupSize; i < std::min(nearest_.size(), (task + 1) * kGroupSize);
         ++i) {
      for (Labelled& one : nearest_[i]) {
        if (one.unaligned == kSkip) continue;
        const std::size_t record = one.hit.record - batch.first_record;
        one = {align(batch, speller, {one.hit.distance, record, one.unaligned}),
               std::string(batch.label(record))};
      }
    }
  });
}

void WholeSearch::finish() {
  for (std::vector<Labelled>& heap : nearest_) {
    std::ranges::sort_heap(heap, {}, kNearness);
    for (const Labelled& one : heap) sink_(one.hit, one.label);
  }
}

}  // namespace warpcomb::approx
