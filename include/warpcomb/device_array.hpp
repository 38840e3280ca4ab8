// Arrays in a GPU's memory, for programs that have no CUDA code of their own.
#pragma once

#include <memory>
#include <type_traits>
#include <vector>

#include "warpcomb/span.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb {

/// What a DeviceArray holds, whatever its type. Copies share the memory, which outlives the
/// context.
class DeviceBytes {
 public:
  /// Copies bytes to the GPU that holds them, or else to the context's.
  /// @param context The threads and the device to compute with.
  /// @param bytes What to copy. A size without data gives so many zeros.
  /// @throws Error If there is no GPU.
  DeviceBytes(Context& context, Bytes bytes);

  /// @return The copy, in the GPU's memory.
  [[nodiscard]] Bytes bytes() const { return bytes_; }

  /// Copies all the bytes to the host.
  /// @param[out] to Room for `bytes().size` bytes, in host memory.
  void download(void* to) const;

 private:
  Bytes bytes_;
  std::shared_ptr<void> memory_;
};

/// An array in a GPU's memory, which copies share. Its span() is an input or an output for any call
/// that takes a Span, which then works on its GPU.
template <class T>
  requires std::is_trivially_copyable_v<T>
class DeviceArray {
 public:
  /// Copies values to the GPU that holds them, or else to the context's.
  /// @param context The threads and the device to compute with.
  /// @param values What to copy.
  /// @throws Error If there is no GPU.
  DeviceArray(Context& context, Span<const T> values)
      : memory_(context, {reinterpret_cast<const std::uint8_t*>(values.data),
                          values.size * sizeof(T), values.device}) {}

  /// Makes an array of zeros on the context's GPU.
  /// @param context The threads and the device to compute with.
  /// @param size The number of elements.
  /// @throws Error If there is no GPU.
  DeviceArray(Context& context, std::size_t size) : DeviceArray(context, {nullptr, size}) {}

  /// @return The first element's address, in the GPU's memory.
  [[nodiscard]] T* data() const {
    return reinterpret_cast<T*>(const_cast<std::uint8_t*>(memory_.bytes().data));
  }
  /// @return The number of elements.
  [[nodiscard]] std::size_t size() const { return memory_.bytes().size / sizeof(T); }
  /// @return The CUDA ordinal of its GPU.
  [[nodiscard]] int device() const { return memory_.bytes().device; }
  /// @return The whole array, valid while this or a copy of it lives.
  [[nodiscard]] Span<T> span() const { return {data(), size(), device()}; }

  /// @return A copy of the elements in host memory.
  [[nodiscard]] std::vector<T> download() const {
    std::vector<T> values(size());
    memory_.download(values.data());
    return values;
  }

 private:
  DeviceBytes memory_;
};

}  // namespace warpcomb
WARPCOMB_END_EXPORTS
