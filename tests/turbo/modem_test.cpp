// QAM, scrambling and the sizes of grants. The fixed answers are srsRAN's.
#include <cmath>

#include "turbo/cases.hpp"

namespace warpcomb::test {
namespace {

using namespace turbo;
using Points = std::vector<std::complex<float>>;

class TurboSymbols : public TurboTest {
 protected:
  Points map(const Bits& bits, std::uint32_t qm) {
    const auto symbols = place(Points(bits.size() / qm));
    turbo::modulate(context(), place(bits).span(), qm, symbols.span());
    return symbols.values();
  }

  Floats demap(const Points& symbols, std::uint32_t qm, float variance, const Floats& each = {}) {
    const auto soft = place(Floats(symbols.size() * qm, 7));
    demodulate(context(), {place(symbols).span(), variance, place(each).span()}, qm, soft.span());
    return soft.values();
  }

  Bits sequence(std::uint32_t c_init, std::size_t size, std::size_t length = 0) {
    const auto bits = place(Bits(size));
    scramble(context(), bits.span(), c_init, bits.span(), length);
    return bits.values();
  }
};

TEST_P(TurboSymbols, MapsBitsAsThePeerDoes) {
  const std::vector<std::tuple<std::uint32_t, float, Floats>> cases{
      {1, 2, {-1, -1, -1, -1, 1, 1, 1, 1}},
      {2, 2, {-1, -1, 1, 1, 1, 1, 1, 1, -1, -1}},
      {4, 10, {-1, -1, 1, 1, -3, -3, -3, -3, -3, -1, -3, -1}},
      {6, 42, {-3, -3, 7, 7, -7, -7, -7, 5}},
      {8, 170, {-5, -5, -15, -15, -15, -3}}};
  for (const auto& [qm, energy, levels] : cases) {
    const Points symbols = map(from_hex("c0ffee"), qm);
    for (std::size_t i = 0; i < levels.size() / 2; ++i) {
      const std::complex wanted(levels[2 * i], levels[2 * i + 1]);
      EXPECT_LT(std::abs(symbols[i] * std::sqrt(energy) - wanted), 1e-5) << qm << " " << i;
    }
  }
}

TEST_P(TurboSymbols, DemapsAsASearchOfAllPointsDoes) {
  for (const std::uint32_t qm : {1U, 2U, 4U, 6U, 8U, 10U}) {
    Bits labels;
    for (std::uint32_t i = 0; i < qm << qm; ++i) labels.push_back(i / qm >> i % qm & 1);
    const Points points = map(labels, qm);
    const Floats noise = modulate(Bits(2 * 301), 1, qm);
    Points heard;
    Floats variances;
    for (std::size_t i = 0; i < noise.size(); i += 2) {
      heard.emplace_back(noise[i] - 1, noise[i + 1] - 1);
      variances.push_back(0.01F * static_cast<float>(1 + i % 7));
    }
    const Floats soft = demap(heard, qm, 1, variances);
    for (std::size_t i = 0; i < soft.size(); ++i) {
      std::array<double, 2> nearest{INFINITY, INFINITY};
      for (std::size_t p = 0; p < points.size(); ++p) {
        double& own = nearest[labels[p * qm + i % qm]];
        own = std::min(
            own, std::norm(std::complex<double>(heard[i / qm]) - std::complex<double>(points[p])));
      }
      const double wanted = (nearest[1] - nearest[0]) / variances[i / qm];
      ASSERT_NEAR(soft[i], wanted, 1e-3 + 1e-5 * std::abs(wanted)) << qm << " " << i;
    }
    Floats on_host(soft.size());
    demodulate(on_cpu(), {heard, 1, variances}, qm, on_host);
    EXPECT_TRUE(same_lists(soft, on_host));
  }
}

TEST_P(TurboSymbols, TakesInfiniteNoiseAsAnErasureAndRefusesNan) {
  const Points symbols{{1, -1}, {NAN, 0}, {1, 1}};
  const Floats soft = demap(symbols, 2, 1, {1, INFINITY, 1});
  EXPECT_EQ(Floats(soft.begin() + 2, soft.end() - 2), Floats(2));
  EXPECT_EQ(error_of([&] { demap(symbols, 4, 1); }).substr(0, 15), "symbol 1 is NaN");
  EXPECT_EQ(error_of([&] { demap(symbols, 4, 1, {1, INFINITY, 0}); }).substr(0, 8), "symbol 2");
  EXPECT_EQ(error_of([&] { demap(symbols, 4, 0); }), "the noise variance must be positive, not 0");
}

TEST_P(TurboSymbols, ScramblesAsThePeerDoes) {
  EXPECT_EQ(scrambling_seed(0xFFFF, 5, 301), 0x3FFFCB2D);
  for (const auto& [c_init, first, later] :
       {std::tuple(0U, "021a127a25950356", "cd6038954cc3f87e"),
        {0x3FFFCB2DU, "f307ae529aeea86b", "b8012e288e9c51c0"},
        {0x7FFFFFFFU, "fd0bf38e2e60578e", "742a51b2858b55ec"}}) {
    const Bits bits = sequence(c_init, 100'064);
    EXPECT_EQ(Bits(bits.begin(), bits.begin() + 64), from_hex(first));
    EXPECT_EQ(Bits(bits.end() - 64, bits.end()), from_hex(later));
  }
}

TEST_P(TurboSymbols, DescramblesEachCodewordFromItsStart) {
  constexpr std::size_t kLength = 33'333;
  const Bits turns = sequence(77, 3 * kLength, kLength);
  EXPECT_TRUE(same_lists(Bits(turns.end() - kLength, turns.end()), sequence(77, kLength)));
  const auto soft = place(Floats(turns.size()));
  descramble(context(), place(modulate(turns)).span(), 77, soft.span(), kLength);
  EXPECT_TRUE(same_lists(soft.values(), Floats(turns.size(), 1)));
}

INSTANTIATE_TEST_SUITE_P(, TurboSymbols, testing::ValuesIn(array_engines()),
                         testing::PrintToStringParamName());

TEST(TurboGrants, GiveTheStandardsSizes) {
  EXPECT_EQ(transport_block_size(28, 100), 75376);
  EXPECT_EQ(transport_block_size(27, 100, McsTable::qam256), 97896);
  EXPECT_EQ(
      (std::array{data_symbols(), data_symbols(1, 1), data_symbols(3, 4), data_symbols(1, 4)}),
      (std::array{132U, 150U, 116U, 136U}));
  EXPECT_EQ(soft_buffer_size({.category = 1}), 31296);
  EXPECT_EQ(soft_buffer_size({.category = 4, .codewords = 2}), 114192);
  EXPECT_EQ(soft_buffer_size({.category = 6, .codewords = 2, .harq_processes = 15}), 114192);
  EXPECT_EQ(error_of([] { static_cast<void>(transport_block_size(29, 1)); }),
            "the MCS must be from 0 to 28 in the 64QAM table, not 29");
}

}  // namespace
}  // namespace warpcomb::test
