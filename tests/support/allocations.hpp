#pragma once

#include <cstddef>

namespace warpcomb::test {

/// How often this thread has called operator new.
std::size_t allocations_of_this_thread();

}  // namespace warpcomb::test
