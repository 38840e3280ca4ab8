#pragma once

#include "support/engines.hpp"
#include "warpcomb/match.hpp"

namespace warpcomb::match {

using test::Random;
using test::same_lists;

void PrintTo(const Match& match, std::ostream* out);

struct Case {
  std::vector<std::string> patterns;
  std::vector<std::string> records;
  Options options{};
};

/// test::tuned_engines, and the automaton alone.
std::vector<test::Engine> fast_engines();
std::vector<test::Engine> all_engines();

class EngineTest : public test::EngineTest {
 protected:
  std::vector<Match> search(const Case& given);
};

}  // namespace warpcomb::match
