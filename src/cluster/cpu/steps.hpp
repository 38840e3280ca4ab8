// The functors that read every entry of the rows or of the centres, in loops that become vectors.
#pragma once

#include "cluster/engine.hpp"

namespace warpcomb::cluster {

template <class... T>
using LongSteps =
    std::variant<const FindUnusable<T>*..., const AddMoments<T>*..., const DrawRow<T>*...,
                 const Gather<T>*..., const Widen<T>*..., const TakeFingerprint<T>*...,
                 const MoveCentres<T>*..., const TakeGradient<T>*..., const Extrapolate<T>*...,
                 const Precondition*, const DotHistory*>;
using LongStep = LongSteps<float, double>;

/// As calling the step for those rows and each column. Returns false, with nothing done, if the
/// rows' layout does not suit.
bool take_in_vectors(LongStep step, Range rows, std::uint64_t columns, Tally* tallies);

}  // namespace warpcomb::cluster
