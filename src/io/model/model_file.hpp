// What saved models share: JSON, with the name and version of its format.
#pragma once

#include <functional>

#include "io/stream/json.hpp"
#include "warpcomb/io/models.hpp"

namespace warpcomb::io {

using Json = nlohmann::json;
/// For writing. Parsing one takes quadratic time.
using OrderedJson = nlohmann::ordered_json;

/// The format of `warpcomb command --save`.
struct ModelFormat {
  /// `fields`, after the format and its version, in one line. Every number reads back exactly.
  [[nodiscard]] std::string write(const OrderedJson& fields) const;
  /// Passes the fields to `take`. Errors name `source`.
  void read(std::string_view text, const std::string& source,
            const std::function<void(const Json&)>& take) const;
  void read_file(const std::string& path, const std::function<void(const Json&)>& take) const;

  std::string_view command;
  int version;
};

/// Throws unless a model's sizes `agree`, and it names all of its `width` columns or none.
void check_sizes(const std::vector<std::string>& columns, std::size_t width, bool agree = true);

/// Throws unless JSON can hold this name of a column or a class.
void check_utf8(std::string_view kind, const std::string& name);

/// Between values in C order and an array of rows.
OrderedJson to_rows(const std::vector<double>& values, std::size_t width);
std::vector<double> from_rows(const Json& rows, std::size_t width);

}  // namespace warpcomb::io
