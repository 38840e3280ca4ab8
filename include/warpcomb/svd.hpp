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
  bool by_columns = false;
  int device = Bytes::kHost;
};

enum class Method {
  automatic,  ///< The quickest route that keeps the accuracy of the rotations.
  jacobi,     ///< Plain rotations, in a parallel order.
  block,      ///< A QR preconditioner, then rotations of blocks through matrix products.
  reference,  ///< The textbook's loop, in long double on one CPU thread.
};
/// Reads "auto", "jacobi", "block" or "reference".
[[nodiscard]] Method parse_method(std::string_view name);

enum class Vectors {
  none,
  right,  ///< Thin Vh, and no U.
  thin,
  full,
};

/// What becomes of a matrix that holds NaN or infinity.
enum class Errors {
  raise,  ///< The call throws, and names the entry.
  nan,    ///< Its results are NaN, and the other matrices have theirs.
};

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

/// Throws if the options do not suit the shape, or if the results cannot fit in the memory that
/// holds the matrices. It reads no entries, so call it before allocating.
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

struct Report {
  std::uint32_t sweeps = 0;  ///< The most that any matrix needed; 0 if none took rotations.
};

/// A = U diag(s) Vh, with s descending. U and V are orthonormal at any rank, and the largest entry
/// of each v is real and positive; of several that are equal but for rounding, the first is.
template <class T>
WARPCOMB_EXPORT Report decompose(Context& context, const Matrices<T>& matrices,
                                 const Factors<T>& out, const Options& options = {});

struct PcaOptions {
  std::size_t components = 0;  ///< 0 is all.
  double fraction = 0;         ///< If not 0, the fewest components that explain more than this.
  bool standardize = false;    ///< Divide by the population standard deviation, unless it is 0.
  bool whiten = false;         ///< Scores have unit variance, or are 0 if they have none.
  Method method = Method::automatic;
};

/// A fitted model, in host memory.
struct Pca {
  std::uint64_t samples = 0;
  bool whiten = false;
  std::vector<double> mean;
  std::vector<double> scale;               ///< What each centred feature is divided by.
  std::vector<double> components;          ///< A row for each. Its largest entry is positive.
  std::vector<double> explained_variance;  ///< With the divisor samples - 1.
  double total_variance = 0;
  /// What the components leave of that. A fit measures it, if the difference would cancel; a saved
  /// model does not hold it.
  std::optional<double> remaining_variance{};
};

/// Fits one matrix of float or double, whose rows are samples. It is centred in double.
template <class T>
[[nodiscard]] WARPCOMB_EXPORT Pca fit(Context& context, const Matrices<T>& samples,
                                      const PcaOptions& options = {});

/// The same for a sparse matrix, which stays sparse.
template <class T>
[[nodiscard]] WARPCOMB_EXPORT Pca fit_sparse(Context& context, const SparseMatrix<T>& samples,
                                             const PcaOptions& options = {});

/// All that PCA needs of the rows seen so far, in memory that does not grow with them. Rows may
/// come in chunks, and from several processes. It is in host memory.
struct PcaAccumulator {
  /// The rows that a model was fitted to. Throws unless it has kept all its components.
  [[nodiscard]] static PcaAccumulator of(const Pca& model);

  /// Takes a matrix of float or double, with the same columns as before.
  template <class T>
  WARPCOMB_EXPORT void add(Context& context, const Matrices<T>& rows);
  template <class T>
  WARPCOMB_EXPORT void add_sparse(Context& context, const SparseMatrix<T>& rows);
  /// Takes the rows that another has seen.
  void merge(Context& context, const PcaAccumulator& other);
  /// The model of all the rows, as accurate as a fit of them at once.
  [[nodiscard]] Pca fit(Context& context, const PcaOptions& options = {}) const;

  std::uint64_t samples = 0;
  bool is_single = false;      ///< Some rows were floats, whose rounding is no variance.
  std::vector<double> origin;  ///< Near the rows. Subtracting it keeps an offset from cancelling.
  std::vector<double> mean;    ///< Of the rows less the origin.
  /// F, column by column and at most twice as tall as wide: F^T F is the centred rows' scatter
  /// matrix.
  std::vector<double> factor;
};

/// From samples to scores, and back, in C order.
template <class T>
WARPCOMB_EXPORT void transform(Context& context, const Pca& model, const Matrices<T>& samples,
                               Span<T> scores);
template <class T>
WARPCOMB_EXPORT void transform_sparse(Context& context, const Pca& model,
                                      const SparseMatrix<T>& samples, Span<T> scores);
template <class T>
WARPCOMB_EXPORT void inverse_transform(Context& context, const Pca& model,
                                       const Matrices<T>& scores, Span<T> samples);

}  // namespace warpcomb::svd
WARPCOMB_END_EXPORTS
