#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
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

/// As score() in common.py.
inline void score(std::string_view device, std::string_view name, std::string_view who,
                  double value) {
  if (const char* path = std::getenv("WARPCOMB_SCORES"))
    std::ofstream(path, std::ios::app)
        << device << '\t' << name << '\t' << who << '\t' << value << '\n';
}

inline bool has_flag(int argc, char** argv, std::string_view flag) {
  return std::count(argv + 1, argv + argc, flag) != 0;
}

/// Runs bench(quick), and turns an error into the exit status.
template <class Bench>
int run_benchmark(int argc, char** argv, const Bench& bench) noexcept {
  try {
    bench(has_flag(argc, argv, "--quick"));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

}  // namespace warpcomb
