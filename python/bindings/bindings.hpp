// What the bindings share: the way from Python's arrays and keywords to spans, texts and options.
// The package checks each array's type, and makes those for the results.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "warpcomb/span.hpp"
#include "warpcomb/text.hpp"

namespace warpcomb::python {

namespace nb = nanobind;

using Letters = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig>;
using Offsets = nb::ndarray<const std::uint64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using In = nb::ndarray<nb::ro>;
using Out = nb::ndarray<>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

template <class Call>
auto without_gil(const Call& call) {
  const nb::gil_scoped_release released;
  return call();
}

template <class Function>
void def_without_gil(nb::module_& module, const char* name, Function function) {
  module.def(name, function, WithoutGil());
}

/// Bytes::kHost, or a CUDA ordinal.
int device_of(const auto& array) {
  const bool on_gpu = array.device_type() == nb::device::cuda::value ||
                      array.device_type() == nb::device::cuda_managed::value;
  return on_gpu ? array.device_id() : Bytes::kHost;
}

template <class T, class Array>
Span<T> span_of(const Array& array) {
  return {static_cast<T*>(array.data()), array.size(), device_of(array)};
}

template <class Use>
auto with_real_type(const In& array, const Use& use) {
  return array.dtype() == nb::dtype<float>() ? use(float{}) : use(double{});
}

template <class T>
nb::bytes bytes_of(const std::vector<T>& values) {
  return nb::bytes(values.data(), values.size() * sizeof(T));
}

inline Text text_of(const Letters& letters, const Offsets& offsets) {
  return {{letters.data(), letters.size(), device_of(letters)}, {offsets.data(), offsets.size()}};
}

/// A resident text, or arrays that this keeps alive.
struct AnyText {
  Text text;
  Letters letters;
  nb::ndarray<nb::ro> offsets;
  Span<const std::int64_t> device_offsets{};  ///< In place of the text's own, or a copy of them.
};

inline std::string_view view_of(const Letters& letters) {
  return {reinterpret_cast<const char*>(letters.data()), letters.size()};
}

inline std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

/// Of a str. The stable ABI has this only as a method, whose function is quicker to call directly.
inline bool is_ascii(nb::handle text) {
  static const PyCFunction method = [] {
    const nb::object bound = nb::str("").attr("isascii");
    return PyCFunction_GetFlags(bound.ptr()) == METH_NOARGS ? PyCFunction_GetFunction(bound.ptr())
                                                            : nullptr;
  }();
  return (method != nullptr ? nb::steal(method(text.ptr(), nullptr)) : text.attr("isascii")())
      .is(Py_True);
}

/// The letters of bytes, or of a str that is ASCII.
inline std::string_view plain_view_of(nb::handle text) {
  Py_ssize_t size = 0;
  char* bytes = nullptr;
  if (PyBytes_CheckExact(text.ptr()) ||
      (!PyUnicode_CheckExact(text.ptr()) && PyBytes_Check(text.ptr()))) {
    PyBytes_AsStringAndSize(text.ptr(), &bytes, &size);
    return {bytes, static_cast<std::size_t>(size)};
  }
  const char* letters = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  return {letters, static_cast<std::size_t>(size)};
}

/// By default a byte that is not UTF-8 becomes a lone surrogate, as in the name of a file.
inline nb::object str_of(std::string_view text, const char* errors = "surrogateescape") {
  PyObject* made = PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), errors);
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

inline std::vector<std::string> strings_of(const std::vector<nb::bytes>& list) {
  std::vector<std::string> strings;
  strings.reserve(list.size());
  for (const nb::bytes& bytes : list) strings.emplace_back(bytes.c_str(), bytes.size());
  return strings;
}

inline std::string path_of(const nb::bytes& encoded) {
  std::string path(encoded.c_str(), encoded.size());
  if (path.find('\0') != std::string::npos) throw Error("a path cannot hold a zero byte");
  return path;
}

inline nb::bytes bytes_of(std::string_view text) { return nb::bytes(text.data(), text.size()); }

/// Keeps `value` alive for as long as Python holds the capsule.
template <class T>
nb::capsule owning(T value) {
  return {new T(std::move(value)), [](void* held) noexcept { delete static_cast<T*>(held); }};
}

/// Checks an argument that the library keeps in 32 bits.
std::uint32_t count_of(const char* name, nb::handle value);

/// Keyword arguments, converted as by bool(), float() and str(). One that is absent leaves its
/// target as it is, and so with the library's default.
struct Keywords {
  template <class T>
  void read(const char* name, T& target) const {
    if (!given.contains(name)) return;
    const nb::object value = given[name];
    if constexpr (std::is_same_v<T, bool>) {
      target = static_cast<bool>(nb::bool_(value));
    } else if constexpr (std::is_integral_v<T>) {
      target = count_of(name, value);
    } else {
      target = static_cast<double>(nb::float_(value));
    }
  }
  /// Here None is the same as absent.
  template <class T>
  void read(const char* name, std::optional<T>& target) const {
    if (given.contains(name) && !given[name].is_none()) read(name, target.emplace());
  }
  /// A choice, which `parse` knows by its name.
  void read(const char* name, auto& target, const auto& parse) const {
    if (given.contains(name))
      target = parse(nb::cast<std::string>(nb::str(nb::object(given[name]))));
  }

  nb::dict given;
};

/// A class of options, whose constructor takes the keywords that `read` knows.
template <class Options>
nb::class_<Options> bind_options(nb::module_& module, const char* name,
                                 void (*read)(const Keywords&, Options&)) {
  return nb::class_<Options>(module, name)
      .def("__init__", [read](Options* self, const nb::kwargs& given) {
        Options options{};
        read({given}, options);
        new (self) Options(std::move(options));
      });
}

/// Runs Python's signal handlers, and tells whether one raised. Takes the GIL.
bool signal_raised();

void bind_approx(nb::module_& module);
void bind_cluster(nb::module_& module);
void bind_segment(nb::module_& module);
void bind_columns(nb::module_& module);
void bind_dag(nb::module_& module);
void bind_device_columns(nb::module_& module);
void bind_dna(nb::module_& module);
void bind_match(nb::module_& module);
void bind_models(nb::module_& module);
void bind_pca(nb::module_& module);
void bind_svd(nb::module_& module);
void bind_text_file(nb::module_& module);
void bind_turbo(nb::module_& module);

}  // namespace warpcomb::python
