// Tables on a GPU. No sum is atomic, so results repeat. A sparse matrix is therefore kept both by
// rows and by columns, and every product gathers.
#include <cub/device/device_radix_sort.cuh>

#include "core/cuda/gpu.hpp"
#include "svd/cuda/reduce.cuh"
#include "svd/cuda/single_products.hpp"

namespace warpcomb::svd {
namespace {

using cuda::OneWarp;

constexpr unsigned kTableThreads = 256;
constexpr unsigned kTableWarps = kTableThreads / kWarp;

__device__ std::uint64_t thread_index() {
  return std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

unsigned blocks_for(std::uint64_t threads) {
  return static_cast<unsigned>(
      ceil_div<std::uint64_t>(std::max<std::uint64_t>(threads, 1), kTableThreads));
}

__device__ Moments over_warp(Moments own) {
  return {reduce_warp(own.largest, [](double a, double b) { return fmax(a, b); }),
          OneWarp::sum(own.sum), OneWarp::sum(own.squares)};
}

/// Of `parts` for each column, part p takes the rows p, p + parts and so on. Neighbouring threads
/// take neighbouring entries.
template <class T>
__global__ void measure_parts(const Strided<const T> m, const double* scale, const double* shift,
                              std::uint64_t parts, Moments* to) {
  const std::uint64_t index = thread_index();
  if (index >= parts * m.columns) return;
  const bool by_rows = llabs(m.column_stride) < llabs(m.row_stride);
  const std::uint64_t j = by_rows ? index % m.columns : index / parts;
  const std::uint64_t part = by_rows ? index / m.columns : index % parts;
  const double own_scale = scale[j];
  const double own_shift = shift[j];
  Moments own;
#pragma unroll 8
  for (std::uint64_t i = part; i < m.rows; i += parts)
    own.add(__ldg(m.address(i, j)), own_scale, own_shift);
  to[j * parts + part] = own;
}

/// A warp for each column.
__global__ void add_parts(const Moments* parts, std::uint64_t count, std::uint64_t columns,
                          Moments* to) {
  const std::uint64_t j = thread_index() / kWarp;
  if (j >= columns) return;
  Moments own;
  for (std::uint64_t part = OneWarp::thread_rank(); part < count; part += kWarp)
    own.include(parts[j * count + part]);
  own = over_warp(own);
  if (OneWarp::thread_rank() == 0) to[j] = own;
}

// The kernels on sparse lines have a warp for each.

/// Numbers each entry, and notes its line.
template <class T>
__global__ void survey_lines(const Lines<T> m, std::int32_t* line_of, std::uint32_t* numbers,
                             int* is_malformed) {
  const std::uint64_t line = thread_index() / kWarp;
  if (line >= m.count) return;
  if (!m.is_valid(line, OneWarp::thread_rank(), kWarp)) {
    *is_malformed = 1;
    return;
  }
  for (std::int64_t at = m.offsets[line] + OneWarp::thread_rank(); at < m.offsets[line + 1];
       at += kWarp) {
    line_of[at] = static_cast<std::int32_t>(line);
    numbers[at] = static_cast<std::uint32_t>(at);
  }
}

/// `order` has the entries' numbers by ascending index, and `sorted` those indices. A thread makes
/// one entry of the transpose, and one of its offsets.
template <class T>
__global__ void transpose_lines(const Lines<T> m, const std::int32_t* line_of,
                                const std::uint32_t* order, const std::int32_t* sorted,
                                std::int64_t* offsets, std::int32_t* indices, T* values) {
  const auto at = static_cast<std::int64_t>(thread_index());
  if (at < m.entries) {
    indices[at] = line_of[order[at]];
    values[at] = m.values[order[at]];
  }
  if (at > static_cast<std::int64_t>(m.length)) return;
  std::int64_t begin = 0;
  for (std::int64_t end = m.entries; begin < end;) {
    const std::int64_t middle = (begin + end) / 2;
    sorted[middle] < at ? begin = middle + 1 : end = middle;
  }
  offsets[at] = begin;
}

template <class T>
__global__ void measure_lines(const Lines<T> m, const double* scale, const double* shift,
                              Moments* to) {
  const std::uint64_t line = thread_index() / kWarp;
  if (line >= m.count) return;
  Moments own;
  for (std::int64_t at = m.offsets[line] + OneWarp::thread_rank(); at < m.offsets[line + 1];
       at += kWarp)
    own.add(m.values[at], scale[line], shift[line]);
  own = over_warp(own);
  own.add_zeros(m.length - static_cast<std::uint64_t>(m.offsets[line + 1] - m.offsets[line]),
                shift[line]);
  if (OneWarp::thread_rank() == 0) to[line] = own;
}

template <class T>
__global__ void expand_lines(const Lines<T> m, std::uint64_t row, std::int64_t column,
                             const Strided<double> to) {
  const std::uint64_t i = thread_index() / kWarp;
  if (i < to.rows)
    m.expand(row + i, column, to.columns, to.address(i, 0), to.column_stride,
             OneWarp::thread_rank(), kWarp);
}

/// kStripWidth lanes share an entry. A line has a warp, or if some are long, a thread block.
template <class T, unsigned kThreads>
__global__ void gather_lines(const Lines<T> m, const double* __restrict__ v, double* to) {
  __shared__ double parts[kTableWarps][kStripWidth];
  const std::uint64_t line = thread_index() / kThreads;
  if (line >= m.count) return;
  const unsigned rank = threadIdx.x % kThreads;
  const unsigned k = rank % kStripWidth;
  const std::int64_t end = m.offsets[line + 1];
  double sum = 0;
#pragma unroll 4
  for (std::int64_t at = m.offsets[line] + rank / kStripWidth; at < end;
       at += kThreads / kStripWidth)
    sum += __ldg(m.values + at) * v[__ldg(m.indices + at) * kStripWidth + k];
  for (unsigned half = kWarp / 2; half >= kStripWidth; half /= 2)
    sum += __shfl_xor_sync(~0U, sum, half);
  if constexpr (kThreads > kWarp) {
    if (rank % kWarp < kStripWidth) parts[rank / kWarp][k] = sum;
    __syncthreads();
    for (unsigned warp = 1; warp < kTableWarps; ++warp) sum += parts[warp][k];
  }
  if (rank < kStripWidth) to[line * kStripWidth + k] = sum;
}

/// Runs measure(scale, shift, memory for the result), and fetches that.
template <class Measure>
std::vector<Moments> moments_by(Gpu& gpu, const Standardisation& how, const Measure& measure) {
  const std::size_t n = how.scale.size();
  const Array<double> lists = gpu.make<double>(2 * n);
  const Array<Moments> placed = gpu.make<Moments>(n);
  gpu.transfer(how.scale.data(), n * sizeof(double), lists.get());
  gpu.transfer(how.shift.data(), n * sizeof(double), lists.get() + n);
  measure(lists.get(), lists.get() + n, placed.get());
  check_launch();
  std::vector<Moments> all(n);
  gpu.transfer(placed.get(), n * sizeof(Moments), all.data());
  return all;
}

template <class T>
class GpuSparse final : public Sparse {
 public:
  GpuSparse(Gpu& gpu, const SparseMatrix<T>& matrix) : gpu_(gpu), rows_(matrix), columns_(matrix) {
    if (matrix.entries > INT32_MAX)
      throw Error("on a GPU a sparse matrix may have 2147483647 entries", Error::Kind::device);
    transpose(matrix.by_columns ? rows_ : columns_);
  }

  std::vector<Moments> moments(const Standardisation& how) override {
    return moments_by(gpu_, how, [&](const double* scale, const double* shift, Moments* to) {
      measure_lines<<<blocks_for(columns_.count * kWarp), kTableThreads, 0, gpu_.stream()>>>(
          columns_, scale, shift, to);
      check_launch();
    });
  }

  void expand(std::uint64_t row, std::uint64_t column, const Strided<double>& to) override {
    expand_lines<<<blocks_for(to.rows * kWarp), kTableThreads, 0, gpu_.stream()>>>(rows_, row,
                                                                                   column, to);
    check_launch();
  }

  void multiply(bool transposes, const double* v, double* to) override {
    constexpr std::uint64_t kLongLine = 128;
    const Lines<T>& m = transposes ? columns_ : rows_;
    // Features are far more uneven in length than samples are.
    if (static_cast<std::uint64_t>(m.entries) * (transposes ? 8 : 1) > kLongLine * m.count)
      gather_lines<T, kTableThreads>
          <<<blocks_for(m.count * kTableThreads), kTableThreads, 0, gpu_.stream()>>>(m, v, to);
    else
      gather_lines<T, kWarp>
          <<<blocks_for(m.count * kWarp), kTableThreads, 0, gpu_.stream()>>>(m, v, to);
    check_launch();
  }

 private:
  /// Checks the lines, and replaces them with those of the transpose, by a stable sort.
  void transpose(Lines<T>& m) {
    const auto entries = static_cast<std::size_t>(m.entries);
    cudaStream_t stream = gpu_.stream();
    const auto line_of = gpu_.make<std::int32_t>(entries);
    const auto numbers = gpu_.make<std::uint32_t>(2 * entries);
    const auto sorted = gpu_.make<std::int32_t>(entries);
    const auto fault = gpu_.make<int>(1);
    int is_malformed = 0;
    gpu_.transfer(&is_malformed, sizeof is_malformed, fault.get());
    survey_lines<<<blocks_for(m.count * kWarp), kTableThreads, 0, stream>>>(
        m, line_of.get(), numbers.get(), fault.get());
    check_launch();
    gpu_.transfer(fault.get(), sizeof is_malformed, &is_malformed);
    if (is_malformed != 0) throw malformed_sparse();

    std::size_t bytes = 0;
    const auto sort = [&](void* room) {
      check(cub::DeviceRadixSort::SortPairs(room, bytes, m.indices, sorted.get(), numbers.get(),
                                            numbers.get() + entries, static_cast<int>(entries), 0,
                                            32, stream),
            "to sort");
    };
    sort(nullptr);
    sort(gpu_.allocate(bytes).get());
    offsets_ = gpu_.make<std::int64_t>(m.length + 1);
    indices_ = gpu_.make<std::int32_t>(entries);
    values_ = gpu_.make<T>(entries);
    transpose_lines<<<blocks_for(std::max(entries, m.length + 1)), kTableThreads, 0, stream>>>(
        m, line_of.get(), numbers.get() + entries, sorted.get(), offsets_.get(), indices_.get(),
        values_.get());
    check_launch();
    std::swap(m.count, m.length);
    m.offsets = offsets_.get();
    m.indices = indices_.get();
    m.values = values_.get();
  }

  Gpu& gpu_;
  Lines<T> rows_;
  Lines<T> columns_;
  Array<std::int64_t> offsets_;
  Array<std::int32_t> indices_;
  Array<T> values_;
};

class GpuTables final : public Tables {
 public:
  explicit GpuTables(Gpu& gpu) : gpu_(gpu) {}

  std::vector<Moments> moments(const Dense<double>::In& table,
                               const Standardisation& how) override {
    return moments_by(gpu_, how, [&](const double* scale, const double* shift, Moments* to) {
      std::visit([&](const auto& m) { measure(m, scale, shift, to); }, table);
    });
  }

  std::unique_ptr<Sparse> prepare(
      const std::variant<SparseMatrix<float>, SparseMatrix<double>>& matrix) override {
    if (const auto* narrow = std::get_if<0>(&matrix))
      return std::make_unique<GpuSparse<float>>(gpu_, *narrow);
    return std::make_unique<GpuSparse<double>>(gpu_, std::get<1>(matrix));
  }

  [[nodiscard]] bool has_products(bool in_single) const override {
    return in_single && gpu_.has_slow_doubles();
  }
  void gram(const Dense<double>::In& table, const FeatureFrame& how, bool /*in_single*/,
            const Strided<double>& to) override {
    cuda::add_gram_in_single(gpu_, std::get<1>(table), {how.mean, to.columns}, to.data);
  }
  void map_rows(const Dense<double>::In& table, const RowMap& map, void* to) override {
    cuda::map_rows_in_single(gpu_, std::get<1>(table), map, static_cast<float*>(to));
  }

 private:
  template <class T>
  void measure(const Strided<const T>& m, const double* scale, const double* shift, Moments* to) {
    constexpr std::uint64_t kThreads = 1 << 19;
    const std::uint64_t parts =
        std::min(ceil_div<std::uint64_t>(m.rows, 8),
                 round_up<std::uint64_t>(ceil_div(kThreads, m.columns), kWarp));
    const Array<Moments> each = gpu_.make<Moments>(parts * m.columns);
    measure_parts<<<blocks_for(parts * m.columns), kTableThreads, 0, gpu_.stream()>>>(
        m, scale, shift, parts, each.get());
    check_launch();
    add_parts<<<blocks_for(m.columns * kWarp), kTableThreads, 0, gpu_.stream()>>>(each.get(), parts,
                                                                                  m.columns, to);
    check_launch();
  }

  Gpu& gpu_;
};

}  // namespace

std::unique_ptr<Tables> cuda_tables(Context::State& context, int device) {
  return std::make_unique<GpuTables>(context.gpu(device));
}

}  // namespace warpcomb::svd
