#include "io/model_file.hpp"

#include <fmt/format.h>

#include "io/lines.hpp"
#include "warpcomb/error.hpp"

namespace warpcomb::io {

std::string ModelFormat::write(const Json& fields) const {
  Json json{{"format", fmt::format("warpcomb-{}", command)}, {"version", version}};
  json.update(fields);
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

void ModelFormat::read(std::string_view text, const std::string& source,
                       const std::function<void(const Json&)>& take) const {
  try {
    const Json json = Json::parse(text);
    if (!json.contains("format") || json.at("format") != fmt::format("warpcomb-{}", command))
      throw Error(fmt::format("this is not a model from warpcomb {} --save", command));
    if (json.at("version") != version) {
      throw Error(
          fmt::format("the model has format version {}, and this warpcomb reads {}: update it",
                      json.at("version").dump(), version));
    }
    take(json);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw Error(fmt::format("{}: the model is damaged: {}", source,
                            cause.substr(cause.find(']') + 2, 200)));
  } catch (const Error& error) {
    throw Error(source + ": " + error.what());
  }
}

void ModelFormat::read_file(const std::string& path,
                            const std::function<void(const Json&)>& take) const {
  Input input(path);
  read(read_all(input), input.name(), take);
}

Json to_rows(const std::vector<double>& values, std::size_t width) {
  Json rows = Json::array();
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
