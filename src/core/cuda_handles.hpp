// Owners for CUDA's resources, and its error check.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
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

/// Makes a GPU current, and gives the thread its former one back.
class DeviceScope {
 public:
  explicit DeviceScope(int index) : index_(index) {
    check(cudaGetDevice(&former_), "to name the current GPU");
    check(cudaSetDevice(index), "to select the GPU");
  }
  ~DeviceScope() {
    if (former_ != index_) cudaSetDevice(former_);
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int index_;
  int former_ = 0;
};

template <auto Release>
struct Releaser {
  void operator()(auto* handle) const { Release(handle); }
};

using OwnedStream = std::unique_ptr<CUstream_st, Releaser<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Releaser<cudaEventDestroy>>;

inline OwnedStream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "to create a stream");
  return OwnedStream(stream);
}

inline Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "to create an event");
  return Event(event);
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
      memory_.reset(memory);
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
