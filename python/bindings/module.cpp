// The extension behind the typed package. The package gives each thread its own Context.
#include <fmt/format.h>

#include <utility>

#include "bindings.hpp"
#include "core/gpu_access.hpp"
#include "warpcomb/context.hpp"

namespace warpcomb::python {

bool signal_raised() {
  const nb::gil_scoped_acquire gil;
  return PyErr_CheckSignals() != 0;
}

std::uint32_t count_of(const char* name, nb::handle value) {
  const nb::object index = nb::steal(PyNumber_Index(value.ptr()));
  if (!index.is_valid()) throw nb::python_error();
  if (std::uint32_t count = 0; nb::try_cast(index, count)) return count;
  throw Error(
      fmt::format("{} must be from 0 to {}, not {}", name, UINT32_MAX, nb::str(value).c_str()));
}

namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::interrupted) return;  // The signal's handler has raised.
    const nb::object message = nb::steal(PyUnicode_DecodeFSDefault(error.what()));
    if (error.kind() == Error::Kind::system) {
      PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.system_code(), message).ptr());
    } else {
      PyErr_SetObject(error.kind() == Error::Kind::input ? PyExc_ValueError : PyExc_RuntimeError,
                      message.ptr());
    }
  }
}

void warn_once(const std::string& why) {
  const nb::gil_scoped_acquire gil;
  if (static bool has_warned = false; std::exchange(has_warned, true)) return;
  const std::string message = "warpcomb runs on the CPU, as " + why;
  if (PyErr_WarnEx(PyExc_RuntimeWarning, message.c_str(), 1) != 0) throw nb::python_error();
}

void bind_text(nb::module_& module) {
  nb::class_<ResidentText>(module, "ResidentText")
      .def(
          "__init__",
          [](ResidentText* self, Context& context, const Letters& letters, const Offsets& offsets) {
            const nb::gil_scoped_release released;
            new (self) ResidentText(context, text_of(letters, offsets));
          })
      .def("device", [](const ResidentText& self) { return self.text().letters.device; })
      .def("download", [](const ResidentText& self) { return bytes_of(self.download()); });
}

void bind_context(nb::module_& module) {
  nb::class_<Context>(module, "Context", nb::is_weak_referenceable())
      .def("__init__",
           [](Context* self, std::string_view device, unsigned threads) {
             new (self) Context({.device = Device::parse(device),
                                 .threads = threads,
                                 .interrupted = signal_raised,
                                 .on_unusable_gpu = warn_once});
           })
      .def(
          "cuda_stream",
          [](Context& self, int device) {
            return reinterpret_cast<std::uintptr_t>(self.cuda_stream(device));
          },
          WithoutGil())
      .def("release_memory", &Context::release_memory, WithoutGil())
      .def("engine", [](const Context& self) { return self.last_run().engine; });
  module.def("gpu_holding", gpu_holding);
  module.def("count", count_of, nb::arg(), nb::arg().none());
  module.def("version", version);
  module.def("list_devices", [] {
    nb::list devices;
    for (const DeviceInfo& device : list_devices()) {
      devices.append(nb::make_tuple(device.name, device.usable, device.description));
    }
    return devices;
  });
}

}  // namespace
}  // namespace warpcomb::python

NB_MODULE(_core, module) {
  using namespace warpcomb::python;
  nb::set_leak_warnings(false);  // Contexts live in thread-local storage until the process ends.
  nb::register_exception_translator(translate);
  for (const auto bind : {bind_context, bind_text, bind_text_file, bind_approx, bind_cluster,
                          bind_segment, bind_dag, bind_dna, bind_match, bind_columns,
                          bind_device_columns, bind_svd, bind_pca, bind_turbo, bind_models})
    bind(module);
}
