// Wide levels of Kahn's algorithm on all threads, without atomics.
//
// Each node belongs to one bin. A bin's task applies the relaxations that all threads have posted
// to it, and at once posts those of its nodes that are now ready, for the next level. So a level
// has one barrier, and a record is only ever touched by its bin's task.
#pragma once

#include <bit>
#include <utility>
#include <vector>

#include "dag/cpu/records.hpp"

namespace warpcomb::dag {

template <class T>
class SharedLevels {
 public:
  SharedLevels(Threads& threads, const Records<T>& records)
      : threads_(threads),
        records_(records),
        bins_(std::clamp(std::bit_ceil(2 * threads.count()), 16U, 128U)),
        workers_(threads.count()) {
    for (Worker& worker : workers_) worker.posts.resize(2 * std::size_t{bins_});
  }

  struct Outcome {
    Node* tail;
    std::uint32_t level;    ///< That of the nodes that it has queued.
    std::uint32_t visited;  ///< The nodes that it took through a level without queueing them.
    bool has_fault;
  };

  /// Goes on from a level whose nodes are `ready` until one is narrow, and queues that at `tail`.
  Outcome run(std::span<const Node> ready, std::uint32_t level, Node* tail) {
    threads_.parallel_for_with_worker(bins_, [&](std::size_t i, unsigned worker) {
      const auto edge = [&](std::size_t part) {
        return ready.begin() + static_cast<std::ptrdiff_t>(ready.size() * part / bins_);
      };
      post(workers_[worker], {edge(i), edge(i + 1)}, level);
    });
    for (++level; pending(level) >= kMinSharedRelaxations; ++level) {
      threads_.parallel_for_with_worker(bins_, [&](std::size_t bin, unsigned number) {
        Worker& worker = workers_[number];
        worker.ready.resize(std::max(worker.ready.size(), pending(level, bin) + 1));
        const std::span own(worker.ready.data(),
                            collect(level, bin, worker.ready.data(), worker.has_fault));
        worker.visited += own.size();
        post(worker, own, level);
      });
    }
    Outcome outcome{tail, level, 0, false};
    for (std::size_t bin = 0; bin < bins_; ++bin)
      outcome.tail = collect(level, bin, outcome.tail, outcome.has_fault);
    for (Worker& worker : workers_) {
      outcome.visited += static_cast<std::uint32_t>(std::exchange(worker.visited, 0));
      outcome.has_fault |= worker.has_fault;
    }
    return outcome;
  }

 private:
  /// Runs of so many nodes go to the bins in turn, so that a level of near numbers is shared too.
  static constexpr std::uint32_t kRun = 128;

  struct alignas(64) Worker {
    /// For each bin, at even levels and then at odd ones.
    std::vector<std::vector<Relaxation<T>>> posts;
    std::vector<Node> ready;
    std::size_t visited = 0;
    bool has_fault = false;
  };

  [[nodiscard]] std::size_t box(std::uint32_t level, std::size_t bin) const {
    return level % 2 * bins_ + bin;
  }

  [[nodiscard]] std::size_t pending(std::uint32_t level, std::size_t bin) const {
    std::size_t count = 0;
    for (const Worker& worker : workers_) count += worker.posts[box(level, bin)].size();
    return count;
  }
  /// It stops counting once they are enough to share.
  [[nodiscard]] std::size_t pending(std::uint32_t level) const {
    std::size_t count = 0;
    for (std::size_t bin = 0; bin < bins_ && count < kMinSharedRelaxations; ++bin)
      count += pending(level, bin);
    return count;
  }

  Node* collect(std::uint32_t level, std::size_t bin, Node* ready, bool& fault) {
    for (const Worker& worker : workers_) {
      const std::span own(worker.posts[box(level, bin)]);
      for (const Relaxation<T>& early : own.first(std::min<std::size_t>(own.size(), 32)))
        __builtin_prefetch(&records_.all[early.target]);
      ready = records_.apply_all(own, ready, fault);
    }
    for (Worker& worker : workers_) worker.posts[box(level, bin)].clear();
    return ready;
  }

  void post(Worker& worker, std::span<const Node> ready, std::uint32_t level) const {
    std::vector<Relaxation<T>>* boxes = &worker.posts[box(level + 1, 0)];
    const std::uint32_t mask = bins_ - 1;
    const Records<T> records = records_;
    bool fault = false;
    records.for_each(ready, [&](Node u) {
      records.list(u, level, fault, [&](const Relaxation<T>& own) {
        boxes[own.target / kRun & mask].push_back(own);
      });
    });
    worker.has_fault |= fault;
  }

  Threads& threads_;
  Records<T> records_;
  std::uint32_t bins_;
  std::vector<Worker> workers_;
};

}  // namespace warpcomb::dag
