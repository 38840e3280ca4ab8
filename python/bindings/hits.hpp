// Hits, gathered in the columns that Python takes.
#pragma once

#include <array>
#include <span>

#include "bindings.hpp"
#include "core/memory/growing_array.hpp"
#include "core/threads.hpp"
#include "warpcomb/approx.hpp"

namespace warpcomb::python {

class FoundHits {
 public:
  explicit FoundHits(unsigned threads);

  /// The threads share a long run, whose hits lie in all their caches.
  void add_run(Threads& threads, std::span<const approx::Hit> hits);
  void add_labelled(const approx::Hit& hit, std::string_view label);

  /// (the columns pattern, record, reverse, start, end and distance; the CIGARs' bytes, with a
  /// space after each; labels; texts). There are no texts if all are empty.
  [[nodiscard]] nb::tuple to_python() &&;

 private:
  static constexpr std::size_t kNumbers = 5;

  /// The bytes of some hits' strings.
  struct Sizes {
    static Sizes of(std::span<const approx::Hit> hits);
    Sizes operator+(Sizes other) const { return {cigars + other.cigars, texts + other.texts}; }

    std::size_t cigars = 0;  ///< With a space after each.
    std::size_t texts = 0;
  };

  /// Where hits are to be written.
  struct Room {
    /// Writes its rows from `row` on, and their CIGARs from that byte on.
    void fill(std::span<const approx::Hit> hits, std::size_t row, std::size_t byte) const;

    std::array<std::int64_t*, kNumbers> numbers;
    bool* reverse;
    char* cigars;
  };

  Room extend(std::span<const approx::Hit> hits, Sizes sizes);
  void add(std::span<const approx::Hit> hits);

  std::vector<GrowingArray<std::int64_t>> numbers_;
  GrowingArray<bool> reverse_;
  GrowingArray<std::uint8_t> cigars_;
  std::vector<std::string> labels_;
  std::vector<std::string> texts_;  // At least up to the last that is not empty.
};

}  // namespace warpcomb::python
