// Columns in a GPU's memory, judged by the same columns on the CPU.
#include "warpcomb/match/device_columns.hpp"

#include "match/cases.hpp"
#include "warpcomb/match/columns.hpp"

namespace warpcomb::match {
namespace {

std::vector<std::string> download(const DeviceStrings& strings) {
  const std::vector bytes = strings.bytes.download();
  const std::vector offsets = strings.offsets.download();
  EXPECT_EQ(offsets.back(), std::ssize(bytes));
  std::vector<std::string> all;
  for (std::size_t i = 1; i < offsets.size(); ++i)
    all.emplace_back(bytes.begin() + offsets[i - 1], bytes.begin() + offsets[i]);
  return all;
}

std::vector<std::string> listed(const Strings& strings) {
  std::vector<std::string> all;
  for (std::size_t i = 1; i < strings.offsets.size(); ++i) all.emplace_back(strings[i - 1]);
  return all;
}

class MatchOnGpu : public testing::Test {
 protected:
  void SetUp() override { test::need_gpu(); }

  /// The rows are a slice, with the first pattern on either side.
  void check(const Case& given) {
    Context cpu(ContextOptions{{Device::Kind::cpu}});
    std::string text = given.patterns[0];
    std::vector offsets{std::ssize(text)};
    for (const std::string& row : given.records) offsets.push_back(std::ssize(text += row));
    const DeviceBytes bytes(context_, Bytes::of(text += given.patterns[0]));
    const DeviceArray<std::int64_t> cuts(context_, offsets);
    const DeviceColumn column{bytes.bytes(), cuts.span()};
    const std::vector<std::string_view> views(given.records.begin(), given.records.end());
    Column rows;
    rows.append(views);
    const Dictionary dictionary(given.patterns, given.options);

    const std::vector<Match> wanted = search(cpu, dictionary, rows);
    DeviceMatches matches;
    search(context_, dictionary, column, matches);
    ASSERT_TRUE(same_lists(matches.download(), wanted));
    std::vector<Match> fetched;
    search(context_, dictionary, column, [&](std::span<const Match> some) {
      fetched.insert(fetched.end(), some.begin(), some.end());
    });
    ASSERT_TRUE(same_lists(fetched, wanted));

    const DeviceArray<std::uint8_t> found(context_, views.size());
    contains(context_, dictionary, column, found.span());
    ASSERT_TRUE(same_lists(found.download(), contains(cpu, dictionary, rows)));

    const DeviceStringLists lists = extract(context_, dictionary, column);
    const StringLists wanted_lists = extract(cpu, dictionary, rows);
    ASSERT_TRUE(same_lists(lists.firsts.download(), wanted_lists.firsts));
    ASSERT_TRUE(same_lists(download(lists.strings), listed(wanted_lists.strings)));

    std::vector<std::string> texts(text.size() % 2 == 0 ? 1 : given.patterns.size());
    for (std::size_t i = 0; i < texts.size(); ++i)
      texts[i].assign((i + text.size()) % 5, '0' + i % 10);
    ASSERT_TRUE(same_lists(download(replace(context_, dictionary, column, texts)),
                           listed(replace(cpu, dictionary, rows, texts))));
  }

  Context context_{ContextOptions{}};
};

TEST_F(MatchOnGpu, ColumnsHaveTheAnswersOfTheCpu) {
  const std::vector<std::string> letters{"a", "b", "k", " ", "A", "é", "É", "e\u0301", "\u212A"};
  for (std::size_t seed = 0; seed < 120; ++seed) {
    Random random(seed);
    const std::size_t kinds = random.pick({2U, 4U, 8U, 9U});
    const auto draw = [&](std::size_t size) {
      std::string text;
      for (; size > 0; --size) text += letters[random.below(kinds)];
      return text;
    };
    Case given{std::vector<std::string>(1 + random.below(20)),
               std::vector<std::string>(random.pick({0U, 1U, 3U, 300U})),
               {static_cast<Kind>(seed % 3), seed % 2 == 0, seed % 5 == 0}};
    for (std::string& pattern : given.patterns) pattern = draw(1 + random.below(5));
    for (std::string& row : given.records) row = draw(random.pick({0U, 1U, 9U, 80U, 3000U}));
    ASSERT_NO_FATAL_FAILURE(check(given)) << "seed " << seed;
  }
}

// No guess of where the earlier matches end is right here.
TEST_F(MatchOnGpu, ChoosesLeftmostMatchesInPeriodicTexts) {
  for (const std::size_t length : {3U, 7U, 255U, 257U, 5000U, 70'001U}) {
    const Case given{{std::string(length, 'a'), "aab"},
                     {"b" + std::string(700'000, 'a') + "b" + std::string(200'000, 'a'), "",
                      std::string(100'003, 'a')},
                     {length % 2 == 0 ? Kind::leftmost_first : Kind::leftmost_longest}};
    ASSERT_NO_FATAL_FAILURE(check(given)) << "length " << length;
  }
}

TEST_F(MatchOnGpu, CarriesTheLeftmostMatchFromPieceToPiece) {
  constexpr std::size_t kLength = 1001;
  const std::string text(600'000'000, 'a');
  const Dictionary dictionary(std::vector{std::string(kLength, 'a')}, {Kind::leftmost_first});
  std::vector<Match> wanted;
  for (std::size_t at = 0; at + kLength <= text.size(); at += kLength)
    wanted.push_back({0, at, kLength, 0});
  for (const Bytes letters : {Bytes::of(text), Bytes{}}) {
    const ResidentText resident(context_, {Bytes::of(text)});
    DeviceMatches matches;
    dictionary.search(context_, letters.size != 0 ? Text{letters} : resident.text(), matches);
    EXPECT_TRUE(same_lists(matches.download(), wanted));
  }
}

TEST_F(MatchOnGpu, RefusesOffsetsThatLeaveTheText) {
  const DeviceBytes bytes(context_, Bytes::of(std::string_view("abc")));
  const Dictionary dictionary(std::vector<std::string>{"b"}, {});
  for (const std::vector<std::int64_t>& offsets :
       {std::vector<std::int64_t>{0, 4}, {-1, 2}, {0, 3, 2}}) {
    const DeviceArray<std::int64_t> cuts(context_, offsets);
    EXPECT_EQ(
        test::error_of([&] { (void)extract(context_, dictionary, {bytes.bytes(), cuts.span()}); }),
        "offsets must lie between 0 and the text's length 3, and not decrease");
  }
}

}  // namespace
}  // namespace warpcomb::match
