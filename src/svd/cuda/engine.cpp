// The GPU's engine: small matrices go to a thread or a thread group each, mid-sized ones through
// batched products together or to a stream each, and large ones one at a time to the whole GPU.
#include <algorithm>
#include <deque>
#include <numeric>
#include <utility>

#include "core/cuda/downloads.hpp"
#include "core/cuda/workspace.hpp"
#include "svd/cuda/batched/per_group.hpp"
#include "svd/cuda/large/kernels.hpp"
#include "svd/cuda/midsize/kernels.hpp"
#include "svd/engine.hpp"
#include "svd/large/solve.hpp"
#include "svd/tuning.hpp"

namespace warpcomb::svd {
namespace {

struct BatchedMemory {
  explicit BatchedMemory(Gpu& owner) : gpu(owner) {}

  Gpu& gpu;
  DeviceBuffer& scratch = gpu.add_buffer();
  DeviceBuffer& ranks = gpu.add_buffer();
  DeviceBuffer tally;
};

/// A stream with its own libraries, for one host thread.
struct Worker {
  explicit Worker(const Gpu& first) : gpu(first.index(), nullptr, first.memory()) {}

  Gpu gpu;
  Threads alone{1, {}};
};

/// Unlike Workspace::fetch it takes no pinned stage, which the next piece may be using.
template <class T>
std::vector<T> download(const Gpu& gpu, const T* from, std::size_t count) {
  std::vector<T> values(count);
  gpu.transfer(from, count * sizeof(T), values.data());
  return values;
}

/// Whether the matrices lie one after another, each by rows or by columns.
template <class T>
bool is_packed(const Problem<T>& problem) {
  const auto each = static_cast<std::int64_t>(problem.rows() * problem.columns());
  return (problem.batch == 1 || problem.a.stride == each) && problem.a.first.is_packed();
}

/// Uploads, solves and downloads a packed batch in pieces, which overlap.
template <class T>
Outcome solve_packed(Gpu& gpu, Threads& threads, const Problem<T>& problem,
                     const std::function<Outcome(const Problem<T>&)>& solve) {
  const std::uint64_t each = problem.rows() * problem.columns() * sizeof(T);
  const std::uint64_t step =
      ceil_div(tuning::kUploadBytes,
               std::max(each, static_cast<std::uint64_t>(problem.left.stride) * sizeof(T)));
  std::vector<Range> pieces;
  for (std::uint64_t first = 0; first < problem.batch; first += step)
    pieces.push_back({first * each, std::min(problem.batch, first + step) * each});
  auto& downloads = gpu.scratch<Downloads>(gpu, threads);
  Outcome outcome;
  const auto solve_piece = [&](std::size_t i, const std::uint8_t* placed) {
    Problem<T> piece = problem.slice(i * step, pieces[i].size() / each);
    piece.a.first.data = reinterpret_cast<const T*>(placed);
    piece.values = downloads.stand_in(piece.values, piece.batch * piece.kept);
    for (Stack<T>* factor : {&piece.left, &piece.right}) {
      if (factor->first.data == nullptr) continue;
      factor->first.data = downloads.stand_in(
          factor->first.data, piece.batch * static_cast<std::uint64_t>(factor->stride));
    }
    outcome.include(solve(piece), i * step);
    downloads.send();
  };
  downloads.during([&] {
    gpu.for_each_piece(
        threads,
        {reinterpret_cast<const std::uint8_t*>(problem.a.first.data), problem.batch * each}, pieces,
        solve_piece);
  });
  return outcome;
}

/// One thread group a matrix.
template <class T>
Outcome solve_batched(Gpu& gpu, Threads& threads, const Problem<T>& problem) {
  using cuda::Batched;
  auto& memory = gpu.scratch<BatchedMemory>(gpu);
  const cuda::GroupShape shape = Batched<T>::shape(problem, most_shared_memory());
  const std::uint64_t step =
      tuning::kLaunchWork / ((problem.rows() + 32) * problem.columns() * problem.columns());
  Outcome outcome;
  for (std::uint64_t first = 0; first < problem.batch; first += step) {
    threads.poll();
    const Problem<T> part = problem.slice(first, std::min(step, problem.batch - first));
    const std::uint64_t most = std::uint64_t{gpu.multiprocessors()} *
                               (shape.in_shared ? 256 : std::max(1U, 1024 / shape.threads / 2));
    const auto blocks =
        static_cast<unsigned>(std::min(most, ceil_div<std::uint64_t>(part.batch, shape.groups)));
    void* scratch = shape.in_shared
                        ? nullptr
                        : memory.scratch.reserve<std::byte>(std::size_t{16} * blocks *
                                                            shape.groups * shape.matrix_chunks);
    auto* ranks = memory.ranks.reserve<std::uint16_t>(part.batch);
    auto* placed_tally = memory.tally.reserve<cuda::Tally>(1);
    check(cudaMemsetAsync(placed_tally, 0, sizeof *placed_tally, gpu.stream()), "to clear memory");
    if (!Batched<T>::solve_tiny(part, ranks, placed_tally, gpu.stream()))
      Batched<T>::solve(part, shape, blocks, scratch, ranks, placed_tally, gpu.stream());
    const cuda::Tally tally = download(gpu, placed_tally, 1)[0];
    outcome.sweeps = std::max(outcome.sweeps, tally.sweeps);
    if (tally.has_incomplete != 0) {
      const auto warps =
          static_cast<unsigned>(std::min<std::uint64_t>(part.batch, gpu.multiprocessors() * 32));
      Batched<T>::complete(part, warps,
                           memory.scratch.reserve<T>(warps * part.rows() * part.columns()), ranks,
                           gpu.stream());
      gpu.synchronize();
    }
    if (tally.needs_fallback == 0) continue;
    for (std::uint64_t item = first; const std::uint16_t rank : download(gpu, ranks, part.batch)) {
      if (rank == cuda::kNeedsFallback) outcome.needs_fallback.push_back(item);
      ++item;
    }
  }
  return outcome;
}

/// One matrix at a time on each of several streams, since one of some hundred columns keeps only a
/// few multiprocessors busy.
template <class T>
Outcome solve_on_streams(Gpu& gpu, Threads& threads, const Problem<T>& problem,
                         const std::vector<std::uint64_t>& items, Method method) {
  constexpr std::uint64_t kBetweenPolls = 4 * tuning::kMaxStreams;
  auto& workers = gpu.scratch<std::deque<Worker>>();
  const auto count = std::min<std::uint64_t>({tuning::kMaxStreams, threads.count(), items.size()});
  while (workers.size() < count) workers.emplace_back(gpu);
  gpu.synchronize();
  std::vector<Outcome> parts(count);
  for (std::uint64_t first = 0; first < items.size(); first += kBetweenPolls) {
    threads.parallel_for(count, [&](std::size_t i) {
      OnCurrentGpu<Workspace> memory(workers[i].gpu, workers[i].alone);
      const auto dense = cuda::dense_on_gpu<Wide<T>>(memory, workers[i].gpu, workers[i].alone);
      const std::uint64_t end = std::min(items.size(), first + kBetweenPolls);
      for (std::uint64_t at = first + i; at < end; at += count)
        parts[i].include(solve_large(*dense, problem.slice(items[at], 1), method), items[at]);
    });
  }
  Outcome outcome;
  for (const Outcome& part : parts) outcome.include(part);
  return outcome;
}

/// Takes a problem in host memory through `solve` in pieces, each placed in the GPU's memory.
template <class T>
Outcome solve_from_host(Context::State& context, Gpu& gpu, const Problem<T>& problem,
                        const std::function<Outcome(const Problem<T>&)>& solve) {
  if (is_packed(problem)) return solve_packed(gpu, context.threads, problem, solve);
  const std::uint64_t each = problem.rows() * problem.columns();
  std::vector<T> values(problem.batch * each);
  const Stack<T> copy{{values.data(), problem.rows(), problem.columns(), 1,
                       static_cast<std::int64_t>(problem.rows()), problem.is_wide()},
                      static_cast<std::int64_t>(each)};
  const auto on_cpu = cpu_engine<T>(context);
  const auto dense = on_cpu->dense();
  for (std::uint64_t item = 0; item < problem.batch; ++item)
    dense->copy(problem.a[item], copy[item], {});
  Problem<T> packed = problem;
  packed.a = {copy.first.read_only(), copy.stride};
  return solve_packed(gpu, context.threads, packed, solve);
}

template <class T>
class GpuEngine final : public OnCurrentGpu<Engine<T>> {
 public:
  GpuEngine(Context::State& context, Gpu& gpu)
      : OnCurrentGpu<Engine<T>>(gpu, context.threads), context_(context) {}

