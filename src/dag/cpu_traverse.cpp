// Kahn's algorithm, arranged so that its cache misses overlap. A batch of ready nodes first lists
// its edges' offers and asks for their targets; a second, flat loop applies them.
#include <algorithm>
#include <array>
#include <span>

#include "dag/cpu_engine.hpp"

namespace warpcomb::dag {
namespace {

template <class T>
class Traversal {
 public:
  Traversal(Engine& engine, const Adjacency& graph, const Operator<T>& op)
      : graph_(graph),
        op_(op),
        record_memory_(engine.make<Record>(graph.nodes)),
        queue_memory_(engine.make<Node>(graph.nodes + 1)) {}

  Traversed run(Threads& threads) {
    constexpr std::uint32_t kBatch = 32;
    constexpr std::uint32_t kPollEvery = 1 << 16;
    begin();
    std::uint32_t level = 0;
    for (std::uint32_t head = 0; head < tail_; ++level) {
      for (const std::uint32_t end = tail_; head < end;) {
        const std::uint32_t stop = std::min(head + kBatch, end);
        if (head / kPollEvery != stop / kPollEvery) threads.poll();
        for (; asked_ < std::min(stop + kBatch, tail_); ++asked_) ask_for_edges(queue_[asked_]);
        for (; head < stop; ++head) list_offers(queue_[head], level);
        apply_offers();
      }
    }
    for (Node v = 0; v < graph_.nodes; ++v) {
      op_.values[v] = records_[v].value;
      op_.levels[v] = records_[v].waiting;
      if (op_.via != nullptr) op_.via[v] = records_[v].via;
    }
    return {level, tail_ != graph_.nodes, fault_};
  }

 private:
  /// All that is read of a node, in half a cache line.
  struct Record {
    T value;
    T weight;
    std::uint32_t waiting;  ///< Edges yet to arrive; afterwards, the level.
    Node via;
    std::uint32_t begin;
    std::uint32_t end;
  };

  struct Offer {
    T value;
    Node source;
    Node target;
  };

  void begin() {
    // Counted apart from the records, since these take an eighth of the cache.
    std::uint32_t* degrees = op_.levels;
    std::fill_n(degrees, graph_.nodes, 0);
    for (std::uint32_t slot = 0, count = graph_.edges; slot < count; ++slot)
      ++degrees[graph_.ends[slot]];
    for (Node v = 0; v < graph_.nodes; ++v) {
      records_[v] = {op_.initial(v, degrees[v] == 0),
                     op_.node_weights == nullptr ? 0 : op_.node_weights[v],
                     degrees[v],
                     kNone,
                     graph_.offsets[v],
                     graph_.offsets[v + 1]};
      if (degrees[v] == 0) queue_[tail_++] = v;
    }
  }

  void ask_for_edges(Node u) const {
    const Record& record = records_[u];
    for (const std::uint32_t slot : {record.begin, record.end}) {
      __builtin_prefetch(graph_.ends + slot);
      if (op_.edge_weights != nullptr) __builtin_prefetch(op_.edge_weights + slot);
    }
  }

  void list_offers(Node u, std::uint32_t level) {
    Record& record = records_[u];
    record.waiting = level;
    bool fault = false;
    const T finish = op_.pass(record.value, &record.weight, 0, fault);
    const T* weights = op_.edge_weights;
    const Node* ends = graph_.ends;
    const Record* records = records_;
    for (std::uint32_t slot = record.begin; slot < record.end;) {
      if (listed_ == offers_.size()) apply_offers();
      Offer* offer = &offers_[listed_];
      const auto count = std::min<std::uint32_t>(record.end - slot, kMostOffers - listed_);
      listed_ += count;
      for (const std::uint32_t stop = slot + count; slot < stop; ++slot) {
        __builtin_prefetch(&records[ends[slot]]);
        *offer++ = {op_.pass(finish, weights, slot, fault), u, ends[slot]};
      }
    }
    fault_ |= fault;
  }

  /// Which offer wins, and which is a node's last, are as good as random: hence no branches.
  void apply_offers() {
    bool fault = false;
    std::uint32_t tail = tail_;
    Record* records = records_;
    Node* queue = queue_;
    for (const Offer& offer : std::span(offers_).first(listed_)) {
      Record& record = records[offer.target];
      const T former = record.value;
      const Node beaten = -Node{offer.value > former};
      const Node behind = -Node{offer.value < former};
      record.via = std::min(record.via | beaten, offer.source | behind);
      record.value = op_.join(former, offer.value, fault);
      queue[tail] = offer.target;
      tail += --record.waiting == 0 ? 1 : 0;
    }
    tail_ = tail;
    listed_ = 0;
    fault_ |= fault;
  }

  static constexpr std::uint32_t kMostOffers = 512;

  const Adjacency graph_;
  const Operator<T> op_;
  Array<Record> record_memory_;
  Array<Node> queue_memory_;
  Record* records_ = record_memory_.get();
  Node* queue_ = queue_memory_.get();
  std::array<Offer, kMostOffers> offers_{};
  std::uint32_t listed_ = 0;
  std::uint32_t asked_ = 0;
  std::uint32_t tail_ = 0;
  bool fault_ = false;
};

}  // namespace

Traversed CpuEngine::traverse(const Side& side, const AnyOperator& op) {
  return std::visit(
      [&](const auto& typed) { return Traversal(*this, side.graph, typed).run(threads_); }, op);
}

}  // namespace warpcomb::dag
