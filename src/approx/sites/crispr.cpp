// Guides and PAMs as patterns and flanks, and the slips in them that would give wrong sites.
#include "warpcomb/approx/crispr.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "approx/sites/site_scan.hpp"
#include "core/messages.hpp"

namespace warpcomb::approx {
namespace {

/// The usual length of a guide, at which one is never taken to hold its PAM.
constexpr std::size_t kUsualGuide = 20;
constexpr std::size_t kShortestGuide = 17;
constexpr std::string_view kScaffold = "GTTTTAGAGCTA";  // Its first bases.

/// As TTTV, TYCV, YTTV and NTTN do. No PAM of a Cas9 has T so early.
bool looks_like_cas12(std::string_view pam) {
  return base_set(pam[0]) == base_set('T') || base_set(pam[0]) == base_set('Y') ||
         (pam.size() > 1 && base_set(pam[1]) == base_set('T'));
}

Side side_of(const CrisprOptions& options) {
  if (options.pams.empty()) throw Error("there is no PAM; N allows any");
  for (const std::string& pam : options.pams) {
    if (pam.empty()) throw Error("the PAM is empty; N allows any");
    check_bases("PAM", pam);
    if (!options.pam_side && looks_like_cas12(pam))
      throw Error(
          fmt::format("the PAM {} looks like that of a Cas12, which lies on the 5' side of "
                      "the guide: give the PAM's side, 5 or 3",
                      quote(pam)));
  }
  return options.pam_side.value_or(Side::three_prime);
}

/// The letters of `guide` where the first PAM that covers them would be.
std::string_view pam_in(std::string_view guide, const CrisprOptions& options, Side side) {
  for (const std::string& pam : options.pams) {
    if (pam.size() >= guide.size()) continue;
    const std::string_view own =
        guide.substr(side == Side::three_prime ? guide.size() - pam.size() : 0, pam.size());
    const auto fits = [](char code, char letter) {
      return letter == 'N' || covers(base_set(code), static_cast<std::uint8_t>(letter));
    };
    if (std::ranges::equal(pam, own, fits)) return own;
  }
  return {};
}

bool is_degenerate(std::string_view letters) {
  return letters.find_first_not_of("ACGTUacgtu") != std::string_view::npos;
}

/// The guide alone. Another PAM than the one that is sought still shows itself by its first N.
std::string_view without_pam(std::string_view guide, const CrisprOptions& options, Side side) {
  const bool is_last = side == Side::three_prime;
  std::size_t size = pam_in(guide, options, side).size();
  if (options.guides_have_pam == true && size == 0)
    throw Error(
        fmt::format("the guide {} is not written with the PAM {}", quote(guide), options.pams[0]));
  if (!options.guides_have_pam.value_or(is_degenerate(pam_in(guide, options, side)))) size = 0;
  if (!options.guides_have_pam && is_last && guide.size() > kUsualGuide) {
    const std::size_t first_n = guide.find_first_of("Nn");
    if (first_n >= kShortestGuide && first_n < guide.size() - 1) size = guide.size() - first_n;
  }
  return guide.substr(is_last ? 0 : size, guide.size() - size);
}

/// Each of these would have no site at all, which reads as no off-target.
void refuse_more_than_spacers(std::span<const SitePattern> patterns, const CrisprOptions& options) {
  std::map<std::size_t, std::ptrdiff_t> votes;  // By length: those with a PAM, less those without.
  const auto has_pam = [&](const SitePattern& guide) {
    const std::size_t size = pam_in(guide.letters, options, guide.side).size();
    return size != 0 && guide.letters.size() > kUsualGuide &&
           guide.letters.size() >= kShortestGuide + size;
  };
  for (const SitePattern& guide : patterns) votes[guide.letters.size()] += has_pam(guide) ? 1 : -1;
  const bool tells = std::ranges::none_of(
      options.pams, [](std::string_view pam) { return pam.find_first_not_of("Nn") == pam.npos; });
  for (const SitePattern& guide : patterns) {
    std::string plain = guide.letters;
    for (char& letter : plain) letter = kCodes[base_set(letter) % kNoBase];
    if (plain.find(kScaffold) != plain.npos)
      throw Error(fmt::format("the guide {} has Cas9's scaffold: give its spacer alone",
                              quote(guide.letters)));
    if (options.guides_have_pam) continue;
    if (guide.side == Side::three_prime && plain.starts_with("CACCG") &&
        plain.size() >= kUsualGuide + 4)
      throw Error(
          fmt::format("the guide {} begins with CACCG, as an oligo for cloning does: give its "
                      "spacer alone, or if it is one, say --guides-have-pam no",
                      quote(guide.letters)));
    if (tells && has_pam(guide) && votes[plain.size()] >= 0)
      throw Error(
          fmt::format("the guide {} seems to be written with its PAM: say whether the guides "
                      "are, with --guides-have-pam yes or no",
                      quote(guide.letters)));
  }
}

std::vector<SitePattern> guide_patterns(std::span<const std::string> guides,
                                        const CrisprOptions& options) {
  if (guides.empty()) throw Error("there are no guides");
  const Side side = side_of(options);
  std::vector<SitePattern> patterns;
  for (std::string_view guide : guides) {
    if (guide.empty()) throw Error("the guide is empty");
    check_bases("guide", guide);
    guide = without_pam(guide, options, side);
    if (options.mismatches + std::uint64_t{options.rna_bulges} >= guide.size())
      throw Error(
          fmt::format("the guide {} has too few bases for so many edits: it would match "
                      "beside every PAM",
                      quote(guide)));
    patterns.push_back({std::string(guide), options.pams, side});
  }
  refuse_more_than_spacers(patterns, options);
  return patterns;
}

SiteOptions site_options(const CrisprOptions& options) {
  if (std::max(options.dna_bulges, options.rna_bulges) > kMaxSiteGaps)
    throw Error(fmt::format("a site can have at most {} bulges of each kind", kMaxSiteGaps));
  return {.limits = {options.mismatches, options.rna_bulges, options.dna_bulges},
          .method = options.method};
}

}  // namespace

Side parse_side(std::string_view name) {
  if (name.ends_with('\'')) name.remove_suffix(1);
  return parse_choice<Side>("side of the PAM", name,
                            {{"3", Side::three_prime}, {"5", Side::five_prime}});
}

std::unique_ptr<RecordStream> stream_off_targets(Context& context,
                                                 std::span<const std::string> guides,
                                                 const CrisprOptions& options, SiteSink sink) {
  const SiteOptions limited = site_options(options);
  return stream_sites(context, guide_patterns(guides, options), limited, std::move(sink));
}

OffTargetCounts count_off_targets(Context& context, std::span<const std::string> guides,
                                  const CrisprOptions& options,
                                  const std::function<void(RecordStream&)>& feed) {
  const SiteOptions limited = site_options(options);
  const std::vector<SitePattern> patterns = guide_patterns(guides, options);
  const std::ptrdiff_t width = limited.limits.total() + 1;
  std::vector<std::uint64_t> all(guides.size() * width);
  feed(*count_sites(context, patterns, limited, all));
  OffTargetCounts counts;
  for (auto row = all.begin(); row != all.end(); row += width)
    counts.emplace_back(row, row + width);
  return counts;
}

}  // namespace warpcomb::approx
