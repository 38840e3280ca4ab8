// The second try: Max-Log-MAP over a whole block, with a stretch of it in each lane.
//
// A recursion is a product of matrices in the (min, +) semiring, so it can be a parallel scan
// (Fettweis and Meyr's M-step Viterbi algorithm). Each lane finds the least cost from every state
// at the start of its stretch to every state at the end. One short pass over those matrices gives
// the true metrics at all edges, in both directions, and then each lane runs its own recursions.
// Log-MAP's sums form a semiring too.
#include <algorithm>
#include <array>
#include <utility>

#include "turbo/common/crc.hpp"
#include "turbo/common/second_try.hpp"
#include "turbo/common/trellis.hpp"
#include "turbo/cpu/decoder.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "turbo/cpu/whole_block.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

#define WARPCOMB_STEP HWY_INLINE

HWY_BEFORE_NAMESPACE();
namespace warpcomb::turbo::HWY_NAMESPACE::whole {

namespace hn = hwy::HWY_NAMESPACE;

/// A row has at least so many columns, which is whole vectors on every instruction set.
constexpr std::uint32_t kMinColumns = 16;

#if HWY_HAVE_SCALABLE  // Such vectors cannot be members of a struct.
using Real = float;
constexpr std::size_t kWidth = 1;
HWY_INLINE Real least(Real a, Real b) { return std::min(a, b); }
HWY_INLINE Real splat(float value) { return value; }
HWY_INLINE Real correction(Real a, Real b) { return Jacobian::correction(a, b); }
HWY_INLINE Real load(const float* from) { return *from; }
HWY_INLINE void store(Real value, float* to) { *to = value; }
#else
using Tag = hn::CappedTag<float, kMinColumns>;
using Real = hn::Vec<Tag>;
constexpr std::size_t kWidth = hn::MaxLanes(Tag{});
HWY_INLINE Real least(Real a, Real b) { return hn::Min(a, b); }
HWY_INLINE Real splat(float value) { return hn::Set(Tag{}, value); }
HWY_INLINE Real correction(Real a, Real b) {
  const Real within = least(hn::Abs(a - b) - splat(Jacobian::kReach), splat(0));
  return within * within * splat(Jacobian::kCurvature);
}
HWY_INLINE Real load(const float* from) { return hn::Load(Tag{}, from); }
HWY_INLINE void store(Real value, float* to) { hn::Store(value, Tag{}, to); }
#endif

#include "turbo/common/float_trellis-inl.hpp"

/// Arrays have a row for each step of a stretch, or each state, and a column for each stretch.
class Decoder {
 public:
  Decoder(std::uint32_t k, Storage storage, WholeBlockMemory& memory);

  template <class T>
  void read(const T* values, FloatScale scale);
  /// Half an iteration. The second code, 1, leaves the a-posteriori values in its own order.
  template <bool kLogMap>
  void run(std::uint32_t which, float extrinsic_scale);

  /// Calls use(bit, a-posteriori value) for each bit.
  template <class Use>
  HWY_INLINE void for_each_posterior(const Use& use) const {
    const std::uint16_t* bit = memory_.bit.data();
    const float* posterior = posterior_;
    for_each_place([&](std::size_t at) { use(bit[at], posterior[at]); });
  }

 private:
  struct Code {
    float* input;
    float* parity;
    float* systematic;
    std::array<float, 2 * kTailSteps> tail;
  };

  template <class Use>
  HWY_INLINE void for_each_place(const Use& use) const {
    const std::size_t count = cut_.count;
    for (std::size_t row = 0, end = size_; row < end; row += columns_) {
      for (std::size_t column = 0; column < count; ++column) use(row + column);
    }
  }

  void plan_places(Storage storage);
  void price_branches(const Code& code, std::size_t column);
  template <bool kLogMap>
  void find_matrices(std::size_t column);
  template <bool kLogMap>
  void scan(const Code& code);
  template <bool kLogMap>
  void run_stretches(const Code& code, std::size_t column, float extrinsic_scale);

