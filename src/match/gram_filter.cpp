// A pattern of gram + stride - 1 bytes covers a whole gram at one of every `stride` positions. So
// only those positions are hashed, and looked up in a Bloom filter of the patterns' first grams.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "core/large_pages.hpp"
#include "core/letters.hpp"
#include "match/filter.hpp"

namespace warpcomb::match {
namespace {

constexpr std::size_t kLongestGram = 16;
constexpr std::size_t kShortestStride = 3;
constexpr std::size_t kLongestStride = 32;
constexpr std::size_t kMostGrams = std::size_t{1} << 23;

class GramFilter final : public Filter {
 public:
  GramFilter(std::span<const std::string> patterns, bool ignore_case, std::size_t gram,
             std::size_t stride)
      : stride_(stride),
        // 16 to 32 bits for each gram, of which it sets three in one word.
        shift_(64 - std::max(9, static_cast<int>(std::bit_width(patterns.size() * stride)) - 2)),
        words_(std::size_t{1} << (64 - shift_)) {
    std::memset(masks_.data(), static_cast<int>(ignore_case ? ~kLowerCaseBit : ~0U), gram);
    for (std::size_t i = 0; i < bits_.size(); ++i) {
      const std::uint64_t mixed = (i + 1) * kMultipliers[0] * kMultipliers[1];
      for (const unsigned from : {58U, 46U, 34U})
        bits_[i] |= std::uint64_t{1} << (mixed >> from & 63);
    }
    for (const std::string& pattern : patterns) {
      for (std::size_t offset = 0; offset < stride; ++offset) {
        std::array<std::uint8_t, kLongestGram> bytes{};
        std::memcpy(bytes.data(), &pattern[offset], gram);
        const std::uint64_t hashed = hash(bytes.data());
        words_[hashed >> shift_] |= bits_of(hashed);
      }
    }
  }

  [[nodiscard]] const char* name() const override { return "hashed grams"; }
  [[nodiscard]] std::size_t memory_bytes() const override {
    return std::span(words_).size_bytes() + sizeof *this;
  }
  [[nodiscard]] std::size_t width() const override { return stride_; }

  std::size_t find(const std::uint8_t* text, Range range, std::uint64_t* firsts,
                   std::size_t limit) const override {
    constexpr std::size_t kPrefetchBytes = 2048;
    const std::uint8_t* samples = text + stride_ - 1;
    std::size_t count = 0;
    for (std::uint64_t at = range.begin; at < range.end && count <= limit;) {
      // A mask of 64 samples, so that no branch or store waits for a lookup.
      std::uint64_t passed = 0;
      for (std::size_t i = 0; i < 64; i += 4) {
        __builtin_prefetch(samples + at + kPrefetchBytes);
#pragma GCC unroll 4
        for (std::size_t j = 0; j < 4; ++j, at += stride_) {
          const std::uint64_t hashed = hash(samples + at);
          const std::uint64_t bits = bits_of(hashed);
          passed += passed + ((words_[hashed >> shift_] & bits) == bits ? 1 : 0);
        }
      }
      while (passed != 0) {
        const auto behind = static_cast<std::size_t>(std::bit_width(passed));
        firsts[count++] = at - behind * stride_;
        passed ^= std::uint64_t{1} << (behind - 1);
      }
    }
    return count;
  }

 private:
  static constexpr std::array<std::uint64_t, 2> kMultipliers{0x9E3779B97F4A7C15,
                                                             0xD6E8FEB86659FD93};

  [[nodiscard]] std::uint64_t hash(const std::uint8_t* gram) const {
    std::array<std::uint64_t, 2> halves{};
    std::memcpy(halves.data(), gram, sizeof halves);
    // A product's high bits depend on all of a half; its middle bits only on the first bytes.
    return (halves[0] & masks_[0]) * kMultipliers[0] + (halves[1] & masks_[1]) * kMultipliers[1];
  }

  [[nodiscard]] std::uint64_t bits_of(std::uint64_t hashed) const {
    return bits_[(hashed >> 34) % bits_.size()];
  }

  std::size_t stride_;
  int shift_;
  std::array<std::uint64_t, 2> masks_{};
  std::array<std::uint64_t, 1024> bits_{};
  LargeTable<std::uint64_t> words_;
};

}  // namespace

std::unique_ptr<Filter> make_gram_filter(std::span<const std::string> patterns, bool ignore_case,
                                         unsigned letters) {
  // Prose is far from random: a gram of it is about as rare as one over five letters.
  const double variety = std::clamp(letters, 2U, 5U);
  constexpr double kRarity = 400;  // Random grams for each one that passes.
  const std::size_t shortest = std::ranges::min(patterns, {}, &std::string::size).size();
  for (std::size_t gram = 4; gram <= std::min(kLongestGram, shortest); ++gram) {
    const std::size_t stride =
        std::min({shortest - gram + 1, kLongestStride, kMostGrams / patterns.size()});
    if (stride < kShortestStride) break;
    if (std::pow(variety, gram) >= kRarity * static_cast<double>(patterns.size() * stride) ||
        gram == kLongestGram) {
      return std::make_unique<GramFilter>(patterns, ignore_case, gram, stride);
    }
  }
  return nullptr;
}

}  // namespace warpcomb::match
