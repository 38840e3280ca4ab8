// A pass over sparse rows. Highway compiles its plain loops too for each instruction set.
#include <span>

#include "cluster/cpu/sparse.hpp"
#include "cluster/rows/walk.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cluster/cpu/sparse_pass.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpcomb::cluster::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Works with the frame's scales but without its shifts, which would fill the rows.
template <class T>
class SparsePass {
 public:
  SparsePass(Threads& threads, const Pass<T>& pass) : threads_(threads), pass_(pass) {
    for (std::size_t j = 0; j < columns_; ++j)
      shifts_[j] = double{pass.metric.shift[j]} * pass.metric.scale[j];
    for (std::size_t j = 0; j < columns_; ++j) {
      if (shifts_[j] != 0) shifted_.push_back(j);
    }
    std::fill_n(table_.get() + columns_ * targets_, kLanes, 0);
    // A block of columns stays in the cache while it is transposed.
    const std::size_t targets = targets_;
    std::vector<double> norms(ceil_div(columns_, kBlock) * targets);
    in_parts(threads, columns_, kBlock, [&](Range some) {
      const double* shifts = shifts_.data();
      double* __restrict own = &norms[some.begin / kBlock * targets];
      double* __restrict to = table_.get();
      for (std::size_t k = 0; k < targets; ++k) {
        const T* centre = pass.targets.row(k);
        for (std::size_t j = some.begin; j < some.end; ++j)
          to[j * targets + k] = centre[j] + shifts[j];
      }
      for (const double* row = to + some.begin * targets; row != to + some.end * targets;
           row += targets) {
        for (std::size_t k = 0; k < targets; ++k) own[k] += row[k] * row[k];
      }
    });
    for (std::size_t at = 0; at < norms.size(); at += targets)
      add_times(1, &norms[at], norms_.data());
  }

  void run(double* sums) {
    const std::uint64_t step = round_up(ceil_div(tuning::kCpuAssignValues, targets_), kPart);
    const bool is_fit = pass_.job == Job::fit;
    const bool is_crisp = pass_.fuzzifier.is_crisp();
    const std::size_t size = is_fit && !is_crisp ? (columns_ + 1) * targets_ : 0;
    const Array<double> totals = doubles(size);
    std::fill_n(totals.get(), size, 0);
    std::fill_n(sums, size == 0 ? pass_.sum_count() : 0, 0);
    std::vector<T> shares(std::min(step, pass_.rows.count) * targets_);
    double* own_totals = sums + pass_.sum_count() - Totals::kSize;
    std::fill_n(own_totals, Totals::kSize, 0);
    for (std::uint64_t first = 0; first < pass_.rows.count; first += step) {
      threads_.poll();
      const Pass<T> piece = pass_.slice(first, std::min(step, pass_.rows.count - first));
      std::vector<double> parts(ceil_div(piece.rows.count, kPart) * Totals::kSize);
      in_parts(threads_, piece.rows.count, kPart, [&](Range some) {
        measure(piece.rows, some, shares.data());
        share_in_vectors(piece, some, shares.data(), &parts[some.begin / kPart * Totals::kSize]);
      });
      for (std::size_t at = 0; at < parts.size(); ++at) own_totals[at % Totals::kSize] += parts[at];
      if (size != 0) accumulate(piece.rows, shares.data(), totals.get());
      if (is_fit && is_crisp) add_to_nearest(piece.rows, shares.data(), sums);
    }
    if (size != 0) transpose(totals.get(), sums);
    for (std::size_t k = 0; k < targets_ && is_fit; ++k) {
      double* own = sums + k * pass_.width();
      for (const std::size_t j : shifted_) own[j] -= own[columns_] * shifts_[j];
    }
  }

 private:
  using D = hn::ScalableTag<double>;
  static constexpr std::size_t kBlock = 128, kPart = 1024, kLanes = hn::MaxLanes(D());

  static Array<double> doubles(std::size_t count) {
    return std::static_pointer_cast<double>(
        allocate_on_host(count * sizeof(double), "the centres"));
  }

  [[nodiscard]] double scaled(std::size_t j, T value) const {
    constexpr double kFarthest = Metric<T>::kFarthest;
    return std::clamp(double{value} * pass_.metric.scale[j], shifts_[j] - kFarthest,
                      shifts_[j] + kFarthest);
  }

  /// The start of the lines of a table by column that row i will need.
  void prefetch(const Rows<T>& rows, std::uint64_t i, const double* table) const {
    const std::size_t count = std::min<std::size_t>(targets_, 32);
    for_entries(rows, i, [&](std::size_t j, T /*value*/) {
      for (std::size_t k = 0; k < count; k += 8) __builtin_prefetch(table + j * targets_ + k);
    });
  }

