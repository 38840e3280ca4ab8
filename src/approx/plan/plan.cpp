#include "approx/plan/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>

#include "approx/tuning.hpp"

namespace warpcomb::approx {
namespace {

class Planner {
 public:
  Planner(const Queries& queries, const Bounds& bounds, Processor processor)
      : queries_(queries),
        bounds_(bounds),
        on_gpu_(processor == Processor::gpu),
        costs_(on_gpu_ ? kGpuCosts : kCpuCosts) {}

  Plan plan() {
    std::vector<Candidate> candidates;
    for (std::uint32_t query = 0; query < bounds_.size(); ++query) {
      if (bounds_[query] == kSkip) continue;
      candidates.push_back(
          {choose_sweep(query),
           on_gpu_ && ambiguous() ? Cut{} : cut_into_pieces(queries_, query, bounds_[query])});
    }
    if (may_expand()) candidates = add_neighbourhoods(std::move(candidates));
    std::map<int, Tier> tiers;
    for (Candidate& candidate : candidates) {
      if (pieces_may_pay(candidate)) {
        tiers[tier_of(candidate.cut)].add(std::move(candidate));
      } else {
        add(candidate.sweep);
      }
    }
    for (const auto& [key, tier] : tiers) add_seeds_or_sweeps(tier);
    std::ranges::stable_sort(plan_.near_ambiguity, {}, &Suffix::warm_up);
    std::ranges::stable_sort(plan_.sliced, {}, &Suffix::warm_up);
    if (!plan_.sliced.empty()) nanoseconds_ += costs_.slicing;
    plan_.seconds_per_letter = nanoseconds_ * 1e-9;
    return std::move(plan_);
  }

 private:
  enum class Kind { unfiltered, sliced, bit_vectors };
  struct Sweep {
    Kind kind;
    Suffix suffix;
    double cost;
  };
  struct Candidate {
    Sweep sweep;
    Cut cut;
  };
  /// Queries with pieces of like length, which would share an index; and each one's alternative.
  struct Tier {
    void add(Candidate candidate) {
      cuts.push_back(std::move(candidate.cut));
      sweeps.push_back(candidate.sweep);
    }

    std::vector<Cut> cuts;
    std::vector<Sweep> sweeps;
  };
  struct Seeds {
    SeedShape shape;
    double cost = std::numeric_limits<double>::infinity();
  };

  static int tier_of(const Cut& cut) { return static_cast<int>(2 * std::log2(cut.length)); }

  /// Whether a letter of the text may match several, so that seeds can miss it.
  [[nodiscard]] bool ambiguous() const { return queries_.options.alphabet == Alphabet::iupac; }

  [[nodiscard]] double letter_chance() const {
    return queries_.letters.nucleotides() ? kClassChance : kByteChance;
  }

  [[nodiscard]] double verified_letter_cost(std::uint32_t query) const {
    return costs_.verified_letter(queries_.list[query].size(), bounds_[query]);
  }

  [[nodiscard]] double false_window_cost(std::uint32_t query) const {
    return costs_.false_window(queries_.list[query].size(), bounds_[query]);
  }

  [[nodiscard]] double false_piece_cost(const Cut& cut) const {
    return static_cast<double>(cut.starts.size()) * std::pow(letter_chance(), cut.length) *
           false_window_cost(cut.query);
  }

  // More rows cost more to sweep, and let fewer random ends pass. About C(rows, K) * ways^K
  // strings lie within K edits of the suffix, where `ways` is fitted to counts on genomes.
  [[nodiscard]] Sweep cheapest_suffix(Kind kind, std::uint32_t query) const {
    const std::string& letters = queries_.list[query].letters;
    const std::uint32_t bound = bounds_[query];
    const bool sliced = kind == Kind::sliced;
    const double cell = sliced ? costs_.sliced_cell : costs_.bit_vector_cell;
    const double log_chance = std::log(sliced ? kClassChance : letter_chance());
    const double false_cost = false_window_cost(query);
    const auto size = static_cast<std::uint32_t>(letters.size());

    Sweep best{kind, {query, size, bound}, std::numeric_limits<double>::infinity()};
    // The count is only a bound while the suffix is short, and far too low. A genome with a skew
    // also has long stretches within 0.45 edits a row, which a CPU cannot afford to verify.
    const std::uint32_t fewest_rows = on_gpu_ ? bound + bound / 2 : bound * 5 / 2;
    double log_passing = bound * std::log(3.8 + 12.0 / (bound + 4));
    for (std::uint32_t rows = 1; rows <= size && rows * cell < best.cost; ++rows) {
      const int classes = std::popcount(queries_.letters.classes(letters[size - rows]));
      log_passing += classes == 1 ? log_chance : std::log(classes / 4.0);
      if (rows <= bound) continue;
      log_passing += std::log(static_cast<double>(rows) / (rows - bound));
      const bool selective = rows >= fewest_rows && log_passing < -3;
      if (!selective && rows < size) continue;
      const double verifying =
          std::min(std::exp(log_passing) * false_cost, verified_letter_cost(query));
      const double cost =
          (rows + kCounterRows) * cell + (selective || !queries_.keeps_best() ? verifying : 0);
      if (cost < best.cost) best = {kind, {query, rows, bound}, cost};
    }
    return best;
  }

