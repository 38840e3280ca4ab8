#include "cli/matrix/members.hpp"

#include <fmt/format.h>

#include "cli/matrix/real_rows.hpp"
#include "core/memory/large_pages.hpp"
#include "core/memory/limits.hpp"

namespace warpcomb::cli {

template <class T>
Members<T>::Members(std::size_t rows, std::size_t clusters, std::optional<std::uint32_t> most)
    : width(std::min<std::size_t>(clusters, most.value_or(UINT32_MAX))) {
  check_fits(static_cast<double>(rows) * static_cast<double>(width) * sizeof(T), Bytes::kHost,
             most ? "the memberships" : "the memberships, without --top,");
  labels.resize(rows);
  resize_large(memberships, rows * width);
  if (most) resize_large(top, rows * width);
}

template <class T>
std::vector<double> Members<T>::largest() const {
  std::vector<double> shares(labels.size());
  for (std::size_t i = 0; i < shares.size(); ++i)
    shares[i] = memberships[i * width + (top.empty() ? labels[i] : 0)];
  return shares;
}

template <class T>
void Members<T>::write_text(Context& context, io::Output& output,
                            const io::MatrixFile& file) const {
  std::vector<std::size_t> left_out;
  for (std::size_t row = 0; file.table && row < file.table->is_complete.size(); ++row) {
    if (!file.table->is_complete[row]) left_out.push_back(row);
  }
  const NameCells names(file, '\t');
  const auto write_row = [&](std::size_t row, char* to) {
    const auto next = std::ranges::lower_bound(left_out, row);
    const bool is_there = next == left_out.end() || *next != row;
    const std::size_t i = row - static_cast<std::size_t>(next - left_out.begin());
    const auto put_cluster = [&](const std::vector<std::int32_t>& numbers, std::size_t at) {
      to = is_there ? put_cell(to, static_cast<std::uint64_t>(numbers[at]), '\t')
                    : put_cell(to, NAN, '\t');
    };
    to = names.put(put_cell(to, std::uint64_t{row}, '\t'), row);
    put_cluster(labels, i);
    for (std::size_t k = 0; k < width; ++k) {
      if (!top.empty()) put_cluster(top, i * width + k);
      to = put_cell(to, is_there ? memberships[i * width + k] : NAN, k + 1 == width ? '\n' : '\t');
    }
    return to;
  };
  const std::size_t cells = names.room() + (top.empty() ? 1 : 2) * width + 2;
  write_rows(context, output, labels.size() + left_out.size(), cells, write_row);
}

template <class T>
void Members<T>::write(Context& context, io::Output& output, const io::MatrixFile& file,
                       bool json) const {
  std::vector<std::string> names{"cluster"};
  for (std::size_t k = 0; k < width; ++k) {
    if (!top.empty()) names.push_back(fmt::format("top_{}", k));
    names.push_back(fmt::format("{}membership_{}", top.empty() ? "" : "top_", k));
  }
  names = head_by_row(file, names);
  io::Table table(output, {names.begin(), names.end()}, json);
  if (!json) return write_text(context, output, file);
  write_by_row(table, file, [&](std::size_t i) {
    table.number(static_cast<std::uint64_t>(labels[i]));
    for (std::size_t at = i * width; at < (i + 1) * width; ++at) {
      if (!top.empty()) table.number(static_cast<std::uint64_t>(top[at]));
      table.real(memberships[at]);
    }
  });
}

template struct Members<float>;
template struct Members<double>;

}  // namespace warpcomb::cli
