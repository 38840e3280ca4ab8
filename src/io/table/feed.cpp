#include "io/table/feed.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/messages.hpp"
#include "io/table/cells.hpp"

namespace warpcomb::io {
namespace {

std::size_t place_in(const Row& header, std::string_view name) {
  const auto is_it = [wanted = to_lower(name)](const std::string& cell) {
    return to_lower(trim(trim_start(cell, "#"))) == wanted;
  };
  auto found = std::ranges::find(header.cells, name);
  if (found == header.cells.end()) found = std::ranges::find_if(header.cells, is_it);
  return found == header.cells.end() ? npos : found - header.cells.begin();
}

/// A usual name of such a column, or a word above addresses, hashes or dates.
bool looks_like_header(std::string_view first, std::string_view second) {
  constexpr std::string_view kOfData = "0123456789.@";
  return is_among(simplify(first),
                  "name names word words keyword term pattern value indicator ioc ip domain url "
                  "hash md5 sha1 sha256") ||
         (!contains_any(first, kOfData) && contains_any(second, kOfData));
}

/// A quoted cell may end in a line break, where someone pasted one.
std::string_view cell_at(const Row& row, std::size_t column) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::string_view cell =
      column < row.cells.size() ? trim_start(row.cells[column], kSpace) : "";
  return cell.substr(0, cell.find_last_not_of(kSpace) + 1);
}

class FeedReader {
 public:
  FeedReader(Input& input, const FeedColumns& columns)
      : cells_(input, columns.layout, layout_, {.separators = ",\t;|"}) {
    // Titles may come before the header.
    constexpr std::size_t kMaxEarlyRows = 30;
    for (Row row; early_.size() < kMaxEarlyRows && cells_.read(row);) early_.push_back(row);
    const std::string& name = is_number(columns.pattern) ? columns.label : columns.pattern;
    if (!is_number(name)) take_header(name);
    pattern_ = find(columns.pattern);
    label_ = columns.label.empty() ? npos : find(columns.label);
    if (!is_number(name) || early_.empty()) return;
    const std::optional<bool> has_header = columns.layout.has_header;
    if (!has_header && looks_like_header(cell_at(early_[0], pattern_),
                                         cell_at(early_[early_.size() > 1 ? 1 : 0], pattern_)))
      cells_.fail(early_[0], "{} may be a header or a pattern: say --header yes or no",
                  quote(cell_at(early_[0], pattern_)));
    if (has_header == true) early_.pop_front();
  }

  void read(const std::function<void(std::string_view, std::string_view)>& take) {
    const auto pass_on = [&](const Row& row) {
      if (pattern_ >= row.cells.size())
        cells_.fail(row, "the row has {} cells, and so no column {}", row.cells.size(),
                    pattern_ + 1);
      if (pattern_ + 1 == header_.cells.size() && !cell_at(row, pattern_ + 1).empty())
        cells_.fail(row, "the row has more cells than the header: put a pattern with {} in quotes",
                    quote(std::string(1, cells_.separator())));
      try {
        take(cell_at(row, pattern_), cell_at(row, label_));
      } catch (const Error& error) {
        cells_.fail(row, "{}", error.what());
      }
    };
    std::ranges::for_each(early_, pass_on);
    for (Row row; cells_.read(row);) pass_on(row);
  }

 private:
  static bool is_number(std::string_view name) { return consists_of(name, kDigits); }

  void take_header(const std::string& name) {
    header_ = cells_.opening_comment();
    if (header_.cells.size() > 1 && place_in(header_, name) != npos) return;
    const auto row =
        std::ranges::find_if(early_, [&](const Row& own) { return place_in(own, name) != npos; });
    if (row == early_.end()) {
      if (header_.cells.size() <= 1 && !early_.empty()) header_ = early_[0];
      return;
    }
    header_ = *row;
    early_.erase(early_.begin(), row + 1);
  }

  [[nodiscard]] std::size_t find(const std::string& name) const {
    const std::size_t column =
        is_number(name) ? parse_number<std::size_t>(name).value_or(0) - 1 : place_in(header_, name);
    if (column != npos && (!is_number(name) || column < cells_.width())) return column;
    std::vector<std::string> names(std::min<std::size_t>(header_.cells.size(), 30));
    std::transform(header_.cells.begin(), header_.cells.begin() + std::ssize(names), names.begin(),
                   quote);
    throw Error(fmt::format("{}: there is no column {}; it has {}", cells_.name(), quote(name),
                            names.empty() ? fmt::format("{}, counted from 1", cells_.width())
                                          : fmt::format("{}", fmt::join(names, ", "))));
  }

  TableLayout layout_;
  Cells cells_;
  std::deque<Row> early_;
  Row header_;
  std::size_t pattern_ = npos;
  std::size_t label_ = npos;
};

}  // namespace

void read_feed(Input& input, const FeedColumns& columns,
               const std::function<void(std::string_view, std::string_view)>& take) {
  FeedReader(input, columns).read(take);
}

}  // namespace warpcomb::io
