// Every engine gives the bits, the status and the soft output of the scalar decoder.
#include <cmath>

#include "turbo/cases.hpp"

namespace warpcomb::test {
namespace {

using namespace turbo;

/// A frame near the edge of decoding, so that any slip in the arithmetic shows in the result.
Floats awkward_frame(Random& random, Block block) {
  Bits bits = random_bits(random, block.k - (block.crc == Crc::none ? 0 : 24));
  if (block.crc != Crc::none) bits = with_crc(bits, block.crc);
  Bits frame(frame_size(block.k));
  encode(on_cpu(), bits, block.k, frame);
  const std::size_t kind = random.below(10);
  Floats soft =
      modulate(frame, kind == 0 ? 0.5F : random.pick({0.3F, 1.F, 1.15F, 3.F}), random.below(1000));
  for (std::size_t i = 0; i < soft.size(); ++i) {
    if (kind == 0 && i >= block.k && random.below(10) != 0) soft[i] = 0;
    if (kind == 1 && random.below(30) == 0) soft[i] *= 40;
    if (kind == 2 && random.below(5) == 0) soft[i] = frame[i] == 0 ? 1e7F : -1e7F;
    if (kind == 3 && random.below(20) == 0) soft[i] *= INFINITY;
    if (kind == 4) soft[i] *= std::exp2(static_cast<float>(random.below(16)) - 12);
    if (kind == 5 && i < block.k) soft[i] *= 0.02F;
  }
  return soft;
}

template <class T>
std::vector<T> convert(const Floats& values) {
  std::vector<T> converted(values.size());
  std::ranges::transform(values, converted.begin(), [](float value) {
    if constexpr (std::is_floating_point_v<T>) return static_cast<T>(value) / 3;
    constexpr float kMost = std::numeric_limits<T>::max();
    return static_cast<T>(std::clamp(value * (kMost / 16), -kMost - 1, kMost));
  });
  return converted;
}

class TurboEngines : public TurboTest {
 protected:
  template <class T>
  void compare(const Floats& floats, const std::vector<Block>& blocks, DecoderOptions options,
               Order order, bool positive_is_one) {
    const std::vector<T> frames = convert<T>(floats);
    const Outcome got = decode(frames, blocks, options, order, positive_is_one);
    Outcome wanted{Bits(got.bits.size()), std::vector<Status>(got.status.size()),
                   Floats(got.bits.size())};
    SoftBits soft = frames;
    soft.positive_is_one = positive_is_one;
    options.method = Method::scalar;
    use_instruction_set(instruction_sets().back().target);
    turbo::decode(on_cpu(), soft,
                  blocks.size() == 1 ? std::vector(got.status.size(), blocks[0]) : blocks,
                  {wanted.bits, wanted.status, wanted.soft}, options, order);
    use_instruction_set(GetParam().instruction_set);
    ASSERT_TRUE(same_lists(got.soft, wanted.soft));
    ASSERT_TRUE(same_lists(got.bits, wanted.bits));
    ASSERT_TRUE(same_lists(got.status, wanted.status));

    // The GPU has a leaner path for when no soft output is wanted.
    const auto bits = place(Bits(got.bits.size(), 7));
    const auto input = place(frames);
    soft = input.span();
    soft.positive_is_one = positive_is_one;
    options.method = Method::automatic;
    turbo::decode(context(), soft,
                  blocks.size() == 1 ? std::vector(got.status.size(), blocks[0]) : blocks,
                  {bits.span()}, options, order);
    ASSERT_TRUE(same_lists(bits.values(), wanted.bits));
  }

