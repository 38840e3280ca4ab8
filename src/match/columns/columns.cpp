// Each thread takes a run of rows through a search of its own. Where the answer is strings, a
// second pass writes them straight to their places, once all the sizes are known.
#include "warpcomb/match/columns.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/memory/large_pages.hpp"
#include "core/memory/limits.hpp"
#include "core/worker_contexts.hpp"
#include "match/columns/chunk.hpp"
#include "match/redaction.hpp"
#include "match/stretches.hpp"
#include "match/tuning.hpp"

namespace warpcomb::match {
namespace {

struct Rows {
  [[nodiscard]] std::string_view operator[](std::size_t i) const {
    return (*chunk)[range.begin + i];
  }
  [[nodiscard]] std::uint64_t first() const { return chunk->first_row + range.begin; }

  const Column::Chunk* chunk;
  Range range;
};

class ColumnSearch {
 public:
  ColumnSearch(Context& context, const Dictionary& dictionary, const Column& column)
      : context_(context),
        dictionary_(dictionary),
        on_gpu_(context.state().device().kind == Device::Kind::cuda) {
    for (const Column::Chunk& chunk : column.chunks()) {
      for (std::size_t first = 0; first < chunk.size; first = tasks.back().range.end)
        tasks.push_back(
            {&chunk, {first, chunk.row_after(first, on_gpu_ ? kHostPiece : kTaskBytes)}});
    }
  }

  /// Calls take(task, match) for each match, whose record counts from its task's first row.
  template <class Take>
  void run(const Take& take) {
    Run run(context_.state(), 0);
    const bool is_shared = !on_gpu_ && tasks.size() > 1;
    WorkerContexts workers(context_);
    std::vector<Column::Chunk::Scratch> scratch(context_.threads());
    const auto search = [&](std::size_t task, unsigned worker) {
      const Rows& rows = tasks[task];
      dictionary_.search(
          is_shared ? workers[worker] : context_, rows.chunk->text(rows.range, scratch[worker]),
          [&](std::span<const Match> matches) {
            for (const Match& match : matches) {
              if (!rows.chunk->may_have_nulls || rows[match.record].data() != nullptr)
                take(task, match);
            }
          });
    };
    if (is_shared) {
      threads().parallel_for_with_worker(tasks.size(), search);
      run.set_engine(workers.engine());
    }
    for (std::size_t task = 0; !is_shared && task < tasks.size(); ++task) search(task, 0);
  }

  std::vector<std::vector<Match>> list() {
    std::vector<std::vector<Match>> found(tasks.size());
    run([&found](std::size_t task, const Match& match) { found[task].push_back(match); });
    return found;
  }

  /// Where each task's share begins, and the last ends.
  template <class Measure>
  std::vector<std::uint64_t> places(const Measure& measure) {
    std::vector<std::uint64_t> sums(tasks.size() + 1);
    threads().parallel_for(tasks.size(), [&](std::size_t task) { sums[task + 1] = measure(task); });
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
    return sums;
  }

  Threads& threads() { return context_.state().threads; }

  std::vector<Rows> tasks;

