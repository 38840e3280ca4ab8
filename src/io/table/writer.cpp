#include "io/table/writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "io/table/cell_value.hpp"
#include "io/table/cell_writing.hpp"

namespace warpcomb::io {

void append_cell(std::string& to, std::string_view text) {
  constexpr std::size_t kPiece = 256;
  std::array<char, 4 * kPiece> cell;
  for (std::size_t at = 0; at < text.size(); at += kPiece)
    to.append(cell.data(), write_text(cell.data(), text.substr(at, kPiece)));
}

void append_name(std::string& to, std::string_view name, char separator) {
  // A spreadsheet passes over blanks before a formula.
  const std::string_view start = trim_start(name, " \t\r\n");
  // "@scope/package" calls no function.
  const bool is_formula = start.size() > 1 && contains("=+-@", start[0]) &&
                          (start[0] == '@' ? begins_actively(start) : !is_number(start));
  const bool is_quoted = contains_any(name, std::string{'"', '\t', '\n', '\r', separator});
  to.append(is_quoted ? "\"" : "").append(is_formula ? "'" : "");
  for (const char c : name) {
    const bool is_control = (c >= 0 && c < ' ' && c != '\t' && c != '\n' && c != '\r') || c == 0x7F;
    std::array<char, 4> code{};
    is_control ? to.append(code.data(), write_code(code.data(), c))
               : to.append(c == '"' ? 2 : 1, c);
  }
  if (is_quoted) to += '"';
}

void append_number(std::string& to, std::uint64_t number) {
  std::array<char, kNumberRoom> digits;
  to.append(digits.data(), write_number(digits.data(), number));
}

std::string json_string(std::string_view text) {
  const auto plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, plain)) return ('"' + std::string(text)) += '"';
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Table::Table(Output& output, const std::vector<std::string_view>& columns, Form form)
    : output_(output),
      columns_(columns.size()),
      json_(form.json),
      is_array_(form.json && form.is_array) {
  std::ranges::transform(columns, columns_.begin(), json_string);
  if (is_array_) {
    output_.buffer() += '[';
  } else if (!json_ && form.has_header) {
    for (const std::string_view column : columns) name(column);
  }
}

Table& Table::text(std::string_view value) {
  if (!json_ && 4 * value.size() < kShortCell)
    return end_short_cell(write_cell(&row_[row_size_], value));
  if (json_) return verbatim(json_string(value));
  begin_cell();
  std::array<char, 4> code{};
  const bool is_active = begins_actively(value);
  if (is_active) output_.buffer().append(code.data(), write_code(code.data(), value[0]));
  append_cell(output_.buffer(), value.substr(is_active ? 1 : 0));
  return end_cell();
}

Table& Table::name(std::string_view value) {
  const auto is_plain = [](char c) {
    return static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\' && c != 0x7F;
  };
  const bool begins_plainly = value.empty() || !contains(" =+-@", value[0]);
  if (json_ || (begins_plainly && std::ranges::all_of(value, is_plain))) return text(value);
  begin_cell();
  append_name(output_.buffer(), value);
  return end_cell();
}

Table& Table::number(std::uint64_t value) {
  if (!json_) return end_short_cell(write_number(&row_[row_size_], value));
  begin_cell();
  append_number(output_.buffer(), value);
  return end_cell();
}

Table& Table::real(double value) {
  begin_cell();
  fmt::format_to(std::back_inserter(output_.buffer()), "{}", value);
  return end_cell();
}

Table& Table::real(float value) { return verbatim(fmt::to_string(value)); }

Table& Table::value(std::int64_t weight) {
  if (weight >= 0) return number(static_cast<std::uint64_t>(weight));
  return verbatim(std::to_string(weight));
}

Table& Table::verbatim(std::string_view text) {
  begin_cell();
  output_.buffer() += text;
  return end_cell();
}

void Table::skip_rest() {
  while (column_ != 0) missing();
}

void Table::finish() {
  if (is_array_) output_.buffer() += has_rows_ ? "\n]\n" : "]\n";
}

void Table::begin_cell() {
  output_.buffer().append(row_.data(), std::exchange(row_size_, 0));
  if (!json_) return;
  const char* row_start = !is_array_ ? "{" : has_rows_ ? ",\n{" : "\n{";
  output_.buffer().append(column_ == 0 ? row_start : ", ").append(columns_[column_]).append(": ");
}

Table& Table::end_cell() {
  if (!json_) return end_short_cell(row_.data());
  if (++column_ == columns_.size()) {
    output_.buffer() += is_array_ ? "}" : "}\n";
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
