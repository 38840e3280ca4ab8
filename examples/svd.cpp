#include <iostream>
#include <vector>
#include <warpcomb/svd.hpp>

int main() {
  namespace svd = warpcomb::svd;
  const std::vector<double> entries{3, 0, 0, -4, 0, 0};
  std::vector<double> u(6);
  std::vector<double> s(2);
  std::vector<double> vh(4);
  warpcomb::Context context;
  svd::decompose<double>(context, {.data = entries.data(), .rows = 3, .columns = 2}, {u, s, vh});
  std::cout << s[0] << ' ' << s[1] << '\n';
}
