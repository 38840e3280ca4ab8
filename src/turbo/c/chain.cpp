// The C interface's calls on unpacked bits, in the caller's buffers.
#include <algorithm>

#include "turbo/c/handle.hpp"

using warpcomb::Span;
namespace lte = warpcomb::turbo;
using lte::from_c, lte::guarded, lte::to_c, lte::with_handle;

warpcomb_result warpcomb_turbo_encode_blocks(warpcomb_turbo* turbo, const uint8_t* bits, uint32_t k,
                                             size_t count, uint8_t* frames) {
  return with_handle(turbo, [&](warpcomb_turbo& t) {
    lte::encode(t.context, t.array(bits, count * k), k, t.array(frames, count * lte::frame_size(k)),
                t.order);
    return true;
  });
}

warpcomb_result warpcomb_turbo_decode_blocks(warpcomb_turbo* turbo, const void* frames,
                                             warpcomb_soft_type type, uint32_t k, size_t count,
                                             warpcomb_crc crc, uint8_t* bits,
                                             warpcomb_turbo_status* status) {
  return with_handle(turbo, [&](warpcomb_turbo& t) {
    t.status.resize(count);
    lte::decode(t.context, t.soft(frames, count * lte::frame_size(k), type), {k, from_c(crc)},
                {t.array(bits, count * k), t.status}, t.decoder, t.order);
    if (status != nullptr) std::ranges::transform(t.status, status, to_c);
    return crc == WARPCOMB_CRC_NONE || std::ranges::all_of(t.status, &lte::Status::passed);
  });
}

size_t warpcomb_turbo_buffer_size(uint32_t payload_bits) {
  return guarded<std::size_t>(0, [&] { return lte::Segmentation(payload_bits).buffer_size(); });
}

warpcomb_result warpcomb_turbo_encode(warpcomb_turbo* turbo,
                                      const warpcomb_turbo_transmission* transmission,
                                      const uint8_t* payload, uint8_t* coded) {
  return with_handle(turbo, [&](warpcomb_turbo& t) {
    const lte::Transmission sent = from_c(transmission);
    lte::encode(t.context, t.array(payload, sent.block.payload_bits), sent,
                t.array(coded, sent.coded_bits));
    return true;
  });
}

warpcomb_result warpcomb_turbo_receive(warpcomb_turbo* turbo,
                                       const warpcomb_turbo_transmission* transmission,
                                       const void* received, warpcomb_soft_type type, float* buffer,
                                       uint8_t* payload, warpcomb_turbo_status* status) {
  return with_handle(turbo, [&](warpcomb_turbo& t) {
    const lte::Transmission sent = from_c(transmission);
    const Span<float> held =
        t.array(buffer, lte::Segmentation(sent.block.payload_bits).buffer_size());
    const Span<std::uint8_t> bits = t.array(payload, sent.block.payload_bits);
    lte::Status outcome;
    lte::combine(t.context, t.soft(received, sent.coded_bits, type), {&sent, 1}, held);
    lte::decode(t.context, held, {&sent.block, 1}, bits, {&outcome, 1}, t.decoder);
    if (status != nullptr) *status = to_c(outcome);
    return outcome.passed;
  });
}
