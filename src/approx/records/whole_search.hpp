// Options::whole: each pattern against each whole record.
#pragma once

#include "approx/records/panel.hpp"
#include "core/state.hpp"

namespace warpcomb::approx {

class WholeSearch {
 public:
  WholeSearch(Context::State& context, const Queries& queries, HitSink sink);

  /// The most letters in a record that is compared. A stream must keep such records in one batch.
  static std::uint64_t longest_record(const Queries& queries);

  void scan(const Batch& batch, const Speller& speller);
  void finish();

 private:
  /// Queries of like length, so that a record too long or short for one is for all.
  struct Group {
    std::vector<std::uint32_t> members;
    std::optional<Panel> panel;  ///< None for long queries, or mismatches alone.
    std::uint32_t bound = 0;     ///< The largest of the members'.
  };
  struct Pair {
    std::uint32_t distance;
    std::size_t record;
    std::uint32_t query;
  };
  struct Labelled {
    Hit hit;
    std::string label{};
    std::uint32_t unaligned =
        kSkip;  ///< Its query, until its batch ends: most are displaced by then.
  };

  void update_bounds();
  void compare(const Batch& batch, const Speller& speller, Range records,
               std::vector<Pair>& pairs) const;
  [[nodiscard]] std::uint32_t distance(const Query& query,
                                       std::span<const std::uint8_t> text) const;
  [[nodiscard]] Hit align(const Batch& batch, const Speller& speller, const Pair& pair) const;
  void keep_if_near(const Batch& batch, const Pair& pair);
  void align_nearest(const Batch& batch, const Speller& speller);

  Context::State& context_;
  const Queries& queries_;
  HitSink sink_;
  std::vector<Group> groups_;
  Bounds bounds_;  // For each pattern; kSkip once no record can be nearer.
  /// For each pattern, a heap with the farthest on top. Empty if all hits within the bound count.
  std::vector<std::vector<Labelled>> nearest_;
  std::size_t held_ = 0;
  std::size_t step_;  // In records.
};

}  // namespace warpcomb::approx
