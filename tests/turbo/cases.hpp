// Frames for the turbo tests, and the engines that decode them.
#pragma once

#include <string_view>
#include <vector>

#include "support/arrays.hpp"
#include "support/engines.hpp"
#include "warpcomb/turbo_receiver.hpp"

namespace warpcomb::test {

using Bits = std::vector<std::uint8_t>;
using Floats = std::vector<float>;

/// The first `count` bits of a hexadecimal string; by default all.
Bits from_hex(std::string_view hex, std::size_t count = SIZE_MAX);
Bits random_bits(Random& random, std::size_t count);
Bits with_crc(Bits bits, turbo::Crc kind);
/// Eight to a byte, the first highest.
Bits packed(const Bits& bits);
/// BPSK of amplitude 1, plus Gaussian noise.
Floats modulate(const Bits& bits, float sigma = 0, std::uint64_t seed = 0);

/// A context for preparing cases and answers.
Context& on_cpu();

struct Outcome {
  Bits bits;
  std::vector<turbo::Status> status;
  Floats soft;
};

/// Calls the library with arrays in the memory that the engine's route names.
class TurboTest : public EngineTest {
 protected:
  template <class T>
  PlacedArray<T> place(const std::vector<T>& values) {
    return PlacedArray<T>(context(), GetParam().route, values);
  }

  Bits encode(const Bits& bits, std::uint32_t k, turbo::Order order = turbo::Order::streams);
  Bits rate_match(const Bits& frames, const turbo::RateMatching& matching);
  Bits encode(const Bits& payload, const turbo::Transmission& transmission);

  /// One of `blocks` may stand for all frames.
  template <class T>
  Outcome decode(const std::vector<T>& frames, const std::vector<turbo::Block>& blocks,
                 const turbo::DecoderOptions& options = {},
                 turbo::Order order = turbo::Order::streams, bool positive_is_one = false) {
    const std::size_t count =
        blocks.size() == 1 ? frames.size() / turbo::frame_size(blocks[0].k) : blocks.size();
    const std::size_t size = (frames.size() - 12 * count) / 3;
    const auto input = place(frames);
    const auto bits = place(Bits(size, 7));
    const auto soft = place(Floats(size, 7));
    std::vector<turbo::Status> status(count, {99, true});
    turbo::SoftBits values = input.span();
    values.positive_is_one = positive_is_one;
    const turbo::Decoded out{bits.span(), status, soft.span()};
    blocks.size() == 1 ? turbo::decode(context(), values, blocks[0], out, options, order)
                       : turbo::decode(context(), values, blocks, out, options, order);
    return {bits.values(), status, soft.values()};
  }

  /// Adds to `buffers`, which start as zeros if they are empty, and decodes them.
  template <class T>
  Outcome receive(const std::vector<T>& soft, const std::vector<turbo::Transmission>& transmissions,
                  Floats& buffers) {
    std::vector<turbo::TransportBlock> blocks;
    std::size_t payload_bits = 0;
    std::size_t buffer_size = 0;
    for (const turbo::Transmission& transmission : transmissions) {
      blocks.push_back(transmission.block);
      payload_bits += transmission.block.payload_bits;
      buffer_size += turbo::Segmentation(transmission.block.payload_bits).buffer_size();
    }
    buffers.resize(buffer_size);
    const auto held = place(buffers);
    const auto payloads = place(Bits(payload_bits, 7));
    std::vector<turbo::Status> status(blocks.size());
    turbo::combine(context(), place(soft).span(), transmissions, held.span());
    turbo::decode(context(), held.span(), blocks, payloads.span(), status);
    buffers = held.values();
    return {payloads.values(), status, {}};
  }

  /// Returns the packed payload.
  template <class T>
  Bits receive(const std::vector<T>& soft, const turbo::Transmission& transmission,
               turbo::HarqProcess& process, bool new_data = false) {
    const auto values = place(soft);
    const auto payload = place(Bits(turbo::packed_size(transmission.block.payload_bits), 7));
    const turbo::Reception reception{&process, transmission, values.span(), payload.span(),
                                     new_data};
    turbo::receive(context(), {&reception, 1});
    return payload.values();
  }
};

}  // namespace warpcomb::test
