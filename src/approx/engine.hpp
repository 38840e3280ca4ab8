// What a device supplies to the search: the filter, and the letters that its windows need. The
// host does the rest, unless a GPU finishes the hits itself, by the same rules.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "approx/common/aligned.hpp"
#include "approx/hits/excerpts.hpp"
#include "approx/hits/selection.hpp"
#include "approx/plan/plan.hpp"
#include "core/memory/workspace.hpp"

namespace warpcomb::approx {

struct Assignment;
struct BarcodeSet;
struct Probes;
struct SiteFilter;

// A GPU finishes the hits of queries that fit one word, within these limits.
inline constexpr std::uint32_t kMaxFinishedEdits = 15;
inline constexpr unsigned kFinishedQueryBits = 20;
inline constexpr unsigned kFinishedPositionBits = 36;

/// Lets a GPU verify, select and align the hits of a step, where that is quicker.
struct Finisher {
  Minima* minima = nullptr;  ///< Null under Report::all.
  std::uint64_t origin = 0;  ///< The batch's position in the whole text.
  AlignedSink sink;
  bool has_delivered = false;  ///< For the sink to set.
  double load = 0;             ///< The share of a step's capacity that the GPU needed.
};

/// Where a GPU's sites go: to the sink, unless there are counts.
struct SiteOutput {
  AlignedSink sink{};
  /// In host memory: for each pattern in turn, its sites with each number of edits. They grow.
  std::span<std::uint64_t> counts{};
};

class Engine : public Workspace {
 public:
  [[nodiscard]] Processor processor() const {
    return device() == Bytes::kHost ? Processor::cpu : Processor::gpu;
  }

  /// Fills the empty `windows` with what the plan's filters leave of `ends`. False if there are too
  /// many.
  virtual bool filter(const Queries& queries, const Bounds& bounds, const Plan& plan,
                      const Batch& batch, Range ends, std::vector<Window>& windows) = 0;
};

class CudaEngine : public Engine {
 public:
  /// Copies the stretches of a text in the GPU's memory to the host, until the next such call.
  virtual const std::uint8_t* gather(Bytes letters,
                                     std::span<const Excerpts::Stretch> stretches) = 0;

  /// Lets filter() deliver the hits, in which case it leaves no windows. Its bounds must be the
  /// queries' own.
  virtual void finish_with(Finisher& finisher) = 0;

  /// Delivers the sites that start in `starts`, and returns the number of candidates. Returns
  /// nothing if there are too many, which there never are for one start.
  virtual std::optional<std::size_t> find_sites(const Probes& probes, const SiteFilter& filter,
                                                const Batch& batch, Range starts,
                                                const SiteOutput& output) = 0;

  /// Each record is a read. `to` is in host memory.
  virtual void assign_barcodes(const BarcodeSet& barcodes, const Batch& reads, Assignment* to) = 0;
};

std::unique_ptr<Engine> cpu_engine(Context::State& context, Threads& threads);
std::unique_ptr<CudaEngine> cuda_engine(Context::State& context, int device);

/// The stripes that the CPU's bit-sliced filter searches at once; 0 on a processor without vectors.
std::size_t sliced_lanes();

}  // namespace warpcomb::approx
