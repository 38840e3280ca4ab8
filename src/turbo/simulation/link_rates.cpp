// A link's block error rate at an SNR, and the SNR for a rate.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "turbo/simulation/link.hpp"
#include "turbo/simulation/multipath.hpp"
#include "turbo/simulation/points.hpp"

namespace warpcomb::turbo {
namespace {

constexpr std::size_t kMaxTransmissions = 32;
/// A search keeps the number of each block.
constexpr std::uint64_t kMaxSearchFrames = 1 << 28;

class LinkTally {
 public:
  LinkTally(const LinkSimulation& simulation, double snr, std::uint64_t most_errors)
      : simulation_(simulation), snr_(snr), most_errors_(most_errors) {}

  [[nodiscard]] std::uint64_t frames() const { return frames_; }

  /// How many more blocks seem to be needed, with some to spare; 0 at the end.
  [[nodiscard]] std::uint64_t wanted() const {
    const std::uint64_t left = simulation_.frames - frames_;
    if (most_errors_ == 0) return left;
    const double each = static_cast<double>(frames_ + 1) / static_cast<double>(errors_ + 1);
    const double enough = std::ceil(1.25 * each * static_cast<double>(most_errors_ - errors_));
    return enough < static_cast<double>(left) ? static_cast<std::uint64_t>(enough) : left;
  }

  /// Blocks after the last one needed are ignored, so the size of a batch changes nothing.
  void add(std::span<const Fate> fates) {
    for (const Fate fate : fates) {
      if (most_errors_ != 0 && errors_ == most_errors_) return;
      ++frames_;
      errors_ += fate.is_lost ? 1 : 0;
      transmissions_ += fate.transmissions;
    }
  }

  [[nodiscard]] LinkRates rates() const {
    const auto frames = static_cast<double>(frames_);
    const auto sent = static_cast<double>(transmissions_);
    const double delivered =
        static_cast<double>(frames_ - errors_) * simulation_.block.payload_bits;
    return {snr_,          frames_,
            errors_,       wilson(static_cast<double>(errors_), frames),
            sent / frames, delivered / sent / 1000};
  }

 private:
  const LinkSimulation& simulation_;
  double snr_;
  std::uint64_t most_errors_;
  std::uint64_t frames_ = 0;
  std::uint64_t errors_ = 0;
  std::uint64_t transmissions_ = 0;
};

void measure(Link& link, double snr, LinkTally& tally, const LinkProgress& progress) {
  std::vector<std::uint64_t> frames;
  while (tally.wanted() != 0) {
    frames.resize(std::min(link.batch(), tally.wanted()));
    std::iota(frames.begin(), frames.end(), tally.frames());
    tally.add(link.send(snr, frames));
    if (progress) progress(tally.rates());
  }
}

/// Every SNR meets the same bits, fading and noise. So a block that arrives at one is taken to
/// arrive at all above it, and one that is lost to be lost below. Each step then sends only the
/// blocks that are still in doubt, as quickselect keeps one side. SNRs are in hundredths of a dB.
class Search {
 public:
  static constexpr int kLimit = static_cast<int>(100 * kLargestDecibels);

  Search(Link& link, std::uint64_t frames, double target, const LinkProgress& progress)
      : link_(link),
        frames_(frames),
        allowed_(static_cast<std::uint64_t>(target * static_cast<double>(frames) + 1e-6)),
        progress_(progress),
        doubtful_(frames) {
    std::iota(doubtful_.begin(), doubtful_.end(), 0);
  }

  /// Gallops away from `guess`, and then bisects. Beyond kLimit if no SNR is enough.
  int run(int guess, int step) {
    int low = -kLimit - 1;  // Too low,
    int high = kLimit + 1;  // and enough.
    for (int snr = std::clamp(guess, -kLimit, kLimit); high - low > 1;
         step = std::min(4 * step, kLimit)) {
      (is_enough(snr) ? high : low) = snr;
      const int middle = low + (high - low) / 2;
      snr = high == snr ? std::max(middle, snr - step) : std::min(middle, snr + step);
    }
    return high;
  }

 private:
  bool is_enough(int hundredths) {
    const double snr = hundredths / 100.0;
    std::vector<std::uint64_t> lost;
    std::vector<std::uint64_t> arrived;
    for (std::span rest(doubtful_); !rest.empty();) {
      const auto batch = rest.first(std::min<std::size_t>(rest.size(), link_.batch()));
      const std::span<const Fate> fates = link_.send(snr, batch);
      for (std::size_t i = 0; i < batch.size(); ++i)
        (fates[i].is_lost ? lost : arrived).push_back(batch[i]);
      rest = rest.subspan(batch.size());
      if (progress_) progress_(so_far(snr, frames_ - rest.size(), surely_lost_ + lost.size()));
    }
    const bool enough = surely_lost_ + lost.size() <= allowed_;
    if (enough) surely_lost_ += lost.size();
    doubtful_ = std::move(enough ? arrived : lost);
    return enough;
  }

  static LinkRates so_far(double snr, std::uint64_t frames, std::uint64_t errors) {
    return {snr, frames, errors, wilson(static_cast<double>(errors), static_cast<double>(frames))};
  }

