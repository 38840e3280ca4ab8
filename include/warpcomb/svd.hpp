// Singular value decompositions, and principal components.
//
// T is float, double, std::complex<float> or std::complex<double>. All arrays of one call are in
// the same memory: the host's, or one GPU's. Results repeat from run to run on one device.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "warpcomb/span.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::svd {

/// The real type behind T.
template <class T>
using RealOf = decltype(std::abs(T{}));

/// Borrowed matrices of one shape. Strides count elements, and by default are those of C order.
template <class T>
struct Matrices {
  const T* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t batch = 1;
  std::ptrdiff_t row_stride = static_cast<std::ptrdiff_t>(columns);
  std::ptrdiff_t column_stride = 1;
  std::ptrdiff_t batch_stride = static_cast<std::ptrdiff_t>(rows * columns);
  int device = Bytes::kHost;
};

/// A borrowed matrix of compressed sparse rows (CSR), or columns (CSC). Line i has the entries from
/// offsets[i] to before offsets[i + 1], and their indices ascend.
template <class T>
struct SparseMatrix {
  const T* values = nullptr;
  const std::int32_t* indices = nullptr;
  const std::int64_t* offsets = nullptr;
  std::size_t entries = 0;
  std::size_t rows = 0;
  std::size_t columns = 0;
  bool by_columns = false;  ///< CSC.
  int device = Bytes::kHost;
};

/// Which algorithm runs.
enum class Method {
  automatic,  ///< The quickest route that keeps the accuracy of the rotations.
  jacobi,     ///< Plain rotations, in a parallel order.
  block,      ///< A QR preconditioner, then rotations of blocks through matrix products.
  reference,  ///< The textbook's loop, in long double on one CPU thread.
};

/// Reads a method's name.
/// @param name "auto", "jacobi", "block" or "reference".
/// @return The method.
/// @throws Error If the name is none of these.
[[nodiscard]] Method parse_method(std::string_view name);

/// Which singular vectors are computed.
enum class Vectors {
  none,
  right,  ///< Thin Vh, and no U.
  thin,   ///< A column of U and a row of Vh for each value.
  full,   ///< Square U and Vh.
};

/// What becomes of a matrix that holds NaN or infinity.
enum class Errors {
  raise,  ///< The call throws, and names the entry.
  nan,    ///< Its results are NaN, and the other matrices have theirs.
};

/// The settings of decompose().
struct Options {
  Vectors vectors = Vectors::thin;
  /// Only so many of the largest values; 0 is all. If they are few, the Lanczos method finds them,
  /// until |A* u - s v| is within 1e-8 s for each (1e-5 s in single precision).
  std::size_t rank = 0;
  Method method = Method::automatic;
  Errors errors = Errors::raise;
};

/// The results of one matrix: U is rows by `u_columns`, and Vh is `vh_rows` by columns.
struct Sizes {
  std::size_t u_columns = 0;
  std::size_t values = 0;
  std::size_t vh_rows = 0;
};

/// Gives the sizes of decompose()'s results. It reads no entries, so call it before allocating.
/// @param matrices Only their shape, their number and their device matter.
/// @param options Which vectors, and how many values.
/// @return The sizes for one matrix.
/// @throws Error If there are more than 2^30 - 1 rows or columns; if the rank is above the smaller
///   of those, or comes with full vectors; or if the results cannot fit in the memory that holds
///   the matrices.
template <class T>
[[nodiscard]] WARPCOMB_EXPORT Sizes size_results(const Matrices<T>& matrices,
                                                 const Options& options);

/// Where the results go, each in C order, one matrix after another.
template <class T>
struct Factors {
  Span<T> u;
  Span<RealOf<T>> s;
  Span<T> vh;
};

/// What a decomposition took.
struct Report {
  std::uint32_t sweeps = 0;  ///< The most that any matrix needed; 0 if none took rotations.
};

/// Decomposes each matrix as A = U diag(s) Vh, with s descending. U and V are orthonormal at any
/// rank, and the largest entry of each v is real and positive; of several that are equal but for
/// rounding, the first is.
/// @param context The threads and the device to compute with.
/// @param matrices The batch. It is not changed.
/// @param[out] out For each matrix, the sizes that size_results() gives. A factor that is not asked
///   for is empty.
/// @param options Which vectors, how many values, and the method.
/// @return The number of sweeps.
/// @throws Error As size_results() does; if an array of `out` has another size; or under
///   Errors::raise, if an entry is NaN or infinite.
template <class T>
WARPCOMB_EXPORT Report decompose(Context& context, const Matrices<T>& matrices,
                                 const Factors<T>& out, const Options& options = {});

/// The settings of a PCA. Give `components` or `fraction`, not both.
struct PcaOptions {
  std::size_t components = 0;  ///< 0 is all.
  double fraction = 0;         ///< If not 0, the fewest components that explain more than this.
  bool standardize = false;    ///< Divide by the population standard deviation, unless it is 0.
  bool whiten = false;         ///< Scores have unit variance, or are 0 if they have none.
  Method method = Method::automatic;
};

/// A fitted model, in host memory.
struct Pca {
  std::uint64_t samples = 0;  ///< The number of rows that were fitted.
  bool whiten = false;
  std::vector<double> mean;
  std::vector<double> scale;               ///< What each centred feature is divided by.
  std::vector<double> components;          ///< A row for each. Its largest entry is positive.
  std::vector<double> explained_variance;  ///< With the divisor samples - 1.
  double total_variance = 0;               ///< Of all the features, after any scaling.
  /// What the components leave of that. A fit measures it, if the difference would cancel; a saved
  /// model does not hold it.
  std::optional<double> remaining_variance{};
};

