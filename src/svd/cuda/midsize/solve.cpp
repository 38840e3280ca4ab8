// Each matrix is multiplied by the eigenvectors of its Gram matrix, which are then refined by
// products (Ogita and Aishima, 2018). That finishes a matrix whose values stand apart. For any
// other, block Jacobi follows, on the whole batch as one wide matrix.
#include <algorithm>
#include <utility>

#include "core/gpu_access.hpp"
#include "svd/cuda/large/libraries.hpp"
#include "svd/cuda/midsize/kernels.hpp"
#include "svd/large/precondition.hpp"
#include "svd/tuning.hpp"

namespace warpcomb::svd::cuda {
namespace {

template <class W>
class Midsize {
 public:
  Midsize(Gpu& gpu, Dense<W>& dense, std::uint64_t rows, std::uint64_t columns, std::uint32_t count,
          double tolerance)
      : gpu_(gpu),
        dense_(dense),
        libraries_(gpu.scratch<Libraries>(gpu)),
        m_(rows),
        n_(columns),
        width_(round_up<std::uint64_t>(columns, kNarrowPair)),
        count_(count),
        tolerance_(tolerance),
        x_{{}, round_up(rows, kColumnStep), width_ * count, 0, true},
        items_(dense.memory.template make<Item>(count)),
        zeros_(dense.memory.template make<double>(count)) {
    x_.matrix = make_cleared();
  }

  [[nodiscard]] Turned<W> turned() const {
    return {rows_of(x_.matrix, 0, m_), rows_of(x_.matrix, x_.measured, n_), items_.get(),
            zeros_.get(), count_};
  }

  /// Returns whether that has left the sweeps nothing to do.
  bool precondition() {
    const Matrix<W> start = x_.matrix;
    const Matrix<W> gram = make_squares();
    find_gram(turned().a, gram);
    turn_even(squares(find_rough_eigenvectors(gpu_, dense_, squares(gram), count_)).adjoint());
    if (const std::optional<bool> is_done = refine(gram)) return *is_done;
    // Some values are too close for inverse iteration.
    x_.matrix = start;
    find_gram(turned().a, gram);
    if (!libraries_.eigenvectors_of_each(squares(gram), count_)) return false;
    turn_even(squares(gram));
    const std::optional<bool> is_done = refine(gram);
    if (!is_done) x_.matrix = start;
    return is_done.value_or(false);
  }

  /// The same for a batch of one, on which the whole GPU works. There is no answer unless its Gram
  /// matrix resolves its values, since solve_large is quicker for the others.
  std::optional<bool> precondition_one() {
    if (items()[0].scaling != Scaling::even) return std::nullopt;
    const Matrix<W> gram = make_squares();
    find_gram(turned().a, gram);
    if (!resolves_values<W>(dense_, dense_.copy_of(gram.read_only(), n_, n_))) return std::nullopt;
    if (libraries_.eigenpairs<W>(gram).empty()) return std::nullopt;
    turn(squares(gram));
    return refine(gram);
  }

  /// It leaves the items that do not converge soon.
  Outcome rotate() {
    const Array<Progress<float>> progress = dense_.memory.template make<Progress<float>>(count_);
    std::vector<bool> is_done(count_);
    Outcome outcome;
    do {
      dense_.poll();
      dense_.memory.fill(progress.get(), count_ * sizeof(Progress<float>), 0);
      sweep_blocks(
          gpu_, dense_, x_, kNarrowPair,
          {static_cast<std::uint32_t>(width_ / kNarrowPair), 0, zeros_.get(), progress.get()});
      outcome.needs_fallback.clear();
      for (std::uint64_t item = 0;
           const Progress<float> seen : dense_.memory.fetch(progress.get(), count_)) {
        if (Progress<double>{seen.cosine, seen.sine}.is_done(tolerance_)) is_done[item] = true;
        if (!is_done[item]) outcome.needs_fallback.push_back(item);
        ++item;
      }
    } while (++outcome.sweeps < tuning::kMaxMidsizeSweeps && !outcome.needs_fallback.empty());
    return outcome;
  }

  [[nodiscard]] std::vector<Item> items() const {
    return dense_.memory.fetch(items_.get(), count_);
  }

 private:
  Matrix<W> make_cleared() {
    const Matrix<W> matrix = dense_.make(x_.measured + round_up(n_, kColumnStep), x_.columns);
    dense_.memory.fill(matrix.data, matrix.rows * matrix.columns * sizeof(W), 0);
    return matrix;
  }
  Matrix<W> make_squares() { return dense_.make(n_, n_ * count_); }
  [[nodiscard]] Stack<W> squares(const Strided<W>& all) const {
    return {all.first_columns(n_), static_cast<std::int64_t>(n_ * n_)};
  }
  [[nodiscard]] Stack<W> rows_of(const Strided<W>& all, std::uint64_t first,
                                 std::uint64_t rows) const {
    return {all.block(first, 0, rows, n_), static_cast<std::int64_t>(width_) * all.column_stride};
  }

