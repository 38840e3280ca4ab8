// One-sided Jacobi on small matrices, one to a vector lane, so that no sum crosses lanes. Included
// once for each instruction set.
#if defined(WARPCOMB_SVD_VECTOR_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPCOMB_SVD_VECTOR_LANES
#undef WARPCOMB_SVD_VECTOR_LANES
#else
#define WARPCOMB_SVD_VECTOR_LANES
#endif

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>
#include <new>
#include <optional>
#include <utility>

#include "svd/cpu/batched/closed_3x3-inl.hpp"
#include "svd/cpu/batched/eigen_start-inl.hpp"
#include "svd/cpu/batched/results-inl.hpp"
#include "svd/tuning.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::svd::HWY_NAMESPACE {

/// Solves a tile of matrices at a time: several groups, each a vector's worth.
template <class T, std::size_t kSize>
class LaneSolver : LaneLayout<T, kSize> {
  using Layout = LaneLayout<T, kSize>;
  using Layout::column_stride, Layout::columns, Layout::kLanes, Layout::kPerTop, Layout::length,
      Layout::problem, Layout::rows, Layout::width;

 public:
  using N = Numbers<T>;
  using R = Real<T>;
  using V = typename N::V;
  /// Independent rotations under way at once, which hides the delay of their divisions and roots.
  static constexpr std::size_t kTogether = 4;

  static constexpr std::size_t kCacheBytes = 32 << 10;  ///< The first level's, which a tile fits.

  LaneSolver(const Problem<T>& whole, bool leaves_hard)
      : Layout{whole},
        leaves_hard_(leaves_hard),
        groups_(std::min(
            length() * columns() * sizeof(T) * kLanes <= kCacheBytes / kTogether ? kTogether : 1,
            ceil_div<std::size_t>(problem.batch, kLanes))),
        memory_(hwy::AllocateAligned<T>(groups_ * width() * column_stride())),
        results_(whole) {
    if (!memory_) throw std::bad_alloc();
    plan_places();
    if (kHasTwins) plan_moves();
    if (kMayPrecondition && columns() >= tuning::kMinLaneEigenColumns)
      preconditioner_.emplace(rows(), columns());
  }

  Outcome solve() {
    for (std::uint64_t first = 0; first < problem.batch; first += groups_ * kLanes) {
      for (std::size_t g = 0; g < groups_; ++g) start(g, first + g * kLanes);
      if constexpr (kSize != 0) look_ahead(first);
      if constexpr (kSize == 3) precondition_3x3();
      std::uint32_t sweeps = 0;
      for (bool open = true; open && sweeps < kMaxSweeps; ++sweeps) open = sweep();
      outcome_.sweeps = std::max(outcome_.sweeps, sweeps);
      for (std::size_t g = 0; g < groups_ && first + g * kLanes < problem.batch; ++g)
        finish(g, first + g * kLanes);
    }
    return outcome_;
  }

 private:
  static constexpr bool kMayPrecondition =
      (kSize == 0 || kSize >= tuning::kMinLaneEigenColumns) && !kIsComplex<T>;
  static constexpr bool kHasTwins = kSize == 0 || kSize > 3;

  /// A twin is two neighbouring columns. A move is the four rotations between two twins, or if `a`
  /// is `b`, the one within a twin.
  struct Move {
    T* a;
    T* b;
    std::size_t group;
  };

  struct Group {
    Sweep<T> sweep;
    bool is_open;
    bool has_even;  // Whether any of its matrices is evenly scaled.
    V zero;
    V unit;  // The power of two at or below the largest entry; 0 if it needs a fallback.
  };

