#include "approx/alone.hpp"

#include <algorithm>
#include <tuple>

#include "approx/hits/deliver.hpp"
#include "approx/hits/selection.hpp"
#include "approx/hits/verify.hpp"
#include "approx/tuning.hpp"

namespace warpcomb::approx {
namespace {

std::vector<Hit> select_and_align(Threads& threads, const Queries& queries, const Batch& batch,
                                  FoundEnds& found) {
  const Report report = queries.options.report;
  if (report == Report::minima || report == Report::sites)
    Minima(queries.list.size(), report == Report::sites).select(found.ends, 0);
  std::vector<Hit> hits;
  hits.reserve(found.ends.size());
  deliver(threads, queries, batch, found.letters, found.ends,
          [&hits](const Hit& hit, std::string_view /*label*/) { hits.push_back(hit); });
  const auto place = [](const Hit& hit) {
    return std::tuple(hit.record, hit.end, hit.pattern, hit.reverse);
  };
  if (!std::ranges::is_sorted(hits, {}, place)) std::ranges::stable_sort(hits, {}, place);
  return hits;
}

}  // namespace

bool is_short(const Queries& queries, const Text& text) {
  const Options& options = queries.options;
  return text.letters.on_host() && text.offsets.empty() && options.method == Method::automatic &&
         !options.whole && !queries.characters &&
         text.letters.size * queries.list.size() * ceil_div<std::uint64_t>(queries.reach, 64) <=
             kShortTextWords;
}

std::vector<Hit> search_short(Threads& threads, const Queries& queries, Bytes letters) {
  FoundEnds found;
  for (std::uint32_t i = 0; i < queries.list.size(); ++i) {
    EndWriter out(found.ends, {.query = i}, UINT64_MAX, queries.bounds[i], queries.keeps_best());
    (queries.options.hamming ? verify_hamming : verify_edits)(queries.letters, queries.list[i],
                                                              {{letters.data, letters.size}}, out);
  }
  if (found.ends.empty()) return {};
  found.letters = {letters.data, {{0, letters.size, 0}}};
  std::vector<Hit> hits = select_and_align(threads, queries, WholeBatch({letters}), found);
  if (queries.list.size() > 1) keep_best(hits, queries.options.report);
  return hits;
}

std::optional<std::vector<Hit>> search_records(Context::State& context, const Plans& plans,
                                               const Batch& part, const Speller& speller) {
  Threads alone(Threads::Alone{});
  const Range ends{part.offsets.front(), part.offsets.back() + 1};
  std::optional<FoundEnds> found =
      find_ends(alone, *cpu_engine(context, alone), plans, part, ends, speller);
  if (!found || found->ends.size() > kMaxEndsOfRecordTask) return std::nullopt;
  return select_and_align(alone, plans.queries(), part, *found);
}

}  // namespace warpcomb::approx
