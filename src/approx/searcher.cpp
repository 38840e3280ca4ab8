// Searches of texts that are whole in memory.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "approx/gpu_engine.hpp"
#include "approx/search.hpp"

namespace warpcomb::approx {
namespace {

void check_offsets(const Text& text) {
  const auto offsets = text.offsets;
  if (offsets.empty()) return;
  if (offsets.front() != 0 || offsets.back() != text.letters.size) {
    throw Error(fmt::format("offsets must run from 0 to the text's length {}, not from {} to {}",
                            text.letters.size, offsets.front(), offsets.back()));
  }
  if (const auto at = std::ranges::is_sorted_until(offsets); at != offsets.end()) {
    throw Error(fmt::format("offsets must not decrease, but offset {} is {}, after {}",
                            at - offsets.begin(), *at, *(at - 1)));
  }
}

std::vector<Hit> search_whole(Context& context, const Searcher::State& searcher, const Text& text,
                              SlicedText* sliced) {
  std::vector<Hit> hits;
  Search search(context.state(), searcher,
                [&](const Hit& hit, std::string_view /*label*/) { hits.push_back(hit); });
  const std::array<std::uint64_t, 2> one_record{0, text.letters.size};
  const Batch batch{.letters = text.letters,
                    .offsets = text.offsets.empty() ? one_record : text.offsets,
                    .ends = {0, text.letters.size + 1},
                    .sliced = sliced};
  if (batch.records() != 0) search.scan(batch, 0);
  search.finish();
  return hits;
}

}  // namespace

Searcher::Searcher(std::span<const std::string> patterns, const Options& options)
    : state_(std::make_shared<State>(patterns, options)) {}

std::vector<Hit> Searcher::search(Context& context, const Text& text) const {
  check_offsets(text);
  return search_whole(context, *state_, text, nullptr);
}

std::vector<Hit> Searcher::search(Context& context, const ResidentText& text) const {
  return search_whole(context, *state_, text.text(), text.state_->sliced.get());
}

ResidentText::ResidentText(Context& context, const Text& text) {
  check_offsets(text);
  Context::State& state = context.state();
  state_ = std::make_shared<State>(
      copy_to_gpu(state.gpu(text.letters.device), state.threads, text.letters));
  state_->offsets.assign(text.offsets.begin(), text.offsets.end());
}

Text ResidentText::text() const { return {state_->letters, state_->offsets}; }

std::string ResidentText::download() const { return copy_from_gpu(state_->letters); }

}  // namespace warpcomb::approx
