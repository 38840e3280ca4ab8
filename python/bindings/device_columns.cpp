// A dictionary's answers that stay on a GPU. Each array is a DLPack capsule, or None if it is
// empty.
#include "warpcomb/match/device_columns.hpp"

#include "matches.hpp"

namespace warpcomb::python {
namespace {

using match::Dictionary;

template <class T, class Owner>
nb::object capsule_of(const T* data, std::initializer_list<std::size_t> shape, int device,
                      Owner owner) {
  if (*shape.begin() == 0) return nb::none();
  return nb::cast(nb::ndarray<T>(const_cast<T*>(data), shape, owning(std::move(owner)), {},
                                 nb::dtype<T>(), nb::device::cuda::value, device));
}

template <class T>
nb::object capsule_of(const DeviceArray<T>& array) {
  return capsule_of(array.data(), {array.size()}, array.device(), array);
}

nb::object search_on_gpu(Context& context, const Dictionary& dictionary, const AnyText& view) {
  match::DeviceMatches matches;
  without_gil([&] {
    has_device_offsets(view) ? match::search(context, dictionary, column_of(view), matches)
                             : dictionary.search(context, view.text, matches);
  });
  return capsule_of(reinterpret_cast<const std::int64_t*>(matches.data), {matches.size, kWords},
                    matches.device, matches);
}

}  // namespace

void bind_device_columns(nb::module_& module) {
  module.def("search_on_gpu", search_on_gpu);
  def_without_gil(
      module, "contains_on_gpu",
      [](Context& context, const Dictionary& dictionary, const AnyText& view, const Out& found) {
        match::contains(context, dictionary, column_of(view), span_of<std::uint8_t>(found));
      });
  module.def(
      "extract_on_gpu", [](Context& context, const Dictionary& dictionary, const AnyText& view) {
        const auto [firsts, strings] =
            without_gil([&] { return match::extract(context, dictionary, column_of(view)); });
        return nb::make_tuple(capsule_of(strings.bytes), capsule_of(strings.offsets),
                              capsule_of(firsts));
      });
  module.def("replace_on_gpu", [](Context& context, const Dictionary& dictionary,
                                  const AnyText& view, const std::vector<nb::bytes>& texts) {
    const std::vector<std::string> replacements = strings_of(texts);
    const auto [bytes, offsets] = without_gil(
        [&] { return match::replace(context, dictionary, column_of(view), replacements); });
    return nb::make_tuple(capsule_of(bytes), capsule_of(offsets));
  });
}

}  // namespace warpcomb::python
