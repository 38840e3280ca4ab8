// For jobs whose tasks are whole searches: a context of one CPU thread for each thread of another.
#pragma once

#include <vector>

#include "core/state.hpp"

namespace warpcomb {

class WorkerContexts {
 public:
  explicit WorkerContexts(Context& parent) : parent_(parent), contexts_(parent.threads()) {}

  /// Only that worker may call it.
  Context& operator[](unsigned worker) {
    if (!contexts_[worker])
      contexts_[worker] = std::make_unique<Context>(ContextOptions{{Device::Kind::cpu}, 1});
    return *contexts_[worker];
  }

  /// The method of a worker's latest run, on the parent's threads.
  [[nodiscard]] std::string engine() const {
    for (const auto& context : contexts_) {
      if (!context) continue;
      const std::string_view own = context->last_run().engine;
      if (const std::size_t cpu = own.rfind("cpu ("); cpu != own.npos)
        return std::string(own.substr(0, cpu)) + parent_.state().describe_cpu();
      if (!own.empty()) return std::string(own);
    }
    return {};
  }

 private:
  Context& parent_;
  std::vector<std::unique_ptr<Context>> contexts_;
};

}  // namespace warpcomb
