#include "text_file.hpp"

#include <nanobind/stl/string_view.h>

namespace warpcomb::python {

void bind_text_file(nb::module_& module) {
  nb::class_<TextFile>(module, "TextFile")
      .def("__init__",
           [](TextFile* self, const nb::bytes& path, std::string_view format) {
             const std::string name(path.c_str(), path.size());
             if (name.find('\0') != std::string::npos)
               throw Error("a path cannot hold a zero byte");
             const nb::gil_scoped_release released;
             new (self) TextFile(name, format);
           })
      .def("layout",
           [](const TextFile& self) {
             if (!io::holds_sequences(self.layout)) return "bytes";
             return self.layout == io::Layout::fasta ? "fasta" : "fastq";
           })
      .def("is_zipped", [](const TextFile& self) { return self.input.is_zipped(); })
      .def("keep_range", [](TextFile& self, std::uint64_t begin,
                            std::uint64_t end) { self.input.keep_range(begin, end); })
      .def("read", [](TextFile& self, std::size_t size) {
        const auto block = std::make_unique_for_overwrite<char[]>(size);
        return nb::bytes(block.get(),
                         without_gil([&] { return self.input.read(block.get(), size); }));
      });
}

}  // namespace warpcomb::python
