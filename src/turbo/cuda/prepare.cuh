// Quantises frames as common/soft.hpp defines it, a thread block to each, and lays them out in
// tiles.
#pragma once

#include <algorithm>
#include <type_traits>

#include "core/cuda/handles.hpp"
#include "turbo/common/trellis.hpp"
#include "turbo/cuda/tiles.hpp"
#include "turbo/cuda/warp.cuh"
#include "turbo/tuning.hpp"

namespace warpcomb::turbo::cuda {

template <class T>
struct alignas(4 * sizeof(T) < 16 ? 4 * sizeof(T) : 16) Four {
  T values[4];
};

/// The threads that share a frame: a warp for a short one, or else a multiple of kSumColumns.
template <bool kIsWarp>
struct Team {
  static constexpr std::uint32_t kMostThreads = kIsWarp ? kWarp : 4 * kSumColumns;

  static __device__ std::uint32_t size() { return kIsWarp ? kWarp : blockDim.x; }
  static __device__ void meet() { kIsWarp ? __syncwarp() : __syncthreads(); }
  static __device__ bool any(bool holds) {
    return (kIsWarp ? __any_sync(kAllLanes, holds) : __syncthreads_or(holds)) != 0;
  }
  template <class T, class Combine>
  static __device__ T reduce(T value, Combine combine) {
    if constexpr (kIsWarp)
      return reduce_warp(value, combine);
    else
      return reduce_block(value, combine);
  }
  static __device__ std::uint32_t sum(std::uint32_t value) {
    return reduce(value, [](std::uint32_t a, std::uint32_t b) { return a + b; });
  }
};

/// A frame, read four values at a time in Order::streams. `kDirect` is for one that is stored so,
/// and aligned. One in Storage::circular is read so too, since the scale does not depend on the
/// order.
template <class T, bool kDirect, bool kIsWarp>
struct Source {
  using Threads = Team<kIsWarp>;

  [[nodiscard]] __device__ T at(std::uint32_t i) const {
    return values[kDirect ? i : reorder(k, order, i)];
  }
  __device__ Four<T> operator[](std::uint32_t quad) const {
    if constexpr (kDirect) {
      return reinterpret_cast<const Four<T>*>(values)[quad];
    } else {
      return {{at(4 * quad), at(4 * quad + 1), at(4 * quad + 2), at(4 * quad + 3)}};
    }
  }

  /// Calls use(quad, values) on this thread's share, with many loads under way at once.
  template <class Use>
  __device__ void for_each(const Use& use) const {
    constexpr std::uint32_t kAhead = !kDirect ? 1 : !kIsWarp ? 4 : sizeof(T) <= 2 ? 16 : 8;
    const std::uint32_t quads = 3 * (k + 4) / 4;
    const std::uint32_t step = Threads::size();
    std::uint32_t quad = threadIdx.x;
    for (; quad + (kAhead - 1) * step < quads; quad += kAhead * step) {
      Four<T> loaded[kAhead];
#pragma unroll
      for (std::uint32_t i = 0; i < kAhead; ++i) loaded[i] = (*this)[quad + i * step];
#pragma unroll
      for (std::uint32_t i = 0; i < kAhead; ++i) use(quad + i * step, loaded[i]);
    }
    for (; quad < quads; quad += step) use(quad, (*this)[quad]);
  }

