// `warpcomb match --line-numbers`: a row for each match, with its line.
#include "cli/match/match.hpp"
#include "cli/search/line_block.hpp"

namespace warpcomb::cli {
namespace {

class NumberingMatcher final : public FileMatcher {
 public:
  NumberingMatcher(Context& context, io::Output& output, const MatchJob& job, bool is_helper)
      : context_(context),
        job_(job),
        block_(context.state().threads, {.has_numbers = true}),
        table_(job.make_table(output, is_helper)) {}

  void search(const Origin& origin, io::Input& input) override {
    block_.begin_file();
    for (bool more = job_.dictionary != nullptr; more;) {
      more = block_.fill(input, false);
      if (!block_.lines().empty()) beyond_recovery([&] { search_block(origin.name); });
      block_.drop_before(block_.offset() + block_.lines().size());
    }
    if (block_.fault()) std::rethrow_exception(block_.fault());
  }

  void finish() override { table_.finish(); }

 private:
  void search_block(std::string_view file) {
    const std::string_view lines = block_.lines();
    const std::uint64_t offset = block_.offset();
    Range line;
    job_.dictionary->search(
        context_, {Bytes::of(lines)}, [&](std::span<const match::Match> matches) {
          found = true;
          for (const match::Match& match : matches) {
            if (match.start >= line.end) line = line_around(lines, match.start, '\n');
            const Range shown = without_marks(lines, line, offset == 0);
            table_.text(file)
                .number(offset + match.start)
                .number(offset + match.end())
                .number(job_.patterns.numbers[match.pattern]);
            job_.write_text(table_, match.pattern, lines.substr(match.start, match.length));
            table_.number(block_.lines_before(offset + line.begin) + 1)
                .text(lines.substr(shown.begin, shown.size()));
          }
        });
    run = io::joined(run, context_.last_run());
  }

  Context& context_;
  const MatchJob& job_;
  LineBlock block_;
  io::Table table_;
};

}  // namespace

std::unique_ptr<FileMatcher> make_numbering_matcher(Context& context, io::Output& output,
                                                    const MatchJob& job, bool is_helper) {
  return std::make_unique<NumberingMatcher>(context, output, job, is_helper);
}

}  // namespace warpcomb::cli
