// The first and last steps for a batch of mid-sized matrices: scaling and widening them, and then
// sorting, normalising and writing their factors.
#include "svd/common/signs.hpp"
#include "svd/cuda/midsize/kernels.hpp"
#include "svd/cuda/reduce.cuh"
#include "svd/cuda/tiles.cuh"

namespace warpcomb::svd::cuda {
namespace {

/// The exponents of an item's lines that are not zero: the greatest, and the negatives of the least
/// of its columns and of its rows.
struct Spread {
  int top;
  int minus_least[2];
};

/// A thread block takes kTile lines. The grid's axes are those, columns or rows, and the items.
template <class T>
__global__ void survey_lines(const Stack<const T> matrices, Spread* spreads) {
  __shared__ int exponents[kTile];
  const Strided<const T> a =
      blockIdx.y == 0 ? matrices[blockIdx.z] : matrices[blockIdx.z].adjoint();
  const std::uint64_t left = std::uint64_t{blockIdx.x} * kTile;
  if (left >= a.columns) return;
  if (threadIdx.x < kTile) exponents[threadIdx.x] = kZeroExponent;
  __syncthreads();
  for_tile(is_by_rows(a), [&](unsigned first, unsigned j) {
    Real<T> largest = 0;
#pragma unroll 4
    for (std::uint64_t i = first; i < a.rows && left + j < a.columns; i += kTile)
      largest = fmax(largest, largest_part(*a.address(i, left + j)));
    atomicMax(&exponents[j], exponent_of(largest));
  });
  __syncthreads();
  if (threadIdx.x >= kTile) return;
  const int own = exponents[threadIdx.x];
  const auto greater = [](int x, int y) { return max(x, y); };
  const int top = reduce_warp(own, greater);
  const int minus_least = reduce_warp(own == kZeroExponent ? own : -own, greater);
  if (threadIdx.x != 0) return;
  atomicMax(&spreads[blockIdx.z].top, top);
  atomicMax(&spreads[blockIdx.z].minus_least[blockIdx.y], minus_least);
}

/// A thread block for each item. It starts V as the identity.
template <class T>
__global__ void classify_items(const Spread* spreads, const Turned<Wide<T>> to) {
  // Squares of squares stay in range. The eigenvectors' product errs by a rounding of each row, and
  // for results in single precision double has bits to spare.
  constexpr int kMaxBits = 150;
  constexpr int kMaxEvenRowBits = 30;
  constexpr int kMaxEvenColumnBits = sizeof(Real<T>) == 4 ? 24 : 3;
  for (std::uint64_t j = threadIdx.x; j < to.v.first.columns; j += blockDim.x)
    to.v[blockIdx.x].set(j, j, Wide<T>{1});
  if (threadIdx.x != 0) return;
  const auto [top, minus_least] = spreads[blockIdx.x];
  const int spread =
      top < -1000 || top > 1000 ? INT_MAX : top + max(minus_least[0], minus_least[1]);
  const bool is_even = spread <= kMaxEvenRowBits && top + minus_least[0] <= kMaxEvenColumnBits;
  to.items[blockIdx.x] = spread > kMaxBits ? Item{Scaling::left, 0}
                                           : Item{is_even ? Scaling::even : Scaling::graded, top};
  to.zeros[blockIdx.x] = zero_level(ldexp(1.0, -min(spread, kMaxBits)));
}

/// The grid's axes are the tiles down, the tiles across, and the items.
template <class T>
__global__ void load_items(const Stack<const T> matrices, const Turned<Wide<T>> to) {
  const Item item = to.items[blockIdx.z];
  if (item.scaling == Scaling::left) return;
  const Strided<const T> a = matrices[blockIdx.z];
  const double scale = ldexp(1.0, -item.top);
  write_tile(
      to.a[blockIdx.z], blockIdx.x * kTile, blockIdx.y * kTile, is_by_rows(a),
      [&](std::uint64_t i, std::uint64_t j) { return static_cast<Wide<T>>(a.get(i, j)) * scale; });
}

/// What makes a column of A or of V a unit vector, with its sign.
template <class W>
struct Column {
  double value;
  W for_a;
  W for_v;
  double peak;
  std::uint32_t peak_row;
};

template <class W>
__device__ double norm_in_warp(const W* column, std::uint64_t rows) {
  double sum = 0;
#pragma unroll 4
  for (std::uint64_t i = OneWarp::thread_rank(); i < rows; i += kWarp) sum += square(column[i]);
  return sqrt(OneWarp::sum(sum));
}

/// A warp for each column, and an item for each row of the grid.
template <class W>
__global__ void measure_columns(const Turned<W> x, bool is_wide, double tie, Column<W>* columns) {
  const std::uint64_t n = x.v.first.columns;
  const std::uint64_t j = (blockIdx.x * blockDim.x + threadIdx.x) / kWarp;
  if (j >= n) return;
  const W* a = x.a[blockIdx.y].address(0, j);
  const W* v = x.v[blockIdx.y].address(0, j);
  const double norm = norm_in_warp(a, x.a.first.rows);
  const double length = norm_in_warp(v, n);
  const W* signing = is_wide ? a : v;
  const std::uint64_t rows = is_wide ? x.a.first.rows : n;
  double largest = 0;
  for (std::uint64_t i = OneWarp::thread_rank(); i < rows; i += kWarp)
    largest = fmax(largest, square(signing[i]));
  largest = reduce_warp(largest, [](double p, double q) { return fmax(p, q); });
  std::uint32_t row = OneWarp::thread_rank();
  while (row < rows && square(signing[row]) < largest * tie) row += kWarp;
  row = reduce_warp(row, [](std::uint32_t p, std::uint32_t q) { return min(p, q); });
  if (OneWarp::thread_rank() != 0) return;
  const bool is_zero = !(square(norm) > x.zeros[blockIdx.y]);
  const W phase = largest > 0 ? phase_against(signing[row]) : W{1};
  columns[blockIdx.y * n + j] = {is_zero ? 0 : norm / length, phase * (is_zero ? 0 : 1 / norm),
                                 phase * (1 / length),
                                 sqrt(largest) * (is_wide ? 1 / norm : 1 / length), row};
}

/// A thread block for each item. A column's place is the number of those before it.
template <class T>
__global__ void sort_columns(const Problem<T> problem, const Turned<Wide<T>> x,
                             const Column<Wide<T>>* columns, std::uint32_t* order) {
  const auto n = static_cast<std::uint32_t>(problem.columns());
  const Column<Wide<T>>* own = columns + blockIdx.x * n;
  Item& item = x.items[blockIdx.x];
  for (std::uint32_t j = threadIdx.x; j < n; j += blockDim.x) {
    const double value = own[j].value;
    std::uint32_t place = 0;
    for (std::uint32_t k = 0; k < n; ++k)
      place += own[k].value > value || (own[k].value == value && k < j) ? 1 : 0;
    order[blockIdx.x * n + place] = j;
    if (place >= problem.kept) continue;
    problem.values[blockIdx.x * problem.kept + place] =
        static_cast<Real<T>>(ldexp(value, item.top));
    if (value == 0 && problem.left.first.data != nullptr) item.scaling = Scaling::left;
  }
}

/// With the grid of load_items.
template <class T>
__global__ void store_vectors(const Stack<Wide<T>> from, bool is_left, bool has_peaks,
                              const Column<Wide<T>>* columns, const std::uint32_t* order,
                              const Stack<T> to) {
  const Strided<Wide<T>> x = from[blockIdx.z];
  const std::uint64_t base = blockIdx.z * x.columns;
  write_tile(to[blockIdx.z], blockIdx.x * kTile, blockIdx.y * kTile, false,
             [&](std::uint64_t i, std::uint64_t place) {
               const std::uint32_t j = order[base + place];
               const Column<Wide<T>>& column = columns[base + j];
               const bool is_peak = has_peaks && i == column.peak_row;
               return static_cast<T>(is_peak
                                         ? Wide<T>{column.peak}
                                         : x.get(i, j) * (is_left ? column.for_a : column.for_v));
             });
}

template <class T>
dim3 tiles_of(const Strided<T>& m, std::uint32_t items) {
  return {static_cast<unsigned>(ceil_div<std::uint64_t>(m.rows, kTile)),
          static_cast<unsigned>(ceil_div<std::uint64_t>(m.columns, kTile)), items};
}

}  // namespace

template <class T>
void Transfers<T>::load(const Problem<T>& problem, const Turned<Wide<T>>& to, Gpu& gpu) {
  const auto spreads = std::static_pointer_cast<Spread>(gpu.allocate(sizeof(Spread) * to.count));
  // These bytes make a number below any exponent.
  check(cudaMemsetAsync(spreads.get(), 0x80, sizeof(Spread) * to.count, gpu.stream()),
        "to clear memory");
  survey_lines<T>
      <<<dim3(tiles_of(problem.a.first, 1).x, 2, to.count), kTileThreads, 0, gpu.stream()>>>(
          problem.a, spreads.get());
  check_launch();
  classify_items<T><<<to.count, kTileThreads, 0, gpu.stream()>>>(spreads.get(), to);
  check_launch();
  load_items<T>
      <<<tiles_of(problem.a.first, to.count), kTileThreads, 0, gpu.stream()>>>(problem.a, to);
  check_launch();
}

template <class T>
void Transfers<T>::store(const Problem<T>& problem, const Turned<Wide<T>>& from, Gpu& gpu) {
  using W = Wide<T>;
  const auto n = static_cast<unsigned>(problem.columns());
  const auto columns =
      std::static_pointer_cast<Column<W>>(gpu.allocate(sizeof(Column<W>) * n * from.count));
  const auto order =
      std::static_pointer_cast<std::uint32_t>(gpu.allocate(sizeof(std::uint32_t) * n * from.count));
  measure_columns<<<dim3(ceil_div(n * kWarp, kTileThreads), from.count), kTileThreads, 0,
                    gpu.stream()>>>(from, problem.is_wide(), kTie<T>, columns.get());
  check_launch();
  sort_columns<T>
      <<<from.count, kTileThreads, 0, gpu.stream()>>>(problem, from, columns.get(), order.get());
  check_launch();
  for (const bool is_left : {true, false}) {
    const Stack<T>& to = is_left ? problem.left : problem.right;
    if (to.first.data == nullptr) continue;
    store_vectors<T><<<tiles_of(to.first, from.count), kTileThreads, 0, gpu.stream()>>>(
        is_left ? from.a : from.v, is_left, is_left == problem.is_wide(), columns.get(),
        order.get(), to);
  }
  check_launch();
}

#define WARPCOMB_DEFINE(T) template struct Transfers<T>;
WARPCOMB_FOR_EACH_NUMBER(WARPCOMB_DEFINE)

}  // namespace warpcomb::svd::cuda
