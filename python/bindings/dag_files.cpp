// Graphs from files, for warpcomb.dag.
#include "dag.hpp"
#include "io/settings.hpp"

namespace warpcomb::python {
namespace {

using Settings = std::vector<std::pair<std::string, std::string>>;

/// `settings` are the command's options, without their dashes.
io::GraphOptions make_options(const Settings& settings) {
  io::GraphOptions options;
  for (const auto& [name, text] : settings) {
    if (name == "id") options.id = text;
    for (const auto& each : io::layout_settings()) {
      if (each.name == name) each.set(options.layout, text);
    }
    for (const auto& each : io::graph_settings()) {
      if (each.name == name) each.set(options, text);
    }
  }
  return options;
}

/// Each summary task's name, and those of the rows directly within it.
nb::dict list_summaries(const io::GraphFile& file) {
  std::vector<nb::list> within(file.summaries.size());
  for (const io::SummaryTask& each : file.summaries) {
    if (each.parent != io::SummaryTask::kNone) within[each.parent].append(str_of(each.name));
  }
  for (dag::Node v = 0; v < file.summary_of.size(); ++v) {
    if (file.summary_of[v] != io::SummaryTask::kNone)
      within[file.summary_of[v]].append(str_of(file.names[v]));
  }
  nb::dict all;
  for (std::size_t s = 0; s < within.size(); ++s) all[str_of(file.summaries[s].name)] = within[s];
  return all;
}

nb::dict read_file(const std::string& path, const Settings& settings, bool wants_estimates) {
  Context context;
  io::GraphOptions options = make_options(settings);
  if (wants_estimates) options.need = io::GraphOptions::Need::estimates;
  options.context = &context;
  const io::GraphFile file = without_gil([&] { return io::read_graph(path, options); });
  nb::list names;
  for (dag::Node v = 0; v < file.names.size(); ++v) names.append(str_of(file.names[v]));
  nb::dict aliases;
  for (const auto& [alias, node] : file.aliases) aliases[str_of(alias)] = node;
  nb::list notes;
  for (const std::string& note : file.layout.notes()) notes.append(str_of(note));
  nb::dict parts;
  parts["names"] = names;
  parts["aliases"] = aliases;
  parts["summaries"] = list_summaries(file);
  parts["notes"] = notes;
  parts["unit"] = file.unit;
  parts["lag_shares"] = bytes_of(file.lag_shares);
  parts["sources"] = bytes_of(file.sources);
  parts["targets"] = bytes_of(file.targets);
  parts["type"] = file.weights.index() == 0 ? "int64" : "float64";
  std::visit(
      [&](const auto& weights) {
        parts["weights"] = nb::make_tuple(bytes_of(weights.nodes), bytes_of(weights.edges));
      },
      file.weights);
  const auto& [low, likely, high] = file.estimates;
  parts["estimates"] = nb::make_tuple(bytes_of(low), bytes_of(likely), bytes_of(high));
  parts["has_weights"] = file.has_weights;
  parts["lags"] = bytes_of(file.lags);
  parts["links"] = bytes_of(file.links);
  parts["probabilities"] = bytes_of(file.probabilities);
  parts["inheritance"] = bytes_of(file.inheritance);
  parts["confounded"] = bytes_of(file.confounded);
  parts["is_build"] = file.is_build;
  nb::list distributions;
  for (const auto& each : file.distributions)
    distributions.append(each ? str_of(name_of(*each)) : nb::none());
  parts["distributions"] = distributions;
  nb::list labels;
  for (const std::string& label : file.labels) labels.append(str_of(label));
  parts["labels"] = labels;
  return parts;
}

}  // namespace

void bind_dag_files(nb::module_& module) { module.def("dag_read", read_file); }

}  // namespace warpcomb::python
