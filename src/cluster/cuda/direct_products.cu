// A warp multiplies a strip, which is two left matrices of mma.cuh, by kTiles right ones of eight
// centres each. It loads the next terms while it multiplies, since few warps fit a multiprocessor.
#include "cluster/cuda/direct_products.hpp"

#include <algorithm>

#include "cluster/cuda/mma.cuh"
#include "cluster/cuda/reading.cuh"

namespace warpcomb::cluster::cuda {
namespace {

constexpr unsigned kWarps = 4, kStrip = 32, kTerms = 16;

/// A lane's four terms, in pairs of bfloat16.
struct alignas(16) SplitQuad {
  uint2 high;
  uint2 low;
};

__device__ SplitQuad split_in_bfloat16(const Quad<float>& terms) {
  const uint2 high = to_bfloat16(terms);
  return {high, to_bfloat16({terms[0] - __uint_as_float(high.x << 16),
                             terms[1] - __uint_as_float(high.x & 0xFFFF0000),
                             terms[2] - __uint_as_float(high.y << 16),
                             terms[3] - __uint_as_float(high.y & 0xFFFF0000)})};
}

/// As add_products() in mma.cuh, for one right matrix.
__device__ void add_split_products(Quad<float> (&sums)[2], const SplitQuad (&left)[4],
                                   const SplitQuad& right) {
#pragma unroll
  for (unsigned i = 0; i < 2; ++i) {
    Quad<float> part{};
    add_bfloat16_product(part, left[2 * i].low, left[2 * i + 1].low, right.high);
    add_bfloat16_product(part, left[2 * i].high, left[2 * i + 1].high, right.low);
    add_bfloat16_product(part, left[2 * i].high, left[2 * i + 1].high, right.high);
#pragma unroll
    for (unsigned k = 0; k < 4; ++k) sums[i][k] += part[k];
  }
}

/// Four neighbouring columns of the rows. Those after the last are zeros in the frame.
template <bool kIsAligned>
class FourColumns {
 public:
  __device__ FourColumns(const Rows<float>& rows, const Metric<float>& metric, unsigned first)
      : stride_(kIsAligned ? 1 : rows.column_stride),
        offset_(first < rows.columns ? first * stride_ : 0),
        count_(minus_or_zero(rows.columns, first)) {
    if (count_ == 0) return;
    shift_ = *reinterpret_cast<const Quad<float>*>(metric.shift + first);
    scale_ = *reinterpret_cast<const Quad<float>*>(metric.scale + first);
  }

  [[nodiscard]] __device__ Quad<float> read(const float* row) const {
    return read_quad(row + offset_, stride_, kIsAligned ? 4 : count_, kIsAligned);
  }
  [[nodiscard]] __device__ float framed(const Quad<float>& quad, unsigned k) const {
    return into_frame(quad[k], shift_[k], scale_[k]);
  }

