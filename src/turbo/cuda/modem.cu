// QAM and scrambling. A thread block takes one stretch of a codeword at a time.
#include <algorithm>

#include "core/cuda/handles.hpp"
#include "turbo/common/gold.hpp"
#include "turbo/cuda/kernels.hpp"

namespace warpcomb::turbo::cuda {
namespace {

constexpr unsigned kThreads = 256;
constexpr std::uint32_t kStretch = 16 * kSymbolsAndWords;

/// A stretch of the scrambling sequence, in shared memory.
struct Sequence {
  /// For all the threads. Beginning a Gold sequence costs more than its words, so one warp does it.
  __device__ void make(std::uint32_t c_init, std::uint64_t first) {
    constexpr std::uint32_t kWordsEach = 10;
    static_assert(kWords % kWordsEach == 0 && kWords / kWordsEach <= kWarp);
    __syncthreads();
    if (const std::uint32_t own = threadIdx.x * kWordsEach; own < kWords) {
      Gold gold(c_init, first + 32 * own);
      for (std::uint32_t i = 0; i < kWordsEach; ++i) words[own + i] = gold.next();
    }
    __syncthreads();
  }

  __device__ std::uint32_t operator[](std::uint32_t i) const { return words[i / 32] >> i % 32 & 1; }

  static constexpr std::uint32_t kWords = kStretch / 32;
  std::uint32_t words[kWords];
};

/// Calls use(first, count) for this thread block's stretches of so many bits.
template <class Use>
__device__ void for_each_stretch(std::uint64_t size, const Use& use) {
  for (std::uint64_t first = std::uint64_t{blockIdx.y} * kStretch; first < size;
       first += std::uint64_t{gridDim.y} * kStretch)
    use(first, static_cast<std::uint32_t>(size - first < kStretch ? size - first : kStretch));
}

dim3 grid_for(std::size_t codewords, std::uint64_t longest) {
  constexpr std::uint64_t kMaxRows = 65535;
  return {static_cast<unsigned>(codewords),
          static_cast<unsigned>(std::clamp<std::uint64_t>(longest / kStretch + 1, 1, kMaxRows))};
}

template <class Modulation>
__global__ void map_symbols(const std::uint8_t* __restrict__ bits, std::size_t count,
                            Pair* __restrict__ symbols) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count)
    symbols[i] = Modulation::to_symbol(Modulation::levels(bits + i * Modulation::kBits));
}

__global__ void scramble_codewords(const std::uint8_t* bits, std::size_t length,
                                   std::uint32_t c_init, std::uint8_t* scrambled) {
  __shared__ Sequence sequence;
  for_each_stretch(length, [&](std::uint64_t first, std::uint32_t count) {
    sequence.make(c_init, first);
    const std::size_t start = blockIdx.x * length + first;
    for (std::uint32_t i = threadIdx.x; i < count; i += kThreads)
      scrambled[start + i] = bits[start + i] ^ sequence[i];
  });
}

/// Calls put(i, soft bit) for this thread's share of a stretch.
template <class Modulation, class Put>
__device__ void demap_stretch(const Codeword& codeword, std::uint64_t first, std::uint32_t count,
                              const Put& put) {
  constexpr std::uint32_t kBits = Modulation::kBits;
  for (std::uint32_t i = threadIdx.x; i < count / kBits; i += kThreads) {
    const std::uint64_t symbol = first / kBits + i;
    const float variance =
        codeword.variances == nullptr ? codeword.variance : codeword.variances[symbol];
    float ratios[kBits];
    Modulation::demap(Modulation::to_levels(static_cast<const Pair*>(codeword.values)[symbol]),
                      Modulation::weight_of(variance), ratios);
#pragma unroll
    for (std::uint32_t bit = 0; bit < kBits; ++bit) put(i * kBits + bit, ratios[bit]);
  }
}

__global__ void make_soft_codewords(const Codeword* codewords) {
  __shared__ Sequence sequence;
  const Codeword codeword = codewords[blockIdx.x];
  const bool is_scrambled = codeword.c_init != Codeword::kUnscrambled;
  for_each_stretch(codeword.size, [&](std::uint64_t first, std::uint32_t count) {
    if (is_scrambled) sequence.make(codeword.c_init, first);
    const auto put = [&](std::uint32_t i, float value) {
      codeword.soft[first + i] = turn_sign(value, is_scrambled ? sequence[i] : 0);
    };
    if (codeword.qm != 0) {
      return with_qam(codeword.qm, [&](auto modulation) {
        demap_stretch<decltype(modulation)>(codeword, first, count, put);
      });
    }
    with_values(codeword.values, codeword.type, [&](const auto* values) {
      for (std::uint32_t i = threadIdx.x; i < count; i += kThreads)
        put(i, codeword.factor() * static_cast<float>(values[first + i]) + codeword.offset());
    });
  });
}

}  // namespace

void modulate(const std::uint8_t* bits, std::size_t count, std::uint32_t qm, Pair* symbols,
              cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>(ceil_div<std::size_t>(count, kThreads));
  with_qam(qm, [&](auto modulation) {
    map_symbols<decltype(modulation)><<<blocks, kThreads, 0, stream>>>(bits, count, symbols);
  });
  check_launch();
}

void scramble(const std::uint8_t* bits, std::size_t count, std::size_t length, std::uint32_t c_init,
              std::uint8_t* scrambled, cudaStream_t stream) {
  scramble_codewords<<<grid_for(count, length), kThreads, 0, stream>>>(bits, length, c_init,
                                                                       scrambled);
  check_launch();
}

void make_soft(std::span<const Codeword> codewords, std::uint64_t longest, cudaStream_t stream) {
  make_soft_codewords<<<grid_for(codewords.size(), longest), kThreads, 0, stream>>>(
      codewords.data());
  check_launch();
}

}  // namespace warpcomb::turbo::cuda
