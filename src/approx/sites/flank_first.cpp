#include "approx/sites/flank_first.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "approx/common/alphabet.hpp"
#include "approx/tuning.hpp"

namespace warpcomb::approx {
namespace {

/// For each set of bases, the codes of the letters that it covers. The reverse strand's codes are
/// flipped to their complements, and those of ambiguous letters then differ, so it has both.
constexpr std::array<std::uint8_t, 16> kCodeSets = [] {
  std::array<std::uint8_t, 16> sets{};
  const auto code = [](char letter) { return (letter & kBaseBits) >> 1; };
  for (unsigned set = 1; set < sets.size(); ++set) {
    for (unsigned part = 1; part <= set; ++part) {
      if ((part & ~set) == 0)
        sets[set] |= 1U << code(kCodes[part]) | 1U << (code(kComplements[part]) ^ 2);
    }
  }
  return sets;
}();

std::vector<std::uint8_t> code_sets(BaseSets sets) {
  for (std::uint8_t& set : sets) set = kCodeSets[set];
  return sets;
}

bool suits_flank_first(const Probes& probes) {
  const Edits& limits = probes.options.limits;
  return probes.share_flanks() && probes.longest_body + limits.deletions <= FlankFirst::kLetters &&
         limits.mismatches <= FlankFirst::kMaxMismatches &&
         probes.list[0].hull().size() <= FlankFirst::kLetters;
}

/// Moves the patterns for which that is quicker from `sliced` to indexes. Returns their cost.
double index_bodies(FlankFirst& filter, double sliced_nanoseconds) {
  std::map<Packing, std::vector<HammingIndex::Entry>> tiers;
  for (const auto& [codes, pattern] : filter.sliced) {
    Packing packing{2, 0, filter.limits.mismatches};
    std::uint64_t word = 0;
    for (std::size_t i = 0; i < codes.size(); ++i) {
      if (!std::has_single_bit(codes[i])) continue;
      word |= static_cast<std::uint64_t>(std::countr_zero(codes[i])) << 2 * i;
      packing.compared |= std::uint64_t{1} << 2 * i;
    }
    tiers[packing].push_back({word, pattern});
  }
  double nanoseconds = 0;
  std::vector<bool> is_indexed(filter.sliced.size());
  for (const auto& [packing, entries] : tiers) {
    const HammingIndex::Shape shape = HammingIndex::choose(packing, entries.size(), kClassChance);
    if (shape.nanoseconds >= sliced_nanoseconds * static_cast<double>(entries.size())) continue;
    filter.indexes.emplace_back(packing, shape, entries);
    nanoseconds += shape.nanoseconds;
    for (const HammingIndex::Entry& entry : entries) is_indexed[entry.query] = true;
  }
  std::erase_if(filter.sliced, [&](const auto& body) { return is_indexed[body.pattern]; });
  return nanoseconds;
}

}  // namespace

std::optional<FlankFirst> FlankFirst::plan(const Probes& probes) {
  if (!suits_flank_first(probes)) return std::nullopt;
  FlankFirst filter{probes.options.limits};
  for (std::size_t i = 0; i < 2; ++i)
    filter.strands[i] = {code_sets(probes.list[i].hull()), probes.list[i].leftwards};
  for (std::uint32_t i = 0; i < probes.list.size(); i += 2)
    filter.sliced.push_back({code_sets(probes.list[i].body), i / 2});

  const Edits& limits = filter.limits;
  const auto rows = static_cast<double>(probes.reach);
  const double sliced = rows * (limits.mismatches + 1) * (limits.insertions + 1) *
                        (limits.deletions + 1) * kSlicedStateNanoseconds;
  double per_word = kFlankWordNanoseconds + (limits.gaps() == 0 ? index_bodies(filter, sliced) : 0);
  per_word += sliced * static_cast<double>(filter.sliced.size());
  filter.ns_per_letter = 2 * per_word;
  for (const std::uint8_t set : filter.strands[0].flank)
    filter.ns_per_letter *= std::popcount(set) / 4.;
  const double sweeping = static_cast<double>(probes.list.size()) * rows * kHammingCellNanoseconds;
  if (limits.gaps() == 0 && filter.ns_per_letter > sweeping) return std::nullopt;
  for (const Body& body : filter.sliced) {
    for (const std::uint8_t set : body.codes) filter.sliced_sets |= 1U << set;
  }
  return filter;
}

}  // namespace warpcomb::approx
