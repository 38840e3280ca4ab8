// Clustering, for the estimators and Dask.
#include "warpcomb/cluster.hpp"

#include "bindings.hpp"
#include "warpcomb/io/models.hpp"

namespace warpcomb::python {
namespace {

using namespace cluster;

template <class T>
using HostArray = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

/// The arrays of a Points. All but the values are contiguous, and may be empty. Values of 16 bits
/// are float16, or bfloat16 that is viewed as whole numbers.
struct Table {
  In values;
  In weights;
  In diagonal;
  HostArray<std::int64_t> offsets;  ///< Of sparse rows, whose values are in one dimension.
  HostArray<std::int32_t> indices;
  std::size_t columns;
};

template <class T>
const T* data_of(const auto& array) {
  return array.size() == 0 ? nullptr : static_cast<const T*>(array.data());
}

template <class T>
Points<T> points_of(const Table& table) {
  const In& values = table.values;
  Points<T> points{.columns = table.columns,
                   .device = device_of(values),
                   .weights = data_of<T>(table.weights),
                   .diagonal = data_of<T>(table.diagonal)};
  if (table.offsets.size() != 0) {
    points.rows = table.offsets.size() - 1;
    const auto count = static_cast<std::size_t>(table.offsets.data()[points.rows]);
    if (values.size() < count || table.indices.size() < count)
      throw Error("the sparse rows have fewer entries than they say");
    points.data = static_cast<const T*>(values.data());
    points.offsets = table.offsets.data();
    points.indices = table.indices.data();
    return points;
  }
  points.rows = values.shape(0);
  points.row_stride = values.stride(0);
  points.column_stride = values.stride(1);
  if (values.itemsize() == sizeof(T)) {
    points.data = data_of<T>(values);
  } else {
    points.halves = data_of<std::uint16_t>(values);
    points.half = values.dtype() == nb::dtype<std::int16_t>() ? Half::bfloat16 : Half::float16;
  }
  return points;
}

/// Returns use(the table's Points), without the GIL.
template <class Use>
auto with_points(const Table& table, const Use& use) {
  return without_gil([&] {
    return table.values.itemsize() == sizeof(double) ? use(points_of<double>(table))
                                                     : use(points_of<float>(table));
  });
}

/// The arrays of an Assignment.
struct Results {
  template <class T>
  [[nodiscard]] Assignment<T> of(const Points<T>& /*points*/) const {
    return {span_of<std::int32_t>(labels), span_of<T>(memberships), span_of<std::int32_t>(top),
            span_of<T>(distances)};
  }

