// Picks the reader of a graph, and tells the kinds of table apart.
#include <algorithm>
#include <filesystem>

#include "core/messages.hpp"
#include "io/array/binary.hpp"
#include "io/graphs/builder.hpp"

namespace warpcomb::io {
namespace {

/// The formats that are tables. `table` leaves it to the content.
enum class Format { table, edges, tasks, adjacency, parents };

/// Rows above the header are titles, and have fewer cells.
void find_header(GraphBuilder& builder, GraphTable& table,
                 const std::function<bool(const Row&)>& is_header) {
  constexpr std::size_t kMaxTitles = 20;
  for (Row row; table.early.size() < kMaxTitles && table.cells.read(row);)
    table.early.push_back(row);
  if (builder.options.layout.has_header == false) return;
  std::size_t widest = 0;
  const auto header = std::ranges::find_if(table.early, [&](const Row& row) {
    const bool is_wider = row.filled() > widest || is_edge_header(row);
    widest = std::max(widest, row.filled());
    return is_wider && is_header(row);
  });
  if (header == table.early.end()) return;
  table.header = *header;
  for (auto title = table.early.begin(); title != header; ++title)
    table.cells.leave_out(TableLayout::Reason::title, *title);
  table.early.erase(table.early.begin(), header + 1);
}

/// As "X,3" and "Y,2,X" do, and no list of edges.
bool looks_like_tasks(const std::deque<Row>& rows) {
  return std::ranges::all_of(rows, [](const Row& row) { return is_number(row[1]); }) &&
         std::ranges::any_of(rows, [](const Row& row) { return is_text(row[2]); });
}

void read_table(GraphBuilder& builder, Format format) {
  const GraphOptions& options = builder.options;
  if (format == Format::table && !options.predecessors.empty()) format = Format::tasks;
  const auto is_header = [format, &options](const Row& row) {
    return ((format == Format::table || format == Format::edges) && is_edge_header(row)) ||
           ((format == Format::table || format == Format::tasks) && is_task_header(row, options));
  };
  // Names may hold bars, so only spaces that separate nothing yield to them.
  Cells cells(builder.input, options.layout, builder.file.layout, {"\t;, |", true, is_header});
  builder.file.is_table = true;
  builder.separator = cells.separator();
  GraphTable table{cells, {}, {}};
  find_header(builder, table, is_header);
  const bool is_csv =
      builder.options.format == "csv" || extension_of(builder.input.path()) == "csv";
  if (format == Format::table && table.header) {
    // Tasks may have columns "from" and "to" as well, but their first is the id.
    const auto& names = table.header->cells;
    const bool may_be_tasks = std::ranges::any_of(names, names_predecessors) &&
                              !names_predecessors(names[names[0].empty() ? 1 : 0]);
    format = is_edge_header(*table.header) && !may_be_tasks ? Format::edges : Format::tasks;
  } else if (format == Format::table && !table.early.empty()) {
    const bool says_edges = is_among(extension_of(builder.input.path()), "edges edgelist el");
    format = looks_like_commits(table.early, !says_edges) ? Format::parents
             : looks_like_tasks(table.early)              ? Format::tasks
                                                          : Format::edges;
    if (format == Format::parents && !looks_like_commits(table.early, false))
      builder.explain(
          "each line is taken for a commit and its parents; --format edges turns that round");
    if (format == Format::edges && is_csv) {
      builder.fail_at(table.early.front().line, "{}; if these are edges, say --format edges",
                      kNoPredecessors);
    }
  }
  if (format == Format::adjacency || format == Format::parents)
    return read_adjacency(builder, table, format == Format::parents);
  format == Format::tasks ? read_tasks(builder, table) : read_edge_list(builder, table);
  if (format != Format::tasks) builder.tell_of_missing_weights();
  if (table.header) builder.file.layout.header_line = table.header->line;
}

template <Format kFormat>
void read_as(GraphBuilder& builder) {
  read_table(builder, kFormat);
}

using GraphReader = void (*)(GraphBuilder&);

GraphReader reader_named(const std::string& name) {
  return parse_choice<GraphReader>("format", name,
                                   {{"edges", read_as<Format::edges>},
                                    {"tasks", read_as<Format::tasks>},
                                    {"csv", read_as<Format::table>},
                                    {"adjacency", read_as<Format::adjacency>},
                                    {"parents", read_as<Format::parents>},
                                    {"dagitty", read_dagitty},
                                    {"dot", read_dot},
                                    {"psplib", read_psplib},
                                    {"sm", read_psplib},
                                    {"stg", read_stg},
                                    {"wfcommons", read_wfcommons},
                                    {"json", read_wfcommons},
                                    {"newick", read_newick},
                                    {"obo", read_obo},
                                    {"ninja", read_ninja},
                                    {"dbt", read_dbt}});
}

/// By the file's first words, or else by its extension.
std::string guess_format(Input& input) {
  input.skip_byte_order_mark();
  const std::string_view start = trim_start(input.peek(), " \t\r\n");
  const std::string_view kind = trim(start.substr(0, start.substr(0, 100).find('{')));
  if (kind.size() < start.size() && is_among(kind, "dag pdag mag pag")) return "dagitty";
  if (kind.size() < start.size() && kind.starts_with("digraph") && !contains(kind, '\n'))
    return "dot";
  if (start.starts_with("format-version:") || start.starts_with("[Term]")) return "obo";
  if (start.find("schemas.getdbt.com") < 1000) return "dbt";
  std::string extension = extension_of(input.path());
  if (is_among(extension, "xer mpx gan pod") || start.find("schemas.microsoft.com/project") < 1000)
    input.fail("the file is a planning program's own: export its tasks as CSV");
  if (is_among(extension, "dagitty dot sm stg json obo ninja")) return extension;
  if (is_among(extension, "edges edgelist el tsv txt csv tab")) return "csv";
  if (is_among(extension, "nwk newick enewick tre tree net")) return "newick";
  if (extension == "adjlist") return "adjacency";
  if (extension == "gv") return "dot";
  // Nearly any text would pass for a list of edges, so these must not.
  const bool is_other =
      std::ranges::any_of(std::array{"digraph", "strict ", "{", "(", "****", "/*", "//"},
                          [&](const char* word) { return start.starts_with(word); });
  if (input.path() == "-" && !is_other) return "csv";
  input.fail("its name does not tell its format: give --format {}", kGraphFormats);
}

}  // namespace

std::optional<dag::Node> GraphFile::find(const std::string& name) const {
  if (const std::optional<dag::Node> node = names.find(name)) return node;
  if (const auto alias = aliases.find(name); alias != aliases.end()) return alias->second;
  // A build may know a file by a longer path, and a history has whole hashes.
  std::string_view end = name;
  while (take_prefix(end, "../") || take_prefix(end, "./")) {
  }
  const std::string tail = "/" + std::string(end);
  const bool may_be_hash = name.size() >= 4 && consists_of(name, kHexadecimal);
  std::optional<dag::Node> found;
  for (dag::Node v = 0; v < names.size(); ++v) {
    const std::string_view own = names[v];
    const bool fits =
        (v < labels.size() && labels[v] == name) ||
        (is_build && (own.ends_with(tail) || own == end)) ||
        (may_be_hash && (own.size() == 40 || own.size() == 64) && own.starts_with(name));
    if (fits && std::exchange(found, v)) return std::nullopt;
  }
  return found;
}

bool has_graph_header(Input& input, const GraphOptions& options) {
  constexpr std::size_t kHeaderLines = 30;
  std::string_view text = input.peek();
  for (std::size_t i = 0; i < kHeaderLines && !text.empty(); ++i) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    for (const char separator : {options.layout.separator.value_or(','), '\t', ';', '|'}) {
      Row row;
      if (Splitter(separator).add(line, row) &&
          (is_edge_header(row) || is_task_header(row, options)))
        return true;
    }
  }
  return false;
}