/// Finds the principal components of a matrix. It is centred in double.
/// @param context The threads and the device to compute with.
/// @param samples One matrix of float or double, whose rows are samples.
/// @param options How many components, and the scaling.
/// @return The model.
/// @throws Error Unless there is one matrix, of at least 2 rows and 1 column; if more components
///   are asked for than it has rows or columns; if the fraction is not from 0 to below 1, or comes
///   with a number of components; if an entry is NaN or infinite; or if the variance is beyond the
///   range of double.
template <class T>
[[nodiscard]] WARPCOMB_EXPORT Pca fit(Context& context, const Matrices<T>& samples,
                                      const PcaOptions& options = {});

/// Finds the principal components of a sparse matrix, which stays sparse.
/// @param context The threads and the device to compute with.
/// @param samples Of float or double. Its rows are samples.
/// @param options How many components, and the scaling.
/// @return The model.
/// @throws Error As fit() does, or if the offsets or the indices are not as SparseMatrix describes.
template <class T>
[[nodiscard]] WARPCOMB_EXPORT Pca fit_sparse(Context& context, const SparseMatrix<T>& samples,
                                             const PcaOptions& options = {});

/// All that PCA needs of the rows seen so far, in memory that does not grow with them. Rows may
/// come in chunks, and from several processes. It is in host memory.
struct PcaAccumulator {
  /// Recovers the accumulator of the rows that a model was fitted to.
  /// @param model It must have kept all its components.
  /// @return An accumulator that more rows can join.
  /// @throws Error If the model lacks components, or its sizes disagree.
  [[nodiscard]] static PcaAccumulator of(const Pca& model);

  /// Adds a chunk of rows.
  /// @param context The threads and the device to compute with.
  /// @param rows One matrix of float or double, with the same columns as before. It may have no
  ///   rows.
  /// @throws Error If it is a batch, or has no columns or other ones; if an entry is NaN or
  ///   infinite; or if the rows differ by more than the range of double.
  template <class T>
  WARPCOMB_EXPORT void add(Context& context, const Matrices<T>& rows);

  /// Adds a chunk of sparse rows.
  /// @param context The threads and the device to compute with.
  /// @param rows Of float or double, with the same columns as before.
  /// @throws Error As add() does, or if the offsets or the indices are not as SparseMatrix
  ///   describes.
  template <class T>
  WARPCOMB_EXPORT void add_sparse(Context& context, const SparseMatrix<T>& rows);

  /// Adds the rows that another accumulator has seen.
  /// @param context The threads and the device to compute with.
  /// @param other It may be empty.
  /// @throws Error If it has other columns, or the rows differ by more than the range of double.
  void merge(Context& context, const PcaAccumulator& other);

  /// Finds the principal components of the rows so far.
  /// @param context The threads and the device to compute with.
  /// @param options How many components, and the scaling.
  /// @return The model of all the rows, as accurate as a fit of them at once.
  /// @throws Error If there are fewer than 2 rows, or for the options and variances that svd::fit()
  ///   refuses.
  [[nodiscard]] Pca fit(Context& context, const PcaOptions& options = {}) const;

  std::uint64_t samples = 0;
  bool is_single = false;      ///< Some rows were floats, whose rounding is no variance.
  std::vector<double> origin;  ///< Near the rows. Subtracting it keeps an offset from cancelling.
  std::vector<double> mean;    ///< Of the rows less the origin.
  /// F, column by column and at most twice as tall as wide: F^T F is the centred rows' scatter
  /// matrix.
  std::vector<double> factor;
};

/// Projects samples on a model's components.
/// @param context The threads and the device to compute with.
/// @param model A fitted PCA.
/// @param samples One matrix of float or double, with the model's columns.
/// @param[out] scores A row for each sample and a column for each component, in C order.
/// @throws Error If a size differs from these, the model's sizes disagree, or an entry is NaN or
///   infinite.
template <class T>
WARPCOMB_EXPORT void transform(Context& context, const Pca& model, const Matrices<T>& samples,
                               Span<T> scores);

/// Projects sparse samples on a model's components.
/// @param context The threads and the device to compute with.
/// @param model A fitted PCA.
/// @param samples Of float or double, with the model's columns.
/// @param[out] scores A row for each sample and a column for each component, in C order.
/// @throws Error As transform() does, or if the offsets or the indices are not as SparseMatrix
///   describes.
template <class T>
WARPCOMB_EXPORT void transform_sparse(Context& context, const Pca& model,
                                      const SparseMatrix<T>& samples, Span<T> scores);

/// Takes scores back to samples.
/// @param context The threads and the device to compute with.
/// @param model A fitted PCA.
/// @param scores One matrix of float or double, with a column for each component.
/// @param[out] samples A row for each row of scores, with the model's columns, in C order.
/// @throws Error If a size differs from these, the model's sizes disagree, or a score is NaN or
///   infinite.
template <class T>
WARPCOMB_EXPORT void inverse_transform(Context& context, const Pca& model,
                                       const Matrices<T>& scores, Span<T> samples);

}  // namespace warpcomb::svd
WARPCOMB_END_EXPORTS
