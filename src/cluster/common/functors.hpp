// The light work, written once for the CPU and the GPU. An engine calls a step for each row i and
// column j, with that column's Tally, and merges the tallies in a fixed order.
#pragma once

#include <variant>

#include "cluster/common/moves.hpp"
#include "cluster/common/nearest.hpp"
#include "cluster/common/survey.hpp"

namespace warpcomb::cluster {

template <class T>
struct FindSelves {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t i, std::uint64_t /*j*/, Tally&) const {
    selves[i] = static_cast<T>(squared_length(rows, i, mean, scale) + constant);
  }

  Rows<T> rows;
  const double* mean;
  const double* scale;
  double constant;
  T* selves;
};

/// For prototype k = j % c and its partner l = (k + j / c) % c: the sum of k's coefficients, and
/// their sum with the anchors' products for l, if there are any.
template <class T>
struct AddSpreads {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t i, std::uint64_t j, Tally& tally) const {
    const std::uint32_t c = coefficients.columns;
    const auto k = static_cast<std::uint32_t>(j < c ? j : j % c);
    const double coefficient = coefficients.at(i, k);
    if (coefficient == 0) return;
    tally.sums[0] += coefficient;
    if (products != nullptr)
      tally.sums[1] += coefficient * products[i * c + (j < c ? k : (k + j / c) % c)];
  }

  Rows<T> coefficients;
  const double* products;
};

/// For cluster j / columns and column j % columns: the sums of the coefficients times x - shift,
/// and of the coefficients alone.
template <class T>
struct AddMeans {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t i, std::uint64_t j, Tally& tally) const {
    const auto k = static_cast<std::uint32_t>(j) / rows.columns;
    const std::uint64_t column = j - k * rows.columns;
    const double coefficient = coefficients.at(i, k);
    if (coefficient == 0) return;
    tally.sums[0] += coefficient * (rows.at(i, column) - shift[column]);
    tally.sums[1] += coefficient;
  }

  Rows<T> rows;
  Rows<T> coefficients;
  const double* shift;
};

/// From a row's products to its memberships in feature space. The sums are the Totals; but if it
/// `has_former` memberships, the last is their squared change. Each output may be null.
template <class T>
struct ShareRow {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t i, std::uint64_t /*j*/, Tally& tally) const {
    const double weight = rows.weight(i);
    const auto distance = [&](std::uint32_t k) {
      return products[i * clusters + k] * inverse_totals[k] - spreads[k];
    };
    std::uint32_t nearest = 0;
    for (std::uint32_t k = 0; k < clusters; ++k) {
      if (!(std::abs(distance(k)) <= DBL_MAX) && weight != 0) tally.see(static_cast<double>(i));
      if (distance(k) < distance(nearest)) nearest = k;
    }
    const double least = std::fmax(distance(nearest), 0.0);
    const auto ratio = [&](std::uint32_t k) {
      return distance(k) > least ? least / distance(k) : 1;
    };
    double sum = 0;
    for (std::uint32_t k = 0; k < clusters; ++k) sum += to_power(ratio(k), fuzzifier);
    // u^m is u * ratio * sum^(1 - m).
    const double factor = weight * std::pow(sum, 1 - fuzzifier.m);
    if (weight != 0) tally.sums[0] += factor * least;
    if (weight != 0 && !has_former) tally.sums[2] += weight * least;
    for (std::uint32_t k = 0; k < clusters; ++k) {
      const double u = to_power(ratio(k), fuzzifier) / sum;
      const std::uint64_t at = i * clusters + k;
      if (weight != 0) tally.sums[1] += weight * u * u;
      if (weight != 0 && has_former)
        tally.sums[2] += weight * (u - memberships[at]) * (u - memberships[at]);
      if (memberships != nullptr) memberships[at] = static_cast<T>(u);
      if (squares != nullptr) squares[at] = static_cast<T>(std::fmax(distance(k), 0.0));
      if (coefficients != nullptr)
        coefficients[at] = weight == 0 ? 0 : static_cast<T>(factor * u * ratio(k));
    }
    if (labels != nullptr) labels[i] = static_cast<std::int32_t>(nearest);
  }

  Rows<T> rows;
  const double* products = nullptr;
  T* memberships = nullptr;
  std::int32_t* labels = nullptr;
  T* squares = nullptr;
  T* coefficients = nullptr;
  bool has_former = false;
  std::uint32_t clusters = 0;
  const double* inverse_totals = nullptr;
  const double* spreads = nullptr;
  Fuzzifier<double> fuzzifier{};
};