std::vector<std::string> files_of_graph(const std::string& path, const GraphOptions& options) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const bool is_folder = path != "-" && fs::is_directory(path, ignored);
  const fs::path folder = is_folder ? fs::path(path) : fs::path(path).parent_path();
  std::vector<std::string> files;
  for (const auto& [graph, times] : {std::pair("build.ninja", ".ninja_log"),
                                     {"manifest.json", "run_results.json"},
                                     {"target/manifest.json", "target/run_results.json"}}) {
    const fs::path name = fs::path(path).filename();
    if (files.empty() && (is_folder || name == graph || name == times) &&
        fs::exists(folder / graph, ignored))
      files = {folder / graph, folder / times};
  }
  if (files.empty() && is_folder)
    throw Error(path +
                ": this is a folder, and has neither Ninja's build.ninja nor dbt's manifest.json");
  if (files.empty()) files = {path};
  if (!options.weights.empty()) files.push_back(options.weights);
  return files;
}

GraphFile read_graph(const std::string& path, const GraphOptions& options) {
  Input input(files_of_graph(path, options)[0], {options.layout.encoding});
  return read_graph(input, options);
}

GraphFile read_graph(Input& input, const GraphOptions& options) {
  // With a table of weights, these name its columns.
  GraphOptions own = options;
  if (!options.weights.empty()) own.node_weight.clear();
  if (!options.weights.empty() && options.edge_weight != "none") own.edge_weight.clear();
  if (options.weights.empty() && !options.default_weight.empty())
    throw Error("--default-weight needs --weights");
  GraphBuilder builder(input, own);
  refuse_binary_table(input);
  const std::string format = options.format.empty() ? guess_format(input) : options.format;
  if (format != "obo" && !options.relations.empty()) input.fail("only OBO has --relations");
  if (format != "ninja" && !options.targets.empty())
    input.fail("only Ninja's build has a --target");
  reader_named(format)(builder);
  if (!options.weights.empty() && builder.wants_weights()) join_weights(builder, options);
  return builder.finish();
}

}  // namespace warpcomb::io
