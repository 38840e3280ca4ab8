// A square factor of the samples' scatter matrix, as accurate as their own SVD needs.
//
// Cholesky's factorisation of the Gram matrix is quick, but loses a feature that the others nearly
// explain, as they do the last column of a one-hot code. Pivoting leaves such features for last. A
// second pass over the samples then measures what remains of them once the others are subtracted,
// as in Gram-Schmidt with reorthogonalisation. If those remainders nearly explain each other in
// turn, Householder's QR takes over.
#include <algorithm>
#include <numeric>

#include "svd/pca/centred.hpp"

namespace warpcomb::svd {
namespace {

/// A pivot from a Gram matrix errs by a rounding of the diagonal entry, and one from Householder's
/// QR by a rounding of its own root. The former may be so many times worse.
constexpr double kMaxLoss = 32;
/// For samples in single precision: a pivot of this share of its diagonal entry keeps nine digits.
constexpr double kLeastSinglePivot = 1e-6;
/// The share of a feature's sum of squares below which its remainder is rounding, and below which
/// a rounding of that remainder is.
constexpr double kNoiseShare = 256 * kEpsilon<double> * kEpsilon<double>;
constexpr double kSlightShare = kNoiseShare / kEpsilon<double>;

/// The rows of a pivoted Cholesky factor, with the columns in the pivots' order.
struct Pivoted {
  /// Of the upper triangle of `gram`. It stops at pivots below `least` times the diagonal entry.
  Pivoted(Dense<double>& host, const Strided<double>& gram, double least)
      : r(host.make(gram.rows, gram.rows)) {
    const std::uint64_t n = gram.rows;
    std::vector<double> lengths(n);
    for (std::uint64_t j = 0; j < n; ++j) {
      lengths[j] = std::sqrt(std::max(gram.get(j, j), 0.0));
      for (std::uint64_t i = 0; i <= j; ++i)
        r.set(i, j,
              lengths[i] == 0 || lengths[j] == 0 ? 0 : gram.get(i, j) / lengths[i] / lengths[j]);
    }
    rank = pivoted_cholesky_on_cpu(r, least, order);
    for (std::uint64_t j = 0; j < n; ++j) {
      for (std::uint64_t i = 0; i < n; ++i)
        r.set(i, j, i <= j && i < rank ? r.get(i, j) * lengths[order[j]] : 0);
    }
  }

