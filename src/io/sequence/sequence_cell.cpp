#include "io/sequence/sequence_cell.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/text/iupac.hpp"
#include "io/text.hpp"

namespace warpcomb::io {
namespace {

constexpr std::size_t kShortest = 4;
constexpr std::size_t kLongerThanDyes = 6;
constexpr std::size_t kLongerThanNames = 8;

void replace_all(std::string& text, std::string_view from, std::string_view to = "") {
  for (std::size_t at = 0; (at = text.find(from, at)) != npos; at += to.size())
    text.replace(at, from.size(), to);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) c == separator ? void(parts.emplace_back()) : parts.back().push_back(c);
  return parts;
}

/// Drops IDT's /5Phos/ and /3BHQ_1/, or Merck's [6FAM] and [TAM], at either end. [AG] is a base.
void drop_end_modifications(std::string& text) {
  const auto is_label = [](std::string_view inner) { return !consists_of(inner, "ACGTacgt/"); };
  for (const auto& [open, close] : {std::pair('/', '/'), std::pair('[', ']')}) {
    if (const std::size_t end = text.find(close, 1);
        text.starts_with(open) && end != npos && is_label(text.substr(1, end - 1)))
      text.erase(0, end + 1);
    if (text.size() < 2 || !text.ends_with(close)) continue;
    if (const std::size_t at = text.rfind(open, text.size() - 2);
        at != npos && is_label(text.substr(at + 1, text.size() - at - 2)))
      text.erase(at);
  }
}

/// Hyphens separate dyes from a sequence, or its triplets from each other.
std::string without_dyes(const std::string& text) {
  std::vector<std::string> parts = split(text, '-');
  const auto is_long = [](const std::string& part) {
    return part.size() >= kLongerThanDyes && is_codes(part);
  };
  const auto is_bases = [](const std::string& part) {
    return !part.empty() && consists_of(part, kBases);
  };
  if (std::ranges::any_of(parts, is_long)) {
    const auto is_dye = [&](const std::string& part) {
      return !is_long(part) && !is_bases(part) && part.size() <= kLongerThanNames;
    };
    while (is_dye(parts.back())) parts.pop_back();
    parts.erase(parts.begin(), std::ranges::find_if_not(parts, is_dye));
  }
  return fmt::to_string(fmt::join(parts, ""));
}

/// Whether it has more bases than a name would, whatever else it has.
bool is_rich_in_bases(std::string_view text) {
  std::size_t run = 0;
  for (const char c : text) {
    run = contains(kBases, c) ? run + 1 : 0;
    if (run == kLongerThanNames) return true;
  }
  const std::size_t capitals =
      std::ranges::count_if(text, [](char c) { return contains("ACGT", c); });
  return capitals > kLongerThanNames && 2 * capitals >= text.size();
}

}  // namespace

bool is_codes(std::string_view text) {
  return std::ranges::all_of(text,
                             [](char c) { return base_set(c) != kNoBase || c == 'I' || c == 'i'; });
}

SequenceCell::SequenceCell(std::string_view cell, bool proteins) {
  std::string text(cell);
  for (const char* mark : {" ", "\xc2\xa0", "5'", "5′", "5’", "3'", "3′", "3’"})
    replace_all(text, mark);
  if (proteins) {
    if (text.size() < kShortest || !consists_of(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")) return;
    likeness = text.size() < kLongerThanNames ? Likeness::weak : Likeness::strong;
    sequences = {text};
    return;
  }
  // These headers are all IUPAC codes.
  if (is_among(to_lower(text), "grna grnas sgrna sgrnas crrna crrnas cdna gdna strand")) return;
  replace_all(text, "/ideoxyI/", "I");
  replace_all(text, "/ideoxyU/", "U");
  for (const char* no_base : {"*", "/ZEN/", "/TAO/"}) replace_all(text, no_base);
  text.erase(0, text.find_first_not_of('-'));
  text.erase(text.find_last_not_of('-') + 1);
  drop_end_modifications(text);
  if (is_rich_in_bases(text)) likeness = Likeness::strong;
  text = without_dyes(text);
  const std::vector<std::string> parts = split(text, '+');
  const auto is_sequence = [](const std::string& part) {
    return part.size() >= kShortest && is_codes(part);
  };
  if (parts.size() > 2 || !std::ranges::all_of(parts, is_sequence)) return;
  sequences = parts;
  const auto bases = static_cast<std::size_t>(
      std::ranges::count_if(text, [](char c) { return contains(kBases, c); }));
  if (2 * bases < text.size()) return;
  const bool is_plain = consists_of(text, "ACGTUacgtu");
  likeness = text.size() >= (is_plain ? kLongerThanDyes : kLongerThanNames) ? Likeness::strong
                                                                            : Likeness::weak;
}

}  // namespace warpcomb::io
