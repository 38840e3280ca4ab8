#include "cluster/assign.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "cluster/cluster.hpp"
#include "cluster/fit/prototypes.hpp"
#include "cluster/init/column_stats.hpp"
#include "cluster/neighbours/index.hpp"
#include "cluster/neighbours/sparse_index.hpp"
#include "cluster/rows/used_columns.hpp"
#include "core/memory/staging.hpp"

namespace warpcomb::cluster {
namespace {

/// Which need dense rows.
bool has_dense_anchors(const Model& model) {
  return model.in_feature_space() && model.anchor_offsets.empty();
}

const std::vector<double>& typical(const Model& model) {
  return has_dense_anchors(model) ? model.anchors : model.centres;
}

/// An Assignment's arrays for some rows, in the engine's memory. Each may be null.
template <class T>
struct Outputs {
  std::int32_t* labels;
  T* memberships;
  std::int32_t* top;
  std::uint32_t top_count;
  T* distances;
};

/// A model in an engine. Its frame owes nothing to the rows, so no row's result depends on another.
template <class T>
class Assigner {
 public:
  Assigner(Threads& threads, Engine<T>& engine, const Model& model)
      : threads_(threads),
        engine_(engine),
        model_(model),
        extents_(find_extents(threads, typical(model), model.scale.size())),
        geometry_(engine, model, typical(model), extents_) {
    if (model.in_feature_space()) {
      prototypes_ = std::make_unique<Prototypes<T>>(geometry_, model);
    } else {
      centres_ = geometry_.place_centres(model.centres);
    }
    if (!model.anchor_offsets.empty()) {
      sparse_index_ = std::make_unique<SparseIndex>(model);
    } else if (model.kernel == Kernel::neighbours) {
      index_ = std::make_unique<NeighbourIndex<T>>(engine, model, model.anchors, extents_,
                                                   prototypes_->anchors);
    }
  }

  Totals assign(Held<T> rows, Outputs<T> out) {
    const Outputs<T> wanted = out;
    const auto groups = static_cast<std::uint32_t>(model_.groups());
    const Array<T> all = engine_.template make<T>(out.top ? rows.count * groups : 0);
    if (out.top != nullptr) out.memberships = all.get();
    const Totals totals = prototypes_           ? in_feature_space(rows, out)
                          : model_.classes == 0 ? in_input_space(rows, out)
                                                : by_class(rows, out);
    if (out.top != nullptr) {
      engine_.apply(
          rows.count, 1,
          KeepTop<T>{{all.get(), rows.count, groups}, out.top_count, wanted.memberships, out.top});
    }
    if (out.distances != nullptr) {
      const double unit = geometry_.length_factor(model_.in_feature_space());
      engine_.apply(rows.count * count_, 1, TakeRoot<T>{out.distances, unit});
    }
    return geometry_.to_true(totals, model_.in_feature_space(), rows.weight_scale);
  }

 private:
  Totals by_class(Held<T>& rows, const Outputs<T>& out) {
    const Array<T> shares = engine_.template make<T>(out.memberships ? rows.count * count_ : 0);
    Outputs<T> of_prototypes = out;
    if (out.memberships != nullptr) of_prototypes.memberships = shares.get();
    const Totals totals = in_input_space(rows, of_prototypes);
    engine_.apply(rows.count, 1,
                  GroupByClass<T>{{shares.get(), rows.count, count_},
                                  engine_.template place<std::int32_t>(model_.owners).get(),
                                  model_.classes,
                                  out.memberships,
                                  out.labels});
    return totals;
  }

  Totals in_input_space(Held<T>& rows, const Outputs<T>& out) {
    rows.selves = nullptr;
    const Array<double> sums = engine_.template make<double>(Totals::kSize);
    const bool levels_off = model_.kernel == Kernel::gaussian && out.memberships != nullptr;
    const Array<std::int32_t> own =
        engine_.template make<std::int32_t>(levels_off && !out.labels ? rows.count : 0);
    std::int32_t* labels = levels_off && !out.labels ? own.get() : out.labels;
    engine_.run({.job = Job::assign,
                 .metric = geometry_.metric(),
                 .rows = rows,
                 .targets = {centres_.get(), count_, rows.columns},
                 .fuzzifier = Fuzzifier<T>::of(model_.fuzziness),
                 .memberships = out.memberships,
                 .labels = labels,
                 .squares = out.distances},
                sums.get());
    if (levels_off) engine_.tally(rows.count, 1, FavourNearest<T>{out.memberships, labels, count_});
    Totals totals;
    engine_.receive(sums.get(), sizeof totals, &totals);
    return totals;
  }

