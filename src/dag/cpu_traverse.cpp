// Kahn's algorithm, arranged so that its cache misses are few and overlap. A batch of ready nodes
// first lists its edges' offers, and a flat loop then applies them. A node gets its record when it
// is first offered something, so the records in use lie together however the nodes are numbered.
#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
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
    constexpr std::uint32_t kPollEvery = 1 << 16;
    begin();
    std::uint32_t level = 0;
    for (std::uint32_t head = 0, near = 0, far = 0; head < tail_; ++level) {
      sort({queue_ + head, queue_ + tail_});
      is_narrow_ = tail_ - head < 4 * kAhead;
      for (const std::uint32_t end = tail_; head < end; ++head) {
        if (head % kPollEvery == 0) threads.poll();
        for (; far < std::min(head + 2 * kAhead, tail_); ++far) ask_for_node(queue_[far]);
        for (; near < std::min(head + kAhead, tail_); ++near) ask_for_edges(queue_[near]);
        list_offers(queue_[head], level);
      }
      apply_offers();
    }
    if (tail_ != graph_.nodes) return {level, true, fault_};
    for (Node v = 0; v < graph_.nodes; ++v) {
      __builtin_prefetch(&records_[places_[std::min(v + 4 * kAhead, graph_.nodes - 1)]]);
      const Record record = records_[places_[v]];
      op_.values[v] = record.value;
      op_.levels[v] = record.waiting;
      if (op_.via != nullptr) op_.via[v] = record.via;
    }
    return {level, false, fault_};
  }

 private:
  static constexpr std::uint32_t kAhead = 6;
  static constexpr std::uint32_t kMostOffers = 512;
  /// Until a node has a record, its place holds this and its number of incoming edges.
  static constexpr std::uint32_t kNew = 1U << 31;

  struct Record {
    T value;
    std::uint32_t waiting;  ///< Edges yet to arrive; afterwards, the level.
    Node via;
  };

  struct Offer {
    T value;
    Node source;
    Node target;
  };

  /// Roughly, so that the edges are read in the order of their addresses.
  void sort(std::span<Node> frontier) {
    constexpr unsigned kBits = 11;
    if (frontier.size() < 1 << kBits) return;
    const unsigned shift = static_cast<unsigned>(std::bit_width(graph_.nodes >> kBits));
    std::array<std::uint32_t, (1 << kBits) + 1> next{};
    for (const Node v : frontier) ++next[(v >> shift) + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    unsorted_.assign(frontier.begin(), frontier.end());
    for (const Node v : unsorted_) frontier[next[v >> shift]++] = v;
  }

  void begin() {
    std::uint32_t* places = places_;
    std::fill_n(places, graph_.nodes, kNew);
    const std::span ends(graph_.ends, graph_.edges);
    for (std::size_t slot = 0; slot < ends.size(); ++slot) {
      __builtin_prefetch(&places[ends[std::min(slot + 8 * kAhead, ends.size() - 1)]]);
      ++places[ends[slot]];
    }
    std::fill_n(records_, graph_.nodes, Record{op_.initial(graph_.nodes, false), 0, kNone});
    for (Node v = 0; v < graph_.nodes; ++v) {
      const std::uint32_t degree = places[v] - kNew;
      if (degree != 0 && v != op_.origin) continue;
      if (degree == 0) queue_[tail_++] = v;
      records_[places[v] = placed_++] = {op_.initial(v, degree == 0), degree, kNone};
    }
  }

  // GCC drops a call to a function that only prefetches.
  [[gnu::always_inline]] void ask_for_node(Node u) const {
    __builtin_prefetch(graph_.offsets + u);
    if (op_.node_weights != nullptr) __builtin_prefetch(op_.node_weights + u);
  }

  [[gnu::always_inline]] void ask_for_edges(Node u) const {
    const std::uint32_t begin = graph_.offsets[u];
    const std::uint32_t last = std::max(graph_.offsets[u + 1], begin + 1) - 1;
    __builtin_prefetch(graph_.ends + begin);
    __builtin_prefetch(graph_.ends + last);
    if (op_.edge_weights == nullptr) return;
    for (const std::uint32_t slot : {begin, (begin + last) / 2, last})
      __builtin_prefetch(op_.edge_weights + slot);
  }

  void list_offers(Node u, std::uint32_t level) {
    Record& record = records_[places_[u]];
    record.waiting = level;
    bool fault = false;
    const T finish = op_.pass(record.value, op_.node_weights, u, fault);
    const T* weights = op_.edge_weights;
    const Node* ends = graph_.ends;
    const std::uint32_t* places = places_;
    for (std::uint32_t slot = graph_.offsets[u], end = graph_.offsets[u + 1]; slot < end;) {
      if (listed_ == offers_.size()) apply_offers();
      Offer* offer = &offers_[listed_];
      const std::uint32_t stop = std::min(end, slot + kMostOffers - listed_);
      listed_ += stop - slot;
      // In a narrow graph nothing else is there to do while these arrive.
      for (std::uint32_t i = slot; i < stop && is_narrow_; ++i) ask_for_node(ends[i]);
      for (; slot < stop; ++slot) {
        __builtin_prefetch(&places[ends[slot]]);
        *offer++ = {op_.pass(finish, weights, slot, fault), u, ends[slot]};
      }
    }
    fault_ |= fault;
  }

  /// Whether an offer is a node's first, its best or its last is as good as random: hence masks in
  /// place of branches.
  void apply_offers() {
    const std::span offers = std::span(offers_).first(listed_);
    std::array<std::uint32_t, kMostOffers> own_places;
    std::uint32_t* places = places_;
    Record* records = records_;
    std::uint32_t placed = placed_;
    for (std::size_t i = 0; i < offers.size(); ++i) {
      const std::uint32_t former = places[offers[i].target];
      const std::uint32_t is_new = -(former / kNew);
      const std::uint32_t place = (placed & is_new) | (former & ~is_new);
      places[offers[i].target] = own_places[i] = place;
      records[place].waiting += (former - kNew) & is_new;
      placed -= is_new;
    }
    bool fault = false;
    std::uint32_t tail = tail_;
    Node* queue = queue_;
    for (std::size_t i = 0; i < offers.size(); ++i) {
      const Offer offer = offers[i];
      Record& record = records[own_places[i]];
      const T former = record.value;
      const Node beaten = -Node{offer.value > former};
      const Node behind = -Node{offer.value < former};
      record.via = std::min(record.via | beaten, offer.source | behind);
      record.value = op_.join(former, offer.value, fault);
      queue[tail] = offer.target;
      tail += --record.waiting == 0 ? 1 : 0;
    }
    placed_ = placed;
    tail_ = tail;
    listed_ = 0;
    fault_ |= fault;
  }

  const Adjacency graph_;
  const Operator<T> op_;
  Array<Record> record_memory_;
  Array<Node> queue_memory_;
  Record* records_ = record_memory_.get();
  Node* queue_ = queue_memory_.get();
  std::uint32_t* places_ =
      op_.levels;  // Of each node's record. The levels replace them at the end.
  std::array<Offer, kMostOffers> offers_{};
  std::uint32_t listed_ = 0;
  std::uint32_t placed_ = 0;
  std::uint32_t tail_ = 0;
  bool is_narrow_ = false;
  bool fault_ = false;
  std::vector<Node> unsorted_;
};

}  // namespace

Traversed CpuEngine::traverse(const Side& side, const AnyOperator& op) {
  return std::visit(
      [&](const auto& typed) { return Traversal(*this, side.graph, typed).run(threads_); }, op);
}

}  // namespace warpcomb::dag
