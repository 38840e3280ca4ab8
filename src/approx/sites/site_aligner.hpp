// Decides whether a candidate is a site. Each kind of edit has its own limit, so the table has a
// layer for each number of insertions and deletions, and its cells count mismatches.
#pragma once

#include "approx/sites/probes.hpp"

namespace warpcomb::approx {

class SiteAligner {
 public:
  using Record = std::span<const std::uint8_t>;

  explicit SiteAligner(const Probes& probes) : probes_(probes), limits_(probes.options.limits) {}

  /// The anchor and the site's positions count from the start of `record`.
  std::optional<Site> align(Record record, Candidate candidate);

 private:
  /// A record's letters from a position on, in either direction.
  struct Ray;
  struct Fit {
    Edits edits;
    std::size_t flank;  ///< Its length.
  };

  std::optional<Fit> fit(const Probe& probe, Record record, std::uint64_t anchor);
  std::optional<Edits> count_mismatches(const BaseSets& body, const Ray& text) const;
  std::optional<Edits> fill_table(const BaseSets& body, const Ray& text);
  bool is_shifted(const Probe& probe, Record record, std::uint64_t anchor, const Edits& own);
  std::string trace(const BaseSets& body, const Ray& text, Edits left);
  std::uint16_t& cell(std::size_t row, std::size_t insertions, std::size_t deletions);

  const Probes& probes_;
  Edits limits_;
  std::vector<std::uint16_t> table_;
};

}  // namespace warpcomb::approx
