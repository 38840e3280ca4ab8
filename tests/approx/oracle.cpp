#include "approx/oracle.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <sstream>
#include <utility>

namespace warpcomb::approx {
namespace {

char upper(char letter) {
  return static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
}

std::string_view bases_of(char code) {
  static const std::map<char, std::string_view> bases{
      {'A', "A"},   {'C', "C"},   {'G', "G"},   {'T', "T"},   {'U', "T"},  {'R', "AG"},
      {'Y', "CT"},  {'S', "CG"},  {'W', "AT"},  {'K', "GT"},  {'M', "AC"}, {'B', "CGT"},
      {'D', "AGT"}, {'H', "ACT"}, {'V', "ACG"}, {'N', "ACGT"}};
  const auto found = bases.find(upper(code));
  return found == bases.end() ? "" : found->second;
}

bool match(const Options& options, char p, char t) {
  if (options.alphabet == Alphabet::bytes)
    return options.ignore_case ? upper(p) == upper(t) : p == t;
  const std::string_view wanted = bases_of(p);
  const std::string_view given = bases_of(t);
  if (options.alphabet == Alphabet::iupac) return given.find_first_of(wanted) != given.npos;
  return !given.empty() && given.find_first_not_of(wanted) == given.npos;
}

/// Empty if the pattern has no other strand.
std::string other_strand(std::string_view pattern) {
  constexpr std::string_view kFrom = "ACGTURYSWKMBDHVNacgturyswkmbdhvn";
  constexpr std::string_view kTo = "TGCAAYRSWMKVHDBNtgcaayrswmkvhdbn";
  if (pattern.find_first_not_of(kFrom) != pattern.npos) return "";
  std::string other(pattern.rbegin(), pattern.rend());
  for (char& letter : other) letter = kTo[kFrom.find(letter)];
  return other;
}

/// A hit at every end, with its smallest start.
std::vector<Hit> every_end(const Options& options, std::string_view pattern, std::string_view text,
                           Hit hit) {
  const std::size_t m = pattern.size();
  // A cell is its distance * kEdit + its start, so the least has the smallest start as well.
  constexpr std::uint64_t kEdit = std::uint64_t{1} << 32;
  std::map<char, std::vector<std::uint64_t>> costs;
  std::vector<std::uint64_t> column(m + 1);
  for (std::size_t i = 0; i <= m; ++i) column[i] = i * kEdit;
  std::vector<Hit> hits;
  for (hit.end = 0;; ++hit.end) {
    hit.start = column[m] % kEdit;
    hit.distance = static_cast<std::uint32_t>(column[m] / kEdit);
    if (!options.hamming || hit.end >= m) hits.push_back(hit);
    if (hit.end == text.size()) return hits;
    std::vector<std::uint64_t>& cost = costs[text[hit.end]];
    while (cost.size() < m)
      cost.push_back(match(options, pattern[cost.size()], text[hit.end]) ? 0 : kEdit);
    std::uint64_t diagonal = std::exchange(column[0], hit.end + 1);
    for (std::size_t i = 1; i <= m; ++i) {
      const std::uint64_t gapped =
          options.hamming ? UINT64_MAX : std::min(column[i], column[i - 1]) + kEdit;
      diagonal = std::exchange(column[i], std::min(diagonal + cost[i - 1], gapped));
    }
  }
}

bool ends_a_minimum(const std::vector<Hit>& row, std::size_t i) {
  if (i + 1 < row.size() && row[i + 1].distance <= row[i].distance) return false;
  std::size_t first = i;
  while (first > 0 && row[first - 1].distance == row[i].distance) --first;
  return first == 0 || row[first - 1].distance > row[i].distance;
}

void keep_least(std::vector<Hit>& hits) {
  if (hits.empty()) return;
  const std::uint32_t least = std::ranges::min(hits, {}, &Hit::distance).distance;
  std::erase_if(hits, [&](const Hit& hit) { return hit.distance != least; });
}

std::vector<Hit> hits_of_pattern(const Case& given, std::uint32_t pattern) {
  const Options& options = given.options;
  std::vector<Hit> hits;
  for (const bool reverse : {false, true}) {
    const std::string letters =
        reverse ? other_strand(given.patterns[pattern]) : given.patterns[pattern];
    if (reverse && (!options.both_strands || letters.empty())) continue;
    for (std::size_t record = 0; record < given.records.size(); ++record) {
      auto row = every_end(options, letters, given.records[record],
                           {record, 0, 0, pattern, 0, reverse, ""});
      if (options.report == Report::best) keep_least(row);
      for (std::size_t i = 0; i < row.size(); ++i) {
        if (row[i].distance > options.max_distance.value_or(UINT32_MAX)) continue;
        if (options.report != Report::minima || ends_a_minimum(row, i)) hits.push_back(row[i]);
      }
    }
  }
  if (options.report == Report::best_overall) keep_least(hits);
  return hits;
}

bool replays(const Options& options, std::string_view pattern, std::string_view text,
             const Hit& hit) {
  std::size_t p = 0;
  std::size_t t = hit.start;
  std::size_t edits = 0;
  std::istringstream cigar(hit.cigar);
  std::size_t length = 0;
  for (char operation = 0, previous = 0; cigar >> length >> operation; previous = operation) {
    const std::string_view allowed = options.hamming ? "=X" : "=XID";
    if (length == 0 || operation == previous || allowed.find(operation) == allowed.npos)
      return false;
    for (; length > 0; --length) {
      const bool paired = operation == '=' || operation == 'X';
      if (paired && match(options, pattern.at(p), text.at(t)) != (operation == '=')) return false;
      p += operation != 'D' ? 1 : 0;
      t += operation != 'I' ? 1 : 0;
      edits += operation != '=' ? 1 : 0;
    }
  }
  return p == pattern.size() && t == hit.end && edits == hit.distance;
}

}  // namespace

std::vector<Hit> brute_force(const Case& given) {
  std::vector<Hit> hits;
  for (std::uint32_t pattern = 0; pattern < given.patterns.size(); ++pattern) {
    std::ranges::move(hits_of_pattern(given, pattern), std::back_inserter(hits));
  }
  std::ranges::sort(hits, {}, [](const Hit& hit) {
    return std::tuple(hit.record, hit.end, hit.pattern, hit.reverse);
  });
  return hits;
}

std::vector<Hit> without_cigars(std::vector<Hit> hits) {
  for (Hit& hit : hits) hit.cigar.clear();
  return hits;
}

testing::AssertionResult cigars_replay(const Case& given, const std::vector<Hit>& hits) {
  for (const Hit& hit : hits) {
    const std::string& pattern = given.patterns.at(hit.pattern);
    if (!replays(given.options, hit.reverse ? other_strand(pattern) : pattern,
                 given.records.at(hit.record), hit)) {
      return testing::AssertionFailure() << "cannot replay " << testing::PrintToString(hit);
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace warpcomb::approx
