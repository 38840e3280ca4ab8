#include "turbo/cases.hpp"

#include <random>

namespace warpcomb::test {

Bits from_hex(std::string_view hex, std::size_t count) {
  Bits bits;
  for (const char digit : hex) {
    const int value = std::stoi(std::string(1, digit), nullptr, 16);
    for (int bit = 3; bit >= 0 && bits.size() < count; --bit) bits.push_back(value >> bit & 1);
  }
  return bits;
}

Bits random_bits(Random& random, std::size_t count) {
  const std::string bytes = random.letters(count, {"\0\1", 2});
  return {bytes.begin(), bytes.end()};
}

Bits with_crc(Bits bits, turbo::Crc kind) {
  const std::uint32_t crc = turbo::crc(on_cpu(), bits, kind);
  for (int bit = 23; bit >= 0; --bit) bits.push_back(crc >> bit & 1);
  return bits;
}

Bits packed(const Bits& bits) {
  Bits bytes(turbo::packed_size(bits.size()));
  for (std::size_t i = 0; i < bits.size(); ++i) bytes[i / 8] |= bits[i] << (7 - i % 8);
  return bytes;
}

Floats modulate(const Bits& bits, float sigma, std::uint64_t seed) {
  std::mt19937_64 generator(seed);
  std::normal_distribution<float> noise;
  Floats soft(bits.size());
  for (std::size_t i = 0; i < bits.size(); ++i)
    soft[i] = (bits[i] == 0 ? 1.F : -1.F) + (sigma == 0 ? 0 : sigma * noise(generator));
  return soft;
}

Context& on_cpu() {
  static Context context({.device = {Device::Kind::cpu}});
  return context;
}

Bits TurboTest::encode(const Bits& bits, std::uint32_t k, turbo::Order order) {
  const auto frames = place(Bits(bits.size() / k * turbo::frame_size(k), 7));
  turbo::encode(context(), place(bits).span(), k, frames.span(), order);
  return frames.values();
}

Bits TurboTest::rate_match(const Bits& frames, const turbo::RateMatching& matching) {
  const auto coded =
      place(Bits(frames.size() / turbo::frame_size(matching.k) * matching.coded_bits, 7));
  turbo::rate_match(context(), place(frames).span(), matching, coded.span());
  return coded.values();
}

Bits TurboTest::encode(const Bits& payload, const turbo::Transmission& transmission) {
  const auto coded = place(Bits(transmission.coded_bits, 7));
  turbo::encode(context(), place(payload).span(), transmission, coded.span());
  return coded.values();
}

}  // namespace warpcomb::test
