// `warpcomb dag risk`: the distribution of a project's length, and each task's part in it.
#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "cli/dag/dag.hpp"
#include "core/memory/limits.hpp"
#include "core/messages.hpp"
#include "io/chart/chart.hpp"
#include "io/chart/risk_chart.hpp"

namespace warpcomb::cli {
namespace {

struct Arguments : GraphArguments {
  std::uint32_t samples = 10'000;
  std::uint32_t seed = 0;
  std::string percentiles = "5,10,25,50,75,80,90,95,99";
  std::string spread;
  dag::Distribution distribution = dag::Distribution::triangular;
  double correlation = 0;
  std::vector<double> deadlines;
  std::string plot;
};

std::vector<double> parse_reals(std::string_view option, std::string_view text) {
  std::vector<double> values;
  for (const std::string_view item : split(text, ',')) values.push_back(parse_real(option, item));
  return values;
}

/// Without estimates of its own, a file's durations are the likely ones.
void take_durations(io::GraphFile& file, bool has_spread) {
  std::vector<double>& likely = file.estimates[1];
  if (!likely.empty()) {
    if (has_spread) throw Error("the table has its own estimates, so --spread has no use");
    return;
  }
  std::visit([&](const auto& given) { likely.assign(given.nodes.begin(), given.nodes.end()); },
             file.weights);
  if (file.names.size() == 0) return;
  if (likely.empty()) throw Error("risk draws the nodes' durations, and there are none");
  if (!has_spread) {
    throw Error(
        "no columns are clearly optimistic, most likely and pessimistic times: name them with "
        "--estimates, or make them from the durations with --spread 0.8,1.5");
  }
}

std::optional<dag::Spread> parse_spread(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const std::vector<double> factors = parse_reals("--spread", text);
  if (factors.size() != 2) throw Error("--spread needs LOW,HIGH, not " + quote(text));
  const dag::Spread spread{factors[0], factors[1]};
  blame("--spread", [&] { spread.check(); });
  return spread;
}

/// Between the two nearest, as NumPy's.
double percentile(const std::vector<double>& sorted, double percent) {
  const double place = percent / 100 * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   place - static_cast<double>(below));
}

class Simulation {
 public:
  Simulation(GraphRun& run, const Arguments& a, const std::optional<dag::Spread>& spread)
      : run_(run),
        file_(run.file),
        a_(a),
        sorted_(a.samples),
        criticality_(run.graph.nodes),
        sensitivity_(run.graph.nodes) {
    std::vector<dag::Distribution> distributions;
    for (const auto& own : file_.distributions)
      ++uses_[distributions.emplace_back(own.value_or(a.distribution))];
    if (distributions.empty()) uses_[a.distribution] = run.graph.nodes;
    events_ = std::ranges::count_if(file_.probabilities, [](double chance) { return chance < 1; });
    const auto& [low, likely, high] = file_.estimates;
    const dag::Estimates estimates{
        low,    likely,         high,          file_.lags,          file_.links,
        spread, a.distribution, distributions, file_.probabilities, a.correlation};
    dag::risk(run.context, run.graph, estimates, a.seed, sorted_, criticality_, run.method);
    run.main_run = run.context.last_run();
    dag::sensitivity(run.context, estimates, a.seed, sorted_, criticality_, sensitivity_);
    std::ranges::sort(sorted_);
    mean_ =
        static_cast<double>(std::accumulate(sorted_.begin(), sorted_.end(), 0.0L) / sorted_.size());
  }

  void write_table(const std::vector<double>& percents) const {
    io::Table table(*run_.output(), {"measure", "of", "value"}, false);
    table.text("mean").text("length").real(mean_);
    for (const double percent : percents)
      table.text("percentile").real(percent).real(percentile(sorted_, percent));
    for (const double deadline : a_.deadlines)
      table.text("deadline").real(deadline).real(chance_by(deadline));
    for (const auto& [measure, values] :
         {std::pair("criticality", &criticality_), {"sensitivity", &sensitivity_}}) {
      for (dag::Node v = 0; v < values->size(); ++v)
        table.text(measure).name(file_.names[v]).real((*values)[v]);
    }
    for (const auto& [distribution, tasks] : uses_)
      table.text("assumed").text(name_of(distribution)).number(tasks);
    table.text("assumed").text("correlation").real(a_.correlation);
    table.text("assumed").text("events").number(events_);
    table.text("assumed").text("samples").number(a_.samples);
  }

  void write_json(const std::vector<double>& percents) const {
    std::string& text = run_.output()->buffer();
    const auto object = [&](std::string_view name, std::size_t size, const auto& key,
                            const auto& value) {
      text += fmt::format(",\n\"{}\": {{", name);
      for (std::size_t i = 0; i < size; ++i) {
        text += fmt::format("{}{}: {}", i == 0 ? "" : ", ",
                            io::json_string(fmt::format("{}", key(i))), value(i));
        run_.output()->flush_if_full();
      }
      text += '}';
    };
    const auto task = [this](std::size_t v) { return file_.names[static_cast<dag::Node>(v)]; };
    const auto at = [](const std::vector<double>& values) {
      return [&values](std::size_t i) { return values[i]; };
    };
    text += fmt::format(R"({{"samples": {}, "mean": {})", a_.samples, mean_);
    object("percentiles", percents.size(), at(percents),
           [&](std::size_t i) { return percentile(sorted_, percents[i]); });
    if (!a_.deadlines.empty())
      object("deadline", a_.deadlines.size(), at(a_.deadlines),
             [this](std::size_t i) { return chance_by(a_.deadlines[i]); });
    object("criticality", criticality_.size(), task, at(criticality_));
    object("sensitivity", sensitivity_.size(), task, at(sensitivity_));
    text += fmt::format(",\n\"assumed\": {{\"correlation\": {}, \"events\": {}, \"seed\": {}",
                        a_.correlation, events_, a_.seed);
    const std::vector<std::pair<dag::Distribution, std::size_t>> uses(uses_.begin(), uses_.end());
    object(
        "distributions", uses.size(), [&](std::size_t i) { return name_of(uses[i].first); },
        [&](std::size_t i) { return uses[i].second; });
    text += "}}\n";
  }

