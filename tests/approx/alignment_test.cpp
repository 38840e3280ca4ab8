// Starts and CIGARs of hits with many edits, which the aligner divides.
#include "approx/oracle.hpp"

namespace warpcomb::approx {
namespace {

void expect_smallest_starts(const Case& given) {
  const std::vector<Hit> hits = search_on_cpu(given, Method::automatic);
  ASSERT_FALSE(hits.empty());
  EXPECT_TRUE(cigars_replay(given, hits));
  EXPECT_TRUE(same_lists(without_cigars(hits), brute_force(given)));
}

TEST(ApproxAlignment, ManyScatteredEdits) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Random random(seed);
    const std::string pattern = random.letters(200 + random.below(900));
    const std::string text =
        random.letters(random.below(300)) + random.edited(pattern, random.below(pattern.size()));
    expect_smallest_starts({{pattern}, {text}, {.report = Report::minima}});
  }
}

TEST(ApproxAlignment, LongGapsOnEitherSide) {
  Random random(1);
  const std::string left = random.letters(700);
  const std::string right = random.letters(700);
  const std::string gap(300, 'x');
  expect_smallest_starts({{left + right}, {left + gap + right}, {.report = Report::best}});
  expect_smallest_starts({{left + gap + right}, {left + right}, {.report = Report::best}});
  expect_smallest_starts({{gap + left}, {left}, {.report = Report::best}});
  expect_smallest_starts({{left}, {"AC"}, {.report = Report::all}});
}

}  // namespace
}  // namespace warpcomb::approx
