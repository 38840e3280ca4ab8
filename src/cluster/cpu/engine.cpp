// The CPU's engine. Threads take fixed segments of the rows, whose sums are merged in order.
#include <algorithm>
#include <span>

#include "cluster/cpu/sparse.hpp"
#include "cluster/cpu/steps.hpp"
#include "cluster/engine.hpp"

namespace warpcomb::cluster {
namespace {

template <class Step>
void take_singly(const Step step, Range range, std::uint64_t columns, Tally* tallies) {
  for (std::uint64_t i = range.begin; i < range.end; ++i) {
    for (std::uint64_t j = 0; j < columns; ++j) step(i, j, tallies[j]);
  }
}

template <class T, class Typed>
void take_step(const Typed& step, Range range, std::uint64_t columns, Tally* tallies) {
  if constexpr (std::is_same_v<Typed, FindNearest<T>>) {
    find_in_vectors(step, range);
  } else if constexpr (std::is_constructible_v<LongStep, const Typed*>) {
    if (!take_in_vectors(&step, range, columns, tallies))
      take_singly(step, range, columns, tallies);
  } else {
    take_singly(step, range, columns, tallies);
  }
}

template <class T>
class CpuEngine final : public OnHost<Engine<T>> {
 public:
  CpuEngine(Context::State& context, Method method)
      : OnHost<Engine<T>>(context, method == Method::reference),
        threads_(context.threads),
        is_reference_(method == Method::reference),
        add_(method == Method::reference ? add_by_reference<T> : add_in_vectors<T>) {}

  [[nodiscard]] bool reads_sparse_rows() const override { return !is_reference_; }

  std::vector<Tally> tally(std::uint64_t rows, std::uint64_t columns,
                           const Step<T>& step) override {
    std::vector<Tally> total(columns, Tally::empty());
    if (rows == 0 || columns == 0) return total;
    if (take_sparse_step(threads_, rows, step, total)) return total;
    // Merging a segment's tallies costs as much as a few dozen rows.
    const std::uint64_t size = std::max({rows / 256, 8192 / columns, std::uint64_t{256}});
    in_order(
        rows, size, std::span(total),
        [&](Range range, Tally* part) {
          std::visit(
              [&](const auto& typed) {
                if (is_reference_) return take_singly(typed, range, columns, part);
                take_step<T>(typed, range, columns, part);
              },
              step);
        },
        [](Tally& to, const Tally& part) { to.merge(part); });
    return total;
  }

  void run(const Pass<T>& pass, double* sums) override {
    if (pass.rows.offsets != nullptr) return run_sparse_pass(threads_, pass, sums);
    if (pass.job != Job::multiply) return run_by_rows(pass, sums);
    const std::uint64_t blocks = ceil_div(pass.targets.count, kTargetsAtOnce);
    const auto for_block = [&](std::uint64_t block, const auto& use) {
      const std::uint64_t first = block * kTargetsAtOnce;
      Pass<T> part = pass;
      part.targets =
          pass.targets.slice(first, std::min(kTargetsAtOnce, pass.targets.count - first));
      use(part, sums + first * pass.width());
    };
    if (pass.rows.count > 16 * pass.targets.count) {
      for (std::uint64_t block = 0; block < blocks; ++block)
        for_block(block, [&](const Pass<T>& part, double* to) { run_by_rows(part, to); });
      return;
    }
    threads_.parallel_for(blocks, [&](std::size_t block) {
      for_block(block, [&](const Pass<T>& part, double* to) {
        std::fill_n(to, part.sum_count(), 0);
        for (std::uint64_t first = 0; first < pass.rows.count; first += kMaxRows)
          add_(part, {first, std::min(first + kMaxRows, pass.rows.count)}, to);
      });
    });
  }

 private:
  static constexpr std::uint64_t kTargetsAtOnce = 64;
  /// Sums in T over more rows than this would lose digits.
  static constexpr std::uint64_t kMaxRows = 16384;

  void run_by_rows(const Pass<T>& pass, double* sums) {
    // A segment's sums cost as much as some thirty rows.
    const std::uint64_t least = pass.job == Job::assign ? 256 : 512;
    const std::uint64_t size = std::min(round_up(pass.rows.count / 64 + 1, least), kMaxRows);
    std::fill_n(sums, pass.sum_count(), 0);
    if (threads_.count() == 1 && !is_reference_) {
      // The vectors add to each sum once, so this rounds as merging does.
      for (std::uint64_t first = 0; first < pass.rows.count; first += size) {
        threads_.poll();
        add_(pass, {first, std::min(first + size, pass.rows.count)}, sums);
      }
      return;
    }
    in_order(
        pass.rows.count, size, std::span(sums, pass.sum_count()),
        [&](Range range, double* part) { add_(pass, range, part); },
        [](double& to, double part) { to += part; });
  }

  /// Works on segments of `size` rows, and merges them into `total`, which starts out empty. The
  /// order is the same for any number of threads, and each thread holds only a few segments' sums.
  template <class Sum, class Work, class Merge>
  void in_order(std::uint64_t rows, std::uint64_t size, std::span<Sum> total, const Work& work,
                const Merge& merge) {
    threads_.poll();
    const std::uint64_t segments = ceil_div(rows, size);
    if (segments == 1) return work(Range{0, rows}, total.data());
    constexpr std::size_t kStrip = 1 << 14;
    const std::uint64_t each = threads_.count() == 1 ? 1 : total.size() > kStrip ? 2 : 8;
    const std::uint64_t wave = std::min(segments, each * threads_.count());
    const std::size_t pitch = total.size() + 128 / sizeof(Sum);  // No cache line has two owners.
    const Sum empty = total[0];
    const Array<Sum> parts = this->template make<Sum>(wave * pitch);
    for (std::uint64_t first = 0; first < segments; first += wave) {
      const std::uint64_t count = std::min(wave, segments - first);
      threads_.parallel_for(count, [&](std::size_t i) {
        const std::uint64_t begin = (first + i) * size;
        std::fill_n(parts.get() + i * pitch, total.size(), empty);
        work(Range{begin, std::min(begin + size, rows)}, parts.get() + i * pitch);
      });
      threads_.parallel_for(ceil_div(total.size(), kStrip), [&](std::size_t strip) {
        const std::size_t end = std::min((strip + 1) * kStrip, total.size());
        for (const Sum* part = parts.get(); part != parts.get() + count * pitch; part += pitch) {
          for (std::size_t j = strip * kStrip; j < end; ++j) merge(total[j], part[j]);
        }
      });
    }
  }

  Threads& threads_;
  bool is_reference_;
  void (*add_)(const Pass<T>&, Range, double*);
};

}  // namespace

template <class T>
std::unique_ptr<Engine<T>> cpu_engine(Context::State& context, Method method) {
  return std::make_unique<CpuEngine<T>>(context, method);
}

template std::unique_ptr<Engine<float>> cpu_engine(Context::State&, Method);
template std::unique_ptr<Engine<double>> cpu_engine(Context::State&, Method);

}  // namespace warpcomb::cluster
