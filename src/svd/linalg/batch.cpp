#include "svd/linalg/batch.hpp"

namespace warpcomb::svd {
namespace {

template <class N>
void multiply_large(Dense<Wide<N>>& dense, const Product<N>& product, std::uint64_t item) {
  using W = Wide<N>;
  const Strided<const N> a = product.a[item];
  const Strided<N> out = product.out[item];
  const bool subtracts = product.from.first.data != nullptr;
  std::vector<double> weights;
  if (product.weights != nullptr)
    weights = dense.memory.fetch(product.weights + item * a.columns, a.columns);
  const Matrix<W> left =
      dense.copy_of(a, a.rows, a.columns, {.scale = weights, .factor = subtracts ? -1.0 : 1.0});
  const Matrix<W> right = dense.copy_of(product.b[item], a.columns, out.columns);
  if (!subtracts) return dense.multiply_into(left, right, out);
  const Matrix<W> sum = dense.copy_of(product.from[item], out.rows, out.columns);
  dense.multiply(left, right, sum, 1);
  dense.copy(sum.read_only(), out, {});
}

}  // namespace

template <class N>
std::uint64_t Batch<N>::piece_size(std::uint64_t batch, std::uint64_t entries) const {
  using namespace tuning;
  const std::uint64_t bytes = std::max<std::uint64_t>(entries, 1) * sizeof(N);
  const std::uint64_t wanted =
      std::max(is_on_host() ? kHostPieceBytes / bytes : batch, kMinPieceItems);
  const std::uint64_t most = std::clamp<std::uint64_t>(kMaxPieceBytes / bytes, 1, wanted);
  return batch == 0 ? 1 : ceil_div(batch, ceil_div(batch, most));
}

template <class N>
Piece<N> Batch<N>::decompose(const Stack<const N>& a, std::uint64_t first, std::uint64_t count,
                             Errors errors, const std::function<void(std::uint64_t)>& blame) {
  using T = std::conditional_t<kIsComplex<N>, std::complex<Real<N>>, N>;
  const std::uint64_t m = a.first.rows;
  const std::uint64_t n = a.first.columns;
  const std::uint64_t k = std::min(m, n);
  const int device = engine_->device();
  if (first == 0) {  // No later piece is larger.
    u_ = memory().template make<N>(count * m * k);
    s_ = memory().template make<Real<N>>(count * k);
    vh_ = memory().template make<N>(count * k * n);
  }
  try {
    svd::decompose<T>(context_,
                      {reinterpret_cast<const T*>(a.first.data), m, n, count, a.first.row_stride,
                       a.first.column_stride, a.stride, device},
                      {{reinterpret_cast<T*>(u_.get()), count * m * k, device},
                       {s_.get(), count * k, device},
                       {reinterpret_cast<T*>(vh_.get()), count * k * n, device}},
                      {.errors = errors});
  } catch (const Error& error) {
    for (std::uint64_t item = first; item < first + count && error.kind() == Error::Kind::input;
         ++item)
      blame(item);
    throw;
  }
  return {first, count, stack_at<const N>(u_.get(), m, k), s_.get(),
          stack_at<const N>(vh_.get(), k, n)};
}

template <class N>
void Batch<N>::multiply(const Product<N>& product, std::uint64_t count) {
  const std::uint64_t rows = product.out.first.rows;
  const std::uint64_t columns = product.out.first.columns;
  const std::uint64_t terms = product.a.first.columns;
  const std::uint64_t work = rows * columns * terms;
  if (!is_on_host() && work < tuning::kMinLargeGpuProduct)
    return run(product, count * rows * columns, terms);
  if (is_on_host() && work < tuning::kMinLargeCpuProduct) {
    return in_tasks(count, work, [&](std::uint64_t begin, std::uint64_t end) {
      const Product<N> own = product;
      for (std::uint64_t item = begin; item < end; ++item) {
        for (std::uint64_t i = 0; i < rows; ++i) {
          for (std::uint64_t j = 0; j < columns; ++j) own.template entry<Alone>(item, i, j);
        }
      }
    });
  }
  if (!is_on_host() || count < tuning::kMinBatch) {
    for (std::uint64_t item = 0; item < count; ++item) multiply_large(*dense_, product, item);
    return;
  }
  in_tasks(count, work / 16, [&](std::uint64_t begin, std::uint64_t end) {
    const auto alone = dense_on_cpu<Wide<N>>(*engine_, nullptr);
    for (std::uint64_t item = begin; item < end; ++item) multiply_large(*alone, product, item);
  });
}

template <class N>
void Batch<N>::in_tasks(std::uint64_t count, std::uint64_t length,
                        const std::function<void(std::uint64_t, std::uint64_t)>& task) {
  const std::uint64_t step = ceil_div(tuning::kStepTaskLength, length + 4);
  context_.state().threads.parallel_for(ceil_div(count, step), [&](std::size_t i) {
    task(i * step, std::min(count, (i + 1) * step));
  });
}

#define WARPCOMB_DEFINE(N) template class Batch<N>;
WARPCOMB_FOR_EACH_NUMBER(WARPCOMB_DEFINE)

}  // namespace warpcomb::svd
