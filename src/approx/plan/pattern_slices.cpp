#include "approx/plan/pattern_slices.hpp"

#include <bit>

#include "approx/tuning.hpp"

namespace warpcomb::approx {

void PatternSlices::add(std::uint32_t member, std::span<const CodeSet> sets) {
  const std::size_t bit = members.size() % kWarp;
  const std::size_t group_size = std::size_t{rows} * kCodes;
  if (bit == 0) misses.resize(misses.size() + group_size, ~0U);
  members.push_back(member);
  std::uint32_t* word = misses.data() + misses.size() - group_size;
  for (std::size_t row = 0; row < rows; ++row) {
    const CodeSet set = row < sets.size() ? sets[row] : ~0U;
    for (unsigned code = 0; code < kCodes; ++code) *word++ ^= (set >> code & 1U) << bit;
  }
}

std::vector<CodeSet> last_code_sets(const Letters& letters, const Query& query, unsigned count) {
  std::vector<CodeSet> sets(count);
  for (unsigned code = 0; code < letters.code_count(); ++code) {
    for (unsigned i = 0; i < count; ++i)
      sets[i] |= (query.last_bits[code] >> (64 - count + i) & 1U) << code % PatternSlices::kCodes;
  }
  return sets;
}

double PatternSweep::anchors_per_letter() const {
  auto anchors = static_cast<double>(codes.size()) / 256;
  for (const FlankLetter& letter : flank)
    anchors *= std::popcount(letter.codes & 0x116) / 4.;  // A, C, G and T.
  return anchors;
}

double PatternSweep::ns_per_letter() const {
  const double states = limits.gaps() == 0 ? 1
                                           : (limits.insertions + 1) * (limits.deletions + 1) *
                                                 (limits.mismatches + 1.);
  const auto groups = static_cast<double>(ceil_div<std::size_t>(slices.members.size(), kWarp));
  return kSweptAnchorNanoseconds +
         anchors_per_letter() * slices.rows * (groups * states + 2) * kSweptRowNanoseconds;
}

}  // namespace warpcomb::approx
