#include "approx_writers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <unordered_set>
#include <vector>

#include "core/messages.hpp"
#include "core/spool.hpp"
#include "io/table.hpp"

namespace warpcomb::cli {
namespace {

using approx::Hit;

std::string_view name_of(const io::NamedPattern& pattern) {
  return pattern.name.empty() ? pattern.letters : pattern.name;
}

std::string_view strand_of(const Hit& hit) { return hit.reverse ? "-" : "+"; }

class TableWriter final : public HitWriter {
 public:
  TableWriter(const WriterSetup& setup, bool json)
      : setup_(setup), table_(setup.output, columns(setup.several_files), json) {}

  void write(const Hit& hit, std::string_view file, std::string_view record) override {
    table_.text(name_of(setup_.patterns[hit.pattern])).text(record).text(strand_of(hit));
    table_.number(hit.start).number(hit.end).number(hit.distance).text(hit.cigar);
    if (setup_.several_files) table_.text(file);
  }

  void finish() override { table_.finish(); }

 private:
  static std::vector<std::string_view> columns(bool with_file) {
    std::vector<std::string_view> names{"pattern", "record",   "strand", "start",
                                        "end",     "distance", "cigar"};
    if (with_file) names.emplace_back("file");
    return names;
  }

  WriterSetup setup_;
  io::Table table_;
};

class BedWriter final : public HitWriter {
 public:
  explicit BedWriter(const WriterSetup& setup) : setup_(setup) {}

  void write(const Hit& hit, std::string_view /*file*/, std::string_view record) override {
    std::string& out = setup_.output.buffer();
    io::append_cell(out, record);
    io::append_number(out += '\t', hit.start);
    io::append_number(out += '\t', hit.end);
    io::append_cell(out += '\t', name_of(setup_.patterns[hit.pattern]));
    io::append_number(out += '\t', hit.distance);
    out.append("\t").append(strand_of(hit)).append("\n");
    setup_.output.flush_if_full();
  }

 private:
  WriterSetup setup_;
};

/// Patterns are the reads, and records the references. The header needs every record's length, so
/// the alignments wait in a spool.
class SamWriter final : public HitWriter {
 public:
  explicit SamWriter(const WriterSetup& setup) : output_(setup.output) {
    output_.buffer() += "@HD\tVN:1.6\tSO:unsorted\n";
    for (const io::NamedPattern& pattern : setup.patterns) reads_.push_back(make_read(pattern));
  }

  void note_record(std::string_view name, std::uint64_t length) override {
    constexpr std::size_t kNamesChecked = std::size_t{1} << 20;
    if (length == 0) return;
    if (length > INT32_MAX) {
      throw Error("record " + quote(name) +
                  " is too long for SAM, which stops at 2^31 - 1: choose tsv or bed");
    }
    const std::string reference = reference_name(name);
    if (seen_.size() < kNamesChecked ? !seen_.insert(reference).second
                                     : seen_.contains(reference)) {
      throw Error("two records are named " + quote(name) +
                  ", which SAM forbids: choose tsv or bed");
    }
    output_.buffer() += fmt::format("@SQ\tSN:{}\tLN:{}\n", reference, length);
    output_.flush_if_full();
  }

  void write(const Hit& hit, std::string_view /*file*/, std::string_view record) override {
    constexpr unsigned kReverse = 16;
    constexpr unsigned kSecondary = 256;
    if (hit.start == hit.end) return;  // It covers no reference base, so SAM cannot place it.
    Read& read = reads_[hit.pattern];
    alignments_.write(fmt::format("{}\t{}\t{}\t{}\t255\t{}\t*\t0\t0\t{}\t*\tNM:i:{}\n", read.name,
                                  (hit.reverse ? kReverse : 0) | (read.placed ? kSecondary : 0),
                                  reference_name(record), hit.start + 1, hit.cigar,
                                  hit.reverse ? read.reverse : read.forward, hit.distance));
    read.placed = true;
  }

