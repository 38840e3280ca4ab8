#include "io/lines.hpp"

#include <fmt/format.h>

#include "warpcomb/error.hpp"

namespace warpcomb::io {

std::string_view Lines::read() {
  line_.clear();
  stream([&](std::string_view piece) {
    if (line_.size() + piece.size() > kLongestLine) {
      fail(fmt::format("the line is longer than the limit of {} MiB", kLongestLine >> 20));
    }
    line_ += piece;
  });
  if (line_.ends_with('\r')) line_.pop_back();
  return line_;
}

void Lines::fail(const std::string& cause) const {
  throw Error(place(input_.name(), number_) + cause);
}

std::string read_all(Input& input) {
  input.refuse_unreadable();
  input.skip_byte_order_mark();
  std::string text;
  for (; !input.peek().empty(); input.skip(input.peek().size())) text += input.peek();
  return text;
}

std::string place(const std::string& name, std::uint64_t line) {
  return fmt::format("{}, line {}: ", name, line);
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace warpcomb::io
