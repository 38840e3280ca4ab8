// A PCA model's JSON.
#include <algorithm>

#include "io/model/model_file.hpp"

namespace warpcomb::io {
namespace {

constexpr ModelFormat kPcaFormat{"pca", 1};

PcaModel pca_from_json(const Json& json) {
  PcaModel model;
  svd::Pca& pca = model.pca;
  json.at("columns").get_to(model.columns);
  json.at("samples").get_to(pca.samples);
  json.at("whiten").get_to(pca.whiten);
  json.at("mean").get_to(pca.mean);
  json.at("scale").get_to(pca.scale);
  json.at("total_variance").get_to(pca.total_variance);
  json.at("explained_variance").get_to(pca.explained_variance);
  const std::size_t width = pca.mean.size();
  pca.components = from_rows(json.at("components"), width);
  check_sizes(model.columns, width,
              !pca.components.empty() && pca.scale.size() == width &&
                  pca.components.size() == pca.explained_variance.size() * width);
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

std::string to_json(const PcaModel& saved) {
  const svd::Pca& pca = saved.pca;
  return kPcaFormat.write({{"columns", saved.columns},
                           {"samples", pca.samples},
                           {"whiten", pca.whiten},
                           {"mean", pca.mean},
                           {"scale", pca.scale},
                           {"total_variance", pca.total_variance},
                           {"explained_variance", pca.explained_variance},
                           {"explained_variance_ratio", variance_ratios(pca)},
                           {"components", to_rows(pca.components, pca.mean.size())}});
}

PcaModel read_pca_model(const std::string& path) {
  PcaModel model;
  kPcaFormat.read_file(path, [&](const Json& json) { model = pca_from_json(json); });
  return model;
}

}  // namespace warpcomb::io