  [[nodiscard]] Sweep choose_sweep(std::uint32_t query) const {
    // Nearly every end passes at three edits in four letters. Below that a sweep is kept even
    // where it is expected to drop little: it costs a tenth of the verifying that it may save.
    const std::uint32_t size = queries_.list[query].size();
    if (std::uint64_t{bounds_[query]} * 4 >= std::uint64_t{size} * 3 + (size < 8 ? size : 0)) {
      return {Kind::unfiltered, {query, size, bounds_[query]}, verified_letter_cost(query)};
    }
    if (!on_gpu_ && queries_.options.hamming) {
      const HammingSweep sweep = plan_hamming_sweep(queries_, query, bounds_[query]);
      return {Kind::sliced, sweep.suffix, sweep.ns_per_letter};
    }
    const Sweep sliced = cheapest_suffix(Kind::sliced, query);
    if (!on_gpu_) return sliced;
    Sweep exact = cheapest_suffix(Kind::bit_vectors, query);
    exact.suffix.rows = std::min(size, round_up(exact.suffix.rows, 64U));
    const bool blurred = !queries_.letters.nucleotides() && sliced.suffix.rows == size;
    return sliced.suffix.rows > kMaxSlicedRowsOnGpu || blurred ? exact : sliced;
  }

  void add(const Sweep& sweep) {
    nanoseconds_ += sweep.cost;
    if (sweep.kind == Kind::unfiltered) {
      plan_.unfiltered.push_back(sweep.suffix.query);
    } else {
      (sweep.kind == Kind::sliced ? plan_.sliced : plan_.bit_vectors).push_back(sweep.suffix);
    }
  }

  [[nodiscard]] bool pieces_may_pay(const Candidate& candidate) const {
    return candidate.cut.length != 0 && false_piece_cost(candidate.cut) < candidate.sweep.cost;
  }

  [[nodiscard]] double sweeping_cost(const Tier& tier) const {
    // Seeds need a pass that looks for ambiguous letters, which costs about what slicing does.
    double cost = ambiguous() ? 0 : costs_.slicing;
    for (const Sweep& sweep : tier.sweeps) cost += sweep.cost;
    return cost;
  }

  /// The cost of looking the text up, at a stride, in an index of so many grams.
  [[nodiscard]] double lookup_cost(std::size_t grams, unsigned gram, unsigned stride) const {
    const double hits =
        static_cast<double>(grams) *
        (std::pow(letter_chance(), gram) + std::exp2(-1.0 * SeedIndex::flag_bits(grams)));
    return (costs_.sample * (gram > 8 ? 1.25 : 1) + hits * costs_.gram_hit) / stride;
  }

  /// For `count` strings of at least `length` letters, whose false windows cost `wasted`.
  [[nodiscard]] Seeds cheapest_index(Seeding seeding, std::size_t count, std::uint32_t length,
                                     double wasted) const {
    Seeds best;
    for (unsigned gram = 3; gram <= std::min(length, kLongestGram); ++gram) {
      const auto stride =
          static_cast<unsigned>(std::clamp<std::size_t>(kMaxGrams / count, 1, length - gram + 1));
      const double cost = lookup_cost(count * stride, gram, stride) + wasted;
      if (cost < best.cost) best = {{seeding, gram, stride}, cost};
    }
    return best;
  }

  [[nodiscard]] Seeds by_pieces(std::span<const Cut> cuts) const {
    std::size_t pieces = 0;
    double wasted = 0;
    for (const Cut& cut : cuts) {
      pieces += cut.starts.size();
      wasted += false_piece_cost(cut);
    }
    return cheapest_index(Seeding::pieces, pieces,
                          std::ranges::min_element(cuts, {}, &Cut::length)->length, wasted);
  }

