#include "io/plans/columns.hpp"

#include <algorithm>

#include "core/messages.hpp"
#include "io/plans/link_text.hpp"

namespace warpcomb::io {
namespace {

using Column = PlanColumns::Column;

constexpr std::array<std::string_view, 3> kEstimateWords{
    "optimistic opt best minimum low shortest", "likely probable mode ml realistic normal",
    "pessimistic pess worst max maximum high longest"};
/// Words for a time that is no duration, or not the planned one.
constexpr std::string_view kOtherTimes =
    "start finish end due date early late earliest latest slack float lead delay variance unit "
    "units remaining actual baseline crash work effort type";

/// Without any number at its end.
std::string_view stem_of(std::string_view simple) {
  return simple.substr(0, simple.find_last_not_of(kDigits) + 1);
}

std::string digits_of(std::string_view simple) {
  std::string digits;
  std::ranges::copy_if(simple, std::back_inserter(digits), is_digit);
  return digits;
}

bool describes_links(const std::string& cell) {
  return has_word_among(cell, "type types lag lags lead leads count number relation relationship");
}

bool names_successors(const std::string& cell) {
  const std::string name = simplify(cell);
  return (contains(name, "successor") || is_among(stem_of(name), "succ succs followedby blocks")) &&
         !describes_links(cell);
}

}  // namespace

bool names_predecessors(const std::string& cell) {
  const std::string name = simplify(cell);
  const bool is_usual =
      contains(name, "predecessor") || name.starts_with("prerequisite") ||
      (name.starts_with("dependenc") && name.size() <= 14) ||
      is_among(stem_of(name), "pred preds deps depends dependson after precededby blockedby");
  return is_usual && (!describes_links(cell) || name.ends_with("number"));
}

bool is_task_header(const Row& row, const GraphOptions& options) {
  return row.cells.size() > 1 && std::ranges::any_of(row.cells, [&](const std::string& cell) {
           if (options.predecessors.empty())
             return names_predecessors(cell) || names_successors(cell);
           const auto is_it = [&](std::string_view name) {
             return cell == name || (!simplify(cell).empty() && simplify(cell) == simplify(name));
           };
           return is_it(options.predecessors) ||
                  std::ranges::any_of(split_list(options.predecessors), is_it);
         });
}

bool says_yes(std::string_view cell) {
  return is_among(simplify(cell), "yes y true 1 ja oui s\u00ed si");
}

PlanColumns::PlanColumns(GraphBuilder& builder, const Row& header_row, const std::vector<Row>& rows)
    : header(header_row), builder_(builder), options_(builder.options), rows_(rows) {
  for (const std::string& cell : header.cells) {
    simple_.push_back(simplify(cell));
    units.push_back(unit_in_header(cell));
    builder.file.layout.columns.push_back({cell, "not used"});
  }
  numbering = recognise(
      {"id", "taskid", "activityid", "taskcode", "no", "nr", "taskno", "tasknumber", "row"});
  if (const auto hash = std::ranges::find(header.cells, "#");
      !numbering && hash != header.cells.end())
    numbering = hash - header.cells.begin();
  unique_id = recognise({"uniqueid", "uid"});
  name = recognise({"name", "taskname", "activityname", "task", "activity", "title", "description",
                    "taskdescription", "activitydescription", "vorgangsname", "nom", "nombre*"});
  active = recognise({"active", "isactive", "enabled", "inactive", "isinactive", "aktiv", "actif",
                      "activo", "status"});
  find_links(false);
  find_links(true);
  if (options_.predecessors.empty()) find_more_links();
  find_link_parts();
  find_duration();
  find_id();
  if (options_.need == GraphOptions::Need::estimates) {
    find_estimates();
    find_risks();
  }
  if (!duration && builder.wants_weights() && options_.weights.empty()) ask_for_duration();
  unit = recognise({"durationunit*", "timeunit*", "unitoftime", "unit", "units"});
  // In a bill of quantities, m is metres.
  const auto is_unit = [](std::string_view cell) { return cell != "m" && unit_named(cell); };
  if (unit && simple_[*unit].size() <= 5 && !all_filled(*unit, +is_unit)) unit.reset();
  if (name == id) name.reset();
  for (const auto& [column, role] : {std::pair(name, "name"),
                                     {active, "active"},
                                     {unit, "unit"},
                                     {duration, "duration"},
                                     {id, "id"}})
    give_role(column, role);
}

std::size_t PlanColumns::named(const std::string& wanted) const {
  auto at = std::ranges::find(header.cells, wanted) - header.cells.begin();
  if (at == std::ssize(simple_) && !simplify(wanted).empty())
    at = std::ranges::find(simple_, simplify(wanted)) - simple_.begin();
  if (at != std::ssize(simple_)) return static_cast<std::size_t>(at);
  for (std::size_t j = 0; j < simple_.size(); ++j) {
    if (wanted == std::to_string(j + 1)) return j;
  }
  builder_.fail_at(header.line, "there is no column {}, but there are {}", quote(wanted),
                   list_names(header.cells));
}

Column PlanColumns::recognise(std::initializer_list<std::string_view> names) const {
  for (const std::string_view wanted : names) {
    std::vector<std::size_t> found;
    for (std::size_t j = 0; j < simple_.size(); ++j) {
      if (wanted.ends_with('*') ? simple_[j].starts_with(wanted.substr(0, wanted.size() - 1))
                                : simple_[j] == wanted)
        found.push_back(j);
    }
    if (!found.empty()) return found.size() == 1 ? Column(found[0]) : std::nullopt;
  }
  return std::nullopt;
}

TimeCell PlanColumns::time_in(const Row& row, Column column) const {
  if (!column) return {};
  if (!unit || row[*unit].empty() || (units[*column] && column != duration))
    return {row[*column], units[*column]};
  const std::optional<TimeUnit> own = unit_named(row[*unit]);
  if (own) return {row[*column], own};
  builder_.fail_at(row.line, "{} is no unit of time", quote(row[*unit]));
}

bool PlanColumns::is_active(const Row& row) const {
  if (!active) return true;
  const std::string cell = simplify(row[*active]);
  if (contains(simple_[*active], "inactive") && says_yes(cell)) return false;
  const bool is_asked = simple_[*active] != "status" && !contains(simple_[*active], "inactive");
  return cell != "inactive" && !(is_asked && is_among(cell, "no n false 0 nein non"));
}

bool PlanColumns::has_role(std::size_t column) const {
  return builder_.file.layout.columns[column].is_used;
}

bool PlanColumns::mostly_holds_times(std::size_t column) const {
  const std::span<const Row> first =
      std::span(rows_).first(std::min<std::size_t>(100, rows_.size()));
  return 2 * std::ranges::count_if(first,
                                   [column](const Row& row) { return is_time(row[column]); }) >
         std::ssize(first);
}

void PlanColumns::give_role(Column column, std::string_view role) const {
  if (column)
    builder_.file.layout.columns[*column] = {header.cells[*column], std::string(role), true};
}

/// Whether it has a cell that is filled, and all such hold.
bool PlanColumns::all_filled(std::size_t column, bool (*holds)(std::string_view)) const {
  bool has_any = false;
  for (const Row& row : rows_) {
    if (says_none(row[column])) continue;
    if (!holds(row[column])) return false;
    has_any = true;
  }
  return has_any;
}

/// Whether most of its first cells differ. A few that do not are mistakes, and are named later.
bool PlanColumns::is_key(std::size_t column) const {
  const std::span<const Row> first =
      std::span(rows_).first(std::min<std::size_t>(1000, rows_.size()));
  Names seen;
  for (const Row& row : first) {
    if (!row[column].empty()) seen.number(row[column]);
  }
  return 3 * seen.size() >= 2 * first.size();
}

// Of "Predecessors" and "Unique ID Predecessors" the shorter, and any that are numbered like it.
// But Primavera has the types and lags in "Predecessor Details"; and without a column of ids,
// unique ones are surer than row numbers.
void PlanColumns::find_links(bool are_successors) {
  const auto rank = [&](std::size_t j) {
    const bool is_better =
        (contains(simple_[j], "detail") && all_filled(j, [](std::string_view) { return true; })) ||
        (contains(simple_[j], "uniqueid") && unique_id && !numbering);
    return is_better ? 0 : stem_of(simple_[j]).size();
  };
  const std::string& given = options_.predecessors;
  if (!given.empty() && are_successors) return;
  const bool is_list = std::ranges::count(header.cells, given) == 0 && split_list(given).size() > 1;
  for (const std::string_view each : split_list(is_list ? given : ""))
    add_links(named(std::string(each)), false, false);
  if (is_list) return;
  const std::size_t none = simple_.size();
  std::size_t best = given.empty() ? none : named(given);
  for (std::size_t j = 0; j < simple_.size() && given.empty(); ++j) {
    if ((are_successors ? names_successors : names_predecessors)(header.cells[j]) &&
        (best == none || rank(j) < rank(best)))
      best = j;
  }
  const bool is_optional = !links.empty();
  for (std::size_t j = 0; j < simple_.size() && best != none; ++j) {
    if (j == best || (!simple_[j].empty() && stem_of(simple_[j]) == stem_of(simple_[best])))
      add_links(j, are_successors, is_optional);
  }
}

void PlanColumns::add_links(std::size_t column, bool are_successors, bool is_optional) {
  Links& added = links.emplace_back(Links{column, are_successors, is_optional});
  for (const std::string& word : words_of(header.cells[column])) {
    if (is_among(word, "fs ss ff sf")) added.named_type = link_type_named(word);
  }
  const std::string& cell = header.cells[column];
  if (!added.named_type)
    added.named_type = link_type_named(std::string_view(cell).substr(cell.rfind('(') + 1));
  give_role(column, are_successors ? "successors" : "predecessors");
}

// "Other predecessors" adds links, where "WBS Predecessors" only gives the same ones again.
void PlanColumns::find_more_links() {
  for (std::size_t j = 0; j < simple_.size(); ++j) {
    const bool says_so =
        names_predecessors(header.cells[j]) ||
        (has_word(j, "dependency dependencies depends") && !describes_links(header.cells[j]));
    const bool is_view =
        has_word(j, "unique wbs detail details name names driving") ||
        std::ranges::any_of(links, [this](const Links& each) {
          return has_word(each.column, "unique detail details") && !each.are_successors;
        });
    if (says_so && !is_view && !has_role(j)) add_links(j, false, true);
  }
}

// "Lag 2" goes with "Predecessor 2". Otherwise a part goes with the nearest links before it.
void PlanColumns::find_link_parts() {
  const auto lists_types = [](std::string_view cell) {
    return std::ranges::all_of(split_list(cell),
                               [](auto piece) { return link_type_named(piece).has_value(); });
  };
  for (std::size_t j = 0; j < simple_.size(); ++j) {
    const bool says_link =
        has_word(j, "link links dependency predecessor successor pred relation relationship");
    const bool is_type = has_word(j, "type types typ tipo art link relation relationship logic") &&
                         ((says_link && has_word(j, "type types")) || all_filled(j, +lists_types));
    const bool is_lag =
        has_word(j, "lag lags retardo atraso verz\u00f6gerung d\u00e9calage posposici\u00f3n");
    // A lead may be a person, and a lead time is a supplier's.
    const bool is_lead = !is_lag && has_word(j, "lead leads") &&
                         (says_link || !has_word(j, "time")) && all_filled(j, has_digit);
    if ((!is_type && !is_lead && !is_lag) || has_role(j)) continue;
    const std::string digits = digits_of(simple_[j]);
    const bool is_of_successors = contains(simple_[j], "succ") || links[0].are_successors;
    Links* owner = nullptr;
    for (Links& each : links) {
      if (each.are_successors != is_of_successors) continue;
      if (digits.empty() ? owner == nullptr || each.column < j
                         : digits_of(simple_[each.column]) == digits)
        owner = &each;
    }
    if (owner == nullptr && !links.empty() && digits == "1") owner = links.data();
    if (owner == nullptr || (is_type ? owner->type : owner->lag))
      builder_.fail("{} belongs to no one column of links: number them alike",
                    quote(header.cells[j]));
    (is_type ? owner->type : owner->lag) = j;
    owner->is_lead = owner->is_lead || (is_lead && !is_type);
    give_role(j, is_type ? "link type" : is_lead ? "lead" : "lag");
  }
}

// The first named column, if it can tell the rows apart. pandas and R leave the first unnamed,
// whether it has ids or the rows' numbers.
void PlanColumns::find_id() {
  const auto is_taken = [this](std::size_t j) {
    return has_role(j) || j == duration || j == active || contains(simple_[j], "level");
  };
  if (!options_.id.empty()) return void(id = named(options_.id));
  if (header.cells[0].empty() && !is_taken(1)) id = 1;
  const Column other = numbering ? numbering : name;
  if (other && other != id && (is_taken(id) || (id != numbering && !is_key(id)))) id = *other;
  if (is_taken(id) && id != other)
    builder_.fail("{} comes first: --id must name the column of ids", quote(header.cells[id]));
}

// The one that is called a duration; or else the one that is called a time; or else the weight.
void PlanColumns::find_duration() {
  if (!options_.node_weight.empty()) return void(duration = named(options_.node_weight));
  duration = recognise({"duration", "originalduration*", "plannedduration*", "dur", "dauer",
                        "dur\u00e9e", "duraci\u00f3n"});
  for (const std::string_view kind :
       {"duration durations", "runtime time days weeks hours hrs minutes seconds"}) {
    std::vector<std::size_t> found;
    for (std::size_t j = 0; j < simple_.size() && !duration; ++j) {
      if (has_word(j, kind) && !has_role(j) && !has_word(j, kOtherTimes) &&
          !has_word(j, kEstimateWords[0]) && !has_word(j, kEstimateWords[2]) &&
          (simple_[j] == "time" || units[j] || mostly_holds_times(j) || rows_.empty()))
        found.push_back(j);
    }
    if (found.size() > 1) return;
    if (found.size() == 1) duration = found[0];
  }
  if (!duration) duration = recognise({"duration*", "weight"});
  if (duration && has_word(*duration, "dist distribution")) duration.reset();
}

// A column is an estimate only if its other words are about time, unlike those of "minimum crew".
void PlanColumns::find_estimates() {
  // "min" is one too, and not only minutes.
  const std::array<std::string, 3> roles{std::string(kEstimateWords[0]) + " min",
                                         std::string(kEstimateWords[1]),
                                         std::string(kEstimateWords[2])};
  constexpr std::string_view kFillers =
      "most case duration dur time estimate estimated est in t a m b o p to tm tp working";
  for (std::size_t j = 0; j < simple_.size() && options_.estimates.empty(); ++j) {
    const std::vector<std::string> words = words_of(header.cells[j]);
    // The first such word counts: "max (min)" is in minutes.
    const auto role = std::ranges::find_if(words, [&](const std::string& word) {
      return std::ranges::any_of(roles, [&](const auto& list) { return is_among(word, list); });
    });
    if (role == words.end() || j == id || std::ranges::any_of(words, [&](const std::string& word) {
          return &word != &*role && !is_among(word, kFillers) && !unit_named(word);
        }))
      continue;
    const auto k =
        std::ranges::find_if(roles, [&](const auto& list) { return is_among(*role, list); }) -
        roles.begin();
    if (estimates[k] && estimates[k] != duration && j != duration)
      builder_.fail("several columns could be one estimate: name the three with --estimates");
    if (!estimates[k] || estimates[k] == duration) estimates[k] = j;
    if (&*role == &words.back() || words.back() == "m") units[j].reset();
  }
  for (const auto& [low, likely, high] :
       {std::array{"a", "m", "b"}, {"o", "m", "p"}, {"to", "tm", "tp"}}) {
    if (!estimates[2] && recognise({low}) && recognise({high}))
      estimates = {recognise({low}), recognise({likely}), recognise({high})};
  }
  for (std::size_t k = 0; k < options_.estimates.size(); ++k)
    estimates[k] = named(options_.estimates[k]);
  if (!estimates[1] || (!options_.node_weight.empty() && options_.estimates.empty()))
    estimates[1] = duration;
  if (!estimates[0] || !estimates[1] || !estimates[2] || estimates[0] == estimates[1])
    return estimates.fill({});
  if (!duration) duration = estimates[1];
  std::vector<std::string> names;
  for (const Column column : estimates) {
    names.push_back(header.cells[column.value_or(0)]);
    give_role(column, "estimate");
  }
  builder_.explain("the estimates are " + list_names(names));
}

void PlanColumns::find_risks() {
  for (std::size_t j = 0; j < simple_.size(); ++j) {
    if (has_role(j) || j == id || j == duration || has_word(j, "cost impact score rating"))
      continue;
    const bool is_share = contains(header.cells[j], '%') || has_word(j, "pct percent");
    const bool is_distribution = has_word(j, "dist distribution");
    const bool is_probability =
        options_.probability.empty() &&
        std::ranges::any_of(rows_, [j](const Row& row) { return has_digit(row[j]); }) &&
        (has_word(j, "probability prob chance likelihood occurrence occur") ||
         (is_share && has_word(j, "risk")));
    if (is_distribution ? all_filled(j, has_digit) : !is_probability) continue;
    if (const Column other = std::exchange(is_distribution ? distribution : probability, j)) {
      builder_.fail("{} and {} could mean the same: {}", quote(header.cells[*other]),
                    quote(header.cells[j]),
                    is_distribution ? "rename one" : "give one to --probability");
    }
  }
  if (!options_.probability.empty() && options_.probability != "none")
    probability = named(options_.probability);
  if (probability)
    builder_.explain(quote(header.cells[*probability]) + " is the chance that a task occurs");
  give_role(distribution, "distribution");
  give_role(probability, "probability");
}

void PlanColumns::ask_for_duration() const {
  std::vector<std::string> timed;
  for (std::size_t j = 0; j < simple_.size(); ++j) {
    if (j != id && !has_role(j) && !has_word(j, "start finish end date type") &&
        mostly_holds_times(j))
      timed.push_back(header.cells[j]);
  }
  if (timed.empty()) builder_.fail("no column is named duration, and none holds times");
  builder_.fail("no one column is named duration: give --node-weight one of {}", list_names(timed));
}

void PlanColumns::tell_what_is_not_applied() const {
  constexpr std::string_view kWords =
      "constraint constraints calendar calendars deadline delay offset overlap wait leveling "
      "levelling probability likelihood distribution correlation remaining actual earlier snet "
      "release";
  // What such a column holds where it changes nothing.
  constexpr std::string_view kIdle =
      "assoonaspossible asap 0 0days 0edays 0d 00 autoscheduled auto triangular";
  std::vector<std::string> names;
  for (std::size_t j = 0; j < simple_.size(); ++j) {
    const bool is_known =
        has_word(j, kWords) || is_among(simple_[j], "taskmode leadtime earlieststart notbefore");
    const auto is_idle = [&](const Row& row) {
      return says_none(row[j]) || is_among(simplify(row[j]), kIdle) ||
             (contains(simple_[j], "remaining") && duration && row[j] == row[*duration]);
    };
    if (is_known && !has_role(j) && !has_word(j, "cost work units") &&
        !std::ranges::all_of(rows_, is_idle)) {
      builder_.file.layout.columns[j].role = "not applied";
      names.push_back(header.cells[j]);
    }
  }
  if (!names.empty())
    builder_.remark("ignored, though it could change the schedule: " + list_names(names));
}

}  // namespace warpcomb::io
