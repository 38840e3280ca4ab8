// To the engine a column is one record, which the offsets cut on the GPU.
#include "warpcomb/match/device_columns.hpp"

#include "match/columns/device_rows.hpp"
#include "match/on_gpu.hpp"
#include "match/redaction.hpp"

namespace warpcomb::match {
namespace {

int gpu_of(const DeviceColumn& column) {
  const int device = column.offsets.device;
  if (device == Bytes::kHost || (column.bytes.size != 0 && column.bytes.device != device))
    throw Error("a column's bytes and offsets must be on one GPU");
  if (column.offsets.size == 0) throw Error("a column has one more offset than it has rows");
  return device;
}

class DeviceSearch {
 public:
  DeviceSearch(Context& context, const Dictionary& dictionary, const DeviceColumn& column)
      : context_(context),
        dictionary_(dictionary),
        column_(column),
        run_(context.state(), column.bytes.size),
        engine_(cuda_engine(context.state(), gpu_of(column), dictionary.state())),
        covered_(check_rows(context, column)),
        bounds_{covered_.begin, covered_.end},
        batch_{{column.bytes.data, covered_.end, engine_->device()}, bounds_, {}} {
    engine_->cut_at(
        {reinterpret_cast<const std::uint64_t*>(column.offsets.data), column.offsets.size});
    stays_ = prepare_on_gpu(*engine_, dictionary.state(), batch_);
    if (stays_) run_.set_engine(engine_->describe());
  }

  /// The bytes of the rows.
  [[nodiscard]] Range covered() const { return covered_; }

  void into(DeviceMatches& matches) {
    if (stays_) return engine_->match_into(batch_, matches);
    std::vector<Match> all;
    by_way_of_host(
        [&all](std::span<const Match> some) { all.insert(all.end(), some.begin(), some.end()); });
    matches = upload_matches(context_.state(), engine_->device(), all);
  }

  void to_host(const MatchSink& sink) {
    if (!stays_) return by_way_of_host(sink);
    LeftmostSelector selector(dictionary_.state().options.kind, sink);
    engine_->match(batch_, covered_, selector);
    selector.flush();
  }

  /// In bounded memory.
  void mark(Span<std::uint8_t> found) {
    engine_->fill(found.data, found.size, 0);
    const auto take = [&](std::span<const Match> some) { mark_rows(context_, some, found); };
    if (stays_) return engine_->list_candidates(batch_, take);
    by_way_of_host([&](std::span<const Match> some) {
      take({upload_matches(context_.state(), found.device, some).data, some.size()});
    });
  }

 private:
  void by_way_of_host(const MatchSink& sink) {
    std::vector offsets = engine_->fetch(
        reinterpret_cast<const std::uint64_t*>(column_.offsets.data), column_.offsets.size);
    for (std::uint64_t& offset : offsets) offset -= covered_.begin;
    const Bytes rows{column_.bytes.data + covered_.begin, covered_.size(), engine_->device()};
    dictionary_.search(context_, {rows, offsets}, sink);
  }

  Context& context_;
  const Dictionary& dictionary_;
  const DeviceColumn& column_;
  Run run_;
  std::unique_ptr<CudaEngine> engine_;
  Range covered_;
  std::array<std::uint64_t, 2> bounds_;
  Batch batch_;
  bool stays_ = false;
};

}  // namespace

void search(Context& context, const Dictionary& dictionary, const DeviceColumn& column,
            DeviceMatches& matches) {
  DeviceSearch(context, dictionary, column).into(matches);
}

void search(Context& context, const Dictionary& dictionary, const DeviceColumn& column,
            const MatchSink& sink) {
  DeviceSearch(context, dictionary, column).to_host(sink);
}

void contains(Context& context, const Dictionary& dictionary, const DeviceColumn& column,
              Span<std::uint8_t> found) {
  DeviceSearch search(context, dictionary, column);
  if (found.size != column.offsets.size - 1 || (found.size != 0 && found.device != gpu_of(column)))
    throw Error("the answer needs an element for each row, on the column's GPU");
  if (found.size != 0) search.mark(found);
}

DeviceStringLists extract(Context& context, const Dictionary& dictionary,
                          const DeviceColumn& column) {
  DeviceSearch search(context, dictionary, column);
  DeviceMatches matches;
  search.into(matches);
  return extract_matches(context, column, {matches.data, matches.size});
}

DeviceStrings replace(Context& context, const Dictionary& dictionary, const DeviceColumn& column,
                      std::span<const std::string> replacements) {
  const Redaction redaction(dictionary, replacements);
  DeviceSearch search(context, redaction.dictionary, column);
  DeviceMatches matches;
  search.into(matches);
  return replace_matches(context, column, search.covered(), {matches.data, matches.size},
                         redaction.replacements);
}

}  // namespace warpcomb::match
