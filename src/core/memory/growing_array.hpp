// An array for results whose number is not known. Unlike a vector it grows by realloc(), which
// remaps a large block, so that no page is copied or touched twice. The first touch of a page can
// cost more than finding what goes into it, so other threads touch those ahead.
#pragma once

#include <cstdlib>
#include <memory>
#include <thread>
#include <type_traits>
#include <vector>

namespace warpcomb {

class GrowingBytes {
 public:
  /// It may keep all but one of `threads` busy.
  explicit GrowingBytes(unsigned threads) : threads_(threads) {}

  [[nodiscard]] char* data() const { return bytes_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Adds so many bytes, for the caller to write.
  char* extend(std::size_t count) {
    size_ += count;
    if (size_ >= next_stop_) prepare();
    return data() + (size_ - count);
  }

  /// Gives back the spare room, and the rest as a block that is never null.
  std::shared_ptr<char> release();

 private:
  struct Free {
    void operator()(char* bytes) const { std::free(bytes); }
  };

  void prepare();
  void reallocate(std::size_t capacity);

  unsigned threads_;
  std::unique_ptr<char, Free> bytes_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  std::size_t next_stop_ = 0;
  std::size_t touched_ = 0;
  std::vector<std::jthread> touchers_;
};

template <class T>
  requires std::is_trivially_copyable_v<T>
class GrowingArray {
 public:
  explicit GrowingArray(unsigned threads) : bytes_(threads) {}

  [[nodiscard]] std::size_t size() const { return bytes_.size() / sizeof(T); }
  T* extend(std::size_t count) { return reinterpret_cast<T*>(bytes_.extend(count * sizeof(T))); }
  std::shared_ptr<T> release() { return std::reinterpret_pointer_cast<T>(bytes_.release()); }

 private:
  GrowingBytes bytes_;
};

}  // namespace warpcomb
