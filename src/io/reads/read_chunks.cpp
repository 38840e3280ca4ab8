#include "io/reads/read_chunks.hpp"

#include <algorithm>
#include <cstring>

#include "core/messages.hpp"
#include "io/sequence/layout.hpp"
#include "io/stream/lines.hpp"

namespace warpcomb::io {
namespace {

/// With what is made of it, a chunk stays in a core's cache.
constexpr std::size_t kChunkBytes = std::size_t{256} << 10;
constexpr std::size_t kLargestChunk = std::size_t{1} << 30;

/// Drops the line breaks and blanks from some of a chunk's bytes, in place.
std::string_view close_up(std::string_view lines) {
  char* first = const_cast<char*>(lines.data());
  return {first, std::remove_if(first, first + lines.size(),
                                [](char c) { return c == '\n' || is_blank(c); })};
}

}  // namespace

class ReadChunks::Cursor {
 public:
  Cursor(std::string_view bytes, std::uint64_t lines_before) : rest(bytes), lines(lines_before) {}

  [[nodiscard]] bool is_at(char mark) const { return rest.starts_with(mark); }

  /// The bytes passed since `earlier` was the rest.
  [[nodiscard]] std::string_view since(std::string_view earlier) const {
    earlier.remove_suffix(rest.size());
    return earlier;
  }

  /// Gives a line without the blanks at its end. Returns false if no whole one is left.
  bool next(std::string_view& line) {
    const std::size_t size = rest.starts_with("+\n") ? 1 : rest.find('\n');
    if (size == npos) return false;
    line = rest.substr(0, size);
    rest.remove_prefix(size + 1);
    while (!line.empty() && is_blank(line.back())) line.remove_suffix(1);
    ++lines;
    return true;
  }