  Out labels;
  Out memberships;
  Out top;
  Out distances;
};

/// By the estimators' names for them.
void read_options(const Keywords& keywords, Options& options) {
  keywords.read("kernel", options.kernel, parse_kernel);
  keywords.read("space", options.space, parse_space);
  keywords.read("method", options.method, parse_method);
  keywords.read("fuzziness", options.fuzziness);
  keywords.read("gamma", options.gamma);
  keywords.read("standardize", options.standardize);
  keywords.read("n_init", options.restarts);
  keywords.read("max_iter", options.max_iterations);
  keywords.read("tol", options.tolerance);
  keywords.read("random_state", options.seed);
  keywords.read("n_prototypes", options.clusters);
  keywords.read("n_clusters", options.clusters);
  keywords.read("most_clusters", options.most_clusters);
  keywords.read("degree", options.degree);
  keywords.read("coef0", options.constant);
  keywords.read("n_landmarks", options.landmarks);
}

void set_start(Options& options, const HostArray<double>& centres,
               const HostArray<std::int32_t>& labels) {
  options.start_centres.assign(centres.data(), centres.data() + centres.size());
  options.start_labels.assign(labels.data(), labels.data() + labels.size());
}

nb::dict to_dict(const Quality& quality) {
  nb::dict dict;
  dict["clusters"] = quality.clusters;
  dict["fuzziness"] = quality.fuzziness;
  dict["iterations"] = quality.iterations;
  dict["converged"] = quality.converged;
  dict["collapsed"] = quality.collapsed;
  dict["objective"] = quality.objective;
  dict["partition_coefficient"] = quality.partition_coefficient;
  dict["inertia"] = quality.inertia;
  dict["xie_beni"] = quality.xie_beni;
  dict["silhouette"] = quality.silhouette;
  return dict;
}

nb::tuple to_tuple(Fit fitted) {
  nb::list compared;
  for (const Quality& quality : fitted.compared) compared.append(to_dict(quality));
  return nb::make_tuple(std::move(fitted.model), to_dict(fitted.quality), compared, fitted.masses);
}

void bind_shards(nb::module_& module) {
  module.def("cluster_fit_shards",
             [](Context& context, const std::vector<std::size_t>& rows, std::size_t columns,
                bool is_single, bool has_weights, const nb::callable& ask, const Options& options) {
               const auto relay = [&](const std::vector<Message>& requests) {
                 const nb::gil_scoped_acquire gil;
                 nb::list list;
                 for (const Message& request : requests) list.append(bytes_of(request));
                 return strings_of(nb::cast<std::vector<nb::bytes>>(ask(list)));
               };
               const Shards shards{rows, columns, has_weights, relay};
               return to_tuple(without_gil([&] {
                 return is_single ? fit<float>(context, shards, options)
                                  : fit<double>(context, shards, options);
               }));
             });
  module.def("cluster_answer", [](Context& context, const Table& table, const nb::bytes& request) {
    const Message message(request.c_str(), request.size());
    return bytes_of(
        with_points(table, [&](const auto& points) { return answer(context, points, message); }));
  });
}

void bind_model(nb::module_& module) {
  nb::class_<Model>(module, "ClusterModel")
      .def(nb::init<>())
      .def_ro("gamma", &Model::gamma)
      .def_ro("fuzziness", &Model::fuzziness)
      .def_ro("degree", &Model::degree)
      .def_ro("constant", &Model::constant)
      .def_ro("scale", &Model::scale)
      .def("kernel", [](const Model& self) { return name_of(self.kernel); })
      .def("in_feature_space", &Model::in_feature_space)
      .def("columns", &Model::columns)
      .def_ro("owners", &Model::owners)
      .def("groups", &Model::groups)
      .def("centres", [](const Model& self) { return bytes_of(self.centres); })
      .def("with_centres",
           [](const Model& self, const HostArray<double>& centres) -> std::optional<Model> {
             const std::span values(centres.data(), centres.size());
             if (std::ranges::equal(values, self.centres)) return {};
             if (self.in_feature_space())
               throw Error(
                   "cluster_centers_ cannot be changed in feature space, where they only describe "
                   "the clusters");
             Model moved = self;
             moved.centres.assign(values.begin(), values.end());
             moved.check();
             return moved;
           })
      .def("__getstate__",
           [](const Model& self) { return nb::str(io::to_json(io::ClusterModel{self}).c_str()); })
      .def("__setstate__", [](Model* self, std::string_view text) {
        new (self) Model(io::parse_cluster_model(text).model);
      });
}

}  // namespace

void bind_cluster(nb::module_& module) {
  bind_options(module, "ClusterOptions", read_options).def("start", set_start);
  bind_model(module);
  bind_shards(module);
  nb::class_<Table>(module, "ClusterTable")
      .def(nb::init<In, In, In, HostArray<std::int64_t>, HostArray<std::int32_t>, std::size_t>());
  nb::class_<Results>(module, "ClusterResults").def(nb::init<Out, Out, Out, Out>());
  module.def("cluster_fit",
             [](Context& context, const Table& table, const Options& options, const Results& out) {
               return to_tuple(with_points(table, [&](const auto& points) {
                 return fit(context, points, options, out.of(points));
               }));
             });
  module.def("cluster_fit_classes", [](Context& context, const Table& table, const Options& options,
                                       const HostArray<std::int32_t>& classes) {
    return to_tuple(with_points(table, [&](const auto& points) {
      return fit_classes(context, points, {classes.data(), classes.size()}, options);
    }));
  });
  module.def("cluster_partial_fit", [](Context& context, const Table& table, const Options& options,
                                       const Results& out, const Model& model,
                                       const std::vector<double>& masses) {
    return to_tuple(with_points(table, [&](const auto& points) {
      return partial_fit(context, {model, {}, {}, masses}, points, options, out.of(points));
    }));
  });
  module.def("cluster_assign", [](Context& context, const Table& table, const Model& model,
                                  std::string_view method, const Results& out) {
    return with_points(table, [&](const auto& points) {
      return assign(context, model, points, out.of(points), parse_method(method));
    });
  });
}

}  // namespace warpcomb::python
