// `warpcomb match` with a row for each match, or for each pattern.
#include "cli/match/match.hpp"
#include "cli/match/rows.hpp"
#include "io/search/match_files.hpp"
#include "io/table/writer.hpp"
#include "io/text.hpp"

namespace warpcomb::cli {
namespace {

using Run = match::Stream::Run;

io::MatchFileOptions file_options(const MatchArguments& a) {
  return {a.options, a.sequences, io::parse_residues(a.alphabet.empty() ? "auto" : a.alphabet),
          a.strand.empty() || parse_strand(a.strand)};
}

bool is_bases(std::string_view pattern) {
  return pattern.size() >= 4 && io::consists_of(pattern, "ACGTUacgtu");
}

class TableMatcher final : public FileMatcher {
 public:
  TableMatcher(Context& context, io::Output& output, const MatchJob& job, bool is_helper)
      : job_(job),
        suggests_sequences_(suggests_sequences(job)),
        counts_(a_.counts ? patterns_.bytes.size() : 0),
        table_(job.make_table(output, is_helper)),
        rows_(output),
        files_(context, patterns_.bytes, file_options(a_),
               {[this](const Run& some) { write(some); }}, job.dictionary.get()) {}

  void search(const Origin& origin, io::Input& input) override {
    if (suggests_sequences_ && input.path() != "-" &&
        io::holds_sequences(io::layout_by_first_line(input))) {
      print_note(input.name() +
                 " is searched as bytes; --sequences would cross its line breaks, "
                 "and search both strands");
      suggests_sequences_ = false;
    }
    files_.search(origin.name, input);
  }

  void pause() override {
    files_.pause();
    rows_.flush();
  }

  void end_files() override {
    files_.finish();
    run = io::joined(run, files_.take_run());
    rows_.flush();
  }

  void absorb(const FileMatcher& helper) override {
    std::ranges::transform(counts_, dynamic_cast<const TableMatcher&>(helper).counts_,
                           counts_.begin(), std::plus());
  }

  void finish() override {
    end_files();
    for (std::size_t i = 0; i < counts_.size(); ++i) {
      table_.number(patterns_.numbers[i]).number(counts_[i]);
      job_.write_text(table_, i, patterns_.bytes[i]);
    }
    table_.finish();
  }

 private:
  void write(const Run& some) {
    found = true;
    if (has_plain_rows_ && files_.earlier_records() + some.matches[0].record != record_)
      begin_rows(some.matches[0].record, some.label);
    if (has_plain_rows_ && !a_.sequences && !a_.hex) {
      rows_.add(some, has_blanks_ ? patterns_.numbers.data() : nullptr);
    } else {
      for (const match::Match& match : some.matches) write(match, some.label, some.text(match));
    }
  }

  void write(const match::Match& match, std::string_view record, std::string_view text) {
    const io::MatchFiles::Strand entry = files_.strand_of(match);
    if (a_.counts) {
      ++counts_[entry.pattern];
      return;
    }
    const std::uint64_t pattern = has_blanks_ ? patterns_.numbers[entry.pattern] : entry.pattern;
    const char strand = !a_.sequences ? '\0' : entry.reverse ? '-' : '+';
    if (!has_plain_rows_) {
      table_.text(files_.path_of(match.record));
      if (a_.sequences) table_.text(record).text({&strand, 1});
      table_.number(match.start).number(match.end()).number(pattern);
      return job_.write_text(table_, entry.pattern, text);
    }
    rows_.add(strand, match, pattern, a_.hex ? hex_ = to_hex(text) : text);
  }

  void begin_rows(std::uint64_t record, std::string_view name) {
    record_ = files_.earlier_records() + record;
    const std::string_view path = files_.path_of(record);
    a_.sequences ? rows_.begin_rows_with({path, name}) : rows_.begin_rows_with({path});
  }

  const MatchJob& job_;
  const PatternList& patterns_ = job_.patterns;
  // Without blank lines, a row is spared a cache miss.
  bool has_blanks_ =
      !patterns_.numbers.empty() && patterns_.numbers.back() + 1 != patterns_.numbers.size();
  const MatchArguments& a_ = job_.arguments;
  bool has_plain_rows_ = !a_.counts && !a_.common.json && !a_.jsonl && a_.feed.label.empty();
  bool suggests_sequences_;
  std::vector<std::uint64_t> counts_;
  std::string hex_;
  std::uint64_t record_ = UINT64_MAX;  // Of the last row.
  io::Table table_;
  MatchRows rows_;
  io::MatchFiles files_;
};

}  // namespace

bool suggests_sequences(const MatchJob& job) {
  return !job.arguments.sequences && !job.arguments.files.reading.is_raw &&
         std::ranges::all_of(job.patterns.bytes, is_bases);
}

io::Table MatchJob::make_table(io::Output& output, bool is_helper) const {
  std::vector<std::string_view> columns{"file", "start", "end", "pattern", "text"};
  if (arguments.sequences) columns.insert(columns.begin() + 1, {"record", "strand"});
  if (arguments.counts) columns = {"pattern", "count", "text"};
  if (!arguments.feed.label.empty()) columns.emplace_back("label");
  if (arguments.line_numbers) columns.insert(columns.end(), {"line", "line_text"});
  return {output, columns,
          io::Table::Form{arguments.common.json || arguments.jsonl, !arguments.jsonl, !is_helper}};
}

void MatchJob::write_text(io::Table& table, std::size_t pattern, std::string_view bytes) const {
  arguments.hex ? table.text(to_hex(bytes)) : table.text(bytes);
  if (!arguments.feed.label.empty()) table.text(patterns.labels[pattern]);
}

std::unique_ptr<FileMatcher> make_table_matcher(Context& context, io::Output& output,
                                                const MatchJob& job, bool is_helper) {
  return std::make_unique<TableMatcher>(context, output, job, is_helper);
}

}  // namespace warpcomb::cli