  HWY_FLATTEN void measure(const Rows<T>& rows, Range some, T* squares) const {
    const std::size_t targets = targets_;
    std::vector<double> values;
    std::vector<double> products(targets + 4 * kLanes);
    for (std::uint64_t i = some.begin; i < some.end; ++i) {
      if (targets > kLanes && i + 2 < some.end) prefetch(rows, i + 2, table_.get());
      const std::int32_t* indices = rows.indices + rows.offsets[i];
      const auto count = static_cast<std::size_t>(rows.offsets[i + 1] - rows.offsets[i]);
      if (count > values.size()) values.resize(count);
      double norm = 0;
      double* next = values.data();
      for_entries(rows, i, [&](std::size_t j, T value) {
        const double x = *next++ = scaled(j, value);
        norm += x * x;
      });
      const std::span row(values.data(), count);
      for (std::size_t k = 0; k < targets; k += 4 * kLanes) {
        const std::size_t left = targets - k;
        left > 3 * kLanes   ? multiply<4>(row, indices, k, &products[k])
        : left > 2 * kLanes ? multiply<3>(row, indices, k, &products[k])
        : left > kLanes     ? multiply<2>(row, indices, k, &products[k])
                            : multiply<1>(row, indices, k, &products[k]);
      }
      for (std::size_t k = 0; k < targets; ++k)
        squares[i * targets + k] =
            static_cast<T>(std::max(norm + norms_[k] - 2 * products[k], 0.0));
    }
  }

  /// A row's products with so many vectors of centres from k on. The last may run past them.
  template <std::size_t kVectors>
  void multiply(std::span<const double> row, const std::int32_t* indices, std::size_t k,
                double* products) const {
    hn::Vec<D> sums[kVectors];
    for (auto& sum : sums) sum = hn::Zero(D());
    for (const double x : row) {
      const double* centres = table_.get() + *indices++ * targets_ + k;
      for (std::size_t v = 0; v < kVectors; ++v)
        sums[v] = hn::MulAdd(hn::Set(D(), x), hn::LoadU(D(), centres + v * kLanes), sums[v]);
    }
    for (std::size_t v = 0; v < kVectors; ++v) hn::StoreU(sums[v], D(), products + v * kLanes);
  }

  template <class U>
  void add_times(double factor, const U* __restrict values, double* __restrict to) const {
    for (std::size_t k = 0, end = targets_; k < end; ++k) to[k] += factor * values[k];
  }

  /// Each thread has columns of its own, so the sums do not depend on the threads.
  void accumulate(const Rows<T>& rows, const T* weights, double* totals) const {
    in_parts(threads_, columns_, ceil_div<std::size_t>(columns_, threads_.count()), [&](Range own) {
      for (std::uint64_t i = 0; i < rows.count; ++i) {
        const T* row = weights + i * targets_;
        if (own.size() == columns_ && i + 2 < rows.count) prefetch(rows, i + 2, totals);
        if (own.begin == 0) add_times(1, row, totals + columns_ * targets_);
        for_entries(rows, i, [&](std::size_t j, T value) {
          if (j - own.begin < own.size()) add_times(scaled(j, value), row, totals + j * targets_);
        });
      }
    });
  }

  /// A crisp pass has one weight for each row.
  void add_to_nearest(const Rows<T>& rows, const T* weights, double* sums) const {
    for (std::uint64_t i = 0; i < rows.count; ++i) {
      const T* row = weights + i * targets_;
      const T* nearest = std::max_element(row, row + targets_);
      double* own = sums + (nearest - row) * pass_.width();
      own[columns_] += *nearest;
      for_entries(rows, i, [&](std::size_t j, T value) { own[j] += *nearest * scaled(j, value); });
    }
  }

  void transpose(const double* totals, double* sums) const {
    const std::size_t targets = targets_;
    const std::size_t width = pass_.width();
    in_parts(threads_, width, kBlock, [=](Range some) {
      for (std::size_t k = 0; k < targets; ++k) {
        for (std::size_t j = some.begin; j < some.end; ++j)
          sums[k * width + j] = totals[j * targets + k];
      }
    });
  }

  Threads& threads_;
  const Pass<T>& pass_;
  std::size_t columns_ = pass_.rows.columns;
  std::size_t targets_ = pass_.targets.count;
  std::vector<double> shifts_ = std::vector<double>(columns_);  // Scaled.
  std::vector<std::size_t> shifted_;  // The columns where those are not 0.
  Array<double> table_ = doubles(columns_ * targets_ + kLanes);  // The centres, by column.
  std::vector<double> norms_ = std::vector<double>(targets_);
};

void run_floats(Threads& threads, const Pass<float>& pass, double* sums) {
  SparsePass<float>(threads, pass).run(sums);
}

void run_doubles(Threads& threads, const Pass<double>& pass, double* sums) {
  SparsePass<double>(threads, pass).run(sums);
}

}  // namespace warpcomb::cluster::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::cluster {

HWY_EXPORT(run_floats);
HWY_EXPORT(run_doubles);

void run_sparse_pass(Threads& threads, const Pass<float>& pass, double* sums) {
  HWY_DYNAMIC_DISPATCH(run_floats)(threads, pass, sums);
}

void run_sparse_pass(Threads& threads, const Pass<double>& pass, double* sums) {
  HWY_DYNAMIC_DISPATCH(run_doubles)(threads, pass, sums);
}

}  // namespace warpcomb::cluster
#endif
