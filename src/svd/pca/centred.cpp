#include "svd/pca/centred.hpp"

#include <algorithm>

namespace warpcomb::svd {
namespace {

/// 1, unless a sum of squares of numbers so large could leave the range of doubles.
double scale_for(double largest) {
  constexpr int kMaxExponent = 200;
  const int exponent = largest == 0 ? 0 : std::ilogb(largest);
  return std::abs(exponent) <= kMaxExponent ? 1
                                            : std::ldexp(1.0, -std::clamp(exponent, -1000, 1000));
}

/// Measures again, if any feature needs a scale.
std::vector<Moments> scaled_moments(Samples& samples, Standardisation& how,
                                    const std::vector<double>& sizes) {
  std::vector<Moments> all = samples.moments(how);
  if (!std::ranges::all_of(all, [](const Moments& m) { return std::isfinite(m.squares); }))
    samples.check_finite();
  for (std::size_t j = 0; j < all.size(); ++j) {
    how.scale[j] = scale_for(std::max(all[j].largest, sizes.empty() ? 0 : std::abs(sizes[j])));
    if (how.scale[j] != 1) how.shift[j] = 0;
  }
  return std::ranges::count(how.scale, 1) == std::ssize(all) ? all : samples.moments(how);
}

}  // namespace

/// The sums are taken about a guess at the mean. If that is far off for the feature's spread, their
/// difference cancels, and they are taken again about the mean that they gave.
Features measure_features(Samples& samples) {
  constexpr double kMaxCancellation = 256;
  constexpr int kMaxPasses = 3;
  const std::size_t n = samples.columns;
  const auto count = static_cast<double>(samples.rows);
  Standardisation how{std::vector<double>(n, 1), samples.guess_means()};
  std::vector<Moments> all = scaled_moments(samples, how, {});
  Features features{how.scale, how.shift, how.shift, how.shift};
  for (int pass = 1;; ++pass) {
    bool cancels = false;
    for (std::size_t j = 0; j < n; ++j) {
      const double gap = all[j].sum / count;
      features.mean[j] = how.shift[j] + gap;
      features.residue[j] = gap - (features.mean[j] - how.shift[j]);
      features.squares[j] = std::max(0.0, all[j].squares - gap * all[j].sum);
      cancels |= all[j].squares > kMaxCancellation * features.squares[j] &&
                 features.mean[j] != how.shift[j];
    }
    if (!cancels || pass == kMaxPasses) return features;
    how.shift = features.mean;
    all = samples.moments(how);
  }
}

Features measure_factor(Samples& factor, const std::vector<double>& sizes) {
  const std::vector<double> zeros(factor.columns);
  Standardisation how{std::vector<double>(factor.columns, 1), zeros};
  Features features{{}, zeros, zeros, {}};
  for (const Moments& each : scaled_moments(factor, how, sizes))
    features.squares.push_back(each.squares);
  features.scale = how.scale;
  return features;
}

Centred::Centred(Samples& samples, const Features& features, bool may_transpose)
    : is_transposed(may_transpose && samples.rows < samples.columns),
      rows(is_transposed ? samples.columns : samples.rows),
      columns(is_transposed ? samples.rows : samples.columns),
      samples_(samples),
      dense_(samples.dense()),
      features_(features) {
  set_weights(std::vector<double>(samples.columns, 1));
}

void Centred::set_weights(std::vector<double> weights) {
  weights_ = std::move(weights);
  second_shift_.resize(weights_.size());
  bool matters = false;
  for (std::size_t j = 0; j < weights_.size(); ++j) {
    const double squares = features_.squares[j];
    second_shift_[j] = features_.residue[j] * weights_[j];
    matters |=
        (weights_[j] != 1 && squares != 0) ||
        square(features_.residue[j] / (4 * kEpsilon<double>)) * static_cast<double>(samples_.rows) >
            squares;
  }
  if (!matters) second_shift_.clear();
}

void Centred::read(std::uint64_t first, const Strided<double>& to) {
  const Strided<double> block = is_transposed ? to.adjoint() : to;
  const std::uint64_t column = is_transposed ? first : 0;
  const auto part = [&](const std::vector<double>& list) {
    return std::span(list).subspan(column, block.columns);
  };
  samples_.read(is_transposed ? 0 : first, column, block,
                {.scale = part(features_.scale), .shift = part(features_.mean)});
  if (!second_shift_.empty())
    dense_.copy(block.read_only(), block, {.scale = part(weights_), .shift = part(second_shift_)});
}

void Centred::for_each_tile(const std::function<void(std::uint64_t, const Strided<double>&)>& use) {
  const std::uint64_t step = ceil_div(rows, ceil_div(rows, samples_.tile_lines(columns)));
  const Matrix<double> room =
      is_transposed ? samples_.make_tile(columns, step) : samples_.make_tile(step, columns);
  for (std::uint64_t first = 0; first < rows; first += step) {
    const Strided<double> tile = (is_transposed ? room.adjoint() : room.view())
                                     .block(0, 0, std::min(step, rows - first), columns);
    dense_.poll();
    read(first, tile);
    use(first, tile);
  }
}

Matrix<double> Centred::whole() {
  const Matrix<double> all = dense_.make(rows, columns);
  read(0, all);
  return all;
}

// As read() does, it leaves out the second step if that changes nothing that matters.
FeatureFrame Centred::frame() const {
  const bool has_second = !second_shift_.empty();
  return {features_.scale.data(), features_.mean.data(), (has_second ? weights_ : ones_).data(),
          (has_second ? second_shift_ : zeros_).data()};
}

bool Centred::suits_single() const {
  return samples_.is_single && samples_.suits_panels(true) &&
         std::ranges::all_of(features_.squares, [&](double squares) {
           return squares == 0 || (squares > 1e-20 * static_cast<double>(rows) && squares < 1e36);
         });
}

Matrix<double> Centred::gram(bool in_single) {
  if (samples_.suits_panels(in_single)) return samples_.gram(frame(), in_single);
  const Matrix<double> sum = dense_.make(columns, columns);
  dense_.fill(sum, 0, 0);
  for_each_tile([&](std::uint64_t, const Strided<double>& tile) { dense_.gram(tile, sum, 1); });
  return sum;
}

Matrix<double> Centred::times(const Strided<double>& v) {
  if (samples_.is_sparse) return times_sparse(is_transposed, v);
  const Matrix<double> result = dense_.make(rows, v.columns);
  for_each_tile([&](std::uint64_t first, const Strided<double>& tile) {
    dense_.multiply(tile, v, result.block(first, 0, tile.rows, v.columns), 0);
  });
  return result;
}

Matrix<double> Centred::gram_times(const Strided<double>& v) {
  if (samples_.is_sparse) return times_sparse(!is_transposed, times_sparse(is_transposed, v));
  if (dense_.memory.device() == Bytes::kHost)
    return samples_.multiply_gram(frame(), is_transposed, v);
  const Matrix<double> result = dense_.make(columns, v.columns);
  for_each_tile([&](std::uint64_t first, const Strided<double>& tile) {
    dense_.multiply(tile.adjoint(), dense_.product(tile, v), result, first == 0 ? 0 : 1);
  });
  return result;
}

/// Centring is implicit: it is a product with I - 1 1^T / samples, on the samples' side.
Matrix<double> Centred::times_sparse(bool transposes, const Strided<double>& v) {
  std::vector<double> factors(weights_.size());
  std::ranges::transform(weights_, features_.scale, factors.begin(), std::multiplies{});
  const auto weigh = [&](const Strided<double>& m) {
    if (std::ranges::any_of(factors, [](double factor) { return factor != 1; }))
      dense_.copy(m.adjoint().read_only(), m.adjoint(), {.scale = factors});
  };
  const auto centre = [&](const Strided<double>& m) {
    const Matrix<double> shares = dense_.make(m.rows, 1);
    dense_.fill(shares, 1 / static_cast<double>(m.rows), 1 / static_cast<double>(m.rows));
    const std::vector<double> means = dense_.fetch(dense_.product(m.adjoint(), shares));
    dense_.copy(m.read_only(), m, {.shift = means});
  };
  const Matrix<double> in = dense_.copy_of(v.read_only(), v.rows, v.columns);
  transposes ? centre(in) : weigh(in);
  const Matrix<double> out = samples_.multiply_sparse(transposes, in);
  transposes ? weigh(out) : centre(out);
  return out;
}

std::vector<double> Centred::magnitudes() const {
  const double count = samples_.is_sparse ? static_cast<double>(samples_.rows) : 0;
  std::vector<double> sums(weights_.size());
  for (std::size_t j = 0; j < sums.size(); ++j)
    sums[j] = features_.squares[j] * square(weights_[j]) +
              count * square(features_.mean[j] * weights_[j]);
  return sums;
}

}  // namespace warpcomb::svd
