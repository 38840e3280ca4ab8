// A pass in input space as two matrix products, for any number of columns and clusters: rows by
// centres for the distances, and weights by rows for the sums. It takes a chunk of the rows at a
// time. The products are cuBLAS's, unless they are direct.
#include <algorithm>
#include <optional>

#include "cluster/cuda/direct_products.hpp"
#include "cluster/cuda/kernels.hpp"
#include "cluster/cuda/register_shares.cuh"
#include "cluster/tuning.hpp"
#include "core/cuda/libraries.hpp"

namespace warpcomb::cluster::cuda {
namespace {

constexpr unsigned kThreads = 256;

/// Adds the sums of a chunk's batches to those of the pass.
template <class T>
__global__ void add_batches(Batches<T> batches, unsigned pitch, std::uint64_t targets,
                            unsigned width, double* sums) {
  const std::uint64_t at = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (at >= targets * width) return;
  const std::uint64_t each = std::uint64_t{batches.parts} * batches.depth;
  double sum = 0;
  for (unsigned part = 0; part < batches.parts; ++part) {
    const T* first = batches.sums + at / width * each + part * batches.depth + at % width;
#pragma unroll 8
    for (unsigned batch = 0; batch < batches.count; ++batch) sum += first[batch * each * pitch];
  }
  sums[at] += sum;
}

template <class T>
bool is_direct(const Pass<T>& pass) {
  return sizeof(T) == 4 && pass.targets.count <= DirectProducts::kMaxCentres &&
         DirectProducts::is_available();
}

/// A matrix for each batch, in cuBLAS's order: by columns.
struct Operand {
  const void* data;
  unsigned leading;
  long long stride;
  cublasOperation_t operation = CUBLAS_OP_N;
};

template <class T>
class ProductPass {
  using Value = typename Factors<T>::Value;
  static constexpr bool kIsSplit = Factors<T>::kIsSplit;
  static constexpr unsigned kParts = Factors<T>::kParts;
  static constexpr unsigned kHalves = kIsSplit ? 2 : 1;
  static constexpr unsigned kWarps = ShareProducts<T>::kWarps;

 public:
  ProductPass(Gpu& gpu, const Pass<T>& pass) : gpu_(gpu), pass_(pass) {}

  void queue(double* sums) {
    const auto [kernel, shared] = choose_kernel();
    const auto blocks = static_cast<unsigned>(std::min<std::uint64_t>(
        ceil_div<std::uint64_t>(chunk_, kWarps),
        gpu_.multiprocessors() *
            resident_blocks(reinterpret_cast<const void*>(kernel), kWarps * kWarp, shared)));
    auto* totals = make<Totals>(blocks);
    clear(totals, blocks);
    clear(sums, pass_.sum_count());
    prepare_centres();
    for (std::uint64_t first = 0; first < pass_.rows.count; first += chunk_) {
      const Pass<T> part = pass_.slice(first, std::min(chunk_, pass_.rows.count - first));
      const std::uint64_t padded =
          is_fit_ && !is_direct_ ? round_up(part.rows.count, batch_) : part.rows.count;
      multiply_rows(part.rows, padded);
      kernel<<<blocks, kWarps * kWarp, shared, gpu_.stream()>>>(
          {part, products_, rows_.norms, centres_.norms, weights_, pitch_, padded, totals});
      check_launch();
      if (!is_fit_) continue;
      const Batches<T> batches = add_up(part.rows, padded);
      const auto adders = static_cast<unsigned>(
          ceil_div<std::uint64_t>(pass_.targets.count * pass_.width(), kThreads));
      add_batches<<<adders, kThreads, 0, gpu_.stream()>>>(batches, pitch_, pass_.targets.count,
                                                          pass_.width(), sums);
      check_launch();
    }
    queue_add_parts(gpu_, {reinterpret_cast<const double*>(totals), 1, blocks, Totals::kSize},
                    InOrder{}, {sums + pass_.sum_count() - Totals::kSize, Totals::kSize}, nullptr);
  }

