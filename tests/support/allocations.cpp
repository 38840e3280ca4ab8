#include "support/allocations.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

namespace {

thread_local std::size_t allocations = 0;
thread_local std::size_t failing = 0;

}  // namespace

std::size_t warpcomb::test::allocations_of_this_thread() { return allocations; }
void warpcomb::test::fail_allocation_after(std::size_t spared) {
  failing = allocations + spared + 1;
}
bool warpcomb::test::cancel_failure() { return std::exchange(failing, 0) > allocations; }

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  if (++allocations == failing) return nullptr;
  return std::malloc(std::max<std::size_t>(size, 1));
}

void* operator new(std::size_t size) {
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
