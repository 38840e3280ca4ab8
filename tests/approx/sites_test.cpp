// Sites and amplicons, judged by trying every alignment on the text and on its reverse complement.
#include <tuple>

#include "approx/cases.hpp"
#include "warpcomb/approx/crispr.hpp"
#include "warpcomb/approx/pcr.hpp"

namespace warpcomb::approx {

void PrintTo(const Site& site, std::ostream* out) {
  *out << site.pattern << (site.reverse ? " - " : " + ") << site.record << ":" << site.start << "-"
       << site.end << " " << site.edits.mismatches << "X" << site.edits.insertions << "I"
       << site.edits.deletions << "D " << site.text << " " << site.cigar;
}

void PrintTo(const Amplicon& one, std::ostream* out) {
  *out << one.pair << (one.reverse ? " - " : " + ") << one.record << ":" << one.start << "-"
       << one.end << " " << one.forward_distance << "," << one.reverse_distance;
}

namespace {

bool stands_for(char code, char letter) {
  constexpr std::string_view kBySet = "-ACMGRSVTWYHKDBN";
  return (kBySet.find(letter) & ~kBySet.find(code)) == 0;
}

std::string backwards(std::string text) {
  std::ranges::reverse(text);
  return text;
}

auto order_of(const Edits& edits) {
  return std::tuple(edits.total(), edits.gaps(), edits.insertions);
}

void try_alignments(std::string_view body, std::string_view text, Edits used,
                    const SiteOptions& options, std::optional<Edits>& best) {
  const auto [mismatches, insertions, deletions] = used;
  if (mismatches > options.limits.mismatches || insertions > options.limits.insertions ||
      deletions > options.limits.deletions ||
      used.total() > options.max_distance.value_or(UINT32_MAX))
    return;
  if (body.empty()) {
    if (!best || order_of(used) < order_of(*best)) best = used;
    return;
  }
  try_alignments(body.substr(1), text, {mismatches, insertions + 1, deletions}, options, best);
  if (text.empty()) return;
  try_alignments(body, text.substr(1), {mismatches, insertions, deletions + 1}, options, best);
  try_alignments(body.substr(1), text.substr(1),
                 {mismatches + !stands_for(body[0], text[0]), insertions, deletions}, options,
                 best);
}

/// Those on the forward strand of `text`, without CIGARs.
std::vector<Site> forward_sites(const SitePattern& pattern, const std::string& text,
                                const SiteOptions& options) {
  const bool is_mirrored = pattern.side == Side::three_prime;
  const auto from_flank = [&](const std::string& letters) {
    return is_mirrored ? backwards(letters) : letters;
  };
  const std::string body = from_flank(pattern.letters);
  const std::string letters = from_flank(text);
  std::vector<Site> sites;
  for (std::size_t anchor = 0; anchor <= text.size(); ++anchor) {
    const auto flank = std::ranges::find_if(pattern.flanks, [&](const std::string& own) {
      return own.size() <= anchor &&
             std::ranges::equal(from_flank(own), letters.substr(anchor - own.size(), own.size()),
                                stands_for);
    });
    std::optional<Edits> best;
    if (flank != pattern.flanks.end())
      try_alignments(body, std::string_view(letters).substr(anchor), {}, options, best);
    if (!best) continue;
    const std::size_t size = flank->size() + body.size() + best->deletions - best->insertions;
    const std::size_t start =
        is_mirrored ? text.size() - (anchor - flank->size()) - size : anchor - flank->size();
    sites.push_back(
        {.start = start, .end = start + size, .edits = *best, .text = text.substr(start, size)});
  }
  return sites;
}

struct SiteCase {
  std::vector<SitePattern> patterns;
  SiteOptions options;
  std::vector<std::string> records{};
};

auto place_of(const Site& site) {
  return std::tuple(site.record, site.start, site.end, site.pattern, site.reverse,
                    order_of(site.edits));
}

std::vector<Site> all_sites(const SiteCase& given) {
  std::vector<Site> all;
  for (std::size_t record = 0; record < given.records.size(); ++record) {
    const std::string& text = given.records[record];
    for (std::uint32_t i = 0; i < 2 * given.patterns.size(); ++i) {
      const bool reverse = i % 2 != 0;
      for (Site site : forward_sites(given.patterns[i / 2],
                                     reverse ? reverse_complement(text) : text, given.options)) {
        if (reverse)
          std::tie(site.start, site.end) =
              std::pair(text.size() - site.end, text.size() - site.start);
        std::tie(site.record, site.pattern, site.reverse) = std::tuple(record, i / 2, reverse);
        all.push_back(site);
      }
    }
  }
  std::ranges::sort(all, {}, place_of);
  return all;
}

/// Whether the CIGAR turns the pattern into the site's text, with the site's edits.
bool replays(const SitePattern& pattern, const Site& site) {
  std::string operations;
  for (std::size_t at = 0, digits = 0; at < site.cigar.size(); at += digits + 1) {
    const std::size_t count = std::stoul(site.cigar.substr(at), &digits);
    operations.append(count, site.cigar[at + digits]);
  }
  const auto count = [&](char kind) {
    return static_cast<std::uint32_t>(std::ranges::count(operations, kind));
  };
  return Edits{count('X'), count('I'), count('D')} == site.edits &&
         std::ranges::any_of(pattern.flanks, [&](const std::string& flank) {
           const std::string whole = pattern.side == Side::three_prime ? pattern.letters + flank
                                                                       : flank + pattern.letters;
           if (operations.size() != whole.size() + count('D') ||
               operations.size() != site.text.size() + count('I'))
             return false;
           std::size_t row = 0;
           std::size_t column = 0;
           return std::ranges::all_of(operations, [&](char kind) {
             row += kind != 'D';
             column += kind != 'I';
             return kind == 'D' || kind == 'I' ||
                    (kind == '=') == stands_for(whole[row - 1], site.text[column - 1]);
           });
         });
}

SiteCase site_case(Random& random) {
  using Flanks = std::vector<std::string>;
  const auto pick_flanks = [&] {
    return random.pick<Flanks>({{"NGG"}, {"NGG", "NAG"}, {"TTTV"}, {"NNGRRT", "NG"}, {""}, {"A"}});
  };
  const bool has_gaps = random.below(2) == 0;
  const auto below = [&](std::size_t limit) {
    return static_cast<std::uint32_t>(random.below(limit));
  };
  SiteCase given{{}, {{below(4), has_gaps ? below(3) : 0, has_gaps ? below(2) : 0}}};
  if (random.below(4) == 0) given.options.max_distance = 2;
  const bool are_alike = random.below(4) != 0;
  SitePattern pattern{"", pick_flanks(), random.pick({Side::three_prime, Side::five_prime})};
  const std::size_t size = random.pick({9U, 20U, 20U, 31U, 40U});
  for (std::size_t i = random.pick({1U, 3U, has_gaps ? 2U : 300U}); i > 0; --i) {
    pattern.letters = random.letters(size, random.below(8) == 0 ? "ACGTACGTRNW" : "ACGT");
    if (!are_alike) pattern.flanks = pick_flanks();
    given.patterns.push_back(pattern);
  }
  const std::string_view letters = random.pick<std::string_view>({"ACGT", "AG", "ACGTACGTNRYW"});
  for (std::size_t record = 1 + random.below(4); record > 0; --record) {
    std::string text;
    for (std::size_t copy = random.below(8); copy > 0; --copy) {
      const SitePattern& own = given.patterns[random.below(given.patterns.size())];
      const std::string body = random.edited(own.letters, random.below(4), letters);
      const std::string site =
          own.side == Side::three_prime ? body + own.flanks[0] : own.flanks[0] + body;
      text += (random.below(2) == 0 ? site : reverse_complement(site)) +
              random.letters(random.pick({0U, 1U, 40U}), letters);
    }
    given.records.push_back(text);
  }
  return given;
}

/// For test::stream_in_pieces.
struct OwnedStream {
  void begin_record(std::string_view label) const { stream->begin_record(label); }
  void append(std::string_view letters) const { stream->append(letters); }
  void finish() const { stream->finish(); }

