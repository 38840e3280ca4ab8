// The ray-casting engine: the CPU's, but for its traversals and its general sweep.
#include "dag/cpu/engine.hpp"

#include "dag/rays/scene.hpp"

namespace warpcomb::dag {
namespace {

class RayEngine final : public CpuEngine {
 public:
  explicit RayEngine(Context::State& context) : CpuEngine(context), device_(context.ray_device()) {}

  [[nodiscard]] std::string_view name() const override { return device_->name(); }
  [[nodiscard]] bool searches() const override { return false; }
  [[nodiscard]] bool sweeps(std::uint32_t /*scenarios*/) const override { return false; }

  Traversed traverse(const Csr& csr, const AnyOperator& op) override {
    Traversed result;
    with_scene(csr, [&](Scene& scene) { result = scene.traverse(threads_, op); });
    return result;
  }

  void propagate(const AnyPull& pull, const Csr& edges, const Bounds& bounds,
                 Direction direction) override {
    with_scene(edges, [&](Scene& scene) { scene.propagate(threads_, pull, bounds, direction); });
    std::visit([this](const auto& typed) { note_oddities(typed); }, pull);
  }

 private:
  template <class Use>
  void with_scene(const Csr& csr, const Use& use) {
    guard_vulkan([&] {
      const std::scoped_lock lock(csr.scene_mutex, device_->mutex);
      if (!csr.scene || &csr.scene->device() != device_.get())
        csr.scene = std::make_shared<Scene>(device_, csr.graph);
      use(*csr.scene);
    });
  }

  std::shared_ptr<RayDevice> device_;
};

}  // namespace

std::unique_ptr<Engine> ray_engine(Context::State& context) {
  return std::make_unique<RayEngine>(context);
}

}  // namespace warpcomb::dag
