#include "hits.hpp"

#include <algorithm>
#include <numeric>

#include "core/host_device.hpp"

namespace warpcomb::python {
namespace {

using approx::Hit;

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

FoundHits::Sizes FoundHits::Sizes::of(std::span<const Hit> hits) {
  Sizes sum;
  for (const Hit& hit : hits) sum = sum + Sizes{hit.cigar.size() + 1, hit.text.size()};
  return sum;
}

void FoundHits::Room::fill(std::span<const Hit> hits, std::size_t row, std::size_t byte) const {
  for (char* cigar = cigars + byte; const Hit& hit : hits) {
    const std::array<std::uint64_t, kNumbers> values{hit.pattern, hit.record, hit.start, hit.end,
                                                     hit.distance};
    for (std::size_t i = 0; i < kNumbers; ++i)
      numbers[i][row] = static_cast<std::int64_t>(values[i]);
    reverse[row++] = hit.reverse;
    cigar += hit.cigar.copy(cigar, hit.cigar.size());
    *cigar++ = ' ';
  }
}

/// Also keeps their texts.
FoundHits::Room FoundHits::extend(std::span<const Hit> hits, Sizes sizes) {
  if (sizes.texts != 0) {
    texts_.resize(reverse_.size());
    for (const Hit& hit : hits) texts_.push_back(hit.text);
  }
  Room room{
      {}, reverse_.extend(hits.size()), reinterpret_cast<char*>(cigars_.extend(sizes.cigars))};
  for (std::size_t i = 0; i < kNumbers; ++i) room.numbers[i] = numbers_[i].extend(hits.size());
  return room;
}

void FoundHits::add(std::span<const Hit> hits) { extend(hits, Sizes::of(hits)).fill(hits, 0, 0); }

void FoundHits::add_run(Threads& threads, std::span<const Hit> hits) {
  constexpr std::size_t kTask = 2048;
  if (hits.size() < 2 * kTask) return add(hits);
  const std::size_t tasks = ceil_div(hits.size(), kTask);
  const auto part = [&](std::size_t i) {
    return hits.subspan(i * kTask, std::min(kTask, hits.size() - i * kTask));
  };
  std::vector<Sizes> starts(tasks + 1);
  threads.parallel_for(tasks, [&](std::size_t i) { starts[i + 1] = Sizes::of(part(i)); });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const Room room = extend(hits, starts.back());
  threads.parallel_for(tasks,
                       [&](std::size_t i) { room.fill(part(i), i * kTask, starts[i].cigars); });
}

void FoundHits::add_labelled(const Hit& hit, std::string_view label) {
  add({&hit, 1});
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
