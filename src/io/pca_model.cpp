#include "io/pca_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/input.hpp"

namespace warpcomb::io {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kFormat = "warpcomb-pca";
constexpr int kVersion = 1;

PcaModel from_json(const Json& json) {
  if (!json.contains("format") || json.at("format") != kFormat)
    throw Error("this is not a model from warpcomb pca --save");
  if (json.at("version") != kVersion) {
    throw Error(
        fmt::format("the model has format version {}, and this warpcomb reads {}: update it",
                    json.at("version").dump(), kVersion));
  }
  PcaModel model;
  svd::Pca& pca = model.pca;
  json.at("columns").get_to(model.columns);
  json.at("samples").get_to(pca.samples);
  json.at("whiten").get_to(pca.whiten);
  json.at("mean").get_to(pca.mean);
  json.at("scale").get_to(pca.scale);
  json.at("total_variance").get_to(pca.total_variance);
  json.at("explained_variance").get_to(pca.explained_variance);
  const auto rows = json.at("components").get<std::vector<std::vector<double>>>();
  const std::size_t width = pca.mean.size();
  for (const std::vector<double>& row : rows)
    pca.components.insert(pca.components.end(), row.begin(), row.end());
  if (width == 0 || rows.empty() || pca.scale.size() != width ||
      (!model.columns.empty() && model.columns.size() != width) ||
      rows.size() != pca.explained_variance.size() ||
      std::ranges::any_of(rows, [&](const auto& row) { return row.size() != width; })) {
    throw Error("the sizes within the model do not agree");
  }
  if (std::ranges::min(pca.scale) <= 0 || std::ranges::min(pca.explained_variance) < 0)
    throw Error("the model has a scale or a variance that cannot be");
  return model;
}

}  // namespace

std::vector<double> variance_ratios(const svd::Pca& pca) {
  std::vector<double> ratios = pca.explained_variance;
  for (double& ratio : ratios)
    ratio = pca.total_variance == 0 ? 0 : std::min(1.0, ratio / pca.total_variance);
  return ratios;
}

std::string to_json(const PcaModel& model) {
  const svd::Pca& pca = model.pca;
  Json rows = Json::array();
  for (auto row = pca.components.begin(); row != pca.components.end(); row += std::ssize(pca.mean))
    rows.push_back(std::vector(row, row + std::ssize(pca.mean)));
  const Json json{{"format", kFormat},
                  {"version", kVersion},
                  {"columns", model.columns},
                  {"samples", pca.samples},
                  {"whiten", pca.whiten},
                  {"mean", pca.mean},
                  {"scale", pca.scale},
                  {"total_variance", pca.total_variance},
                  {"explained_variance", pca.explained_variance},
                  {"explained_variance_ratio", variance_ratios(pca)},
                  {"components", rows}};
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

PcaModel read_pca_model(const std::string& path) {
  Input input(path);
  input.refuse_unreadable();
  std::string text;
  for (; !input.peek().empty(); input.skip(input.peek().size())) text += input.peek();
  try {
    return from_json(Json::parse(text));
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw Error(fmt::format("{}: the model is damaged: {}", input.name(),
                            cause.substr(cause.find(']') + 2, 200)));
  } catch (const Error& error) {
    throw Error(input.name() + ": " + error.what());
  }
}

}  // namespace warpcomb::io
