// The layouts are those of Arrow's columnar format.
#include "match/columns/chunk.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/host_device.hpp"
#include "core/messages.hpp"

namespace warpcomb::match {
namespace {

/// A row costs about as much as so many bytes of it.
constexpr std::size_t kBytesPerRow = 8;

}  // namespace

Column::Chunk::Chunk(const ArrowSchema& schema, const ArrowArray& array)
    : size(array.length), may_have_nulls(array.null_count != 0), skipped_(array.offset) {
  const std::string_view format = schema.format;
  constexpr std::string_view kIntegers = "cCsSiIlL";
  if (format == "n") {
    layout_ = Layout::nulls;
    may_have_nulls = true;
    return;
  }
  if (schema.dictionary != nullptr && format.size() == 1 && kIntegers.find(format) != format.npos) {
    layout_ = Layout::indices;
    width_ = 1U << kIntegers.find(format) / 2;
    dictionary_ = std::make_shared<Chunk>(*schema.dictionary, *array.dictionary);
    may_have_nulls |= dictionary_->may_have_nulls;
  } else if (format == "vu" || format == "vz") {
    layout_ = Layout::views;
  } else if (format == "u" || format == "z" || format == "U" || format == "Z") {
    width_ = format == "u" || format == "z" ? 4 : 8;
  } else {
    throw Error("a column must hold strings or binaries, not Arrow's type " + quote(format));
  }
  if (array.null_count != 0) validity_ = static_cast<const std::uint8_t*>(array.buffers[0]);
  entries_ = array.buffers[1];
  data_ = array.buffers + 2;
}

std::string_view Column::Chunk::look_up(std::uint64_t index) const {
  if (index >= dictionary_->size) throw Error("an index of the column is outside its dictionary");
  return (*dictionary_)[index];
}

std::size_t Column::Chunk::row_after(std::size_t first, std::size_t bytes) const {
  if (layout_ == Layout::offsets) {
    const auto is_near = [&](std::size_t row) {
      return number(row) - number(first) + (row - first) * kBytesPerRow < bytes;
    };
    const auto rows = std::views::iota(first + 1, size);
    return first + 1 + (std::ranges::partition_point(rows, is_near) - rows.begin());
  }
  for (std::size_t taken = 0; taken < bytes && first < size; ++first)
    taken += (*this)[first].size() + kBytesPerRow;
  return first;
}

Text Column::Chunk::text(Range rows, Scratch& scratch) const {
  std::vector<std::uint64_t>& offsets = scratch.offsets;
  offsets.assign(rows.size() + 1, 0);
  if (layout_ == Layout::offsets) {
    const std::uint64_t first = number(rows.begin);
    for (std::size_t i = 1; i < offsets.size(); ++i) offsets[i] = number(rows.begin + i) - first;
    if (offsets.back() == 0) return {{}, offsets};
    return {{static_cast<const std::uint8_t*>(data_[0]) + first, offsets.back()}, offsets};
  }
  // Strings that follow one another in memory, as views mostly do, are copied together, or not at
  // all.
  scratch.letters.clear();
  std::string_view run;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::string_view own = (*this)[rows.begin + i];
    offsets[i + 1] = offsets[i] + own.size();
    if (own.empty()) continue;
    if (own.data() != run.end()) scratch.letters += std::exchange(run, own.substr(0, 0));
    run = {run.data(), run.size() + own.size()};
  }
  if (!scratch.letters.empty()) run = scratch.letters += run;
  return {Bytes::of(run), offsets};
}

Column::Column() = default;
Column::~Column() = default;
Column::Column(Column&&) noexcept = default;

void Column::append(const ArrowSchema& schema, const ArrowArray& array) {
  const std::uint64_t before = size();
  chunks_.emplace_back(schema, array).first_row = before;
}

void Column::append(std::span<const std::string_view> strings) {
  const std::uint64_t before = size();
  chunks_.emplace_back(strings).first_row = before;
}

std::uint64_t Column::size() const {
  return chunks_.empty() ? 0 : chunks_.back().first_row + chunks_.back().size;
}

std::vector<std::uint8_t> Column::validity() const {
  std::vector<std::uint8_t> bits;
  for (const Chunk& chunk : chunks_) {
    for (std::size_t row = 0; chunk.may_have_nulls && row < chunk.size; ++row) {
      if (chunk[row].data() != nullptr) continue;
      bits.resize(ceil_div<std::uint64_t>(size(), 8), 0xFF);
      bits[(chunk.first_row + row) / 8] &= ~(1U << (chunk.first_row + row) % 8);
    }
  }
  return bits;
}

}  // namespace warpcomb::match
