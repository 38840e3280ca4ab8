// The outer loop: steps through a text, finding, selecting, aligning and delivering its hits.
#pragma once

#include <memory>
#include <optional>

#include "approx/find_ends.hpp"
#include "approx/selection.hpp"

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
  Search(Context::State& context, const Searcher::State& searcher, HitSink sink);

  /// `origin` is the position of the batch's first letter in the whole text.
  void scan(const Batch& batch, std::uint64_t origin);
  void finish();

  /// Whether the latest step ran on the GPU.
  [[nodiscard]] bool on_gpu() const { return on_gpu_; }

 private:
  struct Step {
    Range range;
    const Plans* plans;
  };

  Step next_step(const Batch& batch, std::uint64_t begin, std::uint64_t origin);
  const Plans& plans_within(Bounds bounds);
  void probe(const Batch& batch, std::uint32_t letters_per_edit);
  Gpu* choose_gpu(const Batch& batch, const Step& step);
  std::optional<FoundEnds> run(const Batch& batch, Step& step);
  [[nodiscard]] std::string describe(const Plan& plan, const Gpu* gpu, std::uint64_t letters) const;
  void deliver(const Batch& batch, FoundEnds& found);

  Context::State& context_;
  const Queries& queries_;
  const Plans& given_plans_;
  std::unique_ptr<Plans> lowered_plans_;
  HitSink sink_;
  std::unique_ptr<Minima> minima_;  // These three exist if the report needs them.
  std::unique_ptr<Leaders> leaders_;
  std::unique_ptr<HeldHits> held_;
  std::uint64_t longest_step_ = UINT64_MAX / 2;
  double slowest_step_ = 0;  // RunInfo names its engine.
  bool on_gpu_ = false;
};

}  // namespace warpcomb::approx
