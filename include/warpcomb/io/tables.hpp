// Tables of numbers, and matrices from .npy and Matrix Market.
//
// A table's layout is its dialect, its header, the role of each column, and the rows that are not
// data. Every reader of tables decides one by the same rule: what has one reading is read, and what
// has two is an error that names the line and the option that settles it.
#pragma once

#include <complex>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "warpcomb/context.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::io {

/// Some lines of a file. They count from 1, and both ends are included.
struct LineRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

/// The user's word on a layout. The content decides whatever is not set.
struct LayoutOptions {
  std::string encoding{};
  std::optional<char> separator{};  ///< A space stands for any run of spaces.
  std::optional<bool> has_quotes{};
  std::optional<std::string> comment{};  ///< What begins one. If it is empty, nothing does.
  std::optional<char> thousands{};       ///< A comma, a point, or 0 for neither.
  std::vector<std::string> missing{};    ///< More marks of a missing value.
  std::optional<bool> has_header{};
  std::vector<LineRange> dropped{};
  /// For rows that may be summaries. If true, certain ones and footnotes are data too.
  std::optional<bool> keeps_rows{};
};

/// How a table was read, and what was left out.
struct TableLayout {
  /// A column, and what became of it.
  struct Column {
    std::string name;
    std::string role;  ///< What it is used as, or why it is left out.
    bool is_used = false;
    bool is_told = false;  ///< Whether the user is told that it is left out.
  };

  /// Why a line is not data.
  enum class Reason {
    asked,
    comment,
    commented_row,
    title,
    header,
    summary,
    footnote,
    inactive,
    other_table
  };

  /// A line that is not data.
  struct Line {
    std::uint64_t number = 0;
    std::string text;
  };

  /// The lines left out for one reason. Only the first few are listed, so that memory does not grow
  /// with the file.
  struct Lines {
    std::uint64_t count = 0;
    std::vector<Line> first;
  };

  /// Counts a line that is not data, and lists it if it is among the first 20 for its reason.
  /// @param reason Why it is left out.
  /// @param line Its number, from 1.
  /// @param text Its content, of which up to 200 bytes are kept.
  void leave_out(Reason reason, std::uint64_t line, std::string_view text);

  /// @return What was left out, and then the remarks: a line each.
  [[nodiscard]] std::vector<std::string> notes() const;

  char separator = ',';
  char decimal_mark = '.';
  std::uint64_t header_line = 0;  ///< 0 if there is none.
  std::vector<Column> columns;
  std::map<Reason, Lines> left_out;
  std::uint64_t data_rows = 0;
  std::vector<std::string> remarks;       ///< On what may not be as the user expects.
  std::vector<std::string> explanations;  ///< Of a reading that is not in doubt.
};

/// The settings of read_matrices().
struct TableOptions {
  /// @return Whether any option is set that is only for a table, with its header and its named
  ///   columns.
  [[nodiscard]] bool names_columns() const {
    return !columns.empty() || !ignore.empty() || !label.empty() || !id.empty() ||
           !colour.empty() || layout.has_header;
  }

  LayoutOptions layout{};
  /// The columns to use, in this order; by default every one of numbers that is not in `ignore`.
  /// Without a header, they are named 1, 2, and so on.
  std::vector<std::string> columns{};
  std::vector<std::string> ignore{};
  /// A model's columns. They stand for `columns`, if the file is a table.
  std::vector<std::string> expected{};
  /// Columns to keep as text: the classes, the names of the rows, and their groups in a plot.
  std::string label{};
  std::string id{};
  std::string colour{};
  bool requires_id = true;   ///< Otherwise the table may lack that column.
  bool wants_names = false;  ///< Then without `id`, a short table's first text names its rows.
  bool is_matrix = false;    ///< Then no column is left out but the names and numbers of the rows.
  bool transposes = false;   ///< Then the file has a row for each column.
  Context* context = nullptr;  ///< Its threads share the parsing.
  bool keeps_sparse = false;   ///< Then Matrix Market's real coordinates are not made dense.
};

/// A table's numbers, and the text that was kept with them.
struct DataTable {
  /// @return The number of rows in `values`.
  [[nodiscard]] std::size_t rows() const {
    return names.empty() ? 0 : values.size() / names.size();
  }

  /// Leaves out the rows that hold a NaN or an empty label, and remarks on that. It fills
  /// `is_complete`, and does nothing if that has been filled, as read_matrices() does.
  void drop_incomplete_rows();

  TableLayout layout;
  std::vector<std::string> names;
  std::vector<double> values;       ///< The complete rows, in C order.
  std::vector<std::string> labels;  ///< Of those rows, if any were asked for.
  std::vector<bool> is_complete;    ///< For every row of data, as are the following.
  std::vector<std::string> row_names;
  std::vector<std::string> colours;
  std::string colour_name;
  std::string id_name;  ///< If the rows' names belong in results by row, their heading.
};

/// The arrays of a svd::SparseMatrix.
struct SparseLines {
  std::vector<double> values;
  std::vector<std::int32_t> indices;
  std::vector<std::int64_t> offsets;
  bool by_columns = false;
};

/// The matrices in a file.
struct MatrixFile {
  /// Any axes of the batch, then rows and columns.
  std::vector<std::uint64_t> shape;
  /// In C order. All but single precision and complex numbers become double.
  std::variant<std::vector<double>, std::vector<float>, std::vector<std::complex<double>>,
               std::vector<std::complex<float>>>
      values;
  /// Of a table; its values have moved.
  std::optional<DataTable> table;
  /// In place of the values, under TableOptions::keeps_sparse.
  std::optional<SparseLines> sparse{};
};

/// Reads a table, a .npy file or a Matrix Market file. The first bytes tell the format.
/// @param path The file, or "-" for standard input.
/// @param options A table's layout, and which columns to use.
/// @return The values and their shape.
/// @throws Error If the file cannot be read; if a matrix is empty or has fewer than two axes, or
///   the options name columns of one; and, naming the line and the cause, on anything that could be
///   misread.
[[nodiscard]] MatrixFile read_matrices(const std::string& path, const TableOptions& options = {});

}  // namespace warpcomb::io
WARPCOMB_END_EXPORTS
