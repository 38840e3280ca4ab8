// Which nodes reach which, for warpcomb.dag.
#include "warpcomb/dag_reach.hpp"

#include "dag.hpp"

namespace warpcomb::python {
namespace {

using namespace dag;
using Nodes = nb::ndarray<const Node, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

enum class Kin { ancestors, descendants, common, lowest };

std::span<const Node> view(const Nodes& nodes) { return {nodes.data(), nodes.size()}; }

std::vector<Node> find_kin(Context& context, GraphOrPlan graph, std::span<const Node> nodes,
                           int kin, Method method) {
  switch (Kin{kin}) {
    case Kin::ancestors:
      return ancestors(context, graph, nodes, method);
    case Kin::descendants:
      return descendants(context, graph, nodes, method);
    case Kin::common:
      return common_ancestors(context, graph, nodes, method);
    default:
      return lowest_common_ancestors(context, graph, nodes, method);
  }
}

nb::dict list_closure(Context& context, const DagQuestion& q, bool of_ancestors, nb::handle names) {
  const NodeLists lists = without_gil([&] {
    return (of_ancestors ? ancestors_of_each : descendants_of_each)(context, q.graph(), q.method);
  });
  // The collector would visit the lists again and again, as they grow in number.
  const auto resume = [](const int* was_on) {
    if (*was_on != 0) PyGC_Enable();
  };
  const int was_on = PyGC_Disable();
  const std::unique_ptr<const int, decltype(resume)> pause(&was_on, resume);
  // Python frees a dict from its first list on, and a list from its last item back. If the last
  // list is made first, that is one run through memory, which the processor prefetches.
  std::vector<nb::object> made(lists.offsets.size() - 1);
  for (std::size_t v = made.size(); v-- != 0;)
    made[v] = named(
        {lists.nodes.data() + lists.offsets[v], lists.nodes.data() + lists.offsets[v + 1]}, names);
  nb::dict all;
  for (std::size_t v = 0; v < made.size(); ++v) all[names[v]] = std::move(made[v]);
  return all;
}

/// Each question has three runs of `nodes`, which end at its three `ends`.
void separate(Context& context, const DagQuestion& q, const std::vector<Node>& nodes,
              const std::vector<std::size_t>& ends, const Nodes& confounded, const Out& out) {
  std::vector<Separation> questions;
  const auto run = [&](std::size_t i) {
    return std::span(nodes).first(ends[i]).subspan(i == 0 ? 0 : ends[i - 1]);
  };
  for (std::size_t i = 0; i + 2 < ends.size(); i += 3)
    questions.push_back({run(i), run(i + 1), run(i + 2)});
  d_separated(context, q.graph(), questions, {static_cast<std::uint8_t*>(out.data()), out.size()},
              view(confounded), q.method);
}

}  // namespace

void bind_dag_reach(nb::module_& module) {
  const auto any = nb::arg().none();
  module.def(
      "dag_kin",
      [](Context& context, const DagQuestion& q, const std::vector<Node>& nodes, int kin,
         nb::handle names) {
        return named(q.run([&] { return find_kin(context, q.graph(), nodes, kin, q.method); }),
                     names);
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), any);
  // It keeps the GIL: the search is about as quick as the making of its list.
  module.def(
      "dag_kin_of_one",
      [](Context& context, const Plan& plan, Node node, int kin, nb::handle names) {
        return named(find_kin(context, plan, {&node, 1}, kin, {}), names);
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), any);
  module.def("dag_closure", list_closure);
  def_without_gil(module, "dag_reachable",
                  [](Context& context, const DagQuestion& q, const Nodes& sources,
                     const Nodes& targets, const Out& out) {
                    reachable(context, q.graph(), view(sources), view(targets),
                              span_of<std::uint8_t>(out), q.method);
                  });
  def_without_gil(module, "dag_reduce", [](Context& context, const DagQuestion& q, const Out& out) {
    transitive_reduction(context, q.graph(), span_of<std::uint8_t>(out), q.method);
  });
  def_without_gil(module, "dag_separated", separate);
}

}  // namespace warpcomb::python
