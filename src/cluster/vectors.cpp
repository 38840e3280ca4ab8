// A pass on CPU vectors. Each lane is a row, so no sum crosses lanes until the end, and few columns
// or few clusters waste none.

// Vectors are members of structs here, so their size must be known.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <variant>

#include "cluster/arithmetic.hpp"
#include "cluster/host_passes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cluster/vectors.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "cluster/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::cluster::HWY_NAMESPACE {

template <class T>
class Tile : Math<T> {
  using M = Math<T>;
  using M::all, M::kLanes, M::load, M::store;
  using typename M::D;
  using typename M::V;

 public:
  static constexpr std::size_t kRows = 512 / sizeof(T);

  explicit Tile(const Pass<T>& pass)
      : pass_(pass),
        columns_(pass.rows.columns),
        targets_(round_up<std::size_t>(pass.targets.count, kTargetsAtOnce)),
        width_(round_up<std::size_t>(pass.width(), kSumsAtOnce)) {
    if (pass.job == Job::fit) std::fill_n(&x_[columns_ * kPitch], kRows, 1);
    for (std::size_t k = 0; k < pass.targets.count; ++k) {
      for (std::size_t j = 0; j < columns_; ++j) {
        const T value = pass.targets.at(k, j);
        centres_[(k - k % kTargetsAtOnce) * columns_ + j * kTargetsAtOnce + k % kTargetsAtOnce] =
            pass.job == Job::multiply
                ? into_frame(value, pass.metric.shift[j], pass.metric.scale[j])
                : value;
      }
    }
  }

  void add(Range range, double* sums) {
    for (std::uint64_t first = range.begin; first < range.end; first += kRows) {
      load_rows(first, range.end);
      if (pass_.job == Job::multiply) transpose(pass_.payload.slice(first, count_), payload_.get());
      [[maybe_unused]] const FlushToZero flush;
      measure();
      if (pass_.job == Job::multiply) {
        apply_kernel();
      } else {
        pass_.metric.kernel == Kernel::gaussian ? share<true>() : share<false>();
      }
      if (pass_.job == Job::assign) write_memberships();
      if (pass_.job != Job::assign) accumulate(pass_.job == Job::fit ? x_.get() : payload_.get());
    }
    for (std::size_t k = 0; k < pass_.targets.count; ++k) {
      for (std::size_t j = 0; j < pass_.width(); ++j)
        *sums++ += total(load(&sums_[(k * width_ + j) * kLanes]));
    }
    if (pass_.job == Job::multiply) return;
    sums[0] += totals_.objective;
    sums[1] += totals_.squares;
  }

  void write_distances(T* distances) {
    for (std::uint64_t first = 0; first < pass_.rows.count; first += kRows) {
      load_rows(first, pass_.rows.count);
      measure();
      apply_kernel();
      for (std::size_t k = 0; k < pass_.targets.count; ++k)
        std::copy_n(&shares_[k * kPitch], count_, &distances[k * pass_.rows.count + first]);
    }
  }

 private:
  static constexpr std::size_t kPitch = kRows + 64 / sizeof(T);  // Spreads over the cache's sets.
  // With two vectors of rows, or three sums, these fill the sixteen registers of AVX2.
  static constexpr std::size_t kTargetsAtOnce = 4;
  static constexpr std::size_t kSumsAtOnce = 3;

  using Buffer = hwy::AlignedFreeUniquePtr<T[]>;

  static Buffer zeros(std::size_t count) {
    Buffer buffer = hwy::AllocateAligned<T>(count + 1);
    if (!buffer) throw std::bad_alloc();
    std::fill_n(buffer.get(), count, 0);
    return buffer;
  }

  static HWY_INLINE double total(V lanes) { return hn::GetLane(hn::SumOfLanes(D(), lanes)); }

  /// Column j goes to to[j * kPitch], with zeros after the last row.
  void transpose(const Rows<T> from, T* HWY_RESTRICT to) const {
    constexpr std::size_t kAtOnce = 8;
    const std::int64_t stride = from.row_stride;
    std::size_t i = 0;
    for (; i + kAtOnce <= count_ && stride != 1; i += kAtOnce) {
      const T* source = from.row(i);
      for (std::size_t j = 0; j < from.columns; ++j, source += from.column_stride) {
        for (std::int64_t r = 0; r < std::int64_t{kAtOnce}; ++r)
          to[j * kPitch + i + r] = source[r * stride];
      }
    }
    for (std::size_t j = 0; j < from.columns && i < used_; ++j) {
      for (std::size_t r = i; r < count_; ++r) to[j * kPitch + r] = from.at(r, j);
      std::fill(&to[j * kPitch + count_], &to[j * kPitch + used_], 0);
    }
  }

