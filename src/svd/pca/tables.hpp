// What a device supplies to PCA besides Dense: sums over the columns of a table, and sparse tables.
#pragma once

#include "svd/large/dense.hpp"

namespace warpcomb::svd {

/// Of one column, whose entries x are taken as x * scale - shift.
struct Moments {
  template <class T>
  WARPCOMB_HOST_DEVICE void add(T entry, double scale, double shift) {
    const double size = std::abs(static_cast<double>(entry));
    const double term = entry * scale - shift;
    largest = size > largest ? size : largest;
    sum += term;
    squares += term * term;
  }
  WARPCOMB_HOST_DEVICE void include(const Moments& other) {
    largest = other.largest > largest ? other.largest : largest;
    sum += other.sum;
    squares += other.squares;
  }
  WARPCOMB_HOST_DEVICE void add_zeros(std::uint64_t count, double shift) {
    sum -= static_cast<double>(count) * shift;
    squares += static_cast<double>(count) * shift * shift;
  }

  double largest = 0;  ///< Of |x| itself.
  double sum = 0;
  double squares = 0;
};

/// One of each for every column.
struct Standardisation {
  std::vector<double> scale;
  std::vector<double> shift;
};

/// A feature's entries x are taken as (x * scale - mean) * weight - residue.
struct FeatureFrame {
  const double* scale;
  const double* mean;
  const double* weight;
  const double* residue;
};

/// A SparseMatrix, checked and ready for products.
class Sparse {
 public:
  virtual ~Sparse() = default;

  virtual std::vector<Moments> moments(const Standardisation& how) = 0;
  /// Writes the block that begins at this row and column into `to`, which holds zeros.
  virtual void expand(std::uint64_t row, std::uint64_t column, const Strided<double>& to) = 0;
  /// The matrix, or its transpose, times `v`. Both `v` and `to` are kStripWidth wide, and stored
  /// by rows without gaps.
  virtual void multiply(bool transposes, const double* v, double* to) = 0;
};

/// So many doubles fill a cache line, which is what one entry of a sparse matrix costs anyway; and
/// an AVX-512 vector.
inline constexpr std::uint64_t kStripWidth = 8;

/// With C for the centred `table`, writes C^T C v; or C C^T v, if it `transposes`. Both `v` and
/// `to` are as for Sparse::multiply. It reads the table once, where products of tiles would copy it
/// three times.
void multiply_gram_on_cpu(Threads& threads, const Dense<double>::In& table, const FeatureFrame& how,
                          bool transposes, const double* v, double* to);

/// Writes the upper triangle of C^T C. For a table of floats it may centre and multiply `in_single`
/// precision, and add up only short sums in double.
void gram_on_cpu(Threads& threads, const Dense<double>::In& table, const FeatureFrame& how,
                 bool in_single, const Strided<double>& to);

/// (row - before) weights, with those given column by column.
struct RowMap {
  std::span<const double> before;
  std::span<const double> weights;
  bool in_single;  ///< Whether the precision of a table of floats will do.
};
/// `to` has the table's type, and is stored by rows without gaps.
void map_rows_on_cpu(Threads& threads, const Dense<double>::In& table, const RowMap& map, void* to);

/// The lines of a sparse matrix: its rows, or its columns.
template <class T>
struct Lines {
  explicit Lines(const SparseMatrix<T>& m)
      : count(m.by_columns ? m.columns : m.rows),
        length(m.by_columns ? m.rows : m.columns),
        entries(static_cast<std::int64_t>(m.entries)),
        offsets(m.offsets),
        indices(m.indices),
        values(m.values) {}

  /// Whether the line is within the arrays, and its indices ascend within its length. Of a group,
  /// each member checks every `step`-th entry, from its `rank` on.
  [[nodiscard]] WARPCOMB_HOST_DEVICE bool is_valid(std::uint64_t line, int rank = 0,
                                                   int step = 1) const {
    const std::int64_t begin = offsets[line];
    const std::int64_t end = offsets[line + 1];
    if (begin < 0 || end < begin || end > entries || (line == 0 && begin != 0) ||
        (line + 1 == count && end != entries))
      return false;
    bool ascends = true;
    for (std::int64_t at = begin + rank; at < end; at += step) {
      ascends &= indices[at] > (at == begin ? -1 : indices[at - 1]) &&
                 indices[at] < static_cast<std::int64_t>(length);
    }
    return ascends;
  }

  /// Writes `count` of the line's entries from index `first` on, `stride` apart.
  WARPCOMB_HOST_DEVICE void expand(std::uint64_t line, std::int64_t first, std::int64_t size,
                                   double* to, std::int64_t stride, int rank = 0,
                                   int step = 1) const {
    std::int64_t at = offsets[line];
    for (std::int64_t end = offsets[line + 1]; at < end && first != 0;) {
      const std::int64_t middle = (at + end) / 2;
      indices[middle] < first ? at = middle + 1 : end = middle;
    }
    for (at += rank; at < offsets[line + 1] && indices[at] < first + size; at += step)
      to[(indices[at] - first) * stride] = values[at];
  }

  std::uint64_t count;
  std::uint64_t length;
  std::int64_t entries;
  const std::int64_t* offsets;
  const std::int32_t* indices;
  const T* values;
};

inline Error malformed_sparse() {
  return Error(
      "the sparse matrix is malformed: its offsets must run from 0 to its entries, and the indices "
      "in each line must ascend within its shape");
}

/// The steps on tables of real numbers that are in one device's memory.
class Tables {
 public:
  virtual ~Tables() = default;

  virtual std::vector<Moments> moments(const Dense<double>::In& table,
                                       const Standardisation& how) = 0;
  /// Throws if it is malformed. The result must not outlive this.
  virtual std::unique_ptr<Sparse> prepare(
      const std::variant<SparseMatrix<float>, SparseMatrix<double>>& matrix) = 0;

  /// Whether the two below, for a long table, are quicker than products of tiles in Dense.
  [[nodiscard]] virtual bool has_products(bool in_single) const = 0;
  /// As gram_on_cpu, into zeros. On a GPU the frame has only means.
  virtual void gram(const Dense<double>::In& table, const FeatureFrame& how, bool in_single,
                    const Strided<double>& to) = 0;
  /// As map_rows_on_cpu.
  virtual void map_rows(const Dense<double>::In& table, const RowMap& map, void* to) = 0;
};

std::unique_ptr<Tables> cpu_tables(Context::State& context);
/// The GPU must be current while this is used.
std::unique_ptr<Tables> cuda_tables(Context::State& context, int device);

}  // namespace warpcomb::svd
