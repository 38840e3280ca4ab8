// Kernel fuzzy c-means, and classification by the nearest prototype.
//
// T is float or double. Results repeat from run to run on one device, with any number of threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "warpcomb/span.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::cluster {

/// A format of 16 bits.
enum class Half { float16, bfloat16 };

/// Borrowed rows, in host memory or in that of one GPU. Strides count elements. With a precomputed
/// kernel, a row holds its kernel values with each of the rows that are, or were, fitted.
template <class T>
struct Points {
  const T* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::ptrdiff_t row_stride = static_cast<std::ptrdiff_t>(columns);
  std::ptrdiff_t column_stride = 1;
  int device = Bytes::kHost;
  const T* weights = nullptr;  ///< One for each row, in the same memory. Null weighs each 1.
  /// K(x, x) for each row, likewise. `assign` needs it for the memberships of a precomputed
  /// kernel, unless all the fitted rows had the same.
  const T* diagonal = nullptr;

  /// In place of `data`: values of 16 bits, which are widened to T a piece at a time.
  const std::uint16_t* halves = nullptr;
  Half half = Half::float16;
  /// For sparse rows in host memory (CSR), which have no strides: row i has the entries of `data`
  /// from offsets[i] to offsets[i + 1], in the columns that `indices` gives in rising order.
  const std::int64_t* offsets = nullptr;
  const std::int32_t* indices = nullptr;
};

/// The measure of likeness between two rows.
enum class Kernel {
  gaussian,    ///< exp(-gamma |x - y|^2)
  polynomial,  ///< (gamma x.y + constant)^degree
  linear,      ///< x.y, which gives plain fuzzy c-means.
  precomputed,
  /// A Gaussian between near neighbours alone, whose width follows their density.
  neighbours,
  /// The neighbours' kernel in feature space, unless a gamma or a start is given; else the
  /// Gaussian.
  automatic,
};

/// Where the prototypes lie.
enum class Space {
  automatic,  ///< The input space, if the kernel is Gaussian or linear.
  input,
  feature,
};

/// Which implementation runs.
enum class Method {
  automatic,
  reference,  ///< The textbook's equations, in long double on the CPU.
};

/// Reads a kernel's name.
/// @param name "auto", "gaussian", "neighbours", "polynomial", "linear" or "precomputed".
/// @return The kernel.
/// @throws Error If the name is none of these.
[[nodiscard]] Kernel parse_kernel(std::string_view name);

/// Reads a space's name.
/// @param name "auto", "input" or "feature".
/// @return The space.
/// @throws Error If the name is none of these.
[[nodiscard]] Space parse_space(std::string_view name);

/// Reads a method's name.
/// @param name "auto" or "reference".
/// @return The method.
/// @throws Error If the name is none of these.
[[nodiscard]] Method parse_method(std::string_view name);

/// Names a kernel.
/// @param kernel Any of them.
/// @return The name that parse_kernel() reads.
[[nodiscard]] std::string_view name_of(Kernel kernel);

/// The settings of a fit.
struct Options {
  /// Checks the options. A fit calls it.
  /// @throws Error If one is out of range, or they do not suit each other.
  void check() const;

  std::uint32_t clusters = 2;  ///< Up to 65,536, or 1,000 in feature space.
  /// If not 0, each count from `clusters` to this is fitted, and the best silhouette wins,
  /// first among the separated fits, then among those that did not collapse.
  std::uint32_t most_clusters = 0;
  /// Above 1. By default 1.2, or 1.1 in feature space, and then lower while the fit collapses.
  std::optional<double> fuzziness{};
  Kernel kernel = Kernel::automatic;
  Space space = Space::automatic;
  std::optional<double>
      gamma{};  ///< By default 0.5, or 2 in feature space, over the variance; far rows can move it.
  std::uint32_t degree = 3;  ///< Of the polynomial kernel, from 1 to 64.
  double constant = 1;       ///< Of the polynomial kernel; 0 or more.
  /// Divide by the population standard deviation, unless a column is constant but for rounding.
  bool standardize = false;
  /// The most Nystrom landmarks in feature space; 0 is exact. By default the fit is exact up to
  /// 20,000 rows, and has 1,000 above. Those of the neighbours' kernel are the rows in its graph,
  /// by default up to 20,000.
  std::optional<std::uint32_t> landmarks{};
  /// By default 10 in feature space. In input space it is from 1 to 10: more where they are cheap.
  std::optional<std::uint32_t> restarts{};
  std::uint32_t max_iterations = 1000;
  /// The last step's size: that of the centres against the clusters' radius, or in feature space
  /// that of the memberships, as a root mean square. With 0, every iteration runs, and none is
  /// accelerated. The default is 1e-5; but without a given start, a large fit in input space also
  /// ends when its objective has all but stopped falling.
  std::optional<double> tolerance{};
  std::uint64_t seed = 0;
  /// In place of the search for a start: a row for each cluster, or a cluster for each row.
  std::vector<double> start_centres{};
  std::vector<std::int32_t> start_labels{};
  Method method = Method::automatic;
};

