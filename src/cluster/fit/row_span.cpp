// Every centre is a weighted mean of the rows. So where those are far fewer than the columns, as in
// a microarray, the search is made in coordinates of their span, which keep all the distances.
#include <algorithm>
#include <numeric>

#include "cluster/checks.hpp"
#include "cluster/fit/narrowed.hpp"
#include "cluster/fit/validity.hpp"

namespace warpcomb::cluster {
namespace {

/// Calls use(first, those rows in the frame and on the host) for a few of the `chosen` at a time.
template <class T, class Use>
void for_framed_rows(const Problem<T>& problem, const std::vector<std::uint64_t>& chosen,
                     const Use& use) {
  constexpr std::size_t kAtOnce = 24;
  for (std::size_t first = 0; first < chosen.size(); first += kAtOnce) {
    const auto begin = chosen.begin() + static_cast<std::ptrdiff_t>(first);
    use(first, problem.geometry.frame(problem.sampled,
                                      {begin, begin + std::min(kAtOnce, chosen.size() - first)}));
  }
}

/// The squared distances between the sample's rows, in the frame.
template <class T>
std::vector<double> measure_pairs(const Problem<T>& problem) {
  Engine<T>& engine = problem.engine;
  const Rows<T>& rows = problem.sampled;
  std::vector<std::uint64_t> all(rows.count);
  std::iota(all.begin(), all.end(), 0);
  std::vector<double> squares(rows.count * rows.count);
  for_framed_rows(problem, all, [&](std::size_t first, const std::vector<T>& framed) {
    const std::size_t count = framed.size() / rows.columns;
    const Array<T> targets = engine.template place<T>(framed);
    const Array<T> placed = engine.template make<T>((rows.count - first) * count);
    Pass<T> pass = problem.pass(rows.slice(first, rows.count - first), targets.get(), count,
                                Fuzzifier<T>::crisp());
    pass.job = Job::assign;
    pass.squares = placed.get();
    engine.run(pass, engine.template make<double>(Totals::kSize).get());
    for (std::size_t at = 0; const T square : engine.fetch(placed.get(), pass.rows.count * count)) {
      const std::size_t i = first + at / count;
      const std::size_t k = first + at++ % count;
      if (i > k) squares[i * rows.count + k] = squares[k * rows.count + i] = square;
    }
  });
  return squares;
}

/// The pivoted Cholesky factor of the rows' Gram matrix about the most central of them.
struct Span {
  /// Has no axes unless `rounding` of the largest squared length is far below the squared distance
  /// between most rows and their nearest.
  Span(const std::vector<double>& squares, std::size_t rows, double rounding) {
    constexpr double kMargin = 100;
    std::vector<double> totals(rows);
    std::vector<double> nearest(rows, HUGE_VAL);
    for (std::size_t at = 0; at < squares.size(); ++at) {
      const std::size_t i = at / rows;
      totals[i] += squares[at];
      if (at % rows != i) nearest[i] = std::min(nearest[i], squares[at]);
    }
    origin = static_cast<std::size_t>(std::ranges::min_element(totals) - totals.begin());
    const double* lengths = &squares[origin * rows];
    std::vector<double> left(lengths, lengths + rows);
    const double noise = rounding * std::ranges::max(left);
    std::ranges::sort(nearest);
    if (!(nearest[rows / 2] > kMargin * noise)) return;
    for (auto most = std::ranges::max_element(left); *most > noise;
         most = std::ranges::max_element(left)) {
      const auto pivot = static_cast<std::size_t>(most - left.begin());
      std::vector<double> axis(rows);
      for (std::size_t i = 0; i < rows; ++i)
        axis[i] = (lengths[i] + lengths[pivot] - squares[pivot * rows + i]) / 2;
      for (const std::vector<double>& former : axes) {
        const double along = former[pivot];
        for (std::size_t i = 0; i < rows; ++i) axis[i] -= along * former[i];
      }
      const double unit = 1 / std::sqrt(*most);
      for (const std::uint64_t former : pivots) axis[former] = 0;
      for (std::size_t i = 0; i < rows; ++i) {
        axis[i] *= unit;
        left[i] -= axis[i] * axis[i];
      }
      left[pivot] = 0;
      pivots.push_back(pivot);
      axes.push_back(std::move(axis));
    }
  }

  /// The shares of the pivots, and then of the origin, that add up to a point of the span.
  [[nodiscard]] std::vector<double> shares_of(const double* point) const {
    std::vector<double> shares(point, point + axes.size());
    for (std::size_t a = axes.size(); a-- != 0;) {
      for (std::size_t b = a + 1; b < axes.size(); ++b) shares[a] -= shares[b] * axes[a][pivots[b]];
      shares[a] /= axes[a][pivots[a]];
    }
    shares.push_back(1 - std::reduce(shares.begin(), shares.end()));
    return shares;
  }

