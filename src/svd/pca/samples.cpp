#include "svd/pca/samples.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "svd/checks.hpp"
#include "svd/tuning.hpp"

namespace warpcomb::svd {

Outline::Outline(const AnySamples& samples) {
  std::visit(
      [this]<class M>(const M& m) {
        rows = m.rows;
        columns = m.columns;
        device = m.device;
        check_extent(rows, columns);
        if constexpr (requires { m.batch; }) {
          if (m.batch != 1) throw Error(fmt::format("PCA takes one matrix, not {}", m.batch));
          entries = rows * columns;
          bytes = entries * sizeof *m.data;
          is_single = sizeof *m.data == sizeof(float);
        } else {
          entries = m.entries;
          bytes = entries * (sizeof *m.values + sizeof *m.indices);
          is_single = sizeof *m.values == sizeof(float);
          is_sparse = true;
        }
      },
      samples);
}

Samples::Samples(Context::State& context, const AnySamples& samples, int worker)
    : Outline(samples),
      threads_(context.threads),
      engine_(engine_for<double>(context, worker)),
      dense_(engine_->dense()),
      tables_(worker == Bytes::kHost ? cpu_tables(context) : cuda_tables(context, worker)) {
  std::visit([&](const auto& given) { take(context, given); }, samples);
  is_by_rows_ &= worker == Bytes::kHost;  // A GPU's copy transposes at no cost.
}

template <class U>
const U* Samples::place(const U* values, std::size_t count) {
  if (device == engine_->device()) return values;
  void* placed = placed_.emplace_back(engine_->allocate(count * sizeof(U))).get();
  engine_->send(values, count * sizeof(U), placed);
  return static_cast<const U*>(placed);
}

template <class T>
void Samples::take(Context::State& context, const Matrices<T>& given) {
  Strided<const T> m = first_of(given);
  is_by_rows_ = std::abs(m.column_stride) < std::abs(m.row_stride);
  if (device != engine_->device()) {
    std::vector<T> packed;
    if (!m.is_packed()) {
      packed.resize(entries);
      const Strided<T> to{packed.data(), rows, columns, static_cast<std::int64_t>(columns), 1};
      cpu_engine<T>(context)->dense()->copy(m, to, {});
      m = to.read_only();
    }
    m.data = place(m.data, entries);
  }
  matrix_ = m;
}

template <class T>
void Samples::take(Context::State& /*context*/, SparseMatrix<T> given) {
  is_by_rows_ = !given.by_columns;
  given.offsets = place(given.offsets, Lines(given).count + 1);
  given.indices = place(given.indices, entries);
  given.values = place(given.values, entries);
  sparse_ = tables_->prepare(given);
}

std::vector<Moments> Samples::moments(const Standardisation& how) {
  return sparse_ ? sparse_->moments(how) : tables_->moments(matrix_, how);
}

std::vector<double> Samples::guess_means() {
  constexpr std::uint64_t kFew = 64;
  if (sparse_) return std::vector<double>(columns);
  const std::uint64_t count = std::min(kFew, ceil_div<std::uint64_t>(rows, 8));
  // Less the first row, a constant column's terms are all zero.
  Standardisation how{std::vector<double>(columns, 1),
                      dense_->fetch(dense_->copy_of(matrix_, 1, columns))};
  const std::vector<Moments> few = std::visit(
      [&](auto m) {
        m.row_stride *= static_cast<std::int64_t>(rows / count);
        m.rows = count;
        return tables_->moments(m, how);
      },
      matrix_);
  for (std::size_t j = 0; j < columns; ++j) how.shift[j] += few[j].sum / static_cast<double>(count);
  return how.shift;
}

void Samples::check_finite() {
  if (!sparse_)
    return std::visit([&](const auto& m) { svd::check_finite(*dense_, m, ""); }, matrix_);
  // Scaled by 0, only what is not finite leaves a trace.
  const std::vector<Moments> all =
      moments({std::vector<double>(columns), std::vector<double>(columns)});
  const auto column = static_cast<std::uint64_t>(
      std::ranges::find_if(all, [](const Moments& m) { return m.sum != 0; }) - all.begin());
  if (column == columns) return;
  const Matrix<double> entries_of_column = dense_->make(rows, 1);
  read(0, column, entries_of_column, {});
  svd::check_finite(*dense_, entries_of_column.read_only(), "", column);
}

Matrix<double> Samples::make_tile(std::uint64_t height, std::uint64_t width) {
  if (!is_by_rows_) return dense_->make(height, width);
  const Matrix<double> transposed = dense_->make(width, height);
  return {transposed.adjoint(), transposed.owner};
}

void Samples::read(std::uint64_t row, std::uint64_t column, const Strided<double>& to,
                   const Mapping& mapping) {
  if (!sparse_) {
    return std::visit(
        [&](const auto& m) {
          dense_->copy(m.block(row, column, to.rows, to.columns), to, mapping);
        },
        matrix_);
  }
  dense_->fill(to.conjugated ? to.adjoint() : to, 0, 0);
  sparse_->expand(row, column, to);
  dense_->copy(to.read_only(), to, mapping);
}

std::uint64_t Samples::tile_lines(std::uint64_t length) const {
  return tuning::tile_lines(length, engine_->device() != Bytes::kHost);
}

Matrix<double> Samples::multiply_sparse(bool transposes, const Strided<double>& v) {
  return by_strips(v, transposes ? columns : rows,
                   [&](const double* in, double* out) { sparse_->multiply(transposes, in, out); });
}

Matrix<double> Samples::multiply_gram(const FeatureFrame& how, bool transposes,
                                      const Strided<double>& v) {
  return by_strips(v, v.rows, [&](const double* in, double* out) {
    multiply_gram_on_cpu(threads_, matrix_, how, transposes, in, out);
  });
}

bool Samples::suits_panels(bool in_single) const {
  return !sparse_ && tables_->has_products(in_single && is_single) &&
         rows >= tuning::kMinPanelRows && columns <= tuning::kMaxPanelColumns;
}

Matrix<double> Samples::gram(const FeatureFrame& how, bool in_single) {
  const Matrix<double> sum = dense_->make(columns, columns);
  dense_->fill(sum, 0, 0);
  tables_->gram(matrix_, how, in_single, sum);
  return sum;
}

Matrix<double> Samples::by_strips(const Strided<double>& v, std::uint64_t height,
                                  const std::function<void(const double*, double*)>& multiply) {
  const Matrix<double> result = dense_->make(height, v.columns);
  const Matrix<double> in = dense_->make(kStripWidth, v.rows);
  const Matrix<double> out = dense_->make(kStripWidth, result.rows);
  engine_->fill(in.data, kStripWidth * v.rows * sizeof(double), 0);
  for (std::uint64_t first = 0; first < v.columns; first += kStripWidth) {
    const std::uint64_t count = std::min(kStripWidth, v.columns - first);
    dense_->copy(v.block(0, first, v.rows, count).read_only(), in.adjoint().first_columns(count),
                 {});
    multiply(in.data, out.data);
    dense_->copy(out.adjoint().read_only(), result.block(0, first, result.rows, count), {});
  }
  return result;
}

}  // namespace warpcomb::svd
