// Runs a decomposition on an engine, and measures its errors in long double.
#pragma once

#include <complex>

#include "support/arrays.hpp"
#include "warpcomb/svd.hpp"

namespace warpcomb::test {

/// Matrices in C order.
template <class T>
struct Stack {
  std::size_t rows;
  std::size_t columns;
  std::vector<T> values;

  [[nodiscard]] std::size_t batch() const { return values.size() / (rows * columns); }
};

template <class T>
struct Decomposed {
  svd::Sizes sizes;
  std::vector<T> u;
  std::vector<svd::RealOf<T>> s;
  std::vector<T> vh;
};

/// Each method on each device, and the tuned one on each instruction set and route.
std::vector<Engine> svd_engines();

class SvdTest : public EngineTest {
 protected:
  /// `by_columns` hands the same matrices over in Fortran's order.
  template <class T>
  Decomposed<T> decompose(const Stack<T>& a, svd::Options options = {}, bool by_columns = false);
};

/// Checks the order and the signs; and that each matrix's residual, relative to its norm, and each
/// entry of U* U - I and V* V - I are within `roundings` of the type's epsilon.
template <class T>
testing::AssertionResult is_decomposition(const Stack<T>& a, const Decomposed<T>& d,
                                          double roundings);

}  // namespace warpcomb::test
