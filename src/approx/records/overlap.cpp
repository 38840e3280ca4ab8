#include "approx/records/overlap.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "approx/common/alphabet.hpp"
#include "approx/sites/probes.hpp"
#include "core/messages.hpp"

namespace warpcomb::approx {

// There is no allowance for rounding, since cutadapt has none.
std::uint32_t allowed_edits(double error_rate, std::size_t letters, std::size_t all) {
  if (!(error_rate >= 0)) throw Error(fmt::format("the error rate cannot be {}", error_rate));
  if (error_rate >= static_cast<double>(all))
    throw Error(fmt::format("{} edits in {} bases would match any read", error_rate, all));
  const double rate = error_rate < 1 ? error_rate : error_rate / static_cast<double>(all);
  if (error_rate >= 1 && letters == all) return static_cast<std::uint32_t>(error_rate);
  return static_cast<std::uint32_t>(static_cast<double>(letters) * rate);
}

OverlapRule::OverlapRule(const AdapterPart& part, Side side, const TrimOptions& options)
    : is_front(side == Side::five_prime), placement(part.placement) {
  check_bases("adapter", part.letters);
  if (part.letters.size() > kMaxAdapterLength)
    throw Error(fmt::format("the adapter {} has {} bases, and the limit is {}", quote(part.letters),
                            part.letters.size(), kMaxAdapterLength));
  if (options.min_overlap == 0) throw Error("the least overlap must be 1 or more");
  for (const char letter : as_searched(part.letters, Alphabet::dna))
    sets.push_back(base_set(letter) | (base_set(letter) == base_set('N') ? kAnyLetter : 0));
  const auto is_telling = [](std::uint8_t set) { return set < kAnyLetter; };
  const auto all = static_cast<std::size_t>(std::ranges::count_if(sets, is_telling));
  if (all == 0) throw Error("the adapter " + quote(part.letters) + " has no base but N");

  const std::uint32_t least =
      placement == Placement::anchored ? size() : std::min(options.min_overlap, size());
  allowed.assign(size() + 1, -1);
  for (std::size_t letters = 1, telling = 0; letters <= size(); ++letters) {
    telling += is_telling(sets[is_front ? size() - letters : letters - 1]) ? 1 : 0;
    if (letters >= least)
      allowed[letters] = static_cast<std::int32_t>(allowed_edits(options.error_rate, telling, all));
  }
}

void find_overlaps_plainly(const OverlapRule& rule, std::span<const std::string_view> reads,
                           std::span<Overlap> found) {
  using namespace cell;
  const auto rows = static_cast<std::int32_t>(rule.size());
  std::vector<std::uint32_t> column(rows + 1);
  for (std::size_t r = 0; r < reads.size(); ++r) {
    const std::string_view read =
        reads[r].substr(0, rule.starts_freely() ? SIZE_MAX : rows + rule.bound());
    for (std::int32_t i = 0; i <= rows; ++i)
      column[i] = rule.overhangs_start() ? 0 : i * kOnlyInAdapter;
    std::int32_t j = 0;
    for (const char letter : read) {
      const unsigned set =
          (std::has_single_bit(base_set(letter)) ? base_set(letter) : 0) | kAnyLetter;
      std::uint32_t diagonal = column[0];
      if (!rule.starts_freely()) column[0] += kOnlyInRead;
      for (std::int32_t i = 1; i <= rows; ++i) {
        const std::uint32_t edited =
            std::min({diagonal + kMismatch, column[i - 1] + kOnlyInAdapter + kRank,
                      column[i] + kOnlyInRead + 2 * kRank});
        const std::uint32_t own = (rule.sets[i - 1] & set) != 0 ? diagonal : edited & ~kRanks;
        diagonal = std::exchange(column[i], own);
      }
      ++j;
      if (rule.ends_freely()) found[r].offer(rule, column[rows], rows, j);
    }
    for (std::int32_t i = rows; i > 0 && !rule.is_front; --i) found[r].offer(rule, column[i], i, j);
  }
}

}  // namespace warpcomb::approx
