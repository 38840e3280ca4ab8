// The simulators' sources, channels and error counts. A thread block takes a frame, or a transport
// block.
#include <algorithm>

#include "core/cuda/handles.hpp"
#include "turbo/common/bits.hpp"
#include "turbo/cuda/kernels.hpp"
#include "turbo/cuda/warp.cuh"

namespace warpcomb::turbo::cuda {
namespace {

__global__ void draw_bits(const Trial trial, std::uint32_t* bits) {
  for (std::uint32_t quad = threadIdx.x; quad < trial.k / 4; quad += blockDim.x) {
    const std::uint32_t word = trial.draws(blockIdx.x)(Draws::kBits, quad / 8).a;
    bits[std::size_t{blockIdx.x} * (trial.k / 4) + quad] = spread_nibble(word >> quad % 8 * 4);
  }
}

template <Channel kChannel>
__global__ void transmit_bits(const Trial trial, const std::uint8_t* __restrict__ coded,
                              float* __restrict__ soft) {
  const std::size_t frame = std::size_t{blockIdx.x} * trial.coded_bits;
  for (std::uint32_t i = 2 * threadIdx.x; i < trial.coded_bits; i += 2 * blockDim.x) {
    const bool both = i + 1 < trial.coded_bits;
    const Pair received = trial.receive<kChannel>(blockIdx.x, i / 2, coded[frame + i],
                                                  both ? coded[frame + i + 1] : 0);
    soft[frame + i] = received.a;
    if (both) soft[frame + i + 1] = received.b;
  }
}

__global__ void count_errors(std::uint32_t k, const std::uint32_t* sent,
                             const std::uint32_t* decided, std::uint16_t* errors) {
  const std::size_t frame = std::size_t{blockIdx.x} * (k / 4);
  int count = 0;
#pragma unroll 8
  for (std::uint32_t quad = threadIdx.x; quad < k / 4; quad += kWarp)
    count += __popc(sent[frame + quad] ^ decided[frame + quad]);
  count = sum_over_warp(count);
  if (threadIdx.x == 0) errors[blockIdx.x] = static_cast<std::uint16_t>(count);
}

__global__ void draw_payloads(const Flight flight, std::uint8_t* payloads) {
  const Draws draws = flight.payload_draws(blockIdx.x);
  std::uint8_t* bits = payloads + std::size_t{blockIdx.x} * flight.payload_bits;
  // Each lane draws a word, and the warp writes them in turn.
  const std::uint32_t lane = threadIdx.x % kWarp;
  for (std::uint32_t first = (threadIdx.x - lane) * 32; first < flight.payload_bits;
       first += blockDim.x * 32) {
    const std::uint32_t own = draws(Draws::kBits, first / 32 + lane).a;
#pragma unroll 8
    for (std::uint32_t i = 0; i < kWarp; ++i) {
      const std::uint32_t word = __shfl_sync(kAllLanes, own, static_cast<int>(i));
      const std::uint32_t at = first + 32 * i + lane;
      if (at < flight.payload_bits) bits[at] = word >> lane & 1;
    }
  }
}

/// For all the threads. Writes each subcarrier's power gain, summed over the antennas.
__device__ void fade_subcarriers(const Flight& flight, Draws draws, float* gains) {
  __shared__ Pair paths[kMaxAntennas * kMaxTaps];
  for (std::uint32_t i = threadIdx.x; i < flight.antennas * kMaxTaps; i += blockDim.x)
    paths[i] = normals(draws(Draws::kFading, i));
  __syncthreads();
  for (std::uint32_t i = threadIdx.x; i < flight.subcarriers; i += blockDim.x) {
    float gain = 0;
    for (std::uint32_t antenna = 0; antenna < flight.antennas; ++antenna)
      gain += flight.antenna_gain(paths + antenna * kMaxTaps, i);
    gains[i] = gain;
  }
  __syncthreads();
}

template <class Modulation>
__global__ void transmit_blocks(const Flight flight, const std::uint8_t* __restrict__ coded,
                                float* __restrict__ soft) {
  constexpr std::uint32_t kBits = Modulation::kBits;
  __shared__ float gains[kMaxSubcarriers];
  const Draws draws = flight.channel_draws(blockIdx.x);
  if (flight.responses != nullptr) fade_subcarriers(flight, draws, gains);
  const std::uint8_t* sequence = flight.scrambling_of(blockIdx.x);
  const std::size_t block = std::size_t{blockIdx.x} * flight.coded_bits;
  for (std::uint32_t symbol = threadIdx.x; symbol < flight.coded_bits / kBits;
       symbol += blockDim.x) {
    auto gain = static_cast<float>(flight.antennas);
    if (flight.responses != nullptr) gain = gains[symbol % flight.subcarriers];
    if (flight.channel == Channel::rayleigh) {
      gain = 0;
      for (std::uint32_t antenna = 0; antenna < flight.antennas; antenna += 2)
        gain += flight.rayleigh_gain(draws, symbol, antenna);
    }
    const std::uint32_t first = symbol * kBits;
    std::uint8_t turns[kBits];
    std::uint8_t bits[kBits];
#pragma unroll
    for (std::uint32_t i = 0; i < kBits; ++i) {
      turns[i] = sequence[first + i];
      bits[i] = coded[block + first + i] ^ turns[i];
    }
    const Flight::Heard heard = flight.hear(draws, symbol, Modulation::levels(bits), gain);
    float ratios[kBits];
    Modulation::demap(heard.levels, heard.weight, ratios);
#pragma unroll
    for (std::uint32_t i = 0; i < kBits; ++i)
      soft[block + first + i] = turn_sign(ratios[i], turns[i]);
  }
}

__global__ void compare_payloads(const Flight flight, const std::uint8_t* packed,
                                 std::uint8_t* differs) {
  const Draws draws = flight.payload_draws(blockIdx.x);
  const std::uint8_t* own = packed + std::size_t{blockIdx.x} * ceil_div(flight.payload_bits, 8U);
  std::uint32_t differences = 0;
  for (std::uint32_t at = 32 * threadIdx.x; at < flight.payload_bits; at += 32 * blockDim.x) {
    differences |= packed_differences(own + at / 8, min(32U, flight.payload_bits - at),
                                      draws(Draws::kBits, at / 32).a);
  }
  const int any = __syncthreads_or(differences != 0 ? 1 : 0);
  if (threadIdx.x == 0) differs[blockIdx.x] = any != 0 ? 1 : 0;
}

unsigned threads_for(std::uint32_t items) { return std::min(256U, round_up(items, kWarp)); }

}  // namespace

void draw(const Trial& trial, std::uint8_t* bits, cudaStream_t stream) {
  draw_bits<<<trial.count, threads_for(trial.k / 4), 0, stream>>>(
      trial, reinterpret_cast<std::uint32_t*>(bits));
  check_launch();
}

void transmit(const Trial& trial, const std::uint8_t* coded, float* soft, cudaStream_t stream) {
  const auto kernel = trial.channel == Channel::awgn ? transmit_bits<Channel::awgn>
                                                     : transmit_bits<Channel::rayleigh>;
  kernel<<<trial.count, threads_for(ceil_div(trial.coded_bits, 2U)), 0, stream>>>(trial, coded,
                                                                                  soft);
  check_launch();
}

void compare(const Trial& trial, const std::uint8_t* sent, const std::uint8_t* decided,
             std::uint16_t* errors, cudaStream_t stream) {
  count_errors<<<trial.count, kWarp, 0, stream>>>(
      trial.k, reinterpret_cast<const std::uint32_t*>(sent),
      reinterpret_cast<const std::uint32_t*>(decided), errors);
  check_launch();
}

void draw(const Flight& flight, std::uint8_t* payloads, cudaStream_t stream) {
  draw_payloads<<<flight.count, threads_for(ceil_div(flight.payload_bits, 32U)), 0, stream>>>(
      flight, payloads);
  check_launch();
}

void transmit(const Flight& flight, const std::uint8_t* coded, float* soft, cudaStream_t stream) {
  const unsigned threads = threads_for(flight.coded_bits / flight.qm);
  with_qam(flight.qm, [&](auto modulation) {
    transmit_blocks<decltype(modulation)>
        <<<flight.count, threads, 0, stream>>>(flight, coded, soft);
  });
  check_launch();
}

void compare(const Flight& flight, const std::uint8_t* packed, std::uint8_t* differs,
             cudaStream_t stream) {
  compare_payloads<<<flight.count, threads_for(ceil_div(flight.payload_bits, 32U)), 0, stream>>>(
      flight, packed, differs);
  check_launch();
}

}  // namespace warpcomb::turbo::cuda
