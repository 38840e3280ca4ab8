#include "cluster/init/kernel_distances.hpp"

#include <algorithm>

namespace warpcomb::cluster {

KernelDistances::KernelDistances(Context::State& context, const Model& model, const Sample& sample)
    : context_(context),
      model_(model),
      sample_(sample),
      engine_(cpu_engine<double>(context)),
      geometry_(*engine_, model, sample.values, sample.extents),
      rows_{{sample.values.data(), sample.size(),
             static_cast<std::uint32_t>(sample.values.size() / sample.size())}} {
  geometry_.add_selves(rows_);
  if (model.kernel != Kernel::precomputed)
    framed_ = std::make_unique<FramedRows>(rows_, geometry_.metric(), kRowBlock);
}

KernelDistances KernelDistances::plain(const Sample& other) const {
  Model linear = model_;
  linear.kernel = Kernel::linear;
  return {context_, linear, other};
}

std::vector<double> KernelDistances::from(const std::vector<std::uint64_t>& chosen,
                                          Threads* threads) const {
  std::vector<double> distances;
  from(chosen, threads, distances);
  return distances;
}

void KernelDistances::from(const std::vector<std::uint64_t>& chosen, Threads* threads,
                           std::vector<double>& distances) const {
  distances.resize(chosen.size() * rows_.count);
  if (!framed_) {
    for (std::size_t at = 0; const std::uint64_t target : chosen) {
      for (std::uint64_t i = 0; i < rows_.count; ++i) {
        const double value = rows_.at(target, i);
        distances[at++] = std::max((rows_.selves[i] - value) + (rows_.selves[target] - value), 0.0);
      }
    }
    return;
  }
  const std::vector<double> values = sample_.values_of(chosen);
  Rows<double> targets{values.data(), chosen.size(), rows_.columns};
  std::vector<double> selves;
  if (rows_.selves != nullptr) {
    for (const std::uint64_t i : chosen) selves.push_back(rows_.selves[i]);
    targets.selves = selves.data();
  }
  measure(targets, threads, distances.data());
}

std::vector<double> KernelDistances::from_points(const double* values, std::size_t count,
                                                 Threads* threads) const {
  std::vector<double> distances(count * rows_.count);
  measure({values, count, rows_.columns}, threads, distances.data());
  return distances;
}

void KernelDistances::measure(const Rows<double>& targets, Threads* threads,
                              double* distances) const {
  const FramedRows framed(targets, geometry_.metric(), kTargetBlock);
  // Enough work to be worth a task.
  const std::uint64_t at_once = targets.count * rows_.columns < 1024 ? 512 : 128;
  const auto measure_part = [&](Range some) {
    measure_in_vectors(geometry_.metric(), *framed_, some, framed, distances);
  };
  if (threads == nullptr) return measure_part({0, rows_.count});
  threads->parallel_for(ceil_div(rows_.count, at_once), [&](std::size_t part) {
    measure_part({part * at_once, std::min((part + 1) * at_once, rows_.count)});
  });
}

void KernelDistances::for_each_row(
    Threads& threads, std::size_t stride,
    const std::function<void(std::uint64_t, const double*)>& use) const {
  const std::size_t span = kTargetsAtOnce * stride;
  threads.parallel_for(ceil_div(sample_.size(), span), [&](std::size_t part) {
    std::vector<std::uint64_t> chosen;
    for (std::size_t i = part * span; i < std::min((part + 1) * span, sample_.size()); i += stride)
      chosen.push_back(i);
    const std::vector<double> distances = from(chosen);
    for (std::size_t k = 0; k < chosen.size(); ++k) use(chosen[k], &distances[k * sample_.size()]);
  });
}

}  // namespace warpcomb::cluster
