// One step of Ogita and Aishima's (2018) refinement. With S = (A V)* (A V) and R = I - V* V, the
// columns of A V (I + E) are orthogonal and those of V (I + E) orthonormal, to first order, for
//
//     E[i, j] = (S[i, j] + value[j] R[i, j]) / (value[j] - value[i]),    E[j, j] = R[j, j] / 2.
//
// Where that is not small, the pair has only the second half done, and is left to the rotations.
#include "svd/cuda/midsize/kernels.hpp"
#include "svd/cuda/reduce.cuh"

namespace warpcomb::svd::cuda {
namespace {

constexpr unsigned kColumnThreads = 256;

// Both kernels have a warp for each column, and an item for each row of the grid.

template <class W>
__global__ void reset_items(const Stack<W> matrices, const Item* items) {
  const Strided<W> m = matrices[blockIdx.y];
  const unsigned j = (blockIdx.x * kColumnThreads + threadIdx.x) / kWarp;
  if (items[blockIdx.y].scaling == Scaling::even || j >= m.columns) return;
  for (unsigned i = OneWarp::thread_rank(); i < m.rows; i += kWarp)
    m.set(i, j, W{i == j ? 1.0 : 0.0});
}

/// NaN counts as the largest.
__device__ void raise_to(float& total, double own) {
  const float most = reduce_block(isnan(own) ? INFINITY : static_cast<float>(own),
                                  [](float a, float b) { return fmaxf(a, b); });
  if (threadIdx.x == 0 && most > total)
    atomicMax(reinterpret_cast<int*>(&total), __float_as_int(most));
}

template <class W>
__global__ void correct_items(const Stack<W> of_a, const Stack<W> of_v, const Stack<W> to,
                              const Turned<W> x, bool rotates, Refinement* seen) {
  constexpr double kMaxSquare = 1e-8;
  extern __shared__ double values[];
  const Strided<W> s = of_a[blockIdx.y];
  const Strided<W> g = of_v[blockIdx.y];
  const Scaling scaling = x.items[blockIdx.y].scaling;
  const double zero = x.zeros[blockIdx.y];
  if (scaling == Scaling::graded) seen->has_graded = 1;
  for (unsigned i = threadIdx.x; i < s.rows; i += kColumnThreads)
    values[i] = real_part(s.get(i, i)) / real_part(g.get(i, i));
  __syncthreads();
  double step = 0;
  double cosine = 0;
  double departure = 0;
  const auto note = [](double& most, double value) {
    most = value <= most || isnan(most) ? most : value;
  };
  for (unsigned j = blockIdx.x * kColumnThreads / kWarp + threadIdx.x / kWarp; j < s.columns;
       j += gridDim.x * kColumnThreads / kWarp) {
    for (unsigned i = OneWarp::thread_rank(); i < s.rows; i += kWarp) {
      // The two sums of a pair may have rounded differently. Beside a far longer column that would
      // show, so both entries read the upper one.
      const auto upper = [&](const Strided<W>& m) {
        return i < j ? m.get(i, j) : conjugate(m.get(j, i));
      };
      const W one{i == j ? 1.0 : 0.0};
      const W r = one - upper(g);
      W e = r * 0.5;
      if (scaling == Scaling::even && i != j && values[i] > zero && values[j] > zero) {
        // The rotation is skew-Hermitian, so both entries of a pair decide alike.
        const W product = upper(s) - upper(g) * ((values[i] + values[j]) / 2);
        const W angle = product * (1 / (values[j] - values[i]));
        const double weight =
            square(angle) * fmax(values[i], values[j]) / fmin(values[i], values[j]);
        const double own_cosine = square(product) / values[i] / values[j];
        const bool is_slight = own_cosine <= square(2 * kEpsilon<W>);
        if (rotates && weight <= kMaxSquare && !is_slight) {
          e = e + angle;
          note(step, weight);
        } else {
          note(cosine, own_cosine);
        }
      }
      note(departure, square(r));
      note(step, square(r));
      to[blockIdx.y].set(i, j, one + e);
    }
  }
  raise_to(seen->step, step);
  raise_to(seen->cosine, cosine);
  raise_to(seen->departure, departure);
}

}  // namespace

template <class W>
void Refiner<W>::reset_uneven(const Stack<W>& matrices, const Item* items, std::uint32_t count,
                              cudaStream_t stream) {
  const auto n = static_cast<unsigned>(matrices.first.columns);
  reset_items<<<dim3(ceil_div(n * kWarp, kColumnThreads), count), kColumnThreads, 0, stream>>>(
      matrices, items);
  check_launch();
}

template <class W>
void Refiner<W>::find_corrections(const Stack<W>& of_a, const Stack<W>& of_v, const Stack<W>& to,
                                  const Turned<W>& x, bool rotates, Refinement* seen,
                                  cudaStream_t stream) {
  const auto n = static_cast<unsigned>(to.first.columns);
  allow_shared_memory(reinterpret_cast<const void*>(correct_items<W>), n * sizeof(double));
  correct_items<<<dim3(ceil_div(n, 32U), x.count), kColumnThreads, n * sizeof(double), stream>>>(
      of_a, of_v, to, x, rotates, seen);
  check_launch();
}

template struct Refiner<double>;
template struct Refiner<Complex<double>>;

}  // namespace warpcomb::svd::cuda
