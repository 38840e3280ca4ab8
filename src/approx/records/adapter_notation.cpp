// parse_adapter.
#include <charconv>

#include "core/messages.hpp"
#include "warpcomb/approx/adapters.hpp"

namespace warpcomb::approx {
namespace {

[[noreturn]] void refuse_notation(std::string_view notation, const std::string& cause) {
  throw Error("the adapter " + quote(notation) + " " + cause);
}

std::string expand_repeats(std::string_view text) {
  std::string letters;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '{') {
      if (text[at] != ' ') letters += text[at];
      continue;
    }
    std::size_t count = 0;
    const auto [stop, status] = std::from_chars(text.begin() + at + 1, text.end(), count);
    if (letters.empty() || status != std::errc{} || stop == text.end() || *stop != '}')
      refuse_notation(text, "has a repeat that is not written as A{10}");
    if (count > kMaxAdapterLength || letters.size() > kMaxAdapterLength)
      refuse_notation(text, "has more than " + std::to_string(kMaxAdapterLength) + " bases");
    letters.resize(letters.size() + count - 1, letters.back());
    at = stop - text.begin();
  }
  return letters;
}

AdapterPart parse_part(std::string_view text, Side side) {
  const bool is_front = side == Side::five_prime;
  AdapterPart part{expand_repeats(text)};
  std::string& letters = part.letters;
  if (is_front ? letters.starts_with('^') : letters.ends_with('$')) {
    letters.erase(is_front ? 0 : letters.size() - 1, 1);
    part.placement = Placement::anchored;
  } else {
    const std::size_t before = letters.size();
    is_front ? letters.erase(0, letters.find_first_not_of("Xx"))
             : letters.erase(letters.find_last_not_of("Xx") + 1);
    if (letters.size() != before) part.placement = Placement::at_end;
  }
  if (letters.empty()) refuse_notation(text, "is empty");
  if (letters.find_first_of("^$Xx") != letters.npos)
    refuse_notation(text, is_front ? "is a 5' one: ^ or X may begin it, and $ and X end 3' ones"
                                   : "is a 3' one: $ or X may end it, and ^ and X begin 5' ones");
  return part;
}

}  // namespace

Adapter parse_adapter(std::string_view notation, Side side) {
  if (notation.find(';') != notation.npos)
    refuse_notation(notation, "has options after ';', but options here hold for all adapters");
  notation.remove_prefix(notation.find('=') + 1);
  constexpr std::string_view kLink = "...";
  const std::size_t link = notation.find(kLink);
  if (link == notation.npos) {
    AdapterPart part = parse_part(notation, side);
    return side == Side::five_prime ? Adapter{std::move(part)} : Adapter{{}, std::move(part)};
  }
  const std::string_view front = notation.substr(0, link);
  const std::string_view back = notation.substr(link + kLink.size());
  if (front.empty()) return {{}, parse_part(back, Side::three_prime)};
  if (back.empty()) return {parse_part(front, Side::five_prime)};
  std::pair parts(parse_part(front, Side::five_prime), parse_part(back, Side::three_prime));
  for (AdapterPart* part : {&parts.first, &parts.second})
    part->is_required = side == Side::five_prime || part->placement != Placement::anywhere;
  return {parts.first, parts.second};
}

}  // namespace warpcomb::approx
