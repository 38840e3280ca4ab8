// Searches whose matches stay in a GPU's memory.
#pragma once

#include "match/engine.hpp"

namespace warpcomb::match {

/// Folds the case of a whole batch, if it needs that, and makes the copy its letters. False if the
/// host must take part: to fold a character to a shorter one, or for the reference method.
bool prepare_on_gpu(CudaEngine& engine, const Dictionary::State& dictionary, Batch& batch);

/// Copies matches that the host has found to GPU `device`.
DeviceMatches upload_matches(Context::State& context, int device, std::span<const Match> matches);

}  // namespace warpcomb::match
