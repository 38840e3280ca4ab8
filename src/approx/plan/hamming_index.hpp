// Multi-index hashing (Norouzi, Punjani and Fleet, 2012) of short patterns, each packed into a
// word.
//
// Cut a word into K + t blocks: K mismatches leave t of them intact. So there is a hash table for
// each choice of t blocks, and a word within K of a pattern shares its bucket in at least one.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace warpcomb::approx {

/// The letters of a word, `bits` each.
struct Packing {
  unsigned bits = 2;
  std::uint64_t compared = 0;  ///< The lowest bit of each letter that counts.
  std::uint32_t bound = 0;

  auto operator<=>(const Packing&) const = default;
};

class HammingIndex {
 public:
  struct Shape {
    unsigned intact = 0;       ///< The t above; 0 if there are too few letters.
    double nanoseconds = 1e9;  ///< To look up one word.
  };
  /// The quickest for `count` patterns, if two letters agree by `chance`.
  static Shape choose(const Packing& packing, std::size_t count, double chance);

  struct Entry {
    std::uint64_t word;
    std::uint32_t query;
  };
  HammingIndex(const Packing& packing, Shape shape, std::span<const Entry> patterns);

  struct Table {
    [[nodiscard]] std::uint32_t bucket(std::uint64_t word) const {
      return static_cast<std::uint32_t>((word & key) * 0x9E3779B97F4A7C15 >> shift);
    }

    std::uint64_t key;  ///< The bits of its blocks.
    unsigned shift;
    std::vector<std::uint64_t> is_filled{};  ///< A bit for each bucket, to stay in the cache.
    std::vector<std::uint32_t> starts{};     ///< Of each bucket in `entries`, and their end.
    std::vector<Entry> entries{};
  };

  /// Word number `word` is within the bound of `query`.
  struct Match {
    std::uint32_t word;
    std::uint32_t query;
  };
  /// Appends each match once, in no order. It stops once `matches` has more than `most`.
  void look_up(std::span<const std::uint64_t> words, std::size_t most,
               std::vector<Match>& matches) const;

  [[nodiscard]] const Packing& packing() const { return packing_; }
  [[nodiscard]] std::span<const Table> tables() const { return tables_; }

 private:
  Packing packing_;
  std::vector<Table> tables_;
};

}  // namespace warpcomb::approx
