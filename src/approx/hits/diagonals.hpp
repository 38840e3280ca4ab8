// Aligns along the table's diagonals (Ukkonen 1985), in time m + d^2, on the host and the GPU.
//
// Letters are counted from the ends of both strings, which leaves each gap as far left as it can
// be. On diagonal k the text has given k letters more than the pattern.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "core/host_device.hpp"

namespace warpcomb::approx {

template <class Row>
class Diagonals {
 public:
  /// The Rows of memory that so many edits need.
  static constexpr std::size_t cells(std::size_t distance) {
    return (2 * distance + 3) * (distance + 2);
  }

  /// For a pattern of `m` letters and a text of `n`. count(row, column) is how many letters match
  /// from there, up to eight; those past the end of either string may count or not.
  template <class CountMatches>
  WARPCOMB_HOST_DEVICE Diagonals(int m, int n, int distance, Row* memory, const CountMatches& count)
      : m_(m), n_(n), distance_(distance), centre_(memory + width() + distance + 1) {
    for (std::size_t i = 0; i < cells(distance); ++i) memory[i] = kUnreached;
    *reached(-1, 0) = -1;  // So that diagonal 0 starts at row 0.
    for (int d = 0; d <= distance; ++d) {
      for (int k = std::max(-d, -m), last = std::min(d, n); k <= last; ++k) {
        const int stop = std::min(m, n - k);
        const auto rows = arrivals(d, k);
        int row = std::max(std::max(rows[0], rows[1]), std::max(rows[2], rows[3]));
        if (row < 0) continue;
        for (int run = 8; run == 8 && row < stop; row += run) run = count(row, row + k);
        *reached(d, k) = static_cast<Row>(std::min(row, stop));
      }
    }
  }

  /// Calls emit(operation, length) from the hit's start to its end; a length may be 0. Returns the
  /// length of the text used: all of it if `whole_text`, and otherwise the most possible.
  template <class Emit>
  WARPCOMB_HOST_DEVICE int trace(bool whole_text, Emit&& emit) const {
    int k = whole_text ? n_ - m_ : distance_;
    while (*reached(distance_, k) != m_) --k;
    const int length = m_ + k;
    for (int d = distance_; d > 0; --d) {
      // The furthest arrival wins, and of equals the first.
      const auto rows = arrivals(d, k);
      int row = rows[0];
      char operation = '=';
      for (std::size_t move = 1; move < rows.size(); ++move) {
        if (rows[move] <= row) continue;
        row = rows[move];
        operation = "=XID"[move];
      }
      emit('=', *reached(d, k) - row);
      if (operation != '=') emit(operation, 1);
      k += operation == 'I' ? 1 : operation == 'D' ? -1 : 0;
    }
    emit('=', *reached(0, k));
    return length;
  }

 private:
  static constexpr Row kUnreached = -(Row{1} << (8 * sizeof(Row) - 2));

  [[nodiscard]] WARPCOMB_HOST_DEVICE std::ptrdiff_t width() const { return 2 * distance_ + 3; }

  /// The most pattern letters that d edits cover on diagonal k.
  [[nodiscard]] WARPCOMB_HOST_DEVICE Row* reached(int d, int k) const {
    return centre_ + d * width() + k;
  }

  /// The row that diagonal k reaches from d - 1 edits by no edit, a mismatch, an insertion and a
  /// deletion. None goes past the table's edge.
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::array<int, 4> arrivals(int d, int k) const {
    const Row* before = reached(d - 1, k);
    const auto inside = [stop = std::min(m_, n_ - k)](int row) {
      return row <= stop ? row : int{kUnreached};
    };
    return {before[0], inside(before[0] + 1), inside(before[1] + 1), inside(before[-1])};
  }

  int m_;
  int n_;
  int distance_;
  Row* centre_;
};

}  // namespace warpcomb::approx