/// Fitted prototypes and their kernel, in host memory. Rows are in the data's own units and in C
/// order.
struct Model {
  /// Checks the model.
  /// @throws Error If the parts disagree in size, or a number is out of range or not finite.
  void check() const;

  /// @return Whether the prototypes lie in feature space.
  [[nodiscard]] bool in_feature_space() const { return !spreads.empty(); }
  /// @return The number of columns that a point must have.
  [[nodiscard]] std::size_t columns() const;
  /// @return The number of prototypes.
  [[nodiscard]] std::size_t prototypes() const;
  /// @return The number of clusters, or of classes.
  [[nodiscard]] std::size_t groups() const { return classes != 0 ? classes : prototypes(); }

  Kernel kernel = Kernel::gaussian;
  double fuzziness = 0;
  double gamma = 0;
  std::uint32_t degree = 3;
  double constant = 1;
  std::vector<double> mean;  ///< The kernel sees (x - mean) / scale.
  std::vector<double> scale;
  double reach = 0;  ///< The most by which a fitted value, so scaled, differs from its mean.
  /// The prototypes; or in feature space, the means of the clusters' rows.
  std::vector<double> centres;
  /// In feature space a prototype is the sum of these rows' images, times its column of
  /// `coefficients`. Of a precomputed kernel, this is the diagonal. With the neighbours' kernel,
  /// `coefficients` holds each anchor's squared distances to the prototypes, and `spreads` is 0.
  std::vector<double> anchors;
  std::vector<double> coefficients;
  std::vector<double> spreads;  ///< Half the weighted sum of the distances between the anchors.
  std::uint32_t classes = 0;    ///< 0 unless it is a classifier.
  std::vector<std::int32_t> owners;  ///< The class of each prototype, in a classifier.
  /// With the neighbours' kernel the anchors may be sparse. Then `anchors` has only their entries,
  /// and these are as the offsets and the indices of Points. Otherwise they are empty.
  std::vector<std::int64_t> anchor_offsets{};
  std::vector<std::int32_t> anchor_columns{};
};

/// How well a fit went. With the neighbours' kernel and more rows than landmarks, the objective and
/// the indices are estimated from the landmarks.
struct Quality {
  std::uint32_t clusters = 0;
  double fuzziness = 0;
  std::uint32_t iterations = 0;
  bool converged = false;
  /// Some cluster has no rows, or its rows belong nearly as much to another.
  bool collapsed = false;
  bool lowered = false;  ///< The default fuzziness was too high.
  /// In feature space: hardly any near neighbours lie in different clusters. In a range with the
  /// neighbours' kernel, one more cluster must also part many more.
  bool separated = false;
  double objective = 0;  ///< The sum of weight * u^m * distance.
  double inertia = 0;    ///< The sum of weight * squared distance to the nearest, as in Assignment.
  double partition_coefficient = 0;  ///< From 1 / clusters to 1; higher is crisper.
  double xie_beni = 0;               ///< Lower is better.
  std::optional<double> silhouette;  ///< In a range: the fuzzy one, from -1 to 1; higher is better.
};

/// The result of a fit.
struct Fit {
  Model model;
  Quality quality;
  std::vector<Quality> compared;  ///< For each count that was tried, or for each class.
  /// In input space: the weight of the rows that each centre stands for, by the sample.
  std::vector<double> masses{};
};

/// Where the results for each point go. They are in the memory of the points, and each may be
/// empty.
template <class T>
struct Assignment {
  Span<std::int32_t> labels{};  ///< The group of the nearest prototype; of equal ones, the first.
  Span<T> memberships{};        ///< A row for each point, and a column for each group.
  /// If this has N columns, so has `memberships`: they hold each point's N likeliest groups and its
  /// memberships of those, the largest first.
  Span<std::int32_t> top{};
  /// A row for each point, and a column for each prototype: the Euclidean distance of the scaled
  /// values, or the distance in feature space.
  Span<T> distances{};
};

