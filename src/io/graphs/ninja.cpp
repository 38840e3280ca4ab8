// A Ninja build. Each statement is a node, named by its first output, and so is each source file.
#include "io/graphs/builder.hpp"
#include "io/graphs/ninja_manifest.hpp"

namespace warpcomb::io {
namespace {

constexpr std::uint32_t kNoStatement = NinjaManifest::kNoStatement;

/// In milliseconds, for each statement. The log grows with every build, so the last line counts.
std::vector<std::optional<std::int64_t>> read_log(const NinjaManifest& manifest) {
  std::vector<std::optional<std::int64_t>> times(manifest.statements.size());
  Input input(manifest.log);
  Lines lines(input);
  if (!lines.at_end() && !lines.read().starts_with("# ninja log v"))
    lines.fail("this is not Ninja's log, which begins '# ninja log v'");
  while (!lines.at_end()) {
    std::string_view line = lines.read();
    if (line.empty() || line[0] == '#') continue;
    std::array<std::string_view, 4> cells;  // Its start, its end, the file's time, and the file.
    for (std::string_view& cell : cells) {
      cell = line.substr(0, line.find('\t'));
      line.remove_prefix(std::min(cell.size() + 1, line.size()));
    }
    if (line.empty() && lines.at_end()) break;  // A build that still runs, or was killed.
    const auto start = parse_number<std::uint32_t>(cells[0]);
    const auto end = parse_number<std::uint32_t>(cells[1]);
    if (!start || !end || *end < *start || cells[3].empty())
      lines.fail("expected a start, a later end, a time and an output, between tabs");
    if (const std::uint32_t i = manifest.maker_of(std::string(cells[3])); i != kNoStatement)
      times[i] = *end - *start;
  }
  return times;
}

/// Marks those statements, and all that they need.
std::vector<bool> find_needed(const NinjaManifest& manifest, std::vector<std::uint32_t> stack) {
  std::vector<bool> is_needed(manifest.statements.size());
  while (!stack.empty()) {
    const std::uint32_t i = stack.back();
    stack.pop_back();
    if (i == kNoStatement || is_needed[i]) continue;
    is_needed[i] = true;
    for (const dag::Node path : manifest.statements[i].inputs)
      stack.push_back(manifest.makers[path]);
  }
  return is_needed;
}

/// Without any that are named, or any default, that is all but the `generator`.
std::vector<std::uint32_t> find_targets(const GraphBuilder& builder, const NinjaManifest& manifest,
                                        std::uint32_t generator) {
  std::vector<std::uint32_t> targets;
  for (const std::string& target : builder.options.targets) {
    if (targets.emplace_back(manifest.maker_of(target)) == kNoStatement)
      builder.fail("there is no target {}", quote(target));
  }
  if (!targets.empty()) return targets;
  for (const dag::Node path : manifest.defaults) targets.push_back(manifest.makers[path]);
  for (std::uint32_t i = 0; i < manifest.statements.size() && manifest.defaults.empty(); ++i) {
    if (i != generator) targets.push_back(i);
  }
  return targets;
}

void weigh(GraphBuilder& builder, const NinjaManifest& manifest) {
  // Writing the manifest is no part of the build.
  const std::uint32_t generator =
      manifest.maker_of(std::filesystem::path(builder.input.path()).filename());
  const std::vector<bool> configures = find_needed(manifest, {generator});
  const std::vector<bool> is_needed =
      find_needed(manifest, find_targets(builder, manifest, generator));
  const std::vector<std::optional<std::int64_t>> times = read_log(manifest);
  std::vector<std::string> untimed;
  std::vector<std::string> unneeded;
  std::size_t timed = 0;
  for (dag::Node i = 0; i < times.size(); ++i) {
    const bool counts = is_needed[i] && !manifest.statements[i].is_phony;
    builder.weigh_node(
        i, Number{counts ? static_cast<double>(times[i].value_or(0)) / 1000 : 0, std::nullopt});
    if (manifest.statements[i].is_phony || (configures[i] && !counts)) continue;
    timed += counts && times[i] ? 1 : 0;
    if (counts != times[i].has_value())
      (counts ? untimed : unneeded).emplace_back(builder.file.names[i]);
  }
  if (timed == 0 && !(untimed.empty() && unneeded.empty())) {
    builder.fail("the log has no command of the targets: {}",
                 unneeded.empty() ? "run the build first"
                                  : "give --target one such as " + quote(unneeded.back()));
  }
  if (!untimed.empty())
    builder.remark("the log has no time, and so 0 counts, for " + list_names(untimed));
  if (!unneeded.empty() && builder.options.targets.empty())
    builder.explain("left out, as no default target needs them (see --target): " +
                    list_names(unneeded));
}

}  // namespace

void read_ninja(GraphBuilder& builder) {
  builder.begin_build();
  const NinjaManifest manifest(builder.input);
  GraphFile& file = builder.file;
  for (const NinjaManifest::Statement& statement : manifest.statements) {
    const dag::Node node = file.names.number(manifest.paths[statement.outputs[0]]);
    for (const dag::Node path : std::span(statement.outputs).subspan(1))
      file.aliases.emplace(manifest.paths[path], node);
  }
  std::vector<dag::Node> sources;
  for (dag::Node node = 0; const NinjaManifest::Statement& statement : manifest.statements) {
    sources.clear();
    for (const dag::Node path : statement.inputs) {
      const std::uint32_t maker = manifest.makers[path];
      // Old versions of CMake wrote phony statements that need themselves.
      if (maker == node && statement.is_phony) continue;
      sources.push_back(maker == kNoStatement ? file.names.number(manifest.paths[path]) : maker);
    }
    std::ranges::sort(sources);
    sources.erase(std::ranges::unique(sources).begin(), sources.end());
    for (const dag::Node source : sources) builder.add_edge(source, node);
    ++node;
  }
  if (!builder.wants_weights()) return;
  if (std::error_code ignored; std::filesystem::is_regular_file(manifest.log, ignored))
    return weigh(builder, manifest);
  if (builder.options.weights.empty())
    builder.fail("there is no .ninja_log to give the times: run the build first");
}

}  // namespace warpcomb::io
