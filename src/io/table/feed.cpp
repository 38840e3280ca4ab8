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

/// Words above addresses, hashes or dates.
bool looks_like_header(const Row& first, const Row& second) {
  const auto has_data = [](const Row& row) {
    return std::ranges::any_of(
        row.cells, [](const std::string& cell) { return contains_any(cell, "0123456789.@"); });
  };
  return !has_data(first) && has_data(second);
}

class FeedReader {
 public:
  FeedReader(Input& input, const FeedColumns& columns)
      : cells_(input, given_, layout_, {.separators = ",\t;|"}) {
    // Titles may come before the header.
    constexpr std::size_t kMaxEarlyRows = 30;
    for (Row row; early_.size() < kMaxEarlyRows && cells_.read(row);) early_.push_back(row);
    const std::string& name = is_number(columns.pattern) ? columns.label : columns.pattern;
    if (!is_number(name)) {
      take_header(name);
    } else if (early_.size() > 1 && looks_like_header(early_[0], early_[1])) {
      early_.pop_front();
    }
    pattern_ = find(columns.pattern);
    label_ = columns.label.empty() ? npos : find(columns.label);
  }

  void read(const std::function<void(std::string_view, std::string_view)>& take) {
    const auto pass_on = [&](const Row& row) {
      if (pattern_ >= row.cells.size())
        cells_.fail(row, "the row has {} cells, and so no column {}", row.cells.size(),
                    pattern_ + 1);
      try {
        take(row.cells[pattern_],
             label_ < row.cells.size() ? std::string_view(row.cells[label_]) : "");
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

  const LayoutOptions given_{};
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
