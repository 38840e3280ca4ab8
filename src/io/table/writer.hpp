// Tables out, as TSV or JSON.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/stream/output.hpp"

namespace warpcomb::io {

/// Appends `text` as one TSV cell. Tabs, line breaks, other control bytes and backslashes become
/// \t, \n, \r, \xNN and \\.
void append_cell(std::string& to, std::string_view text);

/// Appends a name from the user's table so that pandas and R read it back: in quotes, if it holds
/// one, a line break or the separator. One that a spreadsheet would take for a formula gets an
/// apostrophe before it, and other control bytes become \xNN.
void append_name(std::string& to, std::string_view name, char separator = '\t');

void append_number(std::string& to, std::uint64_t number);

/// In quotes. A byte that is not UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);

/// Writes rows as TSV under one header line, or as a JSON array of objects.
class Table {
 public:
  struct Form {
    bool json = false;
    bool is_array = true;    ///< Otherwise JSON has an object on each line, and nothing else.
    bool has_header = true;  ///< Of TSV. Rows that go on from another table's have none.
  };
  Table(Output& output, const std::vector<std::string_view>& columns, Form form);
  Table(Output& output, const std::vector<std::string_view>& columns, bool json)
      : Table(output, columns, Form{json}) {}

  /// Each call fills the next cell; the last column ends the row.
  Table& text(std::string_view value);
  /// As append_name writes it, where text() is as append_cell does.
  Table& name(std::string_view value);
  Table& number(std::uint64_t value);
  /// The shortest digits that read back as `value`, which is finite.
  Table& real(double value);
  Table& real(float value);
  /// For either type of weight.
  Table& value(double weight) { return real(weight); }
  Table& value(std::int64_t weight);
  /// Yes or no; in JSON, true or false.
  Table& truth(bool holds) {
    return verbatim(holds ? json_ ? "true" : "yes" : json_ ? "false" : "no");
  }
  /// NA, or null.
  Table& missing() { return verbatim(json_ ? "null" : "NA"); }
  /// Fills the rest of the row with that.
  void skip_rest();
  void finish();

 private:
  static constexpr std::size_t kShortCell = 128;

  Table& verbatim(std::string_view text);
  void begin_cell();
  Table& end_cell();
  Table& end_short_cell(char* end);
  void end_row();

  Output& output_;
  std::vector<std::string> columns_;  // As keys of JSON.
  bool json_;
  bool is_array_;
  std::size_t column_ = 0;
  bool has_rows_ = false;
  // Short TSV cells gather here, since an append to the output costs more than such a cell.
  std::array<char, 4 * kShortCell> row_{};
  std::size_t row_size_ = 0;
};

}  // namespace warpcomb::io
