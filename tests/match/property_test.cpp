// Seeded random cases against the reference engine, and inputs that reach boundaries and
// capacities.
#include <numeric>
#include <thread>

#include "match/cases.hpp"

namespace warpcomb::match {
namespace {

std::string pick_letters(Random& random) {
  std::string all(256, ' ');
  std::iota(all.begin(), all.end(), 0);
  return random.pick<std::string>(
      {"ab", "ACGT", {"\0\1\xff", 3}, "eeetaoinshrdlu  ETA_1@`[{", all});
}

/// Dictionaries of every size that picks another filter or machine, with nested and repeated
/// patterns, over text that is partly made of them.
Case random_case(Random& random) {
  const std::string letters = pick_letters(random);
  Case given;
  given.options = {random.pick({Kind::overlapping, Kind::leftmost_first, Kind::leftmost_longest}),
                   random.below(3) == 0, random.below(4) == 0};
  const std::size_t count = random.pick({1U, 3U, 12U, 40U, 300U, 9000U});
  const std::size_t shortest = count > 1000 ? 12 : random.pick({1U, 2U, 4U, 5U, 10U, 20U, 70U});
  while (given.patterns.size() < count) {
    std::string pattern = random.letters(shortest + random.below(6), letters);
    if (!given.patterns.empty() && random.below(4) == 0) {
      const std::string& other = given.patterns[random.below(given.patterns.size())];
      pattern = other.substr(random.below(other.size() - shortest + 1), shortest + random.below(4));
    }
    given.patterns.push_back(pattern);
  }
  if (random.below(8) == 0)
    given.patterns.push_back(random.letters(random.pick({600U, 3000U}), letters));

  const std::size_t size =
      random.below(random.pick({40U, 3000U, shortest < 10 && count > 40 ? 20'000U : 90'000U}));
  const std::size_t gap = random.pick({2U, 300U, 3000U});
  std::string text;
  while (text.size() < size) {
    std::string pattern = given.patterns[random.below(given.patterns.size())];
    if (random.below(3) == 0) pattern[random.below(pattern.size())] ^= 0x20;
    text += random.letters(random.below(gap), letters) + pattern;
  }
  const std::size_t record_size = random.pick({30U, 1000U, 10'000'000U});
  for (std::size_t at = 0; at < text.size(); at += given.records.back().size()) {
    given.records.push_back(
        text.substr(at, random.below(8) == 0 ? 0 : 1 + random.below(record_size)));
  }
  return given;
}

std::vector<std::pair<Case, std::vector<Match>>> solve(std::size_t count) {
  Context context({.device = {Device::Kind::cpu}});
  std::vector<std::pair<Case, std::vector<Match>>> solved;
  for (std::size_t seed = 0; seed < count; ++seed) {
    Random random(seed);
    const Case given = random_case(random);
    Options options = given.options;
    options.method = Method::reference;
    const test::PlacedText placed(context, test::Route::host, given.records);
    solved.emplace_back(given, Dictionary(given.patterns, options).search(context, placed.text));
  }
  return solved;
}

using Generated = EngineTest;

TEST_P(Generated, RandomCasesEqualTheReference) {
  static const auto cases = solve(400);
  for (std::size_t seed = 0; seed < cases.size(); ++seed) {
    EXPECT_TRUE(same_lists(search(cases[seed].first), cases[seed].second))
        << "seed " << seed << ", " << context().last_run().engine;
  }
}

// The text is long enough for every rival filter to have its trial.
TEST_P(Generated, AddressesAndDomainsEqualTheAutomatons) {
  for (std::size_t seed = 0; seed < 24; ++seed) {
    Random random(seed);
    const std::string_view letters = seed % 2 == 0 ? "0129" : "abcdeFGH";
    const std::size_t longest = random.pick({3U, 9U, 50U});
    const auto name = [&] {
      std::string parts = random.letters(1 + random.below(longest), letters);
      for (std::size_t i = seed % 2 == 0 ? 3 : 1 + random.below(2); i > 0; --i)
        parts += "." + random.letters(2 + random.below(2), letters);
      return parts;
    };
    Case given{std::vector<std::string>(random.pick({1U, 20U, 2000U})),
               {""},
               {.ignore_case = seed % 3 == 0}};
    std::ranges::generate(given.patterns, name);
    for (std::string& text = given.records[0]; text.size() < 1'200'000;) {
      text += random.below(2) == 0 ? name() : given.patterns[random.below(given.patterns.size())];
      text[text.size() - 1 - random.below(3)] ^= random.below(4) == 0 ? 0x20 : 0;
      text += random.letters(random.below(random.pick({2U, 2000U})), "xyz  xyz.");
    }
    const std::vector<Match> found = search(given);
    given.options.method = Method::automaton;
    Context cpu({.device = {Device::Kind::cpu}});
    ASSERT_TRUE(same_lists(
        found,
        Dictionary(given.patterns, given.options).search(cpu, {Bytes::of(given.records[0])})))
        << "seed " << seed;
    EXPECT_GT(found.size(), 300U);
  }
}

TEST_P(Generated, RunsOfOneLetterAgainstNestedPatterns) {
  constexpr std::uint32_t kLongest = 50;
  constexpr std::uint64_t kSize = 50'000;  // More matches than the GPU hands over at once.
  Case given{{}, {std::string(kSize, 'a')}};
  for (std::size_t length = 1; length <= kLongest; ++length)
    given.patterns.emplace_back(length, 'a');
  std::vector<Match> every;
  for (std::uint64_t start = 0; start < kSize; ++start) {
    for (std::uint32_t i = 0; i < kLongest && start + i < kSize; ++i)
      every.push_back({0, start, i + 1, i});
  }
  EXPECT_TRUE(same_lists(search(given), every));
  for (const auto& [kind, length] :
       {std::pair(Kind::leftmost_first, 1U), {Kind::leftmost_longest, kLongest}}) {
    given.options.kind = kind;
    std::vector<Match> tiling;
    for (std::uint64_t start = 0; start < kSize; start += length)
      tiling.push_back({0, start, length, length - 1});
    EXPECT_TRUE(same_lists(search(given), tiling));
  }
}

// Quadratic work here would take hours.
TEST_P(Generated, TextThatDefeatsTheFiltersTakesLinearTime) {
  const std::string run(200'000, 'a');
  EXPECT_EQ(search({{run + 'b', 'c' + run}, {std::string(3'000'000, 'a') + 'b'}}),
            (std::vector<Match>{{0, 2'800'000, 200'001, 0}}));
}

// Thousands of patterns start at every third byte, and none is a whole word.
TEST_P(Generated, NestedPatternsThatAreNotWordsTakeLinearTime) {
  Case given{{"-"}, {""}, {.whole_words = true}};
  for (int i = 0; i < 3000; ++i) given.patterns.push_back(given.patterns.back() + "a--");
  for (int i = 0; i < 700'000; ++i) given.records[0] += "--a";
  EXPECT_EQ(search(given), (std::vector<Match>{{0, 0, 1, 0}}));
}

TEST_P(Generated, CopiesAtEveryBoundaryAreFound) {
  // The GPU's largest boundary for host data is a piece of 256 MiB; the CPU's is a round of tasks.
  const std::size_t size = GetParam().device == Device::Kind::cuda ? 270'000'000 : 5'000'000;
  for (const std::uint32_t length : {7U, 40U}) {
    Random random(length);
    Case given{{random.letters(length - 1, "abcdefgh") + "z"}, {random.letters(size, "abcdefgh")}};
    std::vector<Match> planted;
    for (std::size_t boundary = 1024; boundary + length < size; boundary += 1024) {
      planted.push_back(
          {0, boundary - random.pick({0U, 1U, length / 2, length - 1, length}), length, 0});
      given.records[0].replace(planted.back().start, length, given.patterns[0]);
    }
    EXPECT_TRUE(same_lists(search(given), planted));
  }
}

// Sparse stretches suit the filter and dense ones the automaton, over several rounds of tasks.
TEST_P(Generated, TextsThatChangeTheirDensityEqualTheReference) {
  static const auto cases = [] {
    Context context({.device = {Device::Kind::cpu}});
    std::vector<std::pair<Case, std::vector<Match>>> solved;
    for (const Kind kind : {Kind::overlapping, Kind::leftmost_first, Kind::leftmost_longest}) {
      Random random(static_cast<unsigned>(kind));
      Case given{{}, {""}, {kind, false, kind == Kind::leftmost_longest, Method::reference}};
      while (given.patterns.size() < (kind == Kind::overlapping ? 500 : 30'000))
        given.patterns.push_back(random.letters(4 + random.below(3), "abcdefghijkl"));
      std::string& text = given.records[0];
      while (text.size() < (given.options.whole_words ? 500'000 : 2'500'000)) {
        text += random.letters(random.below(200'000), "abcdefghijklmnopqrstuvwxyz ");
        for (std::size_t i = random.below(30'000); i > 0; --i)
          text += given.patterns[random.below(given.patterns.size())] + random.pick({"", " "});
      }
      const Dictionary reference(given.patterns, given.options);
      solved.emplace_back(given, reference.search(context, {Bytes::of(text)}));
    }
    return solved;
  }();
  for (const auto& [given, wanted] : cases) EXPECT_TRUE(same_lists(search(given), wanted));
}

TEST_P(Generated, OneStartMayHaveMoreMatchesThanATaskLists) {
  constexpr std::uint32_t kRepeats = 70'000;
  Case given{std::vector<std::string>(kRepeats, "needle"), {std::string(600'000, '.')}};
  std::vector<Match> every;
  for (const std::uint64_t start : {5U, 300'000U, 599'994U}) {
    given.records[0].replace(start, 6, "needle");
    for (std::uint32_t i = 0; i < kRepeats; ++i) every.push_back({0, start, 6, i});
  }
  EXPECT_TRUE(same_lists(search(given), every));
}

INSTANTIATE_TEST_SUITE_P(Match, Generated, testing::ValuesIn(fast_engines()),
                         testing::PrintToStringParamName());

TEST(MatchEngines, EachKindOfDictionaryGetsItsOwn) {
  Context context({.device = {Device::Kind::cpu}});
  Random random(1);
  const std::string text = random.letters(100'000, "abcdefghijklmnop");
  const auto engine = [&](std::size_t count, std::size_t length, Method method = {}) {
    std::vector<std::string> patterns(count);
    for (std::string& pattern : patterns) pattern = random.letters(length, "abcdefghijklmnop");
    (void)Dictionary(patterns, {.method = method}).count(context, {Bytes::of(text)});
    return context.last_run().engine.substr(0, context.last_run().engine.find(" on "));
  };
  EXPECT_EQ(engine(10, 5), "nibble filter + hashed trie");
  EXPECT_EQ(engine(300, 5), "hashed quads + hashed trie");
  EXPECT_EQ(engine(9000, 20), "hashed grams + hashed trie");
  EXPECT_EQ(engine(300, 2), "dense automaton");
  EXPECT_EQ(engine(300, 5, Method::automaton), "dense automaton");
  EXPECT_EQ(engine(9000, 20, Method::automaton), "compact automaton");
}

TEST(MatchEngines, TheCallersThreadDeliversAndMayStop) {
  Context context({.device = {Device::Kind::cpu}});
  const std::string text = Random(2).letters(9'000'000, "abcd");
  const Dictionary dictionary(std::vector<std::string>{"abc"}, {});
  const auto sink = [caller = std::this_thread::get_id()](std::span<const Match> matches) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    if (matches.back().start > 5'000'000) throw std::range_error("enough");
  };
  EXPECT_THROW(dictionary.search(context, {Bytes::of(text)}, sink), std::range_error);
}

TEST(MatchEngines, ThreadsMayAllBeTheFirstToNeedTheAutomaton) {
  Random random(3);
  std::vector<std::string> patterns(3000);
  for (std::string& pattern : patterns) pattern = random.letters(5 + random.below(8), "abcd");
  const std::string text = random.letters(20'000, "wxyz") + random.letters(600'000, "abcd");
  const auto count = [&](const Dictionary& dictionary) {
    Context context({.device = {Device::Kind::cpu}});
    return dictionary.count(context, {Bytes::of(text)});
  };
  const std::vector<std::uint64_t> wanted = count({patterns, {.method = Method::reference}});
  for (const Method method : {Method::automatic, Method::automaton}) {
    const Dictionary shared(patterns, {.method = method});
    const std::size_t unbuilt = shared.memory_bytes();
    std::vector<std::thread> threads(4);
    for (auto& thread : threads) thread = std::thread([&] { EXPECT_EQ(count(shared), wanted); });
    for (auto& thread : threads) thread.join();
    EXPECT_GT(shared.memory_bytes(), unbuilt);
  }
}

TEST(MatchPast32Bits, OnTheGpu) {
  test::need_gpu();
  if (IsSkipped() || HasFatalFailure()) return;
  Context context({.device = {Device::Kind::cuda}});
  constexpr std::uint64_t kBoundary = std::uint64_t{1} << 29;
  std::string text(8 * kBoundary + 100, '.');
  std::vector<Match> planted;
  for (std::uint32_t i = 1; i <= 8; ++i) {
    planted.push_back({0, i * kBoundary + i - 7, 6, 0});
    text.replace(planted.back().start, 6, "needle");
  }
  const ResidentText resident(context, {Bytes::of(text)});
  DeviceMatches matches;
  Dictionary(std::vector<std::string>{"needle"}, {}).search(context, resident.text(), matches);
  EXPECT_EQ(matches.download(), planted);
}

}  // namespace
}  // namespace warpcomb::match
