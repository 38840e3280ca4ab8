// Filters that pick the positions at which a pattern may start. None can lose a match.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>

#include "match/automaton/patterns.hpp"

namespace warpcomb::match {

class Filter {
 public:
  /// A filter may read this many bytes past its text, and write as many candidates too many.
  static constexpr std::size_t kSlack = 256;
  /// What find() returns on a processor that lacks the instructions.
  static constexpr std::size_t kUnable = SIZE_MAX;

  virtual ~Filter() = default;
  [[nodiscard]] virtual const char* name() const = 0;
  [[nodiscard]] virtual std::size_t memory_bytes() const = 0;

  /// Writes the offsets of the candidates among `size` positions, ascending, and returns their
  /// number. The last few may lie beyond `size`.
  virtual std::size_t find(const std::uint8_t* text, std::size_t size,
                           std::uint32_t* candidates) const = 0;
};

/// A filter may call it for each cache line that it reads, and so asks for the next 16 KiB. It
/// takes their four pages in turns: a core fetches those a third sooner than one page after
/// another.
[[gnu::always_inline]] inline void fetch_ahead(const std::uint8_t* at) {
  constexpr std::uintptr_t kLine = 64, kPage = 4096, kPages = 4, kSpan = kPages * kPage;
  const auto address = reinterpret_cast<std::uintptr_t>(at);
  const std::uintptr_t line = address % kSpan / kLine;
  __builtin_prefetch(at +
                     (kSpan - address % kSpan + line % kPages * kPage + line / kPages * kLine));
}

/// Writes first + i for each bit i of `mask`, several at a time, to spare mispredicted loop exits.
template <int kAtOnce = 4>
[[gnu::always_inline]] inline std::uint32_t* write_candidates(std::uint64_t mask, std::size_t first,
                                                              std::uint32_t* to) {
  std::uint32_t* const end = to + std::popcount(mask);
  do {
    for (int i = 0; i < kAtOnce; ++i, mask &= mask - 1) {
      const int bit = __builtin_ctzll(mask | std::uint64_t{1} << 63);
      *to++ = static_cast<std::uint32_t>(first) + static_cast<std::uint32_t>(bit);
    }
  } while (to < end);
  return end;
}

inline constexpr std::size_t kLongestGram = 16;
inline constexpr std::size_t kLongestStride = 32;
inline constexpr unsigned kMaxQuadBits = 19;  ///< Of an index into the table of quads.

inline constexpr std::size_t kNibbleBytes = 5;
inline constexpr std::size_t kMaxNibbleSkip = 64;

/// It tests the bytes from `skip` on. If that is not 0, every pattern must have all of them.
std::unique_ptr<Filter> make_nibble_filter(const Patterns& patterns, const Vocabulary& vocabulary,
                                           std::size_t skip);
/// All the patterns must be one word.
std::unique_ptr<Filter> make_pair_filter(const Patterns& patterns);
/// Null unless all the patterns share a mark of punctuation.
std::unique_ptr<Filter> make_anchor_filter(const Patterns& patterns);
/// The stride is 1, or 2 if every pattern has four bytes or more.
std::unique_ptr<Filter> make_quad_filter(const Patterns& patterns, const Vocabulary& vocabulary,
                                         std::size_t stride);
/// Every pattern must have gram + stride - 1 bytes or more.
std::unique_ptr<Filter> make_gram_filter(const Patterns& patterns, std::size_t gram,
                                         std::size_t stride);

struct FilterChoice {
  /// The likeliest to be quickest, and its rivals. None if the automaton is quicker on any text.
  std::vector<std::unique_ptr<Filter>> filters;
  /// With more lookups than this in the hashed trie, the automaton is quicker.
  double fair_lookups_per_byte = 0;
  bool skims = false;  ///< Whether the filter is several times as quick as a dense automaton.
};

FilterChoice choose_filter(const Patterns& patterns, const Vocabulary& vocabulary);

/// Predicts the automaton's form without building it.
bool seems_dense(const Patterns& patterns);

}  // namespace warpcomb::match