  std::uint32_t k_;
  Stretches cut_;
  std::size_t columns_;
  std::size_t size_;
  WholeBlockMemory& memory_;
  std::array<Code, 2> codes_{};
  float* scaled_;  // The frame, in the order of its Storage.
  float* posterior_;
  float* matrices_;  // By the state at the start, and then the state at the end.
  float* first_;     // The metrics before each stretch,
  float* last_;      // and after it.
  // For each step of one vector of stretches.
  BranchCosts* costs_;
  PathCosts* alpha_;
};

Decoder::Decoder(std::uint32_t k, Storage storage, WholeBlockMemory& memory)
    : k_(k),
      cut_(k),
      columns_(std::max(cut_.count, kMinColumns)),
      size_(columns_ * cut_.length),
      memory_(memory) {
  const auto lay_out = [&](auto&& take) {
    for (Code& code : codes_) code = {take(size_), take(size_), take(size_), {}};
    scaled_ = take(3 * size_ + kMinColumns);
    posterior_ = take(size_);
    matrices_ = take(kStates * kStates * columns_);
    first_ = take(kStates * columns_);
    last_ = take(kStates * columns_);
    costs_ = reinterpret_cast<BranchCosts*>(take(cut_.length * 6 * kMinColumns));
    alpha_ = reinterpret_cast<PathCosts*>(take(cut_.length * kStates * kMinColumns));
  };
  std::size_t size = 0;
  lay_out([&](std::size_t count) -> float* { return size += count, nullptr; });
  memory.rows.resize(std::max(memory.rows.size(), size + kMinColumns));
  float* next = memory.rows.data();
  next += -reinterpret_cast<std::uintptr_t>(next) / sizeof *next % kMinColumns;
  if (columns_ != cut_.count) std::fill_n(next, size, 0);
  lay_out([&](std::size_t count) { return std::exchange(next, next + count); });
  if (memory.k != k || memory.storage != storage) plan_places(storage);
}

void Decoder::plan_places(Storage storage) {
  memory_.source.resize(3 * size_);
  memory_.bit.resize(size_);
  memory_.natural_place.resize(size_);
  memory_.k = k_;
  memory_.storage = storage;
  const Locator locate(k_, storage);
  const Qpp qpp = qpp_of(k_);
  const auto wrap = [this](std::uint32_t i) { return std::min(i, i - k_); };
  const std::uint32_t growth = 2 * qpp.f2 % k_;
  const std::uint64_t per_length = UINT32_MAX / cut_.length + 1;  // Exact for 16 bits.
  std::uint32_t bit = 0;
  std::uint32_t step = qpp(1);
  for (std::uint32_t column = 0, i = 0; column < cut_.count; ++column) {
    for (std::size_t at = column; at < size_; at += columns_, ++i) {
      for (std::uint32_t stream = 0; stream < 3; ++stream)
        memory_.source[stream * size_ + at] = static_cast<std::uint16_t>(locate(stream, i));
      const std::size_t stretch = bit * per_length >> 32;
      memory_.bit[at] = static_cast<std::uint16_t>(bit);
      memory_.natural_place[at] =
          static_cast<std::int32_t>((bit - stretch * cut_.length) * columns_ + stretch);
      bit = wrap(bit + step);
      step = wrap(step + growth);
    }
  }
}

template <class T>
void Decoder::read(const T* values, const FloatScale scale) {
  float* HWY_RESTRICT scaled = scaled_;
  for (std::size_t i = 0, size = frame_size(k_); i < size; ++i)
    scaled[i] = scale.in(static_cast<double>(values[i]));
  const std::uint16_t* source = memory_.source.data();
  for (float* to : {codes_[0].systematic, codes_[0].parity, codes_[1].parity}) {
    for_each_place([&](std::size_t at) { to[at] = scaled[source[at]]; });
    source += size_;
  }
  const Locator locate(k_, memory_.storage);
  for (std::uint32_t i = 0; i < 4 * kTailSteps; ++i)
    codes_[i / 6].tail[i % 6] = scaled[locate(tail_index(k_, i / 6, i % 6))];
  std::copy_n(codes_[0].systematic, size_, codes_[0].input);
  for_each_place([&](std::size_t at) {
    codes_[1].systematic[at] = codes_[0].systematic[memory_.natural_place[at]];
  });
}

void Decoder::price_branches(const Code& code, std::size_t column) {
  for (std::size_t i = 0, at = column; i < cut_.length; ++i, at += columns_)
    costs_[i] = BranchCosts::of(load(code.input + at), load(code.parity + at));
}

template <bool kLogMap>
void Decoder::find_matrices(std::size_t column) {
  for (std::uint32_t from = 0; from < kStates; ++from) {
    PathCosts m = PathCosts::only(from);
    for (const BranchCosts& costs : std::span(costs_, cut_.length))
      m = forward_step<kLogMap>(m, costs.both);
    HWY_UNROLL(8)
    for (std::uint32_t to = 0; to < kStates; ++to)
      store(m.s[to], matrices_ + (from * kStates + to) * columns_ + column);
  }
}

template <bool kLogMap>
void Decoder::scan(const Code& code) {
  using Metrics = std::array<float, kStates>;
  // Keeps `m` as the edge of a stretch, and returns it taken through that stretch.
  const auto cross = [this](const Metrics& m, float* edges, std::size_t column,
                            std::size_t from_stride, std::size_t to_stride) HWY_ATTR {
    Metrics next;
    HWY_UNROLL(8)
    for (std::size_t to = 0; to < kStates; ++to) {
      edges[to * columns_ + column] = m[to];
      const float* costs = matrices_ + to * to_stride + column;
      next[to] = m[0] + costs[0];
      HWY_UNROLL(8)
      for (std::size_t from = 1; from < kStates; ++from) {
        const float cost = m[from] + costs[from * from_stride];
        next[to] = std::min(next[to], cost) - (kLogMap ? Jacobian::correction(next[to], cost) : 0);
      }
    }
    float best = next[0];
    for (const float metric : next) best = std::min(best, metric);
    for (float& metric : next) metric -= best;
    return next;
  };
  Metrics alpha;
  Metrics beta;
  const PathCosts tail = through_tail<kLogMap>(code.tail.data());
  for (std::size_t state = 0; state < kStates; ++state) {
    alpha[state] = state == 0 ? 0 : kNoPath;
    std::memcpy(&beta[state], &tail.s[state], sizeof(float));
  }
  for (std::size_t i = 0; i < cut_.count; ++i) {
    alpha = cross(alpha, first_, i, kStates * columns_, columns_);
    beta = cross(beta, last_, cut_.count - 1 - i, columns_, kStates * columns_);
  }
}

template <bool kLogMap>
void Decoder::run_stretches(const Code& code, std::size_t column, float extrinsic_scale) {
  const auto edge = [&](const float* edges) HWY_ATTR {
    PathCosts m;
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < kStates; ++i) m.s[i] = load(edges + i * columns_ + column);
    return m;
  };
  const BranchCosts* costs = costs_;
  PathCosts* alpha = alpha_;
  PathCosts m = edge(first_);
  for (std::size_t i = 0, length = cut_.length; i < length; ++i) {
    HWY_UNROLL(8)
    for (std::size_t state = 0; state < kStates; ++state) alpha[i].s[state] = m.s[state];
    m = forward_step<kLogMap>(m, costs[i].both);
  }
  m = edge(last_);
  const Real scale = splat(extrinsic_scale);
  for (std::size_t i = cut_.length; i-- > 0;) {
    const std::size_t at = i * columns_ + column;
    const Real value = extrinsic<kLogMap>(alpha[i], costs[i].parity, m);
    store(load(code.input + at) + value, posterior_ + at);
    store(load(code.systematic + at) + scale * value, code.input + at);
    m = backward_step<kLogMap>(m, costs[i].both);
  }
}

