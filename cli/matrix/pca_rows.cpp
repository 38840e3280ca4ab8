#include "cli/matrix/pca_rows.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "core/memory/large_pages.hpp"
#include "core/memory/limits.hpp"

namespace warpcomb::cli {
namespace {

constexpr std::uint64_t kChunkValues = 1 << 21;
/// Rows for each column. A chunk costs a factorisation besides, so it has at least so many.
constexpr std::uint64_t kChunkAspect = 8;

/// The header of a .npy file that can be read again, row by row, and is worth that; or nothing.
std::optional<io::NpyHeader> header_of_long_array(const std::string& path,
                                                  const io::TableOptions& options) {
  std::error_code ignored;
  if (options.transposes || options.names_columns() ||
      !std::filesystem::is_regular_file(path, ignored))
    return {};
  io::Input input(path);
  if (!io::starts_as_npy(input)) return {};
  const io::NpyHeader header = io::read_npy_header(input);
  const bool is_long = header.shape.size() == 2 && !header.fortran_order &&
                       header.type.kind != 'c' && header.count > 2 * kChunkValues &&
                       header.shape[0] > 2 * kChunkAspect * header.shape[1];
  return is_long ? std::optional(header) : std::nullopt;
}

}  // namespace

PcaRows::PcaRows(Context& context, const MatrixInput& input) : context_(context) {
  const io::TableOptions options = input.options();
  path_ = input.files[0];
  if (const std::optional<io::NpyHeader> header = header_of_long_array(path_, options)) {
    file_.shape = header->shape;
    is_in_chunks_ = true;
    is_single_ = header->type.kind == 'f' && header->type.bytes == sizeof(float);
    return;
  }
  file_ = input.read(context);
  is_single_ = std::holds_alternative<std::vector<float>>(file_.values);
  is_sparse_ = file_.sparse.has_value();
  if (file_.sparse) lines_ = std::move(*file_.sparse);
  if (!is_sparse_) blame(path_, [&] { values_ = take_samples(file_, "PCA"); });
  file_.values = {};
}

svd::SparseMatrix<double> PcaRows::sparse() const {
  return {lines_.values.data(), lines_.indices.data(), lines_.offsets.data(), lines_.values.size(),
          file_.shape[0],       file_.shape[1],        lines_.by_columns};
}

void PcaRows::for_each_run(const std::function<void(const svd::Matrices<double>&)>& use) {
  const std::uint64_t columns = file_.shape[1];
  if (!is_in_chunks_) return blame(path_, [&] { use({values_.data(), file_.shape[0], columns}); });
  io::NumberReader reader(std::make_unique<io::Input>(path_));
  if (!std::ranges::equal(reader.shape(), file_.shape))
    throw Error(path_ + ": the file has changed");
  const std::uint64_t step = std::max(kChunkValues / columns, kChunkAspect * columns);
  check_fits(static_cast<double>(step * columns) * sizeof(double), Bytes::kHost,
             path_ + ": a chunk of the rows");
  for (std::uint64_t first = 0; first < file_.shape[0]; first += step) {
    reader.read(values_, step * columns);
    blame(first == 0 ? path_ : fmt::format("{}, counting from row {}", path_, first),
          [&] { use({values_.data(), values_.size() / columns, columns}); });
  }
}

svd::Pca PcaRows::fit(const svd::PcaOptions& options) {
  svd::Pca pca;
  if (is_sparse_) {
    blame(path_, [&] { pca = svd::fit_sparse(context_, sparse(), options); });
  } else if (is_in_chunks_) {
    svd::PcaAccumulator sum;
    for_each_run([&](const auto& rows) { sum.add(context_, rows); });
    sum.is_single = is_single_;
    blame(path_, [&] { pca = sum.fit(context_, options); });
  } else if (is_single_ &&
             options.standardize) {  // Which columns are constant depends on the type.
    const std::vector<float> floats(values_.begin(), values_.end());
    blame(path_, [&] {
      pca = svd::fit<float>(context_, {floats.data(), file_.shape[0], file_.shape[1]}, options);
    });
  } else {
    for_each_run([&](const auto& rows) { pca = svd::fit(context_, rows, options); });
  }
  return pca;
}

void PcaRows::score(const svd::Pca& pca, const std::function<void(std::vector<double>)>& take) {
  const auto room_for = [&](std::size_t rows) {
    const std::size_t count = rows * pca.explained_variance.size();
    check_fits(static_cast<double>(count) * sizeof(double), Bytes::kHost, "the scores");
    std::vector<double> scores;
    resize_large(scores, count);
    return scores;
  };
  if (!is_sparse_) {
    return for_each_run([&](const svd::Matrices<double>& rows) {
      std::vector<double> scores = room_for(rows.rows);
      svd::transform<double>(context_, pca, rows, scores);
      take(std::move(scores));
    });
  }
  std::vector<double> scores = room_for(file_.shape[0]);
  blame(path_, [&] { svd::transform_sparse<double>(context_, pca, sparse(), scores); });
  take(std::move(scores));
}

}  // namespace warpcomb::cli