  void load_rows(std::uint64_t first, std::uint64_t end) {
    first_ = first;
    count_ = std::min<std::uint64_t>(kRows, end - first);
    used_ = round_up(count_, 2 * kLanes);
    const Rows<T> rows = pass_.rows.slice(first, count_);
    transpose(rows, x_.get());
    const V farthest = all(Metric<T>::kFarthest);
    for (std::size_t j = 0; j < columns_; ++j) {
      const V shift = all(pass_.metric.shift[j]);
      const V scale = all(pass_.metric.scale[j]);
      for (T *x = &x_[j * kPitch], *last = x + used_; x != last; x += kLanes)
        store(hn::Min(hn::Max((load(x) - shift) * scale, hn::Neg(farthest)), farthest), x);
    }
    for (std::size_t i = 0; i < count_; ++i)
      own_[i] = rows.selves != nullptr ? rows.selves[i] : rows.weight(i);
    std::fill(&own_[count_], &own_[used_], 0);
  }

  /// Leaves squared distances in shares_.
  HWY_NOINLINE void measure() {
    const std::size_t columns = columns_;
    for (std::size_t k = 0; k < targets_; k += kTargetsAtOnce) {
      for (std::size_t i = 0; i < used_; i += 2 * kLanes) {
        V sums[kTargetsAtOnce][2];
        for (auto& pair : sums) pair[0] = pair[1] = all(0);
        const T* x = &x_[i];
        const T* centre = &centres_[k * columns];
        for (std::size_t j = 0; j < columns; ++j, x += kPitch, centre += kTargetsAtOnce) {
          const V rows[2] = {load(x), load(x + kLanes)};
#pragma GCC unroll 8
          for (std::size_t at = 0; at < 2 * kTargetsAtOnce; ++at) {
            const V difference = rows[at % 2] - all(centre[at / 2]);
            sums[at / 2][at % 2] = hn::MulAdd(difference, difference, sums[at / 2][at % 2]);
          }
        }
        T* out = &shares_[k * kPitch + i];
#pragma GCC unroll 8
        for (std::size_t at = 0; at < 2 * kTargetsAtOnce; ++at)
          store(sums[at / 2][at % 2], out + at / 2 * kPitch + at % 2 * kLanes);
      }
    }
  }

  /// From squared distances to kernel distances.
  HWY_NOINLINE void apply_kernel() {
    const Metric<T> metric = pass_.metric;
    const V rate = all(-metric.gamma * std::numbers::log2e_v<T>);
    const std::size_t used = used_;
    for (std::size_t k = 0; k < pass_.targets.count; ++k) {
      T* HWY_RESTRICT row = &shares_[k * kPitch];
      if (metric.kernel == Kernel::gaussian) {
        for (std::size_t i = 0; i < used; i += kLanes)
          store(M::decay(load(row + i) * rate).lost, row + i);
      } else if (metric.kernel == Kernel::polynomial) {
        for (std::size_t i = 0; i < used; i += kLanes) {
          const V distance =
              M::polynomial_distance(load(row + i) * all(metric.gamma), load(&own_[i]),
                                     all(pass_.targets.selves[k]), metric.degree);
          store(hn::IfThenElseZero(hn::FirstN(D(), minus_or_zero(count_, i)), distance), row + i);
        }
      } else if (metric.kernel == Kernel::precomputed) {
        const Rows<T> kernel = pass_.targets.slice(k, 1);
        for (std::size_t i = 0; i < count_; ++i) {
          const T value = kernel.at(0, first_ + i);
          row[i] = (own_[i] - value) + (*kernel.selves - value);
        }
      }
    }
  }

  /// From squared distances to memberships, or for Job::fit to the weights u^m K. With the ratio r
  /// of the least distance to each, and s the sum of r^power, u^m is r^power r s^-m.
  template <bool kIsGaussian>
  HWY_NOINLINE void share() {
    const Fuzzifier<T> fuzzifier = pass_.fuzzifier;
    const bool is_fit = pass_.job == Job::fit;
    const V rate = all(-pass_.metric.gamma * std::numbers::log2e_v<T>);
    const auto kernel = [&](V squared) HWY_ATTR {
      return kIsGaussian ? M::decay(squared * rate) : typename M::Decay{all(1), squared};
    };
    V objective = all(0);
    V squares = all(0);
    for (std::size_t i = 0; i < used_; i += kLanes) {
      T* const begin = &shares_[i];
      T* const end = begin + pass_.targets.count * kPitch;
      V nearest = load(begin);
      for (const T* at = begin + kPitch; at < end; at += kPitch)
        nearest = hn::Min(nearest, load(at));
      if (pass_.labels != nullptr) write_labels(i, nearest);
      const V least = kernel(nearest).lost;
      V sum = all(0);
      for (T* at = begin; at != end; at += kPitch) {
        const auto [similarity, distance] = kernel(load(at));
        const V ratio = hn::IfThenElse(distance > least, least / distance, all(1));
        const V raised = fuzzifier.whole_power != 0 ? M::whole_power(ratio, fuzzifier.whole_power)
                                                    : M::power(ratio, fuzzifier.power);
        sum = sum + raised;
        store(is_fit ? raised * ratio * similarity : raised, at);
      }
      const V weight = load(&own_[i]);
      const V factor =
          weight * (fuzzifier.m == 2 ? all(1) / (sum * sum) : M::power(sum, -fuzzifier.m));
      objective = hn::MulAdd(factor * sum, least, objective);
      const V scale = is_fit ? factor : all(1) / sum;
      for (T* at = begin; at != end; at += kPitch) store(load(at) * scale, at);
      for (T* at = begin; at != end && !is_fit; at += kPitch)
        squares = hn::MulAdd(load(at) * load(at), weight, squares);
    }
    totals_.objective += total(objective);
    totals_.squares += total(squares);
  }