 private:
  std::int64_t stride_;
  std::int64_t offset_;
  unsigned count_;
  Quad<float> shift_{};
  Quad<float> scale_{};
};

/// A warp for each centre of whole right matrices. They are stored by terms, by matrix and by lane,
/// and so dealt out that a lane's products with two neighbouring matrices are a Quad.
__global__ void split_centres(const __grid_constant__ Rows<float> centres, unsigned tiles,
                              SplitQuad* to, float* norms) {
  const unsigned k = blockIdx.x * kWarps + threadIdx.x / kWarp;
  to += (k / 16 * 2 + k / 2 % 2) * kWarp + 4 * (k % 16 / 4 * 2 + k % 2);
  float norm = 0;
  for (unsigned q = threadIdx.x % kWarp; 4 * q < round_up(centres.columns, kTerms); q += kWarp) {
    const Quad<float> terms =
        k < centres.count ? framed_quad<float>(centres, k, q, nullptr) : Quad<float>{};
    for (const float term : terms.values) norm += term * term;
    to[std::uint64_t{q / 4} * tiles * kWarp + q % 4] = split_in_bfloat16(terms);
  }
  norm = reduce_warp(norm, [](float a, float b) { return a + b; });
  if (threadIdx.x % kWarp == 0 && k < centres.count) norms[k] = norm;
}

/// The strips are of rows.
template <unsigned kTiles, bool kIsAligned>
__global__ __launch_bounds__(kWarps* kWarp, kTiles == 8 ? 3 : 4) void multiply_rows(
    const __grid_constant__ Rows<float> rows, const __grid_constant__ Metric<float> metric,
    const SplitQuad* __restrict__ centres, unsigned pitch, float* products, float* row_norms) {
  const unsigned lane = threadIdx.x % 4;
  const std::uint64_t first =
      (std::uint64_t{blockIdx.x} * kWarps + threadIdx.x / kWarp) * kStrip + threadIdx.x % kWarp / 4;
  FourColumns<kIsAligned> columns(rows, metric, 4 * lane);
  const float* own[4];
  Quad<float> values[4];
  SplitQuad right[kTiles];
  centres += threadIdx.x % kWarp;
#pragma unroll
  for (unsigned i = 0; i < 4; ++i) {
    own[i] = rows.row(min(first + 8 * i, rows.count - 1));
    values[i] = columns.read(own[i]);
  }
#pragma unroll
  for (unsigned j = 0; j < kTiles; ++j) right[j] = centres[j * kWarp];

  Quad<float> sums[kTiles][2] = {};
  float norms[4] = {};
  for (unsigned next = kTerms; next < rows.columns + kTerms; next += kTerms) {
    SplitQuad left[4];
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) {
#pragma unroll
      for (unsigned k = 0; k < 4; ++k) {
        values[i][k] = columns.framed(values[i], k);
        norms[i] += values[i][k] * values[i][k];
      }
      left[i] = split_in_bfloat16(values[i]);
    }
    columns = {rows, metric, next + 4 * lane};
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) values[i] = columns.read(own[i]);
    if (next < rows.columns) centres += kTiles * kWarp;
#pragma unroll
    for (unsigned j = 0; j < kTiles; ++j) {
      add_split_products(sums[j], left, right[j]);
      right[j] = centres[j * kWarp];
    }
  }

#pragma unroll
  for (unsigned i = 0; i < 4; ++i) {
    const std::uint64_t row = first + 8 * i;
    const float norm = sum_four(norms[i]);
    if (row < rows.count && lane == 0) row_norms[row] = norm;
#pragma unroll
    for (unsigned j = 0; j < kTiles; j += 2) {
      const unsigned centre = 8 * j + 4 * lane;
      const unsigned at = i % 2 * 2;
      if (row >= rows.count || centre >= pitch) continue;
      *reinterpret_cast<Quad<float>*>(products + row * pitch + centre) = {
          sums[j][i / 2][at], sums[j][i / 2][at + 1], sums[j + 1][i / 2][at],
          sums[j + 1][i / 2][at + 1]};
    }
  }
}

struct SumShape {
  unsigned pitch;
  unsigned depth;
  std::uint64_t batch_rows;
};

/// A row's weights, or their low halves, for a quad's neighbouring centres: one for each matrix.
template <unsigned kTiles>
struct alignas(2 * kTiles) WeightRun {
  unsigned pairs[kTiles / 2];
};

template <unsigned kTiles>
__device__ uint2 terms_of(const WeightRun<kTiles> (&rows)[4], unsigned j) {
  const unsigned selector = j % 2 == 0 ? 0x5410 : 0x7632;
  return {__byte_perm(rows[0].pairs[j / 2], rows[1].pairs[j / 2], selector),
          __byte_perm(rows[2].pairs[j / 2], rows[3].pairs[j / 2], selector)};
}

/// The strips are of columns, and each warp has one of them over a batch of rows.
template <unsigned kTiles, bool kIsAligned>
__global__ __launch_bounds__(kWarps* kWarp, kTiles == 8 ? 2 : 4) void add_up_rows(
    const __grid_constant__ Rows<float> rows, const __grid_constant__ Metric<float> metric,
    const WeightRun<kTiles>* weights, SumShape shape, float* to) {
  const unsigned warp = blockIdx.x * kWarps + threadIdx.x / kWarp;
  const unsigned strips = ceil_div(shape.depth, kStrip);
  const std::uint64_t begin = warp / strips * shape.batch_rows;
  if (begin >= rows.count) return;
  const auto count = static_cast<unsigned>(min(shape.batch_rows, rows.count - begin));
  const unsigned lane = threadIdx.x % 4;
  const unsigned quad = threadIdx.x % kWarp / 4;
  const unsigned column = warp % strips * kStrip + 4 * quad;
  const FourColumns<kIsAligned> columns(rows, metric, column);
  const unsigned runs = shape.pitch / kTiles;
  const float* own = rows.row(begin);
  const WeightRun<kTiles>* own_highs = weights + begin * runs + min(quad, runs - 1);
  const WeightRun<kTiles>* own_lows = own_highs + rows.count * runs;

  Quad<float> values[4];
  WeightRun<kTiles> highs[4];
  WeightRun<kTiles> lows[4];
  // Beyond the batch, its last row is read again, and counts as zeros.
  const auto read = [&](unsigned first) {
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) {
      const unsigned row = min(first + 4 * i + lane, count - 1);
      values[i] = columns.read(own + row * rows.row_stride);
      highs[i] = own_highs[row * runs];
      lows[i] = own_lows[row * runs];
    }
  };
  read(0);
  Quad<float> sums[kTiles][2] = {};
  for (unsigned first = 0; first < count; first += kTerms) {
    SplitQuad left[4];
    SplitQuad right[kTiles];
#pragma unroll
    for (unsigned k = 0; k < 4; ++k) {
      Quad<float> terms;
#pragma unroll
      for (unsigned i = 0; i < 4; ++i) {
        const float value = column + k == rows.columns ? 1 : columns.framed(values[i], k);
        terms[i] = first + 4 * i + lane < count ? value : 0;
      }
      left[k] = split_in_bfloat16(terms);
    }
#pragma unroll
    for (unsigned j = 0; j < kTiles; ++j) right[j] = {terms_of(highs, j), terms_of(lows, j)};
    read(first + kTerms);
#pragma unroll
    for (unsigned j = 0; j < kTiles; ++j) add_split_products(sums[j], left, right[j]);
  }

  to += std::uint64_t{warp / strips} * shape.pitch * shape.depth + column;
