// A pass in input space over rows of many columns, as two matrix products for each tile: rows by
// centres for the distances, and weights by rows for the sums.
#if defined(WARPCOMB_CLUSTER_WIDE) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPCOMB_CLUSTER_WIDE
#undef WARPCOMB_CLUSTER_WIDE
#else
#define WARPCOMB_CLUSTER_WIDE
#endif

#include <bit>
#include <vector>

#include "cluster/cpu/shares-inl.hpp"
#include "cluster/tuning.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::cluster::HWY_NAMESPACE {

template <class T>
class WidePass : Tile<T> {
  using M = Tile<T>;
  using M::all, M::kLanes, M::kLine, M::kPitch, M::load, M::store, M::total, M::zeros;
  using typename M::Buffer;
  using typename M::D;
  using typename M::V;

 public:
  explicit WidePass(const Pass<T>& pass) : pass_(pass) {
    std::copy_n(pass.metric.shift, columns_, frame_.get());
    std::copy_n(pass.metric.scale, columns_, &frame_[pitch_]);
    for (std::size_t k = 0; k < targets_ && form_ != Form::differences; ++k)
      centre_norms_[k] = squared_distance(origin_.get(), pass.targets.row(k));
    for (std::size_t k = 0; k < targets_ && form_ == Form::inner_products; ++k)
      std::copy_n(pass.targets.row(k), columns_, &centres_[k * pitch_]);
  }

  void add(Range range, double* sums) {
    for (std::uint64_t first = range.begin; first < range.end; first += kRows) {
      count_ = std::min<std::uint64_t>(kRows, range.end - first);
      shares_.begin({first, first + count_}, kRows);
      measure(pass_.rows.slice(first, pass_.rows.count - first));
      [[maybe_unused]] const FlushToZero flush;
      shares_.convert();
      if (pass_.job == Job::fit) accumulate(pass_.negligible / static_cast<T>(range.size()));
    }
    for (std::size_t k = 0; k < targets_ && pass_.job == Job::fit; ++k, sums += pass_.width()) {
      const T* own = &sums_[k * pitch_];
      for (std::size_t j = 0; j < columns_; ++j) sums[j] += own[j];
      sums[columns_] += masses_[k];
    }
    shares_.add_totals(sums);
  }

 private:
  enum class Form {
    differences,     ///< For so few centres that products would save nothing.
    inner_products,  ///< Along the rows as they lie. Each ends in a sum across the lanes.
    outer_products,  ///< Each lane is a row. Many centres repay the transposing.
  };

  static constexpr std::size_t kRows = M::kRows / 2;  // Two copies of 768 columns stay in L2.
  // A patch of six targets by so many vectors takes three quarters of the registers.
  static constexpr std::size_t kTargets = 6;
  static constexpr std::size_t kVectors = kLanes * sizeof(T) == 64 ? 4 : 2;
  /// A distance below this share of |x|^2 + |v|^2 has cancelled, and is measured by differences.
  static constexpr T kTrusted = sizeof(T) == 4 ? 0x1p-5 : 0x1p-10;

  [[nodiscard]] T* row(std::size_t i) const { return &rows_[i * pitch_]; }

  /// Leaves the squared distances of the first count_ of `rows`. Inner products are taken a few
  /// rows at a time, while the next few come from memory.
  HWY_NOINLINE void measure(const Rows<T>& rows) {
    if (is_strided_) {
      M::template transpose<kRows>(rows.slice(0, count_), kRows, columns_of_.get(), pass_.metric);
      M::write_rows(columns_of_.get(), kRows, count_, columns_, rows_.get(), pitch_);
    }
    const auto source = [&](std::size_t i) { return rows.row(std::min(i, rows.count - 1)); };
    const bool by_inner = form_ == Form::inner_products;
    for (std::size_t first = 0; first < count_; first += kVectors) {
      const T* coming[kVectors];
      for (std::size_t r = 0; r < kVectors; ++r) {
        const std::size_t i = first + r;
        coming[r] = is_strided_ ? row(i) : source(i + (by_inner ? kVectors : 4));
        if (i < count_ && !is_strided_)
          frame_row(source(i), by_inner ? source(i) : coming[r], row(i));
      }
      if (by_inner) measure_by_inner_products(first, coming);
    }
    if (form_ == Form::outer_products) {
      const Rows<T> framed{rows_.get(), count_, rows.columns, static_cast<std::int64_t>(pitch_)};
      if (!is_strided_) M::template transpose<kRows>(framed, kRows, columns_of_.get());
      return measure_by_outer_products();
    }
    if (form_ == Form::differences) measure_by_differences();
    for (std::size_t k = 0; k < targets_; ++k) {
      if (by_inner) add_norms(k, count_);
      std::fill(shares_.of(k) + count_, shares_.of(k) + kRows, 1);
    }
  }

