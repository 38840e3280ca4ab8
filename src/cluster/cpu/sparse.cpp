#include "cluster/cpu/sparse.hpp"

#include <algorithm>

#include "cluster/rows/walk.hpp"

namespace warpcomb::cluster {
namespace {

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

template bool take_sparse_step(Threads&, std::uint64_t, const Step<float>&, std::vector<Tally>&);
template bool take_sparse_step(Threads&, std::uint64_t, const Step<double>&, std::vector<Tally>&);

}  // namespace warpcomb::cluster
