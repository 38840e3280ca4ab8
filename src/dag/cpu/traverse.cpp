// Kahn's algorithm (1962), arranged so that its misses in the caches and the TLB are few and
// overlap. A level first lists its relaxations, in bins by target, and a flat loop then applies
// each bin's, to records that lie close together. A small graph needs none of that, and one that is
// numbered in a topological order needs no queue at all: see in_order.hpp.
#include <array>
#include <atomic>
#include <optional>

#include "dag/cpu/in_order.hpp"
#include "dag/cpu/shared_levels.hpp"

namespace warpcomb::dag {
namespace {

template <class T>
class KahnTraversal {
 public:
  KahnTraversal(Engine& engine, Threads& threads, const Adjacency& graph, const Operator<T>& op)
      : engine_(engine),
        threads_(threads),
        record_memory_(engine.make<Record<T>>(graph.nodes)),
        queue_(engine.make<Node>(graph.nodes + 1)),
        records_{graph, op, record_memory_.get()} {}

  Traversed run() {
    begin();
    std::uint32_t level = 0;
    const Node* head = queue_.get();
    for (const Node* polled = head; head != tail_;) {
      if (head - polled > kStepTaskItems) polled = (threads_.poll(), head);
      const std::span<const Node> ready(std::exchange(head, tail_), tail_);
      if (graph_.nodes <= kMaxCachedNodes && !is_shared_) {
        run_directly(ready, level++);
      } else if (ready.size() < kMinBinnedLevel) {
        run_level<1>(ready, level++);
      } else if (is_shared_ &&
                 ready.size() * (graph_.edges / graph_.nodes + 1) >= 2 * kMinSharedRelaxations) {
        level = share(ready, level);
      } else {
        run_level<kBins>(ready, level++);
      }
    }
    if (unqueued_ + (tail_ - queue_.get()) != graph_.nodes) return {level, true, fault_};
    return {finish(), false, fault_};
  }

 private:
  static constexpr std::uint32_t kBins = 64;

  struct Bin {
    Relaxation<T>* next;
    Relaxation<T>* end;
  };

  /// Calls use(part, begin, end) for parts of so many items, on all threads if they are shared.
  template <class Use>
  void for_parts(std::uint32_t count, const Use& use) const {
    if (!is_shared_) return use(0, 0, count);
    threads_.parallel_for(parts_, [&](std::size_t i) {
      use(i, static_cast<std::uint32_t>(count * i / parts_),
          static_cast<std::uint32_t>(count * (i + 1) / parts_));
    });
  }

  /// Each part of the edges counts those into each node in a byte, which the cache is likelier to
  /// hold, and carries into the node's level. The sums are left there.
  void count_edges() const {
    const std::size_t nodes = graph_.nodes;
    std::uint32_t* carries = records_.op.levels;
    const Array<std::uint8_t> bytes = engine_.make<std::uint8_t>(nodes * parts_);
    for_parts(graph_.nodes, [&](std::size_t, Node begin, Node end) {
      std::fill(carries + begin, carries + end, 0);
    });
    for_parts(graph_.edges, [&](std::size_t part, std::uint32_t begin, std::uint32_t end) {
      std::uint8_t* counts = bytes.get() + part * nodes;
      std::fill_n(counts, nodes, 0);
      for (const Node v : std::span(graph_.ends + begin, graph_.ends + end)) {
        if (++counts[v] == 0) [[unlikely]]
          std::atomic_ref(carries[v]) += 256;
      }
    });
    for_parts(graph_.nodes, [&](std::size_t, std::size_t begin, std::size_t end) {
      for (const std::uint8_t* counts = bytes.get(); counts != bytes.get() + nodes * parts_;
           counts += nodes) {
        for (std::size_t v = begin; v < end; ++v) carries[v] += counts[v];
      }
    });
  }

  /// Each part queues its sources from its own first node's place on, and then they close up.
  void begin() {
    count_edges();
    std::array<std::span<Node>, kMaxParts> sources;
    for_parts(graph_.nodes, [this, &sources](std::size_t part, Node begin, Node end) {
      const auto [graph, op, records] = records_;
      Node* first = queue_.get() + begin;
      Node* tail = first;
      for (Node v = begin; v < end; ++v) {
        const std::uint32_t degree = op.levels[v];
        const std::uint32_t slot = graph.offsets[v];
        const std::uint32_t stop = graph.offsets[v + 1];
        records[v] = {op.initial(v, degree == 0),
                      op.node_weights == nullptr ? 0 : op.node_weights[v],
                      degree,
                      kNone,
                      slot,
                      stop == slot + 1 ? Record<T>::kOnly | graph.ends[slot] : stop};
        *tail = v;
        tail += degree == 0 ? 1 : 0;
      }
      sources[part] = {first, tail};
    });
    for (const std::span<Node> own : std::span(sources).first(parts_)) {
      std::memmove(tail_, own.data(), own.size_bytes());
      tail_ += own.size();
    }
  }

