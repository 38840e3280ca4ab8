// Searches that one thread takes from start to end. No hit in a complete record depends on another
// record, so these need none of the state that a Search carries from step to step.
#pragma once

#include "approx/hits/find_ends.hpp"

namespace warpcomb::approx {

/// Whether `text` is one record in host memory, so short that a filter would not pay.
bool is_short(const Queries& queries, const Text& text);
/// Its hits, in order.
std::vector<Hit> search_short(Threads& threads, const Queries& queries, Bytes letters);

/// The hits in a part of a batch whose records are complete, in order; or nothing if they are too
/// many. The report must not keep only the best. Threads may call it side by side.
std::optional<std::vector<Hit>> search_records(Context::State& context, const Plans& plans,
                                               const Batch& part, const Speller& speller);

}  // namespace warpcomb::approx
