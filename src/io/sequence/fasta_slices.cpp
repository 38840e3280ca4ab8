#include "io/sequence/fasta_slices.hpp"

#include <algorithm>

namespace warpcomb::io {
namespace {

constexpr std::size_t kSliceBytes = std::size_t{256} << 10;
constexpr std::size_t kSlicesPerThread = 4;
/// A slice begins with a line, if one begins within so many bytes of its place.
constexpr std::size_t kSoughtBytes = 4096;
/// join_plain_lines stops this far from the end of its text.
constexpr std::size_t kStopBytes = 192;

}  // namespace

std::string_view name_in_header(std::string_view header) {
  header = trim(header);
  return {header.begin(), std::ranges::find_if(header, is_blank)};
}

FastaSlices::Progress FastaSlices::read(std::uint64_t lines, RecordSink& sink, std::string& name) {
  const std::size_t count = kSlicesPerThread * threads_.count();
  const std::uint64_t wave = count * kSliceBytes;
  const std::uint64_t first = input_.position();
  const std::uint64_t size = input_.size().value_or(0);
  if (first < next_try_ || first + 4 * wave > size) return {};
  slices_.resize(count);
  Progress progress;
  std::uint64_t done = first;
  std::vector<std::string_view> pieces;
  bool is_plain = true;
  for (std::uint64_t at = first; is_plain && at + wave + kSoughtBytes < size; at += wave) {
    threads_.parallel_for(count, [&](std::size_t i) {
      cut(at + i * kSliceBytes, at == first && i == 0, slices_[i]);
    });
    for (const Slice& slice : slices_) {
      is_plain = slice.is_plain && slice.range.begin == done;
      if (!is_plain) break;
      std::size_t given = 0;
      for (const Header& header : slice.headers) {
        pieces.emplace_back(&slice.letters[given], header.letters - given);
        given = header.letters;
        sink.append_all(pieces);
        pieces.clear();
        sink.begin_record(name = header.name, lines + progress.line_breaks + header.line);
      }
      pieces.emplace_back(&slice.letters[given], slice.joined.letters - given);
      progress = {progress.line_breaks + slice.joined.line_breaks,
                  progress.records + slice.headers.size(), !slice.ends_line};
      done = slice.range.end;
    }
    sink.append_all(pieces);
    pieces.clear();
  }
  // A wave that fails costs about what a slice or two cost one reader.
  next_try_ = done + 2 * wave;
  input_.keep_range(done, UINT64_MAX);
  return progress;
}

// Neighbours see the same bytes around their border, and so agree on it.
void FastaSlices::cut(std::uint64_t at, bool is_first, Slice& slice) const {
  constexpr std::size_t kRead = 1 + kSliceBytes + kSoughtBytes;
  slice.bytes.resize(kRead + kStopBytes);
  slice.letters.resize(slice.bytes.size());
  slice.is_plain = false;
  if (input_.read_at(at - 1, {slice.bytes.data(), kRead}) != kRead) return;
  const std::string_view bytes = slice.bytes;
  const auto border = [bytes](std::size_t place) {
    const std::size_t line_break = bytes.substr(place, kSoughtBytes).find('\n');
    return place + 1 + (line_break == npos ? 0 : line_break);
  };
  const std::size_t begin = is_first ? 1 : border(0);
  const std::size_t end = border(kSliceBytes);
  slice.range = {at - 1 + begin, at - 1 + end};
  slice.ends_line = bytes[end - 1] == '\n';
  slice.bytes[end] = '\0';
  join(bytes.substr(begin, end - begin), bytes[begin - 1] == '\n', slice);
}

void FastaSlices::join(std::string_view text, bool begins_line, Slice& slice) const {
  slice.headers.clear();
  Joined& all = slice.joined = {};
  for (;;) {
    const Joined more =
        join_plain_lines({text.data() + all.read, text.size() - all.read + kStopBytes}, letters_,
                         &slice.letters[all.letters]);
    all = {all.read + more.read, all.letters + more.letters, all.line_breaks + more.line_breaks};
    if (all.read == text.size()) break;
    const std::size_t stop = text.find('\n', all.read);
    if (text[all.read] != '>' || stop == npos ||
        !(all.read == 0 ? begins_line : text[all.read - 1] == '\n'))
      return;
    const std::string_view header = trim(text.substr(all.read + 1, stop - all.read - 1));
    if (contains(header, '\r')) return;
    slice.headers.push_back({name_in_header(header), all.letters, ++all.line_breaks});
    all.read = stop + 1;
  }
  slice.is_plain = true;
}

}  // namespace warpcomb::io
