// The rows' clusters and memberships, as `warpcomb cluster` writes them.
#pragma once

#include "cli/matrix/input.hpp"
#include "warpcomb/cluster.hpp"

namespace warpcomb::cli {

template <class T>
struct Members {
  /// Makes room for the memberships of all the `clusters`, or for the `most` largest.
  Members(std::size_t rows, std::size_t clusters, std::optional<std::uint32_t> most);

  [[nodiscard]] cluster::Assignment<T> outputs() { return {labels, memberships, top}; }
  /// Of each row's own cluster.
  [[nodiscard]] std::vector<double> largest() const;
  void write(Context& context, io::Output& output, const io::MatrixFile& file, bool json) const;

  std::size_t width;  ///< The memberships of a row.
  std::vector<std::int32_t> labels;
  std::vector<T> memberships;
  std::vector<std::int32_t> top;

 private:
  void write_text(Context& context, io::Output& output, const io::MatrixFile& file) const;
};

}  // namespace warpcomb::cli