  /// Returns the number of levels.
  std::uint32_t finish() const {
    std::array<std::uint32_t, kMaxParts> deepest{};
    for_parts(graph_.nodes, [this, &deepest](std::size_t part, Node begin, Node end) {
      const auto [graph, op, records] = records_;
      std::uint32_t level = 0;
      for (Node v = begin; v < end; ++v) {
        op.values[v] = records[v].value;
        level = std::max(level, op.levels[v] = records[v].waiting);
        if (op.via != nullptr) op.via[v] = records[v].via;
      }
      deepest[part] = level;
    });
    return std::ranges::max(deepest) + 1;
  }

  void run_directly(std::span<const Node> ready, std::uint32_t level) {
    const Records<T> records = records_;
    Node* tail = tail_;
    bool fault = false;
    for (const Node u : ready) {
      records.list(u, level, fault, [&](const Relaxation<T>& relaxation) {
        *tail = relaxation.target;
        tail += records.apply(relaxation, fault) ? 1 : 0;
      });
    }
    tail_ = tail;
    fault_ |= fault;
  }

  template <std::uint32_t kUsed>
  [[gnu::noinline]] void run_level(std::span<const Node> ready, std::uint32_t level) {
    if (!relaxation_memory_) make_bins();
    const Records<T> records = records_;
    const std::uint64_t per_node = bins_per_node_;
    bool fault = false;
    records.for_each(ready, [&](Node u) {
      records.list(u, level, fault, [&](const Relaxation<T>& relaxation) {
        if (kUsed == 1) __builtin_prefetch(&records.all[relaxation.target]);
        Bin& bin = bins_[kUsed == 1 ? 0 : relaxation.target * per_node >> 32];
        Relaxation<T>* to = bin.next++;
        *to = relaxation;
        if (to + 1 == bin.end) [[unlikely]]
          empty(bin);
      });
    });
    fault_ |= fault;
    for (std::uint32_t bin = 0; bin < kUsed; ++bin) empty(bins_[bin]);
  }

  void make_bins() {
    relaxation_memory_ = engine_.make<Relaxation<T>>(kBins * std::size_t{room_});
    for (Relaxation<T>* first = relaxation_memory_.get(); Bin& bin : bins_) {
      bin = {first, first + room_};
      first += room_;
    }
  }

  void empty(Bin& bin) {
    Relaxation<T>* first = bin.end - room_;
    tail_ = records_.apply_all({first, std::exchange(bin.next, first)}, tail_, fault_);
  }

  /// Returns the level that it has queued.
  std::uint32_t share(std::span<const Node> ready, std::uint32_t level) {
    const auto outcome =
        (shared_ ? *shared_ : shared_.emplace(threads_, records_)).run(ready, level, tail_);
    tail_ = outcome.tail;
    unqueued_ += outcome.visited;
    fault_ |= outcome.has_fault;
    return outcome.level;
  }

  static constexpr std::uint32_t kMaxParts = 16;

  Engine& engine_;
  Threads& threads_;
  Array<Record<T>> record_memory_;
  Array<Node> queue_;
  const Records<T> records_;
  const Adjacency& graph_ = records_.graph;
  const bool is_shared_ = threads_.count() > 1 && graph_.edges >= kMinSharedEdges;
  const std::uint32_t parts_ = is_shared_ ? std::min(threads_.count(), kMaxParts) : 1;
  /// The relaxations that a bin holds. The excess spreads the bins over the cache's sets.
  const std::uint32_t room_ = std::min(graph_.edges / kBins, 2048U) + 20;
  const std::uint64_t bins_per_node_ = (std::uint64_t{kBins} << 32) / (graph_.nodes + 1);
  Array<Relaxation<T>> relaxation_memory_;
  std::array<Bin, kBins> bins_;
  std::optional<SharedLevels<T>> shared_;
  Node* tail_ = queue_.get();
  std::uint32_t unqueued_ = 0;
  bool fault_ = false;
};

template <class T>
Traversed traverse_typed(Engine& engine, Threads& threads, const Adjacency& graph,
                         const Operator<T>& op) {
  const NumberingSample sample(graph);
  const bool prefers_threads = threads.count() >= kThreadsToBeatSorted &&
                               graph.edges >= kMinSharedEdges && sample.may_be_wide();
  if ((sample.rising == 0 || sample.falling == 0) && !prefers_threads) {
    const bool packs = op.via == nullptr || sample.may_be_wide();
    const auto packed = engine.make<typename PackedOffers<T>::Offer>(packs ? graph.nodes : 0);
    const auto traverse = [&]<class Offers>(const Offers& offers) {
      const auto run =
          sample.falling == 0 ? InOrder<false, T, Offers>::run : InOrder<true, T, Offers>::run;
      return run(threads, graph, op, offers, sample.is_mostly_links());
    };
    if (const auto result =
            packs ? traverse(PackedOffers<T>{packed.get()}) : traverse(OffersInPlace<T>{op}))
      return *result;
  }
  return KahnTraversal(engine, threads, graph, op).run();
}

}  // namespace

Traversed CpuEngine::traverse(const Csr& csr, const AnyOperator& op) {
  return std::visit(
      [&](const auto& typed) { return traverse_typed(*this, threads_, csr.graph, typed); }, op);
}

}  // namespace warpcomb::dag