  [[nodiscard]] std::string draw() const {
    constexpr std::size_t kMaxDeadlines = 2;
    io::RiskChart chart{fmt::format("Schedule risk: a mean of {:.4g} {}", mean_, file_.unit),
                        "Assumed:", file_.unit, sorted_};
    for (const auto& [distribution, tasks] : uses_)
      chart.assumptions += fmt::format(" {} {},", tasks, name_of(distribution));
    chart.assumptions += fmt::format(" correlation {}, {} risk events; {} scenarios",
                                     a_.correlation, events_, a_.samples);
    for (const double percent : {50, 90})
      chart.marks.push_back({fmt::format("P{}: {:.4g}", percent, percentile(sorted_, percent)),
                             percentile(sorted_, percent)});
    for (const double deadline :
         std::span(a_.deadlines).first(std::min(a_.deadlines.size(), kMaxDeadlines)))
      chart.marks.push_back(
          {fmt::format("deadline {:g}: {:.1f}%", deadline, 100 * chance_by(deadline)), deadline});
    for (dag::Node v = 0; v < sensitivity_.size(); ++v) {
      const bool has_label = !file_.labels.empty() && !file_.labels[v].empty();
      chart.sensitivities.push_back(
          {std::string(file_.names[v]) + (has_label ? " " + file_.labels[v] : ""),
           sensitivity_[v]});
    }
    return io::draw_risk(std::move(chart));
  }

 private:
  [[nodiscard]] double chance_by(double deadline) const {
    // Sums of floats may pass a deadline that they meet.
    const auto met =
        std::ranges::upper_bound(sorted_, deadline + 1e-12 * std::abs(deadline)) - sorted_.begin();
    return static_cast<double>(met) / a_.samples;
  }

  const GraphRun& run_;
  const io::GraphFile& file_;
  const Arguments& a_;
  std::vector<double> sorted_;
  std::vector<double> criticality_;
  std::vector<double> sensitivity_;
  std::map<dag::Distribution, std::size_t> uses_;
  std::size_t events_ = 0;
  double mean_ = 0;
};

int run(const Arguments& a) {
  const std::vector<double> percents = parse_reals("--percentiles", a.percentiles);
  if (std::ranges::min(percents) < 0 || std::ranges::max(percents) > 100)
    throw Error("--percentiles must be from 0 to 100, not " + quote(a.percentiles));
  const std::optional<dag::Spread> spread = parse_spread(a.spread);
  io::check_chart_name(a.plot);
  check_fits(2.0 * sizeof(double) * a.samples, Bytes::kHost, "the samples");
  GraphRun run(a, {a.plot});
  return run.complete([&] {
    take_durations(run.file, spread.has_value());
    const Simulation simulation(run, a, spread);
    if (io::Output* plot = run.other(0)) plot->buffer() = simulation.draw();
    if (run.output() != nullptr)
      a.common.json ? simulation.write_json(percents) : simulation.write_table(percents);
    return 0;
  });
}

}  // namespace

void add_dag_risk(Parser& parent) {
  Parser& parser = add_dag_subcommand(
      parent, "risk", "The spread of the project's length, and how often each task is critical",
      "tasks.csv --correlation 0.3 --deadline 180 --plot risk.svg");
  Arguments& a = parser.runs<Arguments>(run);
  a.add_to(parser, io::GraphOptions::Need::estimates);
  parser.add_count("--samples", a.samples, "Scenarios to draw (default: 10000)");
  parser.add_count("--seed", a.seed, "Of the random draws (default: 0)");
  parser.add_option("--percentiles", "P,Q", a.percentiles, "Default: " + a.percentiles);
  parser.add_option("--spread", "LOW,HIGH", a.spread,
                    "Without estimates: a task takes from LOW to HIGH times its duration");
  parser.add_parsed(
      "--distribution", "NAME",
      "triangular (default), pert, lognormal or uniform, where no column says",
      [&a](const std::string& name) { a.distribution = dag::parse_distribution(name); });
  parser.add_real("--correlation", a.correlation,
                  "Between any two durations, from 0 (default) to 1");
  parser.add_in_order(
      "--deadline", "T,U", "Give the chance to finish by then", [&a](const std::string& text) {
        std::ranges::copy(parse_reals("--deadline", text), std::back_inserter(a.deadlines));
      });
  parser.add_option("--plot", "FILE", a.plot,
                    "Draw the distribution and a tornado chart here, as SVG");
}

}  // namespace warpcomb::cli
