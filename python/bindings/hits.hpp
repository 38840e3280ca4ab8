// Hits, gathered in the columns that Python takes.
#pragma once

#include "bindings.hpp"
#include "core/memory/growing_array.hpp"
#include "warpcomb/approx.hpp"

namespace warpcomb::python {

class FoundHits {
 public:
  explicit FoundHits(unsigned threads);

  void add(const approx::Hit& hit);
  void add_labelled(const approx::Hit& hit, std::string_view label);

  /// (the columns pattern, record, reverse, start, end and distance; the CIGARs' bytes, with a
  /// space after each; labels; texts). There are no texts if all are empty.
  [[nodiscard]] nb::tuple to_python() &&;

 private:
  static constexpr std::size_t kNumbers = 5;

  std::vector<GrowingArray<std::int64_t>> numbers_;
  GrowingArray<bool> reverse_;
  GrowingArray<std::uint8_t> cigars_;
  std::vector<std::string> labels_;
  std::vector<std::string> texts_;  // Up to the last that is not empty.
};

}  // namespace warpcomb::python
