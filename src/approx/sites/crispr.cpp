// Guides and PAMs as patterns and flanks, and the slips in them that would give wrong sites.
#include "warpcomb/approx/crispr.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "approx/sites/probes.hpp"
#include "core/messages.hpp"

namespace warpcomb::approx {
namespace {

/// The usual length of a guide, at which one is never taken to hold its PAM.
constexpr std::size_t kUsualGuide = 20;

/// As TTTV, TTN and TYCV are. No PAM of a Cas9 begins with T.
bool looks_like_cas12(std::string_view pam) { return base_set(pam[0]) == base_set('T'); }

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

std::vector<SitePattern> guide_patterns(std::span<const std::string> guides,
                                        const CrisprOptions& options) {
  if (guides.empty()) throw Error("there are no guides");
  const Side side = side_of(options);
  std::vector<SitePattern> patterns;
  std::size_t doubtful = 0;
  for (std::string_view guide : guides) {
    if (guide.empty()) throw Error("the guide is empty");
    check_bases("guide", guide);
    const std::string_view pam = pam_in(guide, options, side);
    if (options.guides_have_pam.value_or(false) && pam.empty())
      throw Error(fmt::format("the guide {} is not written with a PAM", quote(guide)));
    if (options.guides_have_pam.value_or(is_degenerate(pam))) {
      side == Side::three_prime ? guide.remove_suffix(pam.size()) : guide.remove_prefix(pam.size());
    } else if (pam.find_first_not_of("Nn") != pam.npos &&
               guide.size() >= kUsualGuide + pam.size()) {
      ++doubtful;
    }
    if (options.mismatches + std::uint64_t{options.rna_bulges} >= guide.size())
      throw Error(
          fmt::format("the guide {} has too few bases for so many edits: it would match "
                      "beside every PAM",
                      quote(guide)));
    patterns.push_back({std::string(guide), options.pams, side});
  }
  const bool tells = std::ranges::none_of(
      options.pams, [](std::string_view pam) { return pam.find_first_not_of("Nn") == pam.npos; });
  if (tells && !options.guides_have_pam && 2 * doubtful > guides.size())
    throw Error(
        "the guides seem to be written with their PAMs: say whether they are, with "
        "--guides-have-pam yes or no");
  return patterns;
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
  if (std::max(options.dna_bulges, options.rna_bulges) > kMaxSiteGaps)
    throw Error(fmt::format("a site can have at most {} bulges of each kind", kMaxSiteGaps));
  return stream_sites(context, guide_patterns(guides, options),
                      {.limits = {options.mismatches, options.rna_bulges, options.dna_bulges},
                       .method = options.method},
                      std::move(sink));
}

OffTargetCounts count_off_targets(Context& context, std::span<const std::string> guides,
                                  const CrisprOptions& options,
                                  const std::function<void(RecordStream&)>& feed) {
  OffTargetCounts counts;
  const auto stream = stream_off_targets(context, guides, options,
                                         [&counts](const Site& site, std::string_view /*label*/) {
                                           ++counts[site.pattern][site.edits.total()];
                                         });
  const std::size_t most = options.mismatches + options.dna_bulges + options.rna_bulges;
  counts.assign(guides.size(), std::vector<std::uint64_t>(most + 1));
  feed(*stream);
  return counts;
}

}  // namespace warpcomb::approx
