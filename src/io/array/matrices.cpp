#include "io/array/matrices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/memory/large_pages.hpp"
#include "core/memory/limits.hpp"
#include "io/array/binary.hpp"
#include "io/array/transpose.hpp"
#include "warpcomb/context.hpp"

namespace warpcomb::io {
namespace {

MatrixFile read_npy(std::unique_ptr<Input> input) {
  NumberReader reader(std::move(input));
  MatrixFile file{{reader.shape().begin(), reader.shape().end()}, {}, {}};
  if (file.shape.size() < 2)
    throw Error(fmt::format("{}: a matrix needs two axes, but the shape is {}", reader.name(),
                            shape_text(file.shape)));
  const NumberType type = reader.type();
  if (type.kind == 'f' && type.bytes == 4) file.values.emplace<std::vector<float>>();
  if (type.kind == 'c' && type.bytes == 8) file.values.emplace<std::vector<std::complex<float>>>();
  if (type.kind == 'c' && type.bytes == 16)
    file.values.emplace<std::vector<std::complex<double>>>();
  std::visit(
      [&](auto& values) {
        const std::uint64_t count = reader.size().value_or(0);
        check_fits(static_cast<double>(count) * sizeof values[0], Bytes::kHost,
                   fmt::format("{}: the shape {}", reader.name(), shape_text(file.shape)));
        reserve_large(values, count);
        reader.read(values, count + 1);
      },
      file.values);
  return file;
}

void transpose_each(MatrixFile& file) {
  const std::size_t rows = file.shape.end()[-2];
  const std::size_t columns = file.shape.back();
  std::swap(file.shape.end()[-2], file.shape.back());
  if (file.sparse) file.sparse->by_columns ^= true;
  std::visit(
      [&]<class T>(std::vector<T>& values) {
        std::vector<T> turned;
        resize_large(turned, values.size());
        for (std::size_t first = 0; first < values.size(); first += rows * columns) {
          transpose(rows, columns, [&](std::size_t i, std::size_t j) {
            turned[first + j * rows + i] = values[first + i * columns + j];
          });
        }
        values = std::move(turned);
      },
      file.values);
}

}  // namespace

MatrixFile read_matrices(const std::string& path, const TableOptions& options) {
  auto input = std::make_unique<Input>(path, ReadOptions{options.layout.encoding});
  input->skip_byte_order_mark();
  const std::string extension = extension_of(path);
  const bool is_npy = starts_as_npy(*input) || extension == "npy" || extension == "npz";
  if (is_npy || input->peek().starts_with("%%") || extension == "mtx") {
    if (options.names_columns()) {
      input->fail("this is a matrix, and only a table has a header and named columns");
    }
    const std::string name = input->name();
    MatrixFile file =
        is_npy ? read_npy(std::move(input)) : read_matrix_market(*input, options.keeps_sparse);
    // A stack of no matrices has no results, but any number of empty ones could be claimed.
    if (std::count(file.shape.begin(), file.shape.end() - 2, 0) == 0 &&
        (file.shape.end()[-2] == 0 || file.shape.back() == 0))
      throw Error(
          fmt::format("{}: the matrix is empty: its shape is {}", name, shape_text(file.shape)));
    if (options.transposes) transpose_each(file);
    return file;
  }
  DataTable table = read_table(*input, options);
  MatrixFile file{{table.rows(), table.names.size()}, std::move(table.values), {}};
  table.values.clear();
  file.table = std::move(table);
  return file;
}

}  // namespace warpcomb::io
