#include "hits.hpp"

#include <array>

#include "core/memory/large_pages.hpp"

namespace warpcomb::python {

void FoundHits::add(const approx::Hit& hit) {
  if (!hit.text.empty()) {
    texts_.resize(rows_.size());
    texts_.push_back(hit.text);
  }
  rows_.push_back({hit.record, hit.start, hit.end, hit.pattern, hit.distance,
                   cigars_.try_emplace(hit.cigar, cigars_.size()).first->second, hit.reverse});
}

void FoundHits::add_labelled(const approx::Hit& hit, std::string_view label) {
  add(hit);
  labels_.emplace_back(label);
}

nb::tuple FoundHits::to_python() const {
  constexpr std::size_t kColumns = 6;
  const std::size_t count = rows_.size();
  std::vector<nb::object> distinct(cigars_.size());
  for (const auto& [cigar, number] : cigars_) distinct[number] = str_of(cigar);
  std::vector<std::int64_t> numbers;
  resize_large(numbers, kColumns * count + 1);
  const nb::object cigars = nb::steal(PyList_New(static_cast<Py_ssize_t>(count)));
  if (!cigars.is_valid()) throw nb::python_error();
  for (std::size_t i = 0; const Row& row : rows_) {
    const std::array<std::uint64_t, kColumns> values{row.pattern, row.record, row.reverse,
                                                     row.start,   row.end,    row.distance};
    for (std::size_t column = 0; column < kColumns; ++column)
      numbers[column * count + i] = static_cast<std::int64_t>(values[column]);
    PyList_SetItem(cigars.ptr(), static_cast<Py_ssize_t>(i++), distinct[row.cigar].inc_ref().ptr());
  }
  nb::list names;
  for (const std::string& label : labels_) names.append(bytes_of(label));
  nb::list texts;
  for (std::size_t i = 0; !texts_.empty() && i < count; ++i)
    texts.append(bytes_of(i < texts_.size() ? std::string_view(texts_[i]) : ""));
  std::int64_t* data = numbers.data();
  const nb::capsule owner = owning(std::move(numbers));
  return nb::make_tuple(nb::ndarray<nb::numpy, std::int64_t>(data, {kColumns, count}, owner),
                        cigars, names, texts);
}

}  // namespace warpcomb::python
