// The decoders that judge the others, one frame at a time: Max-Log-MAP, the (min, +) form of the
// BCJR algorithm (Bahl, Cocke, Jelinek and Raviv, 1974), in doubles over whole blocks, and in bytes
// over sub-blocks.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "turbo/common/crc.hpp"
#include "turbo/common/second_try.hpp"
#include "turbo/common/trellis.hpp"
#include "turbo/cpu/decoder.hpp"
#include "turbo/engine.hpp"

namespace warpcomb::turbo {
namespace {

/// What it costs to take a bit to be `bit`: the magnitude of a soft value that says otherwise.
template <class T>
T cost(std::uint32_t bit, T value) {
  return std::max<T>(bit == 0 ? -value : value, 0);
}

/// One of the two decoders of a frame: 0 for the bits in their own order, 1 for the interleaved.
template <class T>
class Constituent {
 public:
  /// The least cost of a path to each state, or from it.
  using Metrics = std::array<T, kStates>;

  /// Sums stop at `limit`.
  template <class Value>
  Constituent(const Value* frame, std::uint32_t k, std::uint32_t which, T limit)
      : alpha(k + 1), beta(k + 1), limit_(limit) {
    const Qpp qpp = qpp_of(k);
    for (std::uint32_t i = 0; i < k; ++i) {
      bit.push_back(which == 0 ? i : qpp(i));
      parity_.push_back(frame[(which + 1) * (k + 4) + i]);
    }
    first.fill(limit);
    first[0] = 0;
    last = first;
    for (std::uint32_t step = kTailSteps; step-- > 0;) {
      last = advance(Direction::backward, last, frame[tail_index(k, which, 2 * step)],
                     frame[tail_index(k, which, 2 * step + 1)]);
    }
    normalise(last);
  }

  /// These go on from the metrics at one end of a stretch, and normalise those at the other.
  /// `input` is each bit's systematic and a-priori value, in the bits' own order.
  void run_forward(std::span<const T> input, std::uint32_t begin, std::uint32_t end) {
    for (std::uint32_t i = begin; i < end; ++i)
      alpha[i + 1] = advance(Direction::forward, alpha[i], input[bit[i]], parity_[i]);
    normalise(alpha[end]);
  }
  void run_backward(std::span<const T> input, std::uint32_t begin, std::uint32_t end) {
    for (std::uint32_t i = end; i-- > begin;)
      beta[i] = advance(Direction::backward, beta[i + 1], input[bit[i]], parity_[i]);
    normalise(beta[begin]);
  }

  /// What the code says of the bit of step `i`, apart from that bit's own `input`.
  [[nodiscard]] T extrinsic(std::uint32_t i, T input) const {
    std::array<T, 2> best{limit_ - cost(0, input), limit_ - cost(1, input)};
    for (std::uint32_t state = 0; state < kStates; ++state) {
      for (const std::uint32_t value : {0U, 1U}) {
        const Branch taken = branch(state, value);
        best[value] = std::min(best[value], alpha[i][state] + cost(taken.parity, parity_[i]) +
                                                beta[i + 1][taken.next]);
      }
    }
    return best[1] - best[0];
  }

  std::vector<std::uint32_t> bit;  ///< The one that each step reads.
  Metrics first;                   ///< Before step 0.
  Metrics last;                    ///< After step K - 1, from the tail.
  std::vector<Metrics> alpha;
  std::vector<Metrics> beta;

 private:
  [[nodiscard]] Metrics advance(Direction direction, const Metrics& from, T input, T parity) const {
    const bool forward = direction == Direction::forward;
    Metrics to;
    to.fill(limit_);
    for (std::uint32_t state = 0; state < kStates; ++state) {
      for (const std::uint32_t value : {0U, 1U}) {
        const Branch taken = branch(state, value);
        T& best = to[forward ? taken.next : state];
        best = std::min(best, from[forward ? state : taken.next] + cost(value, input) +
                                  cost(taken.parity, parity));
      }
    }
    return to;
  }

  static void normalise(Metrics& metrics) {
    const T least = std::ranges::min(metrics);
    for (T& metric : metrics) metric -= least;
  }

