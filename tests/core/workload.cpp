#include "core/workload.hpp"

#include "support/random.hpp"
#include "warpcomb/approx.hpp"
#include "warpcomb/cluster.hpp"
#include "warpcomb/dag.hpp"
#include "warpcomb/match.hpp"
#include "warpcomb/svd.hpp"
#include "warpcomb/turbo.hpp"

namespace warpcomb::test {
namespace {

std::vector<double> noise(std::size_t count) {
  Random random(count);
  std::vector<double> values(count);
  for (double& value : values) value = static_cast<double>(random.below(1000)) - 500;
  return values;
}

std::vector<std::string> pieces_of(const std::string& text, std::size_t count, std::size_t size) {
  std::vector<std::string> pieces(count);
  for (std::size_t i = 0; i < count; ++i) pieces[i] = text.substr(97 * i, size + 9 * (i % 4));
  return pieces;
}

Job searching() {
  const std::string text = Random(1).letters(30'000);
  const approx::Searcher searcher(pieces_of(text, 6, 20), {.max_distance = 4});
  return [=](Context& context) {
    std::vector<double> ends;
    for (const approx::Hit& hit : searcher.search(context, Text{Bytes::of(text)}))
      ends.push_back(static_cast<double>(hit.end + hit.cigar.size()));
    return ends;
  };
}

Job matching() {
  const std::string text = Random(2).letters(30'000);
  const match::Dictionary dictionary(pieces_of(text, 200, 5), {match::Kind::leftmost_longest});
  return [=](Context& context) {
    std::vector<double> ends;
    for (const match::Match& found : dictionary.search(context, Text{Bytes::of(text)}))
      ends.push_back(static_cast<double>(found.end()));
    return ends;
  };
}

std::vector<double> decoding(Context& context) {
  const turbo::Simulation simulation{.k = 512, .coded_bits = 1200, .frames = 20};
  return {static_cast<double>(turbo::simulate(context, simulation, 0.5).bit_errors)};
}

Job factoring(std::size_t rows, std::size_t columns, std::size_t batch) {
  return [=, a = noise(rows * columns * batch)](Context& context) {
    std::vector<double> values(columns * batch);
    svd::decompose<double>(context, {a.data(), rows, columns, batch}, {{}, values, {}},
                           {.vectors = svd::Vectors::none});
    return values;
  };
}

Job clustering(Context& preparer) {
  const std::vector<double> rows = noise(600);
  const cluster::Model model = cluster::fit<double>(preparer, {rows.data(), 200, 3}, {3}).model;
  return [=](Context& context) {
    const cluster::Points<double> points{rows.data(), 200, 3};
    std::vector<double> memberships(600);
    cluster::assign<double>(context, model, points, {{}, memberships});
    memberships.push_back(cluster::fit(context, points, {.restarts = 1}).quality.objective);
    return memberships;
  };
}

// Ancestors need the edges reversed, which a plan builds on first use.
Job scheduling(Context& preparer) {
  constexpr dag::Node kNodes = 2000;
  Random random(3);
  std::vector<dag::Node> sources;
  std::vector<dag::Node> targets;
  for (dag::Node e = 0; e < 3 * kNodes; ++e) {
    targets.push_back(1 + e % (kNodes - 1));
    sources.push_back(static_cast<dag::Node>(random.below(targets.back())));
  }
  const dag::Plan plan(preparer, {kNodes, sources, targets});
  return [plan, weights = noise(kNodes)](Context& context) {
    std::vector<double> out(kNodes);
    std::vector<double> lengths(3);
    std::vector<std::uint8_t> marks(kNodes);
    dag::risk(context, plan, {weights, weights, weights}, 0, lengths, out);
    dag::ancestors(context, plan, kNodes - 1, marks);
    out.insert(out.end(), marks.begin(), marks.end());
    out.push_back(dag::best_paths<double>(context, plan, {weights}, {}, 2).back().length);
    return out;
  };
}

}  // namespace

std::map<std::string, Job> make_jobs(Context& context) {
  return {{"approx", searching()},
          {"match", matching()},
          {"turbo", decoding},
          {"svd of a batch", factoring(5, 4, 50)},
          {"svd of a large one", factoring(400, 140, 1)},
          {"cluster", clustering(context)},
          {"dag", scheduling(context)}};
}

}  // namespace warpcomb::test
