// What every public function of the module does around its work.
#pragma once

#include <functional>
#include <initializer_list>
#include <string_view>

#include "core/memory/limits.hpp"
#include "core/state.hpp"
#include "turbo/chain/unsigned_input.hpp"
#include "turbo/engine.hpp"

namespace warpcomb::turbo {

/// Picks the engine by the memory that holds a call's arrays, and records the run at its end.
class Call {
 public:
  /// `devices` are the arrays' devices. Throws if they differ.
  Call(Context& context, std::initializer_list<int> devices);

  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] Context::State& context() const { return context_; }
  /// The coded values in a batch that suits the engine.
  [[nodiscard]] std::uint64_t batch_values() const {
    return engine_->device() == Bytes::kHost ? tuning::kThreadValues * context_.threads.count()
                                             : tuning::kGpuValues;
  }

  /// These throw, naming the first fault.
  void check_bits(Span<const std::uint8_t> bits) const;
  void check_no_nan(const SoftBits& soft) const;

  /// Gives the length of the i-th transmission or frame among some soft bits.
  using Lengths = std::function<std::size_t(std::size_t)>;
  /// Throws if soft bits look like bits or probabilities, or if hard decisions do not.
  void check_signs(const SoftBits& soft, Arrangement arrangement, const Lengths& length) const;
  /// Checks that, and returns soft bits for hard decisions, and others as they are.
  [[nodiscard]] SoftBits admit(const SoftBits& soft, Arrangement arrangement,
                               const Lengths& length) const;

  /// Runs the decoder, on the GPU too if the data is on the host and that is quicker.
  void decode(const Request& request);

  /// Gives `work` a call on the device that the job runs on, which may be this one.
  template <class Work>
  void dispatch(Context& context, const Job& job, const Work& work) {
    run_.dispatch(job, [&](int device) {
      if (device == engine_->device()) return work(*this);
      Call other(context, {device});
      work(other);
    });
  }

  /// Records what decoded.
  void name_run(const Engine& decoder, Method method);
  void set_bytes(std::uint64_t bytes) { run_.set_bytes(bytes); }
  /// Waits for the work. `bytes` is the size of the input.
  void finish(std::uint64_t bytes);

 private:
  [[nodiscard]] bool may_be_unsigned(const SoftBits& soft) const;
  void decode_all(const Request& request);
  void decode_those_not_passed(const Request& request);
  [[nodiscard]] bool decode_host_copy(Request request) const;

  Context::State& context_;
  Run run_{context_, 0};
  Engine* engine_;
};

inline Runs runs_of(Method method) { return is_fast(method) ? Runs::anywhere : Runs::on_cpu; }
/// For so many bytes of soft bits, which hold so many bits.
Estimate estimate_decoding(std::uint64_t bytes, std::uint64_t bits, double iterations);

/// How many `units` of `each` elements the array called `what` holds. Throws if some are left over.
std::size_t count_units(std::string_view what, std::size_t size, std::string_view units,
                        std::size_t each);

}  // namespace warpcomb::turbo
