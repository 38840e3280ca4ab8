// A thread block's work on one tile of rows, phase by phase. A barrier must part the phases.
#pragma once

#include "cluster/cuda/leaders.cuh"
#include "cluster/cuda/reading.cuh"
#include "cluster/cuda/shape.hpp"

namespace warpcomb::cluster::cuda {

template <class T, Job kJob>
class Tile {
 public:
  __device__ Tile(const Pass<T>& pass, const Shape& shape, Quad<T>* arena, std::uint64_t group)
      : pass_(pass), shape_(shape), arena_(arena), first_target_(group * shape.target_quads * 4) {}

  [[nodiscard]] __device__ Quad<T>* shares() const { return arena_ + shape_.shares_at; }
  [[nodiscard]] __device__ Quad<T>* payload() const { return arena_ + shape_.payload_at; }

  __device__ void load_targets() const {
    // An odd quad of payload has a partner that is added up and never loaded.
    for (unsigned row = threadIdx.x; row < shape_.rows; row += kThreads)
      payload()[row * shape_.payload_pitch + 2 * shape_.pairs - 1] = {};
    const unsigned count = shape_.target_quads * 4;
    for (unsigned at = threadIdx.x; at < count * shape_.depth; at += kThreads) {
      const unsigned k = at / shape_.depth;
      const unsigned q = at % shape_.depth;
      Quad<T> quad = read(pass_.targets, first_target_ + k, q, false);
      if (kJob == Job::multiply) frame(quad, q);
      arena_[shape_.targets_at + q * shape_.target_pitch + k] = quad;
    }
  }

  __device__ void load_rows(std::uint64_t first) const {
    const Rows<T>& rows = pass_.rows;
    load<true>(rows, first, arena_, shape_.x_pitch);
    if (kJob == Job::multiply) load<false>(pass_.payload, first, payload(), shape_.payload_pitch);
    for (unsigned r = threadIdx.x; r < shape_.rows; r += kThreads) {
      const std::uint64_t i = first + r;
      own()[r] = i >= rows.count ? 0 : rows.selves != nullptr ? rows.selves[i] : rows.weight(i);
    }
  }

  /// Leaves squared distances in the shares; or for Job::multiply, kernel distances. A thread takes
  /// four rows and four targets, so that eight loads feed 128 operations.
  __device__ void measure(std::uint64_t first) const {
    const unsigned splits = 1U << shape_.split_bits;
    const unsigned apart = shape_.rows / 4;
    const unsigned items = apart * shape_.target_quads;
    for (unsigned base = 0; base < items; base += kThreads >> shape_.split_bits) {
      const unsigned item = base + (threadIdx.x >> shape_.split_bits);
      const unsigned split = threadIdx.x & (splits - 1);
      const unsigned row = item & (apart - 1);
      const unsigned target_quad = item >> (shape_.row_bits - 2);
      Quad<T> sums[4] = {};
      if (item < items) add_squares(row, target_quad, split, sums);
      for (unsigned half = splits / 2; half != 0; half /= 2) {
#pragma unroll
        for (unsigned at = 0; at < 16; ++at)
          sums[at / 4][at % 4] += __shfl_xor_sync(~0U, sums[at / 4][at % 4], half);
      }
      if (item >= items || split != 0) continue;
#pragma unroll
      for (unsigned r = 0; r < 4; ++r) {
        if (kJob == Job::multiply) apply_kernel(first, row + r * apart, target_quad, sums[r]);
        shares()[(row + r * apart) * shape_.share_pitch + target_quad] = sums[r];
      }
    }
  }

