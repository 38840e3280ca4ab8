// The automaton's two forms, by pointers: one step for each byte, with no branch, on the host and
// on the GPU. A "word" is a distinct pattern.
//
// Tables are laid out class by class, with states in breadth-first order. The few shallow states
// in which a text spends its time then share cache lines.
#pragma once

#include <cstdint>

#include "core/host_device.hpp"

namespace warpcomb::match {

/// Every transition, for up to 65,536 states. The states at which a word starts come last.
struct DenseMachine {
  using State = std::uint16_t;

  const std::uint8_t* class_of = nullptr;
  const State* table = nullptr;
  const std::uint32_t* words = nullptr;
  std::uint32_t classes = 0;
  std::uint32_t rows = 0;
  std::uint32_t first_matching = 0;
  State root = 0;

  [[nodiscard]] WARPCOMB_HOST_DEVICE bool matches(State state) const {
    return state >= first_matching;
  }
  /// The longest word that starts here.
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint32_t word(State state) const {
    return words[state - first_matching];
  }
};

/// Whole rows for the states that many others fail to. Each other state names one of those rows,
/// and keeps only its differences from it, interleaved with the others' in one array.
struct CompactMachine {
  /// From the top: 32 bits of base, 22 of row, one that says a word starts here, and 9 of tag. The
  /// difference for class c is at base + c, if the tag there is c + 1.
  using State = std::uint64_t;
  static constexpr unsigned kTagMask = 511;
  static constexpr unsigned kMatchingBit = 512;
  static constexpr unsigned kRowShift = 10;

  const std::uint8_t* class_of = nullptr;
  const State* table = nullptr;
  const State* differences = nullptr;
  const std::uint32_t* words = nullptr;  ///< By base.
  std::uint32_t rows = 0;
  State root = 0;

  [[nodiscard]] WARPCOMB_HOST_DEVICE static std::uint32_t row(State state) {
    return static_cast<std::uint32_t>(state) >> kRowShift;
  }
  /// `column` is table + c * rows.
  [[nodiscard]] WARPCOMB_HOST_DEVICE State step(State state, unsigned c,
                                                const State* column) const {
    const State own = differences[(state >> 32) + c];
    const State inherited = column[row(state)];
    return select((own & kTagMask) == c + 1, own, inherited);
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE bool matches(State state) const {
    return (state & kMatchingBit) != 0;
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::uint32_t word(State state) const {
    return words[state >> 32];
  }

 private:
  /// GCC turns a plain conditional into a branch, which the text makes unpredictable.
  WARPCOMB_HOST_DEVICE static State select(bool first, State a, State b) {
#ifdef __CUDA_ARCH__
    return first ? a : b;
#else
    return b ^ ((a ^ b) & (State{0} - State{first}));
#endif
  }
};

}  // namespace warpcomb::match