  void interpolate_among_sparse(Rows<T> rows, double* results) const {
    std::vector<T> fetched;
    if (engine_.device() != Bytes::kHost) {
      std::vector<std::uint64_t> all(rows.count);
      std::iota(all.begin(), all.end(), 0);
      fetched = engine_.fetch(engine_.gather(rows, all).get(), rows.count * rows.columns);
      rows = {fetched.data(), rows.count, rows.columns};
    }
    const Array<Neighbour> found =
        engine_.template place<Neighbour>(sparse_index_->nearest(threads_, rows, kInterpolated));
    engine_.apply(rows.count, count_,
                  Interpolate<T>{found.get(), kInterpolated, prototypes_->coefficients, results});
  }

  Totals in_feature_space(Held<T>& rows, const Outputs<T>& out) {
    if (model_.kernel != Kernel::precomputed) {
      geometry_.add_selves(rows);
    } else if (rows.selves == nullptr) {
      rows.selves = rows.keep(
          engine_.template place<T>(std::vector<double>(rows.count, model_.anchors.front())));
    }
    const Array<double> products = engine_.template make<double>(rows.count * count_);
    if (sparse_index_) {
      interpolate_among_sparse(rows, products.get());
    } else if (index_) {
      index_->interpolate(rows, prototypes_->coefficients, products.get());
    } else {
      geometry_.multiply(prototypes_->anchors, prototypes_->coefficients, rows, products.get());
    }
    const Tally tally = prototypes_->share(engine_, model_.fuzziness,
                                           {.rows = rows,
                                            .products = products.get(),
                                            .memberships = out.memberships,
                                            .labels = out.labels,
                                            .squares = out.distances});
    return {tally.sums[0], tally.sums[1], tally.sums[2]};
  }

