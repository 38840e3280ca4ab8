#include "turbo/modem/modem.hpp"

#include <fmt/format.h>

#include <cmath>
#include <vector>

namespace warpcomb::turbo {
namespace {

std::uint32_t checked_seed(std::optional<std::uint32_t> c_init) {
  if (!c_init) return Codeword::kUnscrambled;
  if (*c_init >> 31 != 0) throw Error(fmt::format("c_init must be below 2^31, not {}", *c_init));
  return *c_init;
}

}  // namespace

int device_of(const Symbols& symbols) {
  if (symbols.noise_variances.size == 0) return symbols.values.device;
  return common_device({symbols.values.device, symbols.noise_variances.device});
}

Codeword describe(const Symbols& symbols, std::uint32_t qm, std::optional<std::uint32_t> c_init) {
  check_qm(qm);
  const Span<const float> each = symbols.noise_variances;
  if (each.size != 0) {
    check_size("the noise variances", each.size, symbols.values.size);
  } else if (!(symbols.noise_variance > 0)) {
    throw Error(fmt::format("the noise variance must be positive, not {}", symbols.noise_variance));
  }
  return {.values = symbols.values.data,
          .variances = each.size == 0 ? nullptr : each.data,
          .soft = nullptr,
          .size = symbols.values.size * qm,
          .variance = symbols.noise_variance,
          .qm = qm,
          .type = SoftBits::Type::float32,
          .positive_is_one = false,
          .c_init = checked_seed(c_init)};
}

Codeword describe(const SoftBits& soft, std::optional<std::uint32_t> c_init) {
  return {soft.data,           nullptr, nullptr, soft.size, 0, 0, soft.type, soft.positive_is_one,
          checked_seed(c_init)};
}

void check_demapped(const Call& call, const Codeword& codeword) {
  Engine& engine = call.engine();
  const std::size_t index = engine.find_nan(Span(codeword.soft, codeword.size, engine.device()));
  if (index == codeword.size) return;
  throw Error(fmt::format("symbol {} is NaN, or its noise variance is NaN or not positive",
                          index / codeword.qm));
}

void modulate(Context& context, Span<const std::uint8_t> bits, std::uint32_t qm,
              Span<std::complex<float>> symbols) {
  check_qm(qm);
  check_size("the symbols", symbols.size, count_units("the bits", bits.size, "symbols", qm));
  Call call(context, {bits.device, symbols.device});
  call.check_bits(bits);
  call.engine().modulate(bits.data, symbols.size, qm, reinterpret_cast<Pair*>(symbols.data));
  call.finish(bits.size);
}

void demodulate(Context& context, const Symbols& symbols, std::uint32_t qm, Span<float> soft) {
  Codeword codeword = describe(symbols, qm, std::nullopt);
  check_size("the soft bits", soft.size, codeword.size);
  codeword.soft = soft.data;
  Call call(context, {device_of(symbols), soft.device});
  call.engine().make_soft({&codeword, 1});
  check_demapped(call, codeword);
  call.finish(symbols.values.size * sizeof(Pair));
}

void scramble(Context& context, Span<const std::uint8_t> bits, std::uint32_t c_init,
              Span<std::uint8_t> scrambled, std::size_t length) {
  const std::uint32_t seed = checked_seed(c_init);
  if (length == 0) length = std::max<std::size_t>(bits.size, 1);
  const std::size_t count = count_units("the bits", bits.size, "codewords", length);
  check_size("the scrambled bits", scrambled.size, bits.size);
  Call call(context, {bits.device, scrambled.device});
  call.check_bits(bits);
  call.engine().scramble(bits.data, count, length, seed, scrambled.data);
  call.finish(bits.size);
}

void descramble(Context& context, const SoftBits& scrambled, std::uint32_t c_init, Span<float> soft,
                std::size_t length) {
  Codeword first = describe(scrambled, c_init);
  first.size = length == 0 ? std::max<std::size_t>(scrambled.size, 1) : length;
  std::vector codewords(count_units("the soft bits", scrambled.size, "codewords", first.size),
                        first);
  check_size("the descrambled bits", soft.size, scrambled.size);
  Call call(context, {scrambled.device, soft.device});
  call.check_signs(scrambled, Arrangement::as_sent, [&](std::size_t) { return first.size; });
  call.check_no_nan(scrambled);
  for (std::size_t at = 0; Codeword& codeword : codewords) {
    codeword.values = scrambled.part(at, first.size).data;
    codeword.soft = soft.data + at;
    at += first.size;
  }
  call.engine().make_soft(codewords);
  call.finish(scrambled.size * value_bytes(scrambled));
}

}  // namespace warpcomb::turbo
