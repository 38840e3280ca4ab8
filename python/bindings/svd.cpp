// The SVD and what is made of it, for warpcomb.svd and warpcomb.linalg.
#include "core/messages.hpp"
#include "matrices.hpp"
#include "warpcomb/linalg.hpp"

namespace warpcomb::python {
namespace {

using namespace svd;

Errors errors_of(std::string_view name) {
  return parse_choice<Errors>("errors", name, {{"raise", Errors::raise}, {"nan", Errors::nan}});
}

/// None stands for a result that is not wanted.
template <class T>
Span<T> span_or_none(const std::optional<Out>& array) {
  return array ? span_of<T>(*array) : Span<T>{};
}

void bind_linalg(nb::module_& module) {
  using linalg::Side;
  def_without_gil(module, "polar",
                  [](Context& context, const In& a, const Out& u, const Out& p, bool is_left,
                     std::string_view errors) {
                    with_type(a, [&]<class T>(T) {
                      linalg::polar(context, matrices_of<T>(a), span_of<T>(u), span_of<T>(p),
                                    is_left ? Side::left : Side::right, errors_of(errors));
                    });
                  });
  def_without_gil(module, "pinv",
                  [](Context& context, const In& a, const Out& inverse, double cutoff,
                     std::string_view errors) {
                    with_type(a, [&]<class T>(T) {
                      linalg::pinv(context, matrices_of<T>(a), span_of<T>(inverse),
                                   {cutoff, errors_of(errors)});
                    });
                  });
  def_without_gil(module, "lstsq",
                  [](Context& context, const In& a, const In& b, const Out& x, const Out& residuals,
                     const Out& rank, const Out& s, double cutoff, std::string_view errors) {
                    with_type(a, [&]<class T>(T) {
                      linalg::lstsq<T>(context, matrices_of<T>(a), matrices_of<T>(b),
                                       {span_of<T>(x), span_of<RealOf<T>>(residuals),
                                        span_of<std::int32_t>(rank), span_of<RealOf<T>>(s)},
                                       {cutoff, errors_of(errors)});
                    });
                  });
  def_without_gil(
      module, "kabsch",
      [](Context& context, const In& a, const In& b, const std::optional<In>& weights,
         const Out& rotation, const Out& translation, const Out& rmsd, std::string_view errors) {
        with_real_type(a, [&]<class T>(T) {
          linalg::kabsch<T>(context, matrices_of<T>(a), matrices_of<T>(b),
                            weights ? matrices_of<T>(*weights) : Matrices<T>{},
                            {span_of<T>(rotation), span_of<T>(translation), span_of<T>(rmsd)},
                            errors_of(errors));
        });
      });
}

}  // namespace

void bind_svd(nb::module_& module) {
  nb::class_<Options>(module, "SvdOptions")
      .def("__init__", [](Options* self, std::string_view vectors, std::size_t rank,
                          std::string_view method, std::string_view errors) {
        new (self) Options{
            parse_choice<Vectors>(
                "vectors", vectors,
                {{"none", Vectors::none}, {"thin", Vectors::thin}, {"full", Vectors::full}}),
            rank, parse_method(method), errors_of(errors)};
      });
  module.def("svd_sizes", [](const In& a, const Options& options) {
    const Sizes sizes =
        with_type(a, [&]<class T>(T) { return size_results(matrices_of<T>(a), options); });
    return std::tuple(sizes.u_columns, sizes.values, sizes.vh_rows);
  });
  def_without_gil(module, "svd",
                  [](Context& context, const In& a, const Options& options,
                     const std::optional<Out>& u, const Out& s, const std::optional<Out>& vh) {
                    return with_type(a, [&]<class T>(T) {
                      return decompose<T>(
                                 context, matrices_of<T>(a),
                                 {span_or_none<T>(u), span_of<RealOf<T>>(s), span_or_none<T>(vh)},
                                 options)
                          .sweeps;
                    });
                  });
  bind_linalg(module);
}

}  // namespace warpcomb::python
