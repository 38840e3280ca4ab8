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
    double best = 0;
    for (std::uint32_t slot = plan.in.offsets[at]; slot < plan.in.offsets[at + 1]; ++slot) {
      const double candidate = length_via(at, slot, lane);
      best = candidate > best ? candidate : best;
    }
    return best;
  }

  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t at, std::uint32_t lane) const {
    finishes[std::uint64_t{at} * lanes + lane] = start(at, lane) + durations(at, first + lane);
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

  WARPCOMB_HOST_DEVICE void operator()(std::uint32_t at, std::uint32_t lane) const {
    const std::uint64_t own = std::uint64_t{at} * drawn.lanes + lane;
    if (marks[own] == 0 && drawn.finishes[own] < value_of<double>(tops[lane]) - rounding(lane))
      return;
    count_one(counts[at]);
    const Adjacency& in = drawn.plan.in;
    const double least = drawn.start(at, lane) - rounding(lane);
    for (std::uint32_t slot = in.offsets[at]; slot < in.offsets[at + 1]; ++slot) {
      if (drawn.length_via(at, slot, lane) >= least)
        marks[std::uint64_t{in.ends[slot]} * drawn.lanes + lane] = 1;
    }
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
