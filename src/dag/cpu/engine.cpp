#include "dag/cpu/engine.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>
#include <span>
#include <thread>

namespace warpcomb::dag {
namespace {

/// Runs work(next) on as many threads as may each hold `bytes`. `next` deals out the numbers below
/// `tasks`, and then gives none.
template <class Work>
void share_out(Threads& threads, std::uint32_t tasks, std::size_t bytes, const Work& work) {
  const std::size_t workers =
      std::min<std::size_t>({threads.count(), tasks, kMaxScenarioBytes / bytes + 1});
  const auto caller = std::this_thread::get_id();
  std::atomic<std::uint64_t> dealt = 0;
  threads.parallel_for(workers, [&](std::size_t) {
    try {
      work([&]() -> std::optional<std::uint32_t> {
        if (std::this_thread::get_id() == caller) threads.poll();
        const std::uint64_t task = dealt++;
        return task < tasks ? std::optional(static_cast<std::uint32_t>(task)) : std::nullopt;
      });
    } catch (...) {
      dealt = tasks;
      throw;
    }
  });
}

/// One scenario with its weights in the plan's order, so that they stream through memory.
template <class T>
T stream(const Relax<T>& relax, bool& fault) {
  const Adjacency in = relax.plan.in;
  T* finishes = relax.finishes;
  T top = unreached<T>();
  // A sum can overflow only if a term is huge. Or-ing the terms' bits is cheaper than checking
  // sums.
  std::uint64_t seen = 0;
  const auto note = [&](T term) {
    const auto bits = std::bit_cast<std::uint64_t>(term);
    seen |= std::is_integral_v<T> ? bits + (std::uint64_t{1} << 61)
                                  : (bits << 1 >> 1) + (std::uint64_t{1} << 54);
    return term;
  };
  const auto plus = [](T a, T b) {
    bool ignored = false;
    return add(a, b, ignored);
  };
  for (std::size_t at = 0, slot = 0; at < in.nodes; ++at) {
    // The scattered reads of finishes leave the processor's own prefetching too little room.
    prefetch_ahead(relax.edge_weights + slot, 8192);
    prefetch_ahead(relax.edge_weights + slot, 8192 + 64);
    prefetch_ahead(in.ends + slot, 4096);
    if (at % 8 == 0) {
      prefetch_ahead(finishes + at, 512);
      prefetch_ahead(in.offsets + at, 512);
      if (relax.node_weights != nullptr) prefetch_ahead(relax.node_weights + at, 512);
    }
    T best = 0;
    for (const std::size_t end = in.offsets[at + 1]; slot < end; ++slot)
      best = std::max(best, plus(finishes[in.ends[slot]], note(relax.edge_weights[slot])));
    if (relax.node_weights != nullptr) best = plus(note(best), note(relax.node_weights[at]));
    top = std::max(top, finishes[at] = note(best));
  }
  fault = seen >> (std::is_integral_v<T> ? 62 : 63) != 0;
  return top;
}

template <class T>
std::int64_t relax_one(const Relax<T> relax) {
  if (relax.in_plan_order && relax.edge_weights != nullptr) {
    bool is_doubtful = false;
    const T top = stream(relax, is_doubtful);
    if (!is_doubtful) return key_of(top);
  }
  T top = unreached<T>();
  for (std::uint32_t at = 0; at < relax.plan.in.nodes; ++at) {
    relax(at, 0);
    top = std::max(top, relax.finishes[at]);
  }
  return key_of(top);
}

/// A first check without an exit, which the compiler vectorises.
bool has_fault(const CheckNodes& check, std::uint32_t begin, std::uint32_t end) {
  std::uint32_t faults = 0;
  for (const Node v : std::span(check.numbers + begin, check.numbers + end))
    faults |= v >= check.limit ? 1 : 0;
  return faults != 0;
}

bool has_fault(const CheckOffsets& check, std::uint32_t begin, std::uint32_t end) {
  const std::uint32_t* offsets = check.graph.offsets;
  std::uint32_t faults = offsets[0] | (offsets[check.graph.nodes] ^ check.graph.edges);
  for (std::size_t v = begin; v < end; ++v) faults |= offsets[v] > offsets[v + 1] ? 1 : 0;
  return faults != 0;
}

/// Threads share every step but the one in which several indices write to one place.
template <class Step>
std::uint32_t items_in_task(const Step& step) {
  if constexpr (std::is_same_v<Step, Correlate>)
    return ceil_div(kStepTaskItems, ceil_div(step.scenarios, step.chunks));
  return std::is_same_v<Step, CountEdges> ? UINT32_MAX : kStepTaskItems;
}

template <class Step>
Findings take_step(const Step step, std::uint32_t begin, std::uint32_t end) {
  Findings found;
  if constexpr (requires { has_fault(step, begin, end); }) {
    if (!has_fault(step, begin, end)) return found;
  }
  for (std::uint32_t i = begin; i < end; ++i) {
    if constexpr (requires { step.picks; }) {
      constexpr std::uint32_t kAhead = 48;
      if (step.picks != nullptr)
        __builtin_prefetch(step.from + step.picks[std::min(i + kAhead, end - 1)], 0, 2);
    }
    step(i, found);
  }
  return found;
}

template <class Step>
Findings share_step(Threads& threads, const Step& step, std::uint32_t count) {
  const std::uint32_t each = items_in_task(step);
  if (count <= each) return take_step(step, 0, count);
  std::vector<Findings> parts(ceil_div(count, each));
  threads.parallel_for(parts.size(), [&](std::size_t i) {
    const auto begin = static_cast<std::uint32_t>(i * each);
    parts[i] = take_step(step, begin, std::min(begin + each, count));
  });
  Findings found;
  for (const Findings& part : parts) {
    found.see(part.top);
    found.blame(part.first_fault);
  }
  return found;
}

}  // namespace

Findings CpuEngine::for_each(std::uint32_t count, const Step& step) {
  if (count > kMinPolledItems) threads_.poll();
  return std::visit([&](const auto& typed) { return share_step(threads_, typed, count); }, step);
}

void CpuEngine::for_each_edge(const Adjacency& graph, const EdgeStep& step) {
  const auto run = [graph]<class Typed>(const Typed typed, Node begin, Node last) {
    for (Node u = begin, slot = graph.offsets[u]; u < last; ++u) {
      for (const std::uint32_t end = graph.offsets[u + 1]; slot < end; ++slot)
        typed(u, graph.ends[slot], slot);
    }
  };
  // Only FindVia writes to the edges' targets.
  const bool is_shared = !std::holds_alternative<FindVia<std::int64_t>>(step) &&
                         !std::holds_alternative<FindVia<double>>(step);
  const std::uint32_t each = is_shared ? kStepTaskItems / 8 : graph.nodes;
  threads_.parallel_for(ceil_div(graph.nodes, each), [&](std::size_t i) {
    const auto begin = static_cast<Node>(i * each);
    std::visit([&](const auto& typed) { run(typed, begin, std::min(begin + each, graph.nodes)); },
               step);
  });
}

void CpuEngine::relax(const AnyRelax& relax, const Bounds& /*bounds*/, std::int64_t* tops) {
  std::visit(
      [&]<class T>(const Relax<T>& all) {
        if (all.lanes == 1) return void(*tops = relax_one(all));
        std::mutex mutex;
        share_out(threads_, all.lanes, all.plan.in.nodes * sizeof(T), [&](const auto& next) {
          const Array<T> finishes = make<T>(all.plan.in.nodes);
          while (const std::optional<std::uint32_t> lane = next()) {
            std::uint32_t fault = kNone;
            tops[*lane] = relax_one<T>({all.plan, all.node_weights + *lane * all.node_stride,
                                        all.edge_weights + *lane * all.edge_stride,
                                        all.in_plan_order, finishes.get(), &fault});
            if (fault == kNone) continue;
            const std::scoped_lock lock(mutex);
            lower(*all.first_fault, *lane);
          }
        });
      },
      relax);
}

void CpuEngine::simulate(const Draw& draw, const Bounds& /*bounds*/, std::uint32_t scenarios,
                         std::int64_t* tops, std::uint32_t* counts) {
  const std::size_t nodes = draw.plan.in.nodes;
  const auto at_once = static_cast<std::uint32_t>(kLanes * (1 + kScenarioTaskNodes / nodes));
  const auto tasks = static_cast<std::uint32_t>(ceil_div<std::uint64_t>(scenarios, at_once));
  std::mutex mutex;
  share_out(threads_, tasks, nodes * kLanes * sizeof(double), [&](const auto& next) {
    const Array<double> finishes = make<double>(nodes * kLanes);
    std::vector<std::uint8_t> marks(nodes);
    std::vector<std::uint32_t> own_counts(nodes);
    std::vector<double> peaks(ceil_div<std::size_t>(nodes, kStretch) * kLanes);
    std::int64_t own_tops[kLanes];
    Mark mark{draw, own_tops, marks.data(), own_counts.data()};
    mark.drawn.finishes = finishes.get();
    mark.drawn.lanes = kLanes;
    while (const std::optional<std::uint32_t> task = next()) {
      const std::uint64_t end =
          std::min<std::uint64_t>((*task + std::uint64_t{1}) * at_once, scenarios);
      for (std::uint64_t first = std::uint64_t{*task} * at_once; first < end; first += kLanes) {
        const auto lanes = static_cast<std::uint32_t>(std::min<std::uint64_t>(kLanes, end - first));
        mark.drawn.first = static_cast<std::uint32_t>(first);
        draw_in_vectors(mark.drawn, own_tops, peaks.data());
        mark_in_vectors(mark, peaks.data(), lanes);
        std::copy_n(own_tops, lanes, tops + first);
      }
    }
    const std::scoped_lock lock(mutex);
    for (std::size_t at = 0; at < nodes; ++at) counts[at] += own_counts[at];
  });
}

std::unique_ptr<Engine> cpu_engine(Context::State& context) {
  return std::make_unique<CpuEngine>(context);
}

}  // namespace warpcomb::dag
