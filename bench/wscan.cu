// w-SCAN against the method before it: a block sweeps the table by antidiagonals, which it keeps
// in shared memory. Both mark the same ends of the same text. Usage: bench_wscan [LETTERS]
#include <algorithm>
#include <cstdio>
#include <random>
#include <set>
#include <string>

#include "approx/cuda/common.cuh"
#include "approx/plan/queries.hpp"
#include "core/clock.hpp"

namespace warpcomb::approx::cuda {
namespace {

constexpr int kChunkLetters = 1 << 14;

// One thread for each row. Three antidiagonals take turns, with a barrier after each.
__global__ void wavefront_kernel(DeviceText text, const char* pattern, int bound, WindowList out) {
  extern __shared__ int diagonals[];
  const auto rows = static_cast<int>(blockDim.x);
  const int row = static_cast<int>(threadIdx.x) + 1;
  int* before = diagonals;
  int* previous = before + rows + 1;
  int* current = previous + rows + 1;
  before[row] = previous[row] = current[row] = row;
  if (row == 1) before[0] = previous[0] = current[0] = 0;
  __syncthreads();

  const std::uint64_t reported = std::uint64_t{blockIdx.x} * kChunkLetters;
  const std::uint64_t first = minus_or_zero<std::uint64_t>(reported, rows + bound);
  const auto columns = static_cast<int>(min(text.size, reported + kChunkLetters) - first);
  const auto letter = static_cast<std::uint8_t>(pattern[row - 1]);
  for (int column = 1 - row; column < columns + rows - row; ++column) {
    if (column >= 0 && column < columns) {
      const std::uint64_t at = first + column;
      const int cell = min(before[row - 1] + (text.letters[at] != letter ? 1 : 0),
                           min(previous[row - 1], previous[row]) + 1);
      current[row] = cell;
      if (row == rows && cell <= bound && at >= reported) append(out, {at + 1, at + 2, 0});
    }
    __syncthreads();
    int* oldest = before;
    before = previous;
    previous = current;
    current = oldest;
  }
}

template <class T>
const T* upload(DeviceBuffer& buffer, std::span<const T> values) {
  T* copy = buffer.reserve<T>(values.size());
  check(cudaMemcpy(copy, values.data(), values.size_bytes(), cudaMemcpyHostToDevice), "to copy");
  return copy;
}

struct Timed {
  double seconds;
  std::set<std::uint64_t> ends;
};

template <class Launch>
Timed measure(const Job& job, const Launch& launch) {
  std::vector<double> times;
  for (int run = 0; run < 4; ++run) {
    check(cudaMemset(job.out.count, 0, sizeof(unsigned)), "to clear");
    const auto started = Clock::now();
    launch();
    check(cudaDeviceSynchronize(), "to sweep");
    times.push_back(seconds_since(started));
  }
  std::sort(times.begin() + 1, times.end());  // The first run warms up.
  Timed timed{times[2], {}};
  unsigned count = 0;
  check(cudaMemcpy(&count, job.out.count, sizeof count, cudaMemcpyDeviceToHost), "to copy");
  for (const Window& window : std::span(job.out.windows, count)) {
    for (std::uint64_t end = window.begin; end < window.end; ++end) timed.ends.insert(end);
  }
  return timed;
}

bool compare(const Job& job, const std::string& pattern) {
  const auto rows = static_cast<std::uint32_t>(pattern.size());
  const std::uint32_t bound = rows / 16;
  const Queries queries({&pattern, 1}, {});
  std::vector<LetterTest> tests;
  for (const char letter : pattern) tests.push_back(queries.letters.test(letter));
  std::array<DeviceBuffer, 4> memory;
  const TableQuery query{0, bound, rows, upload<LetterTest>(memory[0], tests),
                         upload<std::uint8_t>(memory[1], queries.letters.codes())};
  const char* letters = upload<char>(memory[2], pattern);

  const Timed wscan = measure(job, [&] { sweep_wscan(job, query, memory[3]); });
  const Timed wavefront = measure(job, [&] {
    const auto blocks =
        static_cast<unsigned>(ceil_div<std::uint64_t>(job.text.size, kChunkLetters));
    wavefront_kernel<<<blocks, rows, sizeof(int) * 3 * (rows + 1)>>>(
        job.text, letters, static_cast<int>(bound), job.out);
  });
  const double teracells = static_cast<double>(job.text.size) * rows / 1e12;
  std::printf("m=%-5u w-SCAN %.2f T cells/s   wavefront %.2f T cells/s   ratio %.2f\n", rows,
              teracells / wscan.seconds, teracells / wavefront.seconds,
              wavefront.seconds / wscan.seconds);
  return !wscan.ends.empty() && wscan.ends == wavefront.ends;
}

int run(std::size_t size) {
  if (const DeviceInfo gpu = list_devices().at(1); !gpu.usable) {
    std::printf("w-SCAN skipped: %s\n", gpu.description.c_str());
    return 0;
  }
  std::mt19937 random(1);
  std::vector<std::uint8_t> text(std::max<std::size_t>(size, 4096));
  for (std::uint8_t& letter : text) letter = "ACGT"[random() % 4];
  std::array<DeviceBuffer, 2> memory;
  PinnedBuffer windows;
  int multiprocessors = 0;
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0),
        "to describe the GPU");
  const Job job{nullptr,
                static_cast<unsigned>(multiprocessors),
                {upload<std::uint8_t>(memory[0], text), text.size()},
                {0, text.size()},
                {windows.reserve<Window>(kStepCapacity),
                 memory[1].reserve<unsigned>(1),
                 kStepCapacity,
                 {0, text.size() + 1}}};
  for (const int rows : {32, 128, 1024}) {
    const auto middle = text.begin() + std::ssize(text) / 2;
    if (!compare(job, std::string(middle, middle + rows))) throw Error("the two methods disagree");
  }
  return 0;
}

}  // namespace
}  // namespace warpcomb::approx::cuda

int main(int argc, char** argv) {
  try {
    return warpcomb::approx::cuda::run(argc > 1 ? std::stoull(argv[1]) : std::size_t{1} << 28);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench_wscan: %s\n", error.what());
    return 1;
  }
}
