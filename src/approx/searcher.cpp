// The public classes, which feed a Search with a whole text or with a stream's batches.
#include "approx/search.hpp"
#include "core/batch_stream.hpp"

namespace warpcomb::approx {
namespace {

std::vector<Hit> search_whole(Context& context, const Searcher::State& searcher,
                              const Batch& batch) {
  std::vector<Hit> hits;
  Search search(context.state(), searcher,
                [&](const Hit& hit, std::string_view /*label*/) { hits.push_back(hit); });
  if (batch.records() != 0) search.scan(batch, 0);
  search.finish();
  return hits;
}

}  // namespace

Searcher::Searcher(std::span<const std::string> patterns, const Options& options)
    : state_(std::make_shared<State>(patterns, options)) {}

std::vector<Hit> Searcher::search(Context& context, const Text& text) const {
  return search_whole(context, *state_, WholeBatch(text));
}

std::vector<Hit> Searcher::search(Context& context, const ResidentText& text) const {
  WholeBatch batch(text.text());
  batch.derived = &text.derived();
  return search_whole(context, *state_, batch);
}

class Stream::State {
 public:
  State(Context& context, std::shared_ptr<const Searcher::State> prepared, HitSink sink,
        std::size_t buffer_size)
      : searcher(std::move(prepared)),
        search(context.state(), *searcher, std::move(sink)),
        batches({searcher->queries.reach, context.threads(), buffer_size},
                [this](const Batch& batch, std::uint64_t origin) {
                  search.scan(batch, origin);
                  return search.on_gpu();
                }) {}

  std::shared_ptr<const Searcher::State> searcher;
  Search search;
  BatchStream batches;
};

Stream::Stream(Context& context, const Searcher& searcher, HitSink sink, std::size_t buffer_size)
    : state_(std::make_unique<State>(context, searcher.state_, std::move(sink), buffer_size)) {}

Stream::~Stream() = default;

void Stream::begin_record(std::string_view label) { state_->batches.begin_record(label); }
void Stream::append(std::string_view letters) { state_->batches.append(letters); }

void Stream::finish() {
  state_->batches.finish();
  state_->search.finish();
}

}  // namespace warpcomb::approx
