// The small operations on text that the readers share. None depends on the locale.
#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpcomb::io {

inline constexpr std::size_t npos = std::string_view::npos;
inline constexpr std::string_view kDigits = "0123456789";
inline constexpr std::string_view kHexadecimal = "0123456789abcdef";
inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
/// Any byte beyond ASCII counts as one.
constexpr bool is_letter(char c) { return is_upper(c) || is_lower(c) || (c & 0x80) != 0; }

constexpr bool contains(std::string_view text, const auto& part) { return text.find(part) != npos; }
constexpr bool contains_any(std::string_view text, std::string_view characters) {
  return text.find_first_of(characters) != npos;
}
constexpr bool consists_of(std::string_view text, std::string_view characters) {
  return text.find_first_not_of(characters) == npos;
}
constexpr bool has_digit(std::string_view text) { return contains_any(text, kDigits); }

std::string_view trim(std::string_view text);
constexpr std::string_view trim_start(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

/// These remove the part from `text`, and return whether it was there.
constexpr bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}
constexpr bool take_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

/// Nothing unless all of `text` is a number that T can hold.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  T number{};
  const auto [end, status] = std::from_chars(text.begin(), text.end(), number);
  return status == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

std::string to_lower(std::string_view text);
/// The letters, in lower case if they are ASCII, and digits of a name.
std::string simplify(std::string_view name);
/// Those in words, which end at any other byte, between letters and digits, and where case
/// changes: "SampleID_2" is sample, id and 2.
std::vector<std::string> words_of(std::string_view name);
/// Whether `word` is in `list`, whose words are separated by single spaces.
bool is_among(std::string_view word, std::string_view list);
/// Whether any of the words of `name` is.
bool has_word_among(std::string_view name, std::string_view list);

}  // namespace warpcomb::io
