#include "approx/sites/site_aligner.hpp"

#include <algorithm>
#include <tuple>

namespace warpcomb::approx {
namespace {

constexpr std::uint16_t kUnreached = 0x4000;

auto rank_of(const Edits& edits) { return std::tuple(edits.total(), edits.gaps()); }

std::string run_lengths(std::string_view operations) {
  std::string cigar;
  for (std::size_t at = 0, stop = 0; at < operations.size(); at = stop) {
    stop = std::min(operations.find_first_not_of(operations[at], at), operations.size());
    (cigar += std::to_string(stop - at)) += operations[at];
  }
  return cigar;
}

std::string spell(SiteAligner::Record letters, bool reverse) {
  std::string text(letters.size(), '\0');
  std::ranges::transform(letters, text.begin(), [reverse](std::uint8_t letter) {
    const std::uint8_t set = kBaseSets[letter];
    return set == kNoBase ? static_cast<char>(upper_case(letter))
                          : (reverse ? kComplements : kCodes)[set];
  });
  if (reverse) std::ranges::reverse(text);
  return text;
}

}  // namespace

struct SiteAligner::Ray {
  Ray(Record letters, std::uint64_t position, bool leftwards)
      : size(leftwards ? position : letters.size() - position),
        origin_(letters.data() + position),
        flip_(leftwards ? -1 : 0) {}

  std::uint8_t operator[](std::size_t i) const {
    return origin_[static_cast<std::ptrdiff_t>(i) ^ flip_];  // ~i is -1 - i.
  }
  [[nodiscard]] bool begins_with(const BaseSets& sets) const {
    std::size_t i = 0;
    return sets.size() <= size &&
           std::ranges::all_of(sets, [&](std::uint8_t set) { return covers(set, (*this)[i++]); });
  }

  std::size_t size;

 private:
  const std::uint8_t* origin_;
  std::ptrdiff_t flip_;
};

std::optional<Site> SiteAligner::align(Record record, Candidate candidate) {
  const Probe& probe = probes_.list[candidate.probe];
  const std::optional<Fit> found = fit(probe, record, candidate.anchor);
  if (!found) return std::nullopt;
  const Edits& edits = found->edits;
  std::string operations = trace(probe.body, {record, candidate.anchor, probe.leftwards}, edits);
  if (probes_.options.drop_shifted && edits.gaps() != 0 &&
      is_shifted(probe, record, candidate.anchor, edits))
    return std::nullopt;

  const bool reverse = candidate.probe % 2 != 0;
  operations.append(found->flank, '=');
  if (probe.leftwards == reverse) std::ranges::reverse(operations);  // The flank comes first.
  const std::size_t body = probe.body.size() + edits.deletions - edits.insertions;
  const std::uint64_t start = candidate.anchor - (probe.leftwards ? body : found->flank);
  const Record letters = record.subspan(start, body + found->flank);
  if (letters.empty()) return std::nullopt;
  return Site{0,       start, start + letters.size(),  candidate.probe / 2,
              reverse, edits, spell(letters, reverse), run_lengths(operations)};
}

std::optional<SiteAligner::Fit> SiteAligner::fit(const Probe& probe, Record record,
                                                 std::uint64_t anchor) {
  const Ray beyond(record, anchor, !probe.leftwards);
  const auto flank = std::ranges::find_if(
      probe.flanks, [&beyond](const BaseSets& sets) { return beyond.begins_with(sets); });
  if (flank == probe.flanks.end()) return std::nullopt;
  const Ray text(record, anchor, probe.leftwards);
  const std::optional<Edits> edits =
      limits_.gaps() == 0 ? count_mismatches(probe.body, text) : fill_table(probe.body, text);
  return edits ? std::optional(Fit{*edits, flank->size()}) : std::nullopt;
}

std::optional<Edits> SiteAligner::count_mismatches(const BaseSets& body, const Ray& text) const {
  if (text.size < body.size()) return std::nullopt;
  Edits edits;
  for (std::size_t i = 0; i < body.size(); ++i)
    edits.mismatches += covers(body[i], text[i]) ? 0 : 1;
  return edits.mismatches <= limits_.mismatches ? std::optional(edits) : std::nullopt;
}

std::uint16_t& SiteAligner::cell(std::size_t row, std::size_t insertions, std::size_t deletions) {
  return table_[(row * (limits_.insertions + 1) + insertions) * (limits_.deletions + 1) +
                deletions];
}

// cell(row, i, d) is the fewest mismatches between `row` letters of the body and row - i + d of the
// text.
std::optional<Edits> SiteAligner::fill_table(const BaseSets& body, const Ray& text) {
  table_.assign((body.size() + 1) * (limits_.insertions + 1) * (limits_.deletions + 1), kUnreached);
  cell(0, 0, 0) = 0;
  std::optional<Edits> best;
  for (std::size_t row = 0; row <= body.size(); ++row) {
    for (std::uint32_t i = 0; i <= std::min<std::size_t>(row, limits_.insertions); ++i) {
      for (std::uint32_t d = 0; d <= limits_.deletions && row - i + d <= text.size; ++d) {
        std::uint16_t& least = cell(row, i, d);
        if (row > i) least = cell(row - 1, i, d) + !covers(body[row - 1], text[row - i + d - 1]);
        if (i != 0) least = std::min(least, cell(row - 1, i - 1, d));
        if (d != 0) least = std::min(least, cell(row, i, d - 1));
        const Edits edits{least, i, d};
        if (row == body.size() && least <= limits_.mismatches &&
            edits.total() <= probes_.max_distance && (!best || rank_of(edits) < rank_of(*best)))
          best = edits;
      }
    }
  }
  return best;
}

// Of equals, the one whose anchor is nearest to the body's far end stays.
bool SiteAligner::is_shifted(const Probe& probe, Record record, std::uint64_t anchor,
                             const Edits& own) {
  const std::uint64_t most = std::min(probes_.max_distance, limits_.gaps());
  const std::uint64_t last = std::min(anchor + most, record.size());
  for (std::uint64_t other = anchor - std::min(anchor, most); other <= last; ++other) {
    const std::optional<Fit> rival = other == anchor ? std::nullopt : fit(probe, record, other);
    if (!rival) continue;
    if ((other < anchor) == probe.leftwards ? rank_of(rival->edits) <= rank_of(own)
                                            : rank_of(rival->edits) < rank_of(own))
      return true;
  }
  return false;
}

// From the body's far end to the anchor. So of equal places, a gap takes that nearest the anchor.
std::string SiteAligner::trace(const BaseSets& body, const Ray& text, Edits left) {
  std::string operations;
  for (std::size_t row = body.size(); row != 0 || left.deletions != 0;) {
    std::uint32_t& i = left.insertions;
    std::uint32_t& d = left.deletions;
    const bool is_match = row > i && covers(body[row - 1], text[row - i + d - 1]);
    if (left.gaps() == 0 || (row > i && cell(row, i, d) == cell(row - 1, i, d) + !is_match)) {
      operations += is_match ? '=' : 'X';
      --row;
    } else if (i != 0 && cell(row, i, d) == cell(row - 1, i - 1, d)) {
      operations += 'I';
      --row;
      --i;
    } else {
      operations += 'D';
      --d;
    }
  }
  return operations;
}

}  // namespace warpcomb::approx
