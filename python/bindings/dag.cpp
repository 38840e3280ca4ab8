// Paths, schedules, sweeps and risk, for warpcomb.dag.
#include "dag.hpp"

#include "warpcomb/dag_explain.hpp"

namespace warpcomb::python {
namespace {

using namespace dag;

using Question = DagQuestion;

/// Its length, its nodes, and its starts followed by its finishes.
template <class T>
nb::tuple unpack(const Path<T>& path, nb::handle names) {
  const std::size_t size = path.visits.size();
  std::vector<Node> nodes(size);
  std::vector<T> times(2 * size);
  for (std::size_t i = 0; i < size; ++i) {
    nodes[i] = path.visits[i].node;
    times[i] = path.visits[i].start;
    times[size + i] = path.visits[i].finish;
  }
  return nb::make_tuple(path.length, named(nodes, names), bytes_of(times));
}

void bind_weighted(nb::module_& module) {
  const auto find_paths = [](Context& context, const Question& q, std::size_t count,
                             nb::handle names) {
    const auto find = [&]<class T>(const Weights<T>& weights) {
      const auto call = [&] {
        return best_paths(context, q.graph(), weights, q.route, count, q.method);
      };
      nb::list paths;
      for (const Path<T>& path : count == 1 ? q.run(call) : without_gil(call))
        paths.append(unpack(path, names));
      return paths;
    };
    return std::visit(find, q.weights);
  };
  module.def("dag_paths", find_paths, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  def_without_gil(module, "dag_distances", [](Context& context, const Question& q, const Out& out) {
    std::visit(
        [&]<class T>(const Weights<T>& weights) {
          distances(context, q.graph(), weights, q.route, span_of<T>(out), q.method);
        },
        q.weights);
  });
  def_without_gil(module, "dag_lengths", [](Context& context, const Question& q, const Out& out) {
    std::visit(
        [&]<class T>(const Weights<T>& weights) {
          if (q.plan) lengths(context, *q.plan, weights, span_of<T>(out));
        },
        q.weights);
  });
  module.def("dag_schedule", [](Context& context, const Question& q, const Out& out) {
    return std::visit(
        [&]<class T>(const Weights<T>& weights) {
          const auto row = [&](std::size_t i) {
            return Span<T>(static_cast<T*>(out.data()) + i * out.shape(1), out.shape(1),
                           device_of(out));
          };
          return nb::cast(q.run([&] {
            return schedule<T>(context, q.graph(), weights,
                               {row(0), row(1), row(2), row(3), row(4), row(5)}, q.method);
          }));
        },
        q.weights);
  });
}

void run_sweep(Context& context, const Question& q, const In& values, const In& weights,
               std::string_view combine, std::string_view along, bool reverse, bool in_plan_order,
               const Out& out) {
  const auto sweep = [&]<class T>(T) {
    propagate<T>(context, q.graph(), span_of<const T>(values),
                 {parse_combine(combine), parse_along(along), reverse, span_of<const T>(weights),
                  in_plan_order},
                 span_of<T>(out), q.method);
  };
  values.dtype() == nb::dtype<std::int64_t>() ? sweep(std::int64_t{})
                                              : with_real_type(values, sweep);
}

/// `arrays` are the three estimates, the lags, the links, the distributions and the probabilities.
struct Model {
  [[nodiscard]] Estimates estimates() const {
    const auto reals = [this](std::size_t i) { return span_of<const double>(arrays.at(i)); };
    return {reals(0),
            reals(1),
            reals(2),
            reals(3),
            span_of<const Link>(arrays.at(4)),
            factors ? std::optional(Spread{factors->first, factors->second}) : std::nullopt,
            Distribution{distribution},
            span_of<const Distribution>(arrays.at(5)),
            reals(6),
            correlation};
  }

  std::vector<In> arrays;
  std::optional<std::pair<double, double>> factors;
  std::uint8_t distribution;
  double correlation;
  std::uint64_t seed;
  std::uint32_t first;
};

void bind_risk(nb::module_& module) {
  nb::class_<Model>(module, "DagModel")
      .def(nb::init<std::vector<In>, std::optional<std::pair<double, double>>, std::uint8_t, double,
                    std::uint64_t, std::uint32_t>(),
           nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
  module.def("dag_distribution",
             [](std::string_view name) { return static_cast<int>(parse_distribution(name)); });
  def_without_gil(module, "dag_risk",
                  [](Context& context, const Question& q, const Model& model, const Out& lengths,
                     const Out& criticality) {
                    risk(context, q.graph(), model.estimates(), model.seed,
                         span_of<double>(lengths), span_of<double>(criticality), q.method,
                         model.first);
                  });
  def_without_gil(module, "dag_sensitivity",
                  [](Context& context, const Model& model, const In& lengths, const In& criticality,
                     const Out& out) {
                    sensitivity(context, model.estimates(), model.seed,
                                span_of<const double>(lengths), span_of<const double>(criticality),
                                span_of<double>(out), model.first);
                  });
}

Tasks tasks_of(const In& durations, const In& lags, const In& links) {
  const auto view = []<class T>(Span<const T> all) { return std::span(all.data, all.size); };
  return {view(span_of<const double>(durations)), view(span_of<const double>(lags)),
          view(span_of<const Link>(links))};
}

void bind_explain(nb::module_& module) {
  module.def("dag_explain", [](Context& context, const Question& q, const In& durations,
                               const In& lags, const In& links) {
    const Explanation found = without_gil(
        [&] { return explain(context, q.edges, tasks_of(durations, lags, links), q.method); });
    return nb::make_tuple(found.work, unpack(found.path, nb::none()), bytes_of(found.savings));
  });
  module.def("dag_assign", [](Context& context, const Question& q, const In& durations,
                              const In& lags, const In& links, std::uint32_t workers) {
    const Assignment found = without_gil([&] {
      return list_schedule(context, q.edges, tasks_of(durations, lags, links), workers, q.method);
    });
    return nb::make_tuple(found.finish, bytes_of(found.starts), bytes_of(found.workers));
  });
}

}  // namespace

void bind_dag(nb::module_& module) {
  const nb::object cycle =
      nb::steal(PyErr_NewException("warpcomb._core.DagCycle", PyExc_ValueError, nullptr));
  module.attr("DagCycle") = cycle;
  const auto translate = [](const std::exception_ptr& thrown, void* type) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Cycle& found) {
      PyErr_SetObject(static_cast<PyObject*>(type), nb::cast(found.nodes()).ptr());
    }
  };
  nb::register_exception_translator(translate, cycle.ptr());
  for (const auto bind :
       {bind_dag_questions, bind_dag_files, bind_dag_reach, bind_weighted, bind_risk, bind_explain})
    bind(module);
  def_without_gil(module, "dag_propagate", run_sweep);
  def_without_gil(module, "dag_levels", [](Context& context, const Question& q, const Out& out) {
    levels(context, q.graph(), span_of<std::uint32_t>(out), q.method);
  });
  def_without_gil(module, "dag_count", [](Context& context, const Question& q) {
    const PathCount count = count_paths(context, q.graph(), q.route, q.method);
    return std::pair(count.exact, count.log10);
  });
}

}  // namespace warpcomb::python