  const T* values;
  std::uint32_t k;
  Order order;
};

/// Integers take a way round the conversion unit, which is eight times slower than the adder.
template <class T>
__device__ float to_float(T value) {
  if constexpr (std::is_integral_v<T>) {
    return __int_as_float(__float_as_int(kRounder) + value) - kRounder;
  } else {
    return static_cast<float>(value);
  }
}

/// Bit 7 of each byte that is at least `least` in magnitude.
__device__ inline std::uint32_t bytes_at_least(std::uint32_t magnitudes, std::uint32_t least) {
  return (magnitudes + (0x80 - least) * 0x01010101) & 0x80808080;
}

__device__ inline std::uint32_t byte_magnitudes(std::uint32_t bytes) {
  return __vabsdiffu4(bytes ^ 0x80808080, 0x80808080);
}

/// Calls add(sum, value) down each of the kSumColumns, in order. Lane l of every warp gets the sums
/// of columns 4l to 4l + 3.
template <class T, bool kDirect, bool kIsWarp, class Add>
__device__ Four<float> sum_columns(const Source<T, kDirect, kIsWarp>& source, const Add& add) {
  static_assert(kSumColumns == 4 * kWarp);
  if constexpr (kIsWarp) {
    Four<float> sums{};
    source.for_each([&](std::uint32_t, Four<T> four) {
      for (std::uint32_t i = 0; i < 4; ++i) add(sums.values[i], four.values[i]);
    });
    return sums;
  } else {
    constexpr std::uint32_t kAhead = sizeof(T) <= 4 ? 24 : 12;
    __shared__ Four<float> sums[kWarp];
    if (threadIdx.x < kSumColumns) {
      const std::uint32_t size = 3 * (source.k + 4);
      float sum = 0;
      for (std::uint32_t first = threadIdx.x; first < size; first += kAhead * kSumColumns) {
        T loaded[kAhead];
#pragma unroll
        for (std::uint32_t i = 0; i < kAhead; ++i)
          loaded[i] = first + i * kSumColumns < size ? source.at(first + i * kSumColumns) : T{};
#pragma unroll
        for (const T value : loaded) add(sum, value);
      }
      sums[threadIdx.x / 4].values[threadIdx.x % 4] = sum;
    }
    __syncthreads();
    return sums[threadIdx.x % kWarp];
  }
}

template <class T, bool kDirect, bool kIsWarp>
__device__ FrameStats frame_stats(const Source<T, kDirect, kIsWarp>& source) {
  using Threads = Team<kIsWarp>;
  if constexpr (sizeof(T) == 1) {  // These sums are exact in any order.
    std::uint32_t sum = 0;
    std::uint32_t count = 0;
    source.for_each([&](std::uint32_t, Four<T> four) {
      const std::uint32_t magnitudes = byte_magnitudes(same_bits<std::uint32_t>(four));
      sum = __dp4a(magnitudes, 0x01010101U, sum);
      count = __dp4a(bytes_at_least(magnitudes, 1), 0x01010101U, count);
    });
    return {static_cast<float>(Threads::sum(sum)), Threads::sum(count) / 0x80};
  } else {
    std::uint32_t ordinary = 0;
    std::uint32_t largest = 0;
    Four<float> sums = sum_columns(source, [&](float& sum, T value) {
      const std::uint32_t magnitude = magnitude_bits(to_float(value));
      largest = max(largest, magnitude);
      if (!is_ordinary(magnitude)) return;
      sum += __uint_as_float(magnitude);
      ++ordinary;
    });
    float (&s)[4] = sums.values;
    for (float& sum : s) sum = sum_over_warp(sum);
    FrameStats stats{(s[0] + s[2]) + (s[1] + s[3]), Threads::sum(ordinary)};
    stats.has_nan = Threads::any(largest > kInfinityBits);
    if (!Threads::any(largest == kInfinityBits)) return stats;
    source.for_each([&](std::uint32_t, Four<T> four) {
      for (const T value : four.values)
        stats.infinite += magnitude_bits(to_float(value)) == kInfinityBits ? 1 : 0;
    });
    stats.infinite = Threads::sum(stats.infinite);
    return stats;
  }
}

WARPCOMB_HOST_DEVICE std::uint32_t stream_bytes(std::uint32_t k) {
  return round_up(k + 4, 16U) + 16;
}

/// A frame's levels in shared memory. Each stream starts at a multiple of 16 bytes.
template <bool kIsWarp>
struct Levels {
  using Threads = Team<kIsWarp>;