  /// The last vector overlaps the one before.
  HWY_INLINE void frame_row(const T* from, const T* coming, T* HWY_RESTRICT to) const {
    const T* shift = frame_.get();
    const T* scale = shift + pitch_;
    const std::size_t last = columns_ - kLanes;
    for (std::size_t next = 0; next < last + kLanes; next += kLanes) {
      const std::size_t j = std::min(next, last);
      __builtin_prefetch(coming + j);
      const V x = M::into_frame(hn::LoadU(D(), from + j), hn::LoadU(D(), shift + j),
                                hn::LoadU(D(), scale + j));
      hn::StoreU(x, D(), to + j);
    }
  }

  [[nodiscard]] HWY_INLINE T squared_distance(const T* x, const T* centre) const {
    V sums[4]{all(0), all(0), all(0), all(0)};
    const auto apart = [&](std::size_t j)
                           HWY_ATTR { return hn::LoadU(D(), x + j) - hn::LoadU(D(), centre + j); };
    const auto add = [](V& sum, V difference)
                         HWY_ATTR { sum = hn::MulAdd(difference, difference, sum); };
    std::size_t j = 0;
    for (; j + 4 * kLanes <= columns_; j += 4 * kLanes) {
#pragma GCC unroll 4
      for (std::size_t v = 0; v < 4; ++v) add(sums[v], apart(j + v * kLanes));
    }
    for (; j + kLanes <= columns_; j += kLanes) add(sums[0], apart(j));
    if (j != columns_) {
      add(sums[1],
          hn::IfThenZeroElse(hn::FirstN(D(), j + kLanes - columns_), apart(columns_ - kLanes)));
    }
    return static_cast<T>(total((sums[0] + sums[1]) + (sums[2] + sums[3])));
  }

  HWY_NOINLINE void measure_by_differences() {
    [[maybe_unused]] const FlushToZero flush;
    for (std::size_t i = 0; i < count_; ++i) {
      for (std::size_t k = 0; k < targets_; ++k)
        shares_.of(k)[i] = squared_distance(row(i), pass_.targets.row(k));
    }
  }

  /// Leaves |x|^2 and each x.v, for kVectors rows from `i` on.
  HWY_INLINE void measure_by_inner_products(std::size_t i, const T* const* coming) {
    [[maybe_unused]] const FlushToZero flush;
    for (std::size_t r = i; r < i + kVectors; ++r)
      row_norms_[r] = squared_distance(row(r), origin_.get());
    for (std::size_t k = 0; k < targets_; k += kTargets) {
      const std::size_t left = targets_ - k;
      left > 4   ? multiply_along<6>(k, i, coming)
      : left > 2 ? multiply_along<4>(k, i, coming)
                 : multiply_along<2>(k, i, coming);
    }
  }

  template <std::size_t kCount>
  HWY_NOINLINE void multiply_along(std::size_t k, std::size_t i, const T* const* coming) {
    V sums[kCount * kVectors];
    for (V& sum : sums) sum = all(0);
    const std::size_t pitch = pitch_;
    const T* x = row(i);
    const T* centres = &centres_[k * pitch];
    for (std::size_t j = 0, end = padded_; j < end; j += kLanes) {
      V values[kVectors];
#pragma GCC unroll 4
      for (std::size_t r = 0; r < kVectors; ++r) {
        if (k == 0) __builtin_prefetch(coming[r] + j, 0, 2);
        values[r] = M::load_once(x + r * pitch + j);
      }
#pragma GCC unroll 6
      for (std::size_t t = 0; t < kCount; ++t) {
        const V centre = M::load_once(centres + t * pitch + j);
#pragma GCC unroll 4
        for (std::size_t r = 0; r < kVectors; ++r)
          sums[t * kVectors + r] = hn::MulAdd(values[r], centre, sums[t * kVectors + r]);
      }
    }
    T* out = shares_.of(k) + i;
#pragma GCC unroll 24
    for (std::size_t at = 0; at < kCount * kVectors; ++at)
      out[at / kVectors * kPitch + at % kVectors] = static_cast<T>(total(sums[at]));
  }