  Outcome solve(const Problem<T>& problem, int device, Method method) override {
    const bool midsize = is_midsize(problem, method);
    const bool small = is_small(problem, method, true);
    const auto solve_placed = [&](const Problem<T>& placed) {
      if (small && !midsize) return solve_batched(gpu_, threads_, placed);
      Outcome outcome{0, std::vector<std::uint64_t>(placed.batch)};
      std::iota(outcome.needs_fallback.begin(), outcome.needs_fallback.end(), 0);
      if (midsize) outcome = cuda::solve_midsize(gpu_, *dense(), placed);
      const std::vector<std::uint64_t> left = std::exchange(outcome.needs_fallback, {});
      if (suits_streams(placed.slice(0, left.size()))) {
        outcome.include(solve_on_streams(gpu_, threads_, placed, left, method));
        return outcome;
      }
      for (const std::uint64_t item : left)
        outcome.include(solve_large(*dense(), placed.slice(item, 1), method), item);
      return outcome;
    };
    return device == Bytes::kHost ? solve_from_host<T>(context_, gpu_, problem, solve_placed)
                                  : solve_placed(problem);
  }

  std::unique_ptr<Dense<Wide<T>>> dense() override {
    return cuda::dense_on_gpu<Wide<T>>(*this, gpu_, threads_);
  }

 private:
  using OnGpu<Engine<T>>::gpu_, OnGpu<Engine<T>>::threads_;

  Context::State& context_;
};

}  // namespace

template <class T>
std::unique_ptr<Engine<T>> cuda_engine(Context::State& context, int device) {
  return std::make_unique<GpuEngine<T>>(context, context.gpu(device));
}

#define WARPCOMB_DEFINE(T) template std::unique_ptr<Engine<T>> cuda_engine(Context::State&, int);
WARPCOMB_FOR_EACH_NUMBER(WARPCOMB_DEFINE)

}  // namespace warpcomb::svd
