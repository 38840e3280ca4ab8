#include "io/settings.hpp"

#include <fmt/format.h>

#include <array>

#include "core/messages.hpp"
#include "io/plans/link_text.hpp"
#include "io/plans/times.hpp"
#include "io/stream/decoder.hpp"

namespace warpcomb::io {
namespace {

using Text = const std::string&;

bool parse_yes(std::string_view option, std::string_view text) {
  return parse_choice<bool>(option, text, {{"yes", true}, {"no", false}});
}

double parse_up_to(std::string_view option, std::string_view text, double most) {
  const CellValue value = CellValue::of(text);
  if (value.number > 0 && value.number <= most) return value.number;
  throw Error(
      fmt::format("{} needs a number above 0 and up to {}, not {}", option, most, quote(text)));
}

void set_skip(LayoutOptions& options, Text text) {
  const auto count = parse_number<std::uint32_t>(text);
  if (!count) throw Error("--skip needs a number of lines, not " + quote(text));
  options.dropped.push_back({1, *count});
}

void set_estimates(GraphOptions& options, Text text) {
  const std::vector<std::string_view> names = split_list(text);
  if (names.size() != 3) throw Error("--estimates needs three columns, not " + quote(text));
  options.estimates.assign(names.begin(), names.end());
}

void set_unit(GraphOptions& options, Text text) {
  options.unit = unit_named(text);
  if (!options.unit) throw Error("--unit needs one of time, such as days, not " + quote(text));
}

using Layout = LayoutOptions&;
constexpr auto kLayoutSettings = std::to_array<Setting<LayoutOptions>>({
    {"header", "yes|no", "Whether the table has one (default: by its content)",
     [](Layout o, Text text) { o.has_header = parse_yes("--header", text); }},
    {"sep", "MARK", "Between cells: tab, space, or a mark (default: by the content)",
     [](Layout o, Text text) { o.separator = parse_separator(text); }},
    {"skip", "N", "Leave out the first N lines", set_skip},
    {"drop-lines", "N,A-B", "Leave out these lines, which count from 1",
     [](Layout o, Text text) {
       std::ranges::copy(parse_lines(text), std::back_inserter(o.dropped));
     }},
    {"na", "TEXT,...", "More marks of a missing value",
     [](Layout o, Text text) {
       o.missing.push_back(text);
       for (const std::string_view mark : split_list(text)) o.missing.emplace_back(mark);
     }},
    {"comment", "MARK", "What begins a comment, anywhere in a line; or none",
     [](Layout o, Text text) { o.comment = text == "none" ? "" : text; }},
    {"thousands", "MARK", "What groups them: a comma, a point, or none",
     [](Layout o, Text text) { o.thousands = parse_thousands(text); }},
    {"quotes", "yes|no", "Whether a double quote encloses a cell, or is text",
     [](Layout o, Text text) { o.has_quotes = parse_yes("--quotes", text); }},
    {"keep-rows", "", "Take no row for a summary or a footnote",
     [](Layout o, Text) { o.keeps_rows = true; }},
    {"drop-summaries", "", "Leave out the rows that may be summaries",
     [](Layout o, Text) { o.keeps_rows = false; }},
    {"encoding", "NAME", "Of text without a byte-order mark, as iconv names it (default: UTF-8)",
     [](Layout o, Text text) {
       make_transcoder(o.encoding = text);  // Throws if it is unknown.
     }},
});

using Graph = GraphOptions&;
constexpr auto kGraphSettings = std::to_array<Setting<GraphOptions>>({
    {"format", "NAME", kGraphFormats, [](Graph o, Text text) { o.format = text; }},
    {"node-weight", "NAME", "Their column or attribute (default: duration; in DOT, weight)",
     [](Graph o, Text text) { o.node_weight = text; }},
    {"edge-weight", "NAME", "Likewise, or none (default: weight)",
     [](Graph o, Text text) { o.edge_weight = text; }},
    {"weights", "FILE", "A table of the nodes' or the edges' weights, joined by name",
     [](Graph o, Text text) { o.weights = text; }},
    {"default-weight", "X", "Of those that the table of weights lacks",
     [](Graph o, Text text) { o.default_weight = text; }},
    {"reverse", "", "Turn every edge round", [](Graph o, Text) { o.is_reversed = true; }},
    {"relations", "NAME,...", "Of an ontology, those that are edges (default: is_a)",
     [](Graph o, Text text) { o.relations += (o.relations.empty() ? "" : ",") + text; }},
    {"target", "NAME", "Of a Ninja build, one to count (default: its own default targets)",
     [](Graph o, Text text) { o.targets.push_back(text); }},
    {"as-drawn", "", "In DOT, leave out invisible edges, and turn those with dir=back",
     [](Graph o, Text) { o.is_as_drawn = true; }},
    {"predecessors", "COLUMN", "Of a task table (default: by its name)",
     [](Graph o, Text text) { o.predecessors = text; }},
    {"links-by", "COLUMN|row", "What the links name tasks by (default: the one that fits)",
     [](Graph o, Text text) { o.links_by = text; }},
    {"outline", "COLUMN|none", "The levels, codes or parents that make summary tasks",
     [](Graph o, Text text) { o.outline = text; }},
    {"estimates", "LOW,LIKELY,HIGH", "For risk, their columns (default: by their names)",
     set_estimates},
    {"probability", "COLUMN|none", "For risk, the chance that a task occurs (default: by its name)",
     [](Graph o, Text text) { o.probability = text; }},
    {"unit", "NAME", "Of the results, and of times that have none", set_unit},
    {"hours-per-day", "X", "Of work (default: 8)",
     [](Graph o, Text text) {
       o.working_time.hours_per_day = parse_up_to("--hours-per-day", text, 24);
     }},
    {"days-per-week", "X", "Of work (default: 5)",
     [](Graph o,
        Text text) { o.working_time.days_per_week = parse_up_to("--days-per-week", text, 7); }},
    {"days-per-month", "X", "Of work (default: 20)",
     [](Graph o,
        Text text) { o.working_time.days_per_month = parse_up_to("--days-per-month", text, 31); }},
});

}  // namespace

std::span<const Setting<LayoutOptions>> layout_settings() { return kLayoutSettings; }
std::span<const Setting<GraphOptions>> graph_settings() { return kGraphSettings; }

}  // namespace warpcomb::io
