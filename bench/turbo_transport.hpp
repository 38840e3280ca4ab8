// Received transport blocks, for the benchmarks of the receiver.
#pragma once

#include <cmath>
#include <random>

#include "turbo/common/bits.hpp"
#include "warpcomb/turbo_link.hpp"
#include "warpcomb/turbo_receiver.hpp"

namespace warpcomb::turbo {

/// Different payloads of one MCS in white noise, demapped to bytes.
struct TransportBlocks {
  /// `margin` is in dB, above the SNR at which a tenth of them would be lost.
  TransportBlocks(std::uint32_t mcs, std::uint32_t prb, McsTable table, double margin,
                  std::size_t count) {
    Context context({.device = {Device::Kind::cpu}});
    LinkSimulation link{.prb = prb, .frames = 20};
    link.use_mcs(mcs, table, data_symbols(1, 2));
    sent = {link.block, link.coded_bits, link.qm};
    const double variance = std::pow(10, -(find_snr(context, link, 0.1).snr + margin) / 10);
    std::mt19937_64 random(1);
    std::vector<std::uint8_t> bits(count * sent.block.payload_bits);
    for (std::uint8_t& bit : bits) bit = random() & 1;
    payloads.resize(bits.size() / 8);
    pack_bytes(bits, payloads.data());

    std::vector<std::uint8_t> coded(count * sent.coded_bits);
    encode(context, bits, sent, coded);
    std::vector<std::complex<float>> symbols(coded.size() / sent.qm);
    modulate(context, coded, sent.qm, symbols);
    std::normal_distribution<float> noise(0, static_cast<float>(std::sqrt(variance / 2)));
    for (std::complex<float>& symbol : symbols)
      symbol += std::complex(noise(random), noise(random));
    std::vector<float> ratios(coded.size());
    demodulate(context, {symbols, static_cast<float>(variance)}, sent.qm, ratios);
    for (const float ratio : ratios)
      soft.push_back(static_cast<std::int8_t>(std::lround(std::clamp(4 * ratio, -127.F, 127.F))));
  }

  /// The i-th of the blocks that lie end to end in these arrays.
  Reception reception(HarqProcess& process, Span<std::int8_t> received, Span<std::uint8_t> decoded,
                      std::size_t i) const {
    const std::size_t bytes = packed_size(sent.block.payload_bits);
    return {&process,
            sent,
            SoftBits(received).part(i * sent.coded_bits, sent.coded_bits),
            {decoded.data + i * bytes, bytes, decoded.device},
            true};
  }

  Transmission sent;
  std::vector<std::uint8_t> payloads;
  std::vector<std::int8_t> soft;
};

}  // namespace warpcomb::turbo
