// What the subcommands that read a matrix or a table share.
#pragma once

#include "command.hpp"
#include "io/matrices.hpp"
#include "warpcomb/svd.hpp"

namespace warpcomb::cli {

struct MatrixInput {
  void add_to(CLI::App& parser);
  /// Reads the one file, and tells the user what was left out.
  [[nodiscard]] io::MatrixFile read() const;

  std::vector<std::string> files;
  io::TableOptions table;
};

inline constexpr const char* kSvdMethods = "jacobi, block or reference";

/// Runs `use`. If the library refuses the content of `path`, the error names it.
void blame(const std::string& path, const std::function<void()>& use);

/// `rows`, each `width` long, with a row of NaN wherever the file had one that was left out.
std::vector<double> restore_rows(std::vector<double> rows, std::size_t width,
                                 const io::MatrixFile& file);

/// For --verbose.
void print_matrix_run(const RunInfo& run, std::string_view what, double wall_seconds);

}  // namespace warpcomb::cli
