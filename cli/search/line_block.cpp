#include "cli/search/line_block.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "core/host_device.hpp"
#include "core/memory/limits.hpp"
#include "io/limits.hpp"
#include "io/stream/count_bytes.hpp"
#include "warpcomb/context.hpp"

namespace warpcomb::cli {
namespace {

/// One thread's block stays in its own cache. Several need more, to be worth their meeting.
constexpr std::size_t kLoneBlockBytes = 2 * LineBlock::kGrepBuffer;
constexpr std::size_t kBlockBytesPerThread = std::size_t{1} << 20;
constexpr std::size_t kLongestSearchedLine = std::size_t{1} << 30;
constexpr std::size_t kLongestAdvanceRoom = std::size_t{1} << 27;

/// The size of the whole lines in `text`.
std::size_t after_last(std::string_view text, char line_end) {
  const void* last = text.empty() ? nullptr : memrchr(text.data(), line_end, text.size());
  return last == nullptr ? 0 : static_cast<const char*>(last) + 1 - text.data();
}

}  // namespace

Range line_around(std::string_view lines, std::size_t at, char line_end) {
  return {after_last(lines.substr(0, at), line_end), lines.find(line_end, at)};
}

void LineBlock::begin_file(std::uint64_t position, std::uint64_t lines) {
  bytes_.clear();
  slices_.clear();
  whole_ = 0;
  offset_ = counted_ = position;
  lines_ = lines;
  binary_from_ = UINT64_MAX;
  fault_ = nullptr;
}

std::optional<std::size_t> LineBlock::load(const io::Input& input, Range piece,
                                           std::uint64_t lines_before) {
  // The line that reaches into the piece is read too, so it must be short.
  constexpr std::uint64_t kLongestFirstLine = 16 << 10;
  const std::size_t before = std::min(piece.begin, kLongestFirstLine);
  const std::size_t size = before + piece.size();
  begin_file(piece.begin - before, lines_before);
  bytes_.resize(size);
  if (input.read_at(offset_, {bytes_.data(), size}) != size) return std::nullopt;
  const std::string_view text = bytes_;
  const std::size_t first = after_last(text.substr(0, before), rules_.line_end);
  whole_ = after_last(text, rules_.line_end);
  counted_ += first;
  const bool is_binary = rules_.heeds_zeros && text.find('\0', before) != io::npos;
  return is_binary || (first == 0 && before != 0) ? std::nullopt : std::optional(first);
}

bool LineBlock::fill(io::Input& input, bool may_stop) {
  const std::size_t usual =
      threads_.count() == 1 ? kLoneBlockBytes : kBlockBytesPerThread * threads_.count();
  try {
    // Lines that stay as context are moved with each block, so that grows with them.
    if (read_lines(input,
                   std::max(whole_, may_stop ? std::min<std::uint64_t>(usual, offset_) : usual)))
      return true;
  } catch (const Error&) {
    fault_ = std::current_exception();
    // The fault may be that there is no room for the unfinished line.
    if (bytes_.size() - whole_ > io::kLongestLine) bytes_.resize(whole_);
  }
  if (bytes_.size() != whole_) {
    bytes_.resize(bytes_.size() + 1);
    bytes_.data()[(whole_ = bytes_.size()) - 1] = rules_.line_end;
  }
  return false;
}

bool LineBlock::read_lines(io::Input& input, std::size_t wanted) {
  const std::size_t kept = whole_;
  const std::uint64_t target = offset_ + bytes_.size() + wanted;
  for (;;) {
    const std::size_t from = bytes_.size();
    const std::uint64_t stop =
        round_up<std::uint64_t>(std::max(target, offset_ + from + 1), kGrepBuffer);
    const std::size_t got = read_some(input, stop - offset_ - from);
    if (got == 0) return false;
    if (const std::size_t size = after_last({bytes_.data() + from, got}, rules_.line_end))
      whole_ = from + size;
    if (whole_ != kept && (offset_ + bytes_.size() == stop || input.is_paused())) return true;
    if (bytes_.size() - whole_ > kLongestSearchedLine)
      throw Error(input.name() + ": a line is longer than the limit of 1 GiB");
  }
}

// Each slice is looked over by the thread that read it, while it is in the cache.
std::size_t LineBlock::read_some(io::Input& input, std::size_t size) {
  const std::size_t from = bytes_.size();
  if (from + size > bytes_.capacity()) {
    if (from > size)
      check_fits(4 * static_cast<double>(from), Bytes::kHost, input.name() + ": so long a line");
    // Each move of a long line clears fresh pages, and pages that stay untouched cost nothing. So
    // it gets room for as much of its file as it may yet be.
    const std::uint64_t rest = from > size && input.is_plain_file()
                                   ? minus_or_zero<std::uint64_t>(input.size().value_or(0), offset_)
                                   : 0;
    const std::size_t room = std::min<std::uint64_t>({rest, 256 * from, kLongestAdvanceRoom});
    bytes_.reserve(std::max(2 * from, room) + size + kGrepBuffer);
  }
  const std::span room(bytes_.data() + from, size);
  const bool counts = rules_.has_numbers && threads_.count() > 1;
  std::mutex mutex;
  std::vector<Slice> counted;
  const std::size_t got = input.read_some(threads_, room, [&](std::span<char> part) {
    const std::string_view text(part.data(), part.size());
    const std::uint64_t first = offset_ + (part.data() - bytes_.data());
    const std::size_t zero = rules_.heeds_zeros ? text.find('\0') : io::npos;
    if (zero != io::npos) std::ranges::replace(part, '\0', '\n');
    const std::uint64_t line_ends = counts ? io::count_bytes(text, rules_.line_end) : 0;
    const std::scoped_lock lock(mutex);
    if (zero != io::npos)
      binary_from_ = std::min(binary_from_, (first + zero) / kGrepBuffer * kGrepBuffer);
    if (counts) counted.push_back({{first, first + part.size()}, line_ends});
  });
  bytes_.resize(from + got);
  std::ranges::sort(counted, {}, [](const Slice& slice) { return slice.range.begin; });
  for (const Slice& slice : counted) {
    if (slice.range.end <= offset_ + bytes_.size()) slices_.push_back(slice);
  }
  return got;
}

std::uint64_t LineBlock::lines_before(std::uint64_t position) {
  while (counted_ < position) {
    const bool has_slice = !slices_.empty() && slices_[0].range.end <= position;
    const std::uint64_t stop = has_slice ? slices_[0].range.end : position;
    lines_ += has_slice && slices_[0].range.begin == counted_
                  ? slices_[0].line_ends
                  : io::count_bytes({bytes_.data() + (counted_ - offset_), stop - counted_},
                                    rules_.line_end);
    counted_ = stop;
    if (has_slice) slices_.pop_front();
  }
  return lines_;
}

void LineBlock::drop_before(std::uint64_t position) {
  if (rules_.has_numbers) lines_before(position);
  bytes_.drop_front(position - offset_);
  whole_ -= position - offset_;
  offset_ = position;
}

}  // namespace warpcomb::cli
