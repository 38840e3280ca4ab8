// Tries each adapter on a batch of reads, and keeps each read's best.
#include <algorithm>

#include "approx/records/overlap.hpp"

namespace warpcomb::approx {
namespace {

struct LinkedRules {
  std::optional<OverlapRule> front, back;
  bool needs_front = false;
  bool needs_back = false;
};

}  // namespace

struct Trimmer::State {
  std::vector<LinkedRules> adapters;
  OverlapFinder find;
};

Trimmer::Trimmer(std::span<const Adapter> adapters, const TrimOptions& options) {
  if (options.method == Method::wscan) throw Error("the method wscan does not trim reads");
  State state{{}, options.method == Method::reference ? find_overlaps_plainly : find_overlaps};
  for (const auto& [front, back] : adapters) {
    LinkedRules rules{{}, {}, front && front->is_required, back && back->is_required};
    if (front) rules.front.emplace(*front, Side::five_prime, options);
    if (back) rules.back.emplace(*back, Side::three_prime, options);
    state.adapters.push_back(std::move(rules));
  }
  state_ = std::make_shared<State>(std::move(state));
}

std::vector<Trimmed> Trimmer::trim(std::span<const std::string_view> reads) const {
  std::vector<Trimmed> best(reads.size());
  for (std::size_t i = 0; i < reads.size(); ++i) {
    if (reads[i].size() > INT32_MAX - 4 * kMaxAdapterLength)
      throw Error("a read is too long to trim");
    best[i].end = static_cast<std::uint32_t>(reads[i].size());
  }
  std::vector<std::int32_t> scores(reads.size(), INT32_MIN);
  std::vector<Overlap> fronts;
  std::vector<Overlap> backs;
  std::vector<std::string_view> rests(reads.size());
  for (std::uint32_t adapter = 0; adapter < state_->adapters.size(); ++adapter) {
    const LinkedRules& rules = state_->adapters[adapter];
    fronts.assign(reads.size(), {});
    backs.assign(reads.size(), {});
    if (rules.front) state_->find(*rules.front, reads, fronts);
    const auto lacks_front = [&](std::size_t i) {
      return rules.needs_front && !fronts[i].exists();
    };
    for (std::size_t i = 0; i < reads.size(); ++i)
      rests[i] = lacks_front(i) ? "" : reads[i].substr(fronts[i].end);
    if (rules.back) state_->find(*rules.back, rests, backs);

    for (std::size_t i = 0; i < reads.size(); ++i) {
      const Overlap& front = fronts[i];
      const Overlap& back = backs[i];
      if (lacks_front(i) || (!back.exists() && (rules.needs_back || !front.exists()))) continue;
      const std::int32_t score = front.score + back.score;
      const auto errors = static_cast<std::uint32_t>(front.errors + back.errors);
      if (score < scores[i] || (score == scores[i] && errors >= best[i].distance)) continue;
      scores[i] = score;
      const std::size_t kept = back.exists() ? back.origin : rests[i].size();
      best[i] = {static_cast<std::uint32_t>(front.end),
                 static_cast<std::uint32_t>(front.end + kept), adapter, errors};
    }
  }
  return best;
}

}  // namespace warpcomb::approx
