// Prototypes in feature space.
//
// With E the squared distances between images, and coefficients a that add up to 1, a row's squared
// distance to the sum of a[j] times anchor j is (E a)[row] - a'Ea / 2. Unlike the usual form in
// the kernel's own values, this does not cancel when the kernel is nearly constant.
#pragma once

#include "cluster/fit/geometry.hpp"

namespace warpcomb::cluster {

/// The spread of a prototype that has lost all its rows. None comes near it again.
inline constexpr double kEmptySpread = -1e300;

template <class T>
struct Prototypes {
  /// Places a model's own.
  Prototypes(const Geometry<T>& geometry, const Model& model)
      : coefficients{{nullptr, model.coefficients.size() / model.prototypes(),
                      static_cast<std::uint32_t>(model.prototypes())}},
        inverse_totals(model.prototypes(), 1) {
    Engine<T>& engine = geometry.engine();
    coefficients.data = coefficients.keep(engine.template place<T>(model.coefficients));
    if (model.kernel == Kernel::precomputed) {
      anchors.count = coefficients.count;
      anchors.selves = anchors.keep(engine.template place<T>(model.anchors));
    } else if (model.anchor_offsets.empty()) {
      anchors = geometry.hold(model.anchors, coefficients.count);
    }
    for (const double spread : model.spreads)
      spreads.push_back(spread == kEmptySpread ? spread : spread / geometry.factor());
  }

  /// From the anchors' own products.
  Prototypes(Engine<T>& engine, Held<T> rows, Held<T> weights, const double* products)
      : anchors(std::move(rows)), coefficients(std::move(weights)) {
    for (const Tally& tally :
         engine.tally(anchors.count, coefficients.columns, AddSpreads<T>{coefficients, products})) {
      const bool is_empty = tally.sums[0] == 0;
      const double inverse = inverse_totals.emplace_back(is_empty ? 0 : 1 / tally.sums[0]);
      spreads.push_back(is_empty ? kEmptySpread : tally.sums[1] * inverse * inverse / 2);
    }
  }

  /// Fills in the rest of a step that has its rows, their products and its outputs, and runs it.
  Tally share(Engine<T>& engine, double fuzziness, ShareRow<T> step) const {
    std::vector<double> both = inverse_totals;
    both.insert(both.end(), spreads.begin(), spreads.end());
    const Array<double> placed = engine.template place<double>(both);
    step.clusters = coefficients.columns;
    step.inverse_totals = placed.get();
    step.spreads = placed.get() + step.clusters;
    step.fuzzifier = Fuzzifier<double>::of(fuzziness);
    const Tally tally = engine.tally(step.rows.count, 1, step)[0];
    if (tally.low != HUGE_VAL)
      throw Error("the kernel's values are too large for the rows' type: rescale the data");
    return tally;
  }

  Held<T> anchors{};
  Held<T> coefficients;  ///< A row for each anchor, and a column for each prototype.
  std::vector<double> inverse_totals;
  std::vector<double> spreads;
};

}  // namespace warpcomb::cluster
