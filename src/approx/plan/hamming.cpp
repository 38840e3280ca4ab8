#include "approx/plan/hamming.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <utility>

#include "approx/tuning.hpp"

namespace warpcomb::approx {
namespace {

/// The chance that at most `bound` of so many letters differ.
double binomial_tail(double letters, std::uint32_t bound, double agreeing) {
  double log_term = letters * std::log(agreeing);
  double sum = std::exp(log_term);
  for (std::uint32_t i = 0; i < bound && i < letters; ++i) {
    log_term += std::log((letters - i) / (i + 1) * (1 - agreeing) / agreeing);
    sum += std::exp(log_term);
  }
  return std::min(sum, 1.0);
}

double verifying_cost(const Query& query, std::uint32_t bound, double passing) {
  return std::min(passing * kCpuCosts.false_window(query.size(), bound, 1),
                  kCpuCosts.verified_letter(query.size(), bound) * (bound + 4));
}

/// The chance that two letters agree, if the text has the patterns' composition.
double agreeing_chance(const Queries& queries) {
  if (queries.letters.nucleotides()) return kClassChance;
  std::array<double, 256> counts{};
  double all = 0;
  for (const Query& query : queries.list) {
    for (const char letter : query.letters) ++counts[queries.letters.code(letter)];
    all += query.size();
  }
  double chance = 0;
  for (const double count : counts) chance += count / all * count / all;
  return std::min(chance, 0.9);
}

}  // namespace

// The sweep leaves a vector of ends once all have too many mismatches, so spare rows cost little.
HammingSweep plan_hamming_sweep(const Queries& queries, std::uint32_t query, std::uint32_t bound) {
  const Query& own = queries.list[query];
  const std::uint32_t rows = std::min(own.size(), round_up(2 * bound + 24, 8U));
  const auto telling = std::count_if(own.letters.end() - rows, own.letters.end(), [&](char letter) {
    return std::has_single_bit(queries.letters.classes(letter));
  });
  const double passing = binomial_tail(static_cast<double>(telling), bound, kClassChance);
  const double swept = std::min<double>(rows, 1.5 * bound + 12) + 4;
  return {{query, rows, bound},
          swept * kHammingCellNanoseconds + verifying_cost(own, bound, passing)};
}

std::vector<PackedSeeds> plan_packed_seeds(const Queries& queries, Bounds& bounds, double budget) {
  const Letters& letters = queries.letters;
  // An ambiguous letter of the text would need several codes.
  if (letters.alphabet() == Alphabet::iupac || budget < kPackNanoseconds + kProbeNanoseconds)
    return {};
  std::array<std::uint8_t, 256> codes = letters.codes();
  unsigned bits = std::max(2U, static_cast<unsigned>(std::bit_width(letters.code_count() - 1)));
  if (letters.nucleotides()) {
    for (unsigned byte = 0; byte < codes.size(); ++byte) codes[byte] = (byte & kBaseBits) >> 1;
    bits = 2;
  }

  std::map<Packing, std::vector<HammingIndex::Entry>> tiers;
  for (std::uint32_t query = 0; query < bounds.size(); ++query) {
    if (bounds[query] == kSkip) continue;
    const std::string_view all = queries.list[query].letters;
    Packing packing{bits, 0, bounds[query]};
    std::uint64_t word = 0;
    for (const char letter : all.substr(minus_or_zero<std::size_t>(all.size(), 64 / bits))) {
      word = word >> bits | std::uint64_t{codes[static_cast<std::uint8_t>(letter)]} << (64 - bits);
      packing.compared = packing.compared >> bits | std::uint64_t{letters.seedable(letter)}
                                                        << (64 - bits);
    }
    tiers[packing].push_back({word, query});
  }

  const double chance = agreeing_chance(queries);
  std::vector<PackedSeeds> seeds;
  for (const auto& [packing, entries] : tiers) {
    const HammingIndex::Shape shape = HammingIndex::choose(packing, entries.size(), chance);
    if (shape.intact == 0) continue;
    const auto count = static_cast<double>(entries.size());
    const std::uint32_t first = entries[0].query;
    const double passing = binomial_tail(std::popcount(packing.compared), packing.bound, chance);
    const double cost = kPackNanoseconds + shape.nanoseconds +
                        count * verifying_cost(queries.list[first], packing.bound, passing);
    const double sweeping = count * plan_hamming_sweep(queries, first, packing.bound).ns_per_letter;
    if (cost >= std::min(sweeping, budget)) continue;
    seeds.push_back({{packing, shape, entries}, codes, cost});
    for (const HammingIndex::Entry& entry : entries) bounds[entry.query] = kSkip;
  }
  return seeds;
}

std::vector<PatternSweep> plan_pattern_sweeps(const Queries& queries, Bounds& bounds) {
  std::map<std::uint32_t, std::vector<std::uint32_t>> tiers;
  for (std::uint32_t query = 0; query < bounds.size(); ++query) {
    const std::uint32_t size = queries.list[query].size();
    const bool is_selective = size <= PatternSlices::kMaxRows
                                  ? bounds[query] < size
                                  : bounds[query] <= kMaxMismatchesOfSweptSuffix;
    if (is_selective && bounds[query] <= PatternSweep::kMaxMismatches)
      tiers[std::exchange(bounds[query], kSkip)].push_back(query);
  }
  std::vector<std::uint8_t> codes;
  for (const std::uint8_t code : queries.letters.codes())
    codes.push_back(code % PatternSlices::kCodes);
  std::vector<PatternSweep> sweeps;
  for (const auto& [bound, members] : tiers) {
    std::uint32_t longest = 0;
    for (const std::uint32_t query : members)
      longest = std::max(longest, queries.list[query].size());
    PatternSlices slices{
        round_up(std::min(longest, PatternSlices::kMaxRows), PatternSlices::kRowStep)};
    for (const std::uint32_t query : members) {
      std::vector<CodeSet> sets = last_code_sets(queries.letters, queries.list[query], slices.rows);
      std::ranges::reverse(sets);
      slices.add(query, sets);
    }
    sweeps.push_back({std::move(slices), {bound}, codes});
  }
  return sweeps;
}

}  // namespace warpcomb::approx
