#include "io/search/approx_files.hpp"

namespace warpcomb::io {

approx::Options options_for(const ApproxFileOptions& given, Layout layout, bool holds_proteins) {
  using enum approx::Alphabet;
  const bool holds_dna = holds_sequences(layout) && !holds_proteins;
  approx::Options options = given.options;
  options.alphabet = given.alphabet.value_or(holds_dna ? dna : holds_proteins ? protein : text);
  options.both_strands = given.both_strands.value_or(holds_dna);
  return options;
}

void ApproxFiles::search(const std::string& name, Input& input, Layout layout) {
  if (input.peek().empty()) return;  // It has no records, and no kind to set defaults by.
  if (given_.options.whole && layout == Layout::bytes) layout = Layout::lines;
  const approx::Options options = options_for(given_, layout, holds_proteins(input, layout));
  const bool is_overall = approx::resolve_report(options) == approx::Report::best_overall;
  if (stream_ && options != options_ && is_overall) {
    throw FatalError(Error(input.name() +
                           ": the best match over files of different kinds needs --alphabet and "
                           "--strand, because their defaults differ"));
  }
  if (!stream_ || options != options_ || (is_crowded() && !is_overall)) {
    beyond_recovery([&] { finish(); });
    const approx::Searcher searcher = client_.compile(options, input);
    const auto write = [this](const approx::Hit& hit, std::string_view record) {
      client_.write(hit, options_.whole ? path_of_any(hit.record) : path_of(hit.record), record);
    };
    beyond_recovery([&] { stream_ = std::make_unique<approx::Stream>(context_, searcher, write); });
    options_ = options;
  }
  begin_file(name);
  read_records(input, layout, letters_in(options.alphabet), *this);
}

void ApproxFiles::begin_record(std::string_view name, std::uint64_t line) {
  FileStream::begin_record(name, line);
  record_ = name;
  length_ = 0;
}

void ApproxFiles::append(std::string_view letters) {
  FileStream::append(letters);
  length_ += letters.size();
}

void ApproxFiles::append_all(std::span<const std::string_view> pieces) {
  beyond_recovery([&] { stream_->append_all(pieces); });
  for (const std::string_view piece : pieces) length_ += piece.size();
}

void ApproxFiles::end_record() {
  if (records_ != 0) client_.note_record(record_, length_);
}

}  // namespace warpcomb::io