  HWY_NOINLINE void measure_by_outer_products() {
    [[maybe_unused]] const FlushToZero flush;
    for (std::size_t i = 0; i < kRows; i += kVectors * kLanes) find_norms(i);
    for (std::size_t k = 0; k < targets_; k += kTargets) {
      for (std::size_t i = 0; i < kRows; i += kVectors * kLanes) {
        const std::size_t left = targets_ - k;
        left > 4 ? multiply<6>(k, i) : left > 2 ? multiply<4>(k, i) : multiply<2>(k, i);
      }
      for (std::size_t own = k; own < std::min(k + kTargets, targets_); ++own)
        add_norms(own, kRows);
    }
  }

  HWY_INLINE void find_norms(std::size_t i) {
    V sums[kVectors];
    for (V& sum : sums) sum = all(0);
    const T* x = &columns_of_[i];
    for (std::size_t j = 0; j < columns_; ++j, x += kRows) {
      for (std::size_t v = 0; v < kVectors; ++v)
        sums[v] = hn::MulAdd(load(x + v * kLanes), load(x + v * kLanes), sums[v]);
    }
    for (std::size_t v = 0; v < kVectors; ++v) store(sums[v], &row_norms_[i + v * kLanes]);
  }

  /// Leaves x.v for a patch of centres from `k` on, and rows from `i` on.
  template <std::size_t kCount>
  HWY_NOINLINE void multiply(std::size_t k, std::size_t i) {
    const T* centres[kCount];
    for (std::size_t t = 0; t < kCount; ++t)
      centres[t] = pass_.targets.row(std::min(k + t, targets_ - 1));
    V sums[kCount * kVectors];
    for (V& sum : sums) sum = all(0);
    const T* x = &columns_of_[i];
    for (std::size_t j = 0, end = columns_; j < end; ++j, x += kRows) {
#pragma GCC unroll 24
      for (std::size_t at = 0; at < kCount * kVectors; ++at) {
        sums[at] =
            hn::MulAdd(load(x + at % kVectors * kLanes), all(centres[at / kVectors][j]), sums[at]);
      }
    }
    T* out = shares_.of(k) + i;
#pragma GCC unroll 24
    for (std::size_t at = 0; at < kCount * kVectors; ++at)
      store(sums[at], out + at / kVectors * kPitch + at % kVectors * kLanes);
  }

  /// From the products with centre k to the squared distances, for at least `count` rows.
  HWY_INLINE void add_norms(std::size_t k, std::size_t count) {
    T* HWY_RESTRICT squares = shares_.of(k);
    const V norm = all(centre_norms_[k]);
    std::uint64_t doubts = 0;
    for (std::size_t i = 0; i < count; i += kLanes) {
      const V norms = load(&row_norms_[i]) + norm;
      const V squared = hn::NegMulAdd(all(2), load(squares + i), norms);
      store(squared, squares + i);
      doubts |= bits_of(squared < norms * all(kTrusted)) << i;
    }
    for (; doubts != 0; doubts &= doubts - 1) {
      const std::size_t i = std::countr_zero(doubts);
      squares[i] = squared_distance(row(i), pass_.targets.row(k));
    }
  }

  static HWY_INLINE std::uint64_t bits_of(hn::Mask<D> mask) {
    std::uint8_t bytes[8] = {};
    hn::StoreMaskBits(D(), mask, bytes);
    return kLanes > 8 ? bytes[0] | bytes[1] << 8 : bytes[0];
  }

  /// Where most weights are below `negligible` times their centre's total so far, only the others
  /// are added.
  HWY_NOINLINE void accumulate(T negligible) {
    std::size_t kept = 0;
    for (std::size_t k = 0; k < targets_; ++k) {
      const T* weights = shares_.of(k);
      V sum = all(0);
      for (std::size_t i = 0; i < kRows; i += kLanes) sum = sum + load(weights + i);
      masses_[k] += total(sum);
      const V least = all(static_cast<T>(masses_[k]) * negligible);
      std::uint64_t bits = 0;
      for (std::size_t i = 0; i < kRows; i += kLanes)
        bits |= bits_of(load(weights + i) > least) << i;
      kept += std::popcount(matters_[k] = bits);
    }
    if (kept * tuning::kCpuSparseSumCost < targets_ * count_ || targets_ == 1) {
      for (std::size_t k = 0; k < targets_; ++k) add_rows_that_matter(k);
      return;
    }
    std::size_t j = 0;
    for (; j + kVectors * kLanes <= padded_; j += kVectors * kLanes) add_strip<kVectors>(j);
    for (; j + 2 * kLanes <= padded_; j += 2 * kLanes) add_strip<2>(j);
    if (j != padded_) add_strip<1>(j);
  }

