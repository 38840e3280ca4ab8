// The dispatcher's rules, on GPUs that exist only as a count of their starts.
#include "core/dispatch.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "core/state.hpp"
#include "core/tuning.hpp"

namespace warpcomb {
namespace {

using Kind = Device::Kind;
using Devices = std::vector<int>;

constexpr int kCpu = Bytes::kHost;
constexpr int kGpu = 3;

Error gpu_failure() { return Error("out of memory", Error::Kind::device); }

/// On one thread, with nothing to send.
Job saving(double seconds) {
  return {.estimate = [seconds] { return Estimate{.serial_seconds = seconds}; }};
}

class Machine : public Gpus {
 public:
  explicit Machine(Kind wanted = Kind::automatic, std::uint64_t expected_bytes = 0)
      : dispatcher(wanted, 1, *this, expected_bytes) {}

  int start(int device) override {
    ++starts;
    if (!can_start) throw gpu_failure();
    dispatcher.note_start(seconds_per_double);
    return device == kCpu ? kGpu : device;
  }
  [[nodiscard]] bool may_start_later() const override { return has_gpu; }

  /// The devices on which the job was tried. On a GPU it throws `failure`, if there is one.
  Devices run(const Job& job, const std::optional<Error>& failure = {}) {
    Devices tried;
    return dispatcher.dispatch(job, [&](int device) {
      tried.push_back(device);
      if (failure && device != kCpu) throw Error(*failure);
      return tried;
    });
  }

  Dispatcher dispatcher;
  bool has_gpu = true;
  bool can_start = true;
  double seconds_per_double = 0;
  int starts = 0;
};

TEST(Dispatch, StartsCudaOnceTheSavingsPassedUpWouldHavePaidForIt) {
  Machine machine;
  const Job job = saving(0.4 * tuning::kCudaStartSeconds);
  EXPECT_EQ(machine.run(job), Devices{kCpu});
  EXPECT_EQ(machine.run(job), Devices{kCpu});
  EXPECT_EQ(machine.starts, 0);
  EXPECT_EQ(machine.run(job), Devices{kGpu});
  EXPECT_EQ(machine.run(saving(1e-3)), Devices{kGpu});
  EXPECT_EQ(machine.run(saving(1e-6)), Devices{kCpu});
}

TEST(Dispatch, StartsCudaAtOnceIfTheInputToComeWillPayForIt) {
  const Job piece{.estimate = [] { return Estimate{1000, tuning::kCudaStartSeconds / 10}; }};
  EXPECT_EQ(Machine(Kind::automatic, 12'000).run(piece), Devices{kGpu});
  Machine machine(Kind::automatic, 8000);
  for (int i = 0; i < 8; ++i) EXPECT_EQ(machine.run(piece), Devices{kCpu});
}

TEST(Dispatch, CountsTheTransfer) {
  Machine machine;
  EXPECT_EQ(machine.run({.estimate = [] { return Estimate{1e12, 10}; }}), Devices{kCpu});
  EXPECT_EQ(machine.run({.estimate = [] { return Estimate{1e9, 10}; }}), Devices{kGpu});
}

TEST(Dispatch, LeavesAGpuWithSlowFloat64TheJobsThatNeedLittle) {
  const auto job = [](double doubles) {
    return Job{
        .estimate = [doubles] { return Estimate{.cpu_seconds = 10, .gpu_doubles = doubles}; }};
  };
  EXPECT_EQ(Machine().run(job(1e13)), Devices{kGpu});
  Machine slow;
  slow.seconds_per_double = 5e-12;
  EXPECT_EQ(slow.run(job(1e13)), Devices{kCpu});
  EXPECT_EQ(slow.run(job(1e13)), Devices{kCpu});
  EXPECT_EQ(slow.starts, 1);
  EXPECT_EQ(slow.run(job(1e12)), Devices{kGpu});
}

TEST(Dispatch, HeedsTheDataTheMethodAndTheNamedDevice) {
  EXPECT_EQ(Machine().run({.device = 1}), Devices{1});
  EXPECT_EQ(Machine().run({.device = 1, .runs = Runs::on_cpu}), Devices{kCpu});
  EXPECT_EQ(Machine().run({.runs = Runs::on_gpu}), Devices{kGpu});
  EXPECT_EQ(Machine(Kind::cpu).run(saving(100)), Devices{kCpu});
  EXPECT_EQ(Machine(Kind::cuda).run(saving(0)), Devices{kGpu});
  EXPECT_EQ(Machine(Kind::cuda).run({.runs = Runs::on_cpu}), Devices{kCpu});
}

TEST(Dispatch, TheCpuTakesOverFromAGpuThatNobodyAskedFor) {
  Machine machine;
  EXPECT_EQ(machine.run(saving(100), gpu_failure()), (Devices{kGpu, kCpu}));
  EXPECT_EQ(machine.run(saving(100)), Devices{kCpu});
  EXPECT_TRUE(machine.dispatcher.end_call());
  EXPECT_EQ(machine.run(saving(100)), Devices{kGpu});
  EXPECT_FALSE(machine.dispatcher.end_call());
}

TEST(Dispatch, OtherFailuresReachTheCaller) {
  EXPECT_THROW(Machine(Kind::cuda).run({}, gpu_failure()), Error);
  EXPECT_THROW(Machine().run({.device = 0}, gpu_failure()), Error);
  EXPECT_THROW(Machine().run({.runs = Runs::on_gpu}, gpu_failure()), Error);
  EXPECT_THROW(Machine().run({.can_retry = [] { return false; }}, gpu_failure()), Error);
  EXPECT_THROW(Machine().run({}, Error("a NaN")), Error);
  EXPECT_THROW(Machine().run({}, Error("Ctrl-C", Error::Kind::interrupted)), Error);
}

TEST(Dispatch, TriesAFullGpuAgainButNotAMissingOne) {
  for (const bool has_gpu : {true, false}) {
    Machine machine;
    machine.has_gpu = has_gpu;
    machine.can_start = false;
    EXPECT_EQ(machine.run({}), Devices{kCpu});
    machine.dispatcher.end_call();
    machine.can_start = true;
    EXPECT_EQ(machine.run({}), Devices{has_gpu ? kGpu : kCpu});
  }
}

TEST(Dispatch, AnInnerRunNamesTheEngineAndBatchesAddTheirTimes) {
  Context context({.device = {Kind::cpu}});
  {
    const warpcomb::Run outer(context.state(), 1);
    warpcomb::Run(context.state(), 20).set_engine("inner");
  }
  const RunInfo first = context.last_run();
  EXPECT_EQ(first.engine, "inner");
  EXPECT_EQ(first.bytes, 20U);
  warpcomb::Run(context.state(), warpcomb::Run::Resumed{}).set_bytes(30);
  EXPECT_EQ(context.last_run().engine, "inner");
  EXPECT_GT(context.last_run().seconds, first.seconds);
  EXPECT_EQ(warpcomb::Run(context.state(), 5).info().engine, "");
}

}  // namespace
}  // namespace warpcomb
