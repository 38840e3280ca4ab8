#include "match/cases.hpp"

namespace warpcomb::match {

void PrintTo(const Match& match, std::ostream* out) {
  *out << "pattern " << match.pattern << " record " << match.record << " [" << match.start << ", "
       << match.end() << ")";
}

std::vector<test::Engine> fast_engines() {
  std::vector<test::Engine> engines = test::tuned_engines();
  engines.push_back({.name = "cpu_automaton", .method = "automaton"});
  return engines;
}

std::vector<test::Engine> all_engines() {
  std::vector<test::Engine> engines = fast_engines();
  engines.push_back({.name = "reference", .method = "reference"});
  return engines;
}

std::vector<Match> EngineTest::search(const Case& given) {
  Options options = given.options;
  options.method = parse_method(GetParam().method);
  const Dictionary dictionary(given.patterns, options);
  if (GetParam().route != test::Route::stream) {
    const test::PlacedText placed(context(), GetParam().route, given.records);
    if (GetParam().route != test::Route::resident) return dictionary.search(context(), placed.text);
    DeviceMatches matches;
    dictionary.search(context(), placed.text, matches);
    return matches.download();
  }
  std::vector<Match> matches;
  const auto keep = [&](const Match& match, std::string_view label, std::string_view text) {
    if (label != std::to_string(match.record) ||
        given.records[match.record].compare(match.start, match.length, text) != 0) {
      ADD_FAILURE() << "wrong label or text for " << testing::PrintToString(match);
    }
    matches.push_back(match);
  };
  test::stream_in_pieces(given.records, [&](std::size_t buffer) {
    return Stream(context(), dictionary, keep, buffer);
  });
  return matches;
}

}  // namespace warpcomb::match
