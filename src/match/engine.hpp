// What a device supplies to the search: the matches that start in a range of a batch, in order.
#pragma once

#include <memory>
#include <string>

#include "core/memory/workspace.hpp"
#include "core/text/batch.hpp"
#include "match/compiled.hpp"
#include "match/leftmost.hpp"

namespace warpcomb::match {

class Engine : public Workspace {
 public:
  virtual void match(const Batch& batch, Range starts, LeftmostSelector& selector) = 0;
  /// For RunInfo: the method that did most of the latest match(), and the device.
  [[nodiscard]] virtual std::string describe() const = 0;
};

struct DeviceFolding {
  bool changes = false;
  bool shrinks = false;  ///< Some character folds to a shorter one, so `letters` is of no use.
  Bytes letters{};       ///< Valid until the next call.
};

class CudaEngine : public Engine {
 public:
  /// Later batches are one record, which these offsets in the GPU's memory cut into rows. The first
  /// and the last are the record's own.
  virtual void cut_at(std::span<const std::uint64_t> offsets) = 0;
  /// Passes on runs of matches in the GPU's memory. A leftmost kind gives one for each start.
  virtual void list_candidates(const Batch& batch, const MatchSink& sink) = 0;
  /// Leaves the matches of a whole text in `matches`.
  virtual void match_into(const Batch& batch, DeviceMatches& matches) = 0;
  /// Folds the case of a batch that is in the GPU's memory. Without `copies` it only tells whether
  /// that changes it.
  virtual DeviceFolding fold(const Batch& batch, bool copies) = 0;
};

/// The dictionary must outlive an engine.
std::unique_ptr<Engine> cpu_engine(Context::State& context, const Dictionary::State& dictionary);
std::unique_ptr<Engine> reference_engine(Context::State& context,
                                         const Dictionary::State& dictionary);
std::unique_ptr<CudaEngine> cuda_engine(Context::State& context, int device,
                                        const Dictionary::State& dictionary);

/// Appends the matches in one text that needs no folding, on the calling thread.
void search_alone(const Dictionary::State& dictionary, std::string_view text,
                  std::vector<Match>& matches);

/// What the CPU searches with before it needs the automaton; null if the automaton is quicker on
/// any text. Either way it sorts the patterns into `vocabulary`.
std::shared_ptr<const Prefilter> make_prefilter(const Patterns& patterns, Vocabulary& vocabulary);
std::size_t memory_bytes_of(const Prefilter& prefilter);

/// The cost of searching so many bytes of host memory.
Estimate estimate_search(const Dictionary::State& dictionary, std::uint64_t bytes);

}  // namespace warpcomb::match
