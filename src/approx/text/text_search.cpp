#include "approx/text/text_search.hpp"

#include <atomic>

#include "core/gpu_access.hpp"

namespace warpcomb::approx {
namespace {

bool is_ascii(Threads& threads, std::string_view text) {
  constexpr std::size_t kPart = std::size_t{256} << 10;
  std::atomic<bool> all = true;
  threads.parallel_for(ceil_div(text.size(), kPart), [&](std::size_t part) {
    if (all && !warpcomb::is_ascii(text.substr(part * kPart, kPart))) all = false;
  });
  return all;
}

}  // namespace

TextSearch::TextSearch(Context::State& context, const Searcher::State& searcher, HitSink sink,
                       HitRunSink runs)
    : context_(context),
      queries_(searcher.queries),
      search_(queries_.options.whole
                  ? Kind(std::in_place_type<WholeSearch>, context, queries_, std::move(sink))
                  : Kind(std::in_place_type<Search>, context, searcher, std::move(sink),
                         std::move(runs))) {}

// The batch may begin and end within a character.
std::size_t TextSearch::overlap(const Queries& queries) {
  const std::uint64_t letters =
      queries.options.whole ? WholeSearch::longest_record(queries) + 1 : queries.reach;
  return queries.characters ? kLongestCharacter * (letters + 2) : letters;
}

bool TextSearch::scan(const Batch& batch, std::uint64_t origin) {
  std::string copy;
  Batch placed = batch;
  if (!batch.letters.on_host() && (queries_.characters || queries_.options.whole ||
                                   queries_.options.method == Method::reference)) {
    placed.letters = Bytes::of(copy = context_.download(batch.letters));
    placed.derived = nullptr;
  }
  queries_.characters ? scan_characters(placed, origin) : scan_letters(placed, origin, {});
  return !queries_.options.whole && std::get<Search>(search_).on_gpu();
}

void TextSearch::finish() {
  std::visit([](auto& search) { search.finish(); }, search_);
}

void TextSearch::scan_letters(const Batch& batch, std::uint64_t origin, const Speller& speller) {
  queries_.options.whole ? std::get<WholeSearch>(search_).scan(batch, speller)
                         : std::get<Search>(search_).scan(batch, origin, speller);
}

void TextSearch::scan_characters(const Batch& batch, std::uint64_t origin) {
  std::string_view text(reinterpret_cast<const char*>(batch.letters.data), batch.letters.size);
  const bool goes_on = batch.ends.end <= text.size();
  if (goes_on) text.remove_suffix(unfinished_bytes(text.substr(batch.offsets.end()[-2])));
  Batch letters = batch;
  letters.ends.begin = bytes_done_ - origin;
  Speller speller;
  if (text.size() != batch.letters.size || !is_ascii(context_.threads, text)) {
    offsets_.assign(batch.offsets.begin(), batch.offsets.end());
    offsets_.back() = text.size();
    recoded_.assign(context_.threads, *queries_.characters, text, offsets_);
    for (std::uint64_t& offset : offsets_) offset = recoded_.letter_at(offset);
    letters.letters = recoded_.letters();
    letters.offsets = offsets_;
    letters.ends = {recoded_.letter_at(letters.ends.begin), offsets_.back() + (goes_on ? 0 : 1)};
    // If nothing of the last record is left, the next batch begins it afresh.
    if (goes_on && offsets_.size() > 2 && offsets_.end()[-2] == offsets_.back()) {
      letters = letters.part(0, letters.records() - 1);
      ++letters.ends.end;
    }
    speller = [&](std::uint64_t record, Range range) {
      const std::string_view bytes = recoded_.spelling(range);
      return Spelling{bytes,
                      batch.within_record(record - batch.first_record, bytes.data() - text.data())};
    };
  }
  if (letters.ends.size() != 0) scan_letters(letters, letters_done_ - letters.ends.begin, speller);
  bytes_done_ = origin + text.size();
  letters_done_ += letters.letters.size - letters.ends.begin;
}

}  // namespace warpcomb::approx
