// The trie of the reversed patterns, with Aho and Corasick's failure links.
//
// Run backwards over a text, its state at a position tells every pattern that starts there. So
// matches come out ordered by start without sorting, and the leftmost kinds are a table lookup.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace warpcomb::match {

inline constexpr std::uint32_t kNone = ~std::uint32_t{0};

/// States are numbered breadth first from the root, 0. A state's children are neighbours.
struct Trie {
  Trie(std::span<const std::string> patterns, bool ignore_case);

  [[nodiscard]] std::uint32_t states() const { return static_cast<std::uint32_t>(label.size()); }

  /// Bytes that no pattern tells apart share a class.
  std::array<std::uint8_t, 256> class_of{};
  std::uint32_t classes = 0;

  std::vector<std::uint8_t> label;         ///< The class on the edge from its parent.
  std::vector<std::uint32_t> first_child;  ///< One more than there are states.
  std::vector<std::uint32_t> failure;
  std::vector<std::uint32_t> pattern;      ///< The lowest that ends at the state, or kNone.
  std::vector<std::uint32_t> next_repeat;  ///< For each pattern, the next equal one, or kNone.
};

}  // namespace warpcomb::match
