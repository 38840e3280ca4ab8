#include "svd/cuda/large/libraries.hpp"

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/cuda/libraries.hpp"

namespace warpcomb::svd::cuda {
namespace {

void* solver_library() {
  static void* const library = open_cuda_library("cusolver", CUSOLVER_VER_MAJOR);
  return library;
}

template <class W>
const auto& pick(const auto& real, const auto& complex) {
  if constexpr (kIsComplex<W>)
    return complex();
  else
    return real();
}

/// The real or the complex one, by W.
#define WARPCOMB_EITHER(library, real, complex)                            \
  pick<W>([]() -> const auto& { return WARPCOMB_ROUTINE(library, real); }, \
          []() -> const auto& { return WARPCOMB_ROUTINE(library, complex); })

template <class W>
using Native = std::conditional_t<kIsComplex<W>, cuDoubleComplex, double>;

template <class W>
Native<W>* native(const Strided<W>& m) {
  return reinterpret_cast<Native<W>*>(m.data);
}

template <class W>
Native<W> constant(double value) {
  if constexpr (kIsComplex<W>)
    return {value, 0};
  else
    return value;
}

template <class W>
cublasOperation_t operation(const Strided<W>& m) {
  return m.conjugated ? CUBLAS_OP_C : CUBLAS_OP_N;
}

int as_int(std::uint64_t size) {
  if (size <= INT32_MAX) return static_cast<int>(size);
  throw Error(fmt::format("on a GPU a matrix may have {} rows, not {}", INT32_MAX, size),
              Error::Kind::device);
}

constexpr cusolverEigMode_t kVectors = CUSOLVER_EIG_MODE_VECTOR;
template <class W>
constexpr cudaDataType kType = kIsComplex<W> ? CUDA_C_64F : CUDA_R_64F;

/// The memory for one of cuSOLVER's routines that find `size` values for each of so many `items`.
class Solver {
 public:
  Solver(Gpu& gpu, std::uint64_t size, std::uint64_t items)
      : gpu_(gpu),
        count_(size * items),
        items_(items),
        values_(gpu.allocate(count_ * sizeof(double))) {}

  [[nodiscard]] void* values() const { return values_.get(); }

  /// call(routine, the arguments for memory) adds the others. There are no values if an item fails.
  template <class Call, class Size, class Solve>
  std::vector<double> run(const Call& call, const Size& size, const Solve& solve) const {
    std::size_t on_device = 0;
    std::size_t on_host = 0;
    call(size, &on_device, &on_host);
    const std::shared_ptr<void> work = gpu_.allocate(on_device);
    const std::shared_ptr<void> placed = gpu_.allocate(items_ * sizeof(int));
    std::vector<std::byte> host_work(on_host);
    call(solve, work.get(), on_device, host_work.data(), on_host, static_cast<int*>(placed.get()));
    std::vector<int> statuses(items_);
    gpu_.transfer(placed.get(), items_ * sizeof(int), statuses.data());
    if (std::ranges::count(statuses, 0) != std::ssize(statuses)) return {};
    std::vector<double> found(count_);
    gpu_.transfer(values(), count_ * sizeof(double), found.data());
    return found;
  }

 private:
  Gpu& gpu_;
  std::uint64_t count_;
  std::uint64_t items_;
  std::shared_ptr<void> values_;
};

}  // namespace

struct Libraries::Handles {
  /// cuSOLVER's is made only when it is needed.
  cusolverDnHandle_t dense(cudaStream_t stream) {
    if (solving == nullptr) {
      WARPCOMB_ROUTINE(solver_library, cusolverDnCreate)(&solving);
      WARPCOMB_ROUTINE(solver_library, cusolverDnSetStream)(solving, stream);
      WARPCOMB_ROUTINE(solver_library, cusolverDnCreateParams)(&parameters);
    }
    return solving;
  }

