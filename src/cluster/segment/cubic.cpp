#include "cluster/segment/cubic.hpp"

#include <algorithm>

namespace warpcomb::cluster {

Cubic::Cubic(const Grid& grid) : grid_(grid) {
  for (int degree = 0; degree <= BiasField::kDegree; ++degree) {
    for (int a = 0; a <= degree; ++a) {
      for (int b = 0, c = degree - a; c >= 0; ++b, --c) {
        if (a < grid.depth && b < grid.height && c < grid.width) powers_.push_back({a, b, c});
      }
    }
  }
}

std::size_t Cubic::size(int degree) const {
  return std::ranges::count_if(powers_,
                               [&](const auto& own) { return own[0] + own[1] + own[2] <= degree; });
}

std::array<double, 3> Cubic::coordinates(Site site) const {
  return {BiasField::coordinate(site.row / grid_.height, grid_.depth),
          BiasField::coordinate(site.row % grid_.height, grid_.height),
          BiasField::coordinate(site.x, grid_.width)};
}

std::vector<double> Cubic::terms_at(Site site) const {
  const auto powers_of = [](double value) {
    return std::array{1.0, value, value * value, value * value * value};
  };
  const auto [z, y, x] = coordinates(site);
  std::vector<double> terms;
  terms.reserve(size());
  for (const auto [a, b, c] : powers_)
    terms.push_back(powers_of(z)[a] * powers_of(y)[b] * powers_of(x)[c]);
  return terms;
}

std::vector<std::array<std::size_t, 2>> Cubic::near_pairs(const std::vector<Site>& sites) const {
  const std::array sizes{grid_.depth, grid_.height, grid_.width};
  std::vector<std::array<std::uint64_t, 3>> keyed;  // The cell, a random order within it, the site.
  for (std::size_t i = 0; i < sites.size(); ++i) {
    std::uint64_t cell = 0;
    for (std::size_t axis = 0; const double at : coordinates(sites[i])) {
      // A cell is at least two voxels across, or it would show no slope.
      const auto cells = static_cast<double>(std::clamp<std::int64_t>(sizes[axis++] / 2, 1, 20));
      cell = cell * 32 + static_cast<std::uint64_t>((at + 1) / 2 * cells);
    }
    keyed.push_back({cell, split_mix(i), i});
  }
  std::ranges::sort(keyed);
  std::vector<std::array<std::size_t, 2>> pairs;
  for (std::size_t at = 1; at < keyed.size(); ++at) {
    if (keyed[at - 1][0] == keyed[at][0]) pairs.push_back({keyed[at - 1][2], keyed[at][2]});
  }
  return pairs;
}

BiasField Cubic::field(const std::vector<double>& coefficients, double low, double high) const {
  BiasField field{{}, static_cast<float>(low), static_cast<float>(high)};
  for (std::size_t t = 0; const auto [a, b, c] : powers_)
    field.terms[a][b][c] = static_cast<float>(coefficients[t++]);
  return field;
}

void NormalEquations::add(const double* terms, double weight, double value) {
  const std::size_t size = rows_.size();
  for (std::size_t a = 0; a < size; ++a) {
    const double factor = weight * terms[a];
    double* __restrict row = rows_[a].data();
    for (std::size_t b = a; b < size; ++b) row[b] += factor * terms[b];
    row[size] += factor * value;
  }
}

// Gaussian elimination, which needs no pivoting as the matrix is positive definite.
std::vector<double> NormalEquations::solve() {
  const std::size_t size = rows_.size();
  double trace = 0;
  for (std::size_t a = 0; a < size; ++a) trace += rows_[a][a];
  std::vector<double> solution(size);
  if (!std::isnormal(trace)) return solution;
  for (std::size_t a = 0; a < size; ++a) rows_[a][a] += 1e-6 * trace;
  for (std::size_t pivot = 0; pivot < size; ++pivot) {
    for (std::size_t a = pivot + 1; a < size; ++a) {
      const double factor = rows_[pivot][a] / rows_[pivot][pivot];
      for (std::size_t b = a; b <= size; ++b) rows_[a][b] -= factor * rows_[pivot][b];
    }
  }
  for (std::size_t a = size; a-- > 0;) {
    double rest = rows_[a][size];
    for (std::size_t b = a + 1; b < size; ++b) rest -= rows_[a][b] * solution[b];
    solution[a] = rest / rows_[a][a];
  }
  return solution;
}

}  // namespace warpcomb::cluster
