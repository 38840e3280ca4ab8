#include "io/array/sparse_lines.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace warpcomb::io {
namespace {

/// A stable counting sort, by a key below `count`.
void sort_by(std::vector<SparseEntry>& entries, std::int32_t SparseEntry::* key,
             std::size_t count) {
  if (std::ranges::is_sorted(entries, {}, key)) return;
  std::vector<std::size_t> places(count + 1);
  for (const SparseEntry& entry : entries) ++places[entry.*key + 1];
  std::partial_sum(places.begin(), places.end(), places.begin());
  std::vector<SparseEntry> sorted(entries.size());
  for (const SparseEntry& entry : entries) sorted[places[entry.*key]++] = entry;
  entries = std::move(sorted);
}

}  // namespace

SparseLines compress(std::vector<SparseEntry> entries, std::size_t rows, std::size_t columns) {
  SparseLines lines;
  // Most files list a column or a row at a time, and need no sorting.
  lines.by_columns = std::ranges::is_sorted(entries, {}, &SparseEntry::column);
  const auto line = lines.by_columns ? &SparseEntry::column : &SparseEntry::row;
  const auto index = lines.by_columns ? &SparseEntry::row : &SparseEntry::column;
  if (lines.by_columns) std::swap(rows, columns);
  if (!std::ranges::is_sorted(entries, {}, [&](const SparseEntry& entry) {
        return std::pair(entry.*line, entry.*index);
      })) {
    sort_by(entries, index, columns);
    sort_by(entries, line, rows);
  }
  lines.offsets.resize(rows + 1);
  lines.values.reserve(entries.size());
  lines.indices.reserve(entries.size());
  for (const SparseEntry& entry : entries) {
    std::int64_t& count = lines.offsets[entry.*line + 1];
    if (count != 0 && lines.indices.back() == entry.*index) {
      lines.values.back() += entry.value;
      continue;
    }
    ++count;
    lines.indices.push_back(entry.*index);
    lines.values.push_back(entry.value);
  }
  std::partial_sum(lines.offsets.begin(), lines.offsets.end(), lines.offsets.begin());
  return lines;
}

SparseLines by_rows(SparseLines lines, std::size_t rows) {
  if (!lines.by_columns) return lines;
  SparseLines turned{lines.values, lines.indices, std::vector<std::int64_t>(rows + 1)};
  for (const std::int32_t row : lines.indices) ++turned.offsets[row + 1];
  std::partial_sum(turned.offsets.begin(), turned.offsets.end(), turned.offsets.begin());
  std::vector<std::int64_t> places = turned.offsets;
  for (std::int32_t column = 0; column + 1 < std::ssize(lines.offsets); ++column) {
    for (std::int64_t at = lines.offsets[column]; at < lines.offsets[column + 1]; ++at) {
      const std::int64_t place = places[lines.indices[at]]++;
      turned.values[place] = lines.values[at];
      turned.indices[place] = column;
    }
  }
  return turned;
}

}  // namespace warpcomb::io
