// The way from Python's arrays to the matrices of svd.hpp.
#pragma once

#include "bindings.hpp"
#include "warpcomb/svd.hpp"

namespace warpcomb::python {

template <class Use>
auto with_type(const In& array, const Use& use) {
  if (array.dtype().code != static_cast<std::uint8_t>(nb::dlpack::dtype_code::Complex))
    return with_real_type(array, use);
  return array.itemsize() == sizeof(std::complex<float>) ? use(std::complex<float>{})
                                                         : use(std::complex<double>{});
}

/// Of an array with two axes, or with a third before them for the batch.
template <class T>
svd::Matrices<T> matrices_of(const In& a) {
  const std::size_t first = a.ndim() - 2;
  return {static_cast<const T*>(a.data()), a.shape(first),  a.shape(first + 1),
          first == 0 ? 1 : a.shape(0),     a.stride(first), a.stride(first + 1),
          first == 0 ? 0 : a.stride(0),    device_of(a)};
}

}  // namespace warpcomb::python
