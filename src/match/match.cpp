// The public classes, which feed a Search with a whole text or with a stream's batches.
#include <utility>

#include "core/messages.hpp"
#include "core/text/batch_stream.hpp"
#include "match/search.hpp"

namespace warpcomb::match {

Kind parse_kind(std::string_view name) {
  return parse_choice<Kind>("kind", name,
                            {{"overlapping", Kind::overlapping},
                             {"leftmost-first", Kind::leftmost_first},
                             {"leftmost-longest", Kind::leftmost_longest}});
}

Method parse_method(std::string_view name) {
  return parse_choice<Method>("method", name,
                              {{"auto", Method::automatic},
                               {"automaton", Method::automaton},
                               {"reference", Method::reference}});
}

Dictionary::State::State(std::span<const std::string> list, const Options& given,
                         std::vector<std::string> folded)
    : options(given),
      folds(given.ignore_case && !given.ascii ? CaseFolds(list, folded) : CaseFolds()),
      patterns(folded.empty() ? list : folded, given.ignore_case),
      longest(patterns.longest),
      behind(!folds.empty() || (given.whole_words && !given.ascii) ? kLongestCharacter : 1),
      ahead(std::max(longest, folds.longest_match()) + behind - 1),
      automaton(patterns, words) {
  if (options.method == Method::reference) {
    reference = std::make_unique<Reference>(folded.empty() ? list : folded, options);
    return;
  }
  Vocabulary vocabulary;
  if (options.method == Method::automaton) {
    vocabulary = sort_into_words(patterns);
  } else {
    prefilter = make_prefilter(patterns, vocabulary);
  }
  words = std::make_unique<Words>(std::move(vocabulary), patterns, options);
}

Dictionary::Dictionary(std::span<const std::string> patterns, const Options& options)
    : state_(std::make_shared<State>(patterns, options)) {}

void Dictionary::search(Context& context, const Text& text, const MatchSink& sink) const {
  Search(context.state(), *state_, sink).scan(WholeBatch(text), 0);
}

std::vector<Match> Dictionary::search(Context& context, const Text& text) const {
  std::vector<Match> all;
  search(context, text,
         [&](std::span<const Match> some) { all.insert(all.end(), some.begin(), some.end()); });
  return all;
}

std::vector<std::uint64_t> Dictionary::count(Context& context, const Text& text) const {
  std::vector<std::uint64_t> counts(state_->patterns.size());
  search(context, text, [&](std::span<const Match> some) {
    for (const Match& match : some) ++counts[match.pattern];
  });
  return counts;
}

bool Dictionary::search_short(std::string_view text, std::vector<Match>& matches) const {
  if (state_->reference || (!state_->folds.empty() && !is_ascii(text))) return false;
  search_alone(*state_, text, matches);
  return true;
}

std::size_t Dictionary::size() const { return state_->patterns.size(); }

std::size_t Dictionary::reach() const { return state_->ahead; }

std::size_t Dictionary::memory_bytes() const {
  if (state_->reference) return 0;
  std::size_t bytes = state_->patterns.memory_bytes();
  if (state_->prefilter) bytes += memory_bytes_of(*state_->prefilter);
  const auto add = [&](const auto& vector) {
    bytes += vector.capacity() * sizeof vector[0];
    return vector.data();
  };
  (void)state_->words->tables(add);
  if (state_->automaton.exists()) state_->automaton->visit(add, [](const auto& /*machine*/) {});
  return bytes;
}

void count_in_characters(std::string_view record, std::span<Match> matches) {
  if (is_ascii(record)) return;
  const auto count = [record](std::size_t first, std::size_t size) {
    return std::ranges::count_if(record.substr(first, size),
                                 [](char byte) { return (byte & 0xC0) != 0x80; });
  };
  std::uint64_t bytes = 0;
  std::uint64_t characters = 0;
  for (Match& match : matches) {
    characters += count(bytes, match.start - bytes);
    bytes = std::exchange(match.start, characters);
    match.length = count(bytes, match.length);
  }
}

class Stream::State {
 public:
  State(Context& context, std::shared_ptr<const Dictionary::State> dictionary, RunSink sink,
        std::size_t buffer_size)
      : batches({Search::overlap(*dictionary), context.threads(), buffer_size},
                [this](const Batch& batch, std::uint64_t origin) {
                  batch_ = &batch;
                  return search_.scan(batch, origin);
                }),
        dictionary_(std::move(dictionary)),
        sink_(std::move(sink)),
        search_(context.state(), *dictionary_,
                [this](std::span<const Match> matches) { deliver(matches); }) {}

  BatchStream batches;

 private:
  void deliver(std::span<const Match> matches) const {
    while (!matches.empty()) {
      const std::uint64_t number = matches[0].record;
      const auto stop = matches.back().record == number
                            ? matches.end()
                            : std::ranges::find_if(matches, [&](const Match& next) {
                                return next.record != number;
                              });
      const std::size_t record = number - batch_->first_record;
      const std::uint64_t at = matches[0].start - batch_->within_record(record, 0);
      sink_.receive({{matches.begin(), stop},
                     batch_->label(record),
                     reinterpret_cast<const char*>(batch_->letters.data) + at});
      matches = {stop, matches.end()};
    }
  }

  std::shared_ptr<const Dictionary::State> dictionary_;
  RunSink sink_;
  Search search_;
  const Batch* batch_ = nullptr;  // The one being scanned.
};

Stream::Stream(Context& context, const Dictionary& dictionary, Sink sink, std::size_t buffer_size)
    : Stream(context, dictionary, RunSink{[each = std::move(sink)](const Run& run) {
               for (const Match& match : run.matches) each(match, run.label, run.text(match));
             }},
             buffer_size) {}

Stream::Stream(Context& context, const Dictionary& dictionary, RunSink sink,
               std::size_t buffer_size)
    : state_(std::make_unique<State>(context, dictionary.state_, std::move(sink), buffer_size)) {}

Stream::~Stream() = default;

void Stream::begin_record(std::string_view label) { state_->batches.begin_record(label); }
void Stream::append(std::string_view bytes) { state_->batches.append(bytes); }
std::size_t Stream::append_from(const ByteReader& read) {
  return state_->batches.append_from(read);
}
void Stream::flush() { state_->batches.flush(); }
void Stream::finish() { state_->batches.finish(); }

}  // namespace warpcomb::match
