// Block error rates of a whole LTE link: transport blocks through coding, scrambling, QAM, a
// channel, max-log demapping and HARQ.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "warpcomb/turbo_modem.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::turbo {

/// A link to simulate. Symbol i lies on subcarrier i modulo 12 * prb, and they are 15 kHz apart.
/// The channel is drawn afresh for each transmission and antenna, and the receiver knows it.
struct LinkSimulation {
  /// Sets the block's size, G and Qm from a grant. Set `prb` first.
  /// @param mcs The index of the modulation and coding scheme.
  /// @param table The table that it indexes.
  /// @param symbols The data symbols in each of the `prb` resource blocks.
  /// @throws Error If `mcs` is not in the table, `prb` is not from 1 to 110, or G is out of range.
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

/// The counts and the rates at one point of a LinkSimulation.
struct LinkRates {
  double snr = 0;  ///< Es/N0 at each antenna, in dB.
  std::uint64_t frames = 0;
  /// Blocks that were lost after the last transmission, or passed with wrong bits.
  std::uint64_t frame_errors = 0;
  Rate fer;                  ///< The block error rate.
  double transmissions = 0;  ///< The mean for a block.
  double throughput = 0;     ///< Mbit/s of right payloads, at one transmission a millisecond.
};

/// Sees the counts so far, after each batch of blocks.
using LinkProgress = std::function<void(const LinkRates&)>;

/// Checks a link as simulate() would, without running.
/// @param link The blocks, the channel, and when to stop.
/// @param snr Es/N0 at each antenna, from -100 to 100 dB.
/// @throws Error If `snr` or a field is out of range, a multipath channel lacks `prb`, or
///   check_transmission() refuses a transmission.
void check_simulation(const LinkSimulation& link, double snr);

/// Measures the block error rate at one point. It runs wholly on a GPU if the context may use one,
/// and a seed gives the same counts on every device.
/// @param context The threads and the device to compute with.
/// @param link The blocks, the channel, and when to stop.
/// @param snr Es/N0 at each antenna, from -100 to 100 dB.
/// @param progress Unless empty, sees the counts so far.
/// @return The counts, the block error rate and the throughput.
/// @throws Error As check_simulation() does.
[[nodiscard]] LinkRates simulate(Context& context, const LinkSimulation& link, double snr,
                                 const LinkProgress& progress = {});

/// Finds the least SNR, to 0.01 dB, at which a share of the blocks is lost, and measures that
/// point.
/// @param context The threads and the device to compute with.
/// @param link All its `frames` blocks are sent. `link.frame_errors` plays no part.
/// @param target The share, above 0 and below 1.
/// @param progress Unless empty, sees the counts so far at each SNR that is tried.
/// @return The rates at that SNR. If none up to 100 dB is enough, `snr` is infinite, and the counts
///   are those at 100 dB.
/// @throws Error As check_search() does.
[[nodiscard]] LinkRates find_snr(Context& context, const LinkSimulation& link, double target,
                                 const LinkProgress& progress = {});

/// Checks a search as find_snr() would at its start.
/// @param link It needs from 1 / `target` to 2^28 frames.
/// @param target The share of the blocks that may be lost.
/// @throws Error Unless `target` is between 0 and 1 and the frames are so many, or as
///   check_simulation() does.
void check_search(const LinkSimulation& link, double target);

/// So many errors give the error rate to a tenth of itself.
inline constexpr std::uint32_t kSearchErrors = 400;

/// Chooses the number of frames for find_snr().
/// @param target The error rate.
/// @param errors How many errors are wanted; or at a rate above 0.5, how many successes.
/// @return The frames that give so many at that rate, but at most 2^40.
/// @throws Error Unless `target` is between 0 and 1.
[[nodiscard]] std::uint64_t frames_for_target(double target, std::uint64_t errors = kSearchErrors);

}  // namespace warpcomb::turbo
WARPCOMB_END_EXPORTS
