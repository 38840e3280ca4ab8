// Owners for CUDA's resources, and its error check.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <exception>
#include <memory>
#include <string>

#include "warpcomb/error.hpp"

namespace warpcomb {

inline void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Keeps this failure from being blamed on a later launch.
  throw Error(std::string("CUDA failed ") + doing + ": " + cudaGetErrorString(status),
              Error::Kind::device);
}

/// A kernel is loaded at its first launch, which can fail on a full GPU. No later one may then read
/// what it should have written.
inline void check_launch() { check(cudaGetLastError(), "to start a kernel"); }

/// Makes a GPU current, and then gives the thread back the CUDA context it had, or none.
class DeviceScope {
 public:
  explicit DeviceScope(int index);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  void* former_ = nullptr;
};

inline int current_device() {
  int index = 0;
  cudaGetDevice(&index);
  return index;
}

/// The dynamic shared memory that a thread block can have on the current GPU.
std::size_t most_shared_memory();
/// Call this before launching `kernel` with `bytes` of dynamic shared memory.
void allow_shared_memory(const void* kernel, std::size_t bytes);
/// How many of its blocks one multiprocessor runs at once. This allows the shared memory too.
unsigned resident_blocks(const void* kernel, unsigned threads, std::size_t shared_bytes);

/// Releases on the GPU that was current when the resource was made.
template <auto Release>
struct Releaser {
  int device = 0;

  void operator()(auto* handle) const noexcept {
    try {
      const DeviceScope scope(device);
      Release(handle);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): CUDA is gone, at exit or after fork.
    }
  }
};

using OwnedStream = std::unique_ptr<CUstream_st, Releaser<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Releaser<cudaEventDestroy>>;

/// Waits for a stream if an exception ends its scope, so that no queued work outlives its memory.
class WaitOnFailure {
 public:
  explicit WaitOnFailure(cudaStream_t stream) : stream_(stream) {}
  ~WaitOnFailure() {
    if (std::uncaught_exceptions() != 0) cudaStreamSynchronize(stream_);
  }
  WaitOnFailure(const WaitOnFailure&) = delete;
  WaitOnFailure& operator=(const WaitOnFailure&) = delete;

 private:
  cudaStream_t stream_;
};

inline OwnedStream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "to create a stream");
  return {stream, {current_device()}};
}

inline Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "to create an event");
  return {event, {current_device()}};
}

/// Memory that only grows, losing its content when it does.
template <cudaError_t (*Allocate)(void**, std::size_t), cudaError_t (*Release)(void*)>
class CudaBuffer {
 public:
  template <class T>
  T* reserve(std::size_t count) {
    if (count * sizeof(T) > capacity_) {
      memory_.reset();
      capacity_ = 0;
      void* memory = nullptr;
      check(Allocate(&memory, count * sizeof(T)), "to allocate memory");
      memory_ = {memory, {current_device()}};
      capacity_ = count * sizeof(T);
    }
    return as<T>();
  }

  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(memory_.get());
  }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }

 private:
  std::unique_ptr<void, Releaser<Release>> memory_;
  std::size_t capacity_ = 0;
};

using DeviceBuffer = CudaBuffer<cudaMalloc, cudaFree>;
/// Host memory that kernels and copy engines reach directly.
using PinnedBuffer = CudaBuffer<cudaMallocHost, cudaFreeHost>;

}  // namespace warpcomb