  /// From squared distances to memberships, or for Job::fit to the weights u^m K, as on the CPU.
  template <bool kIsGaussian>
  __device__ void share(std::uint64_t first, Totals& totals) const {
    constexpr bool kIsFit = kJob == Job::fit;
    const unsigned sharers = 1U << shape_.sharer_bits;
    const unsigned lane = threadIdx.x & (sharers - 1);
    const auto kernel = [&](T squared) { return kernel_at<kIsGaussian>(squared, pass_.metric); };
    for (unsigned row = threadIdx.x >> shape_.sharer_bits; row < shape_.rows;
         row += kThreads >> shape_.sharer_bits) {
      Quad<T>* quads = shares() + row * shape_.share_pitch;
      const T nearest = find_nearest(quads, lane, kNone);
      Pair<T> two{nearest, HUGE_VALF, 0, 0};
      if (!kIsFit) two = find_two(quads, lane, nearest, first + row);
      const T least = kernel(nearest).lost;
      T sum = 0;
      for (unsigned q = lane; q < shape_.target_quads; q += sharers) {
        Quad<T> quad = quads[q];
        const unsigned real = static_cast<unsigned>(pass_.targets.count) - 4 * q;
#pragma unroll
        for (unsigned k = 0; k < 4; ++k) {
          const auto [similarity, distance] = kernel(quad[k]);
          const T ratio = ratio_of(least, distance);
          const T raised = raise(ratio, pass_.fuzzifier);
          if (k < real) sum += raised;
          quad[k] = kIsFit ? raised * ratio * similarity : raised;
        }
        quads[q] = quad;
      }
      sum = among_sharers(sum, [](T a, T b) { return a + b; });
      if (!kIsFit && lane == 0 && first + row < pass_.rows.count)
        write_leaders<kIsGaussian>(pass_, first + row, two, sum);
      const T weight = own()[row];
      const T factor = weight * power(sum, -pass_.fuzzifier.m);
      if (lane == 0) totals.objective += factor * sum * least;
      if (!kIsFit && lane == 0) totals.inertia += weight * nearest;
      const T scale = kIsFit ? factor : 1 / sum;
      for (unsigned q = lane; q < shape_.target_quads; q += sharers) {
        Quad<T> quad = quads[q];
#pragma unroll
        for (unsigned k = 0; k < 4; ++k) {
          quad[k] *= scale;
          if (!kIsFit && 4 * q + k < pass_.targets.count)
            totals.squares += weight * quad[k] * quad[k];
        }
        quads[q] = quad;
      }
    }
  }

  __device__ void write_memberships(std::uint64_t first) const {
    const auto count = static_cast<unsigned>(pass_.targets.count);
    const auto rows =
        static_cast<unsigned>(min(std::uint64_t{shape_.rows}, pass_.rows.count - first));
    for (unsigned at = threadIdx.x; at < rows * count; at += kThreads) {
      pass_.memberships[first * count + at] =
          reinterpret_cast<const T*>(shares() + at / count * shape_.share_pitch)[at % count];
    }
  }

 private:
  static constexpr unsigned kNone = ~0U;

  /// The rows' weights, or their selves.
  [[nodiscard]] __device__ T* own() const { return reinterpret_cast<T*>(arena_ + shape_.own_at); }

  static __device__ Quad<T> read(const Rows<T>& from, std::uint64_t i, unsigned q,
                                 bool is_aligned) {
    return read_quad(from.row(i) + 4 * q * from.column_stride, from.column_stride,
                     i < from.count ? from.columns - 4 * q : 0, is_aligned);
  }

  __device__ void frame(Quad<T>& quad, unsigned q) const {
    const Quad<T> shift = reinterpret_cast<const Quad<T>*>(pass_.metric.shift)[q];
    const Quad<T> scale = reinterpret_cast<const Quad<T>*>(pass_.metric.scale)[q];
#pragma unroll
    for (unsigned j = 0; j < 4; ++j) quad[j] = into_frame(quad[j], shift[j], scale[j]);
  }

  /// Neighbouring lanes read neighbouring memory, in either order of the rows.
  template <bool kIsFramed>
  __device__ void load(const Rows<T>& from, std::uint64_t first, Quad<T>* to,
                       unsigned pitch) const {
    constexpr unsigned kInFlight = 16 / sizeof(T);
    const unsigned depth = ceil_div(from.columns, 4U);
    const bool is_aligned = has_aligned_quads(from);
    // A row goes to 2^across_bits lanes, so that nothing needs a division.
    const bool down = from.row_stride == 1;
    const unsigned across_bits =
        down ? 8 - min(shape_.row_bits, 8U) : min(32 - __clz(depth - 1), 5);
    const unsigned step = kThreads >> across_bits;
    const unsigned first_row = down ? threadIdx.x & (step - 1) : threadIdx.x >> across_bits;
    for (unsigned q = down ? threadIdx.x >> (8 - across_bits)
                           : threadIdx.x & ((1U << across_bits) - 1);
         q < depth; q += 1U << across_bits) {
      for (unsigned row = first_row; row < shape_.rows; row += kInFlight * step) {
        Quad<T> quads[kInFlight];
#pragma unroll
        for (unsigned k = 0; k < kInFlight; ++k) {
          if (row + k * step < shape_.rows)
            quads[k] = read(from, first + row + k * step, q, is_aligned);
        }
#pragma unroll
        for (unsigned k = 0; k < kInFlight; ++k) {
          if (row + k * step >= shape_.rows) break;
          if (kIsFramed) frame(quads[k], q);
          to[(row + k * step) * pitch + q] = quads[k];
        }
      }
    }
  }

