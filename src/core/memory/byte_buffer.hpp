// Bytes to read into. Unlike a string's, its resize() leaves the new ones as they are.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <string_view>

#include "core/memory/large_pages.hpp"

namespace warpcomb {

class ByteBuffer {
 public:
  [[nodiscard]] char* data() { return bytes_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  operator std::string_view() const { return {bytes_.get(), size_}; }

  void reserve(std::size_t capacity) {
    if (capacity <= capacity_) return;
    auto larger = std::make_unique_for_overwrite<char[]>(capacity);
    ask_for_large_pages(larger.get(), capacity);
    std::copy_n(bytes_.get(), size_, larger.get());
    bytes_ = std::move(larger);
    capacity_ = capacity;
  }
  void resize(std::size_t size) {
    if (size > capacity_) reserve(std::max(size, 2 * size_));
    size_ = size;
  }
  void clear() { size_ = 0; }
  void drop_front(std::size_t count) {
    size_ -= count;
    if (count != 0) std::memmove(data(), data() + count, size_);
  }

 private:
  std::unique_ptr<char[]> bytes_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace warpcomb
