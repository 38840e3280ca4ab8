#include "core/cuda/libraries.hpp"

#include <fmt/format.h>

namespace warpcomb {
namespace {

std::string file_of(std::string_view name, int version) {
  return fmt::format("lib{}.so.{}", name, version);
}

void* try_to_open(const std::string& file) {
  void* library = dlopen(file.c_str(), RTLD_LAZY);
  return library != nullptr ? library
                            : dlopen((WARPCOMB_CUDA_LIBRARIES "/" + file).c_str(), RTLD_LAZY);
}

}  // namespace

void* open_cuda_library(std::string_view name, int version) {
  const std::string file = file_of(name, version);
  if (void* library = try_to_open(file)) return library;
  throw Error(fmt::format("large matrices on the GPU need {}: install the CUDA toolkit's "
                          "libraries and list their folder in LD_LIBRARY_PATH, or beside a wheel, "
                          "pip install nvidia-cusolver{}",
                          file, CUBLAS_VER_MAJOR == 12 ? "-cu12" : ""),
              Error::Kind::device);
}

void* cublas_library() {
  static void* const library = open_cuda_library("cublas", CUBLAS_VER_MAJOR);
  return library;
}

bool has_cublas() {
  static const bool exists = try_to_open(file_of("cublas", CUBLAS_VER_MAJOR)) != nullptr;
  return exists;
}

// The libraries give a lack of memory many different statuses.
void fail_in_routine(const char* routine, bool exists, int status) {
  if (!exists) throw Error(fmt::format("the CUDA libraries lack {}", routine), Error::Kind::device);
  constexpr std::size_t kLittle = std::size_t{512} << 20;
  std::size_t free = kLittle;
  std::size_t all = 0;
  if (cudaMemGetInfo(&free, &all) != cudaSuccess) free = kLittle;
  throw Error(fmt::format("CUDA failed in {}, with status {}{}", routine, status,
                          free < kLittle ? ": the GPU is out of memory" : ""),
              Error::Kind::device);
}

Cublas::Cublas(Gpu& gpu) : device_(gpu.index()) {
  WARPCOMB_ROUTINE(cublas_library, cublasCreate_v2)(&handle_);
  WARPCOMB_ROUTINE(cublas_library, cublasSetStream_v2)(handle_, gpu.stream());
#if CUBLAS_VERSION >= 130100
  // cuBLAS may then split doubles into bytes for the tensor cores (Ozaki's scheme), where that is
  // quicker and as accurate. An older library refuses the mode, which is no error.
  using SetMode = decltype(cublasSetMathMode);
  if (auto* set = reinterpret_cast<SetMode*>(dlsym(cublas_library(), "cublasSetMathMode"));
      set != nullptr && gpu.has_slow_doubles())
    set(handle_, CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH);
#endif
}

Cublas::~Cublas() {
  try {
    const DeviceScope scope(device_);
    WARPCOMB_ROUTINE(cublas_library, cublasDestroy_v2)(handle_);
  } catch (...) {  // NOLINT(bugprone-empty-catch): CUDA is gone, at exit or after fork.
  }
}

}  // namespace warpcomb
