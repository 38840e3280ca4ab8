// A pass by differences, for rows of few columns and for Job::multiply. Each lane is a row, so no
// sum crosses lanes until the end, and few columns or few clusters waste none.
#if defined(WARPCOMB_CLUSTER_NARROW) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPCOMB_CLUSTER_NARROW
#undef WARPCOMB_CLUSTER_NARROW
#else
#define WARPCOMB_CLUSTER_NARROW
#endif

#include "cluster/common/arithmetic.hpp"
#include "cluster/cpu/shares-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::cluster::HWY_NAMESPACE {

template <class T>
class NarrowPass : Tile<T> {
  using M = Tile<T>;
  using M::all, M::kLanes, M::kLine, M::kPitch, M::load, M::store, M::total, M::zeros;
  using M::kRows;
  using typename M::Buffer;
  using typename M::D;
  using typename M::V;

 public:
  explicit NarrowPass(const Pass<T>& pass)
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
                ? cluster::into_frame(value, pass.metric.shift[j], pass.metric.scale[j])
                : value;
      }
    }
  }

  void add(Range range, double* sums) {
    for (std::uint64_t first = range.begin; first < range.end; first += kRows) {
      load_rows(first, range.end);
      [[maybe_unused]] const FlushToZero flush;
      measure();
      shares_.convert();
      if (pass_.job != Job::assign) accumulate(pass_.job == Job::fit ? x_.get() : payload_.get());
    }
    for (std::size_t k = 0; k < pass_.targets.count; ++k) {
      for (std::size_t j = 0; j < pass_.width(); ++j)
        *sums++ += total(load(&sums_[(k * width_ + j) * kLanes]));
    }
    if (pass_.job != Job::multiply) shares_.add_totals(sums);
  }

 private:
  // With two vectors of rows, or three sums, these fill the sixteen registers of AVX2.
  static constexpr std::size_t kTargetsAtOnce = 4;
  static constexpr std::size_t kSumsAtOnce = 3;

  HWY_NOINLINE void load_rows(std::uint64_t first, std::uint64_t end) {
    const std::size_t count = std::min<std::uint64_t>(kRows, end - first);
    used_ = round_up(count, 2 * kLanes);
    shares_.begin({first, first + count}, used_);
    const Rows<T> rows = pass_.rows.slice(first, count);
    M::transpose(rows, used_, x_.get(), pass_.metric);
    if (pass_.job == Job::multiply)
      M::transpose(pass_.payload.slice(first, count), used_, payload_.get());
    const bool prefetches = rows.column_stride == 1 && rows.row_stride == rows.columns;
    coming_ = prefetches ? rows.row(count) : x_.get();
    coming_end_ =
        coming_ + (prefetches ? std::min<std::uint64_t>(kRows, end - first - count) * columns_ : 0);
  }

  /// Leaves squared distances in shares_, and meanwhile prefetches the next tile's rows.
  HWY_NOINLINE void measure() {
    const std::size_t columns = columns_;
    const std::size_t lines = ceil_div(2 * kLanes * columns * kTargetsAtOnce, targets_ * kLine);
    for (std::size_t k = 0; k < targets_; k += kTargetsAtOnce) {
      for (std::size_t i = 0; i < used_; i += 2 * kLanes) {
        for (std::size_t line = 0; line < lines && coming_ < coming_end_; ++line, coming_ += kLine)
          __builtin_prefetch(coming_, 0, 2);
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
        T* out = shares_.of(k) + i;
#pragma GCC unroll 8
        for (std::size_t at = 0; at < 2 * kTargetsAtOnce; ++at)
          store(sums[at / 2][at % 2], out + at / 2 * kPitch + at % 2 * kLanes);
      }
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
        const T* shares = shares_.of(k);
        for (std::size_t i = 0; i < used; i += kLanes) {
          V columns[kSumsAtOnce];
          for (std::size_t at = 0; at < kSumsAtOnce; ++at)
            columns[at] = M::load_once(values + at * kPitch + i);
#pragma GCC unroll 4
          for (std::size_t t = 0; t < kTargetsAtOnce; ++t) {
            const V share = M::load_once(shares + t * kPitch + i);
            for (std::size_t at = 0; at < kSumsAtOnce; ++at)
              sums[t * kSumsAtOnce + at] =
                  hn::MulAdd(share, columns[at], sums[t * kSumsAtOnce + at]);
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
  Shares<T> shares_{pass_};
  std::size_t columns_;
  std::size_t targets_;  // Padded, as is width_.
  std::size_t width_;
  Buffer x_ = zeros((columns_ + kSumsAtOnce) * kPitch);
  Buffer payload_ = zeros(pass_.job == Job::multiply ? width_ * kPitch : 0);
  Buffer centres_ = zeros(targets_ * columns_);
  Buffer sums_ = zeros(targets_ * width_ * kLanes);
  const T* coming_ = nullptr;
  const T* coming_end_ = nullptr;
  std::size_t used_ = 0;  // The tile's rows, padded to whole pairs of vectors.
};

}  // namespace warpcomb::cluster::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