  void write_labels(std::size_t i, V nearest) {
    V label = all(0);
    for (std::size_t k = pass_.targets.count; k-- > 0;)
      label =
          hn::IfThenElse(load(&shares_[k * kPitch + i]) == nearest, all(static_cast<T>(k)), label);
    HWY_ALIGN T labels[kLanes];
    store(label, labels);
    for (std::size_t lane = 0; lane < kLanes && i + lane < count_; ++lane)
      pass_.labels[first_ + i + lane] = static_cast<std::int32_t>(labels[lane]);
  }

  void write_memberships() {
    if (pass_.memberships == nullptr) return;
    const std::size_t clusters = pass_.targets.count;
    T* HWY_RESTRICT out = pass_.memberships + first_ * clusters;
    for (std::size_t i = 0; i < count_; ++i) {
      for (std::size_t k = 0; k < clusters; ++k) *out++ = shares_[k * kPitch + i];
    }
  }

  HWY_NOINLINE void accumulate(const T* payload) {
    constexpr std::size_t kCount = kTargetsAtOnce * kSumsAtOnce;
    const std::size_t used = used_;
    const std::size_t width = width_;
    for (std::size_t k = 0; k < targets_; k += kTargetsAtOnce) {
      for (std::size_t j = 0; j < width; j += kSumsAtOnce) {
        V sums[kCount];
        for (V& sum : sums) sum = all(0);
        const T* values = &payload[j * kPitch];
        const T* shares = &shares_[k * kPitch];
        for (std::size_t i = 0; i < used; i += kLanes) {
#pragma GCC unroll 12
          for (std::size_t at = 0; at < kCount; ++at) {
            sums[at] = hn::MulAdd(load(shares + at / kSumsAtOnce * kPitch + i),
                                  load(values + at % kSumsAtOnce * kPitch + i), sums[at]);
          }
        }
        T* out = &sums_[(k * width + j) * kLanes];
#pragma GCC unroll 12
        for (std::size_t at = 0; at < kCount; ++at) {
          T* to = out + (at / kSumsAtOnce * width + at % kSumsAtOnce) * kLanes;
          store(load(to) + sums[at], to);
        }
      }
    }
  }

  const Pass<T> pass_;
  std::size_t columns_;
  std::size_t targets_;  // Padded, as is width_.
  std::size_t width_;
  Buffer x_ = zeros((columns_ + kSumsAtOnce) * kPitch);
  Buffer own_ = zeros(kRows);  // The rows' weights, or their selves.
  Buffer payload_ = zeros(pass_.job == Job::multiply ? width_ * kPitch : 0);
  Buffer centres_ = zeros(targets_ * columns_);
  Buffer shares_ = zeros(targets_ * kPitch);
  Buffer sums_ = zeros(targets_ * width_ * kLanes);
  Totals totals_;
  std::uint64_t first_ = 0;
  std::size_t count_ = 0;
  std::size_t used_ = 0;  // count_, padded to whole pairs of vectors.
};

// Highway dispatches no templates.
void add_any(std::variant<const Pass<float>*, const Pass<double>*> pass, Range rows, double* sums) {
  if (pass.index() == 0) return Tile<float>(*std::get<0>(pass)).add(rows, sums);
  Tile<double>(*std::get<1>(pass)).add(rows, sums);
}

void measure_all(const Pass<double>& pass, double* distances) {
  Tile<double>(pass).write_distances(distances);
}

}  // namespace warpcomb::cluster::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::cluster {

HWY_EXPORT(add_any);
HWY_EXPORT(measure_all);

template <class T>
void add_in_vectors(const Pass<T>& pass, Range rows, double* sums) {
  HWY_DYNAMIC_DISPATCH(add_any)(&pass, rows, sums);
}

void measure_in_vectors(const Pass<double>& pass, double* distances) {
  HWY_DYNAMIC_DISPATCH(measure_all)(pass, distances);
}

template void add_in_vectors(const Pass<float>&, Range, double*);
template void add_in_vectors(const Pass<double>&, Range, double*);

}  // namespace warpcomb::cluster
#endif
