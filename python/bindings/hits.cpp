#include "hits.hpp"

#include <array>

namespace warpcomb::python {
namespace {

template <class T>
auto array_of(GrowingArray<T>& values) {
  const std::size_t size = values.size();
  const std::shared_ptr<T> memory = values.release();
  return nb::ndarray<nb::numpy, T>(memory.get(), {size}, owning(memory));
}

}  // namespace

FoundHits::FoundHits(unsigned threads) : reverse_(threads), cigars_(threads) {
  for (std::size_t i = 0; i < kNumbers; ++i) numbers_.emplace_back(threads);
}

void FoundHits::add(const approx::Hit& hit) {
  if (!hit.text.empty()) {
    texts_.resize(numbers_[0].size());
    texts_.push_back(hit.text);
  }
  const std::array<std::uint64_t, kNumbers> values{hit.pattern, hit.record, hit.start, hit.end,
                                                   hit.distance};
  for (std::size_t i = 0; i < values.size(); ++i)
    *numbers_[i].extend(1) = static_cast<std::int64_t>(values[i]);
  *reverse_.extend(1) = hit.reverse;
  auto* cigar = reinterpret_cast<char*>(cigars_.extend(hit.cigar.size() + 1));
  cigar[hit.cigar.copy(cigar, hit.cigar.size())] = ' ';
}

void FoundHits::add_labelled(const approx::Hit& hit, std::string_view label) {
  add(hit);
  labels_.emplace_back(label);
}

nb::tuple FoundHits::to_python() && {
  nb::list names;
  for (const std::string& label : labels_) names.append(bytes_of(label));
  if (!texts_.empty()) texts_.resize(reverse_.size());
  nb::list texts;
  for (const std::string& text : texts_) texts.append(bytes_of(text));
  nb::list columns;
  for (GrowingArray<std::int64_t>& column : numbers_) columns.append(array_of(column));
  columns.insert(2, array_of(reverse_));
  return nb::make_tuple(columns, array_of(cigars_), names, texts);
}

}  // namespace warpcomb::python
