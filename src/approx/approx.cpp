// The public classes, which feed a search with a whole text or with a stream's batches.
#include "approx/alone.hpp"
#include "approx/text/text_search.hpp"
#include "core/text/batch_stream.hpp"

namespace warpcomb::approx {
namespace {

void search_whole(Context& context, const Searcher::State& searcher, const Batch& batch,
                  const HitSink& sink, const HitRunSink& runs = {}) {
  TextSearch search(context.state(), searcher, sink, runs);
  if (batch.records() != 0) search.scan(batch, 0);
  search.finish();
}

void search_resident(Context& context, const Searcher::State& searcher, const ResidentText& text,
                     const HitSink& sink, const HitRunSink& runs = {}) {
  WholeBatch batch(text.text());
  batch.derived = &text.derived();
  search_whole(context, searcher, batch, sink, runs);
}

bool is_short_on_cpu(Context& context, const Searcher::State& searcher, const Text& text) {
  const Device::Kind kind = context.state().device().kind;
  return kind != Device::Kind::cuda && kind != Device::Kind::vulkan &&
         is_short(searcher.queries, text);
}

HitSink appending_to(std::vector<Hit>& hits) {
  return [&hits](const Hit& hit, std::string_view /*label*/) { hits.push_back(hit); };
}

HitSink as_runs_of_one(const HitRunSink& sink) {
  return [&sink](const Hit& hit, std::string_view /*label*/) { sink({&hit, 1}); };
}

}  // namespace

Searcher::Searcher(std::span<const std::string> patterns, const Options& options)
    : state_(std::make_shared<State>(patterns, options)) {}

void Searcher::search(Context& context, const Text& text, const HitSink& sink) const {
  if (!is_short_on_cpu(context, *state_, text))
    return search_whole(context, *state_, WholeBatch(text), sink);
  for (const Hit& hit : search(context, text)) sink(hit, {});
}

std::vector<Hit> Searcher::search(Context& context, const Text& text) const {
  if (is_short_on_cpu(context, *state_, text)) {
    Run run(context.state(), text.letters.size);
    run.set_engine("Myers bit-vectors on cpu");
    return search_short(context.state().threads, state_->queries, text.letters);
  }
  std::vector<Hit> hits;
  search(context, text, appending_to(hits));
  return hits;
}

std::vector<Hit> Searcher::search(Context& context, const ResidentText& text) const {
  std::vector<Hit> hits;
  search(context, text, appending_to(hits));
  return hits;
}

void Searcher::search(Context& context, const ResidentText& text, const HitSink& sink) const {
  search_resident(context, *state_, text, sink);
}

void Searcher::search_in_runs(Context& context, const Text& text, const HitRunSink& sink) const {
  if (is_short_on_cpu(context, *state_, text)) return sink(search(context, text));
  search_whole(context, *state_, WholeBatch(text), as_runs_of_one(sink), sink);
}

void Searcher::search_in_runs(Context& context, const ResidentText& text,
                              const HitRunSink& sink) const {
  search_resident(context, *state_, text, as_runs_of_one(sink), sink);
}

class Stream::State {
 public:
  State(Context& context, std::shared_ptr<const Searcher::State> prepared, HitSink sink,
        std::size_t buffer_size)
      : threads(context.state().threads),
        searcher(std::move(prepared)),
        search(context.state(), *searcher, std::move(sink)),
        batches({TextSearch::overlap(searcher->queries), context.threads(), buffer_size},
                [this](const Batch& batch, std::uint64_t origin) {
                  return search.scan(batch, origin);
                }) {}

  Threads& threads;
  std::shared_ptr<const Searcher::State> searcher;
  TextSearch search;
  BatchStream batches;
};

Stream::Stream(Context& context, const Searcher& searcher, HitSink sink, std::size_t buffer_size)
    : state_(std::make_unique<State>(context, searcher.state_, std::move(sink), buffer_size)) {}

Stream::~Stream() = default;

void Stream::begin_record(std::string_view label) { state_->batches.begin_record(label); }
void Stream::append(std::string_view letters) { state_->batches.append(letters); }
void Stream::append_all(std::span<const std::string_view> pieces) {
  state_->batches.append(state_->threads, pieces);
}
void Stream::flush() { state_->batches.flush(); }

void Stream::finish() {
  state_->batches.finish();
  state_->search.finish();
}

}  // namespace warpcomb::approx
