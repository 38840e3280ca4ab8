// The GPU's second try: the method of cpu/whole_block.cpp, with a stretch for each thread and a
// frame for each thread block. The blocks take the frames that the first try has listed.
#include <algorithm>

#include "core/cuda/block_reduce.cuh"
#include "core/cuda/handles.hpp"
#include "turbo/common/crc.hpp"
#include "turbo/common/second_try.hpp"
#include "turbo/common/trellis.hpp"
#include "turbo/cuda/kernels.hpp"

#define WARPCOMB_STEP __device__ __forceinline__

namespace warpcomb::turbo::cuda {
namespace {

using Real = float;
WARPCOMB_STEP Real least(Real a, Real b) { return fminf(a, b); }
WARPCOMB_STEP Real splat(float value) { return value; }
WARPCOMB_STEP Real correction(Real a, Real b) { return Jacobian::correction(a, b); }

#include "turbo/common/float_trellis-inl.hpp"

constexpr std::uint32_t kThreads = Stretches::kMaxCount;
/// Forward metrics are kept at this distance, and computed again into registers.
constexpr std::uint32_t kCheckpointSteps = 8;
constexpr std::uint32_t kPitch = kThreads + 1;  // The scan's lanes read down a column.

/// A thread block's arrays in global memory. Each has a row for each step, and a column for each
/// stretch.
enum Array : std::uint32_t {
  kParities = 0,
  kSystematics = 2,
  kAddresses = 4,  // Of the second code's inputs.
  kPosteriors,     // In the first code's order.
  kCheckpointed,
  kArrays
};

WARPCOMB_HOST_DEVICE std::uint32_t scratch_size(std::uint32_t k) { return kArrays * k; }

struct Shared {
  float inputs[kLargestBlock];
  float matrices[kStates * kStates][kPitch];
  float edges[2][kStates][kPitch];
  float tails[2][2 * kTailSteps];
  std::uint32_t job;
};

template <bool kLogMap>
class Decoder {
 public:
  __device__ Decoder(Qpp qpp, Shared& shared, float* scratch)
      : qpp_(qpp),
        cut_(qpp.k),
        shared_(shared),
        scratch_(scratch),
        works_(threadIdx.x < cut_.count) {}

  template <class T>
  __device__ void read(const T* values, Storage storage, const FloatScale& scale) const {
    const std::uint32_t k = qpp_.k;
    const Locator locate(k, storage);
    for (std::uint32_t stream = 3; stream-- > 0;) {
      __syncthreads();
#pragma unroll 4
      for (std::uint32_t bit = threadIdx.x; bit < k; bit += kThreads)
        shared_.inputs[place_of(bit)] = scale.in(static_cast<double>(values[locate(stream, bit)]));
      __syncthreads();
      float* to = array(stream == 0 ? kSystematics : kParities + stream - 1);
      for (std::uint32_t at = threadIdx.x; at < k; at += kThreads) to[at] = shared_.inputs[at];
    }
    for (std::uint32_t i = 0; i < cut_.length && works_; ++i) {
      const std::uint32_t address = place_of(qpp_(threadIdx.x * cut_.length + i));
      array(kAddresses)[own(i)] = __uint_as_float(address);
      array(kSystematics + 1)[own(i)] = shared_.inputs[address];
    }
    if (const std::uint32_t i = threadIdx.x; i < 4 * kTailSteps) {
      const std::uint32_t at = locate(tail_index(k, i / 6, i % 6));
      shared_.tails[i / 6][i % 6] = scale.in(static_cast<double>(values[at]));
    }
    __syncthreads();
  }

  __device__ __forceinline__ void run(std::uint32_t which, float extrinsic_scale) const {
    if (works_) find_matrix(which);
    __syncthreads();
    if (threadIdx.x < 2 * kStates) scan(which);
    __syncthreads();
    if (works_) run_stretch(which, extrinsic_scale);
    __syncthreads();
  }

  /// `shift` is D to the power of the bits after this thread's stretch.
  [[nodiscard]] __device__ bool passes(CrcField field, std::uint32_t shift) const {
    std::uint32_t remainder = 0;
    const std::uint32_t steps = works_ ? cut_.length : 0;
#pragma unroll 8
    for (std::uint32_t i = 0; i < steps; ++i)
      remainder = field.shift(remainder, is_one(array(kPosteriors)[own(i)]) ? 1 : 0);
    return reduce_block(field.multiply(remainder, shift),
                        [](std::uint32_t a, std::uint32_t b) { return a ^ b; }) == 0;
  }

  [[nodiscard]] __device__ std::uint32_t bits_after() const {
    return works_ ? qpp_.k - (threadIdx.x + 1) * cut_.length : 0;
  }

