#include <iostream>
#include <warpcomb/approx.hpp>

int main() {
  namespace approx = warpcomb::approx;
  warpcomb::Context context;
  const std::vector<std::string> patterns{"GATTACA"};
  const approx::Searcher searcher(patterns, {.max_distance = 1});
  const warpcomb::Text text{warpcomb::Bytes::of("CCGATTACACCCGATCACACC")};
  for (const approx::Hit& hit : searcher.search(context, text)) {
    std::cout << hit.start << ' ' << hit.end << ' ' << hit.cigar << '\n';
  }
}