  __device__ void add_squares(unsigned row, unsigned target_quad, unsigned split,
                              Quad<T> (&sums)[4]) const {
    const unsigned splits = 1U << shape_.split_bits;
    const unsigned apart = shape_.rows / 4 * shape_.x_pitch;
    const Quad<T>* x = arena_ + row * shape_.x_pitch + split;
    const Quad<T>* v = arena_ + shape_.targets_at + split * shape_.target_pitch + 4 * target_quad;
#pragma unroll 2
    for (unsigned q = split; q < shape_.depth;
         q += splits, x += splits, v += splits * shape_.target_pitch) {
      const Quad<T> rows[4] = {x[0], x[apart], x[2 * apart], x[3 * apart]};
#pragma unroll
      for (unsigned k = 0; k < 4; ++k) {
        const Quad<T> target = v[k];
#pragma unroll
        for (unsigned at = 0; at < 16; ++at) {
          const T difference = rows[at % 4][at / 4] - target[at / 4];
          sums[at % 4][k] += difference * difference;
        }
      }
    }
  }

  __device__ void apply_kernel(std::uint64_t first, unsigned row, unsigned target_quad,
                               Quad<T>& quad) const {
    const Metric<T>& metric = pass_.metric;
    if (metric.kernel == Kernel::gaussian) {
#pragma unroll
      for (unsigned k = 0; k < 4; ++k) quad[k] = decay(quad[k], metric.gamma).lost;
    } else if (metric.kernel != Kernel::linear) {
#pragma unroll
      for (unsigned k = 0; k < 4; ++k)
        quad[k] =
            with_selves(first + row, own()[row], first_target_ + 4 * target_quad + k, quad[k]);
    }
    if (pass_.takes_roots) {
#pragma unroll
      for (unsigned k = 0; k < 4; ++k) quad[k] = std::sqrt(std::fmax(quad[k], T{0}));
    }
  }

  __device__ T with_selves(std::uint64_t i, T self, std::uint64_t k, T squared) const {
    const Rows<T>& targets = pass_.targets;
    if (i >= pass_.rows.count || k >= targets.count) return 0;
    if (pass_.metric.kernel == Kernel::precomputed)
      return (self - targets.at(k, i)) + (targets.selves[k] - targets.at(k, i));
    return polynomial_distance(squared * pass_.metric.gamma, self, targets.selves[k],
                               pass_.metric.degree);
  }

  template <class U, class Combine>
  __device__ U among_sharers(U value, Combine combine) const {
    for (unsigned half = (1U << shape_.sharer_bits) / 2; half != 0; half /= 2)
      value = combine(value, __shfl_xor_sync(~0U, value, half));
    return value;
  }

  __device__ T find_nearest(const Quad<T>* quads, unsigned lane, unsigned skipped) const {
    T nearest = HUGE_VALF;
    for (unsigned q = lane; q < shape_.target_quads; q += 1U << shape_.sharer_bits) {
      const Quad<T> quad = quads[q];
      const unsigned real = static_cast<unsigned>(pass_.targets.count) - 4 * q;
#pragma unroll
      for (unsigned k = 0; k < 4; ++k) {
        if (k < real && (kJob == Job::fit || 4 * q + k != skipped))
          nearest = std::fmin(nearest, quad[k]);
      }
    }
    return among_sharers(nearest, [](T a, T b) { return std::fmin(a, b); });
  }

  __device__ unsigned find_first(const Quad<T>* quads, unsigned lane, T nearest,
                                 unsigned skipped) const {
    const T bound = nearest * pass_.fuzzifier.tie();
    unsigned label = kNone;
    for (unsigned q = lane; q < shape_.target_quads; q += 1U << shape_.sharer_bits) {
      const Quad<T> quad = quads[q];
#pragma unroll
      for (unsigned k = 0; k < 4; ++k) {
        if (quad[k] <= bound && 4 * q + k != skipped) label = min(label, 4 * q + k);
      }
    }
    return among_sharers(label, [](unsigned a, unsigned b) { return min(a, b); });
  }

  /// As much of row i's Pair as the outputs need. It also writes the row's squares.
  __device__ Pair<T> find_two(const Quad<T>* quads, unsigned lane, T nearest,
                              std::uint64_t i) const {
    const auto count = static_cast<unsigned>(pass_.targets.count);
    if (pass_.squares != nullptr && i < pass_.rows.count) {
      for (unsigned q = lane; q < shape_.target_quads; q += 1U << shape_.sharer_bits) {
        for (unsigned k = 4 * q; k < min(4 * q + 4, count); ++k)
          pass_.squares[i * count + k] = quads[q][k % 4];
      }
    }
    Pair<T> two{nearest, HUGE_VALF, 0, 0};
    if (pass_.labels != nullptr || pass_.leaders != nullptr)
      two.first = find_first(quads, lane, nearest, kNone);
    if (pass_.leaders != nullptr && count > 1) {
      two.next = find_nearest(quads, lane, two.first);
      two.second = find_first(quads, lane, two.next, two.first);
    }
    return two;
  }

  const Pass<T>& pass_;
  const Shape& shape_;
  Quad<T>* arena_;
  std::uint64_t first_target_;
};

}  // namespace warpcomb::cluster::cuda
