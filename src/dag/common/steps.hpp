// All the light steps that an engine runs.
#pragma once

#include "dag/common/propagation.hpp"
#include "dag/common/scenarios.hpp"

namespace warpcomb::dag {

using Step =
    ForBothTypes<MoveWeights, Finish, FindEnd, WalkBack, FillSchedule, Retrace, Decode, PickWeights,
                 FindOddity>::With<CheckNodes, CheckOffsets, Pick, Invert, CountEdges, Cap,
                                   FindLeaps, MarkReached, MakeTasks, DrawCommon, PickLinks,
                                   ShareOut, Correlate, PickWeights<float>, FindOddity<float>, Sow,
                                   ReadPairs, DropParallel, DropShortcuts>;

}  // namespace warpcomb::dag
