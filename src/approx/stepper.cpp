#include "approx/stepper.hpp"

#include <algorithm>

#include "approx/tuning.hpp"

namespace warpcomb::approx {
namespace {

bool is_long(const Batch& batch, std::size_t record) {
  return batch.offsets[record + 1] - batch.offsets[record] > kFirstStep * kStepGrowth;
}

/// Cuts `range` after the first end of the first long record from `record` on.
Range up_to_a_long_record(const Batch& batch, Range range, std::size_t record) {
  while (record < batch.records() && batch.offsets[record] < range.end && !is_long(batch, record))
    ++record;
  return {range.begin, std::min(range.end, batch.offsets[record] + 1)};
}

}  // namespace

Step Stepper::next(const Batch& batch, std::uint64_t begin, std::uint64_t origin) {
  const Range range{begin, std::min(batch.ends.end, begin + longest_)};
  const Options& options = given_.queries().options;
  if (options.report == Report::best_overall) return within_best(range, 0, origin + begin);
  if (options.report != Report::best || is_bounded(options)) return {range, &given_};

  // A record's best so far bounds only that record, so it serves steps strictly inside a long one.
  const std::size_t record = batch.record_at(begin);
  const std::uint64_t stop = batch.offsets[record + 1];
  if (begin == stop) return {up_to_a_long_record(batch, range, record + 1), &given_};
  if (begin == batch.offsets[record] || !is_long(batch, record)) {
    return {up_to_a_long_record(batch, range, record), &given_};
  }
  return within_best({begin, std::min(range.end, stop)}, batch.first_record + record,
                     batch.within_record(record, begin));
}

Step Stepper::within_best(Range range, std::uint64_t record, std::uint64_t searched) {
  const Queries& queries = given_.queries();
  Bounds bounds = given_.bounds();
  bool loose = false;
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    const Query& query = queries.list[i];
    bounds[i] = std::min(bounds[i], leaders_->least(query.pattern, query.reverse, record));
    loose |= bounds[i] > query.size() / 8;
  }
  if (loose) {
    const std::uint64_t size = std::max({kFirstStep, 2 * queries.reach, searched * kStepGrowth});
    range.end = std::min(range.end, range.begin + size);
  }
  if (bounds == given_.bounds()) return {range, &given_};
  if (!lowered_ || lowered_->bounds() != bounds)
    lowered_ = std::make_unique<Plans>(queries, std::move(bounds));
  return {range, lowered_.get()};
}

void Stepper::note_overflow(const Step& step) {
  longest_ = std::max<std::uint64_t>(step.range.size() / 8, 1);
}

void Stepper::note_success(const Step& step, double load) {
  if (load < 0.25 && step.range.size() == longest_) longest_ *= 2;
}

}  // namespace warpcomb::approx