  /// Takes the gram that would be best if none were left out, and cuts the queries for that.
  [[nodiscard]] Seeds by_samples(std::span<const Cut> pieces, std::vector<Cut>& cuts) const {
    constexpr std::uint32_t kLongestStride = 256;
    std::size_t grams = 0;
    double window_costs = 0;
    for (const Cut& cut : pieces) {
      grams += queries_.list[cut.query].size();
      window_costs += queries_.list[cut.query].size() * false_window_cost(cut.query);
    }
    const auto estimate = [&](std::uint32_t gram, std::uint32_t stride) {
      if (stride < gram || grams > kMaxGrams) return Seeds{};
      return Seeds{{Seeding::samples, gram, stride},
                   lookup_cost(grams, gram, stride) +
                       window_costs * std::pow(letter_chance(), gram) / stride};
    };
    Seeds best;
    for (std::uint32_t gram = 4; gram <= kLongestGram; ++gram) {
      std::uint32_t stride = kLongestStride;
      for (const Cut& cut : pieces) {
        stride = std::min(
            stride, sample_stride(queries_.list[cut.query].size(), cut.bound, gram, cut.bound));
      }
      if (const Seeds seeds = estimate(gram, stride); seeds.cost < best.cost) best = seeds;
    }
    if (best.shape.gram == 0) return best;
    for (const Cut& cut : pieces) {
      cuts.push_back(
          cut_into_samples(queries_, cut.query, cut.bound, best.shape.gram, best.shape.stride));
    }
    return estimate(best.shape.gram, best.shape.stride);
  }

  /// Counts the cost of a tier's seeds, and returns their fallback filter.
  FallbackFilter note_seeds(const Tier& tier, const Seeds& seeds) {
    std::vector<Suffix> sweeps(tier.sweeps.size());
    std::ranges::transform(tier.sweeps, sweeps.begin(), &Sweep::suffix);
    if (ambiguous())
      plan_.near_ambiguity.insert(plan_.near_ambiguity.end(), sweeps.begin(), sweeps.end());
    nanoseconds_ += seeds.cost;
    return {std::move(sweeps), sweeping_cost(tier)};
  }

  void add_seeds(const Tier& tier, std::span<const Cut> cuts, const Seeds& seeds) {
    plan_.fallbacks.push_back(note_seeds(tier, seeds));
    plan_.seeds.emplace_back(queries_, cuts, seeds.shape);
  }

  void add_seeds_or_sweeps(const Tier& tier) {
    std::vector<Cut> grams;
    const Seeds pieces = by_pieces(tier.cuts);
    const Seeds samples = on_gpu_ ? Seeds{} : by_samples(tier.cuts, grams);
    if (std::min(pieces.cost, samples.cost) >= sweeping_cost(tier)) {
      for (const Sweep& sweep : tier.sweeps) add(sweep);
    } else if (samples.cost < pieces.cost) {
      add_seeds(tier, grams, samples);
    } else {
      add_seeds(tier, tier.cuts, pieces);
    }
  }

  /// Neighbourhoods are slow to index, so they do not suit a bound that keeps falling.
  [[nodiscard]] bool may_expand() const {
    return !on_gpu_ && queries_.letters.nucleotides() && is_bounded(queries_.options) &&
           queries_.options.report != Report::best_overall;
  }

  [[nodiscard]] std::size_t count_neighbours(const Cut& cut) const {
    return cut.expanded() *
           NeighbourhoodIndex::count_neighbours(cut.length, queries_.options.hamming);
  }

  /// For each letter of a piece there are about 3/4 of a deletion, 3 substitutions and 3
  /// insertions. Each is a letter longer than the one before.
  [[nodiscard]] double false_neighbour_cost(const Cut& cut) const {
    const double each = queries_.options.hamming ? 3 : 0.75 / kClassChance + 3 + 3 * kClassChance;
    const double share = cut.expanded() / static_cast<double>(cut.starts.size());
    return (share * each * cut.length + 1) * false_piece_cost(cut);
  }

