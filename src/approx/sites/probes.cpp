#include "approx/sites/probes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "approx/common/alphabet.hpp"
#include "approx/common/cigar.hpp"
#include "core/messages.hpp"

namespace warpcomb::approx {
namespace {

BaseSets sets_of(std::string_view pattern, bool backwards, bool complement) {
  BaseSets sets;
  for (const char letter : as_searched(pattern, Alphabet::dna))
    sets.push_back(base_set(complement ? kComplements[base_set(letter)] : letter));
  if (backwards) std::ranges::reverse(sets);
  return sets;
}

void check_site_pattern(const SitePattern& pattern) {
  if (pattern.flanks.empty()) throw Error("a pattern needs a flank, if only an empty one");
  check_bases("pattern", pattern.letters);
  for (const std::string& flank : pattern.flanks) {
    check_bases("flank", flank);
    const std::size_t size = pattern.letters.size() + flank.size();
    if (size == 0) throw Error("the pattern is empty");
    if (size > kMaxSitePatternLength)
      throw Error(fmt::format("{} has {} letters, and the limit is {}", quote(pattern.letters),
                              size, kMaxSitePatternLength));
  }
}

}  // namespace

void check_bases(std::string_view what, std::string_view letters) {
  const std::string codes = as_searched(letters, Alphabet::dna);
  const auto other = std::ranges::find(codes, kNoBase, base_set);
  if (other == codes.end()) return;
  throw Error(fmt::format("the {} {} has {}, which is not a base or an IUPAC code", what,
                          quote(letters), quote(letters.substr(other - codes.begin(), 1))));
}

BaseSets Probe::hull() const {
  BaseSets sets(std::ranges::min(flanks, {}, &BaseSets::size).size());
  for (const BaseSets& flank : flanks) {
    for (std::size_t i = 0; i < sets.size(); ++i) sets[i] |= flank[i];
  }
  return sets;
}

std::string Probe::spelling() const {
  std::string letters;
  for (const std::uint8_t set : leftwards ? body : hull()) letters += kCodes[set];
  std::ranges::reverse(letters);
  for (const std::uint8_t set : leftwards ? hull() : body) letters += kCodes[set];
  return letters;
}

Probes::Probes(std::span<const SitePattern> patterns, const SiteOptions& given) : options(given) {
  if (patterns.empty()) throw Error("there are no patterns");
  max_distance = std::min<std::uint32_t>(given.max_distance.value_or(UINT32_MAX),
                                         kMaxSitePatternLength + kMaxSiteGaps);
  Edits& limits = options.limits;
  for (std::uint32_t* limit : {&limits.mismatches, &limits.insertions, &limits.deletions})
    *limit = std::min(*limit, max_distance);
  if (std::max(limits.insertions, limits.deletions) > kMaxSiteGaps)
    throw Error(fmt::format("a site can have at most {} gaps of each kind", kMaxSiteGaps));
  max_distance = std::min(max_distance, limits.total());

  for (const SitePattern& pattern : patterns) {
    check_site_pattern(pattern);
    const bool flank_follows = pattern.side == Side::three_prime;
    for (const bool reverse : {false, true}) {
      Probe probe{sets_of(pattern.letters, flank_follows, reverse), {}, flank_follows != reverse};
      for (const std::string& flank : pattern.flanks) {
        probe.flanks.push_back(sets_of(flank, !flank_follows, reverse));
        reach = std::max(reach, probe.body.size() + limits.deletions + flank.size());
      }
      lay_out(probe);
      list.push_back(std::move(probe));
    }
  }
  for (const std::string_view codes : {kCodes, kComplements}) {
    for (unsigned byte = 0; byte < kBaseSets.size(); ++byte) {
      const std::uint8_t set = kBaseSets[byte];
      spellings_.push_back(set == kNoBase ? static_cast<char>(upper_case(byte)) : codes[set]);
    }
  }
}

void Probes::lay_out(const Probe& probe) {
  const auto store = [this](const BaseSets& sets) {
    sets_.insert(sets_.end(), sets.begin(), sets.end());
    if (sets_.size() > UINT32_MAX) throw Error("there are too many patterns");
    return ProbeTables::Slice{static_cast<std::uint32_t>(sets_.size() - sets.size()),
                              static_cast<std::uint32_t>(sets.size())};
  };
  entries_.push_back({store(probe.body),
                      {static_cast<std::uint32_t>(flanks_.size()),
                       static_cast<std::uint32_t>(probe.flanks.size())},
                      probe.leftwards});
  for (const BaseSets& flank : probe.flanks) flanks_.push_back(store(flank));
  longest_body = std::max(longest_body, entries_.back().body.size);
}

bool Probes::share_flanks() const {
  for (std::size_t i = 2; i < list.size(); i += 2) {
    if (list[i].flanks != list[0].flanks || list[i].leftwards != list[0].leftwards) return false;
  }
  return true;
}

std::size_t Probes::table_cells() const {
  const Edits& limits = options.limits;
  return (longest_body + std::size_t{1}) * (limits.insertions + 1) * (limits.deletions + 1);
}

unsigned Probes::longest_cigar() const {
  return CigarWriter::most(max_distance, static_cast<unsigned>(reach));
}

}  // namespace warpcomb::approx
