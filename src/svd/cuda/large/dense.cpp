// Dense on a GPU: our kernels, and cuBLAS and cuSOLVER for products and triangular factors.
#include <algorithm>
#include <numeric>

#include "svd/cuda/large/kernels.hpp"
#include "svd/cuda/large/libraries.hpp"
#include "svd/cuda/midsize/kernels.hpp"
#include "svd/large/precondition.hpp"
#include "svd/tuning.hpp"

namespace warpcomb::svd::cuda {
namespace {

template <class W>
class GpuDense final : public Dense<W> {
  using typename Dense<W>::In;
  using typename Dense<W>::Out;

 public:
  GpuDense(Workspace& memory, Gpu& gpu, Threads& threads)
      : Dense<W>(memory), gpu_(gpu), threads_(threads), libraries_(gpu.scratch<Libraries>(gpu)) {}

  void poll() override { threads_.poll(); }

  void copy(const In& from, const Out& to, const Mapping& mapping) override {
    std::vector<std::shared_ptr<void>> lists;
    const auto place = [&]<class T>(std::span<const T> list) {
      void* placed = lists.emplace_back(gpu_.allocate(list.size_bytes())).get();
      if (!list.empty())
        check(cudaMemcpyAsync(placed, list.data(), list.size_bytes(), cudaMemcpyHostToDevice,
                              gpu_.stream()),
              "to copy to the GPU");
      return static_cast<const T*>(placed);
    };
    Elementwise<W>::copy(from, to, mapping.view(place), gpu_.stream());
  }

  void fill(const Strided<W>& matrix, double diagonal, double elsewhere) override {
    Elementwise<W>::fill(matrix, diagonal, elsewhere, gpu_.stream());
  }

  std::vector<int> exponents(const In& matrix) override {
    return compute<int>(std::visit([](const auto& m) { return m.columns; }, matrix),
                        [&](int* to) { Elementwise<W>::exponents(matrix, to, gpu_.stream()); });
  }

  int least_exponent(const In& matrix) override {
    const std::uint64_t columns = std::visit([](const auto& m) { return m.columns; }, matrix);
    const auto each = std::static_pointer_cast<int>(gpu_.allocate(columns * sizeof(int)));
    Elementwise<W>::exponents(matrix, each.get(), gpu_.stream());
    return compute<int>(
        1, [&](int* to) { Elementwise<W>::least(each.get(), columns, to, gpu_.stream()); })[0];
  }

  std::vector<double> squared_norms(const Strided<W>& matrix) override {
    return compute<double>(matrix.columns, [&](double* to) {
      Elementwise<W>::squared_norms(matrix, to, gpu_.stream());
    });
  }

  void fix_signs(const Strided<W>& v, const Strided<W>& u, double tie) override {
    Elementwise<W>::fix_signs(v, u, tie, gpu_.stream());
  }

  void multiply(const Strided<W>& a, const Strided<W>& b, const Strided<W>& c,
                double keep) override {
    libraries_.multiply<W>({a}, {b}, {c}, 1, keep);
  }

  void multiply_into(const Strided<W>& a, const Strided<W>& b, const Out& c) override {
    if constexpr (!kIsComplex<W>) {
      if (!a.conjugated && multiply_tall(gpu_, a, b, c)) return;
    }
    Dense<W>::multiply_into(a, b, c);
  }

  /// cuBLAS shares a long, narrow product among the multiprocessors, but not its symmetric half. So
  /// a wide one is a product for each band of columns, down to the diagonal. Narrow bands lose more
  /// speed than they save work, even as a batch of slices of the rows.
  void gram(const Strided<W>& a, const Strided<W>& to, double keep) override {
    const std::uint64_t n = a.columns;
    const std::uint64_t width = n < tuning::kMinBandedGramColumns
                                    ? n
                                    : round_up<std::uint64_t>(ceil_div<std::uint64_t>(n, 4), 128);
    for (std::uint64_t first = 0; first < n; first += width) {
      const std::uint64_t count = std::min(width, n - first);
      multiply(a.first_columns(first + count).adjoint(), a.block(0, first, a.rows, count),
               to.block(0, first, first + count, count), keep);
    }
  }

  bool cholesky(const Strided<W>& r) override { return libraries_.cholesky(r); }

  void divide(Side side, const Strided<W>& triangle, const Strided<W>& b) override {
    libraries_.divide(side, triangle, b);
  }

  std::vector<std::uint32_t> factor_qr(const Strided<W>& a, W* tau) override {
    const std::shared_ptr<void> norms = gpu_.allocate(a.columns * sizeof(double));
    return compute<std::uint32_t>(a.columns, [&](std::uint32_t* order) {
      cuda::factor_qr(a, tau, static_cast<double*>(norms.get()), order, gpu_.stream());
    });
  }

