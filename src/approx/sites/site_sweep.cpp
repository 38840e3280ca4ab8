#include "approx/sites/site_sweep.hpp"

#include <algorithm>

#include "approx/tuning.hpp"

namespace warpcomb::approx {
namespace {

// A letter's code is its set of bases, and 0 if it is no base.
std::vector<CodeSet> covered_codes(const BaseSets& sets) {
  std::vector<CodeSet> codes(sets.size());
  for (std::size_t i = 0; i < sets.size(); ++i) {
    for (unsigned part = sets[i]; part != 0; part = (part - 1) & sets[i]) codes[i] |= 1U << part;
  }
  return codes;
}

PatternSweep plan_site_sweep(const Probes& probes) {
  const Probe& first = probes.list[0];
  constexpr unsigned kStep = PatternSlices::kRowStep;
  PatternSweep sweep{{round_up(std::max(probes.longest_body, 2 * kStep), kStep)},
                     probes.options.limits,
                     std::vector<std::uint8_t>(2 * kBaseSets.size()),
                     first.leftwards};
  const BaseSets hull = first.hull();
  const std::vector<CodeSet> flank = covered_codes(hull);
  for (unsigned i = 0; i < std::min(hull.size(), PatternSweep::kMaxFlankLetters); ++i) {
    if (hull[i] != base_set('N')) sweep.flank.push_back({i, flank[i]});
  }
  for (unsigned byte = 0; byte < kBaseSets.size(); ++byte) {
    const std::uint8_t set = kBaseSets[byte] % kNoBase;
    sweep.codes[byte] = set;
    sweep.codes[kBaseSets.size() + byte] = base_set(kComplements[set]) % kNoBase;
  }
  for (std::uint32_t i = 0; i < probes.list.size(); i += 2)
    sweep.slices.add(i, covered_codes(probes.list[i].body));
  return sweep;
}

}  // namespace

bool suits_site_sweep(const Probes& probes) {
  const Edits& limits = probes.options.limits;
  return probes.share_flanks() && probes.longest_body <= PatternSlices::kMaxRows &&
         probes.reach <= kMaxSweptSiteLength && probes.list.size() <= 1U << kSweptProbeBits &&
         std::max(limits.insertions, limits.deletions) <= PatternSweep::kMaxGaps &&
         limits.mismatches <= (limits.gaps() == 0 ? PatternSweep::kMaxMismatches
                                                  : PatternSweep::kMaxMismatchesWithGaps);
}

SiteFilter::SiteFilter(const Probes& probes)
    : sweep(plan_site_sweep(probes)), index(HalfIndex::plan(probes)) {}

bool SiteFilter::index_pays(std::uint64_t letters) const {
  return index && static_cast<double>(letters) * (sweep.ns_per_letter() - ns_per_letter()) >
                      index->ns_to_build();
}

double SiteFilter::ns_per_letter() const {
  if (!index) return sweep.ns_per_letter();
  return std::min(sweep.ns_per_letter(),
                  kSweptAnchorNanoseconds + sweep.anchors_per_letter() * index->ns_per_anchor());
}

}  // namespace warpcomb::approx