  cusolverDnHandle_t solving = nullptr;
  cusolverDnParams_t parameters = nullptr;
};

Libraries::Libraries(Gpu& gpu)
    : gpu_(gpu),
      index_(gpu.index()),
      stream_(gpu.stream()),
      handles_(std::make_unique<Handles>()) {}

Libraries::~Libraries() {
  try {
    const DeviceScope scope(index_);
    if (handles_->parameters != nullptr)
      WARPCOMB_ROUTINE(solver_library, cusolverDnDestroyParams)(handles_->parameters);
    if (handles_->solving != nullptr)
      WARPCOMB_ROUTINE(solver_library, cusolverDnDestroy)(handles_->solving);
  } catch (...) {  // NOLINT(bugprone-empty-catch): CUDA is gone, at exit or after fork.
  }
}

template <class W>
void Libraries::multiply(const Stack<W>& a, const Stack<W>& b, const Stack<W>& c,
                         std::uint64_t count, double keep) {
  const Native<W> one = constant<W>(1);
  const Native<W> kept = constant<W>(keep);
  const auto call = [&](const auto& routine, auto... strides_and_count) {
    routine(gpu_.scratch<Cublas>(gpu_).handle(), operation(a.first), operation(b.first),
            as_int(c.first.rows), as_int(c.first.columns), as_int(a.first.columns), &one,
            native(a.first), leading_size(a.first), strides_and_count...);
  };
  if (count == 1) {
    call(WARPCOMB_EITHER(cublas_library, cublasDgemm_v2, cublasZgemm_v2), native(b.first),
         leading_size(b.first), &kept, native(c.first), leading_size(c.first));
  } else {
    call(WARPCOMB_EITHER(cublas_library, cublasDgemmStridedBatched, cublasZgemmStridedBatched),
         a.stride, native(b.first), leading_size(b.first), b.stride, &kept, native(c.first),
         leading_size(c.first), c.stride, as_int(count));
  }
}

template <class W>
bool Libraries::cholesky(const Strided<W>& a) {
  cusolverDnHandle_t handle = handles_->dense(stream_);
  int size = 0;
  WARPCOMB_EITHER(solver_library, cusolverDnDpotrf_bufferSize, cusolverDnZpotrf_bufferSize)(
      handle, CUBLAS_FILL_MODE_UPPER, as_int(a.rows), native(a), leading_size(a), &size);
  const std::shared_ptr<void> work = gpu_.allocate(static_cast<std::size_t>(size) * sizeof(W));
  const std::shared_ptr<void> status = gpu_.allocate(sizeof(int));
  WARPCOMB_EITHER(solver_library, cusolverDnDpotrf, cusolverDnZpotrf)(
      handle, CUBLAS_FILL_MODE_UPPER, as_int(a.rows), native(a), leading_size(a),
      static_cast<Native<W>*>(work.get()), size, static_cast<int*>(status.get()));
  int failed = 0;
  gpu_.transfer(status.get(), sizeof failed, &failed);
  return failed == 0;
}

template <class W>
void Libraries::divide(Side side, const Strided<W>& triangle, const Strided<W>& b) {
  const Native<W> one = constant<W>(1);
  WARPCOMB_EITHER(cublas_library, cublasDtrsm_v2, cublasZtrsm_v2)(
      gpu_.scratch<Cublas>(gpu_).handle(),
      side == Side::left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER,
      operation(triangle), CUBLAS_DIAG_NON_UNIT, as_int(b.rows), as_int(b.columns), &one,
      native(triangle), leading_size(triangle), native(b), leading_size(b));
}

template <class W>
void Libraries::expand_q(const Strided<W>& a, std::uint64_t count, const W* tau) {
  const auto call = [&](const auto& routine, auto... rest) {
    routine(handles_->dense(stream_), as_int(a.rows), as_int(a.columns), as_int(count), native(a),
            leading_size(a), reinterpret_cast<const Native<W>*>(tau), rest...);
  };
  int size = 0;
  call(WARPCOMB_EITHER(solver_library, cusolverDnDorgqr_bufferSize, cusolverDnZungqr_bufferSize),
       &size);
  const std::shared_ptr<void> work = gpu_.allocate(static_cast<std::size_t>(size) * sizeof(W));
  const std::shared_ptr<void> status = gpu_.allocate(sizeof(int));
  call(WARPCOMB_EITHER(solver_library, cusolverDnDorgqr, cusolverDnZungqr),
       static_cast<Native<W>*>(work.get()), size, static_cast<int*>(status.get()));
}

template <class W>
std::vector<double> Libraries::eigenpairs(const Strided<W>& a) {
  const Solver solver(gpu_, a.rows, 1);
  const auto call = [&](const auto& routine, auto... rest) {
    cusolverDnHandle_t handle = handles_->dense(stream_);
    routine(handle, handles_->parameters, kVectors, CUBLAS_FILL_MODE_LOWER, as_int(a.rows),
            kType<W>, a.data, leading_size(a), CUDA_R_64F, solver.values(), kType<W>, rest...);
  };
  return solver.run(call, WARPCOMB_ROUTINE(solver_library, cusolverDnXsyevd_bufferSize),
                    WARPCOMB_ROUTINE(solver_library, cusolverDnXsyevd));
}

template <class W>
bool Libraries::eigenvectors_of_each([[maybe_unused]] const Stack<W>& a,
                                     [[maybe_unused]] std::uint64_t count) {
#if CUSOLVER_VERSION >= 11701
  const auto& solve = WARPCOMB_ROUTINE(solver_library, cusolverDnXsyevBatched);
  if (solve.address == nullptr) return false;
  const Solver solver(gpu_, a.first.rows, count);
  const auto call = [&](const auto& routine, auto... rest) {
    cusolverDnHandle_t handle = handles_->dense(stream_);
    routine(handle, handles_->parameters, kVectors, CUBLAS_FILL_MODE_LOWER, as_int(a.first.rows),
            kType<W>, a.first.data, leading_size(a.first), CUDA_R_64F, solver.values(), kType<W>,
            rest..., as_int(count));
  };
  return !solver
              .run(call, WARPCOMB_ROUTINE(solver_library, cusolverDnXsyevBatched_bufferSize), solve)
              .empty();
#else
  return false;
#endif
}

#define WARPCOMB_DEFINE(W)                                                             \
  template void Libraries::multiply(const Stack<W>&, const Stack<W>&, const Stack<W>&, \
                                    std::uint64_t, double);                            \
  template std::vector<double> Libraries::eigenpairs(const Strided<W>&);               \
  template bool Libraries::eigenvectors_of_each(const Stack<W>&, std::uint64_t);       \
  template bool Libraries::cholesky(const Strided<W>&);                                \
  template void Libraries::divide(Side, const Strided<W>&, const Strided<W>&);         \
  template void Libraries::expand_q(const Strided<W>&, std::uint64_t, const Strided<W>::Value*);
WARPCOMB_DEFINE(double)
WARPCOMB_DEFINE(Complex<double>)

}  // namespace warpcomb::svd::cuda