template <bool kLogMap>
void Decoder::run(std::uint32_t which, float extrinsic_scale) {
  const Code& code = codes_[which];
  const std::int32_t* place = memory_.natural_place.data();
  float* natural = codes_[0].input;
  float* interleaved = codes_[1].input;
  if (which == 1) for_each_place([&](std::size_t at) { interleaved[at] = natural[place[at]]; });
  for (std::size_t column = 0; column < cut_.count; column += kWidth) {
    price_branches(code, column);
    find_matrices<kLogMap>(column);
  }
  scan<kLogMap>(code);
  for (std::size_t column = 0; column < cut_.count; column += kWidth) {
    if (cut_.count > kWidth) price_branches(code, column);
    run_stretches<kLogMap>(code, column, extrinsic_scale);
  }
  if (which == 1) for_each_place([&](std::size_t at) { natural[place[at]] = interleaved[at]; });
}

}  // namespace warpcomb::turbo::HWY_NAMESPACE::whole

namespace warpcomb::turbo::HWY_NAMESPACE {

void decode_whole(const Request& request, Block block, Place place, double unit,
                  WholeBlockMemory& memory) {
  const FloatScale scale(request.schedule, unit);
  whole::Decoder decoder(block.k, request.storage, memory);
  with_frames(request.soft, request.storage,
              [&](const auto* values) HWY_ATTR { decoder.read(values + place.frame, scale); });
  const Schedule& schedule = request.schedule;
  std::uint8_t* bits = request.out.bits.data + place.bits;
  const bool stops_early = block.crc != Crc::none && schedule.early_stop;
  Status status;
  while (status.iterations < schedule.iterations && !status.passed) {
    for (const std::uint32_t which : {0U, 1U}) {
      schedule.log_map ? decoder.run<true>(which, schedule.second_scale)
                       : decoder.run<false>(which, schedule.second_scale);
    }
    if (++status.iterations < schedule.iterations && !stops_early) continue;
    decoder.for_each_posterior(
        [bits](std::size_t bit, float value) { bits[bit] = is_one(value) ? 1 : 0; });
    status.passed = block.crc != Crc::none && crc_on_host({bits, block.k}, block.crc) == 0;
  }
  if (!request.out.status.empty()) request.out.status[place.index] = status;
  if (request.out.soft.size == 0) return;
  float* soft = request.out.soft.data + place.bits;
  decoder.for_each_posterior([&](std::size_t bit, float value) { soft[bit] = scale.out(value); });
}

}  // namespace warpcomb::turbo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::turbo {

HWY_EXPORT(decode_whole);

void decode_whole_block(const Request& request, Block block, Place place, double unit,
                        WholeBlockMemory& memory) {
  if (request.schedule.defers) {
    request.out.status[place.index].iterations |= kDeferred;
    return;
  }
  HWY_DYNAMIC_DISPATCH(decode_whole)(request, block, place, unit, memory);
}

}  // namespace warpcomb::turbo
#endif
