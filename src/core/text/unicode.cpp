#include "core/text/unicode.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <memory>

namespace warpcomb {

unsigned size_in_utf8(char32_t code) {
  std::array<std::uint8_t, kLongestCharacter> bytes{};
  return code >= kCodePoints ? 1 : write_character(code, bytes.data());
}

std::u32string decode_utf8(std::string_view text) {
  std::u32string codes;
  while (!text.empty()) {
    const Character next = first_character(text);
    codes += next.code;
    text.remove_prefix(next.size);
  }
  return codes;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    std::array<std::uint64_t, 2> words{};
    if (text.size() >= sizeof words && static_cast<std::uint8_t>(text[0]) < 0x80) {
      constexpr std::uint64_t kHighBits = 0x8080808080808080;
      std::memcpy(words.data(), text.data(), sizeof words);
      if (((words[0] | words[1]) & kHighBits) == 0) {
        text.remove_prefix(sizeof words);
        continue;
      }
      const int first = std::countr_zero(words[0] & kHighBits);
      text.remove_prefix((first + (first == 64 ? std::countr_zero(words[1] & kHighBits) : 0)) / 8);
    }
    const Character next = first_character(text);
    if (next.code >= kCodePoints) return false;
    text.remove_prefix(next.size);
  }
  return true;
}

std::string normal_form(std::string_view text, NormalForm form) {
  const auto options = static_cast<utf8proc_option_t>(
      UTF8PROC_STABLE | (form == NormalForm::composed ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE));
  utf8proc_uint8_t* made = nullptr;
  const utf8proc_ssize_t size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                             std::ssize(text), &made, options);
  if (size == UTF8PROC_ERROR_NOMEM) throw std::bad_alloc();
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(made, std::free);
  return size < 0 ? std::string(text) : std::string(made, made + size);
}

std::string_view trim_invisible(std::string_view text) {
  const auto is_invisible = [](Character character) {
    if (character.code < 0x80) return character.code == ' ' || character.code - '\t' < 5;
    if (character.code >= kCodePoints) return false;
    const utf8proc_category_t category =
        utf8proc_category(static_cast<utf8proc_int32_t>(character.code));
    return category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_CF;
  };
  while (!text.empty() && is_invisible(first_character(text)))
    text.remove_prefix(first_character(text).size);
  while (!text.empty()) {
    const Character last =
        character_before(reinterpret_cast<const std::uint8_t*>(text.end()), text.size());
    if (!is_invisible(last)) break;
    text.remove_suffix(last.size);
  }
  return text;
}

bool is_ascii(std::string_view text) {
  constexpr std::size_t kPiece = 4096;  // A loop without an exit is vectorised.
  for (std::size_t at = 0; at < text.size(); at += kPiece) {
    std::uint8_t bits = 0;
    for (const char c : text.substr(at, kPiece)) bits |= c;
    if (bits >= 0x80) return false;
  }
  return true;
}

std::size_t unfinished_bytes(std::string_view text) {
  for (std::size_t size = 1; size < kLongestCharacter && size <= text.size(); ++size) {
    const auto byte = static_cast<std::uint8_t>(text[text.size() - size]);
    if (!is_continuation(byte)) return byte >= (0xFF80 >> size & 0xFF) ? size : 0;
  }
  return 0;
}

char32_t fold_character(char32_t code) {
  // The dotted capital I and the dotless small one fold only by Turkish rules.
  if (code >= kCodePoints || code == U'İ' || code == U'ı') return code;
  const auto lower = utf8proc_tolower(utf8proc_toupper(static_cast<utf8proc_int32_t>(code)));
  const auto upper = utf8proc_toupper(lower);
  return size_in_utf8(upper) < size_in_utf8(lower) ? upper : lower;
}

std::span<const Fold> folds_beyond_ascii() {
  static const std::vector<Fold> folds = [] {
    constexpr char32_t kCasedPlanesEnd = 0x20000;
    std::vector<Fold> found;
    for (char32_t code = 0x80; code < kCasedPlanesEnd; ++code) {
      const utf8proc_property_t& property = *utf8proc_get_property(static_cast<int>(code));
      if (property.lowercase_seqindex == UINT16_MAX && property.uppercase_seqindex == UINT16_MAX)
        continue;
      if (const char32_t to = fold_character(code); to != code) found.push_back({code, to});
    }
    return found;
  }();
  return folds;
}

bool is_word_character(char32_t code) {
  if (code >= kCodePoints) return false;
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(code));
  // The categories from Lu to Nl are the letters, the marks, the digits and the letter numbers.
  return code == '_' || (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NL);
}

const std::vector<std::uint32_t>& word_character_bits() {
  static const std::vector<std::uint32_t> bits = [] {
    std::vector<std::uint32_t> words(kCodePoints / 32);
    for (char32_t code = 0; code < kCodePoints; ++code)
      words[code / 32] |= is_word_character(code) ? 1U << code % 32 : 0;
    return words;
  }();
  return bits;
}

}  // namespace warpcomb
