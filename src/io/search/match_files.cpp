#include "io/search/match_files.hpp"

#include <algorithm>

#include "core/messages.hpp"
#include "core/text/iupac.hpp"
#include "io/sequence/sequence_cell.hpp"
#include "io/text.hpp"

namespace warpcomb::io {
namespace {

std::string as_dna(std::string_view sequence) {
  std::string letters(sequence);
  std::ranges::replace(letters, 'U', 'T');
  std::ranges::replace(letters, 'u', 't');
  return letters;
}

/// A run of N is a gap, which one can look for as it stands.
bool is_degenerate(std::string_view pattern) {
  return is_codes(pattern) && !consists_of(pattern, "ACGTUacgtu") && !consists_of(pattern, "Nn");
}

/// Nearly any word is a peptide, but none is written as a name is.
bool is_sequence(std::string_view pattern, Residues residues) {
  if (residues == Residues::protein && std::ranges::any_of(pattern, is_upper) &&
      std::ranges::any_of(pattern, is_lower))
    return false;
  return std::ranges::all_of(pattern, [&](char c) {
    return c == '-' || c == '*' ||
           (residues == Residues::dna ? base_set(c) != kNoBase : is_upper(c) || is_lower(c));
  });
}

}  // namespace

Residues parse_residues(std::string_view name) {
  return parse_choice<Residues>("alphabet", name,
                                {{"auto", Residues::by_content},
                                 {"dna", Residues::dna},
                                 {"protein", Residues::protein},
                                 {"literal", Residues::literal}});
}

MatchFiles::MatchFiles(Context& context, std::span<const std::string> patterns,
                       const MatchFileOptions& options, match::Stream::RunSink sink,
                       const match::Dictionary* prepared)
    : FileStream(context), patterns_(patterns), given_(options), sink_(std::move(sink)) {
  if (prepared != nullptr) {
    dictionary_ = std::make_unique<match::Dictionary>(*prepared);
    is_compiled_ = true;
  } else if (given_.sequences == false) {
    compile(std::nullopt);
  }
}

void MatchFiles::search(const std::string& name, Input& input, std::string_view format) {
  if (given_.sequences != false && input.peek().empty()) return;
  const Layout layout = given_.sequences == false ? Layout::bytes : choose_layout(format, input);
  if (given_.sequences == true && !holds_sequences(layout))
    input.fail("--sequences needs FASTA or FASTQ, which start with '>' or '@', or GenBank or EMBL");
  std::optional<Residues> residues;
  if (holds_sequences(layout)) residues = given_.residues;
  if (residues == Residues::by_content)
    residues = holds_proteins(input, layout) ? Residues::protein : Residues::dna;
  beyond_recovery([&] {
    const bool is_new_kind = !is_compiled_ || residues != residues_;
    if (is_new_kind || is_crowded()) finish();
    if (is_new_kind) compile(residues);
    if (dictionary_ && !stream_)
      stream_ = std::make_unique<match::Stream>(context_, *dictionary_, sink_);
  });
  if (stream_) begin_file(name);
  if (stream_ && layout == Layout::bytes) {
    begin_record(input.path(), 1);
    return append_bytes(context_.state().threads, input, *stream_);
  }
  const bool takes_any = residues.value_or(Residues::literal) == Residues::literal;
  read_records(input, layout, takes_any ? Letters::any : Letters::residues, *this);
}

void MatchFiles::compile(std::optional<Residues> residues) {
  strands_.clear();
  const auto strands = residues ? list_strands(*residues) : std::vector<std::string>();
  const std::span list = residues ? strands : patterns_;
  match::Options options = given_.options;
  if (residues) options.ignore_case = options.ascii = true;
  dictionary_ = list.empty() ? nullptr : std::make_unique<match::Dictionary>(list, options);
  residues_ = residues;
  is_compiled_ = true;
}

std::vector<std::string> MatchFiles::list_strands(Residues residues) {
  std::vector<std::string> letters;
  const bool is_protein = residues == Residues::protein;
  for (std::uint32_t i = 0; i < patterns_.size(); ++i) {
    const std::string& pattern = patterns_[i];
    if (!given_.sequences && !is_sequence(pattern, residues))
      throw Error("pattern " + quote(pattern) +
                  " does not look like this file's sequences: sequences=True searches those, "
                  "and sequences=False its bytes");
    if (residues == Residues::dna && is_degenerate(pattern)) {
      throw Error("pattern " + quote(pattern) +
                  " is degenerate: warpcomb approx -k 0 matches its IUPAC codes; here --alphabet "
                  "literal or protein takes them as letters");
    }
    if (is_protein && contains_any(pattern, "Xx")) continue;
    letters.push_back(is_protein ? pattern : as_dna(pattern));
    strands_.push_back({i, false});
    if (is_protein || !given_.both_strands || !has_reverse_strand(pattern)) continue;
    letters.push_back(reverse_complement(pattern));
    strands_.push_back({i, true});
  }
  return letters;
}

void MatchFiles::append(std::string_view letters) {
  if (residues_ && residues_ != Residues::protein &&
      (contains(letters, 'U') || contains(letters, 'u')))
    letters = converted_ = as_dna(letters);
  FileStream::append(letters);
}

}  // namespace warpcomb::io
