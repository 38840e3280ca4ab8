#include "io/sequence/primer_sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>
#include <span>

#include "core/messages.hpp"
#include "io/sequence/sequence_cell.hpp"
#include "io/table/cells.hpp"

namespace warpcomb::io {
namespace {

using Likeness = SequenceCell::Likeness;

bool is_numeral(std::string_view cell) { return !cell.empty() && consists_of(cell, "0123456789."); }

/// As under the header of a Markdown table.
bool is_rule(std::string_view cell) { return consists_of(cell, "|-:"); }

/// Of a sheet in sections, as Illumina's are, only those under [Data] or [..._Data].
std::vector<Row> read_rows(Cells& cells) {
  std::vector<Row> rows;
  bool is_wanted = true;
  for (Row row; cells.read(row);) {
    const std::string& first = row.cells[0];
    if (first.starts_with('[') && first.ends_with(']') &&
        std::all_of(row.cells.begin() + 1, row.cells.end(), std::mem_fn(&std::string::empty))) {
      is_wanted = rows.empty() && first.ends_with("Data]");
    } else if (is_wanted && !std::ranges::all_of(row.cells, is_rule)) {
      rows.push_back(row);
    }
  }
  const auto width = [](const Row& row) { return row.cells.size(); };
  const std::size_t widest = rows.empty() ? 0 : width(std::ranges::max(rows, {}, width));
  for (Row& row : rows) row.cells.resize(widest);
  return rows;
}

class PrimerSheet {
 public:
  PrimerSheet(Input& input, bool proteins) : file_(input.name()), proteins_(proteins) {
    // A comment may be the header, and a name may hold bars.
    const LayoutOptions given{.comment = ""};
    TableLayout layout;
    Cells cells(input, given, layout, {.separators = "\t;, "});
    rows_ = read_rows(cells);
    is_aligned_by_blanks_ = cells.separator() == ' ';
    for (const Likeness least : {Likeness::strong, Likeness::weak}) {
      if (sequences_.empty() && !rows_.empty()) find_sequences(least);
    }
    if (sequences_.empty()) return;
    take_header();
    directions_ = direction_column();
    // Names that tell the rows apart need no more.
    const std::size_t names = name_column();
    std::set<std::string_view> distinct;
    for (const Row& row : rows_)
      distinct.insert(names == npos ? std::string_view() : row.cells[names]);
    if (distinct.size() == rows_.size()) directions_ = npos;
  }

  [[nodiscard]] std::vector<NamedPattern> patterns() const {
    if (sequences_.empty()) throw Error(file_ + ": no column of the table holds sequences");
    const std::size_t names = name_column();
    std::vector<NamedPattern> found;
    for (const Row& row : rows_) {
      const std::size_t before = found.size();
      for (const std::size_t column : sequences_) {
        if (!row.cells[column].empty()) add(row, column, names, found);
      }
      if (found.size() == before) throw Error(place(file_, row.line) + "the row has no sequence");
    }
    return found;
  }

  /// Blanks may also separate the pieces of one sequence.
  [[nodiscard]] bool is_ambiguous() const {
    const auto is_bases = [](std::string_view cell) { return consists_of(cell, kBases); };
    return is_aligned_by_blanks_ &&
           (sequences_.empty() ||
            (header_[sequences_[0]].empty() && std::ranges::all_of(rows_[0].cells, is_bases)));
  }

 private:
  [[nodiscard]] Likeness likeness(const Row& row, std::size_t column) const {
    return is_comment(row) ? Likeness::none : SequenceCell(row.cells[column], proteins_).likeness;
  }

  static bool is_comment(const Row& row) { return row.cells[0].starts_with('#'); }

  // Most cells decide, so that one with a slip is reported and its column not dropped.
  void find_sequences(Likeness least) {
    for (std::size_t column = 0; column < rows_[0].cells.size(); ++column) {
      std::size_t filled = 0;
      std::size_t sequences = 0;
      for (const Row& row : rows_) {
        filled += row.cells[column].empty() || is_comment(row) ? 0 : 1;
        sequences += likeness(row, column) >= least ? 1 : 0;
      }
      if (sequences != 0 && 2 * sequences + 1 >= filled) sequences_.push_back(column);
    }
  }

  /// Titles and comments come before it, and leave the sequences' columns empty.
  void take_header() {
    header_.resize(rows_[0].cells.size());
    const auto in_any_column = [&](const auto& holds) {
      return std::ranges::any_of(sequences_, holds);
    };
    auto row = rows_.begin();
    const auto is_filled = [&row](std::size_t i) { return !row->cells[i].empty(); };
    for (; is_comment(*row) || !in_any_column(is_filled); ++row) {
      // QIIME's files have more comments under their header.
      if (is_comment(*row) && (in_any_column(is_filled) || header_[sequences_[0]].empty()))
        header_ = row->cells;
    }
    if (!in_any_column([&](std::size_t i) { return likeness(*row, i) != Likeness::none; }))
      header_ = (row++)->cells;
    rows_.erase(rows_.begin(), row);
    std::erase_if(rows_, is_comment);
  }

