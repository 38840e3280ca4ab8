// What the subcommands that read a matrix or a table share.
#pragma once

#include "cli/results.hpp"
#include "core/clock.hpp"
#include "io/array/binary.hpp"
#include "io/array/matrices.hpp"
#include "io/table/writer.hpp"
#include "warpcomb/svd.hpp"

namespace warpcomb::cli {

struct MatrixInput {
  void add_to(Parser& parser, const std::string& what = "A table, .npy or Matrix Market");
  /// For a subcommand that draws the rows.
  void add_plot_options(Parser& parser, std::string& path, const std::string& help);
  /// Asks for the columns of a saved model.
  void expect(const std::vector<std::string>& columns);
  /// Throws unless they agree, and there is one file.
  [[nodiscard]] io::TableOptions options() const;
  /// Reads the one file, and tells the user what was left out.
  [[nodiscard]] io::MatrixFile read(Context& context) const;

  std::vector<std::string> files;
  io::TableOptions table;
};

struct MatrixArguments {
  CommonOptions common;
  MatrixInput input;
  // Of the subcommands that fit a model.
  std::string plot;
  std::string save;
  std::string model;
};

/// For --verbose: tells of `run`, which dealt with `what` in a command that began at `start`.
void print_run(const RunInfo& run, std::string_view what, Clock::time_point start);

/// One run of a subcommand, with its results as `Results` takes them.
struct MatrixRun {
  MatrixRun(const MatrixArguments& a, const std::string& other_input,
            const std::vector<std::string>& paths)
      : is_verbose(a.common.verbose),
        context(a.common.make_context()),
        results(a.input.files, other_input, paths) {}

  /// Commits the results, and prints any `note`. Under --verbose, tells of `run`, which dealt with
  /// `what`.
  void finish(const RunInfo& run, std::string_view what, const std::string& note = "");

  bool is_verbose;
  Clock::time_point start = Clock::now();
  Context context;
  Results results;
};

inline constexpr const char* kSvdMethods = "jacobi, block or reference";

/// `rows`, each `width` long, with a row of NaN wherever the file had one that was left out.
std::vector<double> restore_rows(std::vector<double> rows, std::size_t width,
                                 const io::MatrixFile& file);

/// The file's one real matrix, which `job` needs.
std::vector<double> take_samples(io::MatrixFile& file, std::string_view job);

/// The columns of a result by row: `row`, the names if they are asked for, and then `others`.
std::vector<std::string> head_by_row(const io::MatrixFile& file,
                                     const std::vector<std::string>& others);

/// Writes and finishes a table with those columns. `fill` adds the others for the i'th row that was
/// not left out.
void write_by_row(io::Table& table, const io::MatrixFile& file,
                  const std::function<void(std::size_t i)>& fill);

/// The name of each of the file's rows, if results have them, as a cell and a separator.
class NameCells {
 public:
  NameCells(const io::MatrixFile& file, char separator);

  /// How many cells of numbers would take the room of the longest.
  [[nodiscard]] std::size_t room() const { return room_; }
  char* put(char* to, std::size_t row) const {
    return ends_.empty() ? to
                         : std::copy(&text_[row == 0 ? 0 : ends_[row - 1]], &text_[ends_[row]], to);
  }

 private:
  std::string text_;
  std::vector<std::size_t> ends_;
  std::size_t room_ = 0;
};

template <class T>
void write_npy(io::Output& output, const std::vector<std::uint64_t>& shape,
               const std::vector<T>& values) {
  const char kind = std::is_floating_point_v<T> ? 'f' : std::is_integral_v<T> ? 'i' : 'c';
  output.buffer() = io::npy_header({kind, sizeof(T)}, shape);
  output.write({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
}

}  // namespace warpcomb::cli
