#include "approx/common/alphabet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/messages.hpp"
#include "core/text/iupac.hpp"

namespace warpcomb::approx {
namespace {

ClassTable classes_of_codes() {
  ClassTable table{};
  for (unsigned letter = 'A'; letter <= 'Z'; ++letter) {
    table[letter % table.size()] = kBaseSets[letter] % kNoBase;
  }
  return table;
}

// A pattern code that covers an ambiguous letter covers each of its bases, so one base can stand
// for the letter. That keeps a gap of Ns from passing the filter. It also lets letters share the
// entry of their low four bits, which halves the CPU's lookups; only W cannot share with G.
ClassTable classes_of_bases(bool patterns_tell_w_from_g) {
  ClassTable table{};
  constexpr std::string_view kLetters = "ACGTURYKMHVN";  // S, D and B share with C, T and R.
  constexpr std::string_view kRepresentatives = "ACGTTGCGAAAA";
  for (std::size_t i = 0; i < kLetters.size(); ++i) {
    const std::size_t entry = static_cast<std::size_t>(kLetters[i]) % 16;
    table[entry] = table[entry + 16] = base_set(kRepresentatives[i]);
  }
  if (patterns_tell_w_from_g) table['W' % table.size()] = base_set('A');
  return table;
}

}  // namespace

Letters::Letters(const Options& options, std::span<const std::string> patterns)
    : alphabet_(is_nucleotides(options.alphabet) ? options.alphabet : Alphabet::bytes) {
  const auto has_w_or_h = [](std::string_view p) { return p.find_first_of("WHwh") != p.npos; };
  class_table_ = alphabet_ == Alphabet::iupac
                     ? classes_of_codes()
                     : classes_of_bases(std::ranges::any_of(patterns, has_w_or_h));
  if (alphabet_ == Alphabet::bytes) {
    std::array<std::uint64_t, 256> counts{};
    for (const std::string& pattern : patterns) {
      for (const char letter : pattern) {
        ++counts[static_cast<std::uint8_t>(letter)];
        nucleotides_ &= std::has_single_bit(base_set(letter)) && base_set(letter) != kNoBase;
      }
    }
    number_bytes(counts, ignores_case(options));
    if (!nucleotides_) spread_over_classes(counts);
    seed_mask_ = static_cast<std::uint8_t>(ignores_case(options) ? ~kLowerCaseBit : ~0U);
  } else {
    codes_ = kBaseSets;
    code_count_ = kNoBase + 1;
    seed_mask_ = kBaseBits;
  }
  match_table_.resize(std::size_t{code_count_} * 256);
  for (std::size_t code = 0; code < code_count_; ++code) {
    std::ranges::transform(codes_, &match_table_[code * 256],
                           test_of(static_cast<std::uint8_t>(code)));
  }
}

// Dense codes keep the tables of thousands of patterns small. Bytes in no pattern share the last.
void Letters::number_bytes(const std::array<std::uint64_t, 256>& counts, bool ignore_case) {
  std::array<bool, 256> used{};
  for (unsigned byte = 0; byte < 256; ++byte)
    used[fold_case(byte, ignore_case)] |= counts[byte] != 0;
  unsigned next = 0;
  for (unsigned byte = 0; byte < 256; ++byte) {
    if (used[byte]) codes_[byte] = static_cast<std::uint8_t>(next++);
  }
  for (unsigned byte = 0; byte < 256; ++byte) {
    codes_[byte] = used[fold_case(byte, ignore_case)] ? codes_[fold_case(byte, ignore_case)]
                                                      : static_cast<std::uint8_t>(next);
  }
  code_count_ = std::min(next + 1, 256U);
}

// The commonest letters first, each into the lightest class. Letters in no pattern get none.
void Letters::spread_over_classes(const std::array<std::uint64_t, 256>& counts) {
  std::array<std::uint64_t, 32> weights{};
  for (unsigned byte = 0; byte < 256; ++byte) weights[byte % weights.size()] += counts[byte];
  std::array<std::size_t, 32> order{};
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return weights[i]; });
  std::array<std::uint64_t, 4> loads{};
  class_table_ = {};
  for (const std::size_t i : order) {
    if (weights[i] == 0) break;
    const auto lightest = std::ranges::min_element(loads);
    *lightest += weights[i];
    class_table_[i] = static_cast<std::uint8_t>(1U << (lightest - loads.begin()));
  }
}

LetterTest Letters::test_of(std::uint8_t code) const {
  if (alphabet_ == Alphabet::bytes) return {.flip = code, .mask = 0xFF};
  if (alphabet_ == Alphabet::dna) return {.mask = static_cast<std::uint8_t>(~code)};
  return {.mask = code, .wants_bits = true};
}

LetterTest Letters::test(char pattern_letter) const { return test_of(code(pattern_letter)); }

std::uint8_t Letters::classes(char pattern_letter) const {
  if (alphabet_ != Alphabet::bytes) return code(pattern_letter);
  return class_table_[static_cast<std::uint8_t>(pattern_letter) % class_table_.size()];
}

bool Letters::seedable(char pattern_letter) const {
  return alphabet_ == Alphabet::bytes || std::has_single_bit(code(pattern_letter));
}

std::uint32_t bound_for(const Options& options, std::size_t letters) {
  const std::uint32_t most = options.max_distance.value_or(UINT32_MAX - 1);
  if (!options.error_rate) return most;
  if (!(*options.error_rate >= 0 && *options.error_rate < 1))
    throw Error(
        fmt::format("the error rate must be at least 0 and below 1, not {}", *options.error_rate));
  constexpr double kRounding = 1e-9;  // 0.29 * 100 is just below 29.
  const double edits = *options.error_rate * static_cast<double>(letters) + kRounding;
  return std::min(most, static_cast<std::uint32_t>(edits));
}

std::string as_searched(std::string_view pattern, Alphabet alphabet) {
  std::string letters(pattern);
  for (char& letter : letters) {
    const unsigned upper = upper_case(static_cast<std::uint8_t>(letter));
    if (is_nucleotides(alphabet) && upper == 'I') letter = 'N';
    if (alphabet == Alphabet::protein && upper == 'X') letter = '\xff';
  }
  return letters;
}

void check_pattern(std::string_view pattern, Alphabet alphabet) {
  if (pattern.empty()) throw Error("the pattern is empty");
  if (pattern.size() > kMaxPatternLength) {
    throw Error(fmt::format("the pattern has {} letters, and the limit is {}", pattern.size(),
                            kMaxPatternLength));
  }
  if (alphabet == Alphabet::bytes || alphabet == Alphabet::text) return;
  const bool is_protein = alphabet == Alphabet::protein;
  const auto is_letter = [&](char letter) {
    const unsigned upper = upper_case(static_cast<std::uint8_t>(letter));
    return is_protein ? upper - 'A' < 26 || upper == '*'
                      : upper == 'I' || base_set(letter) != kNoBase;
  };
  const auto at =
      static_cast<std::size_t>(std::ranges::find_if_not(pattern, is_letter) - pattern.begin());
  if (at == pattern.size()) return;
  throw Error(fmt::format(
      "pattern {} has {} at position {}, which is not {}; for other letters choose the alphabet {}",
      quote(pattern), quote(pattern.substr(at, 1)), at,
      is_protein ? "an amino acid" : "a base or an IUPAC code",
      is_protein ? "'text'" : "'protein' or 'text'"));
}

}  // namespace warpcomb::approx
