#pragma once

#include <algorithm>
#include <cstdio>
#include <string_view>
#include <vector>

#include "core/clock.hpp"

namespace warpcomb {

/// The seconds of each run after a warm-up, ascending. With no runs, those of the warm-up.
template <class Call>
std::vector<double> time_runs(int runs, const Call& call) {
  std::vector<double> times;
  for (int run = 0; run <= runs; ++run) {
    const auto started = Clock::now();
    call();
    if (run != 0 || runs == 0) times.push_back(seconds_since(started));
  }
  std::ranges::sort(times);
  return times;
}

template <class Call>
double median_seconds(int runs, const Call& call) {
  return time_runs(runs, call)[static_cast<std::size_t>(runs) / 2];
}

/// Runs bench(quick), and turns an error into the exit status.
template <class Bench>
int run_benchmark(int argc, char** argv, const Bench& bench) noexcept {
  try {
    bench(argc > 1 && std::string_view(argv[1]) == "--quick");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

}  // namespace warpcomb
