// `warpcomb dag explain`: why a build, a workflow or a plan takes as long as it does.
#include <fmt/format.h>

#include <cmath>

#include "cli/dag/workload.hpp"
#include "core/messages.hpp"
#include "io/chart/chart.hpp"

namespace warpcomb::cli {
namespace {

struct Arguments : GraphArguments {
  std::optional<std::uint32_t> workers;
  std::vector<std::pair<std::string, double>> changes;
  std::string trace;
  std::string plot;
};

struct Answer {
  Answer(GraphRun& run, const Arguments& a, const Workload& load)
      : found(dag::explain(run.context, load.graph(), load.tasks(), run.method)) {
    if (a.workers || !a.trace.empty())
      assignment = dag::list_schedule(run.context, load.graph(), load.tasks(),
                                      a.workers.value_or(UINT32_MAX), run.method);
  }

  dag::Explanation found;
  dag::Assignment assignment;
};

class Report {
 public:
  Report(const GraphRun& run, const Arguments& a, const Workload& load, const Answer& now,
         const Answer* before)
      : run_(run), a_(a), load_(load), now_(now), before_(before), text_(run.output()->buffer()) {
    constexpr double kDigits = 12;
    const double decimals =
        kDigits - std::ceil(std::log10(std::max(now.found.work, now.found.path.length)));
    if (decimals > 0 && decimals < 22) scale_ = std::pow(10, decimals);
    for (dag::Node v = 0; v < load.durations.size(); ++v) tasks_ += load.is_task(v) ? 1 : 0;
  }

  void write_json() {
    text_ += "{" + figures_of(now_) + R"(, "path": [)";
    for (const char* separator = ""; const dag::Visit<double>& visit : now_.found.path.visits) {
      if (load_.is_in_path(visit.node))
        text_ += std::exchange(separator, ", ") + io::json_string(load_.name(visit.node));
      run_.output()->flush_if_full();
    }
    text_ += fmt::format(R"(], "tasks": {})", tasks_);
    if (!run_.file.unit.empty()) text_ += R"(, "unit": )" + io::json_string(run_.file.unit);
    if (a_.workers) text_ += fmt::format(R"(, "workers": {})", *a_.workers);
    if (before_ != nullptr) text_ += R"(, "before": {)" + figures_of(*before_) + "}";
    text_ += R"(, "critical": )";
    write_tasks();
    if (text_.ends_with('\n')) text_.pop_back();
    text_ += "}\n";
  }

  void write_text() {
    const std::string unit = run_.file.unit.empty() ? "" : " " + run_.file.unit;
    const auto line = [&](std::string_view name, const auto& figure, const std::string& more) {
      const std::string was =
          before_ == nullptr ? "" : fmt::format(" (was {})", show(figure(*before_)));
      text_ += fmt::format("{:<8}{}{}{}, {}\n", name, show(figure(now_)), unit, was, more);
    };
    const dag::Explanation& found = now_.found;
    line(
        "work", [](const Answer& each) { return each.found.work; },
        fmt::format("in {} tasks", tasks_));
    line(
        "length", [](const Answer& each) { return each.found.path.length; },
        found.path.length == 0 ? "however many workers there are"
                               : fmt::format("however many workers there are; it keeps {:.1f} busy",
                                             found.work / found.path.length));
    if (a_.workers) {
      line(
          "finish", [](const Answer& each) { return each.assignment.finish; },
          fmt::format("with {} worker{}", *a_.workers, *a_.workers == 1 ? "" : "s"));
    }
    text_ += '\n';
    write_tasks();
  }

 private:
  /// Without the noise that sums of floats leave.
  [[nodiscard]] double tidy(double time) const {
    return scale_ == 0 ? time : std::round(time * scale_) / scale_;
  }
  /// A build's times are shown to the millisecond.
  [[nodiscard]] double show(double time) const {
    return run_.file.is_build && !a_.common.json ? std::round(1000 * time) / 1000 : tidy(time);
  }

  [[nodiscard]] std::string figures_of(const Answer& answer) const {
    return fmt::format(R"("work": {}, "length": {})", show(answer.found.work),
                       show(answer.found.path.length)) +
           (a_.workers ? fmt::format(R"(, "finish": {})", show(answer.assignment.finish)) : "");
  }

  void write_tasks() const {
    run_.write_table({"start", "finish", "duration", "can_save", "task"}, [this](io::Table& table) {
      for (std::size_t i = 0; const auto& [v, start, finish] : now_.found.path.visits) {
        const double saving = now_.found.savings[i++];
        if (load_.is_task(v))
          table.real(show(start))
              .real(show(finish))
              .real(show(load_.durations[v]))
              .real(show(saving))
              .name(load_.name(v));
      }
    });
  }

  const GraphRun& run_;
  const Arguments& a_;
  const Workload& load_;
  const Answer& now_;
  const Answer* before_;
  std::string& text_;
  double scale_ = 0;
  std::size_t tasks_ = 0;
};

int run(const Arguments& a) {
  io::check_chart_name(a.plot);
  if (a.workers == 0) throw Error("--workers must be at least 1");
  GraphRun run(a, {a.trace, a.plot});
  return run.complete([&] {
    Workload load(run);
    // A cycle is named by the file's own nodes.
    if (load.durations.size() != run.graph.nodes) dag::Plan(run.context, run.graph);
    std::optional<Answer> before;
    if (!a.changes.empty()) before.emplace(run, a, load);
    for (const auto& [name, duration] : a.changes) load.set_duration(load.find(name), duration);
    const Answer now(run, a, load);
    if (io::Output* trace = run.other(0)) load.write_trace(*trace, now.found, now.assignment);
    if (io::Output* plot = run.other(1)) plot->buffer() = load.draw(run, now.found.path);
    if (run.output() == nullptr) return 0;
    Report report(run, a, load, now, before ? &*before : nullptr);
    a.common.json ? report.write_json() : report.write_text();
    return 0;
  });
}

std::pair<std::string, double> parse_change(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  if (equals == io::npos) throw Error("--what-if needs NODE=SECONDS, not " + quote(text));
  const double duration =
      parse_real("--what-if", io::trim(std::string_view(text).substr(equals + 1)));
  if (!(duration >= 0 && std::isfinite(duration)))
    throw Error("--what-if needs a time of 0 or more, not " + quote(text));
  return {std::string(io::trim(std::string_view(text).substr(0, equals))), duration};
}

}  // namespace

void add_dag_explain(Parser& parent) {
  Parser& parser = add_dag_subcommand(parent, "explain",
                                      "Why a build is slow, and what shortening each task can save",
                                      "build --workers 8 --trace trace.json");
  Arguments& a = parser.runs<Arguments>(run);
  a.add_to(parser, io::GraphOptions::Need::weights);
  parser.add_count("--workers", a.workers, "Give the finish with so many, under list scheduling");
  parser.add_in_order("--what-if", "NODE=SECONDS", "Suppose that a task took so long",
                      [&a](const std::string& text) { a.changes.push_back(parse_change(text)); });
  parser.add_option("--trace", "FILE", a.trace, "Write the schedule here, as JSON for Perfetto");
  parser.add_option("--plot", "FILE", a.plot, "Draw a Gantt chart here, as SVG");
}

}  // namespace warpcomb::cli
