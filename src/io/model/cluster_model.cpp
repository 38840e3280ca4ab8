// The JSON of a cluster model, and of a classifier, which is one with the labels of its classes.
#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "core/messages.hpp"
#include "io/model/model_file.hpp"
#include "io/text.hpp"

namespace warpcomb::io {
namespace {

constexpr ModelFormat kFormat{"cluster", 1};
constexpr ModelFormat kClassifierFormat{"classify", 1};

/// A precomputed kernel has no columns of its own, and one number for each anchor.
std::size_t anchor_width(const cluster::Model& model) {
  return std::max<std::size_t>(model.mean.size(), 1);
}

ClusterModel from_json(const Json& json) {
  ClusterModel saved;
  cluster::Model& model = saved.model;
  json.at("columns").get_to(saved.columns);
  model.kernel = cluster::parse_kernel(json.at("kernel").get<std::string>());
  json.at("fuzziness").get_to(model.fuzziness);
  json.at("gamma").get_to(model.gamma);
  json.at("degree").get_to(model.degree);
  json.at("constant").get_to(model.constant);
  json.at("mean").get_to(model.mean);
  json.at("scale").get_to(model.scale);
  json.at("reach").get_to(model.reach);
  model.centres = from_rows(json.at("centres"), model.mean.size());
  if (json.contains("spreads")) {
    json.at("spreads").get_to(model.spreads);
    if (const Json& anchors = json.at("anchors"); anchors.is_object()) {
      anchors.at("offsets").get_to(model.anchor_offsets);
      anchors.at("columns").get_to(model.anchor_columns);
      anchors.at("values").get_to(model.anchors);
    } else {
      model.anchors = from_rows(anchors, anchor_width(model));
    }
    model.coefficients = from_rows(json.at("coefficients"), model.spreads.size());
  }
  if (json.contains("classes")) {
    json.at("classes").get_to(model.classes);
    json.at("owners").get_to(model.owners);
  }
  model.check();
  check_sizes(saved.columns, model.columns());
  return saved;
}

OrderedJson fields_of(const ClusterModel& saved) {
  const cluster::Model& model = saved.model;
  OrderedJson json{
      {"columns", saved.columns},     {"kernel", cluster::name_of(model.kernel)},
      {"fuzziness", model.fuzziness}, {"gamma", model.gamma},
      {"degree", model.degree},       {"constant", model.constant},
      {"mean", model.mean},           {"scale", model.scale},
      {"reach", model.reach},         {"centres", to_rows(model.centres, model.mean.size())}};
  if (model.in_feature_space()) {
    json["spreads"] = model.spreads;
    if (model.anchor_offsets.empty()) {
      json["anchors"] = to_rows(model.anchors, anchor_width(model));
    } else {
      json["anchors"] = {{"offsets", model.anchor_offsets},
                         {"columns", model.anchor_columns},
                         {"values", model.anchors}};
    }
    json["coefficients"] = to_rows(model.coefficients, model.spreads.size());
  }
  if (model.classes != 0) {
    json["classes"] = model.classes;
    json["owners"] = model.owners;
  }
  return json;
}

constexpr std::array kLabelTypes{"text", "number", "boolean"};

std::optional<long double> value_of(const std::string& label, LabelType type) {
  if (type == LabelType::boolean && is_among(to_lower(label), "true false"))
    return label.size() == 4;
  if (type != LabelType::number || !consists_of(label, "0123456789+-.eE")) return std::nullopt;
  return parse_number<long double>(label);  // It holds every integer of 64 bits.
}

/// The classes by their labels' values. Some are absent if they have none, or share one.
std::map<long double, std::int32_t> by_value(const std::vector<std::string>& labels,
                                             LabelType type) {
  std::map<long double, std::int32_t> classes;
  for (std::size_t k = 0; k < labels.size(); ++k) {
    if (const auto value = value_of(labels[k], type)) classes.emplace(*value, k);
  }
  return classes;
}

void check_labels(const ClassifierModel& saved) {
  if (saved.model.classes == 0 || saved.labels.size() != saved.model.classes ||
      (saved.label_type != LabelType::text &&
       by_value(saved.labels, saved.label_type).size() != saved.labels.size()))
    throw Error("a classifier needs a label of its type for each of its classes");
}

}  // namespace

LabelType type_of_labels(const std::vector<std::string>& labels) {
  for (const LabelType type : {LabelType::number, LabelType::boolean}) {
    if (by_value(labels, type).size() == labels.size()) return type;
  }
  return LabelType::text;
}

std::optional<std::size_t> ClassifierModel::class_of(const std::string& label) const {
  const std::optional<long double> value = value_of(label, label_type);
  const auto found = std::ranges::find_if(labels, [&](const std::string& own) {
    return value ? value_of(own, label_type) == value : own == label;
  });
  return found == labels.end() ? std::nullopt : std::optional<std::size_t>(found - labels.begin());
}

std::string to_json(const ClusterModel& saved) { return kFormat.write(fields_of(saved)); }

std::string to_json(const ClassifierModel& saved) {
  check_labels(saved);
  OrderedJson json = fields_of(saved);
  for (const std::string& label : saved.labels) check_utf8("class", label);
  json["labels"] = saved.labels;
  json["label_type"] = kLabelTypes.at(static_cast<std::size_t>(saved.label_type));
  return kClassifierFormat.write(json);
}

ClassifierModel read_classifier_model(const std::string& path) {
  ClassifierModel saved;
  kClassifierFormat.read_file(path, [&](const Json& json) {
    saved = {from_json(json)};
    json.at("labels").get_to(saved.labels);
    saved.label_type =
        parse_choice<LabelType>("type of label", json.at("label_type").get<std::string>(),
                                {{"text", LabelType::text},
                                 {"number", LabelType::number},
                                 {"boolean", LabelType::boolean}});
    check_labels(saved);
    if (saved.label_type == LabelType::text) return;
    const std::vector<std::string> labels = std::exchange(saved.labels, {});
    std::vector<std::int32_t> places(labels.size());
    for (const auto& [value, k] : by_value(labels, saved.label_type)) {
      places[k] = static_cast<std::int32_t>(saved.labels.size());
      saved.labels.push_back(labels[k]);
    }
    for (std::int32_t& owner : saved.model.owners) owner = places[owner];
  });
  return saved;
}

ClusterModel parse_cluster_model(std::string_view text) {
  ClusterModel saved;
  kFormat.read(text, "the stored estimator", [&](const Json& json) { saved = from_json(json); });
  return saved;
}

ClusterModel read_cluster_model(const std::string& path) {
  ClusterModel saved;
  kFormat.read_file(path, [&](const Json& json) { saved = from_json(json); });
  return saved;
}

}  // namespace warpcomb::io
