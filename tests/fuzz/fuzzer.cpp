// libFuzzer's entry to the reader that $WARPCOMB_READER names.
#include <cstdint>
#include <cstdlib>
#include <new>

#include "fuzz/readers.hpp"

// A few lines can rightly describe a sparse matrix of gigabytes.
void* operator new(std::size_t bytes) {
  void* memory = bytes < (std::size_t{64} << 20) ? std::malloc(bytes) : nullptr;
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(bytes);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* name = std::getenv("WARPCOMB_READER");
  static const auto& reader = warpcomb::test::readers().at(name == nullptr ? "" : name);
  try {
    warpcomb::test::feed(reader, {reinterpret_cast<const char*>(data), size}, size);
    return 0;
  } catch (const std::bad_alloc&) {
    return -1;
  }
}
