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

/// Maps each `qm` bits (1, 2, 4, 6, 8 or 10) to a symbol. The mean energy is 1.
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

/// Writes `qm` max-log log-likelihood ratios for each symbol.
void demodulate(Context& context, const Symbols& symbols, std::uint32_t qm, Span<float> soft);

// Scrambling -------------------------------------------------------------------------------------

/// The seed of the shared channels' scrambling: c_init of TS 36.211, 6.3.1 and 5.3.1.
[[nodiscard]] std::uint32_t scrambling_seed(std::uint32_t rnti, std::uint32_t subframe,
                                            std::uint32_t cell_id, std::uint32_t codeword = 0);

/// Adds the Gold sequence of `c_init`, which is below 2^31, to each codeword of `length` bits; 0 is
/// all of them. `scrambled` may be `bits`.
void scramble(Context& context, Span<const std::uint8_t> bits, std::uint32_t c_init,
              Span<std::uint8_t> scrambled, std::size_t length = 0);
/// Undoes that for soft bits, by turning their signs. Positive then means 0.
void descramble(Context& context, const SoftBits& scrambled, std::uint32_t c_init, Span<float> soft,
                std::size_t length = 0);

// Grants -----------------------------------------------------------------------------------------

/// The downlink's tables 7.1.7.1-1 (MCS 0 to 28) and 7.1.7.1-1A (0 to 27).
enum class McsTable { qam64, qam256 };
/// Reads "64qam" or "256qam".
[[nodiscard]] McsTable parse_mcs_table(std::string_view name);

inline constexpr std::uint32_t kMaxResourceBlocks = 110;

/// A, for one layer on 1 to 110 physical resource blocks.
[[nodiscard]] std::uint32_t transport_block_size(std::uint32_t mcs, std::uint32_t prb,
                                                 McsTable table = McsTable::qam64);
/// Qm.
[[nodiscard]] std::uint32_t modulation_order(std::uint32_t mcs, McsTable table = McsTable::qam64);
inline constexpr std::uint32_t kUsualControlSymbols = 2, kUsualPorts = 2;
/// The resource elements that a normal subframe leaves for data in one resource block, after its
/// control symbols (1 to 4) and the reference signals of 1, 2 or 4 ports.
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

/// NIR, for TransportBlock::soft_buffer (TS 36.212, 5.1.4.1.2).
[[nodiscard]] std::uint32_t soft_buffer_size(const Terminal& terminal);

}  // namespace warpcomb::turbo
WARPCOMB_END_EXPORTS
