// Threads find where words start, a task each; the caller's thread then lists the matches.
#include <algorithm>

#include "match/engines.hpp"
#include "match/walk.hpp"

namespace warpcomb::match {
namespace {

constexpr std::uint64_t kTaskBytes = std::uint64_t{1} << 18;
constexpr std::uint64_t kBlockBytes = std::uint64_t{1} << 16;
constexpr std::uint64_t kMostBytesAtOnce = std::uint64_t{1} << 23;  // Each may be a Start.
constexpr std::uint64_t kWindowOverheadSteps = 12;

struct Task {
  Task(const Dictionary::State& dictionary, std::span<const std::uint8_t> text)
      : walker(*dictionary.automaton, dictionary.longest, text) {}

  Walker walker;
  std::vector<std::uint64_t> windows;
  std::vector<Start> starts;
  std::uint64_t filtered = 0;
};

// A block whose windows would take more steps than its length is walked whole. So the filter
// never costs more than a constant factor, whatever the text.
void find_starts(const Dictionary::State& dictionary, std::span<const std::uint8_t> text,
                 Range range, Task& task) {
  task.starts.clear();
  std::uint64_t at = range.begin;
  if (const Filter* filter = dictionary.filter.get()) {
    const std::uint64_t quantum = filter->quantum();
    const std::uint64_t safe_end =
        std::min(range.end, minus_or_zero(text.size(), Filter::kOverread));
    while (at + quantum <= safe_end) {
      const std::uint64_t size =
          std::min(std::max(kBlockBytes, 4 * dictionary.longest), safe_end - at) / quantum *
          quantum;
      const std::size_t limit =
          size / (filter->width() + dictionary.longest + kWindowOverheadSteps);
      if (task.windows.size() < limit + Filter::kOverwrite)
        task.windows.resize(limit + Filter::kOverwrite);
      const std::size_t count =
          filter->find(text.data(), {at, at + size}, task.windows.data(), limit);
      if (count > limit) break;
      task.walker.walk_windows(std::span(task.windows).first(count), filter->width(), task.starts);
      at += size;
      task.filtered += size;
    }
  }
  task.walker.walk({at, range.end}, task.starts);
}

void list_matches(const WordTables& words, const Batch& batch, std::span<const Start> starts,
                  Outlet& outlet) {
  if (starts.empty()) return;
  std::size_t record = batch.record_at(starts[0].position + 1);
  for (std::size_t i = 0; i < starts.size(); ++i) {
    constexpr std::size_t kAhead = 8;
    if (i + 2 * kAhead < starts.size()) {
      __builtin_prefetch(&words.entries[starts[i + 2 * kAhead].word]);
      __builtin_prefetch(words.inner + words.entries[starts[i + kAhead].word].first_inner);
    }
    const Start& start = starts[i];
    while (batch.offsets[record + 1] <= start.position) ++record;
    const std::uint64_t number = batch.first_record + record;
    const std::uint64_t within = batch.within_record(record, start.position);
    if (outlet.covers(number, within)) continue;
    const Site site{batch.letters.data + start.position, batch.offsets[record + 1] - start.position,
                    within == 0};
    words.list(start.word, site,
               [&](Word word) { outlet.add({number, within, word.length, word.pattern}); });
  }
}

}  // namespace

bool match_on_cpu(Threads& threads, const Dictionary::State& dictionary, const Batch& batch,
                  Range starts, Outlet& outlet) {
  const std::span text(batch.letters.data, batch.letters.size);
  const WordTables words = dictionary.words->tables(kInPlace);
  const std::uint64_t quantum = dictionary.filter ? dictionary.filter->quantum() : 1;
  const std::uint64_t task_bytes = round_up(std::max(kTaskBytes, 8 * dictionary.longest), quantum);
  const std::uint64_t wanted = threads.count() == 1 ? 1 : 4 * threads.count();
  const std::uint64_t at_once = std::min(
      {wanted, ceil_div(kMostBytesAtOnce, task_bytes), ceil_div(starts.size(), task_bytes)});
  std::vector<Task> tasks(at_once, Task(dictionary, text));
  for (std::uint64_t at = starts.begin; at < starts.end; at += at_once * task_bytes) {
    const std::size_t count = std::min(at_once, ceil_div(starts.end - at, task_bytes));
    threads.parallel_for(count, [&](std::size_t i) {
      const std::uint64_t begin = at + i * task_bytes;
      find_starts(dictionary, text, {begin, std::min(starts.end, begin + task_bytes)}, tasks[i]);
    });
    for (const Task& task : std::span(tasks).first(count))
      list_matches(words, batch, task.starts, outlet);
  }
  std::uint64_t filtered = 0;
  for (const Task& task : tasks) filtered += task.filtered;
  return filtered > starts.size() / 2;
}

}  // namespace warpcomb::match