  Threads& threads_;
  Engine<T>& engine_;
  const Model& model_;
  std::uint32_t count_ = static_cast<std::uint32_t>(model_.prototypes());
  std::vector<Extent> extents_;
  Geometry<T> geometry_;
  Array<T> centres_;
  std::unique_ptr<Prototypes<T>> prototypes_;
  std::unique_ptr<NeighbourIndex<T>> index_;
  std::unique_ptr<SparseIndex> sparse_index_;
};

/// Some rows of an output that may be empty.
template <class U>
StagedOutput<U> output_for(Workspace& engine, Span<U> whole, std::size_t rows, Range some) {
  const std::size_t width = whole.size / rows;
  const Span<U> part =
      width == 0 ? Span<U>(nullptr, 0, engine.device())
                 : Span<U>(whole.data + some.begin * width, some.size() * width, whole.device);
  return {engine, "a result", part, part.size};
}

/// The rows that are taken at once, for which memory must be made.
template <class T>
std::size_t piece_rows(const Engine<T>& engine, const Model& model, const Points<T>& points,
                       const Assignment<T>& out) {
  const bool is_borrowed =
      points.halves == nullptr && points.device == engine.device() &&
      (points.offsets == nullptr || (engine.reads_sparse_rows() && !has_dense_anchors(model)));
  const bool has_matrix =
      model.in_feature_space() || out.memberships.size + out.distances.size != 0;
  const std::size_t each = (is_borrowed ? 0 : points.columns) +
                           (has_matrix ? model.prototypes() : 1) +
                           (model.kernel == Kernel::neighbours ? kInterpolated : 0);
  const std::size_t values =
      engine.device() == Bytes::kHost ? tuning::kCpuAssignValues : tuning::kGpuAssignValues;
  return ceil_div(values, each);
}

/// About how many distances are measured from each row.
std::size_t distances_of(const Model& model) {
  if (model.kernel == Kernel::precomputed) return 1;
  if (!model.in_feature_space()) return model.prototypes();
  const std::size_t anchors = model.coefficients.size() / model.prototypes();
  return model.kernel == Kernel::neighbours ? std::min<std::size_t>(anchors, kInterpolationBudget)
                                            : anchors;
}

/// Whether K(x, x) of new rows can only be guessed.
bool lacks_diagonal(const Model& model) {
  if (model.kernel != Kernel::precomputed) return false;
  const auto [low, high] = std::ranges::minmax(model.anchors);
  return high - low > 1e-6 * std::abs(high);
}

}  // namespace

template <class T>
void check_outputs(const Points<T>& points, const Assignment<T>& out, std::size_t groups,
                   std::size_t prototypes) {
  const auto check = [&](std::string_view what, const auto& array, std::size_t width) {
    if (array.size == 0) return;
    check_size(what, array.size, points.rows * width);
    common_device({points.device, array.device});
  };
  const std::size_t kept = out.top.size / std::max<std::size_t>(points.rows, 1);
  if (kept > groups) throw Error(fmt::format("top must be from 1 to {}, not {}", groups, kept));
  if (out.top.size != 0) check_size("the memberships", out.memberships.size, out.top.size);
  check("the labels", out.labels, 1);
  check("the top groups", out.top, kept);
  check("the memberships", out.memberships, kept == 0 ? groups : kept);
  check("the distances", out.distances, prototypes);
}

template <class T>
Totals assign_in_pieces(Threads& threads, Engine<T>& engine, const Model& model,
                        const Points<T>& points, const Assignment<T>& out, bool are_checked) {
  const std::size_t step = piece_rows(engine, model, points, out);
  Held<T> weighed = bring_weights(engine, points);
  weigh(engine, weighed);
  Assigner<T> assigner(threads, engine, model);
  Totals totals;
  for (std::size_t first = 0; first < points.rows; first += step) {
    const Range some{first, std::min(first + step, points.rows)};
    Held<T> rows = bring(engine, points, some, !has_dense_anchors(model));
    rows.weight_scale = weighed.weight_scale;
    if (!are_checked) check_values(engine, rows, first);
    const StagedOutput labels = output_for(engine, out.labels, points.rows, some);
    const StagedOutput memberships = output_for(engine, out.memberships, points.rows, some);
    const StagedOutput top = output_for(engine, out.top, points.rows, some);
    const StagedOutput distances = output_for(engine, out.distances, points.rows, some);
    const Totals part = assigner.assign(
        rows, {labels.get(), memberships.get(), top.get(),
               static_cast<std::uint32_t>(out.top.size / points.rows), distances.get()});
    totals += part;
    labels.deliver();
    memberships.deliver();
    top.deliver();
    distances.deliver();
  }
  return totals;
}

template <class T>
double assign(Context& context, const Model& model, const Points<T>& points,
              const Assignment<T>& out, Method method) {
  model.check();
  if (points.columns != model.columns())
    throw Error(fmt::format("the model takes {} columns, not {}", model.columns(), points.columns));
  check_layout(points);
  check_outputs(points, out, model.groups(), model.prototypes());
  const bool is_guessed = points.diagonal == nullptr && lacks_diagonal(model);
  if (is_guessed && out.memberships.size + out.distances.size != 0)
    throw Error(
        "this kernel's diagonal varies, so memberships and distances need that of the rows");
  if (points.rows == 0) return 0;
  if (const UsedColumns<T> used(points, model); used.pays())
    return assign(context, used.narrow(), used.points(), out, method);
  const double objective = on_best_engine(
      context.state(), points, method, static_cast<double>(distances_of(model)),
      [&](Engine<T>& engine) {
        return assign_in_pieces(context.state().threads, engine, model, points, out, false)
            .objective;
      });
  return is_guessed ? NAN : objective;
}

#define WARPCOMB_DEFINE(T)                                                                       \
  template void check_outputs(const Points<T>&, const Assignment<T>&, std::size_t, std::size_t); \
  template Totals assign_in_pieces(Threads&, Engine<T>&, const Model&, const Points<T>&,         \
                                   const Assignment<T>&, bool);                                  \
  template double assign(Context&, const Model&, const Points<T>&, const Assignment<T>&, Method);
WARPCOMB_DEFINE(float)
WARPCOMB_DEFINE(double)

}  // namespace warpcomb::cluster
