// The jobs that the GPU takes to their end, so that the host only copies the results.
#pragma once

#include "approx/cuda/kernels.hpp"
#include "approx/cuda/step.hpp"
#include "approx/engine.hpp"
#include "approx/sites/site_sweep.hpp"

namespace warpcomb::approx::cuda {

/// Verifies windows that are in the GPU's memory, and selects, aligns and delivers their hits.
/// False, with nothing delivered, if they hold too many ends. The step has the letters before
/// `ends`.
bool finish_hits(GpuStep& step, const Queries& queries, const Batch& batch, Range ends,
                 std::span<const Window> windows, Finisher& finisher);

/// As CudaEngine::find_sites. The step has the letters around `starts`.
std::optional<std::size_t> find_sites(GpuStep& step, const Probes& probes, const SiteFilter& filter,
                                      DeviceText text, Range starts, const SiteOutput& output);

/// As sweep_patterns, whose windows it gives too, and a few more. `anchors` is not empty.
void look_up_halves(GpuStep& step, const Job& job, Range anchors, const DeviceSweep& sweep,
                    const HalfIndex& plan);

/// For each of the step's records. `to` is in host memory.
void assign_barcodes(GpuStep& step, const BarcodeSet& barcodes, std::span<Assignment> to);

}  // namespace warpcomb::approx::cuda