 private:
  template <class U>
  U* make(std::size_t count) {
    return static_cast<U*>(memory_.emplace_back(gpu_.allocate(count * sizeof(U))).get());
  }

  template <class U>
  void clear(U* values, std::size_t count) {
    check(cudaMemsetAsync(values, 0, count * sizeof(U), gpu_.stream()), "to clear memory");
  }

  /// For the shares, with its shared memory.
  [[nodiscard]] std::pair<void (*)(ShareProducts<T>), std::size_t> choose_kernel() const {
    if (const auto kernel = register_kernel(pass_)) return {kernel, 0};
    const std::size_t shared = std::size_t{kWarps} * pitch_ * sizeof(T);
    if (shared > most_shared_memory() / 2) return {share_kernel<T, false>(pass_), 0};
    return {share_kernel<T, true>(pass_), shared};
  }

  [[nodiscard]] std::uint64_t choose_chunk() const {
    const std::uint64_t sums = std::uint64_t{pitch_} * kHalves * depth_ * sizeof(T) / batch_;
    const std::uint64_t each = kParts * depth_ * sizeof(Value) + pitch_ * sizeof(T) +
                               (is_fit_ ? pitch_ * sizeof(T) + sums : 0);
    const std::uint64_t chunks = ceil_div(pass_.rows.count * each, tuning::kGpuProductBytes);
    return round_up(ceil_div(pass_.rows.count, chunks), is_fit_ ? batch_ : 8);
  }

  template <bool kAreRows>
  void write(const Rows<T>& from, std::uint64_t count, const Factors<T>& to) {
    const auto blocks = static_cast<unsigned>(ceil_div<std::uint64_t>(count, kThreads / kWarp));
    write_factors<T, kAreRows>
        <<<blocks, kThreads, 0, gpu_.stream()>>>(from, pass_.metric, count, to);
    check_launch();
  }

  /// c = a b + kept c, where c is size.x by size.y and the products have size.z terms.
  void multiply(Operand a, Operand b, Operand c, uint3 size, unsigned batches, T kept) {
    using Gemm = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                                const void*, const void*, cudaDataType, int, long long, const void*,
                                cudaDataType, int, long long, const void*, void*, cudaDataType, int,
                                long long, int, cublasComputeType_t, cublasGemmAlgo_t);
    constexpr const char* kName = "cublasGemmStridedBatchedEx";  // Its header overloads it.
    static const Routine<Gemm> gemm{kName, dlsym(cublas_library(), kName)};
    constexpr cudaDataType kIn = kIsSplit ? CUDA_R_16BF : CUDA_R_64F;
    const T one = 1;
    gemm(gpu_.scratch<Cublas>(gpu_).handle(), a.operation, b.operation, size.x, size.y, size.z,
         &one, a.data, kIn, a.leading, a.stride, b.data, kIn, b.leading, b.stride, &kept,
         const_cast<void*>(c.data), kIsSplit ? CUDA_R_32F : CUDA_R_64F, c.leading, c.stride,
         batches, kIsSplit ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT);
  }

  void prepare_centres() {
    if constexpr (kIsSplit) {
      if (is_direct_) direct_.emplace(gpu_, pass_, pitch_, centres_.norms);
    }
    if (!is_direct_) write<false>(pass_.targets, pitch_, centres_);
  }

  void multiply_rows(const Rows<T>& rows, std::uint64_t padded) {
    if constexpr (kIsSplit) {
      if (direct_) return direct_->multiply(rows, products_, rows_.norms);
    }
    write<true>(rows, padded, rows_);
    multiply({centres_.values, kParts * depth_, 0, CUBLAS_OP_T}, {rows_.values, kParts * depth_, 0},
             {products_, pitch_, 0}, {pitch_, static_cast<unsigned>(rows.count), kParts * depth_},
             1, 0);
  }

