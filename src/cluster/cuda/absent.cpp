// Stands in for this folder in a build without CUDA.
#include "cluster/engine.hpp"
#include "cluster/image_engine.hpp"
#include "core/gpu_access.hpp"

namespace warpcomb::cluster {

template <class T>
std::unique_ptr<Engine<T>> cuda_engine(Context::State&, int) {
  built_without_cuda();
}

std::unique_ptr<ImageEngine> cuda_image_engine(Context::State&, int) { built_without_cuda(); }

template std::unique_ptr<Engine<float>> cuda_engine(Context::State&, int);
template std::unique_ptr<Engine<double>> cuda_engine(Context::State&, int);

}  // namespace warpcomb::cluster
