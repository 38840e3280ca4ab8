// Prepares each batch for a Search: fetches it from a GPU, or recodes it, where needed.
#pragma once

#include <variant>

#include "approx/records/whole_search.hpp"
#include "approx/search.hpp"
#include "approx/text/recoded.hpp"

namespace warpcomb::approx {

/// A Search that takes the caller's bytes. In Alphabet::text it recodes each batch that is not
/// ASCII.
class TextSearch {
 public:
  TextSearch(Context::State& context, const Searcher::State& searcher, HitSink sink,
             HitRunSink runs = {});

  /// The bytes that consecutive batches must share.
  static std::size_t overlap(const Queries& queries);

  /// As Search::scan. Returns whether the GPU searched it.
  bool scan(const Batch& batch, std::uint64_t origin);
  void finish();

 private:
  using Kind = std::variant<Search, WholeSearch>;

  void scan_letters(const Batch& batch, std::uint64_t origin, const Speller& speller);
  void scan_characters(const Batch& batch, std::uint64_t origin);

  Context::State& context_;
  const Queries& queries_;
  Kind search_;
  Recoded recoded_;
  std::vector<std::uint64_t> offsets_;
  std::uint64_t bytes_done_ = 0;  // Of the whole text, and the characters that they are.
  std::uint64_t letters_done_ = 0;
};

}  // namespace warpcomb::approx
