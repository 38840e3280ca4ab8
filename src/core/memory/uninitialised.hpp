// A vector whose resize() leaves new elements as they are, for threads to fill.
#pragma once

#include <memory>
#include <vector>

namespace warpcomb {

template <class T>
struct UninitialisedAllocator : std::allocator<T> {
  template <class Other>
  struct rebind {
    using other = UninitialisedAllocator<Other>;
  };

  using std::allocator<T>::allocator;
  void construct(T* /*place*/) {}
  void construct(T* place, const T& value) { *place = value; }
};

template <class T>
using UninitialisedVector = std::vector<T, UninitialisedAllocator<T>>;

}  // namespace warpcomb
