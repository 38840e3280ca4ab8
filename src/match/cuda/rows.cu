// A column's answers from its matches. Scans give each string its place, and then it is copied.
#include <cub/device/device_scan.cuh>

#include "core/cuda/workspace.hpp"
#include "core/host_device.hpp"
#include "match/columns/device_rows.hpp"

namespace warpcomb::match {
namespace {

using Offset = std::int64_t;
constexpr unsigned kRowsBlock = 256;
constexpr Offset kCopiedByWarp = 1024;  // Bytes.

__device__ __forceinline__ Offset own_number() {
  return Offset{blockIdx.x} * kRowsBlock + threadIdx.x;
}

/// The first of [low, high) that is not `is_before`.
template <class IsBefore>
__device__ __forceinline__ Offset first_after(Offset low, Offset high, const IsBefore& is_before) {
  while (low < high) {
    const Offset middle = (low + high) / 2;
    if (is_before(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// A column and its matches.
struct Matched {
  Matched(const DeviceColumn& column, std::span<const Match> found)
      : bytes(column.bytes.data),
        offsets(column.offsets.data),
        rows(static_cast<Offset>(column.offsets.size) - 1),
        matches(found.data()),
        count(std::ssize(found)) {}

  /// In `bytes`.
  [[nodiscard]] __device__ Offset start(Offset i) const {
    return offsets[matches[i].record] + static_cast<Offset>(matches[i].start);
  }
  [[nodiscard]] __device__ Offset before_row(Offset row) const {
    return first_after(0, count,
                       [&](Offset i) { return static_cast<Offset>(matches[i].record) < row; });
  }

  const std::uint8_t* bytes;
  const Offset* offsets;
  Offset rows;
  const Match* matches;
  Offset count;
};

struct Larger {
  __device__ Offset operator()(Offset a, Offset b) const { return max(a, b); }
};
struct Sum {
  __device__ Offset operator()(Offset a, Offset b) const { return a + b; }
};

/// A GPU's stream and memory for one call.
class RowWork final : public OnCurrentGpu<Workspace> {
 public:
  RowWork(Context& context, int device)
      : OnCurrentGpu(context.state().gpu(device), context.state().threads), context_(context) {}

  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), Offset threads, const Arguments&... arguments) {
    if (threads == 0) return;
    const auto blocks = static_cast<unsigned>(ceil_div<Offset>(threads, kRowsBlock));
    kernel<<<blocks, kRowsBlock, 0, gpu_.stream()>>>(arguments...);
    check_launch();
  }

  /// Replaces each of count + 1 values by the result of all before it, and returns the last.
  template <class Operation>
  Offset scan(Offset* values, Offset count, Operation operation) {
    std::size_t bytes = 0;
    const auto run = [&](void* room) {
      check(cub::DeviceScan::ExclusiveScan(room, bytes, values, values, operation, Offset{0},
                                           count + 1, gpu_.stream()),
            "to place the strings");
    };
    run(nullptr);
    run(allocate(bytes).get());
    return fetch(values + count, 1)[0];
  }

  template <class T>
  DeviceArray<T> result(Offset size) {
    return {context_, Span<const T>(nullptr, static_cast<std::size_t>(size), device())};
  }

 private:
  Context& context_;
};

struct RowCheck {
  Offset first;
  Offset last;
  Offset is_wrong;
};

__global__ void check_rows_kernel(Matched column, Offset size, RowCheck* result) {
  const Offset row = own_number();
  if (row > column.rows) return;
  const Offset own = column.offsets[row];
  if (own < 0 || own > (row == column.rows ? size : column.offsets[row + 1])) result->is_wrong = 1;
  if (row == 0) result->first = own;
  if (row == column.rows) result->last = own;
}

__global__ void mark_rows_kernel(const Match* matches, Offset count, std::uint8_t* found) {
  if (own_number() < count) found[matches[own_number()].record] = 1;
}

__global__ void lengths_kernel(Matched column, Offset* lengths) {
  if (own_number() < column.count) lengths[own_number()] = column.matches[own_number()].length;
}

__global__ void firsts_kernel(Matched column, Offset* firsts) {
  if (own_number() <= column.rows) firsts[own_number()] = column.before_row(own_number());
}

__global__ void extract_kernel(Matched column, const Offset* places, std::uint8_t* to) {
  const Offset i = own_number();
  if (i >= column.count) return;
  const std::uint8_t* from = column.bytes + column.start(i);
  for (Offset at = places[i], stop = places[i + 1]; at < stop; ++at) to[at] = *from++;
}

/// The rule of stretches.hpp. Each array has an element for each match, and one more.
struct Replacing {
  [[nodiscard]] __device__ bool begins_stretch(Offset i) const { return starts[i] >= covered[i]; }

  /// The number of the replacement for the stretch that match i begins.
  [[nodiscard]] __device__ std::uint32_t text_of(Offset i) const {
    if (is_one_text) return 0;
    Offset longest = i;
    for (Offset next = i + 1; next < column.count && starts[next] == starts[i]; ++next) {
      if (column.matches[next].length > column.matches[longest].length) longest = next;
    }
    return column.matches[longest].pattern;
  }

  Matched column;
  Range kept;  // The bytes of the rows.
  const std::uint8_t* texts;
  const Offset* text_offsets;
  bool is_one_text;
  Offset* starts;
  Offset* covered;  // The furthest end of the matches before.
  Offset* growth;   // What those add to the text's length.
};

__global__ void ends_kernel(Replacing job) {
  const Offset i = own_number();
  if (i > job.column.count) return;
  job.starts[i] = i < job.column.count ? job.column.start(i) : INT64_MAX;
  job.covered[i] = i < job.column.count ? job.starts[i] + job.column.matches[i].length : 0;
}

__global__ void growth_kernel(Replacing job) {
  const Offset i = own_number();
  if (i > job.column.count) return;
  Offset growth = 0;
  if (i < job.column.count) {
    growth = max(job.starts[i], job.covered[i]) - job.covered[i + 1];
    if (job.begins_stretch(i)) {
      const std::uint32_t text = job.text_of(i);
      growth += job.text_offsets[text + 1] - job.text_offsets[text];
    }
  }
  job.growth[i] = growth;
}

__global__ void new_offsets_kernel(Replacing job, Offset* offsets) {
  const Offset row = own_number();
  if (row > job.column.rows) return;
  const Offset old = job.column.offsets[row];
  const Offset before =
      first_after(0, job.column.count, [&](Offset i) { return job.starts[i] < old; });
  offsets[row] = old - static_cast<Offset>(job.kept.begin) + job.growth[before];
}

__global__ void write_replacements_kernel(Replacing job, std::uint8_t* to) {
  const Offset i = own_number();
  if (i >= job.column.count || !job.begins_stretch(i)) return;
  to += job.starts[i] - static_cast<Offset>(job.kept.begin) + job.growth[i];
  const std::uint32_t text = job.text_of(i);
  for (Offset at = job.text_offsets[text]; at < job.text_offsets[text + 1]; ++at)
    *to++ = job.texts[at];
}

__global__ void copy_unmatched_kernel(Replacing job, std::uint8_t* to) {
  const auto origin = static_cast<Offset>(job.kept.begin);
  const Offset first = origin + own_number() / kWarp * kCopiedByWarp;
  const Offset stop = min(first + kCopiedByWarp, static_cast<Offset>(job.kept.end));
  Offset begun = first_after(0, job.column.count, [&](Offset i) { return job.starts[i] < first; });
#pragma unroll 4
  for (Offset at = first + threadIdx.x % kWarp; at < stop; at += kWarp) {
    const std::uint8_t byte = job.column.bytes[at];
    while (job.starts[begun] <= at) ++begun;
    if (job.covered[begun] <= at) to[at - origin + job.growth[begun]] = byte;
  }
}

}  // namespace

Range check_rows(Context& context, const DeviceColumn& column) {
  RowWork work(context, column.offsets.device);
  const Array<RowCheck> result = work.make<RowCheck>(1);
  work.fill(result.get(), sizeof(RowCheck), 0);
  const Matched rows(column, {});
  work.launch(check_rows_kernel, rows.rows + 1, rows, static_cast<Offset>(column.bytes.size),
              result.get());
  const RowCheck found = work.fetch(result.get(), 1)[0];
  if (found.is_wrong != 0)
    throw Error("offsets must lie between 0 and the text's length " +
                std::to_string(column.bytes.size) + ", and not decrease");
  return {static_cast<std::uint64_t>(found.first), static_cast<std::uint64_t>(found.last)};
}

void mark_rows(Context& context, std::span<const Match> matches, Span<std::uint8_t> found) {
  RowWork(context, found.device)
      .launch(mark_rows_kernel, std::ssize(matches), matches.data(), std::ssize(matches),
              found.data);
}

DeviceStringLists extract_matches(Context& context, const DeviceColumn& column,
                                  std::span<const Match> matches) {
  RowWork work(context, column.offsets.device);
  const Matched rows(column, matches);
  const auto firsts = work.result<Offset>(rows.rows + 1);
  const auto places = work.result<Offset>(rows.count + 1);
  work.launch(firsts_kernel, rows.rows + 1, rows, firsts.data());
  work.launch(lengths_kernel, rows.count, rows, places.data());
  const auto bytes = work.result<std::uint8_t>(work.scan(places.data(), rows.count, Sum{}));
  work.launch(extract_kernel, rows.count, rows, places.data(), bytes.data());
  return {firsts, {bytes, places}};
}

DeviceStrings replace_matches(Context& context, const DeviceColumn& column, Range covered,
                              std::span<const Match> matches,
                              std::span<const std::string> replacements) {
  RowWork work(context, column.offsets.device);
  std::vector<std::uint8_t> joined;
  std::vector<Offset> cuts{0};
  for (const std::string& text : replacements) {
    joined.insert(joined.end(), text.begin(), text.end());
    cuts.push_back(std::ssize(joined));
  }
  const auto texts = work.place<std::uint8_t>(joined);
  const auto text_offsets = work.place<Offset>(cuts);
  const Matched rows(column, matches);
  const Offset size = rows.count + 1;
  const auto arrays = work.make<Offset>(3 * static_cast<std::size_t>(size));
  const Replacing job{rows,
                      covered,
                      texts.get(),
                      text_offsets.get(),
                      replacements.size() == 1,
                      arrays.get(),
                      arrays.get() + size,
                      arrays.get() + 2 * size};
  work.launch(ends_kernel, size, job);
  work.scan(job.covered, rows.count, Larger{});
  work.launch(growth_kernel, size, job);
  const auto old_size = static_cast<Offset>(covered.size());
  const DeviceStrings strings{
      work.result<std::uint8_t>(old_size + work.scan(job.growth, rows.count, Sum{})),
      work.result<Offset>(rows.rows + 1)};
  work.launch(new_offsets_kernel, rows.rows + 1, job, strings.offsets.data());
  work.launch(write_replacements_kernel, rows.count, job, strings.bytes.data());
  work.launch(copy_unmatched_kernel, ceil_div(old_size, kCopiedByWarp) * kWarp, job,
              strings.bytes.data());
  return strings;
}

}  // namespace warpcomb::match