  Link& link_;
  std::uint64_t frames_;
  std::uint64_t allowed_;
  const LinkProgress& progress_;
  std::vector<std::uint64_t> doubtful_;
  std::uint64_t surely_lost_ = 0;
};

/// In hundredths of a dB. A tenth of the blocks shows where to look, and so on down to a few, whose
/// search begins at Shannon's limit.
int search(Link& link, const LinkSimulation& simulation, std::uint64_t frames, double target,
           const LinkProgress& progress) {
  constexpr std::uint64_t kFewFrames = 100;
  Search own(link, frames, target, progress);
  if (frames > kFewFrames)
    return own.run(search(link, simulation, frames / 10, target, progress), 4);
  const double efficiency = 1.0 * simulation.block.payload_bits * simulation.qm /
                            simulation.coded_bits / static_cast<double>(simulation.harq.size());
  const double limit = std::exp2(std::min(efficiency, 20.0)) - 1;
  return own.run(static_cast<int>(1000 * std::log10(limit / simulation.antennas)), 200);
}

/// Any GPU is worth starting. If it fails, the CPU goes on.
template <class Work>
void with_link(Context& context, const LinkSimulation& simulation, const Work& work) {
  Run(context.state(), 0).dispatch({.runs = runs_of(simulation.decoder.method)}, [&](int device) {
    Link link(context, device, simulation);
    work(link);
  });
}

void check_target(double target) {
  if (!(target > 0 && target < 1))
    throw Error(fmt::format("the target must be an error rate between 0 and 1, not {}", target));
}

}  // namespace

void LinkSimulation::use_mcs(std::uint32_t mcs, McsTable table, std::uint32_t symbols) {
  block.payload_bits = transport_block_size(mcs, prb, table);
  qm = modulation_order(mcs, table);
  check_coded_bits(std::uint64_t{symbols} * prb * qm);
  coded_bits = symbols * prb * qm;
}

void check_simulation(const LinkSimulation& link, double snr) {
  check_point("the SNR", snr, link.frames);
  if (link.prb > kMaxResourceBlocks || (link.prb == 0 && !tap_responses(link.channel, 1).empty())) {
    throw Error(fmt::format("the resource blocks must be from 1 to {}, not {}", kMaxResourceBlocks,
                            link.prb));
  }
  if (link.antennas == 0 || link.antennas > kMaxAntennas)
    throw Error(
        fmt::format("the antennas must be from 1 to {}, not {}", kMaxAntennas, link.antennas));
  if (link.harq.empty() || link.harq.size() > kMaxTransmissions) {
    throw Error(fmt::format("HARQ needs from 1 to {} redundancy versions, not {}",
                            kMaxTransmissions, link.harq.size()));
  }
  for (const std::uint32_t rv : link.harq)
    check_transmission({link.block, link.coded_bits, link.qm, 1, rv});
  if (link.coded_bits / link.qm > kMaxSymbols) {
    throw Error(fmt::format("a link may have at most {} symbols, not {}", kMaxSymbols,
                            link.coded_bits / link.qm));
  }
  const Schedule schedule(link.decoder, Aim::latency);
  const Segmentation cut(link.block.payload_bits);
  for (const std::uint32_t k : {cut.k(0), cut.long_k})
    static_cast<void>(Geometry(k, link.decoder, schedule.aim));
}

LinkRates simulate(Context& context, const LinkSimulation& link, double snr,
                   const LinkProgress& progress) {
  check_simulation(link, snr);
  LinkTally tally(link, snr, link.frame_errors);
  with_link(context, link, [&](Link& sender) { measure(sender, snr, tally, progress); });
  return tally.rates();
}

std::uint64_t frames_for_target(double target, std::uint64_t errors) {
  check_target(target);
  const double frames =
      std::ceil(static_cast<double>(errors) / std::min(target, 1 - target) - 1e-6);
  return static_cast<std::uint64_t>(std::min(frames, 0x1p40));
}

void check_search(const LinkSimulation& link, double target) {
  check_target(target);
  check_simulation(link, 0);
  if (link.frames > kMaxSearchFrames || target * static_cast<double>(link.frames) < 1 - 1e-6) {
    throw Error(fmt::format("the search for an error rate of {} needs from {} to {} frames, not {}",
                            target, frames_for_target(target, 1), kMaxSearchFrames, link.frames));
  }
}

LinkRates find_snr(Context& context, const LinkSimulation& link, double target,
                   const LinkProgress& progress) {
  check_search(link, target);
  LinkRates rates;
  with_link(context, link, [&](Link& sender) {
    int found = search(sender, link, link.frames, target, progress);
    // Near rate 1, a few blocks that arrive at one SNR are lost at a higher.
    for (int step = 1;; found += step, step *= 2) {
      const double snr = std::min(found, Search::kLimit) / 100.0;
      LinkTally tally(link, snr, 0);
      measure(sender, snr, tally, progress);
      rates = tally.rates();
      if (rates.fer.value <= target * (1 + 1e-9)) return;
      if (found >= Search::kLimit) return void(rates.snr = INFINITY);
    }
  });
  return rates;
}

}  // namespace warpcomb::turbo