#pragma unroll
  for (unsigned at = 0; at < 2 * kTiles; ++at) {
    const unsigned j = at / 2;
    const unsigned n = at % 2;
    const unsigned centre = kTiles * (2 * lane + n) + j;
    if (column >= shape.depth || centre >= shape.pitch) continue;
    *reinterpret_cast<Quad<float>*>(to + std::uint64_t{centre} * shape.depth) = {
        sums[j][0][n], sums[j][0][2 + n], sums[j][1][n], sums[j][1][2 + n]};
  }
}

/// Calls use<kTiles>() with the fewest right matrices that hold the centres.
template <class Use>
void with_tiles(unsigned pitch, const Use& use) {
  pitch <= 32 ? use.template operator()<4>() : use.template operator()<8>();
}

}  // namespace

bool DirectProducts::is_available() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, split_centres), "to describe a kernel");
  return attributes.ptxVersion >= 80;
}

DirectProducts::DirectProducts(Gpu& gpu, const Pass<float>& pass, unsigned pitch,
                               float* centre_norms)
    : gpu_(gpu), pass_(pass), pitch_(pitch) {
  with_tiles(pitch, [&]<unsigned kTiles>() {
    centres_ = gpu.allocate(sizeof(float) * 8 * kTiles * round_up(pass.rows.columns, kTerms));
    split_centres<<<8 * kTiles / kWarps, kWarps * kWarp, 0, gpu.stream()>>>(
        pass.targets, kTiles, static_cast<SplitQuad*>(centres_.get()), centre_norms);
  });
  check_launch();
}

void DirectProducts::multiply(const Rows<float>& rows, float* products, float* row_norms) {
  const auto blocks = static_cast<unsigned>(ceil_div<std::uint64_t>(rows.count, kWarps * kStrip));
  with_tiles(pitch_, [&]<unsigned kTiles>() {
    const auto kernel =
        has_aligned_quads(rows) ? multiply_rows<kTiles, true> : multiply_rows<kTiles, false>;
    kernel<<<blocks, kWarps * kWarp, 0, gpu_.stream()>>>(
        rows, pass_.metric, static_cast<const SplitQuad*>(centres_.get()), pitch_, products,
        row_norms);
  });
  check_launch();
}

// The batches fill the GPU once, so that there are few to add.
Batches<float> DirectProducts::add_up(const Rows<float>& rows, const void* weights) {
  constexpr std::uint64_t kFewestRows = 64, kMostRows = 16384;
  const unsigned depth = round_up(rows.columns + 1, 4U);
  const unsigned strips = ceil_div(depth, kStrip);
  unsigned batches = 0;
  with_tiles(pitch_, [&]<unsigned kTiles>() {
    const auto kernel =
        has_aligned_quads(rows) ? add_up_rows<kTiles, true> : add_up_rows<kTiles, false>;
    const unsigned at_once =
        gpu_.multiprocessors() * kWarps *
        resident_blocks(reinterpret_cast<const void*>(kernel), kWarps * kWarp, 0);
    const std::uint64_t batch_rows =
        std::clamp(ceil_div<std::uint64_t>(rows.count, std::max(1U, at_once / strips)), kFewestRows,
                   kMostRows);
    batches = static_cast<unsigned>(ceil_div(rows.count, batch_rows));
    sums_ = gpu_.allocate(sizeof(float) * batches * pitch_ * depth);
    kernel<<<ceil_div(batches * strips, kWarps), kWarps * kWarp, 0, gpu_.stream()>>>(
        rows, pass_.metric, static_cast<const WeightRun<kTiles>*>(weights),
        {pitch_, depth, batch_rows}, static_cast<float*>(sums_.get()));
  });
  check_launch();
  return {static_cast<float*>(sums_.get()), batches, depth, 1};
}

}  // namespace warpcomb::cluster::cuda
