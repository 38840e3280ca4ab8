// The distances within a sample whose values are on the host.
#pragma once

#include "cluster/init/sample.hpp"

namespace warpcomb::cluster {

/// Measures kernel distances within a sample, on the host, in units of its own.
class KernelDistances {
 public:
  KernelDistances(Context::State& context, const Model& model, const Sample& sample);

  [[nodiscard]] const Sample& sample() const { return sample_; }
  [[nodiscard]] const Model& model() const { return model_; }
  /// Plain squared distances, in the same columns' scales, for the `other` sample.
  [[nodiscard]] KernelDistances plain(const Sample& other) const;
  [[nodiscard]] double factor() const { return geometry_.factor(); }
  /// For each chosen row, its distance to all. Any thread may call it, but for `threads`.
  [[nodiscard]] std::vector<double> from(const std::vector<std::uint64_t>& chosen,
                                         Threads* threads = nullptr) const;
  /// The same into `distances`, whose memory serves again.
  void from(const std::vector<std::uint64_t>& chosen, Threads* threads,
            std::vector<double>& distances) const;
  /// The same for any points, if the kernel is Gaussian or linear.
  [[nodiscard]] std::vector<double> from_points(const double* values, std::size_t count,
                                                Threads* threads = nullptr) const;
  /// Calls use(row, its distances) for every `stride`th row, on any thread.
  void for_each_row(Threads& threads, std::size_t stride,
                    const std::function<void(std::uint64_t, const double*)>& use) const;

 private:
  void measure(const Rows<double>& targets, Threads* threads, double* distances) const;

  Context::State& context_;
  Model model_;
  const Sample& sample_;
  std::unique_ptr<Engine<double>> engine_;
  Geometry<double> geometry_;
  Held<double> rows_;
  std::unique_ptr<FramedRows> framed_;  // Unless the kernel is precomputed.
};

}  // namespace warpcomb::cluster