  [[nodiscard]] int rank_by_header(std::size_t column) const {
    const std::string header = simplify(header_[column]);
    if (std::ranges::any_of(rows_, [column](const Row& row) { return row.cells[column].empty(); }))
      return 0;
    if (is_among(header, "sample sampleid samplename")) return 2;
    return is_among(header, "name primername oligoname guidename barcodename") ? 1 : 0;
  }

  /// One that says of each primer whether it is forward or reverse.
  [[nodiscard]] std::size_t direction_column() const {
    for (std::size_t column = 0; column < header_.size(); ++column) {
      const auto tells = [column](const Row& row) {
        return is_among(to_lower(row.cells[column]),
                        "f r fw rv fwd rev forward reverse left right probe");
      };
      if (std::ranges::all_of(rows_, tells)) return column;
    }
    return npos;
  }

  /// BED's fourth; or one headed as the sample's or the name; or else the one that tells most rows
  /// apart, with words before numbers.
  [[nodiscard]] std::size_t name_column() const {
    const std::vector<std::string>& first = rows_[0].cells;
    if (first.size() >= 7 && is_numeral(first[1]) && is_numeral(first[2]) &&
        (first[5] == "+" || first[5] == "-"))
      return 3;
    std::size_t best = npos;
    std::tuple<int, bool, std::size_t> best_score;
    for (std::size_t column = 0; column < first.size(); ++column) {
      if (std::ranges::count(sequences_, column) != 0 || column == directions_) continue;
      std::set<std::string_view> distinct;
      for (const Row& row : rows_) distinct.insert(row.cells[column]);
      distinct.erase("");
      const std::tuple score(rank_by_header(column),
                             !distinct.empty() && !is_numeral(first[column]), distinct.size());
      if (score > best_score) std::tie(best, best_score) = std::pair(column, score);
    }
    return best;
  }

  void add(const Row& row, std::size_t column, std::size_t names,
           std::vector<NamedPattern>& found) const {
    const std::vector<std::string> sequences = SequenceCell(row.cells[column], proteins_).sequences;
    if (sequences.empty())
      throw Error(place(file_, row.line) + quote(row.cells[column]) +
                  " is not a sequence: write its letters alone");
    std::string name = names == npos ? "" : row.cells[names];
    if (directions_ != npos && !name.empty()) name += "_" + row.cells[directions_];
    if (sequences_.size() > 1 && !name.empty())
      name += "_" + (header_[column].empty() ? std::to_string(column + 1) : header_[column]);
    for (std::size_t i = 0; i < sequences.size(); ++i) {
      const bool is_numbered = sequences.size() > 1 && !name.empty();
      found.push_back({is_numbered ? fmt::format("{}_{}", name, i + 1) : name, sequences[i],
                       place(file_, row.line), row.line, names == npos ? "" : row.cells[names],
                       header_[column]});
    }
  }

  std::string file_;
  bool proteins_;
  bool is_aligned_by_blanks_ = false;
  std::vector<std::string> header_;
  std::vector<Row> rows_;
  std::size_t directions_ = npos;
  std::vector<std::size_t> sequences_;  // Their columns.
};

bool is_header_of_one_column(std::string_view line) {
  std::string word = to_lower(line);
  if (word.ends_with('s')) word.pop_back();
  return !contains(trim(word), ' ') &&
         is_among(trim(word),
                  "sequence seq primer barcode index oligo probe guide spacer grna sgrna crrna");
}

/// As in "GTG YCA GC".
bool is_in_triplets(std::string_view line) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    if ((line[i] == ' ') != (i % 4 == 3)) return false;
  }
  return true;
}

}  // namespace

bool read_as_sheet(const std::string& file, std::vector<NamedPattern>& lines, bool proteins) {
  if (!proteins && lines.size() > 1 && is_header_of_one_column(lines[0].letters))
    lines.erase(lines.begin());
  for (NamedPattern& line : lines) {
    if (is_in_triplets(trim(line.letters)) &&
        !SequenceCell(line.letters, proteins).sequences.empty())
      std::erase(line.letters, ' ');
  }
  const auto has_cells = [](const NamedPattern& line) {
    return line.name.empty() && contains_any(trim(line.letters), "\t,; ");
  };
  const bool has_sections = !lines.empty() && lines[0].letters.starts_with("[Header]");
  const auto begins_data = [](const NamedPattern& line) { return contains(line.letters, "Data]"); };
  const auto first = has_sections ? std::ranges::find_if(lines, begins_data) : lines.begin();
  if (2 * std::count_if(first, lines.end(), has_cells) <= lines.end() - first) return false;
  Spool text;
  std::uint64_t number = 1;
  for (const NamedPattern& line : std::span(first, lines.end())) {
    text.write(std::string(line.line - number, '\n') + line.letters);
    number = line.line;
  }
  Input input(file, file, std::move(text), {.is_raw = true});
  const PrimerSheet sheet(input, proteins);
  if (!sheet.is_ambiguous()) lines = sheet.patterns();
  return !sheet.is_ambiguous();
}

}  // namespace warpcomb::io