  void finish() override {
    output_.buffer() += fmt::format("@PG\tID:warpcomb\tPN:warpcomb\tVN:{}\n", version());
    std::vector<char> block(std::size_t{1} << 16);
    while (const std::size_t size = alignments_.read(block.data(), block.size())) {
      output_.buffer().append(block.data(), size);
      output_.flush_if_full();
    }
  }

 private:
  struct Read {
    std::string name;
    std::string forward;
    std::string reverse;
    bool placed = false;
  };

  /// Writes the bytes that SAM forbids as %XX.
  static std::string encode(std::string_view name, std::string_view forbidden) {
    std::string out;
    for (const char c : name) {
      const bool plain = c > ' ' && c <= '~' && forbidden.find(c) == std::string_view::npos &&
                         !(out.empty() && (c == '*' || c == '='));
      out += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<std::uint8_t>(c));
    }
    return out.empty() ? "_" : out;
  }

  static std::string reference_name(std::string_view name) {
    return encode(name, "%\\,\"`'()[]{}<>");
  }

  static Read make_read(const io::NamedPattern& pattern) {
    constexpr std::size_t kLongestName = 254;
    Read read{encode(name_of(pattern), "%@").substr(0, kLongestName), "*", "*"};
    if (has_reverse_strand(pattern.letters)) {
      read.reverse = reverse_complement(pattern.letters);
      read.forward = reverse_complement(read.reverse);  // Turns U into T.
    }
    return read;
  }

  io::Output& output_;
  std::vector<Read> reads_;
  std::unordered_set<std::string> seen_;
  Spool alignments_;
};

class LineWriter final : public HitWriter {
 public:
  LineWriter(const WriterSetup& setup, bool colour) : setup_(setup), colour_(colour) {}

  void write(const Hit& hit, std::string_view file, std::string_view line) override {
    if (!pending_ || hit.record != record_ || file.data() != file_.data()) {
      finish();
      pending_ = true;
      record_ = hit.record;
      file_ = file;
      line_ = line;
      matched_.assign(line.size(), false);
    }
    for (std::uint64_t i = hit.start; i < hit.end; ++i) matched_[i] = true;
  }

  void finish() override {
    if (!pending_) return;
    pending_ = false;
    std::string& out = setup_.output.buffer();
    if (setup_.several_files) out.append(file_).append(":");
    (colour_ ? append_highlighted(out) : out += line_) += '\n';
    setup_.output.flush_if_full();
  }

 private:
  /// A UTF-8 character is lit whole if any of its bytes matched.
  std::string& append_highlighted(std::string& out) const {
    constexpr std::string_view kOn = "\x1b[01;31m";
    constexpr std::string_view kOff = "\x1b[0m";
    bool lit = false;
    for (std::size_t begin = 0, end = 0; begin < line_.size(); begin = end) {
      bool matched = matched_[end++];
      for (; end < line_.size() && (line_[end] & 0xC0) == 0x80; ++end) matched |= matched_[end];
      if (matched != lit) out += matched ? kOn : kOff;
      lit = matched;
      out.append(line_, begin, end - begin);
    }
    return lit ? out += kOff : out;
  }

  WriterSetup setup_;
  bool colour_;
  bool pending_ = false;
  std::uint64_t record_ = 0;
  std::string_view file_;
  std::string line_;
  std::vector<bool> matched_;
};

}  // namespace

std::unique_ptr<HitWriter> make_table_writer(const WriterSetup& setup, bool json) {
  return std::make_unique<TableWriter>(setup, json);
}

std::unique_ptr<HitWriter> make_bed_writer(const WriterSetup& setup) {
  return std::make_unique<BedWriter>(setup);
}

std::unique_ptr<HitWriter> make_sam_writer(const WriterSetup& setup) {
  return std::make_unique<SamWriter>(setup);
}

std::unique_ptr<HitWriter> make_line_writer(const WriterSetup& setup, bool colour) {
  return std::make_unique<LineWriter>(setup, colour);
}

}  // namespace warpcomb::cli
