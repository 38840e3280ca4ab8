// `warpcomb approx` with a row for each hit.
#include "approx/common/alphabet.hpp"
#include "cli/approx/approx.hpp"

namespace warpcomb::cli {
namespace {

class HitMatcher final : public FileMatcher, io::ApproxFiles::Client {
 public:
  HitMatcher(Context& context, io::Output& output, const ApproxArguments& arguments,
             ApproxPatterns& patterns)
      : output_(output),
        arguments_(arguments),
        patterns_(patterns),
        files_(context, arguments.search, *this) {}

  void search(const Origin& origin, io::Input& input) override {
    has_several_ |= origin.is_one_of_several;
    if (input.peek().empty()) return;
    const io::Layout layout = io::choose_layout(arguments_.input_format, input);
    if (layout == io::Layout::bytes && !arguments_.search.options.whole &&
        arguments_.input_format == "auto" &&
        approx::is_nucleotides(arguments_.search.alphabet.value_or(approx::Alphabet::text)) &&
        input.peek().find('\n') < input.peek().find_last_not_of("\r\n")) {
      print_note(input.name() + " has no FASTA header, so its line breaks count as letters");
    }
    files_.search(origin.name, input, layout);
  }

  void pause() override { files_.pause(); }

  void finish() override {
    files_.finish();
    run = files_.take_run();
    writer().finish();
  }

 private:
  /// A pattern that is no sequence spoils only the files of sequences, if there are others.
  approx::Searcher compile(const approx::Options& options, const io::Input& input) override {
    const bool is_by_file = !arguments_.search.alphabet;
    try {
      const approx::Searcher searcher = patterns_.compile(
          options,
          is_by_file ? ", or --input-format bytes if " + input.name() + " holds no sequences" : "");
      writer();
      return searcher;
    } catch (const Error& error) {
      if (has_several_ && is_by_file) throw;
      throw io::FatalError(error);
    }
  }

  void write(const approx::Hit& hit, std::string_view file, std::string_view record) override {
    found = true;
    writer_->write(hit, file, record);
  }

  void note_record(std::string_view name, std::uint64_t length) override {
    writer_->note_record(name, length);
  }

  /// It is made late, since its columns depend on the files and its names on the patterns.
  io::HitWriter& writer() {
    if (!writer_)
      writer_ =
          io::make_hit_writer(arguments_.common.json ? "json" : arguments_.format,
                              {output_, patterns_.list(), has_several_, arguments_.shows_text});
    return *writer_;
  }

  io::Output& output_;
  const ApproxArguments& arguments_;
  ApproxPatterns& patterns_;
  bool has_several_ = arguments_.files.files.size() > 1;
  std::unique_ptr<io::HitWriter> writer_;
  io::ApproxFiles files_;
};

}  // namespace

std::unique_ptr<FileMatcher> make_hit_matcher(Context& context, io::Output& output,
                                              const ApproxArguments& arguments,
                                              ApproxPatterns& patterns) {
  return std::make_unique<HitMatcher>(context, output, arguments, patterns);
}

}  // namespace warpcomb::cli
