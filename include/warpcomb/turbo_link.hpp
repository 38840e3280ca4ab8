// Block error rates of a whole LTE link: transport blocks through coding, scrambling, QAM, a
// channel, max-log demapping and HARQ.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "warpcomb/turbo_modem.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::turbo {

/// Symbol i lies on subcarrier i modulo 12 * prb, and they are 15 kHz apart. The channel is drawn
/// afresh for each transmission and antenna, and the receiver knows it.
struct LinkSimulation {
  /// Sets the block, G and Qm, for `symbols` in each of the `prb` resource blocks.
  void use_mcs(std::uint32_t mcs, McsTable table = McsTable::qam64,
               std::uint32_t symbols = data_symbols());

  TransportBlock block{};
  std::uint32_t coded_bits = 0;  ///< G: at most 2^20 symbols.
  std::uint32_t qm = 2;
  std::uint32_t prb = 0;  ///< From 1 to 110. Only the multipath channels need it.
  Channel channel = Channel::awgn;
  std::uint32_t antennas = 1;  ///< Of the receiver, from 1 to 8, combined by maximal ratio.
  /// The redundancy version of each transmission, at most 32. A block is sent until it passes.
  std::vector<std::uint32_t> harq{0};
  std::uint64_t frames = 100'000;    ///< Stop after so many transport blocks, at most 2^40,
  std::uint64_t frame_errors = 100;  ///< or at the one that makes so many errors; 0 never does.
  std::uint64_t seed = 0;
  DecoderOptions decoder{};
};

struct LinkRates {
  double snr = 0;  ///< Es/N0 at each antenna, in dB.
  std::uint64_t frames = 0;
  /// Blocks that were lost after the last transmission, or passed with wrong bits.
  std::uint64_t frame_errors = 0;
  Rate fer;
  double transmissions = 0;  ///< The mean for a block.
  double throughput = 0;     ///< Mbit/s of right payloads, at one transmission a millisecond.
};

using LinkProgress = std::function<void(const LinkRates&)>;

/// Throws as simulate() would, without running.
void check_simulation(const LinkSimulation& link, double snr);

/// Measures one point. It runs wholly on a GPU if the context may use one, and a seed gives the
/// same counts on every device. `progress` sees the counts so far.
[[nodiscard]] LinkRates simulate(Context& context, const LinkSimulation& link, double snr,
                                 const LinkProgress& progress = {});

/// Finds the least SNR, to 0.01 dB, at which the share `target` of all `link.frames` blocks is
/// lost, and measures that point. `link.frame_errors` plays no part. If no SNR up to 100 dB is
/// enough, `snr` is infinite, and the counts are those at 100 dB.
[[nodiscard]] LinkRates find_snr(Context& context, const LinkSimulation& link, double target,
                                 const LinkProgress& progress = {});
/// Throws as that would at its start.
void check_search(const LinkSimulation& link, double target);
/// So many errors give the error rate to a tenth of itself.
inline constexpr std::uint32_t kSearchErrors = 400;
/// The frames that give so many errors at that rate. Throws unless `target` is between 0 and 1.
[[nodiscard]] std::uint64_t frames_for_target(double target, std::uint64_t errors = kSearchErrors);

}  // namespace warpcomb::turbo
WARPCOMB_END_EXPORTS
