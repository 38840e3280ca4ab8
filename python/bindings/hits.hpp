// Hits, gathered for Python's columns.
#pragma once

#include <deque>
#include <unordered_map>

#include "bindings.hpp"
#include "warpcomb/approx.hpp"

namespace warpcomb::python {

/// Millions of hits have few distinct CIGARs, so each of those is kept, and made a str, once.
class FoundHits {
 public:
  void add(const approx::Hit& hit);
  void add_labelled(const approx::Hit& hit, std::string_view label);

  /// (six rows of numbers, CIGARs, labels, texts). There are no texts if all are empty.
  [[nodiscard]] nb::tuple to_python() const;

 private:
  struct Row {
    std::uint64_t record, start, end;
    std::uint32_t pattern, distance, cigar;
    bool reverse;
  };

  std::deque<Row> rows_;
  std::unordered_map<std::string, std::uint32_t> cigars_;
  std::vector<std::string> labels_;
  std::vector<std::string> texts_;  // Up to the last that is not empty.
};

}  // namespace warpcomb::python
