// The quantiser's kernel in the layout that ships.
#include "turbo/cuda/kernels.hpp"
#include "turbo/cuda/prepare.cuh"

namespace warpcomb::turbo::cuda {

void prepare(const Launch& launch, const SoftBits& soft, Storage storage, cudaStream_t stream) {
  launch_prepare<Coalesced>(launch, soft, storage, stream);
}

}  // namespace warpcomb::turbo::cuda
