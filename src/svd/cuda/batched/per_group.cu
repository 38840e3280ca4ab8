// The kernel that loads, scales, sweeps and stores small matrices, and the choice of its shape.
#include <algorithm>
#include <bit>

#include "core/cuda/handles.hpp"
#include "svd/common/complete.hpp"
#include "svd/cuda/batched/group_sweeps.cuh"
#include "svd/cuda/batched/items.cuh"
#include "svd/cuda/reduce.cuh"

namespace warpcomb::svd::cuda {
namespace {

/// The groups of one thread block. All its threads load and store together, in memory's order.
template <class T>
class Block {
 public:
  using R = Real<T>;

  __device__ Block(const Problem<T>& problem, const GroupShape& shape, Chunk<T>* matrices,
                   void* notes)
      : problem_(problem),
        shape_(shape),
        matrices_(matrices),
        m_(static_cast<std::uint32_t>(problem.rows())),
        n_(static_cast<std::uint32_t>(problem.columns())),
        group_(min(threadIdx.x / shape.group_size, shape.groups - 1)),
        values_(static_cast<R*>(notes)),
        notes_(reinterpret_cast<Notes*>(values_ + shape.groups * n_)),
        order_(reinterpret_cast<std::uint8_t*>(notes_ + shape.groups)),
        me_{shape,
            n_,
            matrices + group_ * shape.matrix_chunks,
            notes_ + group_,
            threadIdx.x % shape.group_size,
            threadIdx.x % shape.group_size / shape.lanes,
            threadIdx.x % shape.lanes,
            false} {}

  template <class Own>
  __device__ __forceinline__ void solve(std::uint64_t first, std::uint16_t* ranks, Tally* tally) {
    const auto count =
        static_cast<std::uint32_t>(min(problem_.batch - first, std::uint64_t{shape_.groups}));
    me_.is_present = threadIdx.x < count * shape_.group_size;
    load(first, count);
    find_range();
    const int top = me_.notes->top == kZeroExponent ? 0 : me_.notes->top;
    const int least = min(me_.notes->least, top);
    const bool in_range =
        me_.is_present && top != kNotFinite && top - least <= Exponents<T>::kSpread;
    const int shift = in_range ? Exponents<T>::kTop - top : 0;
    const R zero = in_range ? zero_level(ldexp(R{1}, least + shift)) : 0;
    if (in_range) scale(shift);
    __syncthreads();
    const std::uint32_t sweeps =
        sweep<Own>(me_, in_range, zero, static_cast<float>(tolerance_for<R>(m_)));
    __syncthreads();
    for (std::uint32_t j = me_.rank; j < n_ && me_.is_present; j += shape_.group_size)
      values_[group_ * n_ + j] = sweeps == 0 ? 0 : normalise(j, zero);
    __syncthreads();
    if (me_.is_present) sort(first + group_, shift, sweeps, ranks, tally);
    __syncthreads();
    store(problem_.left, 0, first, count);
    store(problem_.right, shape_.a_chunks, first, count);
    __syncthreads();
  }

 private:
  [[nodiscard]] __device__ __forceinline__ T& entry(std::uint32_t group, std::uint32_t chunk,
                                                    std::uint32_t i, std::uint32_t j) const {
    return reinterpret_cast<T*>(matrices_ + group * shape_.matrix_chunks + chunk +
                                (me_.column(j) - me_.matrix))[i];
  }

  /// Calls visit(group, i, j) for each entry of `count` matrices like `like`, up to `columns`.
  template <class Value, class Visit>
  __device__ __forceinline__ void for_each_entry(const Strided<Value>& like, std::uint32_t columns,
                                                 std::uint32_t count, const Visit& visit) const {
    const auto rows = static_cast<std::uint32_t>(like.rows);
    const bool by_rows = llabs(like.column_stride) <= llabs(like.row_stride);
    const Divisor line(by_rows ? columns : rows);
    const Divisor whole(rows * columns);
#pragma unroll 4
    for (std::uint32_t at = threadIdx.x; at < count * whole.value; at += blockDim.x) {
      const std::uint32_t group = count == 1 ? 0 : whole.divide(at);
      const std::uint32_t within = at - group * whole.value;
      const std::uint32_t outer = line.divide(within);
      const std::uint32_t inner = within - outer * line.value;
      visit(group, by_rows ? outer : inner, by_rows ? inner : outer);
    }
  }

