#include "core/memory/growing_array.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <system_error>

#include "core/host_device.hpp"
#include "core/memory/caps.hpp"

namespace warpcomb {
namespace {

constexpr std::size_t kSmallPage = 4096;
constexpr std::size_t kTouchedAtOnce = std::size_t{2} << 20;  // A large page.
constexpr std::size_t kMostTouchedAhead = std::size_t{128} << 20;
constexpr Footprint kThreadFootprint{136 << 20, 8 << 20};  // Its stack, and malloc's arena.
constexpr std::size_t kFewestThreadsOfRoom = 1024;
constexpr int kPopulateWrite = 23;  // MADV_POPULATE_WRITE, of Linux 5.14.

/// Only a hint, so it may fail.
void advise(char* bytes, std::size_t size, int advice) {
  const std::size_t before = reinterpret_cast<std::uintptr_t>(bytes) % kSmallPage;
  madvise(bytes - before, before + size, advice);
}

}  // namespace

void GrowingBytes::prepare() {
  touchers_.clear();
  // Under a cap on memory, threads would take the room that the results need.
  if (threads_ != 1 && size_ >= kTouchedAtOnce &&
      count_that_fits(kThreadFootprint) < kFewestThreadsOfRoom)
    threads_ = 1;
  const std::size_t ahead =
      threads_ == 1 || size_ < kTouchedAtOnce ? 0 : std::min(size_ / 2, kMostTouchedAhead);
  touched_ = std::max(touched_, size_);
  if (touched_ + ahead >= capacity_) reallocate(2 * touched_ + ahead + 64);
  if (ahead == 0) {
    next_stop_ = capacity_;
    return;
  }
  // While the caller fills what was touched last time, these touch what follows it.
  next_stop_ = std::max(touched_, size_ + ahead / 2);
  const std::size_t share = round_up(ceil_div<std::size_t>(ahead, threads_ - 1), kTouchedAtOnce);
  try {
    for (std::size_t done = 0; done < ahead; done += share)
      touchers_.emplace_back(advise, data() + touched_ + done, std::min(share, ahead - done),
                             kPopulateWrite);
  } catch (const std::system_error&) {
    threads_ = 1;
  }
  touched_ += ahead;
}

void GrowingBytes::reallocate(std::size_t capacity) {
  char* const old = bytes_.release();
  auto* const moved = static_cast<char*>(std::realloc(old, capacity));
  bytes_.reset(moved == nullptr ? old : moved);
  if (moved == nullptr) throw std::bad_alloc();
  // For the block's whole mapping: one that is split cannot be remapped.
  if (capacity > std::max(capacity_, 2 * kTouchedAtOnce)) advise(data(), capacity, MADV_HUGEPAGE);
  capacity_ = capacity;
}

std::shared_ptr<char> GrowingBytes::release() {
  touchers_.clear();
  reallocate(size_ + 1);
  size_ = capacity_ = next_stop_ = touched_ = 0;
  return std::move(bytes_);
}

}  // namespace warpcomb