  T limit_;
  std::vector<T> parity_;
};

/// Writes a block's bits after each call of iterate(n), which updates the a-posteriori values.
template <class T, class Iterate>
Status iterate_until_done(const Request& request, const Group& group, Place place,
                          const std::vector<T>& posterior, const Iterate& iterate) {
  const std::span bits(request.out.bits.data + place.bits, group.geometry.k);
  Status status;
  while (status.iterations < request.schedule.iterations &&
         !(status.passed && request.schedule.early_stop)) {
    iterate(status.iterations++);
    for (std::size_t i = 0; i < bits.size(); ++i) bits[i] = is_one(posterior[i]) ? 1 : 0;
    status.passed = group.crc != Crc::none && crc_on_host(bits, group.crc) == 0;
  }
  if (!request.out.status.empty()) request.out.status[place.index] = status;
  return status;
}

int to_byte(int value) { return std::clamp(value, INT8_MIN, INT8_MAX); }

/// A constituent decoder whose sub-blocks do not wait for one another.
class SubBlockDecoder {
 public:
  SubBlockDecoder(const std::int8_t* levels, const Geometry& geometry, std::uint32_t which,
                  bool punctured)
      : levels_(levels),
        g_(geometry),
        forward_mark_(geometry.forward_mark[punctured ? 1 : 0]),
        backward_mark_(geometry.backward_mark[punctured ? 1 : 0]),
        code_(levels, geometry.k, which, kCostLimit),
        marked_alpha_(geometry.sub_blocks),
        marked_beta_(geometry.sub_blocks) {}

  /// Replaces `input` with that of the other decoder.
  void run(std::vector<int>& input, int scale, std::vector<std::int8_t>& posterior) {
    std::vector<Metrics> first(g_.sub_blocks, code_.first);
    std::vector<Metrics> last(g_.sub_blocks, code_.last);
    for (std::uint32_t sub = 1; sub < g_.sub_blocks; ++sub) {
      first[sub] = forward(input, sub - 1, forward_mark_, marked_alpha_[sub - 1]);
      last[sub - 1] = backward(input, sub, backward_mark_, marked_beta_[sub]);
    }
    for (std::uint32_t sub = 0; sub < g_.sub_blocks; ++sub) {
      forward(input, sub, 0, first[sub]);
      backward(input, sub, g_.segments, last[sub]);
      marked_alpha_[sub] = code_.alpha[step(sub, forward_mark_)];
      marked_beta_[sub] = code_.beta[step(sub, backward_mark_)];
      for (std::uint32_t i = step(sub, 0); i < step(sub + 1, 0); ++i) {
        const std::uint32_t bit = code_.bit[i];
        const int extrinsic = code_.extrinsic(i, input[bit]);
        posterior[bit] = static_cast<std::int8_t>(to_byte(input[bit] + extrinsic));
        input[bit] = to_byte(
            levels_[bit] + to_byte((extrinsic * scale + (1 << (kScaleShift - 1))) >> kScaleShift));
      }
    }
  }

 private:
  using Metrics = Constituent<int>::Metrics;

  [[nodiscard]] std::uint32_t step(std::uint32_t sub, std::uint32_t segment) const {
    return sub * g_.length + g_.begin(segment);
  }

  /// These run from the start of `segment`, with `metrics`, and return those at the sub-block's
  /// edge.
  Metrics forward(std::span<const int> input, std::uint32_t sub, std::uint32_t segment,
                  const Metrics& metrics) {
    code_.alpha[step(sub, segment)] = metrics;
    for (; segment < g_.segments; ++segment)
      code_.run_forward(input, step(sub, segment), step(sub, segment + 1));
    return code_.alpha[step(sub + 1, 0)];
  }
  Metrics backward(std::span<const int> input, std::uint32_t sub, std::uint32_t segment,
                   const Metrics& metrics) {
    code_.beta[step(sub, segment)] = metrics;
    while (segment-- > 0) code_.run_backward(input, step(sub, segment), step(sub, segment + 1));
    return code_.beta[step(sub, 0)];
  }