  [[nodiscard]] T* column(std::size_t group, std::size_t j) const {
    return memory_.get() + (group * width() + j) * column_stride();
  }
  /// Row by row through the table of twins, but several rows at a time along its antidiagonals:
  /// those twins stay in the cache, and neighbours in the list seldom share one.
  void plan_moves() {
    std::vector<Pair> pairs;
    for (std::uint32_t p = 0; p < columns(); p += 2) {
      for (std::uint32_t q = p + 1 < columns() ? p : p + 2; q < columns(); q += 2)
        pairs.push_back({p, q});
    }
    std::ranges::stable_sort(pairs, {}, [&](Pair pair) {
      return std::pair(pair.p / 2 / (kTogether / groups_), pair.p + pair.q);
    });
    std::vector<Pair> together;
    for (const Pair pair : pairs) {
      const auto clashes = [&](Pair other) {
        return pair.p == other.p || pair.p == other.q || pair.q == other.p || pair.q == other.q;
      };
      if ((together.size() + 1) * groups_ > kTogether || std::ranges::any_of(together, clashes))
        together.clear();
      if (together.empty()) counts_.push_back(0);
      together.push_back(pair);
      counts_.back() += groups_;
      for (std::size_t g = 0; g < groups_; ++g)
        moves_.push_back({column(g, pair.p), column(g, pair.q), g});
    }
  }

  /// The largest entry, and the least of the largest in each row and column that has any.
  HWY_INLINE void find_range(std::size_t g, V& largest, V& smallest) const {
    const V infinity = N::all(INFINITY);
    const auto magnitude = [&](std::size_t i, std::size_t j) HWY_ATTR {
      const N x = N::load(column(g, j) + i * kLanes);
      return kIsComplex<T> ? Max(hn::Abs(x.re), hn::Abs(x.im)) : hn::Abs(x.re);
    };
    const auto note = [&](V line) HWY_ATTR {
      largest = Max(largest, line);
      smallest = Min(smallest, hn::IfThenElse(hn::Eq(line, N::all(0)), infinity, line));
    };
    largest = N::all(0);
    smallest = infinity;
    for (std::size_t j = 0; j < columns(); ++j) {
      V line = N::all(0);
      for (std::size_t i = 0; i < rows(); ++i) line = Max(line, magnitude(i, j));
      note(line);
    }
    for (std::size_t i = 0; i < rows(); ++i) {
      V line = N::all(0);
      for (std::size_t j = 0; j < columns(); ++j) line = Max(line, magnitude(i, j));
      note(line);
    }
  }

