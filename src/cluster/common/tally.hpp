// What a light functor adds up for one column.
#pragma once

#include <cmath>

#include "core/host_device.hpp"

namespace warpcomb::cluster {

struct Tally {
  WARPCOMB_HOST_DEVICE static Tally empty() { return {{}, HUGE_VAL, -HUGE_VAL}; }
  WARPCOMB_HOST_DEVICE void see(double value) {
    low = value < low ? value : low;
    high = value > high ? value : high;
  }
  WARPCOMB_HOST_DEVICE void merge(const Tally& other) {
    for (int i = 0; i < 3; ++i) sums[i] += other.sums[i];
    low = other.low < low ? other.low : low;
    high = other.high > high ? other.high : high;
  }

  double sums[3];
  double low;
  double high;
};

}  // namespace warpcomb::cluster
