// The middle of a pass, on a tile: from squared distances to the weights of the sums, or to the
// memberships and labels.
#if defined(WARPCOMB_CLUSTER_SHARES) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPCOMB_CLUSTER_SHARES
#undef WARPCOMB_CLUSTER_SHARES
#else
#define WARPCOMB_CLUSTER_SHARES
#endif

#include "cluster/cpu/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::cluster::HWY_NAMESPACE {

template <class T>
class Shares : Tile<T> {
  using M = Tile<T>;
  using M::all, M::kLanes, M::kLine, M::kPitch, M::load, M::store, M::total, M::zeros;
  using typename M::Buffer;
  using typename M::D;
  using typename M::V;

 public:
  /// Room is made for a few more targets, so that they can be measured in whole groups.
  static constexpr std::size_t kSpareTargets = 5;

  explicit Shares(const Pass<T>& pass) : pass_(pass) {}

  /// Target k's value for each row of the tile.
  [[nodiscard]] T* of(std::size_t k) const { return &shares_[k * kPitch]; }

  /// Takes up the `rows`, and rows without weight after them up to `used`, a multiple of two
  /// vectors.
  HWY_NOINLINE void begin(Range rows, std::size_t used) {
    first_ = rows.begin;
    count_ = rows.size();
    used_ = used;
    const Rows<T> own = pass_.rows.slice(first_, count_);
    if (own.selves == nullptr && own.weights == nullptr) {
      std::fill_n(own_.get(), count_, 1);
    } else {
      for (std::size_t i = 0; i < count_; ++i)
        own_[i] = own.selves != nullptr ? own.selves[i] : own.weight(i);
    }
    std::fill(&own_[count_], &own_[used_], 0);
  }

  /// Takes squared distances. Leaves the weights of the sums, or writes the outputs of a
  /// Job::assign.
  void convert() {
    if (pass_.job == Job::multiply) return apply_kernel();
    const bool is_crisp = pass_.fuzzifier.is_crisp();
    if (pass_.squares != nullptr) write(pass_.squares);
    if (pass_.leaders != nullptr) {
      find_nearest<true>();
    } else if (pass_.job == Job::assign || is_crisp) {
      find_nearest<false>();
    }
    is_crisp ? give_to_nearest() : share();
    for (std::size_t i = 0; i < count_ && pass_.labels != nullptr; ++i)
      pass_.labels[first_ + i] = static_cast<std::int32_t>(nearest_[i]);
    if (pass_.leaders != nullptr) write_leaders();
    if (pass_.memberships != nullptr) write(pass_.memberships);
  }

  /// In C order, at the place of the tile's rows among all.
  void write(T* to) const {
    const std::size_t targets = pass_.targets.count;
    M::write_rows(shares_.get(), kPitch, count_, targets, to + first_ * targets, targets);
  }

  void add_totals(double* to) const {
    to[0] += totals_.objective;
    to[1] += totals_.squares;
    to[2] += totals_.inertia;
  }

 private:
  static constexpr std::uint32_t kDefaultPower = 5;  // That of the default fuzziness.
  // The parts of nearest_: the nearest target's number and squared distance, and the runner-up's.
  static constexpr std::size_t kLeast = kPitch, kRunnerUp = 2 * kPitch, kNext = 3 * kPitch;