  std::size_t origin;
  std::vector<std::uint64_t> pivots;
  std::vector<std::vector<double>> axes;  ///< Each has every row's coordinate.
};

template <class T>
class SpanFitter final : public NarrowedFitter<T> {
 public:
  SpanFitter(const Problem<T>& problem, std::uint32_t clusters, Span span)
      : NarrowedFitter<T>(problem, clusters), problem_(problem), span_(std::move(span)) {
    this->narrow_ = in_input_space(narrow_problem_, clusters);
  }

  Outcome search(Attempt attempt) override {
    Outcome found = this->narrow_->search(attempt);
    if (!attempt.is_final && has_collapsed(sample_, found.leaders, found.model.prototypes()))
      return found;
    Model start = problem_.blank;
    start.centres = widened(found.model);
    Outcome outcome = this->refine(start, attempt);
    outcome.progress.iterations = std::max(outcome.progress.iterations, found.progress.iterations);
    outcome.widening = found.widening;
    return outcome;
  }

 private:
  [[nodiscard]] PlacedSample<T> narrowed() const {
    PlacedSample<T> sample = problem_.sample;
    const std::size_t columns = span_.axes.size();
    std::vector<double> values(sample.size() * columns);
    for (std::size_t at = 0; at < values.size(); ++at)
      values[at] = span_.axes[at % columns][at / columns];
    sample.extents = find_extents(problem_.context.threads, values, columns);
    sample.placed.data = sample.placed.keep(problem_.engine.template place<T>(values));
    sample.placed.row_stride = sample.placed.columns = static_cast<std::uint32_t>(columns);
    sample.placed.column_stride = 1;
    return sample;
  }

  /// The span's lengths are those of the frame.
  [[nodiscard]] Model narrow_model() const {
    Model model = problem_.blank;
    model.gamma = problem_.geometry.metric().gamma;
    model.mean.assign(span_.axes.size(), 0);
    model.scale.assign(span_.axes.size(), 1);
    model.reach = span_.axes[0][span_.pivots[0]];
    return model;
  }

  [[nodiscard]] std::vector<double> widened(const Model& narrow) const {
    const std::size_t columns = problem_.all.columns;
    std::vector<std::vector<double>> shares;
    for (std::size_t at = 0; at < narrow.centres.size(); at += narrow.columns())
      shares.push_back(span_.shares_of(&narrow.centres[at]));
    std::vector<std::uint64_t> rows = span_.pivots;
    rows.push_back(span_.origin);
    std::vector<T> centres(shares.size() * columns);
    for_framed_rows(problem_, rows, [&](std::size_t first, const std::vector<T>& framed) {
      problem_.context.threads.parallel_for(shares.size(), [&](std::size_t k) {
        T* centre = &centres[k * columns];
        for (std::size_t at = 0; at < framed.size(); at += columns) {
          const auto share = static_cast<T>(shares[k][first + at / columns]);
          for (std::size_t j = 0; j < columns; ++j) centre[j] += share * framed[at + j];
        }
      });
    });
    return problem_.geometry.fetch_centres(problem_.engine.template place<T>(centres).get(),
                                           shares.size());
  }

  const Problem<T>& problem_;
  Span span_;
  PlacedSample<T> sample_ = narrowed();
  Problem<T> narrow_problem_{problem_.context, problem_.engine, sample_.placed, problem_.weight,
                             problem_.options, narrow_model(),  sample_};
};

}  // namespace

template <class T>
std::unique_ptr<Fitter> in_span_of_rows(const Problem<T>& problem, std::uint32_t clusters) {
  const Rows<T>& rows = problem.sampled;
  const auto count = static_cast<double>(rows.count);
  const double saved = tuning::kSearchPasses * pass_cost(count, rows.columns - count, clusters);
  const double spent =
      pass_cost(count, rows.columns, count / 2) + tuning::kCholeskyCost * count * count * count;
  if (has_start(problem.options) || 2 * clusters > rows.count || saved < spent + tuning::kCheapPass)
    return in_input_space(problem, clusters);
  Span span(measure_pairs(problem), rows.count, sizeof(T) == 4 ? 1e-5 : 1e-12);
  if (span.axes.empty()) return in_input_space(problem, clusters);
  return std::make_unique<SpanFitter<T>>(problem, clusters, std::move(span));
}

template std::unique_ptr<Fitter> in_span_of_rows(const Problem<float>&, std::uint32_t);
template std::unique_ptr<Fitter> in_span_of_rows(const Problem<double>&, std::uint32_t);

}  // namespace warpcomb::cluster
