#include "io/sequence/records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/messages.hpp"
#include "io/sequence/fasta_slices.hpp"
#include "io/stream/lines.hpp"

namespace warpcomb::io {
namespace {

enum LetterKind : std::uint8_t { kLetter, kBlank, kForeign };

constexpr std::array<std::uint8_t, 256> letter_kinds(Letters letters) {
  std::array<std::uint8_t, 256> kinds{};
  constexpr std::string_view kNucleotides = "ACGTURYSWKMBDHVNXacgturyswkmbdhvnx-.*";
  for (std::size_t byte = 0; byte < kinds.size(); ++byte) {
    const auto c = static_cast<char>(byte);
    const bool known = letters == Letters::bases
                           ? contains(kNucleotides, c)
                           : c != '>' && (letters == Letters::any || !is_digit(c));
    kinds[byte] = is_blank(c) ? kBlank : known ? kLetter : kForeign;
  }
  return kinds;
}

/// The letters that cannot also begin another kind of line.
AsciiSet plain_letters(const std::array<std::uint8_t, 256>& kinds) {
  AsciiSet set{};
  for (unsigned byte = '!'; byte <= '~'; ++byte) {
    if (kinds[byte] == kLetter && byte != ';' && byte != '+' && byte != '@')
      set[byte % 16] |= 1U << byte / 16;
  }
  return set;
}

/// A quick test that passes nearly every line: all of `piece` is ACGTN in either case or, without
/// `nucleotides`, ASCII letters. It takes 16 bytes at a time, and the last 16 overlap.
bool is_plain(std::string_view piece, bool nucleotides) {
  using Sixteen = signed char __attribute__((vector_size(16)));
  if (piece.size() < sizeof(Sixteen)) return false;
  Sixteen plain = ~Sixteen{};
  for (std::size_t at = 0; at < piece.size(); at += sizeof plain) {
    Sixteen c;
    std::memcpy(&c, &piece[std::min(at, piece.size() - sizeof c)], sizeof c);
    c |= 0x20;
    plain &=
        nucleotides ? (c == 'a') | (c == 'c') | (c == 'g') | (c == 't') | (c == 'n') : c >= 'a';
  }
  const auto halves = std::bit_cast<std::array<std::int64_t, 2>>(plain);
  return (halves[0] & halves[1]) == -1;
}

class SequenceReader {
 public:
  SequenceReader(Input& input, Letters letters, RecordSink& sink)
      : lines_(input),
        file_(input.name()),
        nucleotides_(letters == Letters::bases),
        kinds_(letter_kinds(letters)),
        sink_(sink) {
    Threads* threads = sink.threads();
    if (threads != nullptr && threads->count() > 1 && input.is_plain_file())
      slices_ = std::make_unique<FastaSlices>(*threads, input, plain_);
  }

  void read_fasta(bool continues) {
    records_ = continues ? 1 : 0;
    while (!lines_.at_end()) {
      const char first = lines_.first();
      if (first == ';') {
        lines_.stream([](std::string_view /*comment*/) {});
      } else if (first == '>' || records_ == 0 || first == kByteOrderMark.front()) {
        read_header('>', "FASTA");
      } else if (!read_slices() && !read_plain_lines()) {
        read_letters();
      }
    }
  }

  void read_fastq() {
    while (!lines_.at_end()) {
      if (!read_header('@', "FASTQ")) continue;
      std::uint64_t letters = read_only_line();
      bool wrapped = false;
      while (!lines_.at_end() && lines_.first() != '+' && lines_.first() != '@') {
        const std::uint64_t more = read_letters();
        wrapped |= letters != 0 && more != 0;
        letters += more;
      }
      if (lines_.at_end() || lines_.first() != '+')
        fail_record("has no '+' line after its sequence");
      lines_.stream([](std::string_view /*repeated_name*/) {});
      read_qualities(letters, wrapped);
    }
  }

 private:
  /// Returns false for a blank line.
  bool read_header(char mark, const char* format) {
    std::string_view line = lines_.read();
    take_prefix(line, kByteOrderMark);  // After cat.
    line = trim(line);
    if (line.empty()) return false;
    if (line.front() != mark)
      lines_.fail("a {} record must start with '{}', not {}", format, mark, quote(line));
    if (contains(line, '\r')) lines_.fail(kCrAlone);
    name_ = name_in_header(line.substr(1));
    sink_.begin_record(name_, lines_.number());
    ++records_;
    return true;
  }

  /// Returns whether it read anything.
  bool read_slices() {
    if (!slices_) return false;
    const FastaSlices::Progress progress = slices_->read(lines_.number(), sink_, name_);
    lines_.skip(0, progress.line_breaks);
    records_ += progress.records;
    if (progress.is_within_line) read_letters();
    return progress.is_within_line || progress.line_breaks != 0;
  }

