// The sums are those of linalg/point_steps.hpp. A few vectors of sets go from their points to their
// results at once, so the points are read from memory only once.
#include "svd/linalg/lane_alignment.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "core/memory/limits.hpp"
#include "svd/tuning.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "svd/cpu/batched/alignment.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "core/transpose-inl.hpp"
#include "svd/cpu/batched/nearest_rotation-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::svd::HWY_NAMESPACE {

template <class T>
class LaneAligner {
 public:
  LaneAligner(const PointSets<T>& points, const linalg::Alignment<T>& out)
      : points_(points),
        out_(out),
        size_(points.a.first.rows),
        memory_(allocate_on_host(kGroups * 7 * size_ * sizeof(V), "the points")) {
    for (V* next = static_cast<V*>(memory_.get()); Group& group : groups_) {
      group.a = next;
      group.b = next + 3 * size_;
      group.weights = next + 6 * size_;
      next = std::fill_n(group.weights, size_, N::all(1));
    }
  }

  void align(std::uint64_t first, std::uint64_t end, std::vector<std::uint64_t>& left) {
    while (first < end) {
      const std::span groups(groups_.data(), std::min(kGroups, ceil_div(end - first, kLanes)));
      for (Group& group : groups) {
        group.first = first;
        first += group.count = std::min(kLanes, end - first);
        read(group);
        find_covariance(group);
      }
      for (Group& group : groups) group.nearest.find_largest_value();
      for (Group& group : groups) group.nearest.find_maximum();
      for (Group& group : groups) {
        prefetch<9>(group, out_.rotation.data);
        prefetch<3>(group, out_.translation.data);
        group.nearest.find_quaternion();
      }
      for (Group& group : groups) group.nearest.find_rotation();
      for (Group& group : groups) note_unsure(group, group.nearest.refine(), left);
      for (const Group& group : groups) write(group);
    }
  }

 private:
  using N = Numbers<double>;
  using V = N::V;
  using Given = hn::Rebind<T, N::D>;
  using Transpose = warpcomb::HWY_NAMESPACE::Transpose<Given>;
  static constexpr std::uint64_t kLanes = N::kLanes;
  /// So many hide the latency of one another's divisions and roots.
  static constexpr std::uint64_t kGroups = 4;

  /// A vector of sets. Spare lanes repeat the last.
  struct Group {
    NearestRotation nearest;
    V centres[2][3];
    V share;  ///< The inverse of the weight.
    V* a;
    V* b;
    V* weights;
    std::uint64_t first;
    std::uint64_t count;
  };

  static HWY_INLINE V widen(hn::Vec<Given> values) {
    if constexpr (std::is_same_v<T, float>)
      return hn::PromoteTo(N::D(), values);
    else
      return values;
  }

  static HWY_INLINE hn::Vec<Given> narrow(V values) {
    if constexpr (std::is_same_v<T, float>)
      return hn::DemoteTo(Given(), values);
    else
      return values;
  }

  /// A vector for each entry, in C order.
  static HWY_INLINE void to_lanes(const Stack<const T>& stack, const Group& group, V* to) {
    const Strided<const T> m = stack[group.first];
    const auto transpose = [&](std::uint64_t k, std::size_t count, std::size_t step) HWY_ATTR {
      Transpose::load(m.address(0, k), stack.stride, count,
                      [=](std::size_t i, hn::Vec<Given> values)
                          HWY_ATTR { to[k + i * step] = widen(values); });
    };
    if (group.count == kLanes && m.columns == 3 && m.row_stride == 3 && m.column_stride == 1)
      return transpose(0, 3 * m.rows, 1);
    if (group.count == kLanes && m.row_stride == 1 && m.rows >= Transpose::kBlock) {
      for (std::uint64_t k = 0; k < m.columns; ++k) transpose(k, m.rows, m.columns);
      return;
    }
    for (std::uint64_t i = 0; i < m.rows; ++i) {
      for (std::uint64_t k = 0; k < m.columns; ++k) {
        double values[kLanes];
        for (std::uint64_t lane = 0; lane < kLanes; ++lane)
          values[lane] = *stack[group.first + std::min(lane, group.count - 1)].address(i, k);
        *to++ = hn::LoadU(N::D(), values);
      }
    }
  }