 private:
  Context& context_;
  const Dictionary& dictionary_;
  bool on_gpu_;
};

Strings make_strings(std::uint64_t count, std::uint64_t bytes) {
  check_fits(static_cast<double>(bytes + 8 * count), Bytes::kHost, "the result");
  Strings strings{{}, {LargePageAllocator<char>().allocate(bytes + 1), [bytes](char* memory) {
                         LargePageAllocator<char>().deallocate(memory, bytes + 1);
                       }}};
  resize_large(strings.offsets, count + 1);
  return strings;
}

}  // namespace

std::vector<Match> search(Context& context, const Dictionary& dictionary, const Column& column,
                          Unit unit) {
  ColumnSearch search(context, dictionary, column);
  std::vector<std::vector<Match>> found = search.list();
  const auto places = search.places([&](std::size_t task) { return found[task].size(); });
  std::vector<Match> all;
  resize_large(all, places.back());
  search.threads().parallel_for(found.size(), [&](std::size_t task) {
    const Rows& rows = search.tasks[task];
    const std::span own(all.data() + places[task], found[task].size());
    std::ranges::copy(std::exchange(found[task], {}), own.begin());
    for (auto first = own.begin(), stop = first; unit == Unit::characters && first != own.end();
         first = stop) {
      stop = std::find_if(first, own.end(),
                          [&](const Match& match) { return match.record != first->record; });
      count_in_characters(rows[first->record], {first, stop});
    }
    for (Match& match : own) match.record += rows.first();
  });
  return all;
}

std::vector<std::uint8_t> contains(Context& context, const Dictionary& dictionary,
                                   const Column& column) {
  ColumnSearch search(context, dictionary, column);
  std::vector<std::uint8_t> found(column.size());
  search.run([&](std::size_t task, const Match& match) {
    found[search.tasks[task].first() + match.record] = 1;
  });
  return found;
}

StringLists extract(Context& context, const Dictionary& dictionary, const Column& column) {
  ColumnSearch search(context, dictionary, column);
  const std::vector<std::vector<Match>> found = search.list();
  const auto firsts = search.places([&](std::size_t task) { return found[task].size(); });
  const auto bytes = search.places([&](std::size_t task) {
    return std::transform_reduce(found[task].begin(), found[task].end(), std::uint64_t{0},
                                 std::plus(),
                                 [](const Match& match) { return std::uint64_t{match.length}; });
  });
  StringLists lists{std::vector<std::int64_t>(column.size() + 1),
                    make_strings(firsts.back(), bytes.back())};
  search.threads().parallel_for(found.size(), [&](std::size_t task) {
    const Rows& rows = search.tasks[task];
    std::uint64_t count = firsts[task];
    std::uint64_t size = bytes[task];
    auto match = found[task].begin();
    for (std::size_t row = 0; row < rows.range.size(); ++row) {
      for (; match != found[task].end() && match->record == row; ++match) {
        size += rows[row].copy(lists.strings.bytes.get() + size, match->length, match->start);
        lists.strings.offsets[++count] = static_cast<std::int64_t>(size);
      }
      lists.firsts[rows.first() + row + 1] = static_cast<std::int64_t>(count);
    }
  });
  return lists;
}

Strings replace(Context& context, const Dictionary& dictionary, const Column& column,
                std::span<const std::string> replacements) {
  const Redaction redaction(dictionary, replacements);
  ColumnSearch search(context, redaction.dictionary, column);
  std::vector<std::vector<Stretch>> found(search.tasks.size());
  search.run(
      [&found](std::size_t task, const Match& match) { add_to_stretches(found[task], match); });
  const auto bytes = search.places([&](std::size_t task) {
    const Rows& rows = search.tasks[task];
    std::uint64_t size = 0;
    for (std::size_t row = 0; row < rows.range.size(); ++row) size += rows[row].size();
    for (const Stretch& stretch : found[task])
      size += redaction.replacement(stretch.pattern).size() - (stretch.end - stretch.start);
    return size;
  });
  Strings strings = make_strings(column.size(), bytes.back());
  search.threads().parallel_for(found.size(), [&](std::size_t task) {
    const Rows& rows = search.tasks[task];
    char* to = strings.bytes.get() + bytes[task];
    auto stretch = found[task].begin();
    for (std::size_t row = 0; row < rows.range.size(); ++row) {
      const std::string_view text = rows[row];
      std::size_t done = 0;
      for (; stretch != found[task].end() && stretch->record == row; done = stretch++->end) {
        to += text.copy(to, stretch->start - done, done);
        to += redaction.replacement(stretch->pattern).copy(to, SIZE_MAX);
      }
      to += text.copy(to, SIZE_MAX, done);
      strings.offsets[rows.first() + row + 1] = to - strings.bytes.get();
    }
  });
  return strings;
}

}  // namespace warpcomb::match
