// The functors that read the caller's rows before a fit: to check, measure, draw and copy them.
#pragma once

#include <cstring>

#include "cluster/common/arithmetic.hpp"
#include "cluster/common/tally.hpp"

namespace warpcomb::cluster {

/// `low` is the first row whose value is NaN, or too large to subtract another from.
template <class T>
struct FindUnusable {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t i, std::uint64_t j, Tally& tally) const {
    if (!is_usable(rows.at(i, j))) tally.see(static_cast<double>(i));
  }

  WARPCOMB_HOST_DEVICE static bool is_usable(T value) {
    constexpr T kLargest = sizeof(T) == 4 ? FLT_MAX / 2 : DBL_MAX / 2;
    return std::abs(value) <= kLargest;
  }

  Rows<T> rows;
};

/// The range of the rows that have weight, and the sums of (x - shift) * scale and of its square.
template <class T>
struct AddMoments {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t i, std::uint64_t j, Tally& tally) const {
    const double weight = rows.weight(i);
    if (weight != 0) add(rows.at(i, j), weight, j, tally);
  }

  WARPCOMB_HOST_DEVICE void add(T value, double weight, std::uint64_t j, Tally& tally) const {
    const double y = (value - shift[j]) * scale[j];
    tally.sums[0] += weight * y;
    tally.sums[1] += weight * y * y;
    tally.see(value);
  }

  Rows<T> rows;
  const double* shift;
  const double* scale;
};

template <class T>
WARPCOMB_HOST_DEVICE double squared_length(const Rows<T>& rows, std::uint64_t i,
                                           const double* shift, const double* scale) {
  double sum = 0;
  for (std::uint32_t j = 0; j < rows.columns; ++j) {
    const double y = (rows.at(i, j) - shift[j]) * scale[j];
    sum += y * y;
  }
  return sum;
}

struct Drawn {
  std::uint64_t row;
  double weight;     ///< Of all that it stands for; 0 if there was nothing to draw.
  double total = 0;  ///< The sum of the chances so far.
};

/// Draws one of the rows i, i + size, i + 2 size and so on. Its chance grows with its squared
/// distance from the mean, so that a small cluster far from the others is not missed.
template <class T>
struct DrawRow {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t i, std::uint64_t /*j*/, Tally&) const {
    drawn[i] = draw(i, [&](std::uint64_t row) { return squared_length(rows, row, mean, scale); });
  }

  /// For an engine that has a quicker way to squared_length.
  template <class Length>
  [[nodiscard]] WARPCOMB_HOST_DEVICE Drawn draw(std::uint64_t i, const Length& length_of) const {
    Drawn chosen{i, 0};
    double chosen_share = 1;
    double total = before == nullptr ? 0 : before[i];
    for (std::uint64_t row = (i + size - first % size) % size; row < rows.count; row += size) {
      const double weight = rows.weight(row);
      if (weight == 0) continue;
      const double share = weight * (1 + length_of(row));
      total += share;
      if (uniform(first + row) * total >= share) continue;
      chosen = {first + row, weight};
      chosen_share = share;
    }
    return {chosen.row, chosen.weight * (total / chosen_share), total};
  }

  [[nodiscard]] WARPCOMB_HOST_DEVICE double uniform(std::uint64_t row) const {
    return static_cast<double>(split_mix(seed * all + row) >> 11) * 0x1p-53;
  }

  Rows<T> rows;
  const double* mean;
  const double* scale;
  std::uint64_t size;
  std::uint64_t seed;
  Drawn* drawn;
  /// A shard's rows begin here among all, after rows whose chances add up to `before`.
  std::uint64_t first = 0;
  std::uint64_t all = rows.count;
  const double* before = nullptr;
};

/// Copies some rows and columns into C order. A null list of columns takes all.
template <class T>
struct Gather {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t i, std::uint64_t j, Tally&) const {
    to[i * width + j] = from.at(rows[i], columns == nullptr ? j : columns[j]);
  }

  Rows<T> from;
  const std::uint64_t* rows;
  const std::uint64_t* columns;
  std::uint64_t width;
  T* to;
};

/// From 16 bits to T, in C order.
template <class T>
struct Widen {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t i, std::uint64_t j, Tally&) const {
    to[i * from.columns + j] = value_of(from.at(i, j));
  }

  [[nodiscard]] WARPCOMB_HOST_DEVICE float value_of(std::uint32_t bits) const {
    return half == Half::bfloat16 ? as_float(bits << 16) : of_float16(bits);
  }

  WARPCOMB_HOST_DEVICE static float as_float(std::uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
  }

  /// The product moves the exponent from one bias to the other, for subnormal numbers too.
  WARPCOMB_HOST_DEVICE static float of_float16(std::uint32_t bits) {
    const std::uint32_t not_finite = (bits & 0x7c00) == 0x7c00 ? 0x7f800000 : 0;
    return as_float((bits & 0x8000) << 16 | (bits & 0x7fff) << 13 | not_finite) * 0x1p112F;
  }

  Rows<std::uint16_t> from;
  Half half;
  T* to;
};

/// Equal rows have equal fingerprints. The order of `projection`
/// owes nothing to the columns' offsets, nor to a scale that they share.
struct Fingerprint {
  WARPCOMB_HOST_DEVICE static std::uint64_t fold(double value) {
    value += 0.0;  // Minus zero becomes zero.
    std::uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ bits >> 32;
  }

  WARPCOMB_HOST_DEVICE void add(double value, double direction, std::uint64_t multiplier) {
    projection += value * direction;
    hash += fold(value) * multiplier;
  }

  double projection;
  std::uint64_t hash;
};

template <class T>
struct TakeFingerprint {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t i, std::uint64_t /*j*/, Tally&) const {
    Fingerprint print{};
    if (rows.offsets == nullptr) {
      for (std::uint32_t j = 0; j < rows.columns; ++j)
        print.add(rows.at(i, j), directions[j], multipliers[j]);
    } else {
      for (std::int64_t at = rows.offsets[i]; at < rows.offsets[i + 1]; ++at)
        print.add(rows.data[at], directions[rows.indices[at]], multipliers[rows.indices[at]]);
    }
    prints[i] = print;
  }

  Rows<T> rows;
  const double* directions;  ///< One for each column, as are the multipliers.
  const std::uint64_t* multipliers;
  Fingerprint* prints;
};

}  // namespace warpcomb::cluster
