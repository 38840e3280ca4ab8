// The arrays that calls take and fill.
#pragma once

#include <cstddef>
#include <ranges>
#include <type_traits>

#include "warpcomb/context.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb {

/// A borrowed array, in host memory or in the memory of one GPU.
template <class T>
struct Span {
  T* data = nullptr;
  std::size_t size = 0;
  int device = Bytes::kHost;  ///< Bytes::kHost, or a CUDA ordinal.

  Span() = default;

  /// Borrows an array by its address.
  /// @param first The first element.
  /// @param count The number of elements.
  /// @param memory Bytes::kHost, or the CUDA ordinal of the GPU that holds them.
  Span(T* first, std::size_t count, int memory = Bytes::kHost)
      : data(first), size(count), device(memory) {}

  /// Borrows a vector, an array or a std::span.
  /// @param range Elements in host memory, which must outlive the span.
  template <std::ranges::contiguous_range Range>
    requires std::is_convertible_v<decltype(std::ranges::data(std::declval<Range&>())), T*>
  Span(Range&& range)  // NOLINT(bugprone-forwarding-reference-overload): a Span is no range.
      : data(std::ranges::data(range)), size(std::ranges::size(range)) {}

  /// Makes a span that only reads.
  /// @param other A span that may write.
  template <class Writable>
    requires(std::is_same_v<const Writable, T> && !std::is_same_v<Writable, T>)
  Span(Span<Writable> other) : data(other.data), size(other.size), device(other.device) {}
};

}  // namespace warpcomb
WARPCOMB_END_EXPORTS
