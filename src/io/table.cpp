#include "io/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace warpcomb::io {

void append_cell(std::string& to, std::string_view text) {
  const auto special = [](char c) {
    return static_cast<std::uint8_t>(c) < ' ' || c == '\\' || c == 0x7f;
  };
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

Table::Table(Output& output, std::vector<std::string_view> columns, bool json)
    : output_(output), columns_(std::move(columns)), json_(json) {
  if (json_) {
    output_.buffer() += '[';
  } else {
    for (const std::string_view column : columns_) text(column);
  }
}

Table& Table::text(std::string_view value) {
  begin_cell();
  if (json_) {
    output_.buffer() +=
        nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  } else {
    append_cell(output_.buffer(), value);
  }
  end_cell();
  return *this;
}

Table& Table::number(std::uint64_t value) {
  begin_cell();
  append_number(output_.buffer(), value);
  end_cell();
  return *this;
}

void Table::finish() {
  if (json_) output_.buffer() += has_rows_ ? "\n]\n" : "]\n";
}

void Table::begin_cell() {
  if (!json_) return;
  const char* row_start = has_rows_ ? ",\n{\"" : "\n{\"";
  output_.buffer()
      .append(column_ == 0 ? row_start : ", \"")
      .append(columns_[column_])
      .append("\": ");
}

void Table::end_cell() {
  const bool last = ++column_ == columns_.size();
  if (!json_) output_.buffer() += last ? '\n' : '\t';
  if (!last) return;
  if (json_) output_.buffer() += '}';
  column_ = 0;
  has_rows_ = true;
  output_.flush_if_full();
}

}  // namespace warpcomb::io
