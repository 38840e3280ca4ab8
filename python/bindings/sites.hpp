// Sites that are gathered without the GIL, and then become Python's rows.
#pragma once

#include <deque>

#include "bindings.hpp"
#include "warpcomb/approx/sites.hpp"

namespace warpcomb::python {

class FoundSites {
 public:
  [[nodiscard]] bool begins_record(const approx::Site& site) const {
    return records_.empty() || site.record != record_;
  }
  /// For the sites that follow.
  void name_record(std::string name) { records_.emplace_back(std::move(name), 0); }
  void add(const approx::Site& site);

  /// The rows are of `type`, a named tuple, and begin with their patterns' `names`.
  nb::list to_python(const nb::list& names, nb::handle type) &&;

 private:
  struct Row {
    std::uint64_t start;
    std::uint32_t pattern;
    approx::Edits edits;
    std::uint16_t length;
    std::uint16_t cigar_size;
    bool reverse;
  };

  std::uint64_t record_ = 0;
  std::vector<std::pair<std::string, std::size_t>> records_;  // Each name, and its count of sites.
  std::deque<Row> rows_;
  std::string characters_;  // Each site's text, and then its CIGAR.
};

}  // namespace warpcomb::python
