#include "cluster/cpu/sparse.hpp"

#include <algorithm>
#include <numeric>

namespace warpcomb::cluster {
namespace {

/// Calls use(column, value) for the entries of row i.
template <class T, class Use>
void for_entries(const Rows<T>& rows, std::uint64_t i, const Use& use) {
  for (std::int64_t at = rows.offsets[i]; at < rows.offsets[i + 1]; ++at)
    use(static_cast<std::size_t>(rows.indices[at]), rows.data[at]);
}

/// Calls use(range) for parts of `count` items, on any thread.
template <class Use>
void in_parts(Threads& threads, std::uint64_t count, std::uint64_t size, const Use& use) {
  threads.parallel_for(ceil_div(count, size), [&](std::size_t part) {
    use(Range{part * size, std::min((part + 1) * size, count)});
  });
}

template <class T>
void find_unusable(const Rows<T>& rows, std::vector<Tally>& tallies) {
  for (std::uint64_t i = 0; i < rows.count; ++i) {
    for_entries(rows, i, [&](std::size_t j, T value) {
      if (!FindUnusable<T>::is_usable(value)) tallies[j].see(static_cast<double>(i));
    });
  }
}

/// A column's zeros are added last, as one value.
template <class T>
void add_moments(const AddMoments<T>& step, std::vector<Tally>& tallies) {
  const Rows<T>& rows = step.rows;
  std::vector<double> weights(rows.columns);
  std::vector<std::uint64_t> counts(rows.columns);
  double all_weight = 0;
  std::uint64_t all_count = 0;
  for (std::uint64_t i = 0; i < rows.count; ++i) {
    const double weight = rows.weight(i);
    if (weight == 0) continue;
    all_weight += weight;
    ++all_count;
    for_entries(rows, i, [&](std::size_t j, T value) {
      step.add(value, weight, j, tallies[j]);
      weights[j] += weight;
      ++counts[j];
    });
  }
  for (std::size_t j = 0; j < rows.columns; ++j) {
    if (counts[j] != all_count) step.add(0, all_weight - weights[j], j, tallies[j]);
  }
}

template <class T>
void draw_rows(Threads& threads, std::uint64_t count, const DrawRow<T>& step) {
  const auto square = [&](std::size_t j, double value) {
    const double y = (value - step.mean[j]) * step.scale[j];
    return y * y;
  };
  double of_zeros = 0;
  for (std::size_t j = 0; j < step.rows.columns; ++j) of_zeros += square(j, 0);
  const auto length_of = [&](std::uint64_t i) {
    double length = of_zeros;
    for_entries(step.rows, i,
                [&](std::size_t j, T value) { length += square(j, value) - square(j, 0); });
    return length > 0 ? length : 0;
  };
  in_parts(threads, count, tuning::kTaskRows, [&](Range some) {
    for (std::uint64_t i = some.begin; i < some.end; ++i) step.drawn[i] = step.draw(i, length_of);
  });
}

template <class T>
void gather(std::uint64_t count, const Gather<T>& step) {
  std::fill_n(step.to, count * step.width, 0);
  for (std::uint64_t i = 0; i < count; ++i) {
    T* to = step.to + i * step.width;
    for_entries(step.from, step.rows[i], [&](std::size_t column, T value) {
      if (step.columns == nullptr) to[column] = value;
      for (std::uint64_t j = 0; j < step.width && step.columns != nullptr; ++j) {
        if (step.columns[j] == column) to[j] = value;
      }
    });
  }
}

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
  static constexpr std::size_t kBlock = 128, kPart = 1024;

  static Array<double> doubles(std::size_t count) {
    return std::static_pointer_cast<double>(
        allocate_on_host(count * sizeof(double), "the centres"));
  }

  [[nodiscard]] double scaled(std::size_t j, T value) const {
    constexpr double kFarthest = Metric<T>::kFarthest;
    return std::clamp(double{value} * pass_.metric.scale[j], shifts_[j] - kFarthest,
                      shifts_[j] + kFarthest);
  }

  void measure(const Rows<T>& rows, Range some, T* squares) const {
    std::vector<double> products(targets_);
    for (std::uint64_t i = some.begin; i < some.end; ++i) {
      std::ranges::fill(products, 0);
      double norm = 0;
      for_entries(rows, i, [&](std::size_t j, T value) {
        const double x = scaled(j, value);
        norm += x * x;
        add_times(x, table_.get() + j * targets_, products.data());
      });
      for (std::size_t k = 0; k < targets_; ++k)
        squares[i * targets_ + k] =
            static_cast<T>(std::max(norm + norms_[k] - 2 * products[k], 0.0));
    }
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
  std::vector<std::size_t> shifted_;                    // The columns where those are not 0.
  Array<double> table_ = doubles(columns_ * targets_);  // The centres, by column.
  std::vector<double> norms_ = std::vector<double>(targets_);
};

}  // namespace

template <class T>
bool take_sparse_step(Threads& threads, std::uint64_t rows, const Step<T>& step,
                      std::vector<Tally>& tallies) {
  if (const auto* find = std::get_if<FindUnusable<T>>(&step); find && find->rows.offsets) {
    find_unusable(find->rows, tallies);
  } else if (const auto* add = std::get_if<AddMoments<T>>(&step); add && add->rows.offsets) {
    add_moments(*add, tallies);
  } else if (const auto* draw = std::get_if<DrawRow<T>>(&step); draw && draw->rows.offsets) {
    draw_rows(threads, rows, *draw);
  } else if (const auto* copy = std::get_if<Gather<T>>(&step); copy && copy->from.offsets) {
    gather(rows, *copy);
  } else {
    return false;
  }
  return true;
}

template <class T>
void run_sparse_pass(Threads& threads, const Pass<T>& pass, double* sums) {
  SparsePass<T>(threads, pass).run(sums);
}

#define WARPCOMB_DEFINE(T)                                                                      \
  template bool take_sparse_step(Threads&, std::uint64_t, const Step<T>&, std::vector<Tally>&); \
  template void run_sparse_pass(Threads&, const Pass<T>&, double*);
WARPCOMB_DEFINE(float)
WARPCOMB_DEFINE(double)

}  // namespace warpcomb::cluster
