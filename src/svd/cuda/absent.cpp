// Stands in for this folder in a build without CUDA.
#include "core/gpu_access.hpp"
#include "svd/engine.hpp"
#include "svd/linalg/batch.hpp"
#include "svd/pca/tables.hpp"

namespace warpcomb::svd {

template <class T>
std::unique_ptr<Engine<T>> cuda_engine(Context::State&, int) {
  built_without_cuda();
}

std::unique_ptr<Tables> cuda_tables(Context::State&, int) { built_without_cuda(); }

#define WARPCOMB_DEFINE(T) template std::unique_ptr<Engine<T>> cuda_engine(Context::State&, int);
WARPCOMB_FOR_EACH_NUMBER(WARPCOMB_DEFINE)

template <class Step>
void run_on_gpu(Context::State&, int, const Step&, std::uint64_t, std::uint64_t) {
  built_without_cuda();
}

#define WARPCOMB_DEFINE_STEP(Step) \
  template void run_on_gpu(Context::State&, int, const Step&, std::uint64_t, std::uint64_t);
WARPCOMB_FOR_EACH_STEP(WARPCOMB_DEFINE_STEP)

}  // namespace warpcomb::svd