/// Clusters points by kernel fuzzy c-means. Unless a start is given, or the kernel precomputed, the
/// clusters are in the order of their centres.
/// @param context The threads and the device to compute with.
/// @param points At least 1 row and 1 column. A precomputed kernel is square.
/// @param options The number of clusters, the kernel, and any start.
/// @param[out] out Gets what assign() would give it, which saves a pass; in a range, only labels.
/// @return The model and its quality.
/// @throws Error As Options::check() does; if the points, the start or `out` have a wrong size; if
///   a value or a weight is not finite, a weight is negative or all are 0; if sparse rows are
///   malformed; if a precomputed matrix is no kernel; or if there are fewer distinct rows than
///   clusters.
template <class T>
[[nodiscard]] WARPCOMB_EXPORT Fit fit(Context& context, const Points<T>& points,
                                      const Options& options = {}, const Assignment<T>& out = {});

/// Carries a fit in input space on to a further batch of rows, which moves the centres by its share
/// of their mass. A new group takes the place of the centre that is least missed. A default gamma
/// and fuzziness follow the rows.
/// @param context The threads and the device to compute with.
/// @param former The fit so far. An empty one begins a fit, even with fewer distinct rows than
///   clusters; a model without masses counts as much as the batch.
/// @param batch At least 1 row, with the columns of the earlier ones.
/// @param options After the first batch, only the seed, the method, the fuzziness and gamma count.
/// @param[out] out Gets what assign() would give it, for the batch.
/// @return The new fit. Its quality is that of the batch.
/// @throws Error For feature space, a range of counts or a classifier; if `former` is unsound or
///   has other columns; or for the points and outputs that fit() refuses.
template <class T>
[[nodiscard]] WARPCOMB_EXPORT Fit partial_fit(Context& context, const Fit& former,
                                              const Points<T>& batch, const Options& options = {},
                                              const Assignment<T>& out = {});

/// Bytes that only one version of this library understands.
using Message = std::string;

/// Rows that lie in other processes, in order. Each shard has at least one.
struct Shards {
  std::vector<std::size_t> rows;
  std::size_t columns = 0;
  bool has_weights = false;
  /// Takes a request for each shard, and returns what `answer` makes of each.
  std::function<std::vector<Message>(const std::vector<Message>&)> ask;
};

/// Fits all the shards' rows together, in input space. After a sample, only sums travel.
/// @param context The threads and the device to compute with.
/// @param shards Their sizes, and the way to ask them. Each replies through answer(), with the same
///   T.
/// @param options As for a fit of points.
/// @return The model and its quality.
/// @throws Error If a shard has no rows; for feature space, starting labels or Method::reference;
///   or as a fit of points does.
template <class T>
[[nodiscard]] WARPCOMB_EXPORT Fit fit(Context& context, const Shards& shards,
                                      const Options& options = {});

/// Does one shard's part of a step in a fit of Shards.
/// @param context The threads and the device to compute with.
/// @param points The shard's rows, the same at every request.
/// @param request What Shards::ask was given for this shard.
/// @return The shard's reply. That to an empty request is empty.
/// @throws Error If sparse rows are malformed, or the request is for rows that the shard lacks.
template <class T>
[[nodiscard]] WARPCOMB_EXPORT Message answer(Context& context, const Points<T>& points,
                                             const Message& request);

/// Fits a classifier, with prototypes for each class.
/// @param context The threads and the device to compute with.
/// @param points The rows to learn from.
/// @param labels The class of each row, counted from 0, in host memory.
/// @param options Each class gets `clusters` prototypes, or one for each of its distinct rows if
///   those are fewer. It starts from those `start_centres`, if any, that `start_labels` gives to
///   it.
/// @return The classifier. Fit::quality has the sum of the classes' objectives, and the worst of
///   their fuzziness, iterations, convergence and collapse.
/// @throws Error For feature space or a range of counts; if the labels or the start have a wrong
///   size, or a label is out of range; or for the options and values that fit() refuses.
template <class T>
[[nodiscard]] WARPCOMB_EXPORT Fit fit_classes(Context& context, const Points<T>& points,
                                              std::span<const std::int32_t> labels,
                                              const Options& options);

/// Assigns points to a model's clusters or classes. A class's membership follows from the distance
/// of its nearest prototype.
/// @param context The threads and the device to compute with.
/// @param model Of clusters, or a classifier.
/// @param points With Model::columns() columns. There may be no rows.
/// @param[out] out The labels, the memberships and the distances that are wanted.
/// @param method Which implementation runs.
/// @return The objective, or NaN if that lacks Points::diagonal.
/// @throws Error As Model::check() does; if the points or `out` have a wrong size; for the values
///   and weights that fit() refuses; or if memberships or distances need Points::diagonal, and it
///   is null.
template <class T>
WARPCOMB_EXPORT double assign(Context& context, const Model& model, const Points<T>& points,
                              const Assignment<T>& out, Method method = Method::automatic);

}  // namespace warpcomb::cluster
WARPCOMB_END_EXPORTS
