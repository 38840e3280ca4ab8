#include "match/redaction.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "match/compiled.hpp"

namespace warpcomb::match {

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
      std::string other = other_normal_form(patterns[i]);
      if (!other.empty() && !listed.contains(other)) all.push_back(std::move(other));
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
