#include "core/workload.hpp"
#include "support/allocations.hpp"
#include "support/environment.hpp"

namespace warpcomb::test {
namespace {

/// Each of the first allocations fails in turn, and then ever fewer of the rest.
void run_out_of_memory_on(Device::Kind device) {
  Context healthy({{device}, 1});
  for (const auto& [name, job] : make_jobs(healthy)) {
    const std::vector<double> wanted = job(healthy);
    std::size_t failures = 0;
    for (std::size_t spared = 0;; spared += 1 + spared / 16) {
      Context context({{device}, 1});
      fail_allocation_after(spared);
      try {
        const std::vector<double> got = job(context);
        const bool has_failed = !cancel_failure();
        EXPECT_EQ(got, wanted) << name << ", " << spared;
        if (!has_failed) break;
      } catch (const std::bad_alloc&) {
        ++failures;
      }
      ASSERT_EQ(job(context), wanted) << name << ", " << spared;
    }
    EXPECT_NE(failures, 0U) << name;
  }
}

TEST(Faults, AContextWorksAfterMemoryRanOut) { run_out_of_memory_on(Device::Kind::cpu); }

TEST(Faults, AContextWorksAfterHostMemoryRanOutOnAGpu) {
  need_gpu();
  if (!IsSkipped() && !HasFatalFailure()) run_out_of_memory_on(Device::Kind::cuda);
}

}  // namespace
}  // namespace warpcomb::test