  const std::int8_t* levels_;
  const Geometry& g_;
  std::uint32_t forward_mark_;
  std::uint32_t backward_mark_;
  Constituent<int> code_;
  std::vector<Metrics> marked_alpha_;
  std::vector<Metrics> marked_beta_;
};

bool decode_by_reference(const Request& request, const Group& group, Place place) {
  constexpr double kCertain = 0x1p40;  // Times the largest finite value.
  const std::uint32_t k = group.geometry.k;
  std::vector<double> frame(frame_size(k));
  const Locator locate(k, request.storage);
  with_frames(request.soft, request.storage, [&](const auto* values) {
    for (std::uint32_t i = 0; i < frame.size(); ++i)
      frame[i] = static_cast<double>(values[place.frame + locate(i)]);
  });
  double largest = std::numeric_limits<double>::min();
  for (const double value : frame) {
    if (std::isnan(value)) return false;
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  // No sum can then overflow. A power of two changes no rounding, and no ties.
  const bool has_finite = largest > std::numeric_limits<double>::min();
  const double unit =
      std::ldexp(request.soft.positive_is_one ? -1 : 1, has_finite ? std::ilogb(largest) : 0);
  for (double& value : frame) value = std::clamp(value / unit, -kCertain, kCertain);

  constexpr double kNever = std::numeric_limits<double>::infinity();
  std::array codes{Constituent<double>(frame.data(), k, 0, kNever),
                   Constituent<double>(frame.data(), k, 1, kNever)};
  std::vector<double> input(frame.begin(), frame.begin() + k);
  std::vector<double> posterior(k);
  const double scale = request.options.extrinsic_scale.value_or(kFloatScale);
  iterate_until_done(request, group, place, posterior, [&](std::uint32_t) {
    for (Constituent<double>& code : codes) {
      code.alpha.front() = code.first;
      code.beta.back() = code.last;
      code.run_forward(input, 0, k);
      code.run_backward(input, 0, k);
      for (std::uint32_t i = 0; i < k; ++i) {
        const std::uint32_t bit = code.bit[i];
        const double value = code.extrinsic(i, input[bit]);
        posterior[bit] = input[bit] + value;
        input[bit] = frame[bit] + scale * value;
      }
    }
  });
  for (std::uint32_t i = 0; i < k && request.out.soft.size != 0; ++i)
    request.out.soft.data[place.bits + i] = static_cast<float>(posterior[i] * unit);
  return true;
}

bool decode_by_scalars(const Request& request, const Group& group, Place place) {
  const std::uint32_t k = group.geometry.k;
  std::vector<std::int8_t> levels(frame_size(k));
  std::vector<double> spare;
  const Frame frame{request.soft, place.frame, k, request.storage};
  const Scaling scaling = quantise(frame, levels.data(), spare);
  if (scaling.has_nan) return false;
  SubBlockDecoder natural(levels.data(), group.geometry, 0, scaling.punctured);
  SubBlockDecoder interleaved(levels.data(), group.geometry, 1, scaling.punctured);
  std::vector<int> input(levels.begin(), levels.begin() + k);
  std::vector<std::int8_t> posterior(k);
  const Status status = iterate_until_done(request, group, place, posterior, [&](std::uint32_t n) {
    interleaved.run(input, request.schedule.scale[2 * n], posterior);
    natural.run(input, request.schedule.scale[2 * n + 1], posterior);
  });
  if (request.out.soft.size != 0)
    write_soft_output(frame, posterior.data(), scaling, request.out.soft.data + place.bits);
  const Schedule& schedule = request.schedule;
  if (status.passed || !schedule.second_try || !(schedule.log_map || scaling.is_fragile))
    return true;

  RetryEvidence evidence{};
  for (std::uint32_t i = 0; i < k; ++i) evidence.add(levels[i], input[i]);
  if (WholeBlockMemory memory; schedule.log_map || evidence.calls_for_second_try(k, group.crc))
    decode_whole_block(request, {k, group.crc}, place, scaling.unit, memory);
  return true;
}

}  // namespace

bool decode_plainly(const Request& request, const Group& group, Place place) {
  return request.options.method == Method::reference ? decode_by_reference(request, group, place)
                                                     : decode_by_scalars(request, group, place);
}

}  // namespace warpcomb::turbo
