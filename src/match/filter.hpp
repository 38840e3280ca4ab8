// Filters that spare the CPU's automaton most of the text. None can lose a match.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "core/range.hpp"

namespace warpcomb::match {

class Filter {
 public:
  /// A filter may read this many bytes past the end of its range.
  static constexpr std::size_t kOverread = 160;
  /// It may write this many elements more than its limit.
  static constexpr std::size_t kOverwrite = 256;

  virtual ~Filter() = default;
  [[nodiscard]] virtual const char* name() const = 0;
  [[nodiscard]] virtual std::size_t memory_bytes() const = 0;
  /// Of a window.
  [[nodiscard]] virtual std::size_t width() const = 0;
  /// The size of a range must be a multiple of this.
  [[nodiscard]] std::size_t quantum() const { return 128 * width(); }

  /// Writes the first position of each window in `range` where a pattern may start, ascending.
  /// Returns their number, and gives up once that is above `limit`.
  virtual std::size_t find(const std::uint8_t* text, Range range, std::uint64_t* firsts,
                           std::size_t limit) const = 0;
};

/// For a few patterns; otherwise null.
std::unique_ptr<Filter> make_nibble_filter(std::span<const std::string> patterns, bool ignore_case);
/// For patterns that are all long, given how many different bytes they hold; otherwise null.
std::unique_ptr<Filter> make_gram_filter(std::span<const std::string> patterns, bool ignore_case,
                                         unsigned letters);

}  // namespace warpcomb::match