  /// Stores level_of(value) for each value.
  template <class Values, class LevelOf>
  __device__ Spread fill(const Values& source, const LevelOf& level_of) const {
    const std::uint32_t quads = (k + 4) / 4;
    const std::uint32_t padding = stream_bytes(k) / 4 - quads;
    Spread spread{};
    Threads::meet();
    source.for_each([&](std::uint32_t quad, auto four) {
      const std::uint32_t packed = __byte_perm(
          __byte_perm(level_of(four.values[0]), level_of(four.values[1]), 0x40),
          __byte_perm(level_of(four.values[2]), level_of(four.values[3]), 0x40), 0x5410);
      words[quad + (quad >= quads ? padding : 0) + (quad >= 2 * quads ? padding : 0)] = packed;
      spread.from_two =
          __dp4a(bytes_at_least(byte_magnitudes(packed), 2), 0x01010101U, spread.from_two);
      spread.from_pivot = __dp4a(bytes_at_least(byte_magnitudes(packed), kMinPivot), 0x01010101U,
                                 spread.from_pivot);
    });
    return {Threads::sum(spread.from_two) / 0x80, Threads::sum(spread.from_pivot) / 0x80};
  }

  /// How many are at least `level` in magnitude.
  [[nodiscard]] __device__ std::uint32_t count_from(std::uint32_t level, Part part) const {
    const std::uint32_t quads = (part == Part::all ? k + 4 : k) / 4;
    std::uint32_t count = 0;
    Threads::meet();
    for (std::uint32_t stream = 0; stream < (part == Part::all ? 3 : 1); ++stream) {
      const std::uint32_t* from = words + stream * stream_bytes(k) / 4;
      for (std::uint32_t quad = threadIdx.x; quad < quads; quad += Threads::size())
        count = __dp4a(bytes_at_least(byte_magnitudes(from[quad]), level), 0x01010101U, count);
    }
    return Threads::sum(count) / 0x80;
  }

  /// fit_scale(), where level_of(value, scale) is a value's level.
  template <class Values, class Real, class LevelOf>
  __device__ Scaling fit(const Values& source, std::uint32_t received, Real first,
                         const LevelOf& level_of) const {
    return fit_scale(
        k, received, first,
        [&](Real scale) {
          return fill(source, [&](auto value) { return level_of(value, scale); });
        },
        [&](std::uint32_t level, Part part) { return count_from(level, part); });
  }

  [[nodiscard]] __device__ Packet packet(std::uint32_t stream, std::uint32_t bit) const {
    const std::uint32_t* from = words + (stream * stream_bytes(k) + bit) / 4;
    if (bit % 16 == 0) return *reinterpret_cast<const Packet*>(from);
    Packet packet;
    for (std::uint32_t i = 0; i < 4; ++i)
      packet.words[i] = __funnelshift_r(from[i], from[i + 1], bit % 4 * 8);
    return packet;
  }

  [[nodiscard]] __device__ std::int8_t at(std::uint32_t index) const {
    return reinterpret_cast<const std::int8_t*>(
        words)[index / (k + 4) * stream_bytes(k) + index % (k + 4)];
  }

  std::uint32_t* words;
  std::uint32_t k;
};

/// The same for levels that are in Storage::circular: this is where they are transposed.
class CircularLevels {
 public:
  /// For the whole team, which must meet before it reads.
  template <bool kIsWarp>
  __device__ explicit CircularLevels(const Levels<kIsWarp>& levels)
      : bytes_(reinterpret_cast<const std::uint8_t*>(levels.words)),
        order_(levels.k),
        gap_(stream_bytes(levels.k) - order_.size) {
    __shared__ int columns[2][kColumns];
    columns_ = columns[0];
    if (threadIdx.x >= kColumns) return;
    columns[0][threadIdx.x] = order_.systematic(threadIdx.x);
    columns[1][threadIdx.x] = order_.parity(threadIdx.x);
  }

  [[nodiscard]] __device__ Packet packet(std::uint32_t stream, std::uint32_t bit) const {
    Packet packet{};
#pragma unroll
    for (std::uint32_t i = 0; i < kSegment; ++i)
      packet.words[i / 4] |= byte(stream, min(bit + i, order_.size - 1)) << i % 4 * 8;
    return packet;
  }

