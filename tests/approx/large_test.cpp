// Inputs that reach the engines' boundaries and capacities.
#include <ctime>

#include "approx/oracle.hpp"

namespace warpcomb::approx {
namespace {

using Large = EngineTest;

/// Copies of a pattern that end on, just before and just after every multiple of `spacing`.
Case copies_at_boundaries(std::size_t size, std::size_t spacing, std::size_t m, std::uint32_t k,
                          std::string_view letters, std::vector<std::uint64_t>& ends) {
  Random random(m);
  Case given{{random.letters(m, letters)}, {random.letters(size, letters)}, {k}};
  for (std::size_t boundary = spacing; boundary + m + 3 < size; boundary += spacing) {
    ends.push_back(boundary + random.pick<std::size_t>({0, 1, 2, 3, m / 2, m, m + 1}) - 1);
    given.records[0].replace(ends.back() - m, m, given.patterns[0]);
  }
  return given;
}

TEST_P(Large, CopiesAtEveryBoundaryAreFound) {
  // The GPU's largest boundary is a piece of 32 MiB; the CPU's is a task of about one.
  const bool on_gpu = GetParam().device == Device::Kind::cuda;
  using Shape = std::tuple<std::size_t, std::uint32_t, std::string_view>;
  for (const auto& [m, k, letters] :
       {Shape{31, 4, "ACGT"}, Shape{100, 4, "ACGT"}, Shape{100, 20, "ACGT"},
        Shape{14, 2, "abcdefghijklmnopqrstuvwxyz"}}) {
    std::vector<std::uint64_t> planted;
    const Case given = copies_at_boundaries(on_gpu ? 70'000'000 : 2'500'000, on_gpu ? 8192 : 256, m,
                                            k, letters, planted);
    std::vector<std::uint64_t> exact;
    for (const Hit& hit : search(given)) {
      if (hit.distance == 0) exact.push_back(hit.end);
    }
    EXPECT_EQ(exact, planted) << context().last_run().engine;
  }
}

/// Patterns, some with an N or a microsatellite, and records that each end in a copy and a gap.
/// Each copy has k edits at about even distances, which spoils as many seeds as can be.
Case worn_copies(std::size_t count, std::size_t m, std::uint32_t k, bool hamming) {
  Random random(m + k);
  Case given{{}, {}, {k, Report::all, hamming, Alphabet::dna}};
  for (std::size_t i = 0; i < count; ++i) {
    std::string& pattern = given.patterns.emplace_back(random.letters(m));
    if (i % 4 == 1) pattern[random.below(m)] = 'N';
    if (i % 4 == 2 && m > 90) pattern.replace(random.below(m - 18), 18, "ACACACACACACACACAC");
  }
  for (std::size_t size = 0; size * count * m < 60'000'000 + 200 * m * m;) {
    std::string copy = given.patterns[random.below(count)];
    const std::size_t kinds = hamming ? 1 : random.pick({2U, 3U});
    const std::size_t gap = m / (k + random.below(2));
    for (std::size_t i = k, shift = random.below(gap); i-- > 0;) {
      const std::size_t kind = random.below(kinds);
      copy.replace(i * gap + shift, kind == 2 ? 0 : 1, random.letters(kind == 1 ? 0 : 1, "ACGtuN"));
    }
    given.records.push_back(random.letters(random.below(40)) + copy + std::string(k + 1, '-'));
    size += given.records.back().size();
  }
  return given;
}

/// Longer gaps add no hit, and make the copies so rare that seeds are worth their while.
Case with_long_gaps(Case given) {
  for (std::string& record : given.records) record.append(8000, '-');
  return given;
}

TEST_P(Large, SamplesAndNeighbourhoodsLoseNoHit) {
  static const auto cases = [] {
    std::vector<std::pair<Case, std::vector<Hit>>> solved;
    for (const Case& given : {worn_copies(4, 100, 4, false), worn_copies(1, 400, 20, false),
                              worn_copies(3, 120, 3, true), worn_copies(100, 23, 3, false),
                              worn_copies(100, 24, 3, true), worn_copies(30, 62, 7, false),
                              worn_copies(1, 500, 51, false), worn_copies(100, 23, 2, false),
                              worn_copies(60, 36, 4, false)}) {
      solved.emplace_back(with_long_gaps(given), search_on_cpu(given, Method::reference));
    }
    return solved;
  }();
  for (const auto& [given, wanted] : cases) {
    // Neighbourhoods are indexed only after enough text, and the more threads, the later.
    const Searcher searcher = prepare(given);
    bool is_seeded = false;
    for (unsigned turn = 0; turn < 20 * context().threads() && !is_seeded; ++turn) {
      ASSERT_TRUE(same_lists(search(searcher, given), wanted)) << given.patterns[0];
      // For mismatches alone a sweep may be quicker than any index.
      is_seeded = GetParam().device != Device::Kind::cpu || given.options.hamming ||
                  context().last_run().engine.starts_with("pigeonhole seeds");
    }
    EXPECT_TRUE(is_seeded) << given.patterns[0];
  }
}

TEST(ApproxRecords, AreSharedAmongThreadsWithoutChangingAHit) {
  Random random(1);
  Case given{{random.letters(24), "AAAAAAAAAAAA"}, {}, {2, Report::sites, false, Alphabet::dna}};
  for (std::size_t i = 0; i < 12'000; ++i)
    given.records.push_back(random.letters(random.below(300)) +
                            random.edited(given.patterns[0], i % 4).substr(0, i % 30));
  given.records[6000].assign(200'000, 'A');  // More ends than a task holds.
  const Searcher searcher(given.patterns, given.options);
  Context one({.device = {Device::Kind::cpu}, .threads = 1});
  Context two({.device = {Device::Kind::cpu}, .threads = 2});
  const test::PlacedText placed(one, test::Route::host, given.records);
  const std::vector<Hit> wanted = searcher.search(one, placed.text);
  EXPECT_GT(wanted.size(), 200'000U);
  EXPECT_TRUE(same_lists(searcher.search(two, placed.text), wanted));
  std::vector<Hit> streamed;
  test::stream_in_pieces(given.records, [&](std::size_t /*buffer*/) {
    return Stream(
        two, searcher,
        [&](const Hit& hit, std::string_view label) {
          EXPECT_EQ(label, std::to_string(hit.record));
          streamed.push_back(hit);
        },
        700'001);
  });
  EXPECT_TRUE(same_lists(streamed, wanted));
}

TEST(ApproxNeighbourhoods, AreIndexedOnceTheTextsHaveRepaidIt) {
  Case given = worn_copies(300, 23, 3, false);
  for (std::size_t i = 1; i < given.records.size(); ++i) given.records[0] += given.records[i];
  given.records.resize(1);
  const std::vector<Hit> wanted = search_on_cpu(given, Method::reference);
  const Searcher searcher(given.patterns, given.options);
  Context context({.device = {Device::Kind::cpu}, .threads = 1});
  const auto seeds = [&](std::size_t size) {
    const std::vector<Hit> hits =
        searcher.search(context, {Bytes::of(std::string_view(given.records[0]).substr(0, size))});
    if (size == given.records[0].size()) {
      EXPECT_TRUE(same_lists(hits, wanted));
    }
    return context.last_run().engine.starts_with("pigeonhole seeds");
  };
  EXPECT_FALSE(seeds(100));
  for (int i = 0; i < 20; ++i) seeds(given.records[0].size());
  EXPECT_TRUE(seeds(100));
}

/// Patterns that begin like a microsatellite. The text has stretches of that, where their seeds
/// give up, and copies of them across the edges of the parts in which that is decided.
Case shared_repeats(std::size_t count, std::size_t m, std::uint32_t k) {
  constexpr std::size_t kPart = std::size_t{1} << 17;
  Random random(m);
  std::string repeat;
  while (repeat.size() < kPart / 2) repeat += "ACGTTGC";
  Case given{{}, {random.letters(6 * kPart)}, {k, Report::all, false, Alphabet::dna}};
  for (std::size_t i = 0; i < count; ++i)
    given.patterns.push_back(repeat.substr(i % 7, m / 2 + 1) + random.letters(m - m / 2 - 1));
  for (const std::size_t part : {1U, 3U, 4U})
    given.records[0].replace(part * kPart + 1000, repeat.size(), repeat);
  for (std::size_t part = 1; part < 6; ++part) {
    for (std::size_t at = part * kPart - 3 * m + part * m / 4; at < part * kPart + 2 * m;
         at += m + 1)
      given.records[0].replace(at, m,
                               random.edited(given.patterns[at % 3] + "ACGT", k).substr(0, m));
  }
  return given;
}

TEST_P(Large, SeedsGiveWayToSweepsInRepeatsAndLoseNoHit) {
  // The reference is slow, so it judges only the patterns that have copies.
  const auto of_first_three = [](std::vector<Hit> hits) {
    std::erase_if(hits, [](const Hit& hit) { return hit.pattern >= 3; });
    return hits;
  };
  static const auto cases = [] {
    std::vector<std::pair<Case, std::vector<Hit>>> solved;
    for (const Case& given : {shared_repeats(60, 23, 3), shared_repeats(60, 60, 2)}) {
      Case few = given;
      few.patterns.resize(3);
      solved.emplace_back(given, search_on_cpu(few, Method::reference));
    }
    return solved;
  }();
  for (const auto& [given, wanted] : cases)
    EXPECT_TRUE(same_lists(of_first_three(search(given)), wanted)) << given.patterns[0];
}

TEST_P(Large, MoreHitsThanOneStepHolds) {
  constexpr std::size_t kSize = 1'200'000;
  const std::vector<Hit> hits = search({{"AAAA"}, {std::string(kSize, 'A')}, {0, Report::best}});
  ASSERT_EQ(hits.size(), kSize - 3);
  for (std::size_t i = 0; i < hits.size(); ++i) ASSERT_EQ(hits[i].start, i);
  EXPECT_EQ(search({{"AAAA"}, {std::string(kSize, 'A')}, {1, Report::minima}}),
            (std::vector<Hit>{{0, kSize - 4, kSize, 0, 0, false, "4="}}));
}

TEST_P(Large, MoreWindowsThanOneStepHolds) {
  // The suffix of every pattern passes the filter all over the text, but only one pattern occurs.
  Random random(2);
  const std::string shared = random.letters(28);
  Case given{{}, {""}, {.max_distance = 2, .alphabet = Alphabet::iupac}};
  for (int i = 0; i < 64; ++i) given.patterns.push_back(random.letters(30) + shared);
  for (int i = 0; i < 20'000; ++i) given.records[0] += random.letters(36) + shared;
  given.records[0] += given.patterns[7];
  const std::size_t size = given.records[0].size();
  EXPECT_EQ(search(given), (std::vector<Hit>{{0, size - 58, size, 7, 0, false, "58="}}));
}

TEST_P(Large, MoreWindowsThanOneStepHoldsOutliveThePrefilter) {
  Random random(2);
  const std::string shared = random.letters(64);
  Case given{{}, {""}, {.max_distance = 2, .alphabet = Alphabet::iupac}};
  for (int i = 0; i < 64; ++i) given.patterns.push_back(random.letters(30) + shared);
  for (int i = 0; i < 17'000; ++i) given.records[0] += "N" + random.letters(20) + shared;
  given.records[0] += given.patterns[7];
  const std::size_t size = given.records[0].size();
  EXPECT_EQ(search(given), (std::vector<Hit>{{0, size - 94, size, 7, 0, false, "94="}}));
}

TEST_P(Large, APatternCrowdedByARepeatLosesNoHitNorDoesItsNeighbour) {
  Random random(7);
  const std::string unit = random.letters(31);
  const std::string crowded = random.letters(38) + unit + unit;
  const std::string quiet = random.letters(100);
  // The second count leaves a GPU's filters more windows than a step holds.
  for (const std::size_t units : {10'000U, 1'200'000U}) {
    Case given{{quiet, crowded}, {crowded}, {.max_distance = 5, .alphabet = Alphabet::dna}};
    for (std::size_t i = 0; i < units; ++i) given.records[0] += unit;
    given.records[0] += quiet + crowded;
    const std::size_t size = given.records[0].size();
    EXPECT_EQ(search(given), (std::vector<Hit>{{0, 0, 100, 1, 0, false, "100="},
                                               {0, size - 200, size - 100, 0, 0, false, "100="},
                                               {0, size - 100, size, 1, 0, false, "100="}}));
  }
}

TEST(ApproxRepeats, ALongPatternCostsNoMoreThanVerifyingIt) {
  Random random(8);
  const std::string unit = random.letters(40);
  Case given{{random.letters(500)}, {""}, {.max_distance = 5, .alphabet = Alphabet::dna}};
  for (int i = 0; i < 1250; ++i) given.patterns[0] += unit;
  for (int i = 0; i < 12500; ++i) given.records[0] += unit;
  const std::clock_t start = std::clock();
  EXPECT_TRUE(search_on_cpu(given, Method::automatic).empty());
  EXPECT_LT(std::clock() - start, 5 * CLOCKS_PER_SEC);
}

TEST_P(Large, AmbiguousCopiesAreFoundAmongPlainOnes) {
  std::vector<std::uint64_t> planted;
  Case given = copies_at_boundaries(6'000'000, 1 << 15, 300, 6, "ACGT", planted);
  given.options.alphabet = Alphabet::iupac;
  // Of these copies no seed is left. Some end just after a boundary, with all their Ns before it.
  for (std::size_t i = 3; i < planted.size(); i += i < 20 ? 4 : 52) {
    for (std::size_t at = 5; at < 300; at += 6) given.records[0][planted[i] - at] = 'N';
  }
  std::vector<std::uint64_t> exact;
  for (const Hit& hit : search(given)) {
    if (hit.distance == 0) exact.push_back(hit.end);
  }
  EXPECT_EQ(exact, planted);
}

TEST_P(Large, TiesInAGapOfNsAreDroppedUnaligned) {
  const std::string pattern = Random(6).letters(60);
  const std::string text = std::string(2'000'000, 'N') + pattern;
  for (const Report report : {Report::best, Report::best_overall}) {
    EXPECT_EQ(search({{pattern}, {text}, {.report = report, .alphabet = Alphabet::dna}}),
              (std::vector<Hit>{{0, 2'000'000, 2'000'060, 0, 0, false, "60="}}));
  }
}

TEST_P(Large, MoreEmptyRecordsThanOneStepHolds) {
  Case given{std::vector<std::string>(40, "AC"), std::vector<std::string>(30'000)};
  given.records.emplace_back("GAC");
  EXPECT_EQ(search(given).size(), 40U);
  given.options.report = Report::best;
  const std::vector<Hit> hits = search(given);
  ASSERT_EQ(hits.size(), 40U * 30'001);
  for (std::size_t i = 0; i < hits.size(); ++i) ASSERT_EQ(hits[i].record * 40 + hits[i].pattern, i);
}

TEST_P(Large, ThousandsOfPatternsOfMixedLengths) {
  Random random(3);
  Case given{{}, {random.letters(100'000)}, {.max_distance = 2, .alphabet = Alphabet::dna}};
  std::vector<std::uint64_t> planted;
  for (int i = 0; i < 2000; ++i) {
    const std::size_t m = 18 + random.below(150);
    planted.push_back(m + random.below(given.records[0].size() - m));
    given.patterns.push_back(given.records[0].substr(planted.back() - m, m));
    given.patterns.back()[random.below(m)] = 'N';
  }
  std::vector<std::uint64_t> exact(planted.size());
  for (const Hit& hit : search(given)) {
    if (hit.distance == 0) exact[hit.pattern] = hit.end;
  }
  EXPECT_EQ(exact, planted);
}

TEST_P(Large, APatternOfAHundredThousandLetters) {
  Random random(4);
  const std::string text = random.letters(400'000);
  const std::string source = text.substr(150'000, 100'000);
  const Case given{{random.edited(source.substr(0, 99'000), 900) + source.substr(99'000)}, {text}};
  const std::vector<Hit> hits = search(given);
  ASSERT_EQ(hits.size(), 1U);
  EXPECT_EQ(hits[0].end, 250'000U);
  EXPECT_LE(hits[0].distance, 900U);
  EXPECT_TRUE(cigars_replay(given, hits));
}

INSTANTIATE_TEST_SUITE_P(Approx, Large, testing::ValuesIn(test::tuned_engines()),
                         testing::PrintToStringParamName());

constexpr std::uint64_t kFourGibi = std::uint64_t{1} << 32;

TEST(ApproxPast32Bits, Stream) {
  Context context;
  const std::string pattern = Random(5).letters(200);
  std::vector<Hit> hits;
  Stream stream(context, Searcher({&pattern, 1}, {1}),
                [&](const Hit& hit, std::string_view) { hits.push_back(hit); });
  stream.begin_record("");
  const std::string filler(std::size_t{1} << 20, 'A');
  for (std::uint64_t size = 0; size < kFourGibi; size += filler.size()) stream.append(filler);
  stream.append(pattern);
  stream.finish();
  EXPECT_EQ(hits, (std::vector<Hit>{{0, kFourGibi, kFourGibi + 200, 0, 0, false, "200="}}));
}

TEST(ApproxPast32Bits, OnTheGpu) {
  test::need_gpu();
  if (IsSkipped() || HasFatalFailure()) return;
  Context context({.device = {Device::Kind::cuda}});
  const std::string pattern = Random(5).letters(40) + "TTGC";
  std::string text(kFourGibi + pattern.size(), 'A');
  text.replace(kFourGibi, pattern.size(), pattern);
  const ResidentText resident(context, {Bytes::of(text)});
  const std::vector<Hit> wanted{{0, kFourGibi, kFourGibi + 44, 0, 0, false, "44="}};
  for (const Options& options :
       {Options{0}, Options{7}, Options{.max_distance = 7, .method = Method::wscan}}) {
    const Searcher searcher({&pattern, 1}, options);
    EXPECT_EQ(searcher.search(context, resident), wanted);
    EXPECT_EQ(searcher.search(context, resident.text()), wanted);
    EXPECT_EQ(searcher.search(context, {Bytes::of(text)}), wanted);
  }
}

}  // namespace
}  // namespace warpcomb::approx
