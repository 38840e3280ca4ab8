// CUDA's libraries, loaded on first use: linking them would slow every start by a tenth of a
// second.
#pragma once

#include <cublas_v2.h>
#include <dlfcn.h>

#include <string_view>

#include "core/cuda/gpu.hpp"

namespace warpcomb {

/// These throw if it is not installed.
void* open_cuda_library(std::string_view name, int version);
void* cublas_library();
bool has_cublas();

[[noreturn]] void fail_in_routine(const char* routine, bool exists, int status);

template <class Function>
struct Routine {
  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    if (address == nullptr) fail_in_routine(name, false, 0);
    const int status = reinterpret_cast<Function*>(address)(arguments...);
    if (status != 0) fail_in_routine(name, true, status);
  }

  const char* name;
  void* address;
};

/// Finds a function once.
#define WARPCOMB_ROUTINE(library, function)                                                   \
  ([]() -> const auto& {                                                                      \
    static const Routine<decltype(function)> routine{#function, dlsym(library(), #function)}; \
    return routine;                                                                           \
  }())

/// The handle for a GPU's stream: a Gpu::scratch object.
class Cublas {
 public:
  explicit Cublas(Gpu& gpu);
  ~Cublas();
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;

  [[nodiscard]] cublasHandle_t handle() const { return handle_; }

 private:
  int device_;
  cublasHandle_t handle_ = nullptr;
};

}  // namespace warpcomb
