#include "match/redaction.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "match/compiled.hpp"

namespace warpcomb::match {
namespace {

/// Beyond so many, a pattern's letters are only spelled all in one way.
constexpr std::size_t kMostMixedSpellings = 32;

/// A composed letter, its decomposition, and those in which one of two accents is composed, as
/// Windows writes Vietnamese.
std::vector<std::string> spell_letter(std::string_view letter) {
  std::vector<std::string> ways{std::string(letter)};
  if (letter.size() == 1) return ways;
  const std::string parts = normal_form(letter, NormalForm::decomposed);
  if (parts == letter) return ways;
  ways.push_back(parts);
  const std::size_t base = first_character(parts).size;
  if (base != 1 || parts.size() != 5) return ways;  // An ASCII letter and two accents.
  for (const std::size_t first : {1, 3}) {
    const std::string way = normal_form(parts[0] + parts.substr(first, 2), NormalForm::composed) +
                            parts.substr(4 - first, 2);
    if (way != parts && normal_form(way, NormalForm::composed) == letter) ways.push_back(way);
  }
  return ways;
}

/// Nothing if it has no letter that can be spelled in two ways.
std::vector<std::string> spell_pattern(std::string_view pattern) {
  const std::string composed = normal_form(pattern, NormalForm::composed);
  std::vector<std::vector<std::string>> letters;
  std::size_t mixed = 1;
  std::size_t uniform = 1;
  for (std::string_view rest = composed; !rest.empty();
       rest.remove_prefix(letters.back()[0].size())) {
    letters.push_back(spell_letter(rest.substr(0, first_character(rest).size)));
    mixed = std::min(mixed * letters.back().size(), kMostMixedSpellings + 1);
    uniform = std::max(uniform, letters.back().size());
  }
  if (mixed == 1) return {};
  const bool mixes = mixed <= kMostMixedSpellings;
  std::vector<std::string> spellings(mixes ? mixed : uniform);
  for (std::size_t i = 0; i < spellings.size(); ++i) {
    for (std::size_t digits = i; const std::vector<std::string>& ways : letters) {
      spellings[i] += ways[mixes ? digits % ways.size() : i < ways.size() ? i : 0];
      digits /= ways.size();
    }
  }
  return spellings;
}

}  // namespace

std::optional<Spellings> Spellings::of(const Dictionary::State& given) {
  const Patterns& patterns = given.patterns;
  std::unordered_set<std::string_view> listed;
  for (std::uint32_t i = 0; !given.options.ascii && i < patterns.size(); ++i) {
    if (!is_ascii(patterns[i])) listed.insert(patterns[i]);
  }
  if (listed.empty()) return std::nullopt;
  std::vector<std::string> all;
  std::vector<std::uint32_t> origins;
  for (std::uint32_t i = 0; i < patterns.size(); ++i) {
    all.emplace_back(patterns[i]);
    if (!is_ascii(patterns[i])) {
      for (std::string& other : spell_pattern(patterns[i])) {
        if (!listed.contains(other)) all.push_back(std::move(other));
      }
    }
    origins.resize(all.size(), i);
  }
  if (all.size() == patterns.size()) return std::nullopt;
  return Spellings{{all, given.options}, std::move(origins)};
}

Redaction::Redaction(const Dictionary& given, std::span<const std::string> texts)
    : dictionary(given), replacements(texts.begin(), texts.end()) {
  if (texts.size() != 1 && texts.size() != given.size())
    throw Error(fmt::format("give one replacement, or one for each of the {} patterns, not {}",
                            given.size(), texts.size()));
  const Dictionary::State& state = given.state();
  std::call_once(state.spelled, [&state] { state.spellings = Spellings::of(state); });
  if (!state.spellings) return;
  dictionary = state.spellings->dictionary;
  if (texts.size() == 1) return;
  replacements.clear();
  for (const std::uint32_t origin : state.spellings->origins) replacements.push_back(texts[origin]);
}

}  // namespace warpcomb::match
