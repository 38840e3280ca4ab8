// Monte Carlo simulation of a project whose tasks have three-point estimates.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "dag/dag.hpp"
#include "dag/queries/durations.hpp"

namespace warpcomb::dag {
namespace {

void simulate(Engine& engine, const Plan::Parts& parts, const Estimates& estimates, Origin origin,
              Span<double> lengths, Span<double> criticality) {
  const Levelled& plan = parts.levelled;
  const auto scenarios = static_cast<std::uint32_t>(lengths.size);
  const StagedOutput length_output(engine, "the lengths", lengths, scenarios);
  const StagedOutput share_output(engine, "the criticality", criticality, plan.in.nodes);
  const PlacedDurations durations(engine, estimates, origin, plan.node_order, plan.in.nodes,
                                  plan.in.nodes);
  if (estimates.lags.size != 0) check_size("the lags", estimates.lags.size, plan.in.edges);
  if (estimates.links.size != 0) check_size("the links", estimates.links.size, plan.in.edges);
  const auto lags = estimates.lags.size == 0 ? nullptr : engine.make<double>(plan.in.edges);
  const auto links = estimates.links.size == 0 ? nullptr : engine.make<Link>(plan.in.edges);
  const std::uint32_t edge =
      engine
          .for_each(lags || links ? plan.in.edges : 0,
                    PickLinks{plan.edge_order, bring(engine, estimates.lags).get(),
                              bring(engine, estimates.links).get(), lags.get(), links.get()})
          .first_fault;
  if (edge != kNone) {
    throw Error(fmt::format("edge {} needs a lag within {}, and one of the four links", edge,
                            kLargestEstimate));
  }
  const Array<std::int64_t> tops = engine.make<std::int64_t>(scenarios);
  const Array<std::uint32_t> counts = engine.make<std::uint32_t>(plan.in.nodes);
  engine.fill(counts.get(), plan.in.nodes * sizeof(std::uint32_t), 0);
  const auto levels = static_cast<std::uint32_t>(parts.bounds.size() - 1);
  engine.simulate({plan, durations, lags.get(), links.get(), levels}, parts.bounds, scenarios,
                  tops.get(), counts.get());
  engine.for_each(scenarios, Decode<double>{tops.get(), length_output.get()});
  engine.for_each(plan.in.nodes, ShareOut{plan.node_order, counts.get(),
                                          static_cast<double>(scenarios), share_output.get()});
  length_output.deliver();
  share_output.deliver();
}

/// Of the `chosen` nodes, in their order.
std::vector<double> correlate(Engine& engine, const Estimates& estimates, Origin origin,
                              Span<const double> lengths, const std::vector<Node>& chosen,
                              std::size_t nodes) {
  const auto count = static_cast<std::uint32_t>(chosen.size());
  const Array<Node> numbers = engine.place<Node>(chosen);
  const PlacedDurations durations(engine, estimates, origin, numbers.get(), count, nodes);
  const Array<double> placed = bring(engine, lengths);
  const std::vector<double> all = engine.fetch(placed.get(), lengths.size);
  const double mean = std::reduce(all.begin(), all.end()) / origin.count;
  double spread = 0;
  for (const double length : all) spread += (length - mean) * (length - mean);
  const bool varies = std::ranges::min(all) != std::ranges::max(all);

  const std::uint32_t chunks =
      std::clamp(kCorrelationChunks / count, 1U, ceil_div(origin.count, 256U));
  const auto room = engine.make<Correlate::Sums>(std::size_t{count} * chunks);
  engine.for_each(count * chunks,
                  Correlate{durations, placed.get(), mean, origin.count, chunks, room.get()});
  const std::vector<Correlate::Sums> parts = engine.fetch(room.get(), std::size_t{count} * chunks);
  std::vector<double> correlations;
  for (std::span rest(parts); !rest.empty(); rest = rest.subspan(chunks)) {
    Correlate::Sums sums;
    for (const Correlate::Sums& part : rest.first(chunks))
      sums = {sums.durations + part.durations, sums.squares + part.squares,
              sums.products + part.products};
    const double own = sums.squares - sums.durations * sums.durations / origin.count;
    correlations.push_back(
        own > 0 && varies
            ? std::clamp(sums.products / std::sqrt(own) / std::sqrt(spread), -1.0, 1.0)
            : 0);
  }
  return correlations;
}

}  // namespace

void sensitivity(Context& context, const Estimates& estimates, std::uint64_t seed,
                 Span<const double> lengths, Span<const double> criticality, Span<double> out,
                 std::uint32_t first) {
  if (lengths.size < 1 || first + lengths.size > INT32_MAX || criticality.size > INT32_MAX)
    throw Error("sensitivity needs the lengths and the criticality that risk gave");
  const Origin origin{seed, first, static_cast<std::uint32_t>(lengths.size)};
  Run run(context.state(), lengths.size * sizeof(double));
  const int placed = std::max({estimates.likely.device, lengths.device, out.device});
  run.dispatch({placed, Runs::anywhere, [] { return Estimate{}; }}, [&](int device) {
    const std::unique_ptr<Engine> engine = engine_for(context.state(), device, {});
    run.set_engine(engine->name());
    const StagedOutput output(*engine, "the sensitivities", out, criticality.size);
    std::vector<double> values = engine->fetch(bring(*engine, criticality).get(), criticality.size);
    std::vector<Node> chosen;
    for (Node v = 0; v < values.size(); ++v) {
      if (values[v] != 0) chosen.push_back(v);
    }
    if (!chosen.empty()) {
      const std::vector<double> found =
          correlate(*engine, estimates, origin, lengths, chosen, values.size());
      for (std::size_t i = 0; i < chosen.size(); ++i) values[chosen[i]] = found[i];
    }
    engine->send(values.data(), values.size() * sizeof(double), output.get());
    output.deliver();
  });
}

void risk(Context& context, GraphOrPlan graph, const Estimates& estimates, std::uint64_t seed,
          Span<double> lengths, Span<double> criticality, Method method, std::uint32_t first) {
  Context::State& state = context.state();
  if (const std::uint64_t last = first + lengths.size; lengths.size < 1 || last > INT32_MAX)
    throw Error(fmt::format("the number of samples must be from 1 to {}, not {}", INT32_MAX,
                            lengths.size < 1 ? 0 : last));
  if (state.device().kind == Device::Kind::vulkan)
    throw Error("risk runs on cpu or cuda: a ray carries one scenario");
  if (is_empty(graph)) return fill_with_zeros(context, lengths);
  const int placed = std::max({estimates.likely.device, lengths.device, criticality.device});
  const Origin origin{seed, first, static_cast<std::uint32_t>(lengths.size)};
  if (graph.plan != nullptr) {
    return Call::run(context, graph, method, {placed}, [&](const Call& call) {
      simulate(call.engine(), *call.plan(), estimates, origin, lengths, criticality);
    });
  }
  // The estimate needs the graph's depth, so it makes a plan on the host, which the CPU then uses.
  std::unique_ptr<Plan::Parts> on_host;
  Run run(state, bytes_of(graph));
  Job job = job_for(state, graph, method, {placed});
  job.estimate = [&] {
    on_host = std::make_unique<Plan::Parts>(*cpu_engine(state), *graph.graph, false);
    return estimate_risk(*graph.graph, on_host->bounds.size(), lengths.size);
  };
  run.dispatch(job, [&](int device) {
    const std::unique_ptr<Engine> engine = engine_for(state, device, method);
    run.set_engine(engine->name());
    const auto draw = [&](const Plan::Parts& parts) {
      simulate(*engine, parts, estimates, origin, lengths, criticality);
    };
    if (on_host && device == Bytes::kHost) return draw(*on_host);
    draw(Plan::Parts(*engine, *graph.graph, false));
  });
}

}  // namespace warpcomb::dag
