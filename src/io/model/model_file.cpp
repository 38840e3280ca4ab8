#include "io/model/model_file.hpp"

#include <fmt/format.h>

#include "core/messages.hpp"
#include "core/text/unicode.hpp"
#include "io/stream/lines.hpp"
#include "io/stream/output.hpp"
#include "warpcomb/error.hpp"

namespace warpcomb::io {

void check_sizes(const std::vector<std::string>& columns, std::size_t width, bool agree) {
  if (!agree || (!columns.empty() && columns.size() != width))
    throw Error("the sizes within the model do not agree");
}

void check_utf8(std::string_view kind, const std::string& name) {
  if (is_utf8(name)) return;
  throw Error(fmt::format(
      "the {} {} is not named in UTF-8: say what the table is in, as with --encoding windows-1252",
      kind, quote(name)));
}

void save(const std::string& path, std::string_view json) {
  Output output(path, {});
  output.write(json);
  output.commit();
}

std::vector<std::string> named_columns(std::vector<std::string> columns) {
  if (!columns.empty() && columns.front() == "1" &&
      columns.back() == std::to_string(columns.size()))
    columns.clear();
  return columns;
}

std::string ModelFormat::write(const OrderedJson& fields) const {
  OrderedJson json{{"format", fmt::format("warpcomb-{}", command)}, {"version", version}};
  json.update(fields);
  // With other names than the table's, a model would not find its columns.
  for (const auto& column : fields.at("columns")) check_utf8("column", column.get<std::string>());
  return json.dump() + "\n";
}

void ModelFormat::read(std::string_view text, const std::string& source,
                       const std::function<void(const Json&)>& take) const {
  try {
    const Json json = parse_json(text, source);
    if (!json.contains("format") || json.at("format") != fmt::format("warpcomb-{}", command))
      throw Error(fmt::format("{}: this is not a model from warpcomb {} --save", source, command));
    if (json.at("version") != version) {
      throw Error(fmt::format(
          "{}: the model has format version {:.60}, and this warpcomb reads {}: update it", source,
          json.at("version").dump(), version));
    }
    try {
      take(json);
    } catch (const Error& error) {
      throw Error(source + ": " + error.what());
    }
  } catch (const Json::exception& error) {
    throw Error(fmt::format("{}: the model is damaged: {}", source, cause_of(error)));
  }
}

void ModelFormat::read_file(const std::string& path,
                            const std::function<void(const Json&)>& take) const {
  Input input(path);
  // Whatever was saved must open, so only memory limits a file that begins as a model does.
  const bool is_likely = contains(input.peek(), "\"warpcomb-");
  read(read_all(input, 4, is_likely ? SIZE_MAX : kLargestDocument), input.name(), take);
}

OrderedJson to_rows(const std::vector<double>& values, std::size_t width) {
  OrderedJson rows = OrderedJson::array();
  for (const double* row = values.data(); row != values.data() + values.size(); row += width)
    rows.push_back(std::vector(row, row + width));
  return rows;
}

std::vector<double> from_rows(const Json& rows, std::size_t width) {
  std::vector<double> values;
  for (const auto& row : rows.get<std::vector<std::vector<double>>>()) {
    if (row.size() != width) throw Error("the sizes within the model do not agree");
    values.insert(values.end(), row.begin(), row.end());
  }
  return values;
}

}  // namespace warpcomb::io
