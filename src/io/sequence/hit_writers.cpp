#include "io/sequence/hit_writers.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "core/messages.hpp"
#include "core/text/unicode.hpp"
#include "io/table/writer.hpp"

namespace warpcomb::io {
namespace {

using approx::Hit;

std::string_view strand_of(const Hit& hit) { return hit.reverse ? "-" : "+"; }

class TableWriter final : public HitWriter {
 public:
  TableWriter(const WriterSetup& setup, bool json)
      : setup_(setup), table_(setup.output, columns(setup), json) {}

  void write(const Hit& hit, std::string_view file, std::string_view record) override {
    table_.text(name_of(setup_.patterns[hit.pattern])).text(record).text(strand_of(hit));
    table_.number(hit.start).number(hit.end).number(hit.distance).text(hit.cigar);
    if (setup_.with_text) table_.text(hit.text);
    if (setup_.several_files) table_.text(file);
  }

  void finish() override { table_.finish(); }

 private:
  static std::vector<std::string_view> columns(const WriterSetup& setup) {
    std::vector<std::string_view> names{"pattern", "record",   "strand", "start",
                                        "end",     "distance", "cigar"};
    if (setup.with_text) names.emplace_back("text");
    if (setup.several_files) names.emplace_back("file");
    return names;
  }

  WriterSetup setup_;
  Table table_;
};

/// Hits come in order of end, and BED's tools want them in order of start.
class BedWriter final : public HitWriter {
 public:
  explicit BedWriter(const WriterSetup& setup) : setup_(setup) {
    for (const NamedPattern& pattern : setup.patterns)
      longest_hit_ = std::max(longest_hit_, 2 * kLongestCharacter * pattern.letters.size());
  }

  void write(const Hit& hit, std::string_view file, std::string_view record) override {
    if (hit.record != record_ || file != file_) {
      finish();
      record_ = hit.record;
      file_ = file;
    }
    release(minus_or_zero(hit.end, longest_hit_));
    std::string& row = waiting_.emplace(hit.start, "")->second;
    append_cell(row, record);
    append_number(row += '\t', hit.start);
    append_number(row += '\t', hit.end);
    append_cell(row += '\t', name_of(setup_.patterns[hit.pattern]));
    append_number(row += '\t', hit.distance);
    row.append("\t").append(strand_of(hit)).append("\n");
  }

  void finish() override { release(UINT64_MAX); }

 private:
  void release(std::uint64_t before) {
    for (auto row = waiting_.begin(); row != waiting_.end() && row->first < before;
         row = waiting_.erase(row)) {
      setup_.output.buffer() += row->second;
      setup_.output.flush_if_full();
    }
  }

  WriterSetup setup_;
  std::uint64_t longest_hit_ = 0;
  std::uint64_t record_ = 0;
  std::string file_;
  std::multimap<std::uint64_t, std::string> waiting_;
};

}  // namespace

std::unique_ptr<HitWriter> make_hit_writer(std::string_view format, const WriterSetup& setup) {
  if (format == "bed") return std::make_unique<BedWriter>(setup);
  if (format == "sam") return make_sam_writer(setup);
  if (format == "tsv" || format == "json")
    return std::make_unique<TableWriter>(setup, format == "json");
  throw Error("unknown format " + quote(format) + ": choose from tsv, json, bed, sam");
}

}  // namespace warpcomb::io
