// `warpcomb match --replace`.
#include <algorithm>

#include "cli/match/match.hpp"
#include "core/text/unicode.hpp"

namespace warpcomb::cli {
namespace {

std::vector<std::string> list_replacements(const MatchJob& job) {
  constexpr std::string_view kMark = "{label}";
  const std::string text = job.arguments.replacement.value_or("");
  if (job.patterns.labels.empty() || !io::contains(text, kMark)) return {text};
  std::vector<std::string> texts;
  for (const std::string& label : job.patterns.labels) {
    std::string& own = texts.emplace_back(text);
    for (std::size_t at = 0; (at = own.find(kMark, at)) != own.npos; at += label.size())
      own.replace(at, kMark.size(), label);
  }
  return texts;
}

class ReplacingMatcher final : public FileMatcher {
 public:
  ReplacingMatcher(Context& context, io::Output& output, const MatchJob& job)
      : context_(context), output_(output), job_(job), replacements_(list_replacements(job)) {
    found = true;  // As for sed, a text without a match is no failure.
  }

  void search(const Origin& origin, io::Input& input) override {
    beyond_recovery([&] {
      if (!replacer_)
        replacer_ =
            std::make_unique<match::Replacer>(context_, *job_.dictionary, replacements_,
                                              std::bind_front(&ReplacingMatcher::write, this));
      replacer_->begin_record();
    });
    last_byte_ = '\n';
    input_ = &input;
    unfinished_.clear();
    io::append_bytes(context_.state().threads, input, *this);
    if (!unfinished_.empty()) beyond_recovery([this] { check_utf8(unfinished_); });
    // Its last line must not run into the next file's first.
    if (!origin.is_one_of_several || last_byte_ == '\n' || job_.arguments.hex) return;
    beyond_recovery([&] {
      replacer_->begin_record();
      append("\n");
    });
  }

  // As the Replacer's.
  void append(std::string_view bytes) {
    inspect(bytes);
    replacer_->append(bytes);
  }
  std::size_t append_from(const match::ByteReader& read) {
    return replacer_->append_from([&](std::span<char> room) {
      const std::size_t size = read(room);
      inspect({room.data(), size});
      return size;
    });
  }

  void pause() override {
    if (replacer_) replacer_->flush();
  }

  void end_files() override {
    if (!replacer_) return;
    std::exchange(replacer_, nullptr)->finish();
    run = io::joined(run, context_.last_run());
  }

 private:
  /// In any other encoding, a name that is not ASCII would be left in the text.
  void inspect(std::string_view bytes) {
    if (!bytes.empty()) last_byte_ = bytes.back();
    if (!needs_utf8_) return;
    for (; !unfinished_.empty() && !bytes.empty(); bytes.remove_prefix(1)) {
      unfinished_ += bytes[0];
      if (unfinished_bytes(unfinished_) != unfinished_.size())
        check_utf8(std::exchange(unfinished_, {}));
    }
    const std::size_t whole = bytes.size() - unfinished_bytes(bytes);
    check_utf8(bytes.substr(0, whole));
    unfinished_ += bytes.substr(whole);
  }

  void check_utf8(std::string_view text) const {
    if (!is_utf8(text))
      input_->fail(
          "it is not UTF-8, so patterns that are not ASCII would be left in it: name its "
          "encoding with --encoding, or match its bytes with --raw");
  }

  void write(std::string_view piece) {
    constexpr std::size_t kWorthACall = std::size_t{32} << 10;
    if (piece.size() >= kWorthACall) return output_.write(piece);
    output_.buffer() += piece;
    output_.flush_if_full();
  }

  Context& context_;
  io::Output& output_;
  const MatchJob& job_;
  std::vector<std::string> replacements_;
  std::unique_ptr<match::Replacer> replacer_;
  bool needs_utf8_ = !job_.arguments.hex && !job_.arguments.files.reading.is_raw &&
                     !std::ranges::all_of(job_.patterns.bytes, is_ascii);
  const io::Input* input_ = nullptr;
  std::string unfinished_;  // The start of the last character so far.
  char last_byte_ = '\n';
};

}  // namespace

std::unique_ptr<FileMatcher> make_replacing_matcher(Context& context, io::Output& output,
                                                    const MatchJob& job) {
  return std::make_unique<ReplacingMatcher>(context, output, job);
}

}  // namespace warpcomb::cli
