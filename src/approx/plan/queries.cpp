#include "approx/plan/queries.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/messages.hpp"

namespace warpcomb::approx {
namespace {

std::vector<Query> list_strands(std::span<const std::string> patterns, const Options& options,
                                const CharacterCodes* codes) {
  if (patterns.empty()) throw Error("there are no patterns");
  std::vector<Query> list;
  const auto add = [&](const std::string& letters, std::uint32_t pattern, bool reverse) {
    list.push_back({codes != nullptr ? codes->encode(letters) : letters, pattern, reverse, {}, {}});
    if (codes != nullptr && codes->are_shared())
      list.back().characters = codes->characters(letters);
  };
  for (std::uint32_t i = 0; i < patterns.size(); ++i) {
    check_pattern(patterns[i], options.alphabet);
    const std::string letters = as_searched(patterns[i], options.alphabet);
    add(letters, i, false);
    if (options.both_strands && options.alphabet != Alphabet::protein &&
        has_reverse_strand(letters))
      add(reverse_complement(letters), i, true);
  }
  return list;
}

std::vector<std::string> letters_of(const std::vector<Query>& list) {
  std::vector<std::string> letters(list.size());
  std::ranges::transform(list, letters.begin(), &Query::letters);
  return letters;
}

std::vector<std::uint64_t> make_last_bits(const Letters& letters, std::string_view pattern) {
  const std::size_t rows = std::min<std::size_t>(pattern.size(), 64);
  std::vector<std::uint64_t> bits = make_match_bits(letters, pattern.substr(pattern.size() - rows));
  for (std::uint64_t& word : bits) word = ~(~word << (64 - rows));
  return bits;
}

void check_whole(const Options& options) {
  if (options.top && !options.whole) throw Error("top needs whole, since it ranks whole records");
  if (options.top == 0U) throw Error("top must be 1 or more");
  if (options.whole && options.report != Report::automatic)
    throw Error("whole takes no report: it gives the records within the bound, or the nearest");
  if (options.whole && options.method == Method::wscan)
    throw Error("the method wscan does not compare whole records");
}

}  // namespace

Queries::Queries(std::span<const std::string> patterns, const Options& given)
    : options(given),
      characters(given.alphabet == Alphabet::text
                     ? std::make_unique<CharacterCodes>(patterns, given)
                     : nullptr),
      list(list_strands(patterns, options, characters.get())),
      letters(options, letters_of(list)) {
  check_whole(given);
  options.report = resolve_report(given);
  for (Query& query : list) {
    query.match_bits = make_match_bits(letters, query.letters);
    query.last_bits = make_last_bits(letters, query.letters);
    bounds.push_back(std::min(query.size(), bound_for(options, query.size())));
    reach = std::max<std::uint64_t>(reach, query.size() + bounds.back());
  }
}

std::vector<std::uint64_t> make_match_bits(const Letters& letters, std::string_view pattern) {
  const std::size_t words = ceil_div(pattern.size(), std::size_t{64});
  std::vector<std::uint64_t> bits(letters.code_count() * words);
  std::array<std::uint64_t, 256> places{};  // Of each code, within one word.
  for (std::size_t word = 0; word < words; ++word) {
    const std::string_view part = pattern.substr(64 * word, 64);
    for (std::size_t i = 0; i < part.size(); ++i)
      places[letters.code(part[i])] |= std::uint64_t{1} << i;
    for (const char letter : part) {
      const std::uint64_t own = std::exchange(places[letters.code(letter)], 0);
      if (own == 0) continue;
      const LetterTest test = letters.test(letter);
      for (unsigned code = 0; code < letters.code_count(); ++code)
        bits[code * words + word] |= test(code) ? own : 0;
    }
  }
  return bits;
}

Report resolve_report(const Options& options) {
  if (options.report != Report::automatic) return options.report;
  if (!is_bounded(options) || options.top) return Report::best_overall;
  return options.hamming || options.whole ? Report::all : Report::sites;
}

Alphabet parse_alphabet(std::string_view name) {
  return parse_choice<Alphabet>("alphabet", name,
                                {{"dna", Alphabet::dna},
                                 {"iupac", Alphabet::iupac},
                                 {"protein", Alphabet::protein},
                                 {"text", Alphabet::text},
                                 {"bytes", Alphabet::bytes}});
}

Report parse_report(std::string_view name) {
  return parse_choice<Report>("report", name,
                              {{"auto", Report::automatic},
                               {"sites", Report::sites},
                               {"minima", Report::minima},
                               {"all", Report::all},
                               {"best", Report::best},
                               {"best-overall", Report::best_overall}});
}

Method parse_method(std::string_view name) {
  return parse_choice<Method>(
      "method", name,
      {{"auto", Method::automatic}, {"reference", Method::reference}, {"wscan", Method::wscan}});
}

}  // namespace warpcomb::approx
