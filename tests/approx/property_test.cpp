// Seeded random cases, judged by a table that shares no code with the library.
#include "approx/oracle.hpp"

namespace warpcomb::approx {
namespace {

struct Letters {
  Alphabet alphabet;
  std::string_view in_patterns;
  std::string_view in_text;
};

Letters pick_letters(Random& random) {
  constexpr std::string_view kRareCodes = "ACGTACGTACGTACGTACGTACGTacgtacguRYSWKMBDHVN";
  constexpr std::string_view kOddText = "ACGTACGTACGTACGTACGTACGTacgtacguRYSWKMBDHVN-!\xc1";
  constexpr std::string_view kProse("eeeettaaooinshrdlu  ETAOI.,\n\0\xe9\xff", 31);
  return random.pick<Letters>({{Alphabet::dna, "ACGT", "ACGT"},
                               {Alphabet::dna, "ACGTacgu", kOddText},
                               {Alphabet::dna, "ACGTACGTRYSKMBDVN", "ACGTRYSWKMBDHVN"},
                               {Alphabet::dna, kRareCodes, kOddText},
                               {Alphabet::iupac, kRareCodes, kOddText},
                               {Alphabet::bytes, "ACGT", "ACGTACGTaN"},
                               {Alphabet::protein, "HDUTXl", "HDUTXxLl*"},
                               {Alphabet::bytes, "ab", "ab"},
                               {Alphabet::bytes, kProse, kProse}});
}

Options pick_options(Random& random, Alphabet alphabet) {
  return {.report = random.pick(
              {Report::minima, Report::sites, Report::all, Report::best, Report::best_overall}),
          .hamming = random.below(5) == 0,
          .alphabet = alphabet,
          .ignore_case = random.below(3) == 0,
          .both_strands = random.below(2) == 0};
}

/// Random letters with edited copies of the patterns among them, cut into records anywhere.
std::vector<std::string> plant(Random& random, const Case& given, std::string_view letters,
                               std::size_t size, std::size_t gap, std::size_t record_size) {
  std::string text;
  while (text.size() < size) {
    const std::string& pattern = given.patterns[random.below(given.patterns.size())];
    const std::size_t bound =
        std::min<std::size_t>(given.options.max_distance.value_or(30), pattern.size());
    text += random.edited(pattern, random.below(bound + 3), letters);
    if (text.size() < size) text += random.letters(random.below(gap), letters);
  }
  std::vector<std::string> records;
  for (std::size_t at = 0; at < text.size(); at += records.back().size()) {
    records.push_back(text.substr(at, random.below(8) == 0 ? 0 : 1 + random.below(record_size)));
  }
  if (random.below(4) == 0) records.emplace_back();
  return records;
}

Case small_case(Random& random) {
  const Letters letters = pick_letters(random);
  Case given{{}, {}, pick_options(random, letters.alphabet)};
  if (random.below(5) != 0) given.options.max_distance = random.below(random.pick({3U, 8U, 20U}));
  for (std::size_t i = 1 + random.below(3); i > 0; --i) {
    given.patterns.push_back(random.letters(1 + random.below(14), letters.in_patterns));
  }
  given.records =
      plant(random, given, letters.in_text, random.below(120), 20, random.pick({6U, 400U}));
  return given;
}

/// Lengths on both sides of every word size, and texts long enough for every filter.
Case medium_case(Random& random) {
  const Letters letters = pick_letters(random);
  Case given{{}, {}, pick_options(random, letters.alphabet)};
  const std::size_t m =
      random.pick({4U, 12U, 16U, 24U, 32U, 64U, 96U, 128U, 192U, 256U}) + random.below(3) - 1;
  const bool best =
      given.options.report == Report::best || given.options.report == Report::best_overall;
  if (!best || random.below(2) == 0) {
    given.options.max_distance = random.below(1 + m / random.pick({2U, 4U, 10U, 20U}));
  }
  for (std::size_t i = 0, count = random.pick({1U, 1U, 2U, 5U}); i < count; ++i) {
    given.patterns.push_back(random.letters(m + i * random.below(9), letters.in_patterns));
  }
  const std::size_t size =
      std::min<std::size_t>(6'000'000 / m / given.patterns.size(), m < 10 ? 20'000 : 300'000);
  given.records = plant(random, given, letters.in_text, size, random.pick({2'000U, 30'000U}),
                        random.pick({300U, 1'000'000U}));
  return given;
}

/// Enough short patterns for one index of them all to pay.
Case many_mismatches_case(Random& random) {
  const Letters letters = pick_letters(random);
  Case given{{}, {}, pick_options(random, letters.alphabet)};
  given.options.hamming = true;
  given.options.max_distance = 1 + random.below(2);
  const std::size_t m = random.pick({14U, 20U, 40U});
  for (std::size_t i = 0; i < 400; ++i)
    given.patterns.push_back(random.letters(m, letters.in_patterns));
  given.records = plant(random, given, letters.in_text, 3000, 30, 2000);
  return given;
}

/// More rows than one warp holds, with bounds up to and past the length.
Case long_pattern_case(Random& random) {
  const Letters letters = pick_letters(random);
  Case given{{}, {}, pick_options(random, letters.alphabet)};
  const std::size_t m = random.pick({512U, 1024U, 2048U, 4200U}) + random.below(3) - 1;
  given.options.report = random.pick({Report::minima, Report::best, Report::best_overall});
  if (given.options.report == Report::minima) {
    given.options.max_distance = m / random.pick({10U, 40U});
  } else if (random.below(2) == 0) {
    given.options.max_distance = m * random.pick({2U, 3U, 6U}) / 5;
  }
  given.patterns = {random.letters(m, letters.in_patterns)};
  given.records = plant(random, given, letters.in_text, 20'000, 15'000, 60'000);
  return given;
}

struct Solved {
  Case given;
  std::vector<Hit> hits;
};

/// The CIGARs are the reference engine's, once it has agreed with brute force.
std::vector<Solved> solve(std::size_t count, Case (*make)(Random&)) {
  constexpr std::size_t kMostHits = 1500;  // More only repeat the aligner's work.
  std::vector<Solved> solved;
  for (std::size_t seed = 0; seed < count; ++seed) {
    Random random(seed);
    Case given = make(random);
    std::vector<Hit> wanted = brute_force(given);
    if (wanted.size() > kMostHits) {
      given.records.resize(wanted[kMostHits].record + 1);
      given.records.back().resize(wanted[kMostHits].end);
      wanted = brute_force(given);
    }
    const std::vector<Hit> hits = search_on_cpu(given, Method::reference);
    EXPECT_TRUE(same_lists(without_cigars(hits), wanted)) << "seed " << seed;
    EXPECT_TRUE(cigars_replay(given, hits)) << "seed " << seed;
    solved.push_back({given, hits});
  }
  return solved;
}

class Property : public EngineTest {
 protected:
  void expect_all(const std::vector<Solved>& cases) {
    for (std::size_t seed = 0; seed < cases.size(); ++seed) {
      EXPECT_TRUE(same_lists(search(cases[seed].given), cases[seed].hits))
          << "seed " << seed << ", " << context().last_run().engine;
    }
  }
};

TEST_P(Property, SmallCases) {
  static const std::vector<Solved> cases = solve(500, small_case);
  expect_all(cases);
}

TEST(ApproxShortTexts, HaveTheHitsOfBruteForce) {
  Context context({.device = {Device::Kind::cpu}});
  for (std::size_t seed = 0; seed < 500; ++seed) {
    Random random(seed);
    Case given = small_case(random);
    given.records.resize(1);
    const std::vector<Hit> hits =
        Searcher(given.patterns, given.options).search(context, {Bytes::of(given.records[0])});
    ASSERT_TRUE(same_lists(without_cigars(hits), brute_force(given))) << "seed " << seed;
  }
}

TEST_P(Property, MediumCases) {
  static const std::vector<Solved> cases = solve(160, medium_case);
  expect_all(cases);
}

TEST_P(Property, ManyPatternsWithMismatches) {
  static const std::vector<Solved> cases = solve(12, many_mismatches_case);
  expect_all(cases);
}

TEST_P(Property, LongPatterns) {
  static const std::vector<Solved> cases = solve(30, long_pattern_case);
  expect_all(cases);
}

INSTANTIATE_TEST_SUITE_P(Approx, Property, testing::ValuesIn(all_engines()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcomb::approx
