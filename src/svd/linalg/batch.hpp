// What the calls of linalg.hpp share: a batch that goes through the SVD in pieces, and the steps
// around that, in the memory where the batch is.
#pragma once

#include "svd/checks.hpp"
#include "svd/linalg/point_steps.hpp"
#include "svd/tuning.hpp"

namespace warpcomb::svd {

/// Queues the step for `count` indices, each of which has a loop of `length` to share. The GPU must
/// be current.
template <class Step>
void run_on_gpu(Context::State& context, int device, const Step& step, std::uint64_t count,
                std::uint64_t length);

template <class T>
Stack<const Own<T>> stack_of(const Matrices<T>& m, std::uint64_t first = 0) {
  const Stack<const Own<T>> all{first_of(m), m.batch_stride};
  return {all[first], all.stride};
}

/// In C order.
template <class T>
Stack<T> stack_at(T* data, std::uint64_t rows, std::uint64_t columns) {
  return {{data, rows, columns, static_cast<std::int64_t>(columns), 1},
          static_cast<std::int64_t>(rows * columns)};
}

/// The thin factors of some matrices.
template <class N>
struct Piece {
  std::uint64_t first;
  std::uint64_t count;
  Stack<const N> u;
  const Real<N>* s;
  Stack<const N> vh;
};

/// N is the library's own type for the entries.
template <class N>
class Batch {
 public:
  Batch(Context& context, int device, std::uint64_t bytes)
      : context_(context),
        run_(context.state(), bytes),
        engine_(engine_for<N>(context.state(), device)),
        dense_(engine_->dense()) {}

  [[nodiscard]] Workspace& memory() const { return *engine_; }

  [[nodiscard]] Dense<Wide<N>>& dense() const { return *dense_; }

  /// How many items to take at once, if each needs so many `entries` of memory.
  [[nodiscard]] std::uint64_t piece_size(std::uint64_t batch, std::uint64_t entries) const;

  /// Of `count` matrices, which are the batch's from `first` on. The result lasts until the next
  /// call. If one is not finite and that is an error, blame(item) is called for each item to throw.
  Piece<N> decompose(const Stack<const N>& a, std::uint64_t first, std::uint64_t count,
                     Errors errors, const std::function<void(std::uint64_t)>& blame);

  /// Throws unless item `item` of what is called `name` is finite.
  template <class T>
  void check_item(const Matrices<T>& m, std::uint64_t item, std::string_view name) {
    const std::string which =
        m.batch == 1 ? "" : "matrix " + std::to_string(item) + (name.empty() ? "" : " of ");
    const std::string where = which + std::string(name);
    check_finite(*dense_, stack_of(m)[item], where.empty() ? "" : "in " + where + ", ");
  }

  /// For `count` items. Large ones go to the matrix products of Dense.
  void multiply(const Product<N>& product, std::uint64_t count);

  template <class Step>
  void run(const Step& step, std::uint64_t count, std::uint64_t length) {
    if (count == 0) return;
    if (!is_on_host()) return run_on_gpu(context_.state(), engine_->device(), step, count, length);
    in_tasks(count, length, [&](std::uint64_t begin, std::uint64_t end) {
      const Step own = step;  // The compiler knows that no store changes a copy.
      for (std::uint64_t index = begin; index < end; ++index) own.template run<Alone>(index);
    });
  }

 private:
  [[nodiscard]] bool is_on_host() const { return engine_->device() == Bytes::kHost; }
  void in_tasks(std::uint64_t count, std::uint64_t length,
                const std::function<void(std::uint64_t, std::uint64_t)>& task);

  Context& context_;
  Run run_;
  std::unique_ptr<Engine<N>> engine_;
  std::unique_ptr<Dense<Wide<N>>> dense_;
  Array<N> u_;
  Array<Real<N>> s_;
  Array<N> vh_;
};

}  // namespace warpcomb::svd