  std::string_view rest;
  std::uint64_t lines;
};

ReadChunks::ReadChunks(Input& input) : input_(input) {
  input.refuse_unreadable();
  input.skip_byte_order_mark();
  if (consists_of(input.peek(), " \t\r\n")) return;
  const Layout layout = layout_by_first_line(input);
  if (layout != Layout::fasta && layout != Layout::fastq)
    input.fail("it is neither FASTQ nor FASTA, since it begins with neither '@' nor '>'");
  is_fasta_ = layout == Layout::fasta;
}

void ReadChunks::read(ReadChunk& chunk, std::size_t least, std::size_t most) {
  for (auto* views : {&chunk.headers, &chunk.letters, &chunk.qualities}) views->clear();
  chunk.bytes.resize(std::max(chunk.bytes.size(), rest_.size() + kChunkBytes + 1));
  std::size_t filled = rest_.copy(chunk.bytes.data(), npos);
  std::size_t parsed = 0;
  for (bool is_first = true; is_first || (chunk.size() < least && !has_ended_); is_first = false) {
    if (!is_first || filled < kChunkBytes / 2) read_more(chunk, parsed, filled);
    Cursor cursor({chunk.bytes.data() + parsed, filled - parsed}, lines_);
    for (std::string_view header; chunk.size() < most && cursor.next(header);) {
      if (!header.starts_with('@')) take_prefix(header, kByteOrderMark);  // After cat.
      const bool is_read = !header.empty() && !(is_fasta_ && header[0] == ';');
      if (is_read &&
          !(is_fasta_ ? take_fasta(cursor, header, chunk) : take_fastq(cursor, header, chunk)))
        break;
      parsed = filled - cursor.rest.size();
      lines_ = cursor.lines;
    }
  }
  rest_.assign(chunk.bytes.data() + parsed, filled - parsed);
}

// A long read is parsed afresh each time, so the amount doubles.
void ReadChunks::read_more(ReadChunk& chunk, std::size_t parsed, std::size_t& filled) {
  if (has_ended_) return;
  if (filled - parsed > 2 * kLongestLine || filled > kLargestChunk)
    throw Error(place(name(), lines_ + 1) +
                fmt::format("a read is longer than the limit of {} bases", kLongestLine));
  const std::size_t wanted = std::max(kChunkBytes, filled - parsed);
  if (filled + wanted >= chunk.bytes.size()) {
    std::vector<char> larger(std::max(filled + wanted + 1, 2 * filled));
    std::copy_n(chunk.bytes.begin(), filled, larger.begin());
    for (auto* views : {&chunk.headers, &chunk.letters, &chunk.qualities}) {
      for (std::string_view& view : *views)
        view = {&larger[view.data() - chunk.bytes.data()], view.size()};
    }
    chunk.bytes = std::move(larger);
  }
  const std::size_t got = input_.read(&chunk.bytes[filled], wanted);
  filled += got;
  has_ended_ = got < wanted;
  if (has_ended_ && filled != 0 && chunk.bytes[filled - 1] != '\n') chunk.bytes[filled++] = '\n';
}

// A quality may be '@' or '+', so only their number tells where a wrapped record stops.
bool ReadChunks::take_fastq(Cursor& cursor, std::string_view header, ReadChunk& chunk) const {
  if (header[0] != '@')
    throw Error(place(name(), cursor.lines) + "a FASTQ record must start with '@', not " +
                quote(header));
  const std::string_view from_letters = cursor.rest;
  std::size_t letters = 0;
  std::size_t lines = 0;
  std::string_view line;
  for (; !cursor.is_at('+') && !cursor.is_at('@') && cursor.next(line);
       lines += line.empty() ? 0 : 1)
    letters += line.size();
  const std::string_view sequence = cursor.since(from_letters);
  if (cursor.is_at('@') || !cursor.next(line)) {
    if (!has_ended_ && !cursor.is_at('@')) return false;
    fail(cursor, header,
         contains(header, '\r') ? std::string("is in a file whose ") + kCrAlone
                                : "has no '+' line after its sequence");
  }
  const std::string_view from_qualities = cursor.rest;
  std::size_t count = 0;
  for (bool may_go_on = true; count < letters && may_go_on; may_go_on = lines > 1) {
    if (cursor.next(line)) {
      count += line.size();
    } else if (has_ended_) {
      break;
    } else {
      return false;
    }
  }
  if (count != letters)
    fail(cursor, header, fmt::format("has {} letters but {} qualities", letters, count));
  const bool is_one_line = lines <= 1 && !sequence.starts_with('\n') && !sequence.starts_with('\r');
  chunk.headers.push_back(header.substr(1));
  chunk.letters.push_back(is_one_line ? sequence.substr(0, letters) : close_up(sequence));
  chunk.qualities.push_back(is_one_line ? from_qualities.substr(0, count)
                                        : close_up(cursor.since(from_qualities)));
  if (chunk.letters.back().size() != chunk.qualities.back().size())
    fail(cursor, header, "has blanks within its lines");
  return true;
}

bool ReadChunks::take_fasta(Cursor& cursor, std::string_view header, ReadChunk& chunk) const {
  if (header[0] != '>')
    throw Error(place(name(), cursor.lines) + "a FASTA record must start with '>', not " +
                quote(header));
  if (contains(header, '\r')) throw Error(place(name(), cursor.lines) + kCrAlone);
  const std::string_view from_letters = cursor.rest;
  const auto ends_record = [&] {
    return cursor.is_at('>') || cursor.is_at(';') || cursor.is_at(kByteOrderMark[0]);
  };
  for (std::string_view line; !ends_record() && cursor.next(line);) {
    if (contains(line, '>'))
      fail(cursor, header, "has '>' in its sequence: a header must begin its line");
  }
  if (!ends_record() && !has_ended_) return false;
  chunk.headers.push_back(header.substr(1));
  chunk.letters.push_back(close_up(cursor.since(from_letters)));
  return true;
}

void ReadChunks::fail(const Cursor& cursor, std::string_view header,
                      const std::string& cause) const {
  header = header.substr(1, header.find_first_of(" \t\r") - 1);
  throw Error(place(name(), cursor.lines) + "record " + quote(header) + " " + cause);
}

}  // namespace warpcomb::io