  void reduce_rows(const Matrix<W>& a, const Strided<W>& to) override {
    const std::uint64_t n = a.columns;
    const std::vector<std::uint32_t> order = factor_qr(a, this->make(n, 1).data);
    std::vector<std::uint32_t> places(n);
    for (std::uint32_t j = 0; j < n; ++j) places[order[j]] = j;
    copy(a.read_only(), to, {.columns = places, .upper_only = true});
  }

  Eigenpairs<W> largest_eigenpairs(const Strided<W>& gram, std::uint64_t count) override {
    const std::uint64_t n = gram.columns;
    const Matrix<W> all = this->copy_of(gram.adjoint().read_only(), n, n);
    const std::vector<double> values = libraries_.eigenpairs<W>(all);
    if (values.empty()) return {};
    std::vector<std::uint32_t> order(count);
    std::iota(order.rbegin(), order.rend(), n - count);
    return {this->copy_of(all.read_only(), n, count, {.columns = order}),
            {values.rbegin(), values.rbegin() + static_cast<std::ptrdiff_t>(count)}};
  }

  void expand_q(const Strided<W>& a, std::uint64_t count, const W* tau) override {
    // cuSOLVER counts its workspace, up to a few hundred values for each row, in an int.
    constexpr std::uint64_t kWorkPerRow = 512;
    if (a.rows * std::max(a.columns, kWorkPerRow) <= INT32_MAX)
      return libraries_.expand_q(a, count, tau);
    cuda::expand_q(a, static_cast<std::uint32_t>(count), tau, gpu_.stream());
  }

  [[nodiscard]] std::uint64_t column_multiple(std::uint64_t columns) const override {
    return !kIsComplex<W> && columns > tuning::kMaxNarrowPairColumns ? kWidePair : kNarrowPair;
  }
  [[nodiscard]] bool prefers_blocks(std::uint64_t /*columns*/) const override { return true; }

  Eigenpairs<W> rough_eigenpairs(const Strided<W>& a) override {
    const std::uint64_t n = a.columns;
    if (n < tuning::kMinGpuEigenColumns) return {};
    const Matrix<W> products = this->product(a.adjoint(), a);
    copy(products.read_only(), products, {.factor = 1 / std::ranges::max(squared_norms(a))});
    if (n > tuning::kMaxOneBlockEigenColumns) return largest_eigenpairs(products, n);
    const Matrix<W> rows =
        find_rough_eigenvectors<W>(gpu_, *this, {products, static_cast<std::int64_t>(n * n)}, 1);
    const Matrix<W> vectors = this->copy_of(rows.adjoint().read_only(), n, n);
    if (!orthonormalise<W>(*this, vectors)) return {};
    return {vectors, squared_norms(this->product(a, vectors))};
  }

  Progress<double> sweep_pairs(Rotated<W>& x) override {
    return sweep([&](Progress<float>* progress) {
      for (std::uint32_t step = 0; step + 1 < round_up<std::uint64_t>(x.columns, 2); ++step)
        Rotations<W>::rotate_pairs(x, step, progress, gpu_.stream());
    });
  }

  Progress<double> sweep_blocks(Rotated<W>& x) override {
    const auto width = static_cast<std::uint32_t>(column_multiple(x.columns));
    const auto pairs = static_cast<std::uint32_t>(x.matrix.columns / width);
    return sweep([&](Progress<float>* progress) {
      cuda::sweep_blocks(gpu_, *this, x, width, {pairs, x.zero, nullptr, progress});
    });
  }

 private:
  /// Runs fill(memory for `count` values), and fetches them.
  template <class T, class Fill>
  std::vector<T> compute(std::size_t count, const Fill& fill) {
    const std::shared_ptr<void> placed = gpu_.allocate(count * sizeof(T));
    fill(static_cast<T*>(placed.get()));
    std::vector<T> values(count);
    gpu_.transfer(placed.get(), count * sizeof(T), values.data());
    return values;
  }

  template <class Steps>
  Progress<double> sweep(const Steps& steps) {
    const Progress<float> seen = compute<Progress<float>>(1, [&](Progress<float>* progress) {
      check(cudaMemsetAsync(progress, 0, sizeof *progress, gpu_.stream()), "to clear memory");
      steps(progress);
    })[0];
    return {seen.cosine, seen.sine};
  }

  Gpu& gpu_;
  Threads& threads_;
  Libraries& libraries_;
};

}  // namespace

template <class W>
std::unique_ptr<Dense<W>> dense_on_gpu(Workspace& memory, Gpu& gpu, Threads& threads) {
  return std::make_unique<GpuDense<W>>(memory, gpu, threads);
}

template std::unique_ptr<Dense<double>> dense_on_gpu(Workspace&, Gpu&, Threads&);
template std::unique_ptr<Dense<Complex<double>>> dense_on_gpu(Workspace&, Gpu&, Threads&);

}  // namespace warpcomb::svd::cuda
