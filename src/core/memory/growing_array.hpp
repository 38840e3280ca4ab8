// An array for results whose number is not known. Unlike a vector it grows by realloc(), which
// remaps a large block, so that no page is copied or touched twice.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <type_traits>

namespace warpcomb {

template <class T>
  requires std::is_trivially_copyable_v<T>
class GrowingArray {
 public:
  [[nodiscard]] T* data() const { return values_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Adds so many elements, for the caller to write.
  T* extend(std::size_t count) {
    if (size_ + count >= capacity_) grow(2 * (size_ + count) + 8);
    size_ += count;
    return data() + (size_ - count);
  }

 private:
  void grow(std::size_t capacity) {
    constexpr std::size_t kPage = 4096;
    constexpr std::size_t kLargePage = std::size_t{2} << 20;
    const std::size_t bytes = capacity * sizeof(T);
    void* larger = std::realloc(data(), bytes);
    if (larger == nullptr) throw std::bad_alloc();
    (void)values_.release();
    values_.reset(static_cast<T*>(larger));
    capacity_ = capacity;
    if (bytes < 2 * kLargePage) return;
    // For the block's whole mapping: one that is split cannot be remapped. Only a hint.
    const std::size_t before = reinterpret_cast<std::uintptr_t>(larger) % kPage;
    madvise(static_cast<char*>(larger) - before, before + bytes, MADV_HUGEPAGE);
  }

  struct Free {
    void operator()(T* values) const { std::free(values); }
  };

  std::unique_ptr<T, Free> values_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace warpcomb
