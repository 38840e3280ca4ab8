// The first try: Max-Log-MAP with sub-blocks and frames side by side in lanes of one byte.
#include "turbo/cpu/decoder.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "turbo/common/crc.hpp"
#include "turbo/common/qpp.hpp"
#include "turbo/common/second_try.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "turbo/cpu/decoder.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

#if HWY_TARGET == HWY_SCALAR || HWY_HAVE_SCALABLE

namespace warpcomb::turbo::HWY_NAMESPACE {
std::uint32_t lanes() { return 0; }
bool decode(const Tile& /*tile*/, DecoderScratch& /*scratch*/) {
  throw std::logic_error("no vectors");
}
}  // namespace warpcomb::turbo::HWY_NAMESPACE

#else

#include "turbo/cpu/trellis-inl.hpp"
#if HWY_TARGET <= HWY_AVX2
#include "turbo/cpu/folded-inl.hpp"
#endif

HWY_BEFORE_NAMESPACE();
namespace warpcomb::turbo::HWY_NAMESPACE {

std::uint32_t lanes() { return kLanes; }

/// Judges a block by its a-posteriori values.
bool passes_crc(const std::int8_t* posterior, std::uint32_t k, Crc kind) {
  const CrcWeights& weights = crc_weights(kind);
  const std::size_t first = kLargestBlock - k;
  std::uint8_t sums[3]{};
  for (std::size_t i = 0; i < k; ++i) {
    const std::uint8_t one = is_one(posterior[i]) ? 0xFF : 0;
    for (std::size_t byte = 0; byte < 3; ++byte) sums[byte] ^= weights[byte][first + i] & one;
  }
  return (sums[0] | sums[1] | sums[2]) == 0;
}

/// A lane holds `windows_` sub-blocks, one after another.
class TileDecoder {
 public:
  TileDecoder(const Tile& tile, DecoderScratch& scratch);

  /// Returns false if a frame holds a NaN.
  bool read_frames();
  void iterate();

 private:
  struct Code {
    std::int8_t* input;
    std::int8_t* parity;
    std::int8_t* systematic;
    std::int8_t* tail;          // Its six values, then the metrics before it.
    std::int8_t* marked_alpha;  // From the last iteration, for each window.
    std::int8_t* marked_beta;
  };

  /// See folded-inl.hpp. Its metrics at both marks are kept in `marked_alpha`.
  [[nodiscard]] bool can_fold() const {
    return tile_.members.size() == 1 && 2 * map_.stretches <= kLanes && windows_ == 1;
  }
  void read_rows();
  void read_tails(std::uint32_t which);
  void warm_up(const Code& code, const Rows& rows, std::size_t window);
  void join_ends(const Code& code);
  template <bool kPosterior>
  void run_window(const Code& code, const Rows& rows, std::size_t window, const Scaler& scale);
  void run_folded(const Code& code, const Rows& rows, const Scaler& scale, bool decide);
  void run_code(std::uint32_t which, int scale, bool decide);
  void write_frame(std::size_t frame, Status status);
  void try_again(std::uint64_t frames);

  static constexpr std::size_t kCacheLine = 64;