  void compare(Random& random, const std::vector<Block>& blocks, std::size_t count,
               const DecoderOptions& options) {
    const bool triplets = random.below(4) == 0;
    const bool positive_is_one = random.below(4) == 0;
    Floats frames;
    for (std::size_t i = 0; i < count; ++i) {
      const Floats frame = awkward_frame(random, blocks[i % blocks.size()]);
      for (std::size_t at = 0; at < frame.size(); ++at) {
        frames.push_back(frame[triplets ? at % 3 * (frame.size() / 3) + at / 3 : at] *
                         (positive_is_one ? -1.F : 1.F));
      }
    }
    using Compare = void (TurboEngines::*)(const Floats&, const std::vector<Block>&, DecoderOptions,
                                           Order, bool);
    const Compare typed = random.pick<Compare>(
        {&TurboEngines::compare<float>, &TurboEngines::compare<double>,
         &TurboEngines::compare<std::int16_t>, &TurboEngines::compare<std::int8_t>});
    (this->*typed)(frames, blocks, options, triplets ? Order::triplets : Order::streams,
                   positive_is_one);
  }
};

Crc any_crc(Random& random) { return random.pick({Crc::none, Crc::crc24a, Crc::crc24b}); }

TEST_P(TurboEngines, AgreeOnEverySizeInOneBatch) {
  Random random(1);
  std::vector<Block> blocks;
  for (const std::uint32_t k : block_sizes()) {
    for (std::size_t i = k < 500 ? 3 : 1; i > 0; --i)
      blocks.insert(blocks.begin() + static_cast<std::ptrdiff_t>(random.below(blocks.size() + 1)),
                    {k, any_crc(random)});
  }
  compare(random, blocks, blocks.size(), {.iterations = 2});
}

TEST_P(TurboEngines, AgreeUnderAnySettings) {
  for (std::uint64_t seed = 0; seed < 60 && !HasFailure(); ++seed) {
    Random random(seed);
    const std::uint32_t k =
        seed % 10 == 0 ? 6144 : block_sizes()[random.below(seed % 3 == 0 ? 188 : 70)];
    DecoderOptions options{.iterations = random.pick({1U, 2U, 3U, 6U}),
                           .early_stop = random.below(4) != 0};
    if (random.below(2) == 0) {
      options.sub_blocks = 1 + static_cast<std::uint32_t>(random.below(std::min(256U, k / 16)));
      while (k % options.sub_blocks != 0) --options.sub_blocks;
    }
    if (random.below(3) == 0) options.warm_up = random.pick({0U, 1U, 32U, 10000U});
    if (random.below(3) == 0) options.extrinsic_scale = random.pick({0.04, 0.5, 0.72, 1.0});
    SCOPED_TRACE(testing::Message()
                 << "seed " << seed << ", K " << k << ", sub-blocks " << options.sub_blocks);
    compare(random, {{k, any_crc(random)}}, 1 + random.below(2 + 9000 / k), options);
  }
}

// With up to 16 sub-blocks, AVX2 runs both directions at once, and AVX-512 with 32. Their lengths
// are odd and even, and end anywhere in a segment.
TEST_P(TurboEngines, AgreeOnALoneFrame) {
  Random random(3);
  for (const std::uint32_t k : block_sizes().first(100)) {
    for (const std::uint32_t count : {1U, 2U, 8U, 16U, 32U}) {
      if (k % count != 0 || k / count < 16 || HasFailure()) continue;
      DecoderOptions options{.iterations = 3, .sub_blocks = count, .second_try = false};
      if (random.below(2) == 0) options.warm_up = random.pick({0U, 1U, 32U, 10000U});
      SCOPED_TRACE(testing::Message() << "K " << k << ", sub-blocks " << count);
      compare(random, {{k, any_crc(random)}}, 1, options);
    }
  }
}

TEST_P(TurboEngines, AgreeAtTheExtremesOfTheSubBlocks) {
  Random random(2);
  for (const std::uint32_t count : {1U, 3U, 96U, 256U})
    compare(random, {{6144, Crc::crc24b}}, 3, {.iterations = 2, .sub_blocks = count});
  compare(random, {{40}}, 200, {.iterations = 64, .sub_blocks = 2});
}

TEST_P(TurboEngines, SimulateAlike) {
  for (const Simulation& simulation :
       {Simulation{.k = 40, .frames = 3000, .frame_errors = 70, .seed = 5},
        Simulation{
            .k = 528, .coded_bits = 701, .rv = 3, .channel = Channel::rayleigh, .frames = 40},
        Simulation{.k = 104, .coded_bits = 1000, .frames = 300, .seed = 1ULL << 40}}) {
    const ErrorRates got = simulate(context(), simulation, 1.25);
    use_instruction_set(0);
    const ErrorRates wanted = simulate(on_cpu(), simulation, 1.25);
    use_instruction_set(GetParam().instruction_set);
    EXPECT_GT(got.bit_errors, 0);
    EXPECT_EQ(std::tuple(got.frames, got.frame_errors, got.bit_errors),
              std::tuple(wanted.frames, wanted.frame_errors, wanted.bit_errors));
  }
}

TEST_P(TurboEngines, CombineAlike) {
  Random random(3);
  for (const RateMatching& matching :
       {RateMatching{40, 1000, 1}, {1056, 500, 3, 900}, {48, 77, 2, 20}}) {
    Floats soft = modulate(random_bits(random, 3 * std::size_t{matching.coded_bits}), 2, 1);
    for (float& value : soft) value *= random.below(9) == 0 ? INFINITY : 1;
    // Where each coded bit comes from, found one binary digit at a time.
    std::vector<std::size_t> source(matching.coded_bits);
    for (std::size_t digit = 1; digit < frame_size(matching.k); digit *= 2) {
      Bits frame(frame_size(matching.k));
      for (std::size_t i = 0; i < frame.size(); ++i) frame[i] = (i & digit) != 0 ? 1 : 0;
      for (std::size_t e = 0; const std::uint8_t bit : rate_match(frame, matching))
        source[e++] += bit * digit;
    }
    Floats wanted(3 * frame_size(matching.k), 0.25F);
    const auto frames = place(wanted);
    for (std::size_t e = 0; e < soft.size(); ++e) {
      float& sum = wanted[e / source.size() * frame_size(matching.k) + source[e % source.size()]];
      sum = std::isnan(sum + soft[e]) ? 0 : sum + soft[e];
    }
    combine(context(), place(soft).span(), matching, frames.span());
    EXPECT_TRUE(same_lists(frames.values(), wanted));
  }
}

INSTANTIATE_TEST_SUITE_P(, TurboEngines, testing::ValuesIn(array_engines()),
                         testing::PrintToStringParamName());

class TurboPieces : public TurboTest {};

TEST_P(TurboPieces, SpanAnyBatch) {
  // Some frames, repeated until the GPU must take them in several pieces.
  constexpr std::size_t kRepeats = 3100;
  Random random(4);
  for (const std::vector<Block>& few : {std::vector<Block>(3, {6144, Crc::crc24b}),
                                        {{6144}, {40, Crc::crc24a}, {5824, Crc::crc24b}, {6080}}}) {
    Floats floats;
    for (const Block block : few)
      std::ranges::copy(awkward_frame(random, block), std::back_inserter(floats));
    const auto frames = convert<std::int8_t>(floats);
    const auto repeat = [](const auto& once) {
      std::decay_t<decltype(once)> all;
      for (std::size_t i = 0; i < kRepeats; ++i) all.insert(all.end(), once.begin(), once.end());
      return all;
    };
    const Outcome once = decode(frames, few);
    const Outcome all =
        decode(repeat(frames), few[0].k == few[1].k ? std::vector{few[0]} : repeat(few));
    EXPECT_TRUE(same_lists(all.bits, repeat(once.bits)));
    EXPECT_TRUE(same_lists(all.status, repeat(once.status)));
    EXPECT_TRUE(same_lists(all.soft, repeat(once.soft)));
  }
}

INSTANTIATE_TEST_SUITE_P(, TurboPieces,
                         testing::Values(Engine{.name = "cuda_host", .device = Device::Kind::cuda},
                                         Engine{.name = "cuda_resident",
                                                .device = Device::Kind::cuda,
                                                .route = Route::resident}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcomb::test
