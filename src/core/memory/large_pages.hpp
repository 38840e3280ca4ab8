// An allocator that asks for 2 MiB pages, so that lookups in a large table seldom miss the TLB.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <new>
#include <vector>

#include "core/host_device.hpp"

namespace warpcomb {

template <class T>
struct LargePageAllocator {
  using value_type = T;

  LargePageAllocator() = default;
  template <class Other>
  explicit LargePageAllocator(const LargePageAllocator<Other>& /*other*/) {}
  bool operator==(const LargePageAllocator&) const = default;

  [[nodiscard]] std::size_t max_size() const { return (std::size_t{1} << 60) / sizeof(T); }

  T* allocate(std::size_t count) {
    const std::size_t page = page_for(count);
    const std::size_t bytes = round_up(count * sizeof(T), page);
    void* memory = operator new(bytes, std::align_val_t{page});
    if (page == kLargePage) madvise(memory, bytes, MADV_HUGEPAGE);  // Only a hint.
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t count) {
    operator delete(memory, std::align_val_t{page_for(count)});
  }

 private:
  static constexpr std::size_t kLargePage = std::size_t{2} << 20;
  static std::size_t page_for(std::size_t count) {
    return count * sizeof(T) >= kLargePage / 8 ? kLargePage : 64;
  }
};

template <class T>
using LargeTable = std::vector<T, LargePageAllocator<T>>;

/// For the whole ones within memory that is yet to be touched. They take far fewer faults to fill.
inline void ask_for_large_pages(void* memory, std::size_t size) {
  constexpr std::uintptr_t kPage = std::uintptr_t{2} << 20;
  const auto address = reinterpret_cast<std::uintptr_t>(memory);
  const std::size_t before = round_up(address, kPage) - address;
  if (const std::size_t bytes = minus_or_zero(size, before) / kPage * kPage)
    madvise(static_cast<char*>(memory) + before, bytes, MADV_HUGEPAGE);  // Only a hint.
}

/// As reserve(), for a plain vector.
template <class T>
void reserve_large(std::vector<T>& values, std::size_t count) {
  if (count <= values.capacity()) return;
  std::vector<T> larger;
  larger.reserve(count);
  ask_for_large_pages(larger.data(), count * sizeof(T));
  larger.insert(larger.end(), std::move_iterator(values.begin()), std::move_iterator(values.end()));
  values.swap(larger);
}

template <class T>
void resize_large(std::vector<T>& values, std::size_t count) {
  reserve_large(values, count);
  values.resize(count);
}

}  // namespace warpcomb
