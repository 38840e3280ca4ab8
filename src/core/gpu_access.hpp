// The calls into CUDA that every build has. Without nvcc, no_cuda.cpp answers them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "warpcomb/context.hpp"

namespace warpcomb {

class Gpu;

std::vector<DeviceInfo> list_gpus();

/// Throws, with the cause and the remedy, if GPU `index` cannot be used.
std::shared_ptr<Gpu> start_gpu(int index, void* stream);

void* stream_of(Gpu& gpu);
/// For example "cuda:0 (NVIDIA H100)".
std::string name_of(const Gpu& gpu);

}  // namespace warpcomb