  /// get(i) gives each set's entry i.
  template <std::size_t kEntries, class Get>
  static HWY_INLINE void from_lanes(const Group& group, T* all, const Get& get) {
    T* to = all + group.first * kEntries;
    if (group.count == kLanes && kEntries >= Transpose::kBlock)
      return Transpose::store(to, kEntries, kEntries,
                              [&](std::size_t i) HWY_ATTR { return narrow(get(i)); });
    for (std::size_t i = 0; i < kEntries; ++i) {
      T values[kLanes];
      hn::StoreU(narrow(get(i)), Given(), values);
      for (std::uint64_t lane = 0; lane < group.count; ++lane)
        to[lane * kEntries + i] = values[lane];
    }
  }

  /// Asks for `kEntries` of each set of the group that will next take this one's place, if the sets
  /// lie back to back. The processor's own prefetching cannot follow so many short streams.
  template <std::size_t kEntries>
  static HWY_INLINE void prefetch(const Group& group, const T* all, std::int64_t stride = kEntries,
                                  std::size_t part = 0) {
    constexpr std::size_t kBytes = kEntries * kLanes * sizeof(T);
    const std::uintptr_t at = reinterpret_cast<std::uintptr_t>(all) + part * kBytes +
                              (group.first + kGroups * kLanes) * stride * sizeof(T);
    for (std::size_t line = 0; line < kBytes; line += 64) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie beyond the end.
      __builtin_prefetch(reinterpret_cast<void*>(at + line), 0, 2);
    }
  }

  HWY_INLINE void read(const Group& group) const {
    to_lanes(points_.a, group, group.a);
    to_lanes(points_.b, group, group.b);
    if (points_.weights.first.data == nullptr) return;
    to_lanes(points_.weights, group, group.weights);
    for (V& weight : std::span(group.weights, size_))
      weight = hn::IfThenElse(hn::Ge(weight, N::all(0)), weight, N::all(NAN));
  }

  /// The first point that has weight.
  HWY_INLINE void find_origin(const Group& group, V (&origin)[2][3]) const {
    auto lacks = hn::FirstN(N::D(), kLanes);
    for (const int k : {0, 1, 2}) origin[0][k] = origin[1][k] = N::all(0);
    for (std::size_t i = 0; i < size_ && !hn::AllFalse(N::D(), lacks); ++i) {
      for (const int k : {0, 1, 2}) {
        origin[0][k] = hn::IfThenElse(lacks, group.a[3 * i + k], origin[0][k]);
        origin[1][k] = hn::IfThenElse(lacks, group.b[3 * i + k], origin[1][k]);
      }
      lacks = hn::And(lacks, hn::Eq(group.weights[i], N::all(0)));
    }
  }

  HWY_INLINE void find_covariance(Group& group) const {
    V origin[2][3];
    find_origin(group, origin);
    const V zero = N::all(0);  // On NEON, V{} has no value.
    V products[3][3]{{zero, zero, zero}, {zero, zero, zero}, {zero, zero, zero}};
    V sums[2][3]{{zero, zero, zero}, {zero, zero, zero}};
    V total = zero;
    for (std::size_t i = 0; i < size_; ++i) {
      prefetch<3>(group, points_.a.first.data, points_.a.stride, i);
      const V weight = group.weights[i];
      V x[3];
      for (const int k : {0, 1, 2}) {
        x[k] = group.a[3 * i + k] - origin[0][k];
        sums[0][k] = MulAdd(weight, x[k], sums[0][k]);
      }
      for (const int j : {0, 1, 2}) {
        const V y = weight * (group.b[3 * i + j] - origin[1][j]);
        sums[1][j] = sums[1][j] + y;
        for (const int k : {0, 1, 2}) products[j][k] = MulAdd(y, x[k], products[j][k]);
      }
      total = total + weight;
    }
    const V share = group.share = N::all(1) / total;
    for (const int j : {0, 1, 2}) {
      for (const int k : {0, 1, 2})
        products[j][k] = NegMulAdd(sums[1][j], sums[0][k] * share, products[j][k]) * share;
      for (const int side : {0, 1})
        group.centres[side][j] = MulAdd(sums[side][j], share, origin[side][j]);
    }
    group.nearest.begin(products);
  }

  static HWY_INLINE void note_unsure(const Group& group, NearestRotation::Mask is_sure,
                                     std::vector<std::uint64_t>& left) {
    if (hn::AllTrue(N::D(), is_sure)) return;
    std::uint8_t bits[8];
    hn::StoreMaskBits(N::D(), is_sure, bits);
    for (std::uint64_t lane = 0; lane < group.count; ++lane) {
      if ((bits[0] >> lane & 1) == 0) left.push_back(group.first + lane);
    }
  }

  HWY_INLINE V find_rmsd(const Group& group) const {
    V sum = N::all(0);
    for (std::size_t i = 0; i < size_; ++i) {
      prefetch<3>(group, points_.b.first.data, points_.b.stride, i);
      V x[3];
      V gap[3];
      for (const int k : {0, 1, 2}) x[k] = group.a[3 * i + k] - group.centres[0][k];
      for (const int j : {0, 1, 2}) {
        gap[j] = group.b[3 * i + j] - group.centres[1][j];
        for (const int k : {0, 1, 2})
          gap[j] = NegMulAdd(group.nearest.rotation[j][k], x[k], gap[j]);
      }
      sum = MulAdd(group.weights[i], NearestRotation::dot(gap, gap), sum);
    }
    return hn::Sqrt(sum * group.share);
  }

  HWY_INLINE void write(const Group& group) const {
    const auto& rotation = group.nearest.rotation;
    from_lanes<9>(group, out_.rotation.data,
                  [&](std::size_t i) HWY_ATTR { return rotation[i / 3][i % 3]; });
    from_lanes<3>(group, out_.translation.data, [&](std::size_t j) HWY_ATTR {
      return group.centres[1][j] - NearestRotation::dot(rotation[j], group.centres[0]);
    });
    from_lanes<1>(group, out_.rmsd.data, [&](std::size_t) HWY_ATTR { return find_rmsd(group); });
  }

  PointSets<T> points_;
  linalg::Alignment<T> out_;
  std::size_t size_;
  std::shared_ptr<void> memory_;
  std::array<Group, kGroups> groups_;
};