  const Tile& tile_;
  Prefetcher ahead_{};
  const Geometry& geometry_;
  const LaneMap& map_;
  DecoderScratch& scratch_;
  std::size_t windows_;
  std::size_t farthest_ = 0;  // 1 if any frame is punctured.
  std::array<Scaling, kLanes> scalings_;
  std::array<Code, 2> codes_;
  std::int8_t* frames_;  // Levels, end to end; later each begins with its a-posteriori values.
  std::int8_t* posterior_;
  std::int8_t* alpha_;
  std::int8_t* first_;  // The metrics before each window, and after the last.
  std::int8_t* last_;   // The metrics before the first window, and after each.
  std::int8_t* punctured_;
  std::int8_t* opens_;  // Lanes with a frame's first stretch.
  std::int8_t* closes_;
};

TileDecoder::TileDecoder(const Tile& tile, DecoderScratch& scratch)
    : tile_(tile),
      geometry_(tile.group.geometry),
      map_(tile.map),
      scratch_(scratch),
      windows_(map_.rows / geometry_.length) {
  const auto lay_out = [&](auto&& take) {
    alpha_ = take((geometry_.length + 1) * kStates);
    for (Code& code : codes_) {
      code = {take(map_.rows), take(map_.rows),          take(map_.rows),
              take(kStates),   take(windows_ * kStates), take(windows_ * kStates)};
    }
    first_ = take((windows_ + 1) * kStates);
    last_ = take((windows_ + 1) * kStates);
    punctured_ = take(1);
    opens_ = take(1);
    closes_ = take(1);
    posterior_ = take(map_.rows);
    frames_ = take(3 * map_.rows + 12);
  };
  std::size_t size = 0;
  lay_out([&](std::size_t rows) -> std::int8_t* { return size += rows * kLanes, nullptr; });
  scratch.rows.resize(std::max(scratch.rows.size(), size + kCacheLine));
  std::int8_t* next = scratch.rows.data();
  next += -reinterpret_cast<std::uintptr_t>(next) % kCacheLine / sizeof *next;
  lay_out([&](std::size_t rows) { return std::exchange(next, next + rows * kLanes); });
}

bool TileDecoder::read_frames() {
  const std::uint32_t k = geometry_.k;
  for (std::int8_t* mask : {punctured_, opens_, closes_}) store(hn::Zero(D{}), mask);
  for (std::uint32_t frame = 0; frame < tile_.members.size(); ++frame) {
    const Place place = tile_.group.place(tile_.places, tile_.members.begin + frame);
    scalings_[frame] =
        quantise({tile_.request.soft, place.frame, k, tile_.request.storage, tile_.extent},
                 frames_ + frame * frame_size(k), scratch_.spare);
    if (scalings_[frame].has_nan) return false;
    opens_[frame * map_.stretches] = -1;
    closes_[(frame + 1) * map_.stretches - 1] = -1;
    if (!scalings_[frame].punctured) continue;
    std::fill_n(punctured_ + frame * map_.stretches, map_.stretches, -1);
    farthest_ = 1;
  }
  const SoftBits& soft = tile_.request.soft;
  const std::size_t next =
      tile_.group.place(tile_.places, tile_.members.end - 1).frame + frame_size(k);
  const SoftBits upcoming =
      soft.part(next, std::min(soft.size - next, map_.frames * frame_size(k)));
  ahead_ =
      Prefetcher({static_cast<const std::byte*>(upcoming.data), upcoming.size * value_bytes(soft)},
                 2 * map_.rows * tile_.request.schedule.iterations);
  read_rows();
  const Mover interleaver = Mover::of(map_.to_other[0]);
  for (std::size_t row = 0; row < map_.rows; ++row) {
    interleaver.move(load(codes_[0].systematic, row), row, codes_[1].systematic);
  }
  std::copy_n(codes_[1].systematic, map_.rows * kLanes, codes_[1].input);
  for (const std::uint32_t which : {0U, 1U}) {
    read_tails(which);
    std::fill_n(codes_[which].marked_alpha, windows_ * kMetricsSize, 0);
    std::fill_n(codes_[which].marked_beta, windows_ * kMetricsSize, 0);
  }
  return true;
}

void TileDecoder::read_rows() {
  const std::array rows{codes_[0].systematic, codes_[0].parity, codes_[1].parity};
  const std::size_t stream_size = geometry_.k + 4;
#if HWY_TARGET <= HWY_AVX2
  if (can_fold()) return lone_frame_to_rows(map_, frames_, stream_size, rows);
#endif
  for (std::size_t i = 0; i < rows.size(); ++i) to_rows(map_, frames_ + i * stream_size, rows[i]);
}

void TileDecoder::read_tails(std::uint32_t which) {
  std::int8_t* tail = codes_[which].tail;
  const std::size_t stretches = map_.stretches;
  const std::size_t lanes = tile_.members.size() * stretches;
  const std::size_t stride = frame_size(geometry_.k);
  for (std::uint32_t value = 0; value < 2 * kTailSteps; ++value) {
    const std::int8_t* from = frames_ + tail_index(geometry_.k, which, value);
    for (std::size_t lane = stretches - 1; lane < lanes; lane += stretches, from += stride)
      tail[value * kLanes + lane] = *from;
  }
  Metrics beta = only_state_zero();
  for (std::size_t step = kTailSteps; step-- > 0;) {
    backward_step(beta, {load(tail, 2 * step), load(tail, 2 * step + 1)});
  }
  normalise(beta);
  store_metrics(beta, tail);
}

/// Runs from the marks of a window to its edges, for its neighbours.
void TileDecoder::warm_up(const Code& code, const Rows& rows, std::size_t window) {
  const Geometry& g = geometry_;
  const std::int8_t* marked = code.marked_alpha + window * kMetricsSize;
  std::uint32_t near = g.begin(g.forward_mark[0]);
  Metrics m = load_metrics(marked);
  if (const std::uint32_t far = g.begin(g.forward_mark[farthest_]); far != near) {
    run_forward<false>(m, rows, far, near, nullptr);
    m = blend(load(punctured_), m, load_metrics(marked));
  }
  run_forward<false>(m, rows, near, g.length, nullptr);
  store_metrics(m, first_ + (window + 1) * kMetricsSize);

  marked = code.marked_beta + window * kMetricsSize;
  near = g.begin(g.backward_mark[0]);
  m = load_metrics(marked);
  if (const std::uint32_t far = g.begin(g.backward_mark[farthest_]); far != near) {
    warm_backward(m, rows, near, far);
    m = blend(load(punctured_), m, load_metrics(marked));
  }
  warm_backward(m, rows, 0, near);
  store_metrics(m, last_ + window * kMetricsSize);
}

/// A lane's first window follows the last of the lane before, unless it opens the frame.
void TileDecoder::join_ends(const Code& code) {
  std::int8_t* after = last_ + windows_ * kMetricsSize;
  const Mover to_next = Mover::of(map_.to_next);
  const Mover to_previous = Mover::of(map_.to_previous);
  for (std::size_t i = 0; i < kStates && map_.stretches > 1; ++i) {
    to_next.move(load(first_ + windows_ * kMetricsSize, i), 0, first_ + i * kLanes);
    to_previous.move(load(last_, i), 0, after + i * kLanes);
  }
  store_metrics(blend(load(opens_), only_state_zero(), load_metrics(first_)), first_);
  store_metrics(blend(load(closes_), load_metrics(code.tail), load_metrics(after)), after);
}

/// Leaves the metrics at each frame's marks for the next iteration.
template <bool kPosterior>
void TileDecoder::run_window(const Code& code, const Rows& rows, std::size_t window,
                             const Scaler& scale) {
  const Geometry& g = geometry_;
  Metrics m = load_metrics(first_ + window * kMetricsSize);
  run_forward<true>(m, rows, 0, g.length, alpha_);
  store_metrics(m, alpha_ + g.length * kMetricsSize);
  const auto alpha_at = [&](std::size_t mark) HWY_ATTR {
    return load_metrics(alpha_ + g.begin(g.forward_mark[mark]) * kMetricsSize);
  };
  store_metrics(farthest_ == 0 ? alpha_at(0) : blend(load(punctured_), alpha_at(1), alpha_at(0)),
                code.marked_alpha + window * kMetricsSize);

  std::int8_t* marked = code.marked_beta + window * kMetricsSize;
  const std::uint32_t near = g.begin(g.backward_mark[0]);
  const std::uint32_t far = g.begin(g.backward_mark[farthest_]);
  m = load_metrics(last_ + (window + 1) * kMetricsSize);
  run_backward<kPosterior>(m, rows, far, g.length, alpha_, scale, ahead_);
  store_metrics(m, marked);
  if (far != near) {
    run_backward<kPosterior>(m, rows, near, far, alpha_, scale, ahead_);
    store_metrics(blend(load(punctured_), load_metrics(marked), m), marked);
  }
  run_backward<kPosterior>(m, rows, 0, near, alpha_, scale, ahead_);
}

#if HWY_TARGET <= HWY_AVX2
void TileDecoder::run_folded(const Code& code, const Rows& rows, const Scaler& scale, bool decide) {
  const Fold sweep(rows, geometry_, farthest_, code.marked_alpha, alpha_);
  Metrics m = load_metrics(code.marked_alpha);
  if (geometry_.sub_blocks > 1) sweep.warm_up(m, map_, scale);
  Metrics ends = only_state_zero();
  HWY_UNROLL(8)
  for (std::size_t i = 0; i < kStates; ++i) {
    const std::int8_t* tail = code.tail + kReversedStates[i] * kLanes;
    ends.s[i] = by_direction(ends.s[i], as_costs(fold(tail, tail)));
  }
  m = blend(fold(opens_, closes_), ends, m);
  sweep.decode(m, scale, decide);
}
#endif

void TileDecoder::run_code(std::uint32_t which, int scale, bool decide) {
  const Code& code = codes_[which];
  const Rows rows{code.input,
                  code.parity,
                  code.systematic,
                  Mover::of(map_.to_other[which]),
                  codes_[1 - which].input,
                  posterior_};
  const Scaler factor(scale);
#if HWY_TARGET <= HWY_AVX2
  if (can_fold()) return run_folded(code, rows, factor, decide);
#endif
  for (std::size_t window = 0; window < windows_ && geometry_.sub_blocks > 1; ++window)
    warm_up(code, rows.from(window * geometry_.length), window);
  join_ends(code);
  for (std::size_t window = 0; window < windows_; ++window) {
    const Rows own = rows.from(window * geometry_.length);
    decide ? run_window<true>(code, own, window, factor)
           : run_window<false>(code, own, window, factor);
  }
}

void TileDecoder::write_frame(std::size_t frame, Status status) {
  const Decoded& out = tile_.request.out;
  const Place place = tile_.group.place(tile_.places, tile_.members.begin + frame);
  const std::size_t k = geometry_.k;
  const std::int8_t* HWY_RESTRICT posterior = frames_ + frame * frame_size(geometry_.k);
  std::uint8_t* HWY_RESTRICT bits = out.bits.data + place.bits;
  for (std::size_t i = 0; i < k; ++i) bits[i] = is_one(posterior[i]) ? 1 : 0;
  if (!out.status.empty()) out.status[place.index] = status;
  if (out.soft.size == 0) return;
  write_soft_output({tile_.request.soft, place.frame, geometry_.k, tile_.request.storage},
                    posterior, scalings_[frame], out.soft.data + place.bits);
}

/// Gives a second try to those of the `frames`, a bit for each, that call for one.
void TileDecoder::try_again(std::uint64_t frames) {
  std::array<std::array<std::uint16_t, kLanes>, 3> counts{};
  for (std::size_t row = 0; row < map_.rows; ++row) {
    const std::int8_t* systematic = codes_[1].systematic + row * kLanes;
    const std::int8_t* input = codes_[1].input + row * kLanes;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      counts[0][lane] += RetryEvidence::is_unsure(input[lane]) ? 1 : 0;
      counts[1][lane] += RetryEvidence::is_faint(systematic[lane]) ? 1 : 0;
      counts[2][lane] += RetryEvidence::is_overruled(systematic[lane], input[lane]) ? 1 : 0;
    }
  }
  for (std::size_t frame = 0; frame < tile_.members.size(); ++frame) {
    if ((frames >> frame & 1) == 0) continue;
    const auto sum = [&](const auto& lanes) {
      const auto own = std::span(lanes).subspan(frame * map_.stretches, map_.stretches);
      return std::accumulate(own.begin(), own.end(), 0U);
    };
    const Block block{geometry_.k, tile_.group.crc};
    const RetryEvidence evidence{sum(counts[0]), sum(counts[1]), sum(counts[2])};
    if (!tile_.request.schedule.log_map && !evidence.calls_for_second_try(block.k, block.crc))
      continue;
    decode_whole_block(tile_.request, block,
                       tile_.group.place(tile_.places, tile_.members.begin + frame),
                       scalings_[frame].unit, scratch_.whole_block);
  }
}

