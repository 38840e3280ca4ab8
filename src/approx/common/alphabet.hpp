// Which letters match, in the forms that the engines need.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/host_device.hpp"
#include "warpcomb/approx.hpp"

namespace warpcomb::approx {

/// One pattern letter's test of a text code. The three alphabets fit the same two operations.
struct LetterTest {
  std::uint8_t flip = 0;
  std::uint8_t mask = 0;
  bool wants_bits = false;

  [[nodiscard]] WARPCOMB_HOST_DEVICE bool operator()(unsigned code) const {
    return (((code ^ flip) & mask) != 0) == wants_bits;
  }
};

/// The bits of a byte that tell A, C, G and T apart, in either case, and give U = T.
inline constexpr std::uint8_t kBaseBits = 0x06;

/// For each value of a byte's low five bits, a set of four classes. The bit-sliced filter sees
/// only these. Letters that match always share a class, so it misses nothing.
using ClassTable = std::array<std::uint8_t, 32>;

constexpr bool is_nucleotides(Alphabet alphabet) {
  return alphabet == Alphabet::dna || alphabet == Alphabet::iupac;
}

inline bool ignores_case(const Options& options) {
  return options.ignore_case || options.alphabet == Alphabet::protein;
}

inline bool is_bounded(const Options& options) {
  return options.max_distance || options.error_rate;
}

/// The most edits that the options allow a pattern of so many letters.
std::uint32_t bound_for(const Options& options, std::size_t letters);

/// The pattern with N for inosine, which pairs with any base; or in a protein, with a byte that is
/// no letter for X.
std::string as_searched(std::string_view pattern, Alphabet alphabet);

class Letters {
 public:
  Letters(const Options& options, std::span<const std::string> patterns);

  /// Text and proteins have become Alphabet::bytes.
  [[nodiscard]] Alphabet alphabet() const { return alphabet_; }

  /// Bytes that match alike share a code, below code_count().
  [[nodiscard]] const std::array<std::uint8_t, 256>& codes() const { return codes_; }
  [[nodiscard]] unsigned code_count() const { return code_count_; }
  [[nodiscard]] LetterTest test(char pattern_letter) const;

  /// matches(p)[t] is 1 if pattern letter p matches text byte t.
  [[nodiscard]] const std::uint8_t* matches(char pattern_letter) const {
    return &match_table_[code(pattern_letter) * std::size_t{256}];
  }
  [[nodiscard]] std::uint8_t code(char letter) const {
    return codes_[static_cast<std::uint8_t>(letter)];
  }

  [[nodiscard]] const ClassTable& class_table() const { return class_table_; }
  /// The classes in which a pattern letter finds its matches.
  [[nodiscard]] std::uint8_t classes(char pattern_letter) const;
  /// Whether the four classes are the four bases, so that the filter loses no precision.
  [[nodiscard]] bool nucleotides() const { return nucleotides_; }

  /// Whether every byte that a pattern letter matches equals it in the bits of seed_mask().
  /// Under Alphabet::iupac that holds only for a text without ambiguity codes.
  [[nodiscard]] bool seedable(char pattern_letter) const;
  [[nodiscard]] std::uint8_t seed_mask() const { return seed_mask_; }

 private:
  void number_bytes(const std::array<std::uint64_t, 256>& counts, bool ignore_case);
  void spread_over_classes(const std::array<std::uint64_t, 256>& counts);
  [[nodiscard]] LetterTest test_of(std::uint8_t code) const;

  Alphabet alphabet_;
  bool nucleotides_ = true;
  std::uint8_t seed_mask_ = 0;
  unsigned code_count_ = 0;
  std::array<std::uint8_t, 256> codes_{};
  ClassTable class_table_{};
  std::vector<std::uint8_t> match_table_;
};

}  // namespace warpcomb::approx
