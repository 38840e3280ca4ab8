// UTF-8, simple case folding and word characters. None of it depends on the locale.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/iupac.hpp"

namespace warpcomb {

inline constexpr unsigned kLongestCharacter = 4;
inline constexpr char32_t kCodePoints = 0x110000;

/// A byte that is no part of a well-formed sequence is a character too: kCodePoints plus its value.
struct Character {
  char32_t code = 0;
  unsigned size = 1;
};

WARPCOMB_HOST_DEVICE bool is_continuation(unsigned byte) { return (byte & 0xC0) == 0x80; }

/// The character that starts at `at`, where `room` bytes, at least one, may be read.
WARPCOMB_HOST_DEVICE Character character_at(const std::uint8_t* at, std::uint64_t room) {
  const unsigned lead = at[0];
  if (lead < 0x80) return {lead};
  const Character stray{kCodePoints + lead};
  const unsigned size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || size > room) return stray;
  char32_t code = lead & 0x7F >> size;
  for (unsigned i = 1; i < size; ++i) {
    if (!is_continuation(at[i])) return stray;
    code = code << 6 | (at[i] & 0x3F);
  }
  const bool is_overlong = (size == 3 && code < 0x800) || (size == 4 && code < 0x10000);
  const bool is_surrogate = code >= 0xD800 && code < 0xE000;
  return is_overlong || is_surrogate || code >= kCodePoints ? stray : Character{code, size};
}

/// The character that ends at `at`, before which `room` bytes, at least one, may be read.
WARPCOMB_HOST_DEVICE Character character_before(const std::uint8_t* at, std::uint64_t room) {
  unsigned size = 1;
  while (size < kLongestCharacter && size < room && is_continuation(*(at - size))) ++size;
  const Character found = character_at(at - size, size);
  return found.size == size ? found : Character{kCodePoints + at[-1]};
}

inline Character first_character(std::string_view text) {
  return character_at(reinterpret_cast<const std::uint8_t*>(text.data()), text.size());
}

/// Writes a code point, and returns its size.
WARPCOMB_HOST_DEVICE unsigned write_character(char32_t code, std::uint8_t* to) {
  const unsigned size = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  for (unsigned i = size - 1; i != 0; --i, code >>= 6) to[i] = 0x80 | (code & 0x3F);
  to[0] = static_cast<std::uint8_t>(size == 1 ? code : 0xFF00 >> size | code);
  return size;
}

[[nodiscard]] unsigned size_in_utf8(char32_t code);
[[nodiscard]] std::u32string decode_utf8(std::string_view text);
[[nodiscard]] bool is_utf8(std::string_view text);
enum class NormalForm { composed, decomposed };
/// Its NFC or NFD; or the text itself if it is not UTF-8.
[[nodiscard]] std::string normal_form(std::string_view text, NormalForm form);
/// Without the blanks of any script at its ends, or marks such as that of byte order.
[[nodiscard]] std::string_view trim_invisible(std::string_view text);
[[nodiscard]] bool is_ascii(std::string_view text);
/// The bytes at the end of `text` that begin a character which more bytes could complete.
[[nodiscard]] std::size_t unfinished_bytes(std::string_view text);

/// The representative of the characters that Unicode's simple case folding makes equal to `code`:
/// the shortest in UTF-8, and of those the lower case.
[[nodiscard]] char32_t fold_character(char32_t code);

struct Fold {
  char32_t from;
  char32_t to;
};
/// Every character beyond ASCII that folding changes, in order.
[[nodiscard]] std::span<const Fold> folds_beyond_ascii();

/// Letters, marks, decimal digits and the underscore.
[[nodiscard]] bool is_word_character(char32_t code);
/// The same as a bit for each code point, for a GPU.
[[nodiscard]] const std::vector<std::uint32_t>& word_character_bits();

/// Tells whether the text on one side of a place belongs to a word.
struct WordEdges {
  bool ascii = false;                   ///< Then no other character does.
  const std::uint32_t* bits = nullptr;  ///< On a GPU, a copy of word_character_bits().

  /// `room` bytes may be read from `at`.
  WARPCOMB_HOST_DEVICE bool word_at(const std::uint8_t* at, std::uint64_t room) const {
    if (room == 0) return false;
    return at[0] < 0x80 ? is_word_byte(at[0]) : !ascii && has(character_at(at, room).code);
  }

  /// `room` bytes may be read before `at`.
  WARPCOMB_HOST_DEVICE bool word_before(const std::uint8_t* at, std::uint64_t room) const {
    if (room == 0) return false;
    return at[-1] < 0x80 ? is_word_byte(at[-1]) : !ascii && has(character_before(at, room).code);
  }

  [[nodiscard]] bool word_at(std::string_view text, std::size_t at) const {
    return word_at(reinterpret_cast<const std::uint8_t*>(text.data()) + at, text.size() - at);
  }
  [[nodiscard]] bool word_before(std::string_view text, std::size_t at) const {
    return word_before(reinterpret_cast<const std::uint8_t*>(text.data()) + at, at);
  }

 private:
  [[nodiscard]] WARPCOMB_HOST_DEVICE bool has(char32_t code) const {
#ifdef __CUDA_ARCH__
    return code < kCodePoints && (bits[code / 32] >> code % 32 & 1) != 0;
#else
    return is_word_character(code);
#endif
  }
};

}  // namespace warpcomb
