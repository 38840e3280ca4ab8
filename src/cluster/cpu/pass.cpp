// A pass on CPU vectors: the choice between its forms, for each instruction set.

#include <variant>

#include "cluster/engine.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cluster/cpu/pass.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include "cluster/cpu/narrow-inl.hpp"
#include "cluster/cpu/wide-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::cluster::HWY_NAMESPACE {

template <class T>
void add_rows(const Pass<T>& pass, Range rows, double* sums) {
  if (pass.job != Job::multiply && pass.rows.columns >= tuning::kMinCpuProductColumns)
    return WidePass<T>(pass).add(rows, sums);
  NarrowPass<T>(pass).add(rows, sums);
}

template <class T>
void share_rows(const Pass<T>& pass, Range rows, T* squares, double* totals) {
  Shares<T> shares(pass);
  const Rows<T> all{squares, pass.rows.count, static_cast<std::uint32_t>(pass.targets.count)};
  for (std::uint64_t first = rows.begin; first < rows.end; first += Tile<T>::kRows) {
    const std::size_t count = std::min<std::uint64_t>(Tile<T>::kRows, rows.end - first);
    const std::size_t used = round_up(count, 2 * Tile<T>::kLanes);
    shares.begin({first, first + count}, used);
    Tile<T>::transpose(all.slice(first, count), used, shares.of(0));
    [[maybe_unused]] const FlushToZero flush;
    shares.convert();
    if (pass.job == Job::fit) shares.write(squares);
  }
  shares.add_totals(totals);
}

// Highway dispatches no templates.
using AnyPass = std::variant<const Pass<float>*, const Pass<double>*>;

void add_any(AnyPass pass, Range rows, double* sums) {
  if (pass.index() == 0) return add_rows(*std::get<0>(pass), rows, sums);
  add_rows(*std::get<1>(pass), rows, sums);
}

void share_any(AnyPass pass, Range rows, void* squares, double* totals) {
  if (pass.index() == 0)
    return share_rows(*std::get<0>(pass), rows, static_cast<float*>(squares), totals);
  share_rows(*std::get<1>(pass), rows, static_cast<double*>(squares), totals);
}

}  // namespace warpcomb::cluster::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::cluster {

HWY_EXPORT(add_any);
HWY_EXPORT(share_any);

template <class T>
void add_in_vectors(const Pass<T>& pass, Range rows, double* sums) {
  HWY_DYNAMIC_DISPATCH(add_any)(&pass, rows, sums);
}

template <class T>
void share_in_vectors(const Pass<T>& pass, Range rows, T* squares, double* totals) {
  HWY_DYNAMIC_DISPATCH(share_any)(&pass, rows, squares, totals);
}

#define WARPCOMB_DEFINE(T)                                      \
  template void add_in_vectors(const Pass<T>&, Range, double*); \
  template void share_in_vectors(const Pass<T>&, Range, T*, double*);
WARPCOMB_DEFINE(float)
WARPCOMB_DEFINE(double)

}  // namespace warpcomb::cluster
#endif