  std::unique_ptr<RecordStream> stream;
};

class Sites : public test::EngineTest {
 protected:
  template <class Result, class Patterns, class Options, class Open>
  std::vector<Result> run(const Open& open, const Patterns& patterns, Options options,
                          const std::vector<std::string>& records) {
    options.method = parse_method(GetParam().method);
    std::vector<Result> found;
    const auto keep = [&found](const Result& one, std::string_view /*label*/) {
      found.push_back(one);
    };
    if (GetParam().route == test::Route::stream) {
      test::stream_in_pieces(records, [&](std::size_t buffer) {
        return OwnedStream{open(context(), patterns, options, keep, buffer)};
      });
    } else {
      const auto stream = open(context(), patterns, options, keep, 0);
      stream->add(test::PlacedText(context(), GetParam().route, records).text);
      stream->finish();
    }
    return found;
  }
};

TEST_P(Sites, AreThoseOfEveryAlignment) {
  static const auto solved = [] {
    std::vector<std::pair<SiteCase, std::vector<Site>>> cases;
    for (std::size_t seed = 0; seed < 150; ++seed) {
      Random random(seed);
      const SiteCase given = site_case(random);
      cases.emplace_back(given, all_sites(given));
    }
    return cases;
  }();
  std::size_t total = 0;
  for (const auto& [given, wanted] : solved) {
    std::vector<Site> found = run<Site>(stream_sites, given.patterns, given.options, given.records);
    for (Site& site : found) {
      ASSERT_TRUE(replays(given.patterns[site.pattern], site)) << testing::PrintToString(site);
      site.cigar.clear();
    }
    std::ranges::stable_sort(found, {}, [](const Site& site) { return place_of(site); });
    ASSERT_TRUE(same_lists(found, wanted)) << context().last_run().engine;
    total += found.size();
  }
  EXPECT_GT(total, 500U);
}

TEST_P(Sites, ComeInOrderWhenThereAreMoreThanAStepHolds) {
  const std::vector<SitePattern> patterns(8, {"GGGGGGGGGGGGGGGGGGGG", {"NGG"}});
  const std::vector<Site> found =
      run<Site>(stream_sites, patterns, SiteOptions{{1}}, {std::string(35'022, 'G')});
  ASSERT_EQ(found.size(), 8 * 35'000U);
  for (std::size_t i = 0; i < found.size(); ++i)
    ASSERT_EQ(8 * found[i].start + found[i].pattern, i);
}

std::vector<Amplicon> all_amplicons(const PrimerPair& pair, const std::string& circle,
                                    const PcrOptions& options) {
  SiteCase given{{}, {{options.max_distance}}, {options.circular ? circle + circle : circle}};
  for (const std::string& primer : {pair.forward, pair.reverse}) {
    const std::size_t cut = primer.size() - options.exact_3prime;
    given.patterns.push_back({primer.substr(0, cut), {primer.substr(cut)}});
  }
  const std::vector<Site> sites = all_sites(given);
  std::vector<Amplicon> all;
  for (const Site& left : sites) {
    for (const Site& right : sites) {
      if (left.reverse || !right.reverse || left.pattern == right.pattern ||
          left.start >= circle.size() || right.start < left.start || right.end < left.end ||
          right.end - left.start > std::min<std::size_t>(options.max_length, circle.size()))
        continue;
      const bool reverse = left.pattern == 1;
      const std::string text = given.records[0].substr(left.start, right.end - left.start);
      all.push_back({0, left.start, right.end, 0, reverse, (reverse ? right : left).edits.total(),
                     (reverse ? left : right).edits.total(),
                     reverse ? reverse_complement(text) : text});
    }
  }
  std::ranges::sort(
      all, {}, [](const Amplicon& one) { return std::tuple(one.start, one.end, one.reverse); });
  return all;
}

TEST_P(Sites, PairIntoEveryAmplicon) {
  std::size_t total = 0;
  for (std::size_t seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const std::vector<PrimerPair> pairs{{random.letters(5), random.letters(4 + random.below(4))}};
    const PcrOptions options{
        1,   false, random.pick({0U, 2U}), random.pick({20U, 150U, 3000U}), random.below(2) == 0,
        true};
    std::vector<std::string> records;
    std::vector<Amplicon> wanted;
    for (std::size_t record = 0; record < 3; ++record) {
      records.push_back(random.letters(random.pick({0U, 12U, 700U})));
      for (Amplicon one : all_amplicons(pairs[0], records.back(), options)) {
        one.record = record;
        wanted.push_back(one);
      }
    }
    ASSERT_TRUE(same_lists(run<Amplicon>(stream_amplicons, pairs, options, records), wanted))
        << "seed " << seed;
    total += wanted.size();
  }
  EXPECT_GT(total, 1000U);
}

// Many guides, every limit that the GPU has a kernel for, and a repeat that overflows a step.
TEST_P(Sites, AreAlikeOnEveryDevice) {
  if (GetParam().device != Device::Kind::cuda || GetParam().method != "auto") GTEST_SKIP();
  Context cpu(ContextOptions{{Device::Kind::cpu}});
  const auto check = [&](const SiteCase& given, std::size_t fewest) {
    std::vector<Site> wanted;
    const auto stream = stream_sites(cpu, given.patterns, given.options,
                                     [&](const Site& site, auto&&) { wanted.push_back(site); });
    stream->add(test::PlacedText(cpu, test::Route::host, given.records).text);
    stream->finish();
    EXPECT_GE(wanted.size(), fewest);
    return same_lists(run<Site>(stream_sites, given.patterns, given.options, given.records),
                      wanted);
  };
  for (std::uint32_t seed = 0; seed < 72; ++seed) {
    Random random(seed);
    SiteCase given = site_case(random);
    given.options = {{seed % 8, seed / 8 % 3, seed / 24}, std::nullopt, seed % 5 == 0};
    const SitePattern first = given.patterns[0];
    given.patterns.resize(seed % 9 == 0 ? 3000 : 70);
    for (SitePattern& pattern : given.patterns) {
      pattern = {random.letters(23 + seed % 8 - random.below(3)), first.flanks, first.side};
      const std::string body = random.edited(pattern.letters, random.below(1 + seed % 8), "ACGT");
      given.records.push_back(random.letters(9) + first.flanks[0] + body + first.flanks[0]);
    }
    ASSERT_TRUE(check(given, 3)) << "seed " << seed;
  }
  const std::vector<SitePattern> guides(40, {std::string(20, 'G'), {"NGG"}});
  EXPECT_TRUE(check({guides, {{1}}, {std::string(120'000, 'G')}}, 4'500'000));
}

// Enough guides and letters for a GPU to build its index, with each share of the mismatches in
// either half, letters that are no bases, and guides of two lengths.
TEST_P(Sites, OfManyGuidesAreAlikeOnEveryDevice) {
  if (GetParam().device != Device::Kind::cuda || GetParam().method != "auto" ||
      GetParam().route == test::Route::stream)
    GTEST_SKIP();
  Context cpu(ContextOptions{{Device::Kind::cpu}});
  for (std::uint32_t limit = 0; limit <= 5; ++limit) {
    Random random(limit);
    const Side side = limit % 3 == 2 ? Side::five_prime : Side::three_prime;
    std::vector<SitePattern> guides(4000);
    std::vector<std::string> records{random.letters(20'000'000), ""};
    for (SitePattern& guide : guides) {
      guide = {random.letters(19 + limit + random.below(2)), {"NGG"}, side};
      std::string site = guide.letters;
      for (std::uint32_t i = 0; i < limit; ++i)
        site[random.below(site.size())] = "ACGTNR"[random.below(6)];
      records[1] += side == Side::three_prime ? site + "TGG" : "TGG" + site;
    }
    const SiteOptions options{{limit}};
    std::vector<Site> wanted;
    const auto stream = stream_sites(cpu, guides, options,
                                     [&](const Site& site, auto&&) { wanted.push_back(site); });
    stream->add(test::PlacedText(cpu, test::Route::host, records).text);
    stream->finish();
    EXPECT_GE(wanted.size(), guides.size());
    ASSERT_TRUE(same_lists(run<Site>(stream_sites, guides, options, records), wanted)) << limit;
    EXPECT_NE(context().last_run().engine.find("index of halves"), std::string::npos) << limit;
  }
}

TEST_P(Sites, AreCountedAsTheyAreListed) {
  const test::Route route =
      GetParam().route == test::Route::stream ? test::Route::host : GetParam().route;
  for (std::uint32_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    CrisprOptions options{
        .mismatches = 1 + seed % 3, .dna_bulges = seed / 2 % 2, .rna_bulges = seed / 4};
    options.method = parse_method(GetParam().method);
    const std::vector<std::string> guides{random.letters(6), random.letters(7), random.letters(9)};
    const std::vector<std::string> records{random.letters(9000), "", random.letters(7000)};
    const auto feed = [&](RecordStream& stream) {
      stream.add(test::PlacedText(context(), route, records).text);
      stream.finish();
    };
    const std::size_t most = options.mismatches + options.dna_bulges + options.rna_bulges;
    OffTargetCounts wanted(guides.size(), std::vector<std::uint64_t>(most + 1));
    feed(*stream_off_targets(context(), guides, options, [&](const Site& site, auto&&) {
      ++wanted[site.pattern][site.edits.total()];
    }));
    EXPECT_NE(wanted, OffTargetCounts(guides.size(), std::vector<std::uint64_t>(most + 1)));
    EXPECT_EQ(count_off_targets(context(), guides, options, feed), wanted) << "seed " << seed;
  }
}

TEST_P(Sites, GiveOneAmpliconWithIndelsWhereverTheCircleIsCut) {
  Random random(1);
  const std::vector<PrimerPair> pairs{{random.letters(20), random.letters(20)}};
  const std::string product = std::string(pairs[0].forward).erase(9, 1) + random.letters(30) +
                              reverse_complement(pairs[0].reverse);
  const std::string circle = product + random.letters(40);
  for (std::size_t cut = 0; cut < circle.size(); ++cut) {
    const std::uint64_t start = (circle.size() - cut) % circle.size();
    const PcrOptions options{
        .indels = true, .exact_3prime = 0, .circular = true, .keep_text = true};
    ASSERT_TRUE(same_lists(run<Amplicon>(stream_amplicons, pairs, options,
                                         {circle.substr(cut) + circle.substr(0, cut)}),
                           {{0, start, start + product.size(), 0, false, 1, 0, product}}))
        << "cut " << cut;
  }
}

INSTANTIATE_TEST_SUITE_P(Approx, Sites, testing::ValuesIn(all_engines()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcomb::approx
