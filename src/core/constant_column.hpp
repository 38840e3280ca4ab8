// The one rule, for PCA and for clustering, by which a column counts as constant.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>

namespace warpcomb {

/// Whether a column of T varies by no more than rounding could have made it.
///
/// scikit-learn's StandardScaler allows an epsilon of float64 for each row. So does this, from 16,
/// which covers a round trip through 15 decimal digits, to 128: a larger bound would drop the
/// milliseconds of timestamps. Float32 has no digits to spare: it gets 2 of its own epsilons, the
/// error of a sum of a hundred shares. Where that would hide whole steps, as those of dates, it
/// gets half of one, the error of a sum of ten.
template <class T>
bool is_constant_column(double mean, double deviation, std::size_t rows) {
  const auto epsilons = static_cast<double>(std::clamp<std::size_t>(rows, 16, 128));
  constexpr double kBelowWholeSteps = 0.25;
  const double size = std::abs(mean);
  const double own = std::numeric_limits<T>::epsilon() * size;
  return deviation <= std::max({epsilons * std::numeric_limits<double>::epsilon() * size,
                                std::min(2 * own, kBelowWholeSteps), own / 2});
}

}  // namespace warpcomb