/// From prototypes to their classes. Labels change in place. Each output may be null.
template <class T>
struct GroupByClass {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t i, std::uint64_t /*j*/, Tally&) const {
    if (labels != nullptr) labels[i] = owners[labels[i]];
    if (memberships == nullptr) return;
    T* out = memberships + i * classes;
    for (std::uint32_t k = 0; k < classes; ++k) out[k] = 0;
    for (std::uint32_t k = 0; k < shares.columns; ++k)
      out[owners[k]] = std::fmax(out[owners[k]], shares.at(i, k));
    T sum = 0;
    for (std::uint32_t k = 0; k < classes; ++k) sum += out[k];
    for (std::uint32_t k = 0; k < classes; ++k) out[k] /= sum;
  }

  Rows<T> shares;
  const std::int32_t* owners;
  std::uint32_t classes;
  T* memberships;
  std::int32_t* labels;
};

/// Far from all the centres, the Gaussian's distances round to the same value. This gives the
/// nearest centre's membership the last bits that make it the largest.
template <class T>
struct FavourNearest {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t i, std::uint64_t /*j*/, Tally&) const {
    T* own = memberships + i * clusters;
    const auto nearest = static_cast<std::uint32_t>(labels[i]);
    if (own[nearest] * clusters > T{1.001}) return;
    T rival = 0;
    for (std::uint32_t k = 0; k < clusters; ++k) {
      if (k < nearest ? own[k] >= own[nearest] : own[k] > own[nearest])
        rival = std::fmax(rival, own[k]);
    }
    if (rival != 0) own[nearest] = rival * static_cast<T>(1 + 4 * kEpsilon<T>);
  }

  T* memberships;
  const std::int32_t* labels;
  std::uint32_t clusters;
};

/// Keeps each row's `count` largest shares, by insertion. Of equal ones, the first comes first.
template <class T>
struct KeepTop {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t i, std::uint64_t /*j*/, Tally&) const {
    T* values = memberships + i * count;
    std::int32_t* groups = top + i * count;
    T least = -1;
    for (std::uint32_t k = 0; k < shares.columns; ++k) {
      const T share = shares.at(i, k);
      if (share <= least) continue;
      std::uint32_t at = k < count ? k : count - 1;
      for (; at != 0 && values[at - 1] < share; --at) {
        values[at] = values[at - 1];
        groups[at] = groups[at - 1];
      }
      values[at] = share;
      groups[at] = static_cast<std::int32_t>(k);
      if (k + 1 >= count) least = values[count - 1];
    }
  }

  Rows<T> shares;
  std::uint32_t count;
  T* memberships;
  std::int32_t* top;
};

/// From squared distances in the frame to true ones.
template <class T>
struct TakeRoot {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t i, std::uint64_t /*j*/, Tally&) const {
    values[i] = static_cast<T>(std::sqrt(values[i]) * unit);
  }

  T* values;
  double unit;
};

struct ReadMasses {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t /*i*/, std::uint64_t k, Tally& tally) const {
    tally.sums[0] += sums[(k + 1) * width - 1];
  }

  const double* sums;
  std::uint64_t width;
};

struct AddSums {
  WARPCOMB_HOST_DEVICE void operator()(std::uint64_t i, std::uint64_t /*j*/, Tally&) const {
    to[i] += from[i];
  }

  const double* from;
  double* to;
};

template <class T>
using Step = std::variant<FindUnusable<T>, AddMoments<T>, DrawRow<T>, Gather<T>, FindSelves<T>,
                          AddSpreads<T>, AddMeans<T>, ShareRow<T>, GroupByClass<T>, FindNearest<T>,
                          Interpolate<T>, Widen<T>, TakeFingerprint<T>, FavourNearest<T>,
                          KeepTop<T>, TakeRoot<T>, TakeGradient<T>, DotHistory, Precondition,
                          Extrapolate<T>, MoveCentres<T>, ReadMasses, AddSums>;

}  // namespace warpcomb::cluster