void TileDecoder::iterate() {
  const Schedule& schedule = tile_.request.schedule;
  const Crc crc = tile_.group.crc;
  std::uint64_t open = ~std::uint64_t{0} >> (64 - tile_.members.size());
  std::uint64_t doubtful = 0;
  for (std::uint8_t done = 1; open != 0; ++done) {
    const bool last = done == schedule.iterations;
    const bool decide = last || (crc != Crc::none && schedule.early_stop);
    run_code(1, schedule.scale[2 * done - 2], false);
    run_code(0, schedule.scale[2 * done - 1], decide);
    if (!decide) continue;
    from_rows(map_, posterior_, frames_);
    for (std::size_t frame = 0; frame < tile_.members.size(); ++frame) {
      if ((open >> frame & 1) == 0) continue;
      const bool passed = crc != Crc::none &&
                          passes_crc(frames_ + frame * frame_size(geometry_.k), geometry_.k, crc);
      if (!passed && !last) continue;
      write_frame(frame, {done, passed});
      open ^= std::uint64_t{1} << frame;
      if (!passed && (schedule.log_map || scalings_[frame].is_fragile))
        doubtful |= std::uint64_t{1} << frame;
    }
  }
  if (doubtful != 0 && schedule.second_try) try_again(doubtful);
}

