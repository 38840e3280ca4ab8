// What lies between LTE's coded bits and its symbols (3GPP TS 36.211, 7.1 and 7.2), and the sizes
// that a grant implies (TS 36.213, 7.1.7). turbo.hpp has the conventions.
#pragma once

#include <complex>
#include <cstdint>
#include <string_view>

#include "warpcomb/turbo.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::turbo {

// Symbols ----------------------------------------------------------------------------------------

/// Maps bits to symbols, whose mean energy is 1.
/// @param context The threads and the device to compute with.
/// @param bits A multiple of `qm`.
/// @param qm The bits in a symbol: 1, 2, 4, 6, 8 or 10.
/// @param[out] symbols One for each `qm` bits.
/// @throws Error If `qm` is none of these, an array has another size, or a byte is not 0 or 1.
void modulate(Context& context, Span<const std::uint8_t> bits, std::uint32_t qm,
              Span<std::complex<float>> symbols);

/// Symbols after the equaliser: on the scale of modulate(), plus noise.
struct Symbols {
  Span<const std::complex<float>> values;
  /// Of the complex noise: N0, or 1 / SNR. It matters between transmissions, and for Log-MAP.
  float noise_variance = 1;
  /// If not empty, one for each symbol, in place of that: N0 / |h|^2 under fading. Infinity is a
  /// symbol that was not received, whatever its value.
  Span<const float> noise_variances{};
};

/// Turns symbols into max-log log-likelihood ratios.
/// @param context The threads and the device to compute with.
/// @param symbols The values, and their noise.
/// @param qm The bits in a symbol: 1, 2, 4, 6, 8 or 10.
/// @param[out] soft `qm` ratios for each symbol.
/// @throws Error If `qm` is none of these, an array has another size, a symbol is NaN, or a noise
///   variance is NaN or not positive.
void demodulate(Context& context, const Symbols& symbols, std::uint32_t qm, Span<float> soft);

// Scrambling -------------------------------------------------------------------------------------

/// Computes the seed of the shared channels' scrambling (TS 36.211, 6.3.1 and 5.3.1).
/// @param rnti From 0 to 65,535.
/// @param subframe From 0 to 9.
/// @param cell_id The physical cell identity, from 0 to 503.
/// @param codeword 0 or 1.
/// @return c_init.
/// @throws Error If one is out of range.
[[nodiscard]] std::uint32_t scrambling_seed(std::uint32_t rnti, std::uint32_t subframe,
                                            std::uint32_t cell_id, std::uint32_t codeword = 0);

/// Adds a Gold sequence to each codeword.
/// @param context The threads and the device to compute with.
/// @param bits Codewords, end to end.
/// @param c_init The sequence's seed, below 2^31.
/// @param[out] scrambled As many bits. It may be `bits`.
/// @param length The bits in a codeword; 0 is all of them.
/// @throws Error If `c_init` is too large, the bits are not whole codewords, `scrambled` has
///   another size, or a byte is not 0 or 1.
void scramble(Context& context, Span<const std::uint8_t> bits, std::uint32_t c_init,
              Span<std::uint8_t> scrambled, std::size_t length = 0);

/// Undoes scramble() for soft bits, by turning their signs.
/// @param context The threads and the device to compute with.
/// @param scrambled Codewords, end to end.
/// @param c_init The sequence's seed, below 2^31.
/// @param[out] soft As many values, in which positive means 0.
/// @param length The soft bits in a codeword; 0 is all of them.
/// @throws Error If `c_init` is too large, `soft` has another size, or the soft bits are not whole
///   codewords or not as SoftBits requires.
void descramble(Context& context, const SoftBits& scrambled, std::uint32_t c_init, Span<float> soft,
                std::size_t length = 0);

// Grants -----------------------------------------------------------------------------------------

/// The downlink's tables 7.1.7.1-1 (MCS 0 to 28) and 7.1.7.1-1A (0 to 27).
enum class McsTable { qam64, qam256 };

/// Reads a table's name.
/// @param name "64qam" or "256qam".
/// @return The table.
/// @throws Error If the name is none of these.
[[nodiscard]] McsTable parse_mcs_table(std::string_view name);

inline constexpr std::uint32_t kMaxResourceBlocks = 110;

/// Looks up the size of a transport block on one layer.
/// @param mcs The index of the modulation and coding scheme.
/// @param prb The physical resource blocks, from 1 to 110.
/// @param table The table that `mcs` indexes.
/// @return A, in bits.
/// @throws Error If `mcs` is not in the table, or `prb` is out of range.
[[nodiscard]] std::uint32_t transport_block_size(std::uint32_t mcs, std::uint32_t prb,
                                                 McsTable table = McsTable::qam64);

/// Looks up the modulation of a scheme.
/// @param mcs The index of the modulation and coding scheme.
/// @param table The table that it indexes.
/// @return Qm, the bits in a symbol.
/// @throws Error If `mcs` is not in the table.
[[nodiscard]] std::uint32_t modulation_order(std::uint32_t mcs, McsTable table = McsTable::qam64);

inline constexpr std::uint32_t kUsualControlSymbols = 2, kUsualPorts = 2;

/// Counts the resource elements that a normal subframe leaves for data in one resource block.
/// @param control_symbols The OFDM symbols of the control region, from 1 to 4.
/// @param ports The antenna ports that have reference signals: 1, 2 or 4.
/// @return The elements that those leave.
/// @throws Error If either is out of range.
[[nodiscard]] std::uint32_t data_symbols(std::uint32_t control_symbols = kUsualControlSymbols,
                                         std::uint32_t ports = kUsualPorts);

/// What a terminal's share of soft bits for one transport block depends on.
struct Terminal {
  /// The one whose Nsoft the cell uses: 1 to 8, or with 256QAM 11 or 12.
  std::uint32_t category = 0;
  std::uint32_t codewords = 1;  ///< KMIMO: 2 in transmission modes 3, 4, 8, 9 and 10.
  std::uint32_t harq_processes = 8;
  std::uint32_t max_layers = 2;  ///< That it supports in the cell.
};

/// Computes a terminal's soft buffer for one transport block (TS 36.212, 5.1.4.1.2).
/// @param terminal It has 1 or 2 codewords, 1 to 16 HARQ processes, and 1 to 8 layers.
/// @return NIR, for TransportBlock::soft_buffer.
/// @throws Error If a field is out of range, as the categories 9 and 10 are.
[[nodiscard]] std::uint32_t soft_buffer_size(const Terminal& terminal);

}  // namespace warpcomb::turbo
WARPCOMB_END_EXPORTS
