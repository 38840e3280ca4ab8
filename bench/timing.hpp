#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <functional>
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

/// The median CPU time of each call, for work on one thread. They take turns, so that a busy spell
/// of the machine slows all alike. With no runs, the times are those of the warm-up.
inline std::vector<double> cpu_seconds_in_turns(int runs,
                                                const std::vector<std::function<void()>>& calls) {
  std::vector<std::vector<double>> times(calls.size());
  for (int run = 0; run <= runs; ++run) {
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const std::clock_t started = std::clock();
      calls[i]();
      if (run != 0 || runs == 0)
        times[i].push_back(static_cast<double>(std::clock() - started) / CLOCKS_PER_SEC);
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& each : times) {
    std::ranges::sort(each);
    medians.push_back(each[each.size() / 2]);
  }
  return medians;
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
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    bench(has_flag(argc, argv, "--quick"));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

}  // namespace warpcomb