  __device__ void write(std::uint8_t* bits, float* soft, const FloatScale& scale) const {
#pragma unroll 4
    for (std::uint32_t bit = threadIdx.x; bit < qpp_.k; bit += kThreads) {
      const float posterior = array(kPosteriors)[place_of(bit)];
      bits[bit] = is_one(posterior) ? 1 : 0;
      if (soft != nullptr) soft[bit] = scale.out(posterior);
    }
  }

 private:
  /// What a step reads from global memory. It is fetched some steps ahead of its use.
  struct Step {
    std::uint32_t address;
    float parity;
  };

  [[nodiscard]] __device__ __forceinline__ float* array(std::uint32_t index) const {
    return scratch_ + index * qpp_.k;
  }
  [[nodiscard]] __device__ __forceinline__ std::uint32_t own(std::uint32_t step) const {
    return step * cut_.count + threadIdx.x;
  }
  [[nodiscard]] __device__ __forceinline__ std::uint32_t place_of(std::uint32_t bit) const {
    return bit % cut_.length * cut_.count + bit / cut_.length;
  }
  [[nodiscard]] __device__ __forceinline__ Step fetch(std::uint32_t which, std::uint32_t i) const {
    const std::uint32_t at = own(min(i, cut_.length - 1));
    return {which == 0 ? at : __float_as_uint(array(kAddresses)[at]), array(kParities + which)[at]};
  }
  [[nodiscard]] __device__ __forceinline__ BranchCosts costs(Step step) const {
    return BranchCosts::of(shared_.inputs[step.address], step.parity);
  }
  [[nodiscard]] __device__ __forceinline__ PathCosts edge(Direction direction) const {
    PathCosts m;
#pragma unroll
    for (std::uint32_t i = 0; i < kStates; ++i)
      m.s[i] = shared_.edges[static_cast<int>(direction)][i][threadIdx.x];
    return m;
  }

  __device__ __forceinline__ void find_matrix(std::uint32_t which) const {
    PathCosts rows[kStates];
#pragma unroll
    for (std::uint32_t from = 0; from < kStates; ++from) rows[from] = PathCosts::only(from);
    BranchCosts now = costs(fetch(which, 0));
    Step next = fetch(which, 1);
    Step after = fetch(which, 2);
#pragma unroll 2
    for (std::uint32_t i = 0; i < cut_.length; ++i) {
      const BranchCosts coming = costs(next);
      next = after;
      after = fetch(which, i + 3);
#pragma unroll
      for (PathCosts& row : rows) row = forward_step<kLogMap>(row, now.both);
      now = coming;
    }
#pragma unroll
    for (std::uint32_t i = 0; i < kStates * kStates; ++i)
      shared_.matrices[i][threadIdx.x] = rows[i / kStates].s[i % kStates];
  }

  /// Eight lanes go forward through the stretches and eight backward, one for each state.
  __device__ __forceinline__ void scan(std::uint32_t which) const {
    const std::uint32_t direction = threadIdx.x / kStates;
    const std::uint32_t state = threadIdx.x % kStates;
    const bool forward = direction == static_cast<std::uint32_t>(Direction::forward);
    PathCosts m = forward ? PathCosts::only(0) : through_tail<kLogMap>(shared_.tails[which]);
    for (std::uint32_t n = 0; n < cut_.count; ++n) {
      const std::uint32_t column = forward ? n : cut_.count - 1 - n;
      float next = 0;
      float kept = 0;
#pragma unroll
      for (std::uint32_t from = 0; from < kStates; ++from) {
        const std::uint32_t entry = forward ? from * kStates + state : state * kStates + from;
        const float cost = m.s[from] + shared_.matrices[entry][column];
        next = from == 0 ? cost : merge<kLogMap>(next, cost);
        kept = from == state ? m.s[from] : kept;
      }
      shared_.edges[direction][state][column] = kept;
#pragma unroll
      for (std::uint32_t i = 0; i < kStates; ++i) m.s[i] = __shfl_sync(0xFFFF, next, i, kStates);
      normalise(m);
    }
  }