  /// Lanes past the end of the batch repeat its last matrix.
  void load_singly(T* HWY_RESTRICT to, std::uint64_t first) const {
    const Stack<const T> stack = problem.a;
    const std::uint64_t last = problem.batch - 1;
    const std::size_t stride = column_stride();
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const Strided<const T> a = stack[std::min<std::uint64_t>(first + lane, last)];
      for (std::size_t j = 0; j < columns(); ++j) {
        for (std::size_t i = 0; i < rows(); ++i)
          to[j * stride + i * kLanes + N::place(lane)] = a.get(i, j);
      }
    }
  }

  /// Returns false unless every lane has a matrix, without gaps in either order.
  bool load_together(T* to, std::uint64_t first) const {
    if constexpr (!kIsComplex<T>) {
      const std::size_t count = rows() * columns();
      if (places_.empty() || count < Transpose<R>::kBlock || first + kLanes > problem.batch)
        return false;
      const std::uint32_t* places = places_.data();
      Transpose<R>::load(problem.a[first].data, problem.a.stride, count,
                         [&](std::size_t at, V x) HWY_ATTR { N::real(x).store(to + places[at]); });
    }
    return !kIsComplex<T>;
  }

  void plan_places() {
    const Strided<const T> a = problem.a.first;
    if (!(a.column_stride == 1 && std::cmp_equal(a.row_stride, columns())) &&
        !(a.row_stride == 1 && std::cmp_equal(a.column_stride, rows())))
      return;
    places_.resize(rows() * columns());
    for (std::size_t j = 0; j < columns(); ++j) {
      for (std::size_t i = 0; i < rows(); ++i)
        places_[a.address(i, j) - a.data] = j * column_stride() + i * kLanes;
    }
  }

  void start(std::size_t g, std::uint64_t first) {
    T* to = column(g, 0);
    const std::size_t stride = column_stride();
    if (!load_together(to, first)) load_singly(to, first);
    if (kHasTwins) std::fill(column(g, columns()), column(g, width()), T{0});
    V largest;
    V smallest;
    find_range(g, largest, smallest);
    constexpr R kLeast = std::numeric_limits<R>::min();
    constexpr R kTop = power_of_two<R>(Exponents<T>::kTop);
    const V unit =
        hn::Clamp(hn::And(largest, N::all(INFINITY)), N::all(kLeast), N::all(1 / kLeast));
    const V per_unit = Div(N::all(1), unit);
    V poison = N::all(0);
    for (std::size_t j = 0; j < columns(); ++j) {
      for (std::size_t i = 0; i < rows(); ++i) {
        const N x = N::load(column(g, j) + i * kLanes).times(per_unit);
        poison = x.dot_plus(N::real(N::all(0)), poison);
        x.times(N::all(kTop)).store(column(g, j) + i * kLanes);
      }
      for (std::size_t i = rows(); i < length() && kSize != 3; ++i)
        N::real(N::all(i - rows() == j ? 1 : 0)).store(column(g, j) + i * kLanes);
    }
    smallest = Min(Mul(smallest, per_unit), N::all(1));
    constexpr R kSpread =
        power_of_two<R>(-Exponents<T>::kSpread / 2) * power_of_two<R>(-Exponents<T>::kSpread / 2);
    const auto in_range = hn::And(hn::Eq(poison, N::all(0)), hn::Ge(smallest, N::all(kSpread)));
    const V level = Mul(smallest, N::all(kTop * kEpsilon<T> / 4));
    Group& group = state_[g];
    group.is_open = true;
    group.has_even =
        kSize == 0 &&
        !hn::AllFalse(typename N::D{}, hn::Ge(smallest, N::all(power_of_two<R>(-kEvenBits))));
    group.unit = hn::IfThenElseZero(in_range, unit);
    group.zero = Mul(level, level);
    group.sweep = {hn::IfThenElse(in_range, group.zero, N::all(INFINITY)), N::all(0), N::all(0)};
    if constexpr (kMayPrecondition) {
      if (!preconditioner_) return;
      preconditioner_->apply(
          {to, stride}, {length() > rows() ? to + rows() * kLanes : nullptr, stride}, in_range);
    }
  }

  /// Memory is idle during the rotations, so they fetch this tile's results and the next one's
  /// matrices, a few lines at a time.
  void look_ahead(std::uint64_t first) {
    constexpr std::size_t kTile = kTogether * kLanes;
    if (first + kTile > problem.batch || places_.empty() || problem.a.stride != kSize * kSize)
      return;
    ahead_ = {problem.a[std::min(first + kTile, problem.batch - kTile)].data,
              problem.left[first].data, problem.right[first].data};
    unfetched_ = kTile * kSize * kSize;
  }

  HWY_INLINE void fetch_some() {
    if constexpr (kSize != 0) {
      constexpr std::size_t kLine = 64 / sizeof(T);
      constexpr std::size_t kCalls = std::max<std::size_t>(12, kSize * kSize / 2);
      constexpr std::size_t kEach =
          round_up(kTogether * kLanes * kSize * kSize / kCalls + 1, kLine);
      if (unfetched_ < kEach) return;
      unfetched_ -= kEach;
      for (const T*& next : ahead_) {
        for (std::size_t k = 0; k < kEach; k += kLine) __builtin_prefetch(next + k, 0, 2);
        next += kEach;
      }
    }
  }

  /// Step by step for all groups, so that their roots and divisions overlap.
  void precondition_3x3() {
    const std::size_t stride = column_stride();
    ClosedForm3x3<R> closed[kTogether];
    for (std::size_t g = 0; g < groups_; ++g) closed[g].begin(column(g, 0), stride, kPerTop);
    for (std::size_t g = 0; g < groups_; ++g) closed[g].find_reflector();
    for (std::size_t g = 0; g < groups_; ++g) closed[g].apply(column(g, 0), stride);
    rotate_pair(1, 2);
  }

  void rotate_twins() {
    const std::size_t measured = rows();
    const std::size_t total = length();
    const std::size_t stride = column_stride();
    const auto in_own_lane = [](V sum) HWY_ATTR { return sum; };
    for (const Move* moves = moves_.data(); const std::size_t count : counts_) {
      FourRotations<T> found[kTogether];
      for (std::size_t i = 0; i < count; ++i) {
        const auto [a, b, g] = moves[i];
        fetch_some();
        if (!state_[g].is_open) continue;
        if (a == b)
          found[i].each[0] =
              Rotations<T>::of(Products<T>::of(a, a + stride, measured), state_[g].sweep);
        if (a != b) found[i].begin(a, b, stride, measured, in_own_lane, state_[g].sweep);
      }
      for (std::size_t i = 0; i < count; ++i) {
        const auto [a, b, g] = moves[i];
        if (a != b && state_[g].is_open) found[i].finish(state_[g].sweep);
      }
      for (std::size_t i = 0; i < count; ++i) {
        const auto [a, b, g] = moves[i];
        if (!state_[g].is_open) continue;
        a == b ? found[i].each[0].apply(a, a + stride, total) : found[i].apply(a, b, stride, total);
      }
      moves += count;
    }
  }

  HWY_INLINE void rotate_pair(std::size_t p, std::size_t q) {
    Rotations<T> found[kTogether];
    for (std::size_t g = 0; g < groups_; ++g) {
      if (state_[g].is_open)
        found[g] =
            Rotations<T>::of(Products<T>::of(column(g, p), column(g, q), rows()), state_[g].sweep);
    }
    for (std::size_t g = 0; g < groups_; ++g) {
      fetch_some();
      if (state_[g].is_open) found[g].apply(column(g, p), column(g, q), length());
    }
  }

  void rotate_singly() {
    for (std::size_t p = 0; p < columns(); ++p) {
      for (std::size_t q = p + 1; q < columns(); ++q) rotate_pair(p, q);
    }
  }

  /// Returns whether any matrix needs another.
  bool sweep() {
    for (std::size_t g = 0; g < groups_; ++g)
      state_[g].sweep.cosine = state_[g].sweep.sine = N::all(0);
    if constexpr (kHasTwins)
      rotate_twins();
    else
      rotate_singly();
    bool open = false;
    for (std::size_t g = 0; g < groups_; ++g) {
      Sweep<T>& s = state_[g].sweep;
      auto more = hn::Gt(Mul(s.cosine, Max(s.cosine, s.sine)), N::all(square(tolerance_)));
      if (kSize == 0 && leaves_hard_ && state_[g].has_even) {
        // The eigenvectors have not resolved these, so they would take about ten sweeps.
        const auto is_hard = hn::Gt(s.cosine, N::all(0.1));
        state_[g].unit = hn::IfThenZeroElse(is_hard, state_[g].unit);
        more = hn::AndNot(is_hard, more);
      }
      s.zero = hn::IfThenElse(more, s.zero, N::all(INFINITY));
      state_[g].is_open = !hn::AllFalse(typename N::D{}, more);
      open |= state_[g].is_open;
    }
    return open;
  }

  void finish(std::size_t g, std::uint64_t first) {
    const auto converged = hn::Eq(state_[g].sweep.zero, N::all(INFINITY));
    results_.write(column(g, 0), first, state_[g].zero,
                   hn::IfThenElseZero(converged, state_[g].unit), outcome_);
  }

  const bool leaves_hard_;
  const R tolerance_ = tolerance_for<R>(problem.rows());
  const std::size_t groups_;
  hwy::AlignedFreeUniquePtr<T[]> memory_;
  LaneResults<T, kSize> results_;
  std::vector<std::uint32_t> places_;  // In a group, of each entry of a matrix without gaps.
  std::vector<Move> moves_;
  std::vector<std::size_t> counts_;  // Of the moves that go together.
  std::optional<LanePreconditioner<R, kSize>> preconditioner_;
  Outcome outcome_;
  std::array<const T*, 3> ahead_{};
  std::size_t unfetched_ = 0;  // Of each of those.
  Group state_[kTogether];
};

}  // namespace warpcomb::svd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
