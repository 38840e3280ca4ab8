// A sample of texts holds a small part of their words. Centres are dense, and the work on them is
// most of a pass over it. So the search for a start is made in the sample's own columns: in the
// others every centre would stay at 0.
#include "cluster/fit/narrowed.hpp"
#include "cluster/rows/used_columns.hpp"

namespace warpcomb::cluster {
namespace {

template <class T>
class SparseFitter final : public NarrowedFitter<T> {
 public:
  SparseFitter(const Problem<T>& problem, std::uint32_t clusters, UsedColumns<T> used)
      : NarrowedFitter<T>(problem, clusters),
        used_(std::move(used)),
        sample_(narrowed(problem.sample)),
        narrow_problem_(problem.context, problem.engine, shape_of(problem.all), problem.weight,
                        problem.options, used_.narrow(), sample_) {
    this->narrow_ = in_input_space(narrow_problem_, clusters);
  }

  Outcome search(Attempt attempt) override {
    Outcome outcome = this->narrow_->search(attempt);
    outcome.model = used_.widen(std::move(outcome.model));
    return outcome;
  }

 private:
  [[nodiscard]] PlacedSample<T> narrowed(PlacedSample<T> sample) const {
    const Points<T> points = used_.points();
    sample.placed.columns = static_cast<std::uint32_t>(points.columns);
    sample.placed.indices = points.indices;
    for (std::size_t at = 0; const std::size_t j : used_.columns())
      sample.extents[at++] = sample.extents[j];
    sample.extents.resize(points.columns);
    return sample;
  }

  /// The search reads only the sample, but weighs its cost against that of all the rows.
  [[nodiscard]] Held<T> shape_of(const Rows<T>& all) const {
    return {{nullptr, all.count, sample_.placed.columns}};
  }

  UsedColumns<T> used_;
  PlacedSample<T> sample_;
  Problem<T> narrow_problem_;
};

}  // namespace

template <class T>
std::unique_ptr<Fitter> in_used_columns(const Problem<T>& problem, std::uint32_t clusters) {
  const Rows<T>& rows = problem.sampled;
  UsedColumns<T> used({.data = rows.data,
                       .rows = rows.count,
                       .columns = rows.columns,
                       .offsets = rows.offsets,
                       .indices = rows.indices},
                      problem.blank);
  if (!used.pays()) return in_input_space(problem, clusters);
  return std::make_unique<SparseFitter<T>>(problem, clusters, std::move(used));
}

template std::unique_ptr<Fitter> in_used_columns(const Problem<float>&, std::uint32_t);
template std::unique_ptr<Fitter> in_used_columns(const Problem<double>&, std::uint32_t);

}  // namespace warpcomb::cluster
