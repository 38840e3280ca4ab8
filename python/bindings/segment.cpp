// Segmentation of images.
#include "warpcomb/segment.hpp"

#include "bindings.hpp"

namespace warpcomb::python {
namespace {

void read_segment_options(const Keywords& keywords, cluster::SegmentOptions& options) {
  keywords.read("n_clusters", options.clusters);
  keywords.read("spatial", options.spatial);
  keywords.read("bias_field", options.bias_field);
  keywords.read("random_state", options.seed);
  keywords.read("method", options.method, cluster::parse_method);
  options.check();
}

/// `values` has the four axes of an Image. `mask` is contiguous, and may be empty.
template <class T>
cluster::Image<T> image_of(const In& values, const In& mask) {
  return {static_cast<const T*>(values.data()),
          values.shape(0),
          values.shape(1),
          values.shape(2),
          values.shape(3),
          {values.stride(0), values.stride(1), values.stride(2), values.stride(3)},
          device_of(values),
          mask.size() == 0 ? nullptr : static_cast<const std::uint8_t*>(mask.data())};
}

}  // namespace

void bind_segment(nb::module_& module) {
  bind_options(module, "SegmentOptions", read_segment_options);
  module.def("segment", [](Context& context, const In& values, const In& mask,
                           const cluster::SegmentOptions& options, const Out& labels,
                           const Out& memberships, const Out& bias) {
    const cluster::Segments out{span_of<std::int32_t>(labels), span_of<float>(memberships),
                                span_of<float>(bias)};
    const cluster::Segmentation found = without_gil([&] {
      return with_real_type(values, [&]<class T>(T) {
        return cluster::segment(context, image_of<T>(values, mask), options, out);
      });
    });
    return std::tuple(found.centres, found.spatial, found.noise, found.impulses, found.iterations);
  });
}

}  // namespace warpcomb::python
