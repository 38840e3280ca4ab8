// A plan's sweeps for drawn scenarios: forwards for their lengths, and backwards for what is
// critical.
#pragma once

#include "dag/common/durations.hpp"
#include "dag/common/sweeps.hpp"

namespace warpcomb::dag {

/// For each slot. Either kind may be null.
struct PickLinks {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t slot, Findings& found) const {
    const std::uint32_t edge = edge_order[slot];
    if (lags != nullptr) lags_to[slot] = lags[edge];
    if (links != nullptr) links_to[slot] = links[edge];
    if ((lags != nullptr && !(std::abs(lags[edge]) <= kLargestEstimate)) ||
        (links != nullptr && links[edge] > Link::start_finish))
      found.blame(edge);
  }

  const std::uint32_t* edge_order;
  const double* lags;
  const Link* links;
  double* lags_to;
  Link* links_to;
};

WARPCOMB_HOST_DEVICE bool leaves_start(Link link) { return static_cast<unsigned>(link) % 2 != 0; }
WARPCOMB_HOST_DEVICE bool enters_finish(Link link) { return link >= Link::finish_finish; }

/// The longest paths under drawn durations.
struct Draw {
  using Length = double;

  [[nodiscard]] WARPCOMB_HOST_DEVICE double length_via(std::uint32_t at, std::uint32_t slot,
                                                       std::uint32_t lane) const {
    const std::uint32_t from = plan.in.ends[slot];
    const double finish = finishes[std::uint64_t{from} * lanes + lane];
    if (lags == nullptr && links == nullptr) return finish;
    double weight = lags == nullptr ? 0 : lags[slot];
    if (links != nullptr && leaves_start(links[slot])) weight -= durations(from, first + lane);
    if (links != nullptr && enters_finish(links[slot])) weight -= durations(at, first + lane);
    return finish + weight;
  }

  [[nodiscard]] WARPCOMB_HOST_DEVICE double start(std::uint32_t at, std::uint32_t lane) const {
    return start_by(at, plan.in.offsets[at], plan.in.offsets[at + 1], lane);
  }

  /// As far as the slots from `slot` up to `end` tell.
  [[nodiscard]] WARPCOMB_HOST_DEVICE double start_by(std::uint32_t at, std::uint32_t slot,
                                                     std::uint32_t end, std::uint32_t lane) const {
    double best = 0;
    for (; slot < end; ++slot) {
      const double candidate = length_via(at, slot, lane);
      best = candidate > best ? candidate : best;
    }
    return best;
  }

  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t at, std::uint32_t lane) const {
    begin(at, lane, start(at, lane));
  }

  WARPCOMB_HOST_DEVICE void begin(std::uint32_t at, std::uint32_t lane, double earliest) const {
    finishes[std::uint64_t{at} * lanes + lane] = earliest + durations(at, first + lane);
  }

  Levelled plan;
  Durations durations;
  const double* lags;  ///< By slot. Either may be null.
  const Link* links;
  std::uint32_t levels;
  double* finishes = nullptr;
  std::uint32_t lanes = 1;
  std::uint32_t first = 0;  ///< The scenario of lane 0.
};

/// Backwards after a Draw: a position is critical if it ends the project, or holds up one that is.
struct Mark {
  [[nodiscard]] WARPCOMB_HOST_DEVICE double rounding(std::uint32_t lane) const {
    return rounding_of(value_of<double>(tops[lane]), drawn.levels);
  }

  [[nodiscard]] WARPCOMB_HOST_DEVICE bool is_critical(std::uint32_t at, std::uint32_t lane) const {
    const std::uint64_t own = std::uint64_t{at} * drawn.lanes + lane;
    return marks[own] != 0 || drawn.finishes[own] >= value_of<double>(tops[lane]) - rounding(lane);
  }

  /// For the slots from `begin` up to `end` of a critical position, which has that `start`.
  WARPCOMB_HOST_DEVICE void mark(std::uint32_t at, std::uint32_t begin, std::uint32_t end,
                                 std::uint32_t lane, double start) const {
    const Adjacency& in = drawn.plan.in;
    if (begin == in.offsets[at]) count_one(counts[at]);
    const double least = start - rounding(lane);
    for (std::uint32_t slot = begin; slot < end; ++slot) {
      if (drawn.length_via(at, slot, lane) >= least)
        marks[std::uint64_t{in.ends[slot]} * drawn.lanes + lane] = 1;
    }
  }

  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t at, std::uint32_t lane) const {
    const std::uint32_t* offsets = drawn.plan.in.offsets;
    if (is_critical(at, lane)) mark(at, offsets[at], offsets[at + 1], lane, drawn.start(at, lane));
  }

  Draw drawn;
  const std::int64_t* tops;
  std::uint8_t* marks;
  std::uint32_t* counts;
};

/// From the positions' counts to the nodes' criticality.
struct ShareOut {
  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t at, Findings&) const {
    to[node_order[at]] = counts[at] / scenarios;
  }

  const Node* node_order;
  const std::uint32_t* counts;
  double scenarios;
  double* to;
};

/// For each task and each chunk of the scenarios: the sums that its correlation needs.
struct Correlate {
  struct Sums {
    double durations = 0;
    double squares = 0;
    double products = 0;
  };

  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t i, Findings&) const {
    const std::uint32_t task = i / chunks;
    const double centre = durations(task, 0);  // Terms near 0 lose no digits.
    Sums sums;
    for (std::uint32_t scenario = i % chunks; scenario < scenarios; scenario += chunks) {
      const double duration = durations(task, scenario) - centre;
      sums.durations += duration;
      sums.squares += duration * duration;
      sums.products += duration * (lengths[scenario] - mean_length);
    }
    out[i] = sums;
  }

  Durations durations;
  const double* lengths;
  double mean_length;
  std::uint32_t scenarios;
  std::uint32_t chunks;
  Sums* out;
};

}  // namespace warpcomb::dag
