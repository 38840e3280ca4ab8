#include "sites.hpp"

#include <array>
#include <unordered_map>

namespace warpcomb::python {
namespace {

/// Makes named tuples as tuple.__new__ does, but with no call from Python, and no new arguments.
template <std::size_t Size>
class TupleMaker {
 public:
  explicit TupleMaker(nb::handle type) : type_(reinterpret_cast<PyTypeObject*>(type.ptr())) {}

  nb::object operator()(std::array<nb::object, Size> items) const {
    PyObject* plain = PyTuple_GetItem(arguments_.ptr(), 0);
    for (Py_ssize_t i = 0; nb::object& item : items) {
      if (PyTuple_SetItem(plain, i++, item.release().ptr()) != 0) throw nb::python_error();
    }
    PyObject* made = make_(type_, arguments_.ptr(), nullptr);
    if (made == nullptr) throw nb::python_error();
    PyObject_GC_UnTrack(made);  // It is in no cycle, and each collection would visit them all.
    return nb::steal(made);
  }

 private:
  PyTypeObject* type_;
  newfunc make_ = reinterpret_cast<newfunc>(PyType_GetSlot(&PyTuple_Type, Py_tp_new));
  nb::tuple arguments_ = nb::make_tuple(nb::steal(PyTuple_New(Size)));
};

}  // namespace

void FoundSites::add(const approx::Site& site) {
  record_ = site.record;
  ++records_.back().second;
  rows_.push_back({site.start, site.pattern, site.edits,
                   static_cast<std::uint16_t>(site.text.size()),
                   static_cast<std::uint16_t>(site.cigar.size()), site.reverse});
  characters_.append(site.text).append(site.cigar);
}

nb::list FoundSites::to_python(const nb::list& names, nb::handle type) && {
  const TupleMaker<10> make(type);
  const std::array<nb::object, 2> strands{nb::str("+"), nb::str("-")};
  std::unordered_map<std::string_view, nb::object> cigars;  // Few differ, so they are shared.
  std::string_view rest = characters_;
  nb::list all;
  for (const auto& [name, count] : records_) {
    const nb::object record = str_of(name);
    for (std::size_t i = 0; i < count; ++i, rows_.pop_front()) {
      const auto& [start, pattern, edits, length, cigar_size, reverse] = rows_.front();
      nb::object& cigar = cigars[rest.substr(length, cigar_size)];
      if (!cigar) cigar = str_of(rest.substr(length, cigar_size));
      all.append(
          make({names[pattern], record, strands[reverse ? 1 : 0], nb::cast(start),
                nb::cast(start + length), nb::cast(edits.mismatches), nb::cast(edits.deletions),
                nb::cast(edits.insertions), str_of(rest.substr(0, length)), cigar}));
      rest.remove_prefix(length + cigar_size);
    }
  }
  return all;
}

}  // namespace warpcomb::python
