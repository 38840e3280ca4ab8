// What a Dictionary holds.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "match/automaton/automaton.hpp"
#include "match/fold/case_folds.hpp"
#include "match/redaction.hpp"
#include "match/reference.hpp"

namespace warpcomb::match {

struct Prefilter;     // In cpu/.
struct DeviceTables;  // In cuda/.

struct Dictionary::State {
  /// `folded` is room for the patterns after folding.
  State(std::span<const std::string> list, const Options& given,
        std::vector<std::string> folded = {});

  Options options;
  CaseFolds folds;
  Patterns patterns;
  std::size_t longest;
  /// The matches at a start depend on so many bytes before it, and on so many after its own.
  std::size_t behind;
  std::size_t ahead;
  std::unique_ptr<Reference> reference;  // Either this, or the rest.
  std::unique_ptr<Words> words;
  LazyAutomaton automaton;
  std::shared_ptr<const Prefilter> prefilter;

  mutable std::once_flag spelled;  // By the first replacement.
  mutable std::optional<Spellings> spellings;

  mutable std::mutex device_mutex;
  mutable std::map<int, std::shared_ptr<const DeviceTables>> on_device;  // Copied on first use.
};

}  // namespace warpcomb::match
