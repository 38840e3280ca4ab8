// Ranks the filters by what they should cost, on a text that is made of grams like the patterns'.
#include "match/cpu/filter.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "match/tuning.hpp"

namespace warpcomb::match {
namespace {

/// How often two runs of bytes are equal.
class Chance {
 public:
  explicit Chance(const Patterns& patterns) {
    constexpr std::size_t kSamples = 2048;
    constexpr double kPriorPairs = 1e4;
    std::vector<std::uint32_t> quads;
    for (std::size_t i = 0; i < patterns.size(); i += patterns.size() / kSamples + 1) {
      const std::string_view pattern = patterns[i];
      if (pattern.size() < 4) continue;
      std::memcpy(&quads.emplace_back(), &pattern[split_mix(i) % (pattern.size() - 3)], 4);
    }
    std::ranges::sort(quads);
    double equal = kPriorPairs / std::pow(std::clamp(patterns.variety, 2U, 6U), 4) / 4;
    for (std::size_t i = 1, run = 0; i < quads.size(); ++i)
      equal += static_cast<double>(run = quads[i] == quads[i - 1] ? run + 1 : 0);
    const auto count = static_cast<double>(quads.size());
    letters_ = std::pow((kPriorPairs + count * count / 2) / equal, 0.25);
    letters_ = std::clamp<double>(letters_, 1, patterns.variety);
  }

  /// The size of a random alphabet whose quads are as varied.
  [[nodiscard]] double letters() const { return letters_; }

  /// In prose, each further byte is easier to foresee. In a genome it is not.
  [[nodiscard]] double operator()(std::size_t length) const {
    const auto size = static_cast<double>(length);
    const double later = std::max(std::min(letters_, 4.0), std::pow(letters_, 0.8));
    return std::pow(letters_, -std::min(size, 4.0)) * std::pow(later, -std::max(size - 4, 0.0));
  }

 private:
  double letters_;
};

struct Option {
  enum { nibbles, quads, grams } kind;
  std::size_t gram;  // For nibbles, the bytes that are skipped.
  std::size_t stride;
  double scanning;  // For each byte,
  double passing;   // and for the candidates that it lets through.

  [[nodiscard]] double cost() const { return scanning + passing; }
};

Option quad_option(const Patterns& patterns, const Chance& chance, double words) {
  const std::size_t stride = patterns.shortest >= 4 && words <= kMaxWordsAtStrideTwo ? 2 : 1;
  const double crowding = std::pow(words / (1 << kMaxQuadBits), 2) / 2;
  const double share = words * chance(std::min<std::size_t>(patterns.shortest + 1, 6)) + crowding;
  return {Option::quads, 4, stride,
          kQuadMarkNanoseconds + kQuadNanoseconds / static_cast<double>(stride),
          2 * kLookupNanoseconds * std::min(share, 1.0)};
}

Option gram_option(const Patterns& patterns, const Chance& chance, double words, std::size_t gram) {
  const std::size_t stride = std::min({patterns.shortest - gram + 1, kLongestStride,
                                       std::max<std::size_t>(1, kMaxGrams / patterns.size())});
  const auto width = static_cast<double>(stride);
  const double share = std::min(words * width * chance(gram), 1.0);
  return {Option::grams, gram, stride, kGramNanoseconds / width,
          (kGramNanoseconds + 2 * kLookupNanoseconds) * share};
}

/// The automaton's nanoseconds for each byte.
double walking_cost(const Patterns& patterns) {
  const double megabytes = static_cast<double>(patterns.bytes()) / 1e6;
  return seems_dense(patterns) ? dense_step_nanoseconds(megabytes, patterns.variety)
                               : compact_step_nanoseconds(megabytes);
}

}  // namespace

bool seems_dense(const Patterns& patterns) { return patterns.bytes() <= kMaxDensePatternBytes; }

FilterChoice choose_filter(const Patterns& patterns, const Vocabulary& vocabulary) {
  const Chance chance(patterns);
  const auto words = static_cast<double>(vocabulary.words.size());
  std::vector<Option> options{quad_option(patterns, chance, words),
                              gram_option(patterns, chance, words, 1)};
  for (std::size_t gram = 2; gram <= std::min(kLongestGram, patterns.shortest); ++gram)
    options[1] =
        std::ranges::min(options[1], gram_option(patterns, chance, words, gram), {}, &Option::cost);
  if (words <= (chance.letters() < 5 ? kMaxNibbleWordsOfDna : kMaxNibbleWords)) {
    // Patterns may begin as much of the text does, as addresses and times do, and yet end apart.
    const std::size_t last =
        std::min(minus_or_zero(patterns.shortest, kNibbleBytes), kMaxNibbleSkip);
    options.push_back({Option::nibbles, 0, 1, kNibbleNanoseconds, 0});
    if (last > 1) options.push_back({Option::nibbles, last, 1, kNibbleNanoseconds, 0});
  }
  std::ranges::stable_sort(options, {}, &Option::cost);
  const Option best = options[0];
  FilterChoice choice;
  const double walking = walking_cost(patterns);
  for (const Option& option : options) {
    if (option.scanning >= std::min(walking, kRivalCostRatio * best.cost())) continue;
    choice.filters.push_back(
        option.kind == Option::nibbles ? make_nibble_filter(patterns, vocabulary, option.gram)
        : option.kind == Option::quads ? make_quad_filter(patterns, vocabulary, option.stride)
                                       : make_gram_filter(patterns, option.gram, option.stride));
  }
  if (vocabulary.words.size() == 1) choice.filters.push_back(make_pair_filter(patterns));
  if (auto anchors = make_anchor_filter(patterns))
    choice.filters.insert(
        best.cost() <= kNibbleNanoseconds ? choice.filters.end() : choice.filters.begin(),
        std::move(anchors));
  choice.fair_lookups_per_byte =
      std::max(walking - best.scanning, kNibbleNanoseconds) / kLookupNanoseconds;
  choice.skims = best.scanning <= kNibbleNanoseconds;
  return choice;
}

}  // namespace warpcomb::match
