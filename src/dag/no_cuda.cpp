#include "core/gpu_access.hpp"
#include "dag/engine.hpp"

namespace warpcomb::dag {

std::unique_ptr<Engine> engine_on_gpu(Gpu&, Threads&) { built_without_cuda(); }

}  // namespace warpcomb::dag
