// Saved models, in the JSON of the command's --save and --model. Every number reads back exactly.
#pragma once

#include <string>
#include <vector>

#include "warpcomb/cluster.hpp"
#include "warpcomb/svd.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::io {

/// A PCA, and the names of its columns.
struct PcaModel {
  svd::Pca pca;
  std::vector<std::string> columns{};  ///< None if it was fitted to a matrix.
};

/// Clusters, and the names of their columns.
struct ClusterModel {
  cluster::Model model;
  std::vector<std::string> columns{};  ///< Likewise.
};

/// How a classifier's labels are compared.
enum class LabelType { text, number, boolean };

/// A classifier, the names of its columns, and the labels of its classes.
struct ClassifierModel : ClusterModel {
  /// Finds the class that a table's label stands for.
  /// @param label As it is written. Unless labels are text, 2.0 is 2 and TRUE is True.
  /// @return The class's number, or nothing if there is no such class.
  [[nodiscard]] std::optional<std::size_t> class_of(const std::string& label) const;

  std::vector<std::string> labels{};  ///< Of each class, as they were written.
  LabelType label_type = LabelType::text;
};

/// Writes a PCA as JSON.
/// @param saved The model and its columns.
/// @return One line, with its line break.
/// @throws Error If a column's name is not UTF-8.
[[nodiscard]] std::string to_json(const PcaModel& saved);

/// Writes clusters as JSON.
/// @param saved The model and its columns.
/// @return One line, with its line break.
/// @throws Error If a column's name is not UTF-8.
[[nodiscard]] std::string to_json(const ClusterModel& saved);

/// Writes a classifier as JSON.
/// @param saved The model, its columns and its labels.
/// @return One line, with its line break.
/// @throws Error If a name or a label is not UTF-8, or a class lacks a label of the model's type.
[[nodiscard]] std::string to_json(const ClassifierModel& saved);

/// Writes a model to a file, which is replaced only once the new one is whole.
/// @param path The file, or "-" for standard output.
/// @param json What to_json() gave.
/// @throws Error If the file cannot be written.
void save(const std::string& path, std::string_view json);

/// Reads a saved PCA.
/// @param path The file, or "-" for standard input.
/// @return The model and its columns.
/// @throws Error If the file cannot be read, is no model of this kind and format version, or is
///   damaged.
[[nodiscard]] PcaModel read_pca_model(const std::string& path);

/// Reads saved clusters.
/// @param path The file, or "-" for standard input.
/// @return The model and its columns.
/// @throws Error If the file cannot be read, is no model of this kind and format version, or is
///   damaged.
[[nodiscard]] ClusterModel read_cluster_model(const std::string& path);

/// Reads a saved classifier.
/// @param path The file, or "-" for standard input.
/// @return The model, its columns and its labels. Classes that are numbers or booleans come in the
///   order of their values.
/// @throws Error If the file cannot be read, is no model of this kind and format version, or is
///   damaged.
[[nodiscard]] ClassifierModel read_classifier_model(const std::string& path);

/// Reads clusters from the JSON itself.
/// @param text What to_json() gave.
/// @return The model and its columns.
/// @throws Error If it is no model of this kind and format version, or is damaged.
[[nodiscard]] ClusterModel parse_cluster_model(std::string_view text);

/// Drops column names that were merely numbered from 1, for want of a header.
/// @param columns A model's.
/// @return The same, or none if the first is "1" and the last is their count.
[[nodiscard]] std::vector<std::string> named_columns(std::vector<std::string> columns);

/// Finds the type of a classifier's labels.
/// @param labels One for each class.
/// @return The type that pandas would read them as, unless that made two of them equal: then text.
[[nodiscard]] LabelType type_of_labels(const std::vector<std::string>& labels);

/// Finds each component's share of the total variance.
/// @param pca A fitted model.
/// @return A value from 0 to 1 for each component; 0 if there is no variance.
[[nodiscard]] std::vector<double> variance_ratios(const svd::Pca& pca);

}  // namespace warpcomb::io
WARPCOMB_END_EXPORTS