  __device__ __forceinline__ void load(std::uint64_t first, std::uint32_t count) const {
    for (std::uint32_t i = threadIdx.x; i < count * shape_.matrix_chunks; i += blockDim.x)
      matrices_[i] = {};
    if (threadIdx.x < shape_.groups) notes_[threadIdx.x] = {kZeroExponent, kNotFinite, {}};
    __syncthreads();
    for_each_entry(problem_.a.first, n_, count,
                   [&](std::uint32_t group, std::uint32_t i, std::uint32_t j) {
                     entry(group, 0, i, j) = problem_.a[first + group].get(i, j);
                   });
    __syncthreads();
  }

  __device__ __forceinline__ void find_range() const {
    R largest = 0;
    R smallest = INFINITY;
    const auto note = [&](R line) {
      largest = fmax(largest, line);
      if (line != 0) smallest = fmin(smallest, line);
    };
    for (std::uint32_t j = me_.rank; j < n_ && me_.is_present; j += shape_.group_size) {
      R line = 0;
      for (std::uint32_t chunk = 0; chunk < shape_.a_chunks; ++chunk) {
        for (const T value : Chunk<T>(me_.column(j)[chunk]).values)
          line = fmax(line, largest_part(value));
      }
      note(line);
    }
    for (std::uint32_t chunk = me_.rank; chunk < shape_.a_chunks && me_.is_present;
         chunk += shape_.group_size) {
      R lines[Chunk<T>::kSize]{};
      for (std::uint32_t j = 0; j < n_; ++j) {
        const Chunk<T> values = me_.matrix[j * shape_.column_chunks + chunk];
        for (std::uint32_t i = 0; i < Chunk<T>::kSize; ++i)
          lines[i] = fmax(lines[i], largest_part(values.values[i]));
      }
      for (const R line : lines) note(line);
    }
    if (largest != 0) {
      atomicMax(&me_.notes->top, exponent_of(largest));
      atomicMin(&me_.notes->least, exponent_of(smallest));
    }
    __syncthreads();
  }

  /// Also starts V. The power of two may be too large for one number.
  __device__ __forceinline__ void scale(int shift) const {
    const R first = ldexp(R{1}, shift / 2);
    const R second = ldexp(R{1}, shift - shift / 2);
    for (std::uint32_t j = me_.pair; j < n_; j += shape_.group_size / shape_.lanes) {
      for (std::uint32_t i = me_.lane; i < shape_.a_chunks; i += shape_.lanes) {
        Chunk<T> chunk = me_.column(j)[i];
        for (T& value : chunk.values) value = value * first * second;
        me_.column(j)[i] = chunk;
      }
      if (me_.lane == 0 && shape_.v_chunks != 0) entry(group_, shape_.a_chunks, j, j) = T{1};
    }
  }

  /// Long sums are taken in parts, which keeps their error down.
  static __device__ __forceinline__ R squared_norm(const Chunk<T>* chunks, std::uint32_t count) {
    constexpr std::uint32_t kPart = 16;
    R sum = 0;
    for (std::uint32_t first = 0; first < count; first += kPart) {
      R part = 0;
      for (std::uint32_t i = first; i < min(count, first + kPart); ++i) {
        for (const T value : Chunk<T>(chunks[i]).values) part += square(value);
      }
      sum += part;
    }
    return sum;
  }

  static __device__ __forceinline__ void multiply(Chunk<T>* chunks, std::uint32_t count, T factor) {
    for (std::uint32_t i = 0; i < count; ++i) {
      Chunk<T> chunk = chunks[i];
      for (T& value : chunk.values) value = value * factor;
      chunks[i] = chunk;
    }
  }