  /// Takes as many lines of letters as come easily. Returns whether that leaves it at the start of
  /// a later line.
  bool read_plain_lines() {
    const Joined joined = join();
    return joined.read != 0 && take(joined);
  }

  /// Takes a sequence if it is one plain line. Returns its length, or else 0.
  std::uint64_t read_only_line() {
    const Joined joined = join();
    if (joined.line_breaks != 1 || lines_.block()[joined.read - 1] != '\n') return 0;
    take(joined);
    return joined.letters;
  }

  Joined join() {
    const std::string_view text = lines_.block().substr(0, joined_.size());
    return join_plain_lines(text, plain_, joined_.data());
  }

  /// Returns whether it ends with a line.
  bool take(const Joined& joined) {
    const bool whole = lines_.block()[joined.read - 1] == '\n';
    sink_.append({joined_.data(), joined.letters});
    lines_.skip(joined.read, joined.line_breaks);
    return whole;
  }

  std::uint64_t read_letters() {
    std::uint64_t count = 0;
    lines_.stream([&](std::string_view piece) {
      if (piece.ends_with('\r')) piece.remove_suffix(1);
      if (!is_plain(piece, nucleotides_)) piece = without_blanks(piece);
      sink_.append(piece);
      count += piece.size();
    });
    return count;
  }

  std::string_view without_blanks(std::string_view piece) {
    cleaned_.clear();
    for (const char c : piece) {
      const std::uint8_t kind = kinds_[static_cast<std::uint8_t>(c)];
      if (kind == kLetter) cleaned_ += c;
      if (kind != kForeign) continue;
      if (is_digit(c) && !nucleotides_)
        fail_record("has digits in its sequence: remove the positions");
      if (c == '>') fail_record("has '>' in its sequence: a header must begin its line");
      fail_record("has " + quote({&c, 1}) +
                  ", which is not a base or an IUPAC code; for other letters choose the alphabet "
                  "'protein' or 'bytes'");
    }
    return cleaned_;
  }

  // A quality may be '@' or '+', so only their number tells where a wrapped record stops. If the
  // sequence was not wrapped, only lines of one width can be its qualities: the next record's are
  // not.
  void read_qualities(std::uint64_t letters, bool wrapped) {
    std::uint64_t count = 0;
    std::uint64_t width = 0;
    const std::uint64_t first_line = lines_.number() + (lines_.at_end() ? 0 : 1);
    for (bool is_even = true; count < letters && (wrapped || is_even) && !lines_.at_end();) {
      std::uint64_t more = 0;
      lines_.stream([&](std::string_view piece) { more += trim(piece).size(); });
      if (width == 0) width = more;
      is_even = more == width;
      count += more;
    }
    if (count == letters) return;
    fail_record(fmt::format("has {} letters but {} qualities", letters, wrapped ? count : width),
                wrapped ? 0 : first_line);
  }

  [[noreturn]] void fail_record(const std::string& cause, std::uint64_t line = 0) const {
    throw Error(place(file_, line != 0 ? line : lines_.number()) + "record " + quote(name_) + " " +
                cause + (records_ == 1 ? kOrAsBytes : ""));
  }

  Lines lines_;
  const std::string& file_;
  bool nucleotides_;
  std::array<std::uint8_t, 256> kinds_;
  RecordSink& sink_;
  std::uint64_t records_ = 0;
  std::string name_;
  std::string cleaned_;
  std::unique_ptr<FastaSlices> slices_;
  AsciiSet plain_ = plain_letters(kinds_);
  std::array<char, std::size_t{16} << 10> joined_;  // It stays in the nearest cache.
};

}  // namespace

void read_records(Input& input, Layout layout, Letters letters, RecordSink& sink, bool continues) {
  if (layout == Layout::fasta) {
    SequenceReader(input, letters, sink).read_fasta(continues);
  } else if (layout == Layout::fastq) {
    SequenceReader(input, letters, sink).read_fastq();
  } else if (holds_sequences(layout)) {
    read_flat_file(input, layout, sink);
  } else if (layout == Layout::lines) {
    for (Lines lines(input); !lines.at_end();) {
      const std::string_view line = lines.read();
      sink.begin_record(line, lines.number());
      sink.append(line);
    }
  } else {
    if (!continues) sink.begin_record(input.path(), 1);
    for (std::string_view block = input.peek(); !block.empty(); block = input.peek()) {
      sink.append(block);
      input.skip(block.size());
    }
  }
}

}  // namespace warpcomb::io
