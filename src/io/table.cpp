#include "io/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <utility>

namespace warpcomb::io {
namespace {

constexpr std::array<bool, 256> kSpecial = [] {
  std::array<bool, 256> special{};
  for (std::size_t byte = 0; byte < special.size(); ++byte)
    special[byte] = byte < ' ' || byte == '\\' || byte == 0x7f;
  return special;
}();

}  // namespace

void append_cell(std::string& to, std::string_view text) {
  const auto special = [](char c) { return kSpecial[static_cast<std::uint8_t>(c)]; };
  for (const auto* at = text.begin();; ++at) {
    const auto* plain = at;
    at = std::find_if(at, text.end(), special);
    to.append(plain, at);
    if (at == text.end()) return;
    const std::size_t known = std::string_view("\t\n\r\\").find(*at);
    to += known == std::string_view::npos ? fmt::format("\\x{:02x}", int{*at})
                                          : std::string{'\\', "tnr\\"[known]};
  }
}

void append_number(std::string& to, std::uint64_t number) {
  const fmt::format_int digits(number);
  to.append(digits.data(), digits.size());
}

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Table::Table(Output& output, std::vector<std::string_view> columns, bool json)
    : output_(output), columns_(std::move(columns)), json_(json) {
  if (json_) {
    output_.buffer() += '[';
  } else {
    for (const std::string_view column : columns_) text(column);
  }
}

Table& Table::text(std::string_view value) {
  if (!json_ && value.size() < kShortCell) {
    char* to = &row_[row_size_];
    bool special = false;
    for (const char c : value) {
      *to++ = c;
      special |= kSpecial[static_cast<std::uint8_t>(c)];
    }
    if (!special) return end_short_cell(to);
  }
  begin_cell();
  if (json_) {
    output_.buffer() += json_string(value);
  } else {
    append_cell(output_.buffer(), value);
  }
  return end_cell();
}

Table& Table::number(std::uint64_t value) {
  if (!json_) return end_short_cell(std::to_chars(&row_[row_size_], row_.end(), value).ptr);
  begin_cell();
  append_number(output_.buffer(), value);
  return end_cell();
}

Table& Table::real(double value) {
  begin_cell();
  fmt::format_to(std::back_inserter(output_.buffer()), "{}", value);
  return end_cell();
}

Table& Table::value(std::int64_t weight) {
  if (weight >= 0) return number(static_cast<std::uint64_t>(weight));
  begin_cell();
  output_.buffer() += std::to_string(weight);
  return end_cell();
}

void Table::skip_rest() {
  while (column_ != 0) {
    begin_cell();
    output_.buffer() += json_ ? "null" : "NA";
    end_cell();
  }
}

void Table::finish() {
  if (json_) output_.buffer() += has_rows_ ? "\n]\n" : "]\n";
}

void Table::begin_cell() {
  output_.buffer().append(row_.data(), std::exchange(row_size_, 0));
  if (!json_) return;
  const char* row_start = has_rows_ ? ",\n{\"" : "\n{\"";
  output_.buffer()
      .append(column_ == 0 ? row_start : ", \"")
      .append(columns_[column_])
      .append("\": ");
}

Table& Table::end_cell() {
  if (!json_) return end_short_cell(row_.data());
  if (++column_ == columns_.size()) {
    output_.buffer() += '}';
    end_row();
  }
  return *this;
}

Table& Table::end_short_cell(char* end) {
  const bool last = ++column_ == columns_.size();
  *end++ = last ? '\n' : '\t';
  row_size_ = static_cast<std::size_t>(end - row_.data());
  if (last || row_size_ + kShortCell > row_.size())
    output_.buffer().append(row_.data(), std::exchange(row_size_, 0));
  if (last) end_row();
  return *this;
}

void Table::end_row() {
  column_ = 0;
  has_rows_ = true;
  output_.flush_if_full();
}

}  // namespace warpcomb::io
