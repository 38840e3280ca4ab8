#include "approx/records/panel.hpp"

#include <algorithm>

#include "approx/common/myers.hpp"

namespace warpcomb::approx {
namespace {

template <class Word>
Panel::Rows<Word> lay_out_rows(const Queries& queries, std::span<const std::uint32_t> members,
                               Extent extent) {
  const std::size_t stride = round_up(members.size(), 64 / sizeof(Word));
  const std::vector<Word> row(stride);
  Panel::Rows<Word> rows{stride, std::vector<Word>(stride * queries.letters.code_count()), row, row,
                         row};
  for (std::size_t i = 0; i < members.size(); ++i) {
    const Query& query = queries.list[members[i]];
    const unsigned spare = 8 * sizeof(Word) - query.size();
    rows.own[i] = static_cast<Word>(kAllRows << spare);
    rows.sizes[i] = static_cast<Word>(query.size());
    const std::uint64_t top_row = extent == Extent::substring ? ~(kAllRows << spare) : 0;
    for (std::size_t code = 0; code < queries.letters.code_count(); ++code)
      rows.matches[code * stride + i] =
          static_cast<Word>(query.match_bits[code] << spare | top_row);
  }
  return rows;
}

}  // namespace

Panel::Panel(const Queries& queries, std::span<const std::uint32_t> members, Extent part)
    : extent(part), codes(queries.letters.codes()), count(members.size()) {
  std::uint32_t longest = 0;
  for (const std::uint32_t query : members) longest = std::max(longest, queries.list[query].size());
  if (longest <= 16) {
    rows = lay_out_rows<std::uint16_t>(queries, members, extent);
  } else if (longest <= 32) {
    rows = lay_out_rows<std::uint32_t>(queries, members, extent);
  } else {
    rows = lay_out_rows<std::uint64_t>(queries, members, extent);
  }
}

void Panel::set_bound(std::size_t member, std::uint32_t bound) {
  std::visit(
      [&](auto& own) { own.limits[member] = std::min<std::uint32_t>(bound, UINT16_MAX - 1) + 1; },
      rows);
}

std::uint32_t whole_distance(const Letters& letters, const Query& query,
                             std::span<const std::uint8_t> text) {
  const auto sweep = [&](auto column) {
    const unsigned last_row = (query.size() - 1) % 64;
    std::uint32_t distance = query.size();
    for (const std::uint8_t letter : text) {
      const std::uint64_t* matches = &query.match_bits[letters.codes()[letter] * column.size()];
      Deltas step{1, 0};
      for (std::size_t i = 0; i < column.size(); ++i)
        step = advance(column[i], matches[i], step).row(i + 1 == column.size() ? last_row : 63);
      distance += step.value();
    }
    return distance;
  };
  constexpr Deltas kFirst{kAllRows, 0};
  return query.words() == 1 ? sweep(std::array{kFirst}) : sweep(std::vector(query.words(), kFirst));
}

}  // namespace warpcomb::approx
