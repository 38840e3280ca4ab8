// The rows that `warpcomb pca` fits and scores. A sparse file stays sparse, and a long .npy file is
// read in chunks, once for the fit and once for the scores.
#pragma once

#include "cli/matrix/input.hpp"

namespace warpcomb::cli {

class PcaRows {
 public:
  PcaRows(Context& context, const MatrixInput& input);

  /// Without its values.
  [[nodiscard]] const io::MatrixFile& file() const { return file_; }

  svd::Pca fit(const svd::PcaOptions& options);
  /// Gives `take` the scores of all the rows, in one or more runs.
  void score(const svd::Pca& pca, const std::function<void(std::vector<double>)>& take);

 private:
  /// Calls `use` for the dense rows, in one or more runs.
  void for_each_run(const std::function<void(const svd::Matrices<double>&)>& use);
  [[nodiscard]] svd::SparseMatrix<double> sparse() const;

  Context& context_;
  std::string path_;
  io::MatrixFile file_;
  bool is_in_chunks_ = false;
  bool is_sparse_ = false;
  bool is_single_ = false;
  std::vector<double> values_;
  io::SparseLines lines_;
};

}  // namespace warpcomb::cli
