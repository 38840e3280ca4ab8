// Few edits are traced along the table's diagonals. Many edits are first divided by Hirschberg's
// method, which keeps memory linear in the pattern.
#include "approx/hits/align.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <numeric>
#include <ranges>

#include "approx/common/myers.hpp"
#include "approx/hits/diagonals.hpp"
#include "approx/plan/queries.hpp"
#include "approx/tuning.hpp"
#include "core/memory/limits.hpp"

namespace warpcomb::approx {
namespace {

constexpr int kFar = 1 << 29;

/// Element j is the distance between `pattern` and the first j letters of `text`: exact if it is
/// at most `band`, and otherwise more than `band`.
template <class TextView>
std::vector<int> last_row(const Letters& letters, std::string_view pattern, TextView text,
                          int band) {
  const std::size_t n = text.size();
  const auto width = static_cast<std::size_t>(band);
  std::vector<std::int8_t> slopes(n, 1);  // Between the cells of the row above the block.
  std::size_t first = 0;                  // The band's first column.
  int corner = 0;                         // The cell there.
  for (std::size_t top = 0; top < pattern.size(); top += 64) {
    const std::string_view rows = pattern.substr(top, 64);
    const std::vector<std::uint64_t> match_bits = make_match_bits(letters, rows);
    const auto bottom = static_cast<unsigned>(rows.size() - 1);
    for (; first < std::min(n, minus_or_zero(top, width)); ++first) corner += slopes[first];
    corner += static_cast<int>(rows.size());
    Deltas vertical{kAllRows, 0};
    for (std::size_t j = first; j < std::min(n, top + 64 + width); ++j) {
      const Deltas above{slopes[j] > 0, slopes[j] < 0};
      const auto matches = match_bits[letters.codes()[text[static_cast<std::ptrdiff_t>(j)]]];
      slopes[j] = static_cast<std::int8_t>(advance(vertical, matches, above).row(bottom).value());
    }
  }
  std::vector<int> row(n + 1, kFar);
  row[first] = corner;
  for (std::size_t j = first; j < n; ++j) row[j + 1] = row[j] + slopes[j];
  return row;
}

/// Element j is the distance between `pattern` and the last j letters of `text`.
std::vector<int> last_row_backwards(const Letters& letters, std::string_view pattern,
                                    Aligner::Span text, int band) {
  const std::string reversed(pattern.rbegin(), pattern.rend());
  return last_row(letters, reversed, std::views::reverse(text), band);
}

template <class Bytes>
void code_backwards(const Letters& letters, Bytes bytes, std::vector<std::uint8_t>& codes) {
  codes.resize(bytes.size() + sizeof(std::uint64_t));
  std::ranges::transform(std::views::reverse(bytes), codes.begin(),
                         [&](auto byte) { return letters.code(static_cast<char>(byte)); });
}

/// How many letters match from the start, up to eight. This is LetterTest on a word of codes.
template <Alphabet kAlphabet>
int count_matches(const std::uint8_t* pattern_codes, const std::uint8_t* text_codes) {
  constexpr std::uint64_t kEach = 0x0101010101010101;
  std::uint64_t pattern = 0;
  std::uint64_t text = 0;
  std::memcpy(&pattern, pattern_codes, sizeof pattern);
  std::memcpy(&text, text_codes, sizeof text);
  const std::uint64_t misses = kAlphabet == Alphabet::bytes ? text ^ pattern
                               : kAlphabet == Alphabet::dna
                                   ? text & ~pattern
                                   : ~((text & pattern) + kEach * 0x7F) & kEach * 0x80;
  return std::countr_zero(misses) / 8;
}

}  // namespace

template <class CountMatches>
std::size_t Aligner::trace_diagonals(int m, int n, int distance, bool whole_text,
                                     const CountMatches& count) {
  reached_.resize(Diagonals<int>::cells(distance));
  path_.clear();
  const int length = Diagonals(m, n, distance, reached_.data(), count)
                         .trace(whole_text, [this](char operation, int size) {
                           path_.push_back({operation, static_cast<std::size_t>(size)});
                         });
  for (const Run& run : std::views::reverse(path_)) prepend(run.operation, run.length);
  return static_cast<std::size_t>(length);
}

Alignment Aligner::align(std::string_view pattern, Span text, std::uint32_t distance) {
  text = text.last(std::min(text.size(), pattern.size() + distance));
  const auto edits = static_cast<int>(distance);
  std::size_t length = text.size();
  if (edits <= kMaxDiagonalEdits) {
    length = follow_diagonals(pattern, text, edits, false);
  } else {
    const std::vector<int> row = last_row_backwards(letters_, pattern, text, edits);
    while (row[length] != edits) --length;
    divide(pattern, text.last(length), edits);
  }
  return {length, take_cigar()};
}

std::string Aligner::align_whole(std::string_view pattern, Span text, std::uint32_t distance) {
  divide(pattern, text, static_cast<int>(distance));
  return take_cigar();
}

Alignment Aligner::align_gapless(std::string_view pattern, Span text) {
  text = text.last(pattern.size());
  for (std::size_t i = pattern.size(); i-- > 0;) {
    prepend(letters_.matches(pattern[i])[text[i]] != 0 ? '=' : 'X', 1);
  }
  return {pattern.size(), take_cigar()};
}

bool Aligner::is_within(std::string_view pattern, Span text, std::uint32_t distance) const {
  text = text.last(pattern.size());
  std::uint32_t mismatches = 0;
  for (std::size_t i = 0; i < pattern.size() && mismatches <= distance; ++i)
    mismatches += 1U - letters_.matches(pattern[i])[text[i]];
  return mismatches <= distance;
}

Alignment Aligner::align(std::u32string_view pattern, Characters text, std::uint32_t distance) {
  const std::size_t length = follow_diagonals(pattern, text, distance, false);
  return {length, take_cigar()};
}

std::string Aligner::align_whole(std::u32string_view pattern, Characters text,
                                 std::uint32_t distance) {
  follow_diagonals(pattern, text, distance, true);
  return take_cigar();
}

std::size_t Aligner::follow_diagonals(std::u32string_view pattern, Characters text,
                                      std::uint32_t distance, bool whole_text) {
  const auto m = static_cast<int>(pattern.size());
  const auto n = static_cast<int>(std::min(text.size(), pattern.size() + distance));
  if (distance > kMaxDiagonalEdits)
    check_fits(2. * sizeof(int) * distance * distance, Bytes::kHost, "aligning so many edits");
  return trace_diagonals(m, n, static_cast<int>(distance), whole_text, [&](int row, int column) {
    int run = 0;
    while (run < std::min({8, m - row, n - column}) &&
           pattern.rbegin()[row + run] == text.rbegin()[column + run])
      ++run;
    return run;
  });
}

Alignment Aligner::align_gapless(std::u32string_view pattern, Characters text) {
  text = text.last(pattern.size());
  for (std::size_t i = pattern.size(); i-- > 0;) prepend(pattern[i] == text[i] ? '=' : 'X', 1);
  return {pattern.size(), take_cigar()};
}

bool Aligner::is_within(std::u32string_view pattern, Characters text, std::uint32_t distance) {
  return std::inner_product(pattern.rbegin(), pattern.rend(), text.rbegin(), 0U, std::plus(),
                            std::not_equal_to()) <= distance;
}

// Aligns all of `pattern` with all of `text`, by finding where the path crosses the middle row.
void Aligner::divide(std::string_view pattern, Span text, int distance) {
  if (distance <= kMaxDiagonalEdits) {
    follow_diagonals(pattern, text, distance, true);
    return;
  }
  if (text.empty()) {
    prepend('I', pattern.size());
    return;
  }
  if (pattern.size() == 1) {
    const std::uint8_t* matches = letters_.matches(pattern[0]);
    std::size_t at = text.size() - 1;
    while (at > 0 && matches[text[at]] == 0) --at;
    prepend('D', text.size() - 1 - at);
    prepend(matches[text[at]] != 0 ? '=' : 'X', 1);
    prepend('D', at);
    return;
  }
  const std::string_view head = pattern.substr(0, pattern.size() / 2);
  const std::string_view tail = pattern.substr(head.size());
  std::size_t cut = 0;
  int head_distance = 0;
  {
    const std::vector<int> before = last_row(letters_, head, std::views::all(text), distance);
    const std::vector<int> after = last_row_backwards(letters_, tail, text, distance);
    while (before[cut] + after[text.size() - cut] != distance) ++cut;
    head_distance = before[cut];
  }
  divide(tail, text.subspan(cut), distance - head_distance);
  divide(head, text.first(cut), head_distance);
}

// Returns the length of the text used: all of it if `whole_text`, and otherwise the most possible.
std::size_t Aligner::follow_diagonals(std::string_view pattern, Span text, int distance,
                                      bool whole_text) {
  const auto m = static_cast<int>(pattern.size());
  const auto n = static_cast<int>(text.size());
  code_backwards(letters_, pattern, pattern_codes_);
  code_backwards(letters_, text, text_codes_);
  const auto trace = [&]<Alphabet kAlphabet>() {
    return trace_diagonals(
        m, n, distance, whole_text,
        [rows = pattern_codes_.data(), columns = text_codes_.data()](int row, int column) {
          return count_matches<kAlphabet>(rows + row, columns + column);
        });
  };
  const Alphabet alphabet = letters_.alphabet();
  return alphabet == Alphabet::bytes ? trace.operator()<Alphabet::bytes>()
         : alphabet == Alphabet::dna ? trace.operator()<Alphabet::dna>()
                                     : trace.operator()<Alphabet::iupac>();
}

void Aligner::prepend(char operation, std::size_t length) {
  if (length == 0) return;
  if (runs_.empty() || runs_.back().operation != operation) runs_.push_back({operation, 0});
  runs_.back().length += length;
}

std::string Aligner::take_cigar() {
  std::string cigar;
  for (const Run& run : std::views::reverse(runs_)) {
    std::array<char, 20> digits{};
    cigar.append(digits.data(), std::to_chars(digits.begin(), digits.end(), run.length).ptr);
    cigar += run.operation;
  }
  runs_.clear();
  return cigar;
}

}  // namespace warpcomb::approx
