#include <iostream>
#include <warpcomb/match.hpp>

int main() {
  warpcomb::Context context;
  const std::vector<std::string> patterns{"he", "she", "hers"};
  const warpcomb::match::Dictionary dictionary(patterns, {});
  for (const auto& match : dictionary.search(context, {warpcomb::Bytes::of("ushers")})) {
    std::cout << match.start << ' ' << patterns[match.pattern] << '\n';
  }
}