  template <std::size_t kWidth>
  HWY_INLINE void add_strip(std::size_t j) {
    std::size_t k = 0;
    for (; k + 4 < targets_; k += kTargets) add_patch<kTargets, kWidth>(k, j);
    for (; k < targets_; k += 2) add_patch<2, kWidth>(k, j);
  }

  template <std::size_t kCount, std::size_t kWidth>
  HWY_NOINLINE void add_patch(std::size_t k, std::size_t j) {
    V sums[kCount * kWidth];
    for (V& sum : sums) sum = all(0);
    const std::size_t pitch = pitch_;
    const T* weights = shares_.of(k);
    const T* x = &rows_[j];
    T* out = &sums_[k * pitch + j];
    for (std::size_t at = 0; at < kCount * kWidth; ++at)
      __builtin_prefetch(out + at / kWidth * pitch + at % kWidth * kLanes);
    for (const T* end = weights + count_; weights != end; ++weights, x += pitch) {
#pragma GCC unroll 24
      for (std::size_t at = 0; at < kCount * kWidth; ++at) {
        sums[at] = hn::MulAdd(load(x + at % kWidth * kLanes), all(weights[at / kWidth * kPitch]),
                              sums[at]);
      }
    }
#pragma GCC unroll 24
    for (std::size_t at = 0; at < kCount * kWidth; ++at) {
      T* to = out + at / kWidth * pitch + at % kWidth * kLanes;
      store(load(to) + sums[at], to);
    }
  }

  HWY_INLINE void add_rows_that_matter(std::size_t k) {
    if (matters_[k] == 0) return;
    std::size_t j = 0;
    for (; j + 8 * kLanes <= padded_; j += 8 * kLanes) add_some<8>(k, j);
    for (; j + 2 * kLanes <= padded_; j += 2 * kLanes) add_some<2>(k, j);
    if (j != padded_) add_some<1>(k, j);
  }

  template <std::size_t kWidth>
  HWY_INLINE void add_some(std::size_t k, std::size_t j) {
    V sums[kWidth];
    for (V& sum : sums) sum = all(0);
    for (std::uint64_t bits = matters_[k]; bits != 0; bits &= bits - 1) {
      const std::size_t i = std::countr_zero(bits);
      const V weight = all(shares_.of(k)[i]);
#pragma GCC unroll 8
      for (std::size_t v = 0; v < kWidth; ++v)
        sums[v] = hn::MulAdd(load(row(i) + j + v * kLanes), weight, sums[v]);
    }
    T* out = &sums_[k * pitch_ + j];
#pragma GCC unroll 8
    for (std::size_t v = 0; v < kWidth; ++v)
      store(load(out + v * kLanes) + sums[v], out + v * kLanes);
  }

  const Pass<T> pass_;  // Its targets' values lie side by side.
  Shares<T> shares_{pass_};
  std::size_t columns_ = pass_.rows.columns;
  std::size_t padded_ = round_up(columns_, kLanes);
  std::size_t pitch_ = (ceil_div(columns_, kLine) | 1) * kLine;  // Spreads over the cache's sets.
  std::size_t targets_ = pass_.targets.count;
  Form form_ = targets_ < tuning::kMinCpuProductTargets                    ? Form::differences
               : targets_ * tuning::kCpuColumnsPerInnerProduct <= columns_ ? Form::inner_products
                                                                           : Form::outer_products;
  bool is_strided_ = pass_.rows.column_stride != 1;
  Buffer frame_ = zeros(2 * pitch_);  // The shifts, then the scales.
  Buffer origin_ = zeros(pitch_);
  Buffer rows_ = zeros(kRows * pitch_);
  Buffer columns_of_ = zeros(form_ == Form::outer_products || is_strided_ ? columns_ * kRows : 0);
  Buffer centres_ = zeros(form_ == Form::inner_products ? (targets_ + 1) * pitch_ : 0);
  Buffer row_norms_ = zeros(kRows);
  Buffer centre_norms_ = zeros(targets_);
  Buffer sums_ = zeros(pass_.job == Job::fit ? (targets_ + 1) * pitch_ : 0);
  std::vector<double> masses_ = std::vector<double>(targets_);
  std::vector<std::uint64_t> matters_ =
      std::vector<std::uint64_t>(targets_);  // A bit for each row.
  std::size_t count_ = 0;
};

}  // namespace warpcomb::cluster::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
