// The automaton on the CPU.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/range.hpp"
#include "match/automaton.hpp"

namespace warpcomb::match {

/// The longest word that starts at `position`, whatever the records.
struct Start {
  std::uint64_t position = 0;
  std::uint32_t word = 0;
};

/// One lookup waits for the last, so a core walks several stretches of text in turns.
class Walker {
 public:
  struct Scratch {
    std::vector<std::uint32_t> keys;
    bool sparse = false;  ///< Whether the last block had few starts.
  };

  /// `longest` is the longest pattern's length.
  Walker(const Automaton& automaton, std::size_t longest, std::span<const std::uint8_t> text)
      : automaton_(automaton), lead_(longest - 1), text_(text) {}

  /// Appends the starts in `range`, in order.
  void walk(Range range, std::vector<Start>& starts);
  /// The same for the ranges [p, p + width) of each p in `firsts`, which ascend and do not overlap.
  void walk_windows(std::span<const std::uint64_t> firsts, std::size_t width,
                    std::vector<Start>& starts);

 private:
  const Automaton& automaton_;
  std::size_t lead_;  // Bytes to read before the first state that is right.
  std::span<const std::uint8_t> text_;
  Scratch scratch_;
};

}  // namespace warpcomb::match
