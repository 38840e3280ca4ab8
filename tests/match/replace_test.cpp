// A Replacer, judged by marking the bytes of every occurrence.
#include "match/cases.hpp"

namespace warpcomb::match {
namespace {

/// A stretch begins at a covered byte that no occurrence covers together with the one before it.
std::string masked(const std::vector<std::string>& patterns, const std::string& text) {
  std::vector<bool> covered(text.size());
  std::vector<bool> joined(text.size());
  for (const std::string& pattern : patterns) {
    for (std::size_t at = 0; (at = text.find(pattern, at)) != text.npos; ++at) {
      for (std::size_t i = 0; i < pattern.size(); ++i) {
        covered[at + i] = true;
        if (i != 0) joined[at + i] = true;
      }
    }
  }
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!joined[i]) result += covered[i] ? '#' : text[i];
  }
  return result;
}

TEST(MatchReplacer, LeavesNoByteOfAnOccurrenceHoweverTheStreamIsCut) {
  Context context({.device = {Device::Kind::cpu}});
  for (std::size_t seed = 0; seed < 200; ++seed) {
    test::Random random(seed);
    std::vector<std::string> patterns(1 + random.below(4));
    for (std::string& pattern : patterns)
      pattern = random.letters(1 + random.below(6), seed % 4 == 0 ? "aab\n" : "ab");
    const std::array records{random.letters(random.below(40), "aaabb\n"),
                             random.letters(random.below(5), "ab")};
    const Dictionary dictionary(patterns, {});
    for (std::size_t cut = 0; cut <= records[0].size(); ++cut) {
      std::string result;
      Replacer replacer(
          context, dictionary, {"#"}, [&result](std::string_view piece) { result += piece; },
          cut % 7);
      replacer.begin_record();
      replacer.append(records[0].substr(0, cut));
      replacer.flush();
      replacer.append(records[0].substr(cut));
      replacer.begin_record();
      replacer.append(records[1]);
      replacer.finish();
      ASSERT_EQ(result, masked(patterns, records[0]) + masked(patterns, records[1]))
          << "seed " << seed << ", cut " << cut;
    }
  }
}

}  // namespace
}  // namespace warpcomb::match
