// Texts with so many hits that a GPU verifies, selects and aligns them itself.
#include "approx/cases.hpp"

namespace warpcomb::approx {
namespace {

class Dense : public EngineTest {};

/// Worn copies of the patterns, among runs of one letter and records that are short or empty.
Case dense_case(Random& random, Options options, std::string_view letters, std::size_t patterns) {
  Case given{{}, {""}, options};
  const std::size_t edits = options.max_distance.value_or(0);
  const std::size_t size = 2 * edits + random.pick({2U, 9U, 18U, 33U});
  while (given.patterns.size() < patterns) {
    given.patterns.push_back(random.letters(std::min<std::size_t>(64, size + random.below(3)),
                                            random.below(6) == 0 ? letters.substr(0, 1) : letters));
  }
  for (int copy = 0; copy < 1500; ++copy) {
    std::string& record = given.records.back();
    record +=
        random.edited(given.patterns[random.below(patterns)], random.below(edits + 2), letters);
    record +=
        random.letters(random.pick({0U, 0U, 3U, 40U}), letters.substr(0, 1 + random.below(4)));
    while (random.below(10) == 0) given.records.emplace_back();
  }
  return given;
}

TEST_P(Dense, HitsAreThoseOfTheCpu) {
  for (std::uint32_t seed = 0; seed < 96; ++seed) {
    Random random(seed);
    const Alphabet alphabet = random.pick({Alphabet::dna, Alphabet::iupac, Alphabet::bytes});
    const Options options{.max_distance = seed % 16,
                          .report = random.pick({Report::all, Report::minima, Report::sites}),
                          .hamming = seed % 3 == 0,
                          .alphabet = alphabet,
                          .both_strands = alphabet != Alphabet::bytes,
                          .keep_text = seed % 5 == 0};
    const std::string_view letters =
        alphabet == Alphabet::bytes
            ? "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN"
            : random.pick<std::string_view>({"ACGT", "ACGTACGTACGTacgtNRY"});
    const Case given = dense_case(random, options, letters, options.hamming ? 70 : 1 + seed % 7);
    ASSERT_TRUE(same_lists(search(given), search_on_cpu(given, Method::automatic)))
        << "seed " << seed << ", " << context().last_run().engine;
  }
}

// One minimum has more ends than a step can hold, and its last ends have no gaps.
TEST_P(Dense, MinimaOutlastSteps) {
  const std::string plateau(20'000'000, 'A');
  const Case given{{"AAAAAAAAAACAAAAAAAAA", "CAAAAAAAAAAAAAAAAAAG"},
                   {"GG" + plateau + "TT", plateau.substr(0, 5000)},
                   {.max_distance = 2, .alphabet = Alphabet::dna}};
  const std::vector<Hit> hits = search(given);
  EXPECT_GE(hits.size(), 4U);
  EXPECT_TRUE(same_lists(hits, search_on_cpu(given, Method::automatic)));
}

TEST_P(Dense, ManyPatternsOfMismatchesHaveTheirOwnKernel) {
  Random random(1);
  Case given{{},
             {random.letters(300'000)},
             {.max_distance = 6, .hamming = true, .alphabet = Alphabet::dna}};
  while (given.patterns.size() < 1500)
    given.patterns.push_back(given.records[0].substr(random.below(299'000), 21 + random.below(3)));
  EXPECT_TRUE(same_lists(search(given), search_on_cpu(given, Method::automatic)));
  EXPECT_TRUE(context().last_run().engine.starts_with("bit-sliced Hamming on cuda"));
}

std::vector<test::Engine> gpu_engines() {
  std::vector<test::Engine> engines = test::tuned_engines();
  std::erase_if(engines, [](const test::Engine& one) { return one.device != Device::Kind::cuda; });
  return engines;
}

INSTANTIATE_TEST_SUITE_P(Approx, Dense, testing::ValuesIn(gpu_engines()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcomb::approx