// Highway dispatches no templates.
void align_floats(const PointSets<float>& points, const linalg::Alignment<float>& out,
                  std::uint64_t first, std::uint64_t end, std::vector<std::uint64_t>& left) {
  LaneAligner(points, out).align(first, end, left);
}

void align_doubles(const PointSets<double>& points, const linalg::Alignment<double>& out,
                   std::uint64_t first, std::uint64_t end, std::vector<std::uint64_t>& left) {
  LaneAligner(points, out).align(first, end, left);
}

}  // namespace warpcomb::svd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::svd {

HWY_EXPORT(align_floats);
HWY_EXPORT(align_doubles);

template <class T>
std::vector<std::uint64_t> align_in_lanes(const PointSets<T>& points, std::uint64_t count,
                                          const linalg::Alignment<T>& out, Threads& threads) {
  constexpr std::uint64_t kWholeGroups = 32;  // On every instruction set.
  const std::uint64_t step =
      round_up(ceil_div(tuning::kStepTaskLength, points.a.first.rows), kWholeGroups);
  std::vector<std::vector<std::uint64_t>> parts(ceil_div(count, step));
  threads.parallel_for(parts.size(), [&](std::size_t i) {
    const std::uint64_t end = std::min(count, (i + 1) * step);
    if constexpr (std::is_same_v<T, float>)
      HWY_DYNAMIC_DISPATCH(align_floats)(points, out, i * step, end, parts[i]);
    else
      HWY_DYNAMIC_DISPATCH(align_doubles)(points, out, i * step, end, parts[i]);
  });
  std::vector<std::uint64_t> left;
  for (const auto& part : parts) left.insert(left.end(), part.begin(), part.end());
  return left;
}

template std::vector<std::uint64_t> align_in_lanes(const PointSets<float>&, std::uint64_t,
                                                   const linalg::Alignment<float>&, Threads&);
template std::vector<std::uint64_t> align_in_lanes(const PointSets<double>&, std::uint64_t,
                                                   const linalg::Alignment<double>&, Threads&);

}  // namespace warpcomb::svd
#endif