  struct Raised {
    V ratio;
    V power;
  };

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
      for (std::size_t i = 0; i < used && pass_.takes_roots; i += kLanes)
        store(hn::Sqrt(hn::Max(load(row + i), all(0))), row + i);
    }
  }

  /// From squared distances to memberships, or for Job::fit to the weights u^m K. With the ratio r
  /// of the least distance to each, and s the sum of r^power, u^m is r^power r s^-m. Each step
  /// goes through the whole tile, since short loops overlap better than one long one.
  void share() {
    const Fuzzifier<T> fuzzifier = pass_.fuzzifier;
    pass_.metric.kernel == Kernel::gaussian ? find_least<true>() : find_least<false>();
    if (fuzzifier.whole_power == 1) {
      raise([](V ratio) HWY_ATTR { return ratio; });
    } else if (fuzzifier.whole_power == kDefaultPower) {
      raise([](V ratio) HWY_ATTR { return M::whole_power(ratio, kDefaultPower); });
    } else if (fuzzifier.whole_power != 0) {
      raise([=](V ratio) HWY_ATTR { return M::whole_power(ratio, fuzzifier.whole_power); });
    } else {
      raise_by_logarithms();
    }
    find_factors();
    apply_factors();
  }

  template <bool kIsGaussian>
  HWY_NOINLINE void find_least() {
    const V rate = all(-pass_.metric.gamma * std::numbers::log2e_v<T>);
    const std::size_t end = pass_.targets.count * kPitch;
    T* HWY_RESTRICT shares = shares_.get();
    T* HWY_RESTRICT similarities = similarities_.get();
    for (std::size_t i = 0; i < used_; i += kLanes) {
      V least = all(std::numeric_limits<T>::infinity());
      for (std::size_t at = i; at < end; at += kPitch) {
        V distance = load(shares + at);
        if constexpr (kIsGaussian) {
          const typename M::Decay kernel = M::decay(distance * rate);
          store(distance = kernel.lost, shares + at);
          store(kernel.left, similarities + at);
        }
        least = hn::Min(least, distance);
      }
      store(least, &least_[i]);
    }
  }

  static HWY_INLINE V ratio_of(V least, V distance) {
    return hn::IfThenElse(distance > least, least / distance, all(1));
  }

  template <class Power>
  void raise(const Power power) {
    add_shares([=](V least, V distance, std::size_t /*at*/) HWY_ATTR {
      const V ratio = ratio_of(least, distance);
      return Raised{ratio, power(ratio)};
    });
  }

  void raise_by_logarithms() {
    find_logarithms();
    add_shares([logarithms = logarithms_.get()](V /*least*/, V ratio, std::size_t at)
                   HWY_ATTR { return Raised{ratio, M::decay(load(logarithms + at)).left}; });
  }

  /// From distances to ratios, and the logarithms of their powers.
  HWY_NOINLINE void find_logarithms() {
    const V power = all(pass_.fuzzifier.power);
    const std::size_t end = pass_.targets.count * kPitch;
    const std::size_t used = used_;
    T* HWY_RESTRICT shares = shares_.get();
    T* HWY_RESTRICT logarithms = logarithms_.get();
    const T* least = least_.get();
    for (std::size_t row = 0; row < end; row += kPitch) {
      for (std::size_t i = 0; i < used; i += kLanes)
        store(ratio_of(load(least + i), load(shares + row + i)), shares + row + i);
      for (std::size_t at = row; at < row + used; at += kLanes)
        store(M::log2_of_power(load(shares + at), power), logarithms + at);
    }
  }

  /// raised(the row's least distance, an entry of shares_, its place) gives a Raised.
  template <class Raise>
  HWY_NOINLINE void add_shares(const Raise raised) {
    const bool is_fit = pass_.job == Job::fit;
    const bool is_gaussian = pass_.metric.kernel == Kernel::gaussian;
    const std::size_t end = pass_.targets.count * kPitch;
    T* HWY_RESTRICT shares = shares_.get();
    const T* HWY_RESTRICT similarities = similarities_.get();
    for (std::size_t i = 0; i < used_; i += kLanes) {
      const V least = load(&least_[i]);
      V sum = all(0);
      for (std::size_t at = i; at < end; at += kPitch) {
        auto [ratio, share] = raised(least, load(shares + at), at);
        sum = sum + share;
        if (is_fit) share = share * (is_gaussian ? ratio * load(similarities + at) : ratio);
        store(share, shares + at);
      }
      store(sum, &factors_[i]);
    }
  }

  /// From each row's s to what its shares must be multiplied by.
  HWY_NOINLINE void find_factors() {
    const T m = pass_.fuzzifier.m;
    const bool is_fit = pass_.job == Job::fit;
    V objective = all(0);
    for (std::size_t i = 0; i < used_; i += kLanes) {
      const V sum = load(&factors_[i]);
      const V factor = load(&own_[i]) * (m == 2 ? all(1) / (sum * sum) : M::power(sum, -m));
      objective = hn::MulAdd(factor * sum, load(&least_[i]), objective);
      store(is_fit ? factor : all(1) / sum, &factors_[i]);
    }
    totals_.objective += total(objective);
  }

  HWY_NOINLINE void apply_factors() {
    const bool is_fit = pass_.job == Job::fit;
    const std::size_t end = pass_.targets.count * kPitch;
    T* HWY_RESTRICT shares = shares_.get();
    V squares = all(0);
    for (std::size_t i = 0; i < used_; i += 2 * kLanes) {
      const V factors[]{load(&factors_[i]), load(&factors_[i + kLanes])};
      V sums[]{all(0), all(0)};
      for (std::size_t at = i; at < end; at += kPitch) {
        for (const std::size_t half : {0, 1}) {
          const V share = load(shares + at + half * kLanes) * factors[half];
          store(share, shares + at + half * kLanes);
          if (!is_fit) sums[half] = hn::MulAdd(share, share, sums[half]);
        }
      }
      for (const std::size_t half : {0, 1})
        squares = hn::MulAdd(sums[half], load(&own_[i + half * kLanes]), squares);
    }
    totals_.squares += total(squares);
  }

  template <bool kWantsRunnerUp>
  HWY_NOINLINE void find_nearest() {
    const std::size_t targets = pass_.targets.count;
    const V tie = all(pass_.fuzzifier.tie());
    V inertia = all(0);
    for (std::size_t i = 0; i < used_; i += 2 * kLanes) {
      V least[]{load(&shares_[i]), load(&shares_[i + kLanes])};
      V next[]{all(INFINITY), all(INFINITY)};
      V label[]{all(0), all(0)};
      V runner_up[]{all(0), all(0)};
      V number = all(1);
      for (std::size_t k = 1; k < targets; ++k, number = number + all(1)) {
        for (const std::size_t half : {0, 1}) {
          const V squared = load(of(k) + i + half * kLanes);
          const V clearly = squared * tie;
          const auto leads = clearly < least[half];
          if constexpr (kWantsRunnerUp) {
            runner_up[half] = hn::IfThenElse(
                leads, label[half], hn::IfThenElse(clearly < next[half], number, runner_up[half]));
            next[half] = hn::Min(next[half], hn::Max(least[half], squared));
          }
          label[half] = hn::IfThenElse(leads, number, label[half]);
          least[half] = hn::Min(least[half], squared);
        }
      }
      for (const std::size_t half : {0, 1}) {
        T* to = &nearest_[i + half * kLanes];
        store(label[half], to);
        store(least[half], to + kLeast);
        store(runner_up[half], to + kRunnerUp);
        store(next[half], to + kNext);
        inertia = hn::MulAdd(least[half], load(&own_[i + half * kLanes]), inertia);
      }
    }
    totals_.inertia += total(inertia);
  }

  [[nodiscard]] HWY_INLINE typename M::Decay kernel_at(V squared) const {
    if (pass_.metric.kernel != Kernel::gaussian) return {all(1), squared};
    return M::decay(squared * all(-pass_.metric.gamma * std::numbers::log2e_v<T>));
  }

  /// As share(), for a crisp fuzzifier. It needs only the nearest target's kernel.
  HWY_NOINLINE void give_to_nearest() {
    const bool is_fit = pass_.job == Job::fit;
    V objective = all(0);
    V weights = all(0);
    for (std::size_t i = 0; i < used_; i += kLanes) {
      const typename M::Decay kernel = kernel_at(load(&nearest_[kLeast + i]));
      const V weight = load(&own_[i]);
      objective = hn::MulAdd(weight, kernel.lost, objective);
      weights = weights + weight;
      store(is_fit ? weight * kernel.left : all(1), &factors_[i]);
    }
    totals_.objective += total(objective);
    totals_.squares += total(weights);
    if (!is_fit && pass_.memberships == nullptr) return;
    for (std::size_t i = 0; i < used_; i += kLanes) {
      const V label = load(&nearest_[i]);
      const V share = load(&factors_[i]);
      V number = all(0);
      for (std::size_t k = 0; k < pass_.targets.count; ++k, number = number + all(1))
        store(hn::IfThenElseZero(label == number, share), of(k) + i);
    }
  }

  HWY_NOINLINE void write_leaders() {
    for (std::size_t i = 0; i < used_; i += kLanes) {
      for (T* squares : {&nearest_[kLeast + i], &nearest_[kNext + i]})
        store(kernel_at(load(squares)).lost, squares);
    }
    const bool is_alone = pass_.targets.count == 1;
    const bool is_whole = is_alone || pass_.fuzzifier.is_crisp();
    for (std::size_t i = 0; i < count_; ++i) {
      const auto first = static_cast<std::int32_t>(nearest_[i]);
      const auto second = static_cast<std::int32_t>(nearest_[kRunnerUp + i]);
      pass_.leaders[first_ + i] = {first,
                                   second,
                                   is_whole ? 1 : static_cast<float>(of(first)[i]),
                                   is_whole ? 0 : static_cast<float>(of(second)[i]),
                                   nearest_[kLeast + i],
                                   is_alone ? HUGE_VAL : nearest_[kNext + i]};
    }
  }

  const Pass<T>& pass_;
  std::size_t size_ = (pass_.targets.count + kSpareTargets) * kPitch;
  Buffer shares_ = zeros(size_);
  Buffer similarities_ =
      zeros(pass_.job == Job::multiply || pass_.fuzzifier.is_crisp() ? 0 : size_);
  Buffer logarithms_ = zeros(pass_.fuzzifier.whole_power == 0 ? size_ : 0);
  Buffer own_ = zeros(M::kRows);  // The rows' weights, or their selves.
  Buffer least_ = zeros(M::kRows);
  Buffer factors_ = zeros(M::kRows);
  Buffer nearest_ = zeros(4 * kPitch);
  Totals totals_;
  std::uint64_t first_ = 0;
  std::size_t count_ = 0;
  std::size_t used_ = 0;
};

}  // namespace warpcomb::cluster::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
