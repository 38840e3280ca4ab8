#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "match/automaton.hpp"
#include "match/filter.hpp"
#include "match/reference.hpp"
#include "match/words.hpp"

namespace warpcomb::match {

struct DeviceTables;

struct Dictionary::State {
  State(std::span<const std::string> list, const Options& given);

  Options options;
  std::size_t patterns = 0;
  std::size_t longest = 0;
  std::unique_ptr<Reference> reference;  // Either this, or the rest.
  std::unique_ptr<Words> words;
  std::unique_ptr<Automaton> automaton;
  std::unique_ptr<Filter> filter;  // If one pays.

  mutable std::mutex device_mutex;
  mutable std::map<int, std::shared_ptr<const DeviceTables>> on_device;  // Copied on first use.
};

}  // namespace warpcomb::match
