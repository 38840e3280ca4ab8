#include "approx/sites/half_index.hpp"

#include <algorithm>
#include <bit>

#include "approx/tuning.hpp"

namespace warpcomb::approx {
namespace {

/// Appends `flip`, and all that change up to `more` of the letters below bit `end` as well.
void add_flips(std::uint32_t flip, unsigned end, unsigned more, std::vector<std::uint32_t>& flips) {
  flips.push_back(flip);
  for (unsigned bit = 0; more != 0 && bit < end; bit += 2) {
    for (std::uint32_t change = 1; change < 4; ++change)
      add_flips(flip | change << bit, bit, more - 1, flips);
  }
}

}  // namespace

std::optional<HalfIndex> HalfIndex::plan(const Probes& probes) {
  const Edits& limits = probes.options.limits;
  unsigned letters = probes.longest_body;
  for (const Probe& probe : probes.list) {
    if (!std::ranges::all_of(probe.body, std::has_single_bit<std::uint8_t>)) return std::nullopt;
    letters = std::min<unsigned>(letters, probe.body.size());
  }
  if (limits.gaps() != 0 || limits.mismatches > kMaxHalfIndexMismatches) return std::nullopt;
  HalfIndex index{{letters, 2 * std::min(letters / 2, kMaxHalfLetters), limits.mismatches / 2}};
  const auto [unused, key_bits, near_limit] = index.halves;
  add_flips(0, key_bits, near_limit, index.flips);
  if (limits.mismatches != 0)
    add_flips(1U << key_bits, key_bits, limits.mismatches - near_limit - 1, index.flips);
  for (std::size_t i = 0; i < probes.list.size(); i += 2) {
    std::uint64_t& word = index.words.emplace_back();
    for (unsigned j = 0; j < letters; ++j)
      word |= std::uint64_t{Halves::code(probes.list[i].body[j])} << 2 * j;
  }
  if (index.entries() > kMaxHalfIndexEntries) return std::nullopt;
  return index;
}

double HalfIndex::ns_per_anchor() const {
  const double met = 2.0 * static_cast<double>(entries()) / halves.buckets();
  return kHalfLookupNanoseconds + met * kHalfCompareNanoseconds;
}

double HalfIndex::ns_to_build() const {
  return static_cast<double>(entries() + halves.buckets()) * kHalfEntryNanoseconds;
}

}  // namespace warpcomb::approx
