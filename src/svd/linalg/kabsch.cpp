// The rotation that best aligns two centred sets of points is U diag(1, ..., 1, det(U Vh)) Vh, from
// the SVD of their covariance (Kabsch, 1978). That squares a set's condition number, so it is in
// double precision for any input. On the CPU, most small sets in space need no SVD.
#include <fmt/format.h>

#include "svd/linalg/batch.hpp"
#include "svd/linalg/lane_alignment.hpp"
#include "warpcomb/linalg.hpp"

namespace warpcomb::svd {
namespace {

template <class T>
class Aligner {
 public:
  Aligner(Context& context, const Matrices<T>& a, const Matrices<T>& b, const Matrices<T>& weights,
          const linalg::Alignment<T>& out, Errors errors)
      : threads_(context.state().threads),
        a_(a),
        b_(b),
        weights_(weights),
        out_(out),
        errors_(errors),
        d_(a.columns),
        batch_(context, a.device, 2 * a.batch * a.rows * d_ * sizeof(T)) {}

  void align_all() {
    std::uint64_t total = a_.batch;
    // Fewer than three points leave the rotation open.
    if (d_ == 3 && a_.device == Bytes::kHost && a_.rows >= 3 && a_.rows <= tuning::kMaxLanePoints) {
      left_ = align_in_lanes(points_from(0), total, out_, threads_);
      total = left_.size();
    }
    const std::uint64_t step =
        batch_.piece_size(total, 4 * d_ * d_ + 3 * d_ * (d_ == 3 ? 1 : a_.rows));
    for (std::uint64_t first = 0; first < total; first += step) {
      const std::uint64_t count = std::min(step, total - first);
      d_ == 3 ? align_in_space(first, count) : align_by_products(points_from(first), first, count);
    }
  }

 private:
  Array<double> make(std::uint64_t count) { return batch_.memory().template make<double>(count); }

  [[nodiscard]] PointSets<T> points_from(std::uint64_t first) const {
    return {stack_of(a_, first), stack_of(b_, first), stack_of(weights_, first)};
  }

  Piece<double> decompose(const double* covariances, std::uint64_t first, std::uint64_t count) {
    return batch_.decompose(
        stack_at(covariances, d_, d_), first, count, errors_, [&](std::uint64_t i) {
          blame(left_.empty() ? i : left_[i], covariances + (i - first) * d_ * d_);
        });
  }

  void blame(std::uint64_t item, const double* covariance) {
    const std::vector<double> entries = batch_.memory().fetch(covariance, d_ * d_);
    if (std::ranges::all_of(entries, [](double entry) { return std::isfinite(entry); })) return;
    batch_.check_item(a_, item, "a");
    batch_.check_item(b_, item, "b");
    const std::string where = a_.batch == 1 ? "" : fmt::format("in set {}, ", item);
    if (weights_.data == nullptr) throw Error(where + "the points are too far apart for float64");
    batch_.check_item(weights_, item, "the weights");
    throw Error(where + "the weights must be 0 or more, and not all 0");
  }

  void align_in_space(std::uint64_t first, std::uint64_t count) {
    const PointSets<T> points = points_from(0);
    const Items items{first, left_.empty() ? nullptr : left_.data()};
    const Array<double> centres = make(count * SpatialCovariance<T>::kCentreValues);
    const Array<double> covariances = make(count * 9);
    batch_.run(SpatialCovariance<T>{points, items, centres.get(), covariances.get()}, count,
               a_.rows);
    const Piece<double> piece = decompose(covariances.get(), first, count);
    batch_.run(
        SpatialAlignment<T>{points, items, centres.get(), piece.u.first.data, piece.vh.first.data,
                            out_.rotation.data, out_.translation.data, out_.rmsd.data},
        count, a_.rows);
  }

  void align_by_products(const PointSets<T>& points, std::uint64_t first, std::uint64_t count) {
    const std::uint64_t n = a_.rows;
    const Array<double> centres = make(count * 2 * d_);
    const Array<double> centred = make(count * 2 * d_ * n);
    batch_.run(Centring<T>{points, centres.get(), centred.get()}, count * 2 * d_, n);
    // Each has a row for each axis.
    const Stack<const double> a{stack_at<const double>(centred.get(), d_, n).first,
                                static_cast<std::int64_t>(2 * d_ * n)};
    const Stack<const double> b{a.first.block(d_, 0, d_, n), a.stride};
    const Array<double> squares = make(count * d_ * d_);
    const Stack<double> square = stack_at(squares.get(), d_, d_);
    batch_.multiply({b, nullptr, a.adjoint(), square}, count);
    const Piece<double> piece = decompose(squares.get(), first, count);

    const Array<double> lines = make(count * d_);
    batch_.multiply({piece.u, nullptr, piece.vh, square}, count);
    batch_.run(Orientation{squares.get(), d_, lines.get()}, count, d_ * d_);
    batch_.multiply({piece.u, lines.get(), piece.vh, square}, count);
    const Array<double> gaps = make(count * d_ * n);
    batch_.multiply(
        {stack_at<const double>(squares.get(), d_, d_), nullptr, a, stack_at(gaps.get(), d_, n), b},
        count);
    batch_.run(
        ColumnSquares<double>{stack_at<const double>(gaps.get(), d_, n).adjoint(), lines.get()},
        count * d_, n);
    batch_.run(Placement<T>{d_, squares.get(), centres.get(), lines.get(),
                            out_.rotation.data + first * d_ * d_,
                            out_.translation.data + first * d_, out_.rmsd.data + first},
               count, d_);
  }

  Threads& threads_;
  const Matrices<T>& a_;
  const Matrices<T>& b_;
  const Matrices<T>& weights_;
  const linalg::Alignment<T>& out_;
  Errors errors_;
  std::uint64_t d_;
  Batch<double> batch_;
  std::vector<std::uint64_t> left_;  // If any, only these sets take an SVD.
};

}  // namespace
}  // namespace warpcomb::svd

namespace warpcomb::linalg {

template <class T>
void kabsch(Context& context, const Matrices<T>& a, const Matrices<T>& b,
            const Matrices<T>& weights, const Alignment<T>& out, Errors errors) {
  const auto describe = [](const Matrices<T>& m) {
    return fmt::format("{} of {} by {}", m.batch, m.rows, m.columns);
  };
  if (a.rows == 0 || a.columns == 0 || describe(a) != describe(b))
    throw Error(fmt::format("a and b must be alike, and hold points: they are {} and {}",
                            describe(a), describe(b)));
  if (weights.data != nullptr &&
      (weights.batch != a.batch || weights.rows != a.rows || weights.columns != 1))
    throw Error(fmt::format("the weights must be {} of {} by 1, not {}", a.batch, a.rows,
                            describe(weights)));
  common_device({a.device, b.device, weights.data == nullptr ? a.device : weights.device});
  const auto check = [&](std::string_view what, Span<T> span, std::size_t each) {
    svd::check_result(what, span.size, span.device, a.batch * each, a.device);
  };
  check("the rotations", out.rotation, a.columns * a.columns);
  check("the translations", out.translation, a.columns);
  check("rmsd", out.rmsd, 1);
  svd::Aligner<T>(context, a, b, weights, out, errors).align_all();
}

template void kabsch(Context&, const Matrices<float>&, const Matrices<float>&,
                     const Matrices<float>&, const Alignment<float>&, Errors);
template void kabsch(Context&, const Matrices<double>&, const Matrices<double>&,
                     const Matrices<double>&, const Alignment<double>&, Errors);

}  // namespace warpcomb::linalg