  /// Returns the candidates for which something else is better.
  std::vector<Candidate> add_neighbourhoods(std::vector<Candidate> candidates) {
    std::vector<Candidate> rest;
    std::map<std::uint32_t, std::pair<Tier, std::vector<Cut>>> tiers;
    std::size_t all = 0;
    for (Candidate& candidate : candidates) {
      Cut cut = cut_for_neighbourhoods(queries_, candidate.cut.query, candidate.cut.bound);
      if (cut.length > candidate.cut.length + 1 && candidate.cut.length < kLongestGram &&
          false_neighbour_cost(cut) < candidate.sweep.cost &&
          all + count_neighbours(cut) <= NeighbourhoodIndex::kMaxNeighbours) {
        all += count_neighbours(cut);
        // A letter less makes four times as many grams pass, so short pieces keep apart.
        auto& [tier, cuts] = tiers[std::min(cut.length, 14U)];
        tier.add(std::move(candidate));
        cuts.push_back(std::move(cut));
      } else {
        rest.push_back(std::move(candidate));
      }
    }
    for (auto& [key, both] : tiers) {
      auto& [tier, cuts] = both;
      std::size_t count = 0;
      double wasted = 0;
      for (const Cut& cut : cuts) {
        count += count_neighbours(cut);
        wasted += false_neighbour_cost(cut);
      }
      const Seeds seeds =
          cheapest_index(Seeding::neighbourhoods, count,
                         std::ranges::min(cuts, {}, &Cut::length).length - 1, wasted);
      if (seeds.cost < std::min(sweeping_cost(tier), by_pieces(tier.cuts).cost)) {
        plan_.neighbourhoods.emplace_back(
            std::move(cuts), seeds.shape, note_seeds(tier, seeds),
            NeighbourhoodSeeds::Estimates{count * seeds.shape.stride, seeds.cost});
        continue;
      }
      for (std::size_t i = 0; i < cuts.size(); ++i)
        rest.push_back({tier.sweeps[i], std::move(tier.cuts[i])});
    }
    std::ranges::sort(rest, {}, [](const Candidate& candidate) { return candidate.cut.query; });
    return rest;
  }

  const Queries& queries_;
  const Bounds& bounds_;
  bool on_gpu_;
  Costs costs_;
  Plan plan_;
  double nanoseconds_ = 0;
};

/// The plan of a method that computes every cell.
Plan plan_whole_tables(const Queries& queries, const Bounds& bounds) {
  Plan plan;
  for (std::uint32_t query = 0; query < bounds.size(); ++query) {
    const std::uint32_t size = queries.list[query].size();
    if (bounds[query] == kSkip) continue;
    if (queries.options.method == Method::wscan && bounds[query] < size) {
      plan.tables.push_back({query, size, bounds[query]});
      plan.seconds_per_letter += size * kTableCellNanoseconds * 1e-9;
    } else {
      plan.unfiltered.push_back(query);
    }
  }
  return plan;
}

}  // namespace

Plan make_plan(const Queries& queries, const Bounds& bounds, Processor processor) {
  if (queries.options.method != Method::automatic) return plan_whole_tables(queries, bounds);
  Plan plan = Planner(queries, bounds, processor).plan();
  if (!queries.options.hamming) return plan;
  Bounds rest = bounds;
  if (processor == Processor::gpu) {
    std::vector<PatternSweep> sweeps = plan_pattern_sweeps(queries, rest);
    Plan other = Planner(queries, rest, processor).plan();
    for (const PatternSweep& sweep : sweeps)
      other.seconds_per_letter += sweep.ns_per_letter() * 1e-9;
    other.hamming = std::move(sweeps);
    return std::move(other.seconds_per_letter < plan.seconds_per_letter ? other : plan);
  }
  std::vector<PackedSeeds> packed = plan_packed_seeds(queries, rest, plan.seconds_per_letter * 1e9);
  if (packed.empty()) return plan;
  Plan other = Planner(queries, rest, processor).plan();
  for (const PackedSeeds& seeds : packed) other.seconds_per_letter += seeds.ns_per_letter * 1e-9;
  other.packed = std::move(packed);
  return std::move(other.seconds_per_letter < plan.seconds_per_letter ? other : plan);
}

const Suffix* Plan::first_sweep() const {
  if (!sliced.empty()) return sliced.data();
  const auto waiting = std::ranges::find(neighbourhoods, false, &NeighbourhoodSeeds::indexed);
  return waiting == neighbourhoods.end() ? nullptr : waiting->fallback().suffixes().data();
}

std::string Plan::describe(bool slices, bool is_hamming) const {
  std::string names;
  const auto name = [&](bool used, const char* filter) {
    if (used) names.append(names.empty() ? "" : " + ").append(filter);
  };
  const bool sweeps = first_sweep() != nullptr;
  name(!seeds.empty() || !packed.empty() ||
           std::ranges::any_of(neighbourhoods, &NeighbourhoodSeeds::indexed),
       "pigeonhole seeds");
  name(slices && sweeps, is_hamming ? "bit-sliced Hamming" : "bit-sliced Myers");
  name(!hamming.empty(), "bit-sliced Hamming");
  name(!bit_vectors.empty() || !unfiltered.empty() || (!slices && sweeps), "Myers bit-vectors");
  name(!tables.empty(), "w-SCAN");
  return names;
}

}  // namespace warpcomb::approx
