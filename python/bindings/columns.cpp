// A dictionary's searches of columns, and of one short string.
#include "arrow.hpp"
#include "matches.hpp"

namespace warpcomb::python {
namespace {

using match::Dictionary;

/// The matches in `text`, in its own units; or null unless it is a short str or bytes that the
/// dictionary can take so. They last until the thread's next call.
const std::vector<Match>* short_matches(const Dictionary& dictionary, nb::handle text) {
  constexpr std::size_t kLongest = 1 << 12;
  const bool is_str = PyUnicode_CheckExact(text.ptr());
  if ((!is_str && !PyBytes_CheckExact(text.ptr())) || nb::len(text) > kLongest) return nullptr;
  nb::object encoded;
  if (is_str && !is_ascii(text)) {
    text = encoded = nb::steal(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogatepass"));
    if (!encoded.is_valid()) throw nb::python_error();
  }
  thread_local std::vector<Match> kept;
  std::vector<Match>& matches = kept;
  matches.clear();
  if (!dictionary.search_short(plain_view_of(text), matches)) return nullptr;
  if (encoded.is_valid()) match::count_in_characters(plain_view_of(text), matches);
  return &matches;
}

nb::object search_short(const Dictionary& dictionary, nb::handle text) {
  const std::vector<Match>* matches = short_matches(dictionary, text);
  return matches == nullptr ? nb::none() : nb::object(bytes_of(*matches));
}

nb::object contains_short(const Dictionary& dictionary, nb::handle text) {
  const std::vector<Match>* matches = short_matches(dictionary, text);
  return matches == nullptr ? nb::none() : nb::object(nb::bool_(!matches->empty()));
}

}  // namespace

void bind_columns(nb::module_& module) {
  using Given = const BorrowedColumn&;
  nb::class_<BorrowedColumn>(module, "BorrowedColumn")
      .def(nb::init<nb::handle>())
      .def("lay_out", &BorrowedColumn::lay_out)
      .def_ro("is_text", &BorrowedColumn::is_text);
  nb::class_<ArrowResult>(module, "ArrowResult")
      .def(
          "__arrow_c_array__",
          [](const ArrowResult& self, nb::handle /*schema*/) { return self.to_capsules(); },
          nb::arg("requested_schema") = nb::none())
      .def("to_list", &ArrowResult::to_list)
      .def("bitmaps", &ArrowResult::bitmaps);
  module.def("search_short", search_short);
  module.def("contains_short", contains_short);
  module.def("search_column", [](Context& context, const Dictionary& dictionary, Given given) {
    const match::Unit unit = given.is_text == true ? match::Unit::characters : match::Unit::bytes;
    return to_numpy(
        without_gil([&] { return match::search(context, dictionary, given.column, unit); }));
  });
  def_without_gil(
      module, "contains", [](Context& context, const Dictionary& dictionary, Given given) {
        return ArrowResult::of(match::contains(context, dictionary, given.column), given);
      });
  def_without_gil(
      module, "extract", [](Context& context, const Dictionary& dictionary, Given given) {
        return ArrowResult::of(match::extract(context, dictionary, given.column), given);
      });
  module.def("replace", [](Context& context, const Dictionary& dictionary, Given given,
                           const std::vector<nb::bytes>& texts) {
    const std::vector<std::string> replacements = strings_of(texts);
    return without_gil([&] {
      return ArrowResult::of(match::replace(context, dictionary, given.column, replacements),
                             given);
    });
  });
}

}  // namespace warpcomb::python
