// What a replacement searches for. A name that is left because its accents were typed another way
// is a leak, so each pattern stands for all its spellings, composed (NFC), decomposed (NFD) or
// mixed.
#pragma once

#include <optional>

#include "warpcomb/match.hpp"

namespace warpcomb::match {

/// A dictionary with each pattern's other spellings just after it.
struct Spellings {
  /// Nothing if no pattern has another.
  static std::optional<Spellings> of(const Dictionary::State& given);

  Dictionary dictionary;
  std::vector<std::uint32_t> origins;  ///< The given pattern for each of its own.
};

struct Redaction {
  /// Throws unless there is one replacement, or one for each pattern.
  Redaction(const Dictionary& given, std::span<const std::string> texts);

  [[nodiscard]] const std::string& replacement(std::uint32_t pattern) const {
    return replacements[replacements.size() == 1 ? 0 : pattern];
  }

  Dictionary dictionary;
  std::vector<std::string> replacements;
};

}  // namespace warpcomb::match