  [[nodiscard]] __device__ std::int8_t at(std::uint32_t index) const {
    return static_cast<std::int8_t>(byte(index / order_.size, index % order_.size));
  }

 private:
  [[nodiscard]] __device__ std::uint32_t byte(std::uint32_t stream, std::uint32_t i) const {
    const std::uint32_t cell = order_.cell(stream, i);
    if (stream == 0) return bytes_[columns_[cell % kColumns] + cell / kColumns];
    const std::uint32_t place =
        columns_[kColumns + cell % kColumns] + 2 * (cell / kColumns) + stream / 2;
    return bytes_[place + (place < 2 * order_.size ? gap_ : 2 * gap_)];
  }

  const std::uint8_t* bytes_;
  Circular order_;
  std::uint32_t gap_;  // After each third of the levels.
  const int* columns_;
};

template <class T, bool kIsWarp>
__device__ __noinline__ Scaling quantise_in_doubles(const Source<T, false, kIsWarp> source,
                                                    double sign, const Levels<kIsWarp> levels) {
  std::uint32_t received = 0;
  double largest = 0;
  source.for_each([&](std::uint32_t, Four<T> four) {
    for (const double value : four.values) {
      received += value != 0 ? 1 : 0;
      if (isfinite(value)) largest = fmax(largest, fabs(value));
    }
  });
  largest = Team<kIsWarp>::reduce(largest, [](double a, double b) { return fmax(a, b); });
  return levels.fit(
      source, Team<kIsWarp>::sum(received), sign * scale_by_largest(largest),
      [](T value, double scale) { return to_level(static_cast<float>(value * scale)); });
}

template <class T, bool kDirect, bool kIsWarp>
__device__ Scaling quantise(const Source<T, kDirect, kIsWarp>& source, float sign,
                            const Levels<kIsWarp>& levels) {
  const FrameStats stats = frame_stats(source);
  if (stats.has_nan) return {.has_nan = true};
  const float first = sign * scale_by_mean(source.k, stats);
  if (first == 0)
    return quantise_in_doubles<T, kIsWarp>({source.values, source.k, source.order}, sign, levels);
  return levels.fit(source, stats.ordinary + stats.infinite, first,
                    [](T value, float scale) { return to_level(to_float(value) * scale); });
}

/// Leaves each bit's own value where its soft output will be, for soft_output() to read.
template <class T, bool kDirect, bool kIsWarp>
__device__ void copy_systematic(const Source<T, kDirect, kIsWarp>& source, Storage storage,
                                float* to) {
  const Locator locate(source.k, storage);
#pragma unroll 4
  for (std::uint32_t i = threadIdx.x; i < source.k; i += Team<kIsWarp>::size())
    to[i] = to_float(source.values[locate(0, i)]);
}

/// Each tile has gridDim.y thread blocks, which take its frames in turn.
template <class T, bool kDirect, bool kIsWarp, class Layout>
__global__ void __launch_bounds__(Team<kIsWarp>::kMostThreads, kIsWarp ? 1 : 2)
    prepare_tiles(const __grid_constant__ Launch launch, const T* soft, float sign,
                  Storage storage) {
  using Threads = Team<kIsWarp>;
  extern __shared__ Packet staged[];
  const Tiling& tiling = launch.tiling_of(blockIdx.x);
  const Geometry& g = tiling.group.geometry;
  const std::uint32_t tile = blockIdx.x - tiling.first_tile;
  const Levels<kIsWarp> levels{staged->words, g.k};
  const std::conditional_t<std::is_same_v<T, Bfloat16>, CircularLevels, Levels<kIsWarp>> in_streams(
      levels);
  const Order order = storage == Storage::triplets ? Order::triplets : Order::streams;
  if (blockIdx.x == 0 && blockIdx.y == 0 && threadIdx.x == 0) *launch.queue = {};
  for (std::uint32_t frame = blockIdx.y; frame < 2 * tiling.pairs; frame += gridDim.y) {
    const std::uint64_t member = std::uint64_t{tile} * 2 * tiling.pairs + frame;
    if (member >= tiling.group.count) return;
    const Place place = tiling.group.place(launch.places, member);
    const Source<T, kDirect, kIsWarp> source{soft + place.frame, g.k, order};
    if (launch.soft != nullptr) copy_systematic(source, storage, launch.soft + place.bits);
    const Scaling scaling = quantise(source, sign, levels);
    Threads::meet();
    FrameHead& head = launch.heads[tiling.group.first + member];
    const std::uint32_t lane = threadIdx.x;
    if (lane < 12)
      head.tails[lane / 6][lane % 6] = in_streams.at(tail_index(g.k, lane / 6, lane % 6));
    if (lane == 0) {
      head.unit = static_cast<float>(scaling.unit);
      launch.traits[tiling.group.first + member] =
          (scaling.punctured ? kPunctured : 0) | (scaling.is_fragile ? kFragile : 0);
      launch.units[tiling.group.first + member] = scaling.unit;
      if (scaling.has_nan) *launch.has_nan = 1;
    }
    const bool is_unpaired = frame % 2 == 0 && member + 1 == tiling.group.count;
    Packet* streams = tiling.streams + std::size_t{tile} * kStreams * tiling.stream_size() +
                      frame % 2 * Layout::gap(tiling);
    for (std::uint32_t i = lane; i < g.sub_blocks * g.segments; i += Threads::size()) {
      const std::uint32_t sub_block = i % g.sub_blocks;
      const std::uint32_t segment = i / g.sub_blocks;
      Packet* to = streams + Layout::packet(tiling, frame / 2 * g.sub_blocks + sub_block, segment);
#pragma unroll
      for (std::uint32_t stream = 0; stream < 3; ++stream) {
        const Packet packet = in_streams.packet(stream, sub_block * g.length + segment * kSegment);
        to[stream * tiling.stream_size()] = packet;
        if (is_unpaired) to[stream * tiling.stream_size() + Layout::gap(tiling)] = packet;
      }
    }
  }
}

template <class Layout>
void launch_prepare(const Launch& launch, const SoftBits& soft, Storage storage,
                    cudaStream_t stream) {
  constexpr std::uint32_t kMaxTeams = 16;
  std::uint32_t k = 0;
  std::uint32_t teams = 0;
  for (const Tiling& tiling : std::span(launch.tilings, launch.count)) {
    k = std::max(k, tiling.group.geometry.k);
    teams = std::max(teams, std::min(kMaxTeams, 2 * tiling.pairs));
  }
  // A long frame's levels leave room for few thread blocks on a multiprocessor.
  const bool is_warp = k < tuning::kLongFrame;
  const bool are_few = launch.tiles * teams <= tuning::kFewBlocks;
  const std::uint32_t threads = is_warp ? kWarp : are_few ? Team<false>::kMostThreads : kSumColumns;
  with_frames(soft, storage, [&]<class T>(const T* values) {
    constexpr bool kIsAlwaysDirect = std::is_same_v<T, Bfloat16>;
    const bool direct = storage != Storage::triplets &&
                        reinterpret_cast<std::uintptr_t>(values) % alignof(Four<T>) == 0;
    const auto kernel_for = [&]<bool kIsWarp>(Team<kIsWarp>) {
      return direct ? prepare_tiles<T, true, kIsWarp, Layout>
                    : prepare_tiles<T, kIsAlwaysDirect, kIsWarp, Layout>;
    };
    const auto kernel = is_warp ? kernel_for(Team<true>{}) : kernel_for(Team<false>{});
    kernel<<<dim3(launch.tiles, teams), threads, 3 * stream_bytes(k), stream>>>(
        launch, values, soft.positive_is_one ? -1 : 1, storage);
  });
  check_launch();
}

}  // namespace warpcomb::turbo::cuda
