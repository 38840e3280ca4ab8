// Writes out each batch as far as its matches are decided. The rest is in the next batch's overlap.
#include "core/text/batch_stream.hpp"
#include "match/search.hpp"
#include "match/stretches.hpp"

namespace warpcomb::match {

class Replacer::State {
 public:
  State(Context& context, Redaction redaction, Sink sink, std::size_t buffer_size)
      : batches({Search::overlap(redaction.dictionary.state()), context.threads(), buffer_size},
                std::bind_front(&State::scan, this)),
        redaction_(std::move(redaction)),
        sink_(std::move(sink)),
        search_(context.state(), redaction_.dictionary.state(),
                std::bind_front(&State::take, this)) {}

  BatchStream batches;

 private:
  bool scan(const Batch& batch, std::uint64_t origin) {
    batch_ = &batch;
    origin_ = origin;
    const bool on_gpu = search_.scan(batch, origin);
    write_stretches(0);
    write_text(search_.decided());
    return on_gpu;
  }

  /// Here positions count from the start of the whole text.
  void take(std::span<const Match> matches) {
    for (const Match& match : matches) {
      const std::uint64_t shift =
          origin_ - batch_->within_record(match.record - batch_->first_record, 0);
      add_to_stretches(stretches_, {0, match.start + shift, match.length, match.pattern});
    }
    write_stretches(1);
  }

  void write_stretches(std::size_t kept) {
    const std::size_t count = minus_or_zero(stretches_.size(), kept);
    for (const Stretch& stretch : std::span(stretches_).first(count)) {
      // Otherwise it goes on from the last batch's.
      if (stretch.start >= written_) {
        write_text(stretch.start);
        sink_(redaction_.replacement(stretch.pattern));
      }
      written_ = std::max(written_, stretch.end);
    }
    stretches_.erase(stretches_.begin(), stretches_.begin() + static_cast<std::ptrdiff_t>(count));
  }

  void write_text(std::uint64_t end) {
    if (end <= written_) return;
    sink_({reinterpret_cast<const char*>(batch_->letters.data) + (written_ - origin_),
           end - written_});
    written_ = end;
  }

  Redaction redaction_;
  Sink sink_;
  Search search_;
  const Batch* batch_ = nullptr;  // The one being scanned.
  std::uint64_t origin_ = 0;
  std::vector<Stretch> stretches_;
  std::uint64_t written_ = 0;
};

Replacer::Replacer(Context& context, const Dictionary& dictionary,
                   const std::vector<std::string>& replacements, Sink sink, std::size_t buffer_size)
    : state_(std::make_unique<State>(context, Redaction(dictionary, replacements), std::move(sink),
                                     buffer_size)) {}

Replacer::~Replacer() = default;

void Replacer::begin_record(std::string_view /*label*/) { state_->batches.begin_record({}); }
void Replacer::append(std::string_view bytes) { state_->batches.append(bytes); }
std::size_t Replacer::append_from(const ByteReader& read) {
  return state_->batches.append_from(read);
}
void Replacer::flush() { state_->batches.flush(); }
void Replacer::finish() { state_->batches.finish(); }

}  // namespace warpcomb::match
