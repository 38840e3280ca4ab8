#include "turbo/c/handle.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "core/state.hpp"

using warpcomb::Error;
namespace lte = warpcomb::turbo;

namespace {
thread_local std::array<char, 512> last_error{};
}  // namespace

warpcomb_turbo::warpcomb_turbo(const warpcomb_turbo_options& options)
    : context(
          {.device = warpcomb::Device::parse(options.device == nullptr ? "auto" : options.device),
           .threads = options.threads,
           .cuda_stream = options.cuda_stream}),
      memory(options.arrays_on_gpu != 0 ? context.state().gpu_index() : warpcomb::Bytes::kHost),
      positive_is_one(options.positive_is_one != 0),
      surely_soft(options.surely_soft != 0),
      order(options.triplets != 0 ? lte::Order::triplets : lte::Order::streams) {
  if (memory != warpcomb::Bytes::kHost) static_cast<void>(context.cuda_stream(memory));
  if (options.iterations != 0) decoder.iterations = options.iterations;
  decoder.second_try = options.no_second_try == 0;
  if (options.log_map != 0) decoder.method = lte::Method::log_map;
  if (options.llr_unit != 0) decoder.llr_unit = options.llr_unit;
  // A bad setting must not come to light after a HARQ buffer has changed.
  lte::decode(context, std::span<const float>(), std::span<const lte::Block>(), {}, decoder);
}

lte::SoftBits warpcomb_turbo::soft(const void* data, std::size_t size,
                                   warpcomb_soft_type type) const {
  constexpr std::array kTypes{lte::SoftBits::Type::int8, lte::SoftBits::Type::int16,
                              lte::SoftBits::Type::float32, lte::SoftBits::Type::hard};
  if (type == WARPCOMB_SYMBOLS) throw Error("only the receptions of a subframe may be symbols");
  if (static_cast<std::size_t>(type) >= kTypes.size()) throw Error("unknown type of soft bits");
  lte::SoftBits bits(array(static_cast<const char*>(data), size).data, size, kTypes[type], memory);
  bits.positive_is_one = positive_is_one && type != WARPCOMB_HARD;
  bits.surely_soft = surely_soft;
  return bits;
}

namespace warpcomb::turbo {

void keep_for_c(const std::exception& error) noexcept {
  std::snprintf(last_error.data(), last_error.size(), "%s", error.what());
}

Transmission from_c(const warpcomb_turbo_transmission* transmission) {
  if (transmission == nullptr) throw Error("the transmission is NULL");
  const warpcomb_turbo_transmission& t = *transmission;
  return {{t.payload_bits, t.soft_buffer}, t.coded_bits, t.qm, std::max(t.layers, 1U), t.rv};
}

Crc from_c(warpcomb_crc crc) {
  if (static_cast<unsigned>(crc) > WARPCOMB_CRC24B) throw Error("unknown CRC");
  return static_cast<Crc>(crc);
}

warpcomb_turbo_status to_c(Status status) {
  return {status.iterations, static_cast<std::uint8_t>(status.passed)};
}

}  // namespace warpcomb::turbo

const char* warpcomb_turbo_error(void) { return last_error.data(); }

warpcomb_turbo* warpcomb_turbo_create(const warpcomb_turbo_options* options) {
  return lte::guarded<warpcomb_turbo*>(nullptr, [&] {
    return new warpcomb_turbo(options == nullptr ? warpcomb_turbo_options{} : *options);
  });
}

void warpcomb_turbo_destroy(warpcomb_turbo* turbo) { delete turbo; }