  /// Gives a column's vectors their length and sign, and returns its value, still scaled.
  __device__ __forceinline__ R normalise(std::uint32_t j, R zero) const {
    Chunk<T>* a = me_.column(j);
    Chunk<T>* v = a + shape_.a_chunks;
    const R sum = squared_norm(a, shape_.a_chunks);
    const R norm = sum > zero ? sqrt(sum) : 0;
    if (shape_.v_chunks == 0) return norm;
    // Rounded rotations change the lengths of A v and of v alike.
    const R per_v = inverse_root<true>(squared_norm(v, shape_.v_chunks));
    const R per_a = norm == 0 ? 0 : inverse_root<true>(sum);
    const bool wide = problem_.is_wide();
    T* signed_vector = reinterpret_cast<T*>(wide ? a : v);
    Peak<T> peak{0, T{1}, 0};
    if (!wide || norm != 0)
      peak = find_peak<T>(wide ? m_ : n_, kTie<T>, [&](std::uint32_t i) {
        return signed_vector[i] * (wide ? per_a : per_v);
      });
    multiply(a, shape_.a_chunks, peak.phase * per_a);
    multiply(v, shape_.v_chunks, peak.phase * per_v);
    signed_vector[peak.row] = T{peak.magnitude};
    return norm * per_v;
  }

  __device__ __forceinline__ void sort(std::uint64_t item, int shift, std::uint32_t sweeps,
                                       std::uint16_t* ranks, Tally* tally) const {
    const R* values = values_ + group_ * n_;
    for (std::uint32_t j = me_.rank; j < n_; j += shape_.group_size) {
      // Each sweep reverses the columns. Equal values keep the order that they had.
      std::uint32_t place = 0;
      std::uint32_t rank = 0;
      for (std::uint32_t k = 0; k < n_; ++k) {
        place +=
            values[k] > values[j] || (values[k] == values[j] && (sweeps % 2 == 0 ? k < j : k > j))
                ? 1
                : 0;
        rank += values[k] != 0 ? 1 : 0;
      }
      order_[group_ * n_ + place] = static_cast<std::uint8_t>(j);
      if (place < problem_.kept)
        problem_.values[item * problem_.kept + place] = ldexp(values[j], -shift);
      if (j == 0) report(problem_, rank, sweeps, ranks[item], *tally);
    }
  }

  __device__ __forceinline__ void store(const Stack<T>& to, std::uint32_t chunk,
                                        std::uint64_t first, std::uint32_t count) const {
    if (to.first.data == nullptr) return;
    for_each_entry(to.first, static_cast<std::uint32_t>(problem_.kept), count,
                   [&](std::uint32_t group, std::uint32_t i, std::uint32_t j) {
                     to[first + group].set(i, j, entry(group, chunk, i, order_[group * n_ + j]));
                   });
  }