  __device__ __forceinline__ void run_stretch(std::uint32_t which, float extrinsic_scale) const {
    const std::uint32_t last = (cut_.length - 1) / kCheckpointSteps * kCheckpointSteps;
    static_assert(kCheckpointSteps == kStates, "a checkpoint takes the rows of its steps");
    float* checkpoints = array(kCheckpointed);
    Step steps[kCheckpointSteps];
    PathCosts alpha[kCheckpointSteps];
    alpha[0] = edge(Direction::forward);
    for (std::uint32_t first = 0; first < last; first += kCheckpointSteps) {
#pragma unroll
      for (std::uint32_t i = 0; i < kCheckpointSteps; ++i) steps[i] = fetch(which, first + i);
#pragma unroll
      for (std::uint32_t i = 0; i < kStates; ++i) checkpoints[own(first + i)] = alpha[0].s[i];
#pragma unroll
      for (const Step step : steps) alpha[0] = forward_step<kLogMap>(alpha[0], costs(step).both);
    }
    PathCosts beta = edge(Direction::backward);
    for (std::uint32_t first = last;; first -= kCheckpointSteps) {
      float systematic[kCheckpointSteps];
#pragma unroll
      for (std::uint32_t i = 0; i < kCheckpointSteps; ++i) {
        steps[i] = fetch(which, first + i);
        systematic[i] = array(kSystematics + which)[own(min(first + i, cut_.length - 1))];
        if (first != last) alpha[0].s[i] = checkpoints[own(first + i)];
      }
#pragma unroll
      for (std::uint32_t i = 1; i < kCheckpointSteps; ++i)
        alpha[i] = forward_step<kLogMap>(alpha[i - 1], costs(steps[i - 1]).both);
#pragma unroll
      for (std::uint32_t i = kCheckpointSteps; i-- > 0;) {
        if (first + i >= cut_.length) continue;
        float& input = shared_.inputs[steps[i].address];
        const BranchCosts g = costs(steps[i]);
        const float value = extrinsic<kLogMap>(alpha[i], g.parity, beta);
        if (which == 1) array(kPosteriors)[steps[i].address] = input + value;
        input = systematic[i] + __fmul_rn(extrinsic_scale, value);  // Not fused, as on the CPU.
        beta = backward_step<kLogMap>(beta, g.both);
      }
      if (first == 0) return;
    }
  }

  Qpp qpp_;
  Stretches cut_;
  Shared& shared_;
  float* scratch_;
  bool works_;
};

/// The types differ only in how a frame is read, so one kernel serves them all.
template <bool kLogMap>
__device__ void read_frame(const Decoder<kLogMap>& decoder, const SoftBits& soft,
                           std::uint64_t first, Storage storage, const FloatScale& scale) {
  if (storage == Storage::circular)
    return decoder.read(static_cast<const Bfloat16*>(soft.data) + first, storage, scale);
  with_values(soft.data, soft.type,
              [&](const auto* values) { decoder.read(values + first, storage, scale); });
}

template <bool kLogMap>
__global__ void __launch_bounds__(kThreads)
    decode_whole_blocks(const __grid_constant__ Launch launch, SoftBits soft, Storage storage,
                        float* scratch, std::uint32_t scratch_each) {
  __shared__ Shared shared;
  const Schedule& schedule = launch.schedule;
  for (std::uint32_t job = blockIdx.x; job < launch.queue->listed; job = shared.job) {
    const Retry retry = launch.retries[job];
    const Tiling& tiling = launch.tilings[retry.tiling];
    const Group& group = tiling.group;
    const Place place = group.place(launch.places, retry.member);
    const FloatScale scale(schedule, launch.units[group.first + retry.member]);
    const Decoder<kLogMap> decoder({group.geometry.k, tiling.f1, tiling.f2}, shared,
                                   scratch + std::size_t{blockIdx.x} * scratch_each);
    read_frame(decoder, soft, place.frame, storage, scale);
    if (threadIdx.x == 0) shared.job = gridDim.x + atomicAdd(&launch.queue->taken, 1);

    const CrcField field(group.crc);
    const std::uint32_t shift = field.power(decoder.bits_after());
    Status status;
    while (status.iterations < schedule.iterations && !status.passed) {
#pragma unroll 1
      for (std::uint32_t which = 0; which < 2; ++which) decoder.run(which, schedule.second_scale);
      const bool decide = ++status.iterations == schedule.iterations || schedule.early_stop;
      if (decide && group.crc != Crc::none) status.passed = decoder.passes(field, shift);
    }
    decoder.write(launch.bits + place.bits,
                  launch.soft == nullptr ? nullptr : launch.soft + place.bits, scale);
    if (threadIdx.x == 0 && launch.status != nullptr) launch.status[place.index] = status;
  }
}

}  // namespace

void second_try(const Launch& launch, const SoftBits& soft, Storage storage,
                unsigned multiprocessors, DeviceBuffer& scratch, cudaStream_t stream) {
  constexpr std::uint64_t kBlocksAtOnce = 4;  // On a multiprocessor, by their shared memory.
  std::uint32_t k = 0;
  std::uint64_t frames = 0;
  for (const Tiling& tiling : std::span(launch.tilings, launch.count)) {
    k = std::max(k, tiling.group.geometry.k);
    frames += tiling.group.count;
  }
  const auto blocks = static_cast<unsigned>(std::min(frames, kBlocksAtOnce * multiprocessors));
  const auto kernel =
      launch.schedule.log_map ? decode_whole_blocks<true> : decode_whole_blocks<false>;
  kernel<<<blocks, kThreads, 0, stream>>>(
      launch, soft, storage, scratch.reserve<float>(std::size_t{blocks} * scratch_size(k)),
      scratch_size(k));
  check_launch();
}

}  // namespace warpcomb::turbo::cuda