  void find_gram(const Stack<W>& of, const Strided<W>& to) {
    libraries_.multiply<W>(of.adjoint(), of, squares(to), count_, 0);
  }

  void turn(const Stack<W>& by) {
    const bool has_padding = width_ != n_;
    const Matrix<W> next = has_padding ? make_cleared() : dense_.make(x_.matrix.rows, x_.columns);
    libraries_.multiply<W>(rows_of(x_.matrix, 0, next.rows), by, rows_of(next, 0, next.rows),
                           count_, 0);
    x_.matrix = next;
  }

  void turn_even(const Stack<W>& by) {
    Refiner<W>::reset_uneven(by, items_.get(), count_, gpu_.stream());
    turn(by);
  }

  /// Each step squares the errors. Returns whether all are within the tolerance; or nothing, if V
  /// does not become unitary. `of_a` is room for squares.
  std::optional<bool> refine(const Strided<W>& of_a) {
    constexpr int kMaxSteps = 5;
    constexpr float kMaxDeparture = 1e-6F;
    const Matrix<W> of_v = make_squares();
    const Matrix<W> corrections = make_squares();
    const Array<Refinement> placed = dense_.memory.template make<Refinement>(1);
    // The next step's errors are sums of n such squares, of which few are near the largest.
    const double slight = tolerance_ / 16;
    bool rotates = true;
    for (int step = 0; step < kMaxSteps; ++step) {
      find_gram(turned().a, of_a);
      find_gram(turned().v, of_v);
      dense_.memory.fill(placed.get(), sizeof(Refinement), 0);
      Refiner<W>::find_corrections(squares(of_a), squares(of_v), squares(corrections), turned(),
                                   rotates, placed.get(), gpu_.stream());
      const Refinement seen = dense_.memory.fetch(placed.get(), 1)[0];
      if (!(seen.departure < kMaxDeparture)) return std::nullopt;
      if (seen.step > square(tolerance_ / 4)) turn(squares(corrections));
      if (seen.step <= slight) return seen.cosine <= square(tolerance_) && seen.has_graded == 0;
      rotates = step == 0 && seen.cosine <= square(tolerance_);
    }
    return std::nullopt;
  }

  Gpu& gpu_;
  Dense<W>& dense_;
  Libraries& libraries_;
  std::uint64_t m_;
  std::uint64_t n_;
  std::uint64_t width_;  // Of an item in x_.
  std::uint32_t count_;
  double tolerance_;
  Rotated<W> x_;
  Array<Item> items_;
  Array<double> zeros_;
};

}  // namespace

template <class T>
Outcome solve_midsize(Gpu& gpu, Dense<Wide<T>>& dense, const Problem<T>& problem) {
  using W = Wide<T>;
  const std::uint64_t n = problem.columns();
  const std::uint64_t each =
      (problem.rows() + n) * round_up<std::uint64_t>(n, kNarrowPair) * sizeof(W);
  // One thread block makes each tridiagonal, so a piece is whole waves of them, if that fits.
  const std::uint64_t wave = gpu.multiprocessors();
  const std::uint64_t most =
      std::clamp<std::uint64_t>(gpu_memory(gpu.index()) / 32 / each, 1, tuning::kMaxMidsizeItems);
  const std::uint64_t wanted =
      wave * std::max<std::uint64_t>(1, tuning::kMidsizePieceBytes / each / wave);
  const std::uint64_t step =
      !is_large_batch(problem)
          ? 1
          : ceil_div(problem.batch, ceil_div(problem.batch, std::min(most, wanted)));
  const double tolerance =
      std::is_same_v<T, W> ? tolerance_for<double>(problem.rows()) : kEpsilon<float> / 2;
  Outcome outcome;
  for (std::uint64_t first = 0; first < problem.batch; first += step) {
    dense.poll();
    const Problem<T> piece = problem.slice(first, std::min(step, problem.batch - first));
    Midsize<W> solver(gpu, dense, piece.rows(), n, static_cast<std::uint32_t>(piece.batch),
                      tolerance);
    Transfers<T>::load(piece, solver.turned(), gpu);
    const std::optional<bool> is_done =
        piece.batch == 1 ? solver.precondition_one() : solver.precondition();
    if (!is_done) {
      outcome.needs_fallback.push_back(first);
      continue;
    }
    Outcome own = *is_done ? Outcome{} : solver.rotate();
    Transfers<T>::store(piece, solver.turned(), gpu);
    for (std::uint64_t i = 0; const Item item : solver.items()) {
      if (item.scaling == Scaling::left && std::ranges::count(own.needs_fallback, i) == 0)
        own.needs_fallback.push_back(i);
      ++i;
    }
    outcome.include(own, first);
  }
  return outcome;
}

#define WARPCOMB_DEFINE(T) template Outcome solve_midsize(Gpu&, Dense<Wide<T>>&, const Problem<T>&);
WARPCOMB_FOR_EACH_NUMBER(WARPCOMB_DEFINE)

}  // namespace warpcomb::svd::cuda
