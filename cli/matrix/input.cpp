#include "cli/matrix/input.hpp"

#include <fmt/format.h>

#include <cmath>

#include "cli/matrix/real_rows.hpp"
#include "core/memory/large_pages.hpp"
#include "warpcomb/io/models.hpp"

namespace warpcomb::cli {

void MatrixInput::add_to(Parser& parser, const std::string& what) {
  parser.add_files(files, what + "; - is standard input");
  const auto add_names = [&](const std::string& option, std::vector<std::string>& names,
                             const std::string& help) {
    parser.add_in_order(option, "A,B", help, [&names](const std::string& text) {
      for (const std::string_view name : split(text, ',')) names.emplace_back(name);
    });
  };
  add_names("--columns", table.columns, "Use these columns of a table (default: all of numbers)");
  add_names("--ignore", table.ignore, "Leave these out");
  parser.add_option("--id", "COLUMN", table.id, "The column that names the rows, in results too");
  parser.add_flag("--transpose", table.transposes, "The file has a column for each sample");
  add_layout_options(parser, table.layout);
}

void MatrixInput::add_plot_options(Parser& parser, std::string& path, const std::string& help) {
  Option* plot = parser.add_parsed("--plot", "FILE", help, [this, &path](const std::string& given) {
    path = given;
    table.wants_names = true;
  });
  parser.add_option("--color-by", "COLUMN", table.colour, "Colour the points by this column")
      ->needs(plot);
}

void MatrixInput::expect(const std::vector<std::string>& columns) {
  table.expected = io::named_columns(columns);
}

io::TableOptions MatrixInput::options() const {
  require_one_file(files);
  if (!table.columns.empty() && !table.ignore.empty())
    throw Error("give --columns or --ignore, not both");
  return table;
}

io::MatrixFile MatrixInput::read(Context& context) const {
  io::TableOptions all = options();
  all.context = &context;
  io::MatrixFile file = io::read_matrices(files[0], all);
  if (file.table) std::ranges::for_each(file.table->layout.notes(), print_note);
  return file;
}

std::vector<double> restore_rows(std::vector<double> rows, std::size_t width,
                                 const io::MatrixFile& file) {
  if (!file.table || file.table->is_complete.size() * width == rows.size()) return rows;
  std::vector<double> all(file.table->is_complete.size() * width, NAN);
  for (std::size_t i = 0, next = 0; i < file.table->is_complete.size(); ++i) {
    if (file.table->is_complete[i]) std::copy_n(&rows[next++ * width], width, &all[i * width]);
  }
  return all;
}

std::vector<double> take_samples(io::MatrixFile& file, std::string_view job) {
  if (file.shape.size() != 2)
    throw Error(
        fmt::format("{} takes one matrix, but the shape is {}", job, io::shape_text(file.shape)));
  if (const auto* floats = std::get_if<std::vector<float>>(&file.values)) {
    std::vector<double> doubles;
    reserve_large(doubles, floats->size());
    doubles.assign(floats->begin(), floats->end());
    return doubles;
  }
  if (auto* doubles = std::get_if<std::vector<double>>(&file.values)) return std::move(*doubles);
  throw Error(fmt::format("{} takes real numbers, not complex ones", job));
}

std::vector<std::string> head_by_row(const io::MatrixFile& file,
                                     const std::vector<std::string>& others) {
  std::vector<std::string> names{"row"};
  names.insert(names.end(), others.begin(), others.end());
  if (file.table && !file.table->id_name.empty())
    names.insert(names.begin() + 1,
                 std::ranges::count(names, file.table->id_name) == 0 ? file.table->id_name : "id");
  return names;
}

NameCells::NameCells(const io::MatrixFile& file, char separator) {
  if (!file.table || file.table->id_name.empty()) return;
  for (const std::string& name : file.table->row_names) {
    const std::size_t begin = text_.size();
    io::append_name(text_, name, separator);
    ends_.push_back((text_ += separator).size());
    room_ = std::max(room_, ceil_div(text_.size() - begin, kLongestCell));
  }
}

void write_by_row(io::Table& table, const io::MatrixFile& file,
                  const std::function<void(std::size_t i)>& fill) {
  const std::size_t rows = file.table ? file.table->is_complete.size() : file.shape[0];
  for (std::size_t row = 0, next = 0; row < rows; ++row) {
    table.number(row);
    if (file.table && !file.table->id_name.empty()) table.name(file.table->row_names[row]);
    file.table && !file.table->is_complete[row] ? table.skip_rest() : fill(next++);
  }
  table.finish();
}

void print_run(const RunInfo& run, std::string_view what, Clock::time_point start) {
  fmt::print(
      stderr,
      "engine: {}\nthroughput: {} in {:.4f} s, {:.3g} GB/s; with reading and writing {:.4f} s\n",
      run.engine, what, run.seconds,
      run.seconds > 0 ? static_cast<double>(run.bytes) / run.seconds / 1e9 : 0,
      seconds_since(start));
}

void MatrixRun::finish(const RunInfo& run, std::string_view what, const std::string& note) {
  results.commit();
  if (!note.empty()) print_note(note);
  if (is_verbose) print_run(run, what, start);
}

}  // namespace warpcomb::cli
