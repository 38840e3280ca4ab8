// The choice of an engine.
#pragma once

#include "cluster/rows/bring.hpp"

namespace warpcomb::cluster {

/// Returns use(engine). `distances` says about how many will be measured from each row, and
/// `gpu_waits` how many seconds a GPU would stand idle.
template <class T, class Use>
auto on_best_engine(Context::State& context, const Points<T>& points, Method method,
                    double distances, const Use& use, double gpu_waits = 0) {
  const std::uint64_t values = points.rows * points.columns;
  const std::uint64_t bytes = values * (points.halves != nullptr ? 2 : sizeof(T));
  const auto estimate = [&] {
    using namespace tuning;
    if (points.offsets != nullptr) return Estimate{};
    const double cpu = kCpuSecondsPerByte * static_cast<double>(values * sizeof(T)) * distances *
                       (1 + kKernelInColumns / static_cast<double>(points.columns));
    // A distance and a weighted sum each take a multiply-add for a value.
    const double doubles = sizeof(T) == 8 ? 4 * static_cast<double>(values) * distances : 0;
    return Estimate{static_cast<double>(bytes), cpu, gpu_waits + cpu / kGpuSpeedUp, 0, doubles};
  };
  Run run(context, bytes);
  const Runs runs = method == Method::reference ? Runs::on_cpu : Runs::anywhere;
  return run.dispatch({points.device, runs, estimate}, [&](int device) {
    const auto engine =
        device == Bytes::kHost ? cpu_engine<T>(context, method) : cuda_engine<T>(context, device);
    run.set_engine(engine->name());
    return use(*engine);
  });
}

}  // namespace warpcomb::cluster
