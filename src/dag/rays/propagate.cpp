// The general sweep by rays: a launch for each level of the plan.
#include <algorithm>

#include "dag/rays/scene.hpp"

namespace warpcomb::dag {

void Scene::propagate(Threads& threads, const AnyPull& pull, const Bounds& bounds,
                      Direction direction) {
  constexpr std::size_t kLevelsAtOnce = 256;
  const auto& pipeline =
      Pipeline<PullArguments>::of(*device_, std::holds_alternative<Pull<double>>(pull));
  const auto sweep = [&]<class T>(const Pull<T>& typed) {
    const std::size_t bytes = std::size_t{nodes_} * typed.columns * sizeof(T);
    const RayBuffer rows = device_->place(typed.values, bytes);
    const RayBuffer order = device_->place(typed.order, nodes_ * sizeof(Node));
    const RayBuffer weights =
        typed.weights == nullptr ? RayBuffer{} : device_->place(typed.weights, edges_ * sizeof(T));
    std::uint32_t faults = 0;
    const RayBuffer placed_faults = device_->place(&faults, sizeof faults);
    PullArguments arguments{arguments_.scene,
                            arguments_.columns_of_node,
                            arguments_.slots,
                            arguments_.ends,
                            order.address,
                            placed_faults.address,
                            weights.address,
                            rows.address,
                            0,
                            typed.columns,
                            static_cast<std::uint32_t>(pull.index()),
                            static_cast<std::uint32_t>(typed.combine),
                            static_cast<std::uint32_t>(typed.along)};
    const std::size_t levels = edges_ == 0 ? 0 : bounds.size() - 1;
    for (std::size_t first = 0; first < levels; first += kLevelsAtOnce) {
      threads.poll();
      device_->submit([&](const vk::raii::CommandBuffer& commands) {
        pipeline.bind(commands);
        for (std::size_t i = first; i < std::min(levels, first + kLevelsAtOnce); ++i) {
          const std::size_t level = direction == Direction::forward ? i : levels - 1 - i;
          arguments.first = bounds[level];
          RayDevice::order(commands);
          pipeline.cast(commands, arguments, bounds[level + 1] - bounds[level]);
        }
      });
    }
    device_->receive(placed_faults, sizeof faults, &faults);
    check_hits(faults);
    if ((faults & kRayOverflow) != 0) *typed.oddities |= kOverflowed;
    device_->receive(rows, bytes, typed.out);
  };
  std::visit(sweep, pull);
}

}  // namespace warpcomb::dag
