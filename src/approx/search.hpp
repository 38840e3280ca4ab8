// The outer loop: steps through a text, finding, selecting and delivering its hits.
#pragma once

#include <memory>
#include <optional>

#include "approx/finder.hpp"
#include "approx/hits/best_ends.hpp"
#include "approx/hits/selection.hpp"

namespace warpcomb::approx {

struct Searcher::State {
  State(std::span<const std::string> patterns, const Options& options)
      : queries(patterns, options), plans(queries, queries.bounds) {}

  Queries queries;
  Plans plans;
};

/// One search of one text, which arrives as consecutive batches.
class Search {
 public:
  /// `runs`, if there is one, takes the place of `sink` wherever many hits are ready at once.
  Search(Context::State& context, const Searcher::State& searcher, HitSink sink, HitRunSink runs);

  /// `origin` is the position of the batch's first letter in the whole text.
  void scan(const Batch& batch, std::uint64_t origin, Speller speller);
  void finish();

  /// Whether the latest step ran on the GPU.
  [[nodiscard]] bool on_gpu() const { return finder_.on_gpu(); }

 private:
  [[nodiscard]] std::vector<std::size_t> cut_by_records(const Batch& batch) const;
  void scan_by_records(Run& run, const Batch& batch, std::span<const std::size_t> cuts,
                       std::uint64_t origin);
  void scan_by_steps(Run& run, const Batch& batch, std::uint64_t origin);
  bool take_step(Run& run, const Batch& batch, Step& step, std::uint64_t origin);
  void deliver_aligned(const Batch& batch, Range ends, const AlignedRun& run);
  void pass_ordered(const Batch& batch, std::span<const Hit> hits);
  void take_single_end(Run& run, const Batch& batch, Step& step, std::uint64_t origin);
  void release_settled(const Batch& batch, std::uint64_t origin);
  void probe(Run& run, const Batch& batch, std::uint32_t letters_per_edit);

  Context::State& context_;
  const Queries& queries_;
  const Plans& plans_;
  bool gpu_may_finish_;
  HitRunSink runs_;
  HitSink ordered_sink_;  // The caller's.
  HitSink sink_;          // The same, or order_ before it.
  Speller speller_;       // Of the batch being scanned.
  std::unique_ptr<HitOrder> order_;
  std::unique_ptr<Minima> minima_;  // These three, and order_, exist if the report needs them.
  std::unique_ptr<Leaders> leaders_;
  std::unique_ptr<BestEnds> held_;
  std::vector<Hit> aligned_;  // The latest run from a GPU.
  Stepper stepper_;
  EndFinder finder_;
};

}  // namespace warpcomb::approx
