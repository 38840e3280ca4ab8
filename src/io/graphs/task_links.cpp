#include "io/graphs/task_links.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/messages.hpp"

namespace warpcomb::io {
namespace {

constexpr auto kNowhere = std::string_view::npos;

/// Its full name; or nothing, if it is no unit of time.
std::string_view unit_named(std::string_view text) {
  const std::string word = " " + simplify(text) + " ";
  for (const std::string_view names :
       {" seconds second secs sec s ", " milliseconds ms ", " minutes minute mins min m ",
        " hours hour hrs hr h ", " days day dy d ", " weeks week wks wk w ",
        " months month mons mon mo ", " years year yrs yr y "}) {
    if (names.find(word) != kNowhere) return names.substr(1, names.find(' ', 1) - 1);
  }
  return {};
}

struct Split {
  std::string_view number;
  std::string_view unit;
};

Split split_unit(std::string_view text) {
  const std::size_t end = text.find_last_of("0123456789") + 1;
  const std::string_view unit = end == 0 || end == text.size() ? "" : unit_named(text.substr(end));
  return {unit.empty() ? text : text.substr(0, end), unit};
}

struct Written {
  dag::Node source;
  dag::Link link{};
  std::string lag{};
};

std::optional<dag::Node> find_task(const Names& names, std::string_view id) {
  // pandas writes a column of whole numbers so, once it has a gap.
  const std::optional<dag::Node> node = names.find(id);
  return node || !id.ends_with(".0") ? node : names.find(id.substr(0, id.size() - 2));
}

std::optional<Written> parse_without_lag(const Names& names, std::string_view text) {
  if (const auto node = find_task(names, text)) return Written{*node};
  if (text.size() < 3) return std::nullopt;
  constexpr std::array<std::string_view, 4> kTypes{"fs", "ss", "ff", "sf"};
  const auto* type = std::ranges::find(kTypes, simplify(text.substr(text.size() - 2)));
  const auto node = find_task(names, trim(text.substr(0, text.size() - 2)));
  if (type == kTypes.end() || !node) return std::nullopt;
  return Written{*node, static_cast<dag::Link>(type - kTypes.begin())};
}

std::optional<Written> parse_link(const Names& names, std::string_view text) {
  if (auto plain = parse_without_lag(names, text)) return plain;
  const std::size_t sign = text.find_last_of("+-");
  if (sign == kNowhere) return std::nullopt;
  std::optional<Written> link = parse_without_lag(names, trim(text.substr(0, sign)));
  const std::string_view amount = trim(text.substr(sign + 1));
  if (!link || CellValue::of(split_unit(amount).number).kind != CellValue::Kind::number)
    return std::nullopt;
  // Without a type, "2-4" is more likely a range of tasks, or an id, than a lead of 4.
  if (text[sign] == '-' && find_task(names, trim(text.substr(0, sign)))) return std::nullopt;
  link->lag = text[sign] + std::string(amount);
  return link;
}

bool says_none(std::string_view text) {
  constexpr std::array<std::string_view, 10> kNone{"",   "-",    "--",   "\u2013", "\u2014",
                                                   "na", "none", "null", "nan",    "nil"};
  return std::ranges::count(kNone, text) != 0 ||
         (!simplify(text).empty() && std::ranges::count(kNone, simplify(text)) != 0);
}

void add(GraphBuilder& builder, Units& units, dag::Node task, const Written& link) {
  builder.add_edge(link.source, task, link.link);
  builder.weigh_last_edge(units.strip(builder, link.lag));
}

/// Spaces may part links, and may lie within one. Each takes as many words as it can.
void add_spaced_links(GraphBuilder& builder, Units& units, dag::Node task, std::string_view piece) {
  constexpr std::size_t kMostWords = 12;
  for (std::string_view rest = piece; !rest.empty();) {
    std::optional<Written> longest;
    std::size_t taken = 0;
    for (std::size_t words = 0, end = 0; words < kMostWords && end < rest.size(); ++words) {
      end = std::min(rest.find(' ', rest.find_first_not_of(' ', end)), rest.size());
      if (auto link = parse_link(builder.file.names, rest.substr(0, end)))
        std::tie(longest, taken) = std::pair(std::move(link), end);
    }
    if (!longest) {
      builder.fail(fmt::format("{} has the unknown predecessor {}", quote(builder.file.names[task]),
                               quote(piece)));
    }
    add(builder, units, task, *longest);
    rest = trim(rest.substr(taken));
  }
}

}  // namespace

std::string_view Units::strip(const GraphBuilder& builder, std::string_view text) {
  const auto [number, unit] = split_unit(text);
  if (unit.empty() || !builder.wants_weights() || CellValue::of(number).number == 0) return number;
  if (unit_.empty()) std::tie(unit_, example_) = std::pair(unit, text);
  if (unit != unit_)
    builder.fail(fmt::format("{} and {} differ in their unit: give all in one", quote(example_),
                             quote(text)));
  return number;
}

void Units::take_from(const std::string& header) {
  unit_ = unit_named(header.substr(header.find_last_of(" _([") + 1));
  example_ = header;
  is_in_header_ = !unit_.empty();
}

std::string_view Units::strip_duration(const GraphBuilder& builder, std::string_view text) {
  const std::string_view number = strip(builder, text);
  const CellValue value = CellValue::of(text);
  if (value.kind == CellValue::Kind::number && value.number != 0) bare_example_ = text;
  if (!is_in_header_ && !unit_.empty() && !bare_example_.empty())
    builder.fail(fmt::format("{} has a unit and {} has none: give all in one", quote(example_),
                             quote(bare_example_)));
  return number;
}

std::string_view number_in(std::string_view duration) { return split_unit(duration).number; }

void add_links(GraphBuilder& builder, Units& units, dag::Node task, std::string_view cell) {
  if (const auto node = builder.file.names.find(cell)) return builder.add_edge(*node, task);
  const char* separators = cell.find(';') == kNowhere ? ",\n" : ";\n";
  for (std::size_t begin = 0; begin < cell.size();) {
    const std::size_t end = std::min(cell.find_first_of(separators, begin), cell.size());
    const std::string_view piece = trim(cell.substr(begin, end - begin));
    begin = end + 1;
    const std::optional<Written> link = parse_link(builder.file.names, piece);
    if (!link) {
      if (!says_none(piece)) add_spaced_links(builder, units, task, piece);
      continue;
    }
    const bool may_be_cut = !link->lag.empty() &&
                            std::isdigit(static_cast<unsigned char>(link->lag.back())) != 0 &&
                            begin < cell.size() && cell[end] == ',' &&
                            std::isdigit(static_cast<unsigned char>(cell[begin])) != 0;
    if (may_be_cut && (builder.separator == ';' || builder.has_decimal_commas())) {
      builder.fail(quote(cell) +
                   " could have a decimal comma or two links: put a semicolon after each link");
    }
    add(builder, units, task, *link);
  }
}

}  // namespace warpcomb::io
