// This also runs on its own, under ThreadSanitizer. That cannot see into oneTBB, so each context
// has one thread.
#include <future>
#include <latch>

#include "core/workload.hpp"
#include "support/environment.hpp"

namespace warpcomb::test {
namespace {

void share_on(Device::Kind device) {
  constexpr int kThreads = 4;
  Context first({{device}, 1});
  for (const auto& [name, job] : make_jobs(first)) {
    std::latch start(kThreads);
    std::vector<std::future<std::vector<double>>> answers;
    answers.reserve(kThreads);
    for (int thread = 0; thread < kThreads; ++thread) {
      answers.push_back(std::async(std::launch::async, [&, &job = job] {
        start.arrive_and_wait();
        Context own({{device}, 1});
        job(own);
        return job(own);
      }));
    }
    for (auto& answer : answers) answer.wait();
    const std::vector<double> wanted = job(first);
    EXPECT_FALSE(wanted.empty()) << name;
    for (auto& answer : answers) EXPECT_EQ(answer.get(), wanted) << name;
  }
}

TEST(Sharing, ManyThreadsUseOneObject) { share_on(Device::Kind::cpu); }

TEST(Sharing, ManyThreadsUseOneObjectOnAGpu) {
  need_gpu();
  if (!IsSkipped() && !HasFatalFailure()) share_on(Device::Kind::cuda);
}

}  // namespace
}  // namespace warpcomb::test
