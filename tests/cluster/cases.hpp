#pragma once

#include "support/arrays.hpp"
#include "warpcomb/cluster.hpp"

namespace warpcomb::test {

struct Labelled {
  [[nodiscard]] std::size_t rows() const { return values.size() / columns; }
  [[nodiscard]] std::vector<double> rows_at(const std::vector<std::size_t>& chosen) const;

  std::size_t columns = 1;
  std::vector<double> values{};
  std::vector<std::int32_t> labels{};
  std::vector<double> weights{};
  bool by_columns = false;  ///< How the engine is given them.
};

/// Row i lies about centre i % clusters, with deviation 1. The centres have deviation `spread`.
Labelled make_blobs(std::size_t rows, std::size_t columns, std::size_t clusters, double spread);
Labelled make_rings(std::size_t rows);

double adjusted_rand_index(const std::vector<std::int32_t>& a, const std::vector<std::int32_t>& b);
testing::AssertionResult all_near(const std::vector<double>& got, const std::vector<double>& wanted,
                                  double bound);

struct Clustered : cluster::Fit {
  std::vector<std::int32_t> labels;
  std::vector<double> memberships;
  double assigned_objective = 0;
};

/// Fits the rows, or with `classifies` their classes, and then assigns them.
template <class T>
Clustered run_cluster(Context& context, Route route, const Labelled& data,
                      const cluster::Options& options, bool classifies = false);

class ClusterTest : public EngineTest {
 protected:
  template <class T = double>
  Clustered fit(const Labelled& data, cluster::Options options, bool classifies = false) {
    options.method = cluster::parse_method(GetParam().method);
    return run_cluster<T>(context(), GetParam().route, data, options, classifies);
  }
};

}  // namespace warpcomb::test
