#include "approx/plan/hamming_index.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "approx/tuning.hpp"

namespace warpcomb::approx {
namespace {

constexpr unsigned kMaxBlocks = 10;
constexpr unsigned kMaxIntact = 3;
constexpr std::size_t kMaxEntries = std::size_t{1}
                                    << 23;  // In all the tables; about 50 bytes each.

/// The lowest bits of the letters in each choice of `intact` blocks.
std::vector<std::uint64_t> list_keys(const Packing& packing, unsigned intact) {
  const auto letters = static_cast<unsigned>(std::popcount(packing.compared));
  if (packing.bound + intact > std::min(letters, kMaxBlocks)) return {};
  const unsigned blocks = packing.bound + intact;
  std::vector<std::uint64_t> keys;
  for (unsigned choice = 0; choice < 1U << blocks; ++choice) {
    if (static_cast<unsigned>(std::popcount(choice)) != intact) continue;
    std::uint64_t key = 0;
    unsigned letter = 0;
    for (std::uint64_t rest = packing.compared; rest != 0; rest &= rest - 1, ++letter) {
      if ((choice >> (letter * blocks / letters) & 1) != 0) key |= rest & -rest;
    }
    keys.push_back(key);
  }
  return keys;
}

/// Sixteen buckets or more for each pattern, so that few words find a stranger's.
unsigned bucket_bits(std::size_t count) {
  const auto width = static_cast<unsigned>(std::bit_width(count));
  return std::max(width, std::clamp(width + 4, 12U, 20U));
}

}  // namespace

HammingIndex::Shape HammingIndex::choose(const Packing& packing, std::size_t count, double chance) {
  Shape best;
  for (unsigned intact = 1; intact <= kMaxIntact; ++intact) {
    const std::vector<std::uint64_t> keys = list_keys(packing, intact);
    if (keys.empty() || keys.size() * count > kMaxEntries) break;
    double nanoseconds = 0;
    for (const std::uint64_t key : keys) {
      const double sharing = std::pow(chance, std::popcount(key)) + 1. / (1U << bucket_bits(count));
      const double patterns = static_cast<double>(count) * sharing;
      nanoseconds += kProbeNanoseconds + (1 - std::exp(-patterns)) * kBucketNanoseconds +
                     patterns * kCompareNanoseconds;
    }
    if (nanoseconds < best.nanoseconds) best = {intact, nanoseconds};
  }
  return best;
}

HammingIndex::HammingIndex(const Packing& packing, Shape shape, std::span<const Entry> patterns)
    : packing_(packing) {
  for (const std::uint64_t letters : list_keys(packing, shape.intact)) {
    const std::uint64_t key = letters * ((1U << packing.bits) - 1);
    const unsigned bits =
        std::clamp(static_cast<unsigned>(std::popcount(key)) + 2, 6U, bucket_bits(patterns.size()));
    Table table{key, 64 - bits};
    table.is_filled.resize((std::size_t{1} << bits) / 64);
    table.starts.resize((std::size_t{1} << bits) + 1);
    table.entries.resize(patterns.size());
    for (const Entry& pattern : patterns) {
      const std::uint32_t bucket = table.bucket(pattern.word);
      table.is_filled[bucket / 64] |= std::uint64_t{1} << bucket % 64;
      ++table.starts[bucket];
    }
    std::partial_sum(table.starts.begin(), table.starts.end(), table.starts.begin());
    for (const Entry& pattern : patterns)
      table.entries[--table.starts[table.bucket(pattern.word)]] = pattern;
    tables_.push_back(std::move(table));
  }
}

}  // namespace warpcomb::approx