  Matrix<double> r;
  std::vector<std::uint32_t> order;
  std::uint64_t rank = 0;
};

/// The second pass. It corrects the columns of `first` that were left, and returns the Gram matrix
/// of their remainders. There are `count` of them, once those of zeros are left out.
Matrix<double> measure_remainders(Dense<double>& host, Centred& x, const Pivoted& first,
                                  std::uint64_t count) {
  Dense<double>& dense = x.samples().dense();
  const std::uint64_t rank = first.rank;
  const Strided<double> triangle = first.r.block(0, 0, rank, rank);
  const Strided<double> beside = first.r.block(0, rank, rank, count);
  const Matrix<double> shares = host.copy_of(beside.read_only(), rank, count);
  host.divide(Side::left, triangle, shares);
  std::vector<double> weights(x.columns * count);
  for (std::uint64_t j = 0; j < count; ++j) {
    for (std::uint64_t i = 0; i < rank; ++i)
      weights[j * x.columns + first.order[i]] = -shares.get(i, j);
    weights[j * x.columns + first.order[rank + j]] = 1;
  }
  const Matrix<double> placed = dense.place(weights, x.columns);
  const Matrix<double> own = dense.make(count, count);
  const Matrix<double> across = dense.make(x.columns, count);
  dense.fill(own, 0, 0);
  dense.fill(across, 0, 0);
  x.for_each_tile([&](std::uint64_t, const Strided<double>& tile) {
    const Matrix<double> remainders = dense.product(tile, placed);
    dense.gram(remainders, own, 1);
    dense.multiply(tile.adjoint(), remainders, across, 1);
  });

  const Matrix<double> along = host.copy_of(host.place(dense.fetch(across), x.columns).read_only(),
                                            rank, count, {.rows = first.order});
  host.divide(Side::left, triangle.adjoint(), along);
  for (std::uint64_t j = 0; j < count; ++j)
    std::transform(beside.address(0, j), beside.address(rank, j), along.address(0, j),
                   beside.address(0, j), std::plus{});
  const Matrix<double> gram = host.place(dense.fetch(own), count);
  host.multiply(along.adjoint(), host.copy_of(along.read_only(), rank, count, {.factor = -1}), gram,
                1);
  return gram;
}

/// Completes `first` with the factor of the remainders. False if that would lose digits.
bool add_remainders(Dense<double>& host, Centred& x, Pivoted& first) {
  const std::vector<double>& squares = x.features().squares;
  const std::uint64_t rank = first.rank;
  const auto reorder = [&](std::span<const std::uint32_t> places) {
    const Strided<double> beside = first.r.block(0, rank, rank, places.size());
    host.copy(
        host.copy_of(beside.read_only(), rank, places.size(), {.columns = places}).read_only(),
        beside, {});
    const std::vector<std::uint32_t> former = first.order;
    for (std::size_t j = 0; j < places.size(); ++j)
      first.order[rank + j] = former[rank + places[j]];
  };
  std::vector<std::uint32_t> places(x.columns - rank);
  std::iota(places.begin(), places.end(), 0);
  const std::uint64_t count =
      places.size() - std::ranges::stable_partition(places, [&](std::uint32_t j) {
                        return squares[first.order[rank + j]] != 0;
                      }).size();
  if (count == 0 || rank == 0) return true;
  reorder(places);

  const Matrix<double> gram = measure_remainders(host, x, first, count);
  std::vector<double> shares(count);
  for (std::uint64_t j = 0; j < count; ++j) {
    shares[j] = gram.get(j, j) / squares[first.order[rank + j]];
    if (shares[j] <= kNoiseShare) gram.set(j, j, 0);
  }
  const Pivoted second(host, gram, 64 * kEpsilon<double>);
  reorder(second.order);
  for (std::uint64_t j = 0; j < count; ++j) {
    const double share = shares[second.order[j]];
    const double pivot = square(second.r.get(j, j)) / squares[first.order[rank + j]];
    if (share > kSlightShare / 64 && pivot < square(share / kMaxLoss)) return false;
  }
  host.copy(second.r.read_only(), first.r.block(rank, rank, count, count), {});
  first.rank += second.rank;
  return true;
}

/// The factor so far is stacked on each tile in turn, and reduced with it.
std::vector<double> by_householder_tiles(Centred& x) {
  Dense<double>& dense = x.samples().dense();
  const std::uint64_t n = x.columns;
  std::vector<double> scale;
  std::vector<double> unscale;
  for (const double squares : x.features().squares) {
    unscale.push_back(squares == 0 ? 1 : std::ldexp(1.0, std::ilogb(squares) / 2));
    scale.push_back(1 / unscale.back());
  }
  const Matrix<double> factor = dense.make(n, n);
  dense.fill(factor, 0, 0);
  x.for_each_tile([&](std::uint64_t, const Strided<double>& tile) {
    const Matrix<double> stack = dense.make(n + tile.rows, n);
    dense.copy(factor.read_only(), stack.block(0, 0, n, n), {});
    dense.copy(tile.read_only(), stack.block(n, 0, tile.rows, n), {.scale = scale});
    dense.reduce_rows(stack, factor);
  });
  dense.copy(factor.read_only(), factor, {.scale = unscale});
  return dense.fetch(factor);
}

}  // namespace

ScatterFactor factor_scatter(Context::State& context, Centred& x, const std::vector<double>& gram) {
  const std::uint64_t n = x.columns;
  const auto engine = cpu_engine<double>(context);
  const auto host = engine->dense();
  Pivoted factor(*host, host->place(gram, n),
                 x.samples().is_single ? kLeastSinglePivot : 1 / square(kMaxLoss));
  const std::uint64_t first_rank = factor.rank;
  if (!add_remainders(*host, x, factor)) return {by_householder_tiles(x), n, false};
  std::vector<double> values(n * n);
  for (std::uint64_t j = 0; j < n; ++j)
    std::copy_n(factor.r.address(0, j), n, &values[factor.order[j] * n]);
  return {values, factor.rank, factor.rank == first_rank};
}

}  // namespace warpcomb::svd
