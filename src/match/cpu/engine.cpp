// The CPU's engine: shares a range among the threads, and delivers their matches in order.
#include "match/engine.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "match/cpu/listing.hpp"
#include "match/cpu/starts.hpp"
#include "match/tuning.hpp"

namespace warpcomb::match {
namespace {

/// Threads find and list the matches, a task each, in rounds. The caller's thread delivers one
/// round's while the others work on the next.
class CpuEngine final : public OnHost<Engine> {
 public:
  CpuEngine(Context::State& context, const Dictionary::State& dictionary)
      : OnHost(context), threads_(context.threads), dictionary_(dictionary) {}

  void match(const Batch& batch, Range starts, LeftmostSelector& selector) override;

  [[nodiscard]] std::string describe() const override {
    return (has_filtered_ ? dictionary_.prefilter->leader().name() + std::string(" + hashed trie")
                          : dictionary_.automaton->name()) +
           (" on " + std::string(name()));
  }

 private:
  struct alignas(64) Task {
    std::vector<Start> starts;
    std::vector<Match> room;
    Listed listed;
    std::span<const Start> unlisted;
    std::uint64_t walked = 0;
  };

  void run(const Batch& batch, Range range, unsigned worker, bool lists, Task& task);
  std::uint64_t deliver(const Batch& batch, std::span<Task> tasks,
                        LeftmostSelector& selector) const;

  Threads& threads_;
  const Dictionary::State& dictionary_;
  bool has_filtered_ = false;  // Whether the prefilter did most of the latest match().
  std::vector<std::unique_ptr<StartFinder>> finders_;  // For each thread, made on first use.
  std::vector<Task> tasks_;                            // Two rounds.
};

void CpuEngine::match(const Batch& batch, Range starts, LeftmostSelector& selector) {
  const std::uint64_t task_bytes = std::max(kTaskBytes, 8 * dictionary_.longest);
  const std::uint64_t wanted = threads_.count() == 1 ? 1 : 4 * threads_.count();
  const std::uint64_t at_once = std::min(
      {wanted, ceil_div(kMaxBytesAtOnce, task_bytes), ceil_div(starts.size(), task_bytes)});
  finders_.resize(threads_.count());
  tasks_.resize(std::max(tasks_.size(), 2 * at_once));
  const auto caller = std::this_thread::get_id();
  std::uint64_t walked = 0;
  std::span<Task> waiting;
  const auto deliver_waiting = [&] {
    walked += deliver(batch, std::exchange(waiting, {}), selector);
  };
  for (std::uint64_t at = starts.begin, round = 0; at < starts.end; ++round) {
    const std::size_t count = std::min(at_once, ceil_div(starts.end - at, task_bytes));
    const auto tasks = std::span(tasks_).subspan(at_once == 1 ? 0 : round % 2 * at_once, count);
    threads_.parallel_for_with_worker(count, [&](std::size_t i, unsigned worker) {
      if (std::this_thread::get_id() == caller) deliver_waiting();
      const std::uint64_t begin = at + i * task_bytes;
      run(batch, {begin, std::min(starts.end, begin + task_bytes)}, worker, count > 1, tasks[i]);
    });
    deliver_waiting();
    waiting = tasks;
    at += count * task_bytes;
  }
  deliver_waiting();
  has_filtered_ = 2 * walked < starts.size();
}

void CpuEngine::run(const Batch& batch, Range range, unsigned worker, bool lists, Task& task) {
  if (!finders_[worker]) finders_[worker] = std::make_unique<StartFinder>(dictionary_);
  task.starts.clear();
  task.walked = finders_[worker]->find(batch, range, task.starts);
  task.unlisted = task.starts;
  const std::size_t room = std::min(2 * task.starts.size() + 8, lists ? kMaxListed : kListedAtOnce);
  if (task.room.size() < room) task.room.resize(room);
  task.listed = {};
  if (!lists) return;
  const Words& words = *dictionary_.words;
  task.listed = dictionary_.options.kind == Kind::overlapping
                    ? Listed{{}, list_matches(words, batch, task.unlisted, task.room)}
                    : list_leftmost(words, dictionary_.longest, batch, task.unlisted, task.room);
}

std::uint64_t CpuEngine::deliver(const Batch& batch, std::span<Task> tasks,
                                 LeftmostSelector& selector) const {
  std::uint64_t walked = 0;
  for (Task& task : tasks) {
    selector.offer(task.listed.candidates);
    selector.pass(task.listed.chosen);
    deliver_matches(*dictionary_.words, batch, task.unlisted, task.room, selector);
    walked += task.walked;
  }
  return walked;
}

}  // namespace

std::unique_ptr<Engine> cpu_engine(Context::State& context, const Dictionary::State& dictionary) {
  return std::make_unique<CpuEngine>(context, dictionary);
}

std::shared_ptr<const Prefilter> make_prefilter(const Patterns& patterns, Vocabulary& vocabulary) {
  auto prefilter = std::make_shared<const Prefilter>(patterns, vocabulary);
  return prefilter->choice.filters.empty() ? nullptr : prefilter;
}

std::size_t memory_bytes_of(const Prefilter& prefilter) {
  std::size_t bytes = prefilter.trie.memory_bytes();
  for (const auto& filter : prefilter.choice.filters) bytes += filter->memory_bytes();
  return bytes;
}

Estimate estimate_search(const Dictionary::State& dictionary, std::uint64_t bytes) {
  const Speed speed = dictionary.prefilter && dictionary.prefilter->choice.skims ? kFilteredSpeed
                      : seems_dense(dictionary.patterns)                         ? kDenseSpeed
                                                                                 : kCompactSpeed;
  const auto size = static_cast<double>(bytes);
  return {size, size * speed.cpu_seconds_per_byte, size * speed.gpu_seconds_per_byte};
}

}  // namespace warpcomb::match
