// What a device supplies to a fit: memory, the heavy Pass, and a loop over the light functors.
#pragma once

#include <memory>
#include <vector>

#include "cluster/common/functors.hpp"
#include "cluster/tuning.hpp"
#include "core/memory/large_pages.hpp"
#include "core/memory/workspace.hpp"
#include "core/range.hpp"

namespace warpcomb::cluster {

/// Rows, with whatever memory had to be made for them.
template <class T>
struct Held : Rows<T> {
  template <class U>
  const U* keep(const Array<U>& array) {
    owned.push_back(array);
    return array.get();
  }

  std::vector<std::shared_ptr<void>> owned{};
};

template <class T>
class Engine : public Workspace {
 public:
  /// Returns a tally for each column.
  virtual std::vector<Tally> tally(std::uint64_t rows, std::uint64_t columns,
                                   const Step<T>& step) = 0;
  /// The same for a step whose tallies are not wanted. The host need not wait for it.
  virtual void apply(std::uint64_t rows, std::uint64_t columns, const Step<T>& step) {
    tally(rows, columns, step);
  }
  /// Writes pass.sum_count() sums, in the engine's memory.
  virtual void run(const Pass<T>& pass, double* sums) = 0;
  /// The plain iteration: repeats a Job::fit and moves the `centres`, which are its targets, until
  /// they stop. It leaves the last `sums`.
  virtual Progress iterate(const Pass<T>& pass, T* centres, Stop stop, double* sums) {
    const std::uint32_t columns = pass.rows.columns;
    Progress progress;
    while (!progress.converged && progress.iterations < stop.max_iterations) {
      run(pass, sums);
      const Tally moves =
          tally(pass.targets.count * columns, 1, MoveCentres<T>{sums, columns, centres})[0];
      advance(progress, objective_of(pass, sums), moves.sums[0], pass.metric, stop.tolerance);
    }
    return progress;
  }
  [[nodiscard]] virtual bool reads_sparse_rows() const { return false; }
  /// Whether so many bytes of rows would leave room for the work.
  [[nodiscard]] virtual bool has_room_for(std::uint64_t /*bytes*/) const { return true; }

  /// The objective among the `sums` of a pass.
  double objective_of(const Pass<T>& pass, const double* sums) {
    return fetch(sums + pass.sum_count() - Totals::kSize, 1)[0];
  }

  /// The centres' total weights, among the `sums` of a Job::fit.
  std::vector<double> masses_of(const Pass<T>& pass, const double* sums) {
    std::vector<double> masses;
    for (const Tally& each : tally(1, pass.targets.count, ReadMasses{sums, pass.width()}))
      masses.push_back(each.sums[0]);
    return masses;
  }

  /// Runs a pass as a Job::assign, and returns its rows' Leaders on the host.
  std::vector<Leaders> find_leaders(Pass<T> pass) {
    const Array<Leaders> leaders = make<Leaders>(pass.rows.count);
    pass.job = Job::assign;
    pass.leaders = leaders.get();
    run(pass, make<double>(Totals::kSize).get());
    return fetch(leaders.get(), pass.rows.count);
  }

  /// Those rows of `from`, dense and in C order; and only those `columns`, unless that is empty.
  Array<T> gather(const Rows<T>& from, const std::vector<std::uint64_t>& rows,
                  const std::vector<std::uint64_t>& columns = {}) {
    const std::uint64_t width = columns.empty() ? from.columns : columns.size();
    Array<T> to = make<T>(rows.size() * width);
    apply(rows.size(), width,
          Gather<T>{from, place<std::uint64_t>(rows).get(),
                    columns.empty() ? nullptr : place<std::uint64_t>(columns).get(), width,
                    to.get()});
    return to;
  }

  /// The same, on the host.
  std::vector<double> pick(const Rows<T>& from, const std::vector<std::uint64_t>& rows,
                           const std::vector<std::uint64_t>& columns = {}) {
    const std::vector<T> values =
        fetch(gather(from, rows, columns).get(),
              rows.size() * (columns.empty() ? from.columns : columns.size()));
    return {values.begin(), values.end()};
  }
};

template <class T>
std::unique_ptr<Engine<T>> cpu_engine(Context::State& context, Method method = Method::automatic);
template <class T>
std::unique_ptr<Engine<T>> cuda_engine(Context::State& context, int device);

/// It asks the shards for whatever reads their rows, and does the rest on the CPU.
template <class T>
std::unique_ptr<Engine<T>> shard_engine(Context::State& context, const Shards& shards);
/// Stands for the shards' rows. Only shard_engine can read them.
template <class T>
Held<T> rows_of(const Shards& shards);

/// The CPU's two ways through some of a pass's rows. Each adds to pass.sum_count() sums.
template <class T>
void add_by_reference(const Pass<T>& pass, Range rows, double* sums);
template <class T>
void add_in_vectors(const Pass<T>& pass, Range rows, double* sums);
/// The middle of a pass alone. `squares` has each row's squared distances, which a Job::fit turns
/// into its weights. It adds to the Totals.
template <class T>
void share_in_vectors(const Pass<T>& pass, Range rows, T* squares, double* totals);
/// The step, for some of its rows, on CPU vectors.
template <class T>
void find_in_vectors(const FindNearest<T>& step, Range rows);

// Initialisation measures its sample again and again, always on CPU vectors.

/// Rows in a metric's frame, in blocks of `at_once` rows that each lie column by column. Two more
/// columns hold their squared lengths and their selves. Zeros fill the last block.
struct FramedRows {
  FramedRows(const Rows<double>& rows, const Metric<double>& metric, std::size_t at_once);

  /// Where the first column of row i is.
  [[nodiscard]] const double* row(std::size_t i) const { return &values[offset(i)]; }
  [[nodiscard]] std::size_t offset(std::size_t i) const {
    return (i - i % block) * (columns + 2) + i % block;
  }

  std::size_t count;
  std::size_t columns;
  std::size_t block;
  LargeTable<double> values;
};

/// With two vectors of rows, the sums of so many targets nearly fill the sixteen registers of AVX2.
inline constexpr std::size_t kTargetBlock = 6;
inline constexpr std::size_t kRowBlock = 16;
/// For a caller that has many targets, and takes their distances a few at a time.
inline constexpr std::size_t kTargetsAtOnce = 3 * kTargetBlock;

/// Writes the kernel distances of some of the `rows`, from the start of a block on; none is below
/// 0. `distances` has room for all the rows', for each target in turn. The kernel is not
/// precomputed.
void measure_in_vectors(const Metric<double>& metric, const FramedRows& rows, Range some,
                        const FramedRows& targets, double* distances);

}  // namespace warpcomb::cluster
