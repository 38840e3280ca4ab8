#include "turbo/common/crc.hpp"

#include <array>

#include "turbo/common/bits.hpp"

namespace warpcomb::turbo {
namespace {

/// For slicing by eight: table i has each byte times D^(24 + 8 i).
using Tables = std::array<std::array<std::uint32_t, 256>, 8>;

constexpr Tables make_tables(Crc kind) {
  const CrcField field(kind);
  Tables tables{};
  for (std::size_t i = 0; i < tables.size(); ++i) {
    std::uint32_t weight = field.power(kCrcBits + 8 * i);
    for (std::uint32_t bit = 1; bit < 256; bit *= 2, weight = field.shift(weight)) {
      for (std::uint32_t below = 0; below < bit; ++below)
        tables[i][bit + below] = tables[i][below] ^ weight;
    }
  }
  return tables;
}

/// Goes on from `remainder` through `count` bytes, of which byte(i) is the i-th.
template <class Byte>
std::uint32_t divide(const Tables& tables, std::uint32_t remainder, std::size_t count,
                     const Byte& byte) {
  std::size_t at = 0;
  for (; at + 8 <= count; at += 8) {
    std::uint32_t sum = 0;
    for (std::size_t i = 3; i < 8; ++i) sum ^= tables[7 - i][byte(at + i)];
    for (std::size_t i = 0; i < 3; ++i)
      sum ^= tables[7 - i][byte(at + i) ^ (remainder >> (16 - 8 * i) & 0xFF)];
    remainder = sum;
  }
  for (; at < count; ++at)
    remainder = (remainder & 0xFFFF) << 8 ^ tables[0][remainder >> 16 ^ byte(at)];
  return remainder;
}

constexpr CrcWeights make_weights(Crc kind) {
  CrcWeights weights{};
  for (std::uint32_t i = kLargestBlock, weight = 1; i-- > 0;
       weight = CrcField(kind).shift(weight)) {
    for (std::size_t byte = 0; byte < weights.size(); ++byte)
      weights[byte][i] = static_cast<std::uint8_t>(weight >> 8 * byte);
  }
  return weights;
}

constexpr CrcWeights kWeightsA = make_weights(Crc::crc24a);
constexpr CrcWeights kWeightsB = make_weights(Crc::crc24b);
constexpr auto kTablesA = make_tables(Crc::crc24a);
constexpr auto kTablesB = make_tables(Crc::crc24b);

}  // namespace

const CrcWeights& crc_weights(Crc kind) { return kind == Crc::crc24a ? kWeightsA : kWeightsB; }

std::uint32_t crc_on_host(std::span<const std::uint8_t> bits, Crc kind) {
  const Tables& tables = kind == Crc::crc24a ? kTablesA : kTablesB;
  // Leading zeros change nothing, so the odd bits make a short first byte.
  const std::size_t odd = bits.size() % 8;
  std::uint32_t first = 0;
  for (const std::uint8_t bit : bits.first(odd)) first = first << 1 | (bit & 1);
  return divide(tables, tables[0][first], bits.size() / 8,
                [&](std::size_t i) { return pack_byte(&bits[odd + 8 * i]); });
}

std::uint32_t crc_of_bytes(std::span<const std::uint8_t> bytes, Crc kind) {
  return divide(kind == Crc::crc24a ? kTablesA : kTablesB, 0, bytes.size(),
                [&](std::size_t i) { return bytes[i]; });
}

}  // namespace warpcomb::turbo