bool decode(const Tile& tile, DecoderScratch& scratch) {
  TileDecoder decoder(tile, scratch);
  if (!decoder.read_frames()) return false;
  decoder.iterate();
  return true;
}

}  // namespace warpcomb::turbo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

#if HWY_ONCE
namespace warpcomb::turbo {

HWY_EXPORT(lanes);
HWY_EXPORT(decode);

std::uint32_t vector_lanes() { return HWY_DYNAMIC_DISPATCH(lanes)(); }

#if HWY_TARGETS & HWY_AVX2
constexpr std::uint32_t kAvx2Lanes = 32;

std::uint32_t vector_lanes(std::uint64_t wanted) {
  return std::min(vector_lanes(), wanted <= kAvx2Lanes ? kAvx2Lanes : UINT32_MAX);
}
#else
std::uint32_t vector_lanes(std::uint64_t /*wanted*/) { return vector_lanes(); }
#endif

bool decode_tile(const Tile& tile, DecoderScratch& scratch) {
#if HWY_TARGETS & HWY_AVX2
  if (tile.map.lanes == kAvx2Lanes) return N_AVX2::decode(tile, scratch);
#endif
  return HWY_DYNAMIC_DISPATCH(decode)(tile, scratch);
}

}  // namespace warpcomb::turbo
#endif