  const Problem<T>& problem_;
  const GroupShape& shape_;
  Chunk<T>* matrices_;
  std::uint32_t m_;
  std::uint32_t n_;
  std::uint32_t group_;
  R* values_;
  Notes* notes_;
  std::uint8_t* order_;
  GroupThread<T> me_;
};

template <class T, class Own>
__global__ void __launch_bounds__(GroupShape::kMaxThreads)
    solve_matrices(const __grid_constant__ Problem<T> problem,
                   const __grid_constant__ GroupShape shape, Chunk<T>* scratch,
                   std::uint16_t* ranks, Tally* tally) {
  extern __shared__ uint4 shared[];
  Chunk<T>* matrices =
      reinterpret_cast<Chunk<T>*>(reinterpret_cast<std::byte*>(shared) + shape.notes_bytes);
  if (std::is_same_v<Own, Stored<T>> && !shape.in_shared)
    matrices = scratch + std::size_t{blockIdx.x} * shape.groups * shape.matrix_chunks;
  Block<T> block(problem, shape, matrices, shared);
  for (std::uint64_t first = std::uint64_t{blockIdx.x} * shape.groups; first < problem.batch;
       first += std::uint64_t{gridDim.x} * shape.groups) {
    block.template solve<Own>(first, ranks, tally);
  }
}

template <class T>
__global__ void complete_matrices(const __grid_constant__ Problem<T> problem, T* scratch,
                                  const std::uint16_t* ranks) {
  for (std::uint64_t item = blockIdx.x; item < problem.batch; item += gridDim.x) {
    if (ranks[item] >= problem.left.first.columns) continue;
    complete_left<OneWarp>(problem, item, ranks[item],
                           scratch + blockIdx.x * problem.rows() * problem.columns());
  }
}

}  // namespace

template <class T>
GroupShape Batched<T>::shape(const Problem<T>& problem, std::size_t most_shared) {
  constexpr std::uint32_t kBanks = 8;  // Of 16 bytes.
  const auto n = static_cast<std::uint32_t>(problem.columns());
  const std::uint32_t pairs = std::max(1U, n / 2);
  GroupShape s{};
  s.a_chunks = ceil_div(static_cast<std::uint32_t>(problem.rows()), Chunk<T>::kSize);
  s.v_chunks = problem.wants_vectors() ? ceil_div(n, Chunk<T>::kSize) : 0;
  const std::uint32_t wanted = std::bit_ceil(ceil_div(s.a_chunks, GroupShape::kChunksInRegisters));
  s.lanes = std::min({wanted, kWarp, std::bit_floor(GroupShape::kMaxThreads / pairs)});
  const std::uint32_t each = ceil_div(s.a_chunks, s.lanes);
  if (!kIsComplex<T> && each > 2 && s.lanes == wanted && each == ceil_div(s.v_chunks, s.lanes)) {
    s.even_chunks = each;
    s.a_chunks = s.v_chunks = each * s.lanes;
  }
  s.group_size = pairs * s.lanes;
  s.groups = std::max(1U, kWarp / s.group_size);
  s.threads = round_up(s.group_size, kWarp);
  // Eight neighbouring threads must read from different banks.
  const auto pad = [](std::uint32_t chunks, std::uint32_t readers) {
    if (readers >= kBanks || !std::has_single_bit(readers)) return chunks;
    return round_up(chunks, readers) | readers;
  };
  s.column_chunks = pairs == 1 ? s.a_chunks + s.v_chunks : pad(s.a_chunks + s.v_chunks, s.lanes);
  s.matrix_chunks = pad(n * s.column_chunks, s.group_size);
  s.notes_bytes = round_up<std::uint32_t>(s.groups * (n * (sizeof(Real<T>) + 1) + sizeof(Notes)),
                                          sizeof(uint4));
  s.in_shared =
      s.notes_bytes + std::size_t{s.groups} * s.matrix_chunks * sizeof(Chunk<T>) <= most_shared;
  s.in_registers = s.in_shared && s.lanes == wanted;
  return s;
}

template <class T>
void Batched<T>::solve(const Problem<T>& problem, const GroupShape& shape, unsigned blocks,
                       void* scratch, std::uint16_t* ranks, Tally* tally, cudaStream_t stream) {
  auto kernel =
      shape.in_registers ? solve_matrices<T, Resident<T, 0>> : solve_matrices<T, Stored<T>>;
  if constexpr (!kIsComplex<T>) {
    if (shape.in_registers && shape.even_chunks != 0)
      kernel = shape.even_chunks == 3 ? solve_matrices<T, Resident<T, 3>>
                                      : solve_matrices<T, Resident<T, 4>>;
  }
  const std::size_t bytes =
      shape.notes_bytes +
      (shape.in_shared ? std::size_t{shape.groups} * shape.matrix_chunks * sizeof(Chunk<T>) : 0);
  allow_shared_memory(reinterpret_cast<const void*>(kernel), bytes);
  kernel<<<blocks, shape.threads, bytes, stream>>>(problem, shape, static_cast<Chunk<T>*>(scratch),
                                                   ranks, tally);
  check_launch();
}

template <class T>
void Batched<T>::complete(const Problem<T>& problem, unsigned blocks, T* scratch,
                          const std::uint16_t* ranks, cudaStream_t stream) {
  complete_matrices<<<blocks, kWarp, 0, stream>>>(problem, scratch, ranks);
  check_launch();
}

#define WARPCOMB_DEFINE(T) template struct Batched<T>;
WARPCOMB_FOR_EACH_NUMBER(WARPCOMB_DEFINE)

}  // namespace warpcomb::svd::cuda
