// Hits and sites as a GPU hands them to the host: aligned, in order, and ready to copy.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "core/host_device.hpp"
#include "core/threads.hpp"

namespace warpcomb::approx {

/// In memory it is followed by its CIGAR, and then by its text if that is wanted.
struct Aligned {
  std::uint64_t start;   ///< In the batch.
  std::uint64_t record;  ///< Likewise.
  std::uint32_t query : 24;
  std::uint32_t length : 8;
  std::uint8_t cigar_size;
  std::uint8_t distance;
  std::uint8_t insertions;  ///< These two are counted for sites only.
  std::uint8_t deletions;

  [[nodiscard]] WARPCOMB_HOST_DEVICE char* characters() {
    return reinterpret_cast<char*>(this + 1);
  }
  [[nodiscard]] std::string_view cigar() const {
    return {reinterpret_cast<const char*>(this + 1), cigar_size};
  }
  [[nodiscard]] std::string_view text() const { return {cigar().end(), length}; }
};

/// Records of one size, end to end.
struct AlignedRun {
  /// The size of a record that has room for so many characters.
  static constexpr std::size_t stride_for(std::size_t characters) {
    return round_up(sizeof(Aligned) + characters, alignof(Aligned));
  }

  [[nodiscard]] WARPCOMB_HOST_DEVICE Aligned& operator[](std::size_t i) const {
    return *reinterpret_cast<Aligned*>(bytes + i * stride);
  }

  std::byte* bytes;
  std::size_t stride;
  std::size_t count;
};

/// Has the threads call convert(record, result) for each of a run's records. The results keep their
/// strings' memory from run to run.
template <class Result, class Convert>
std::span<Result> convert_run(Threads& threads, const AlignedRun& run, std::vector<Result>& results,
                              const Convert& convert) {
  constexpr std::size_t kTask = 1024;
  if (results.size() < run.count) results.resize(run.count);
  threads.parallel_for(ceil_div(run.count, kTask), [&](std::size_t task) {
    for (std::size_t i = task * kTask; i < std::min(run.count, (task + 1) * kTask); ++i)
      convert(run[i], results[i]);
  });
  return std::span(results).first(run.count);
}

/// results[i]. Those after it are in other cores' caches, so this asks for them in good time.
template <class Result>
Result& fetched_ahead(std::span<Result> results, std::size_t i) {
  constexpr std::size_t kAhead = 16;
  if (i + kAhead < results.size()) {
    __builtin_prefetch(&results[i + kAhead]);
    __builtin_prefetch(&results[i + kAhead].cigar);
    __builtin_prefetch(results[i + kAhead / 2].cigar.data());
  }
  return results[i];
}

/// A run lasts until the call returns.
using AlignedSink = std::function<void(const AlignedRun&)>;

}  // namespace warpcomb::approx
