// PCA, for warpcomb.PCA and Dask.
#include "matrices.hpp"

namespace warpcomb::python {
namespace {

using namespace svd;

/// The values, indices and offsets; the rows and columns; and whether the lines are columns.
using Compressed = std::tuple<In, In, In, std::size_t, std::size_t, bool>;

template <class Use>
auto with_sparse(const Compressed& given, const Use& use) {
  return with_real_type(std::get<0>(given), [&]<class T>(T) {
    const auto& [values, indices, offsets, rows, columns, by_columns] = given;
    if (indices.size() != values.size() || offsets.size() != (by_columns ? columns : rows) + 1)
      throw Error("the sparse matrix is malformed: the sizes of its arrays do not agree");
    return use(SparseMatrix<T>{static_cast<const T*>(values.data()),
                               static_cast<const std::int32_t*>(indices.data()),
                               static_cast<const std::int64_t*>(offsets.data()), values.size(),
                               rows, columns, by_columns, device_of(offsets)});
  });
}

using Values = std::vector<double>;

Values values_of(const In& array) {
  const auto* first = static_cast<const double*>(array.data());
  return {first, first + array.size()};
}

void bind_accumulator(nb::module_& module) {
  using State = std::tuple<std::uint64_t, bool, nb::bytes, nb::bytes, nb::bytes>;
  nb::class_<PcaAccumulator>(module, "PcaAccumulator")
      .def(nb::init<>())
      .def_static("of", &PcaAccumulator::of)
      .def_ro("samples", &PcaAccumulator::samples)
      .def(
          "add",
          [](PcaAccumulator& self, Context& context, const In& rows) {
            with_real_type(rows, [&]<class T>(T) { self.add(context, matrices_of<T>(rows)); });
          },
          WithoutGil())
      .def(
          "add",
          [](PcaAccumulator& self, Context& context, const Compressed& rows) {
            with_sparse(rows, [&](const auto& matrix) { self.add_sparse(context, matrix); });
          },
          WithoutGil())
      .def_ro("is_single", &PcaAccumulator::is_single)
      .def("merge", &PcaAccumulator::merge, WithoutGil())
      .def("fit", &PcaAccumulator::fit, WithoutGil())
      .def("__getstate__",
           [](const PcaAccumulator& self) {
             return State(self.samples, self.is_single, bytes_of(self.origin), bytes_of(self.mean),
                          bytes_of(self.factor));
           })
      .def("__setstate__", [](PcaAccumulator* self, const State& state) {
        const auto unpack = [](const nb::bytes& bytes) {
          Values values(bytes.size() / sizeof(double));
          std::copy_n(bytes.c_str(), values.size() * sizeof(double),
                      reinterpret_cast<char*>(values.data()));
          return values;
        };
        const auto& [samples, is_single, origin, mean, factor] = state;
        new (self) PcaAccumulator{samples, is_single, unpack(origin), unpack(mean), unpack(factor)};
      });
}

void bind_model(nb::module_& module) {
  nb::class_<PcaOptions>(module, "PcaOptions")
      .def("__init__", [](PcaOptions* self, std::size_t components, double fraction,
                          bool standardize, std::string_view method) {
        new (self) PcaOptions{components, fraction, standardize, false, parse_method(method)};
      });
  nb::class_<Pca>(module, "Pca")
      .def("__init__",
           [](Pca* self, std::uint64_t samples, bool whiten, double total, const In& mean,
              const In& scale, const In& components, const In& variances) {
             new (self) Pca{samples,
                            whiten,
                            values_of(mean),
                            values_of(scale),
                            values_of(components),
                            values_of(variances),
                            total};
           })
      .def_ro("samples", &Pca::samples)
      .def_ro("whiten", &Pca::whiten)
      .def_ro("total_variance", &Pca::total_variance)
      .def_ro("remaining_variance", &Pca::remaining_variance)
      .def("arrays", [](const Pca& self) {
        return nb::make_tuple(bytes_of(self.mean), bytes_of(self.scale), bytes_of(self.components),
                              bytes_of(self.explained_variance));
      });
}

}  // namespace

void bind_pca(nb::module_& module) {
  bind_model(module);
  bind_accumulator(module);
  def_without_gil(module, "pca_fit",
                  [](Context& context, const Compressed& samples, const PcaOptions& options) {
                    return with_sparse(samples, [&](const auto& matrix) {
                      return fit_sparse(context, matrix, options);
                    });
                  });
  def_without_gil(module, "pca_transform",
                  [](Context& context, const Pca& model, const Compressed& in, bool /*inverse*/,
                     const Out& out) {
                    with_sparse(in, [&]<class T>(const SparseMatrix<T>& matrix) {
                      transform_sparse(context, model, matrix, span_of<T>(out));
                    });
                  });
  def_without_gil(
      module, "pca_fit", [](Context& context, const In& samples, const PcaOptions& options) {
        return with_real_type(
            samples, [&]<class T>(T) { return fit(context, matrices_of<T>(samples), options); });
      });
  def_without_gil(
      module, "pca_transform",
      [](Context& context, const Pca& model, const In& in, bool inverse, const Out& out) {
        with_real_type(in, [&]<class T>(T) {
          (inverse ? inverse_transform<T> : transform<T>)(context, model, matrices_of<T>(in),
                                                          span_of<T>(out));
        });
      });
}

}  // namespace warpcomb::python
