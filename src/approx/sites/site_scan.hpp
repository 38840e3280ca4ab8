// One search for sites: a filter names candidates, step by step, and the threads align them.
// Where the patterns share their flanks, a GPU can do it all.
#pragma once

#include "approx/finder.hpp"
#include "approx/sites/flank_first.hpp"
#include "approx/sites/site_sweep.hpp"
#include "core/text/batch_stream.hpp"

namespace warpcomb::approx {

class SiteScan {
 public:
  /// A site's positions count from the start of the batch, and its record from the batch's first.
  using Take = std::function<void(Site& site)>;

  SiteScan(Context::State& context, std::span<const SitePattern> patterns,
           const SiteOptions& options);

  /// What batches must share, if results start at a site and are `longest` letters or a site long.
  [[nodiscard]] std::size_t overlap(std::uint64_t longest = 0) const;
  /// The starts of the results that are this batch's to report, given that overlap.
  [[nodiscard]] Range own_starts(const Batch& batch, std::size_t overlap) const;

  /// Passes on the batch's sites in order. Returns whether the GPU searched it.
  bool scan(const Batch& batch, std::uint64_t origin, const Take& take);
  /// The same, but it only adds the batch's own sites to `counts`, as SiteOutput has them.
  bool count(const Batch& batch, std::uint64_t origin, std::span<std::uint64_t> counts);

 private:
  struct Found {
    Site site;
    std::uint64_t anchor;
  };

  void scan_in_steps(Run& run, const Batch& batch, const Take& take);
  bool dispatch(const Batch& batch, std::uint64_t origin, const Take& take,
                const std::function<void(CudaEngine&)>& on_gpu);
  void scan_on_gpu(CudaEngine& engine, const Batch& batch, Range starts, const SiteOutput& output);
  bool step_by_flanks(const Batch& batch, Range anchors, std::vector<Found>& found);
  bool step_by_ends(Run& run, const Batch& batch, Range& ends, std::vector<Found>& found);
  bool step_everywhere(const Batch& batch, Range anchors, std::vector<Found>& found);
  void align(const Batch& batch, std::span<const Candidate> candidates,
             std::vector<Found>& found) const;
  static void release(std::vector<Found>& found, std::uint64_t before, const Take& take);

  Context::State& context_;
  Probes probes_;
  std::uint64_t margin_;  // The letters on either side of a site that can decide on it.
  bool suits_gpu_;
  std::optional<SiteFilter> filter_;  // Made on the GPU's first use.
  std::vector<Site> aligned_;         // Its latest run.
  bool has_delivered_ = false;        // Any of this batch's sites, from the GPU.
  std::optional<FlankFirst> flank_first_;
  std::unique_ptr<Queries> queries_;  // These two serve if there is none of that.
  std::unique_ptr<Plans> plans_;
  EndFinder finder_;
  std::uint64_t longest_step_ = UINT64_MAX / 2;
  double timed_letters_ = 0;  // In step_by_flanks, with the seconds of all its threads.
  double timed_seconds_ = 0;
};

/// As stream_sites, but it adds to `counts`, as SiteOutput has them.
std::unique_ptr<RecordStream> count_sites(Context& context, std::span<const SitePattern> patterns,
                                          const SiteOptions& options,
                                          std::span<std::uint64_t> counts);

/// The part of a stream that gathers letters into batches.
class BatchedStream : public RecordStream {
 public:
  void begin_record(std::string_view label) override { batches_->begin_record(label); }
  void append(std::string_view letters) override { batches_->append(letters); }
  void finish() override { batches_->finish(); }

 protected:
  std::unique_ptr<BatchStream> batches_;
};

}  // namespace warpcomb::approx
