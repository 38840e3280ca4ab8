// The caller's rows, dense or sparse, as one device reads them: a tile at a time, so that they are
// never made dense or copied whole.
#pragma once

#include "svd/engine.hpp"
#include "svd/pca/tables.hpp"

namespace warpcomb::svd {

using AnySamples =
    std::variant<Matrices<float>, Matrices<double>, SparseMatrix<float>, SparseMatrix<double>>;

/// The sizes of any samples, and the memory that they are in.
struct Outline {
  explicit Outline(const AnySamples& samples);

  std::uint64_t rows = 0;
  std::uint64_t columns = 0;
  std::uint64_t entries = 0;  ///< That are stored.
  std::uint64_t bytes = 0;
  int device = Bytes::kHost;
  bool is_single = false;
  bool is_sparse = false;
};

class Samples : public Outline {
 public:
  /// For work on `worker`. If that is a GPU, samples in host memory are copied to it.
  Samples(Context::State& context, const AnySamples& samples, int worker);

  [[nodiscard]] Dense<double>& dense() const { return *dense_; }

  std::vector<Moments> moments(const Standardisation& how);
  /// A value for each column that is about its mean, unless its entries are very uneven.
  std::vector<double> guess_means();
  /// Throws, naming an entry, unless all are finite.
  void check_finite();

  /// A matrix to read into, stored as reading is quickest.
  Matrix<double> make_tile(std::uint64_t height, std::uint64_t width);
  /// Fills `to` from this row and column on. The mapping's lists begin at that column.
  void read(std::uint64_t row, std::uint64_t column, const Strided<double>& to,
            const Mapping& mapping);
  /// How many lines of this length a tile should have.
  [[nodiscard]] std::uint64_t tile_lines(std::uint64_t length) const;

  /// The sparse matrix, or its transpose, times `v`.
  Matrix<double> multiply_sparse(bool transposes, const Strided<double>& v);
  /// As multiply_gram_on_cpu, for dense samples on the CPU, and any `v`.
  Matrix<double> multiply_gram(const FeatureFrame& how, bool transposes, const Strided<double>& v);
  /// Whether Tables::gram and Tables::map_rows suit them; and those two.
  [[nodiscard]] bool suits_panels(bool in_single) const;
  Matrix<double> gram(const FeatureFrame& how, bool in_single);
  void map_rows(const RowMap& map, void* to) { tables_->map_rows(matrix_, map, to); }

 private:
  /// Calls multiply(in, out) for each kStripWidth columns of `v`, stored by rows.
  Matrix<double> by_strips(const Strided<double>& v, std::uint64_t height,
                           const std::function<void(const double*, double*)>& multiply);
  template <class T>
  void take(Context::State& context, const Matrices<T>& given);
  template <class T>
  void take(Context::State& context, SparseMatrix<T> given);
  template <class U>
  const U* place(const U* values, std::size_t count);

  Threads& threads_;
  std::unique_ptr<Engine<double>> engine_;
  std::unique_ptr<Dense<double>> dense_;
  std::unique_ptr<Tables> tables_;
  std::vector<std::shared_ptr<void>> placed_;
  Dense<double>::In matrix_;
  std::unique_ptr<Sparse> sparse_;
  bool is_by_rows_ = false;
};

}  // namespace warpcomb::svd