  /// The weights' high halves take the rows' low and high ones, and their low halves the high ones.
  Batches<T> add_up(const Rows<T>& rows, std::uint64_t padded) {
    if constexpr (kIsSplit) {
      if (direct_) return direct_->add_up(rows, weights_);
    }
    const auto batches = static_cast<unsigned>(padded / batch_);
    const auto terms = static_cast<unsigned>(batch_);
    const auto apart = [&](long long each) { return terms * each; };
    Operand values{rows_.values, kParts * depth_, apart(1LL * kParts * depth_)};
    Operand weights{weights_, pitch_, apart(pitch_), CUBLAS_OP_T};
    const Operand parts{parts_, kHalves * depth_, 1LL * kHalves * depth_ * pitch_};
    multiply(values, weights, parts, {kHalves * depth_, pitch_, terms}, batches, 0);
    if (kIsSplit) {
      values.data = rows_.values + depth_;
      weights.data = weights_ + padded * pitch_;
      multiply(values, weights, parts, {depth_, pitch_, terms}, batches, 1);
    }
    return {parts_, batches, depth_, kHalves};
  }

  Gpu& gpu_;
  const Pass<T>& pass_;
  bool is_fit_ = pass_.job == Job::fit;
  bool is_direct_ = is_direct(pass_);
  std::optional<DirectProducts> direct_;
  /// Of the factors for cuBLAS.
  unsigned depth_ = is_direct_ ? 0 : round_up(pass_.rows.columns + (is_fit_ ? 1U : 0U), 8U);
  unsigned pitch_ = round_up(static_cast<unsigned>(pass_.targets.count), 8U);
  // Tensor cores round their sums toward zero, so each adds up no more rows than a batch.
  std::uint64_t batch_ =
      std::min<std::uint64_t>(round_up<std::uint64_t>(pass_.rows.count, 64),
                              std::uint64_t{depth_} * pitch_ < 1 << 17 ? 2048 : 4096);
  std::uint64_t chunk_ = choose_chunk();
  std::vector<std::shared_ptr<void>> memory_;
  Factors<T> centres_{make<Value>(std::size_t{pitch_} * kParts * depth_), make<T>(pitch_), depth_};
  Factors<T> rows_{make<Value>(chunk_ * kParts * depth_), make<T>(chunk_), depth_};
  T* products_ = make<T>(chunk_ * pitch_);
  Value* weights_ = make<Value>(is_fit_ ? kHalves * chunk_ * pitch_ : 0);
  T* parts_ = make<T>(is_fit_ ? chunk_ / batch_ * pitch_ * kHalves * depth_ : 0);
};

bool has_bfloat16() {
  int device = 0;
  int major = 0;
  check(cudaGetDevice(&device), "to name the current GPU");
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device),
        "to describe a GPU");
  return major >= 8;
}

}  // namespace

template <class T>
bool suits_products(const Pass<T>& pass) {
  using namespace tuning;
  const std::uint64_t targets = pass.targets.count;
  const std::uint64_t columns = pass.rows.columns;
  if (pass.job == Job::multiply || columns < kMinGpuProductColumns) return false;
  const bool is_fused = sizeof(T) == 4 && pass.job == Job::fit && targets <= kMaxGpuFusedTargets &&
                        columns <= kMaxGpuFusedColumns;
  const bool is_wide = is_direct(pass) && columns >= kMinGpuWideColumns &&
                       targets * columns >= kMinGpuWideCentreValues;
  const bool is_large = (targets >= kMinGpuProductTargets || is_wide) &&
                        pass.rows.count * targets * columns >= kMinGpuProducts;
  return ((is_large && !is_fused) || targets * columns * sizeof(T) > kMaxGpuSharedCentreBytes) &&
         (is_direct(pass) || ((sizeof(T) == 8 || has_bfloat16()) && has_cublas()));
}

template <class T>
void queue_products(Gpu& gpu, const Pass<T>& pass, double* sums) {
  ProductPass<T>(gpu, pass).queue(sums);
}

#define WARPCOMB_DEFINE(T)                      \
  template bool suits_products(const Pass<T>&); \
  template void queue_products(Gpu&, const Pass<T>&, double*);
WARPCOMB_DEFINE(float)
WARPCOMB_DEFINE(double)

}  // namespace warpcomb::cluster::cuda
