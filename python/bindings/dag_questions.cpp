// The ways from a Python graph to a DagQuestion, and plans.
#include <array>

#include "dag.hpp"

namespace warpcomb::python {
namespace {

using namespace dag;

/// Arrays that are borrowed through the buffer protocol, which is several times as quick as DLPack.
class Buffers {
 public:
  Buffers() = default;
  Buffers(const Buffers&) = delete;
  Buffers& operator=(const Buffers&) = delete;
  ~Buffers() {
    for (Py_buffer& view : std::span(views_).first(count_)) PyBuffer_Release(&view);
  }

  /// Whether it is a plain row whose type has one of those codes. An empty one has any type.
  template <class T>
  bool take(nb::handle array, std::string_view codes, Span<const T>& to) {
    static const nb::handle ndarray =
        nb::object(nb::module_::import_("numpy").attr("ndarray")).release();
    if (!array.type().is(ndarray)) return false;
    Py_buffer& view = views_[count_];
    if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0)
      return PyErr_Clear(), false;
    const std::string_view format = view.format;
    if (view.ndim != 1 || (view.len != 0 && (view.itemsize != sizeof(T) || format.size() != 1 ||
                                             codes.find(format) == std::string_view::npos)))
      return PyBuffer_Release(&view), false;
    to = {static_cast<const T*>(view.buf), static_cast<std::size_t>(view.len) / sizeof(T)};
    ++count_;
    return true;
  }

  /// Weights may be None too, or a list of just that type of number.
  template <class T>
  bool take_weights(nb::handle values, std::size_t size, Span<const T>& to) {
    if (values.is_none()) return true;
    if (!PyList_CheckExact(values.ptr()))
      return take(values, std::is_integral_v<T> ? "lq" : "d", to) && to.size == size && size != 0;
    std::vector<T>& copy = std::get<std::array<std::vector<T>, 2>>(copies_)[lists_++ % 2];
    copy.reserve(size);
    for (const nb::handle value : nb::borrow<nb::list>(values)) {
      if (!nb::try_cast(value, copy.emplace_back(), false)) return false;
    }
    to = copy;
    return to.size == size && size != 0;
  }

 private:
  std::array<Py_buffer, 6> views_;
  std::size_t count_ = 0;
  std::tuple<std::array<std::vector<std::int64_t>, 2>, std::array<std::vector<double>, 2>> copies_;
  std::size_t lists_ = 0;
};

/// Nothing unless the arrays are just as the library takes them. The package converts the others.
std::optional<DagQuestion> read_plainly(std::size_t nodes, nb::handle sources, nb::handle targets,
                                        nb::handle offsets, const Plan* plan,
                                        nb::handle node_weights, nb::handle edge_weights) {
  const auto buffers = std::make_shared<Buffers>();
  DagQuestion q{.edges = {nodes}, .is_plain = true, .owner = buffers};
  if (!buffers->take(sources, "iI", q.edges.sources) ||
      !buffers->take(targets, "iI", q.edges.targets) ||
      !buffers->take(offsets, "iI", q.edges.offsets))
    return std::nullopt;
  if (plan != nullptr) q.plan = *plan;
  const auto weigh = [&]<class T>(T) {
    Weights<T>& weights = q.weights.emplace<Weights<T>>();
    return buffers->take_weights(node_weights, nodes, weights.nodes) &&
           buffers->take_weights(edge_weights, q.edges.targets.size, weights.edges);
  };
  if (!weigh(std::int64_t{}) && !weigh(double{})) return std::nullopt;
  return q;
}

/// `arrays` are the sources, targets and offsets, and the weights of nodes and edges. Even empty
/// weights have the type.
void read_arrays(DagQuestion* self, std::size_t nodes, const std::vector<In>& arrays,
                 const Plan* plan, bool in_plan_order, std::string_view method) {
  const auto ids = [&](std::size_t i) { return span_of<const Node>(arrays.at(i)); };
  DagQuestion q{.edges = {nodes, ids(0), ids(1), ids(2)},
                .method = parse_method(method),
                .owner = std::make_shared<std::vector<In>>(arrays)};
  if (plan != nullptr) q.plan = *plan;
  const auto weigh = [&]<class T>(T) {
    q.weights =
        Weights<T>{span_of<const T>(arrays.at(3)), span_of<const T>(arrays.at(4)), in_plan_order};
  };
  arrays.at(3).dtype() == nb::dtype<double>() ? weigh(double{}) : weigh(std::int64_t{});
  new (self) DagQuestion(std::move(q));
}

}  // namespace

nb::list named(std::span<const Node> nodes, nb::handle names) {
  auto list = nb::steal<nb::list>(PyList_New(std::ssize(nodes)));
  if (!list.is_valid()) throw nb::python_error();
  // A list of names is read directly, which is quicker than the protocol of sequences.
  const Py_ssize_t listed = PyList_CheckExact(names.ptr()) ? NB_LIST_GET_SIZE(names.ptr()) : 0;
  for (Py_ssize_t i = 0; const Node v : nodes) {
    PyObject* item = nullptr;
    if (v < listed) {
      item = NB_LIST_GET_ITEM(names.ptr(), v);
      Py_INCREF(item);
    } else {
      item = names.is_none() ? PyLong_FromUnsignedLong(v) : PySequence_GetItem(names.ptr(), v);
      if (item == nullptr) throw nb::python_error();
    }
    NB_LIST_SET_ITEM(list.ptr(), i++, item);
  }
  return list;
}

void bind_dag_questions(nb::module_& module) {
  const auto any = nb::arg().none();
  nb::class_<DagQuestion>(module, "DagQuestion")
      .def("__init__", read_arrays, nb::arg(), nb::arg(), any, nb::arg(), nb::arg())
      .def(
          "set_route",
          [](DagQuestion& self, std::optional<Node> from, std::optional<Node> to, bool shortest,
             bool skips_isolated) { self.route = {from, to, shortest, skips_isolated}; },
          any, any, nb::arg(), nb::arg())
      .def("has_floats", [](const DagQuestion& self) { return self.weights.index() == 1; });
  module.def("dag_plain", read_plainly, nb::arg(), nb::arg(), nb::arg(), nb::arg(), any, any, any);
  nb::class_<Plan>(module, "DagPlan")
      .def("__init__",
           [](Plan* self, Context& context, const DagQuestion& question) {
             new (self) Plan(without_gil([&] { return Plan(context, question.edges); }));
           })
      .def("levels", &Plan::levels)
      .def("order", [](const Plan& self, bool of_edges) {
        return bytes_of(of_edges ? self.edge_order() : self.node_order());
      });
}

}  // namespace warpcomb::python
