#include "core/memory/pinned_copy.hpp"

#include <algorithm>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "core/host_device.hpp"

namespace warpcomb {
namespace {

/// `readable` bytes follow `from`, of which the next task may want the rest.
void copy_past_caches(const char* from, std::size_t size, char* to,
                      [[maybe_unused]] std::size_t readable) {
  std::size_t done = 0;
#ifdef __SSE2__
  constexpr std::size_t kLine = 64;
  constexpr std::size_t kPage = 4096;
  done = std::min(size, -reinterpret_cast<std::uintptr_t>(to) % kLine);
  std::memcpy(to, from, done);
  for (; done + kLine <= size; done += kLine) {
    // The processor's own prefetching stops at the end of a page.
    if (done + kPage < readable) __builtin_prefetch(from + done + kPage, 0, 2);
    for (std::size_t i = 0; i < kLine / sizeof(__m128i); ++i) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + done) + i,
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done) + i));
    }
  }
  _mm_sfence();
#endif
  std::memcpy(to + done, from + done, size - done);
}

}  // namespace

void copy_in_parallel(Threads& threads, const void* from, std::size_t size, void* to) {
  constexpr std::size_t kTaskBytes = std::size_t{64} << 10;
  const auto copy = [&](std::size_t task) {
    const std::size_t at = task * kTaskBytes;
    copy_past_caches(static_cast<const char*>(from) + at, std::min(kTaskBytes, size - at),
                     static_cast<char*>(to) + at, size - at);
  };
  threads.parallel_for(ceil_div(size, kTaskBytes), std::cref(copy));
}

}  // namespace warpcomb
