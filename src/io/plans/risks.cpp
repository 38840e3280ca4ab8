// A task's distribution, and the probability that it occurs.
#include "io/plans/link_text.hpp"
#include "io/plans/stages.hpp"

namespace warpcomb::io {
namespace {

std::optional<dag::Distribution> read_distribution(const GraphBuilder& builder,
                                                   std::string_view cell) {
  using enum dag::Distribution;
  if (says_none(cell)) return std::nullopt;
  const std::string name = simplify(cell);
  if (is_among(name, "triangular triangle tri triang")) return triangular;
  if (is_among(name, "pert betapert pertbeta beta")) return pert;
  if (is_among(name, "lognormal lognorm")) return lognormal;
  if (name == "uniform") return uniform;
  builder.fail("unknown distribution {}: choose from triangular, pert, lognormal, uniform",
               quote(cell));
}

double read_probability(GraphBuilder& builder, std::string_view cell, std::string_view header) {
  std::string_view digits = cell;
  const bool is_percent = take_suffix(digits, "%") || contains(header, '%') ||
                          has_word_among(header, "percent percentage pct");
  const std::optional<Number> number =
      builder.parse(trim_cell(digits), [] { return "the probability"; });
  const double probability = number ? number->real / (is_percent ? 100 : 1) : 1;
  if (probability < 0 || probability > 1)
    builder.fail(
        "the probability is {}: write one from 0 to 1, or with a %; or say --probability none",
        quote(cell));
  return probability;
}

}  // namespace

void read_risks(GraphBuilder& builder, const PlanColumns& columns, const Row& row) {
  if (const auto j = columns.distribution)
    builder.file.distributions.push_back(read_distribution(builder, row[*j]));
  if (const auto j = columns.probability)
    builder.file.probabilities.push_back(read_probability(builder, row[*j], columns.header[*j]));
}

}  // namespace warpcomb::io
