#pragma once

#include <cstddef>

namespace warpcomb::test {

/// How often this thread has called operator new.
std::size_t allocations_of_this_thread();

/// Makes one call of operator new in this thread fail.
void fail_allocation_after(std::size_t spared);
/// Returns whether that was still to come.
bool cancel_failure();

}  // namespace warpcomb::test
