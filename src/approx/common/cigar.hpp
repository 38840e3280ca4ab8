// Writes a short alignment's CIGAR, on the host and the GPU.
#pragma once

#include <cstdint>

#include "core/host_device.hpp"

namespace warpcomb::approx {

class CigarWriter {
 public:
  /// The most characters for so many edits, in an alignment of `columns` columns.
  static constexpr unsigned most(unsigned edits, unsigned columns) {
    const unsigned longest_run = columns < 100 ? 3 : 5;
    return 2 * edits + (edits + 1) * longest_run;
  }

  WARPCOMB_HOST_DEVICE explicit CigarWriter(char* to) : to_(to) {}

  /// No run may reach 10,000.
  WARPCOMB_HOST_DEVICE void operator()(char operation, unsigned length) {
    if (length == 0) return;
    if (operation != operation_) finish();
    operation_ = operation;
    length_ += length;
  }

  /// Returns the number of characters written.
  WARPCOMB_HOST_DEVICE unsigned finish() {
    if (length_ == 0) return size_;
    if (length_ >= 1000) put_digit(length_ / 1000);
    if (length_ >= 100) put_digit(length_ / 100);
    if (length_ >= 10) put_digit(length_ / 10);
    put_digit(length_);
    to_[size_++] = operation_;
    length_ = 0;
    return size_;
  }

 private:
  WARPCOMB_HOST_DEVICE void put_digit(unsigned value) {
    to_[size_++] = static_cast<char>('0' + value % 10);
  }

  char* to_;
  unsigned size_ = 0;
  char operation_ = 0;
  unsigned length_ = 0;
};

}  // namespace warpcomb::approx
