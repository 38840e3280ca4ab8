// The simulator of a whole link.
#include <cmath>

#include "turbo/cases.hpp"
#include "warpcomb/turbo_link.hpp"

namespace warpcomb::test {
namespace {

using namespace turbo;

LinkSimulation link_at(std::uint32_t mcs, LinkSimulation link, McsTable table = McsTable::qam64) {
  link.use_mcs(mcs, table);
  link.frame_errors = 0;
  return link;
}

class TurboSimulator : public TurboTest {};

TEST_P(TurboSimulator, CountsTheSameEverywhere) {
  const std::vector<std::pair<LinkSimulation, double>> cases{
      {link_at(0, {.prb = 3, .frames = 200}), -6},
      {link_at(12, {.prb = 7, .channel = Channel::rayleigh, .antennas = 3, .frames = 60}), 0.3},
      {link_at(20, {.prb = 20, .channel = Channel::eva, .harq = {0, 2, 3}, .frames = 16}), 4},
      {link_at(25,
               {.prb = 2,
                .channel = Channel::etu,
                .antennas = 2,
                .harq = {0, 0},
                .frames = 40,
                .seed = 9},
               McsTable::qam256),
       16},
      {link_at(28, {.prb = 25, .channel = Channel::eva, .frames = 10}), 30},
      {link_at(5, {.prb = 2,
                   .channel = Channel::epa,
                   .frames = 100,
                   .decoder = {.method = Method::log_map}}),
       1},
      {{.block = {333, 700},
        .coded_bits = 999,
        .qm = 1,
        .harq = {1, 0},
        .frames = 100,
        .frame_errors = 7},
       -5.5}};
  for (const auto& [link, snr] : cases) {
    use_instruction_set(0);
    const LinkRates wanted = simulate(on_cpu(), link, snr);
    use_instruction_set(GetParam().instruction_set);
    const LinkRates rates = simulate(context(), link, snr);
    EXPECT_EQ(std::tuple(rates.frames, rates.frame_errors, rates.transmissions),
              std::tuple(wanted.frames, wanted.frame_errors, wanted.transmissions));
    EXPECT_TRUE(rates.frame_errors != 0 && rates.frame_errors < rates.frames)
        << snr << " " << rates.frame_errors;
  }
}

INSTANTIATE_TEST_SUITE_P(, TurboSimulator, testing::ValuesIn(array_engines()),
                         testing::PrintToStringParamName());

TEST(TurboLink, RefusesSettingsBeforeItRuns) {
  EXPECT_THROW(check_simulation(Simulation{.k = 40, .coded_bits = 99, .rv = 4}, 0), Error);
  EXPECT_THROW(check_simulation(Simulation{.k = 40, .decoder = {.iterations = 0}}, 0), Error);
  EXPECT_THROW(LinkSimulation{.prb = 64}.use_mcs(0, McsTable::qam64, (1 << 25) + 100), Error);
  EXPECT_THROW((void)error_rates(40, 0, 2, std::vector<std::uint16_t>(3, 1)), Error);
}

// With a transport block for each thread, the last transmission stops at a code block that is lost.
// A GPU, or more threads than blocks, decodes them all.
TEST(TurboLink, GivingUpChangesNoCount) {
  Context alone({.device = {Device::Kind::cpu}, .threads = 1});
  Context shared({.device = {Device::Kind::cpu}, .threads = 2});
  for (const auto& [harq, snr] : {std::pair(std::vector{0U}, 30.0), {{0U, 2U}, 10.0}}) {
    std::uint64_t lost = 0;
    for (std::uint64_t seed = 0; seed < 30; ++seed) {
      const LinkSimulation link = link_at(
          28, {.prb = 25, .channel = Channel::eva, .harq = harq, .frames = 1, .seed = seed});
      const LinkRates rates = simulate(alone, link, snr);
      const LinkRates wanted = simulate(shared, link, snr);
      EXPECT_EQ(std::pair(rates.frame_errors, rates.transmissions),
                std::pair(wanted.frame_errors, wanted.transmissions));
      lost += rates.frame_errors;
    }
    EXPECT_TRUE(lost != 0 && lost < 30) << snr << " " << lost;
  }
}

TEST(TurboLink, FindsTheSnrOfATarget) {
  const LinkSimulation link = link_at(4, {.prb = 2, .channel = Channel::eva, .frames = 1000});
  const LinkRates found = find_snr(on_cpu(), link, 0.1);
  EXPECT_NEAR(found.fer.value, 0.1, 0.003);
  EXPECT_EQ(simulate(on_cpu(), link, found.snr).frame_errors, found.frame_errors);
  EXPECT_GT(simulate(on_cpu(), link, found.snr - 0.2).fer.value, 0.1);
  EXPECT_DOUBLE_EQ(found.throughput, (1 - found.fer.value) * link.block.payload_bits / 1000);
  const LinkSimulation hopeless{.block = {500}, .coded_bits = 400, .frames = 20};
  EXPECT_EQ(find_snr(on_cpu(), hopeless, 0.1).snr, INFINITY);
}

TEST(TurboLink, TheFirstTryDecodesCleanBlocksNearRate1) {
  for (std::uint32_t prb = 1; prb <= 25; ++prb) {
    for (const auto& [mcs, table] : {std::pair(28U, McsTable::qam64), {27U, McsTable::qam256}}) {
      const LinkSimulation link =
          link_at(mcs, {.prb = prb, .frames = 3, .decoder = {.second_try = false}}, table);
      if (link.block.payload_bits > 0.95 * link.coded_bits) continue;
      EXPECT_EQ(simulate(on_cpu(), link, 60).frame_errors, 0) << mcs << " " << prb;
    }
  }
}

TEST(TurboLink, TwoAntennasGain3DbInWhiteNoise) {
  const LinkSimulation one = link_at(4, {.prb = 2, .frames = 2000});
  LinkSimulation two = one;
  two.antennas = 2;
  const double rate = simulate(on_cpu(), one, -2).fer.value;
  EXPECT_GT(rate, 0.05);
  EXPECT_NEAR(simulate(on_cpu(), two, -2 - 10 * std::log10(2)).fer.value, rate, 0.002);
}

// One resource block of EPA is nearly flat. A block is then lost if its gain is below a threshold,
// which for two antennas has the probability 1 - exp(-x) (1 + x), where for one it is 1 - exp(-x).
TEST(TurboLink, TwoAntennasHaveTheOutageOfMaximalRatioCombining) {
  LinkSimulation link = link_at(15, {.prb = 1, .channel = Channel::epa, .frames = 8000});
  const double x = -std::log(1 - simulate(on_cpu(), link, 8).fer.value);
  link.antennas = 2;
  EXPECT_NEAR(simulate(on_cpu(), link, 8).fer.value, 1 - std::exp(-x) * (1 + x), 0.02);
}

TEST(TurboLink, LogMapLosesFewerBlocks) {
  LinkSimulation link = link_at(9, {.prb = 10, .frames = 400});
  const std::uint64_t usual = simulate(on_cpu(), link, 2.3).frame_errors;
  link.decoder.method = Method::log_map;
  EXPECT_LT(simulate(on_cpu(), link, 2.3).frame_errors, usual * 3 / 4);
}

}  // namespace
}  // namespace warpcomb::test
