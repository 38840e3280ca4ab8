// What the bindings of warpcomb.dag share.
#pragma once

#include <variant>

#include "bindings.hpp"
#include "warpcomb/dag.hpp"

namespace warpcomb::python {

/// All that a call is given besides its own arguments.
struct DagQuestion {
  [[nodiscard]] dag::GraphOrPlan graph() const {
    return plan ? dag::GraphOrPlan(*plan) : dag::GraphOrPlan(edges);
  }

  /// Letting go of the GIL would cost a tiny graph's call more than its work does.
  template <class Call>
  auto run(const Call& call) const {
    constexpr std::size_t kMaxItemsUnderGil = 200;
    return edges.nodes + edges.targets.size <= kMaxItemsUnderGil && is_plain && !plan
               ? call()
               : without_gil(call);
  }

  dag::Graph edges{};
  std::optional<dag::Plan> plan{};
  std::variant<dag::Weights<std::int64_t>, dag::Weights<double>> weights{};
  dag::Route route{};
  dag::Method method{};
  bool is_plain = false;          ///< It was read straight from a Graph.
  std::shared_ptr<void> owner{};  ///< Of the arrays.
};

/// A list of the nodes' names, or of their numbers if `names` is None.
nb::list named(std::span<const dag::Node> nodes, nb::handle names);

void bind_dag_files(nb::module_& module);
void bind_dag_questions(nb::module_& module);
void bind_dag_reach(nb::module_& module);

}  // namespace warpcomb::python
