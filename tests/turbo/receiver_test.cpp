// HARQ processes and subframes.
#include <cmath>
#include <deque>

#include "support/allocations.hpp"
#include "turbo/cases.hpp"

namespace warpcomb::test {
namespace {

using namespace turbo;

Floats sent_as(const Bits& payload, const Transmission& transmission, float sigma,
               std::uint64_t seed = 0) {
  Bits coded(transmission.coded_bits);
  turbo::encode(on_cpu(), payload, transmission, coded);
  return modulate(coded, sigma, seed);
}

/// Of any size, with or without filler, repeats and a limit to its buffer.
Transmission random_transmission(Random& random, std::uint32_t payload_bits) {
  const auto qm = random.pick({1U, 2U, 4U, 6U});
  const double rate = random.pick({0.1, 0.4, 0.6, 0.8, 1.2});
  const auto symbols = static_cast<std::uint32_t>((payload_bits + 48) / rate / qm);
  return {{payload_bits, payload_bits % 3 == 0 ? 2 * payload_bits + 99 : 0},
          symbols * qm,
          qm,
          1,
          random.pick({0U, 0U, 1U, 2U, 3U})};
}

class TurboReceiver : public TurboTest {
 protected:
  /// The arrays of one subframe, in the engine's memory and in the host's.
  struct Arrays {
    std::deque<PlacedArray<std::int8_t>> bytes;
    std::deque<PlacedArray<std::int16_t>> shorts;
    std::deque<PlacedArray<float>> floats;
    std::deque<PlacedArray<double>> doubles;
    std::deque<PlacedArray<std::uint8_t>> payloads;
    std::vector<turbo::Reception> receptions;

    void add(Context& context, Route route, HarqProcess& process, const Transmission& sent,
             const Floats& soft, std::size_t kind) {
      const float sign = kind % 3 == 0 ? -1 : 1;
      const auto as = [&]<class T>(std::deque<PlacedArray<T>>& arrays) {
        std::vector<T> values;
        for (const float value : soft) values.push_back(static_cast<T>(sign * 15 * value));
        return SoftBits(arrays.emplace_back(context, route, values).span());
      };
      SoftBits values = kind % 4 == 0   ? as(bytes)
                        : kind % 4 == 1 ? as(shorts)
                        : kind % 4 == 2 ? as(floats)
                                        : as(doubles);
      values.positive_is_one = sign < 0;
      payloads.emplace_back(context, route, Bits(packed_size(sent.block.payload_bits), 7));
      receptions.push_back({&process, sent, values, payloads.back().span()});
    }
  };

  Random random_{24};
  const Bits payload_ = random_bits(random_, 12960);
  const Transmission first_{{12960}, 10000, 4};
  const Transmission second_{{12960}, 10000, 4, 1, 2};
};

TEST_P(TurboReceiver, TakesMixedSubframesAsThePlainDecoderDoes) {
  constexpr std::size_t kBlocks = 24;
  std::vector<Bits> payloads;
  payloads.reserve(kBlocks);
  for (std::size_t i = 0; i < kBlocks; ++i)
    payloads.push_back(
        random_bits(random_, i < 5 ? 808 : 1 + random_.below(i % 4 == 0 ? 14000 : 1500)));
  std::vector<HarqProcess> ours(kBlocks);
  std::vector<HarqProcess> plain(kBlocks);
  std::size_t passed = 0;
  for (std::size_t round = 0; round < 3; ++round) {
    Arrays own;
    Arrays wanted;
    for (std::size_t i = 0; i < kBlocks; ++i) {
      const Transmission sent =
          random_transmission(random_, static_cast<std::uint32_t>(payloads[i].size()));
      const Floats soft = sent_as(payloads[i], sent, 0.8F, round * kBlocks + i);
      own.add(context(), GetParam().route, ours[i], sent, soft, i + round);
      wanted.add(on_cpu(), Route::host, plain[i], sent, soft, i + round);
    }
    turbo::receive(context(), own.receptions, {.iterations = 3});
    turbo::receive(on_cpu(), wanted.receptions, {.iterations = 3, .method = Method::scalar});
    for (std::size_t i = 0; i < kBlocks; ++i) {
      SCOPED_TRACE(std::to_string(round) + " " + std::to_string(payloads[i].size()));
      EXPECT_TRUE(std::ranges::equal(ours[i].code_blocks(), plain[i].code_blocks()));
      EXPECT_EQ(ours[i].status(), plain[i].status());
      ASSERT_TRUE(same_lists(own.payloads[i].values(), wanted.payloads[i].values()));
      if (!ours[i].status().passed) continue;
      EXPECT_TRUE(same_lists(own.payloads[i].values(), packed(payloads[i])));
      ++passed;
    }
  }
  EXPECT_GT(passed, kBlocks / 2);
  EXPECT_LT(passed, 2 * kBlocks);
}

TEST_P(TurboReceiver, TakesScrambledSymbolsWithTheirNoise) {
  const Transmission sent{{12960}, 24000, 6};
  Bits coded = encode(payload_, sent);
  scramble(on_cpu(), coded, 99, coded);
  std::vector<std::complex<float>> symbols(4000);
  turbo::modulate(on_cpu(), coded, 6, symbols);
  Floats variances(symbols.size(), 0.01F);
  for (std::size_t i = 0; i < symbols.size();
       i += 5) {  // Only the variances show these to be noise.
    symbols[i] = symbols[(i + 7) % symbols.size()] * 9.F;
    variances[i] = 1000;
  }
  const auto values = place(symbols);
  const auto each = place(variances);
  const auto hard = place(coded);
  const auto bytes = place(Bits(2 * 1620));
  std::array<HarqProcess, 2> processes;
  const Span<std::uint8_t> to = bytes.span();
  std::array<turbo::Reception, 2> receptions{{{&processes[0],
                                               sent,
                                               Symbols{values.span(), 1, each.span()},
                                               {to.data, 1620, to.device},
                                               true,
                                               99},
                                              {&processes[1],
                                               sent,
                                               SoftBits::hard(hard.span()),
                                               {to.data + 1620, 1620, to.device},
                                               true,
                                               99}}};
  turbo::receive(context(), receptions);
  Bits twice = payload_;
  twice.insert(twice.end(), payload_.begin(), payload_.end());
  EXPECT_TRUE(processes[0].status().passed && processes[1].status().passed);
  EXPECT_TRUE(same_lists(bytes.values(), packed(twice)));
  receptions[0].received = Symbols{values.span()};
  receptions[1].c_init = 98;
  turbo::receive(context(), receptions);
  EXPECT_FALSE(processes[0].status().passed || processes[1].status().passed);
}

TEST_P(TurboReceiver, KeepsTheCodeBlocksThatHavePassed) {
  const Transmission sent{{12960}, 24000, 2};
  Floats early = sent_as(payload_, sent, 0.3F);
  Floats late = early;
  std::fill(early.begin() + 8000, early.end(), 0);
  for (std::size_t i = 0; i < 8000; ++i) late[i] *= -50;
  HarqProcess process;
  receive(early, sent, process);
  EXPECT_TRUE(process.code_blocks()[0].passed);
  EXPECT_FALSE(process.code_blocks()[1].passed || process.status().passed);
  EXPECT_TRUE(same_lists(receive(late, sent, process), packed(payload_)));
  EXPECT_EQ(process.transmissions(), 2);
}

// A lone rv 3 lacks many systematic bits, and only second tries decode it.
TEST_P(TurboReceiver, SpendsSecondTriesOnlyWhereTheyCanSaveTheBlock) {
  const Transmission sent{{12752}, 15840, 8, 1, 3};
  const Bits payload = random_bits(random_, 12752);
  Floats soft = sent_as(payload, sent, 0);
  HarqProcess process;
  EXPECT_TRUE(same_lists(receive(soft, sent, process), packed(payload)));
  EXPECT_TRUE(process.status().passed);
  std::fill_n(soft.begin(), 5280, 0);
  receive(soft, sent, process);
  EXPECT_TRUE(std::ranges::equal(process.code_blocks(), std::vector<Status>(3, {6, false})));
  EXPECT_TRUE(same_lists(receive(sent_as(payload, sent, 0), sent, process), packed(payload)));
}

TEST_P(TurboReceiver, BeginsAnotherBlockAfterAPassOrOnNewData) {
  HarqProcess process;
  receive(sent_as(random_bits(random_, 12960), first_, 0), first_, process);
  receive(sent_as(payload_, first_, 0), first_, process, true);
  EXPECT_EQ(process.transmissions(), 1);
  EXPECT_TRUE(
      same_lists(receive(sent_as(payload_, second_, 0), second_, process), packed(payload_)));
  receive(sent_as(payload_, second_, 0), second_, process);
  EXPECT_FALSE(process.status().passed);
  EXPECT_EQ(process.transmissions(), 1);
  EXPECT_NE(error_of([&] {
              receive(modulate(from_hex("beef")), {{8}, 16}, process);
            }).find("awaits a retransmission of 12960 bits"),
            std::string::npos);
}

TEST_P(TurboReceiver, FailsABlockWhoseCodeBlocksAreOfTwoPayloads) {
  const Transmission sent{{12960}, 24000, 2};
  Floats soft = sent_as(payload_, sent, 0);
  std::copy_n(sent_as(random_bits(random_, 12960), sent, 0).begin(), 8000, soft.begin());
  HarqProcess process;
  receive(soft, sent, process);
  EXPECT_TRUE(std::ranges::all_of(process.code_blocks(), &Status::passed));
  EXPECT_FALSE(process.status().passed);
  EXPECT_TRUE(same_lists(receive(sent_as(payload_, sent, 0), sent, process), packed(payload_)));
}

TEST_P(TurboReceiver, ChangesNoProcessIfOneReceptionIsRefused) {
  std::array<HarqProcess, 2> processes;
  receive(sent_as(payload_, first_, 0), first_, processes[0]);
  const Floats good = sent_as(payload_, second_, 0);
  const auto refusal = [&](HarqProcess& other, const Transmission& sent, const Floats& soft) {
    Arrays arrays;
    arrays.add(context(), GetParam().route, processes[0], second_, good, 2);
    arrays.add(context(), GetParam().route, other, sent, soft, 2);
    arrays.receptions[0].new_data = true;
    return error_of([&] { turbo::receive(context(), arrays.receptions); });
  };
  Floats with_nan = good;
  with_nan[9000] = NAN;
  Floats bits = good;
  for (float& value : bits) value = value < 0 ? 1 : 0;
  EXPECT_EQ(refusal(processes[1], second_, with_nan), "soft bit 9000 is NaN (in reception 1)");
  EXPECT_NE(refusal(processes[1], second_, bits).find("1 - 2 * bits"), std::string::npos);
  EXPECT_NE(refusal(processes[0], second_, good).find("the same HARQ process"), std::string::npos);
  EXPECT_NE(refusal(processes[1], {{12960}, 10000, 4, 1, 4}, good).find("0 to 3"),
            std::string::npos);
  EXPECT_EQ(processes[1].transmissions(), 0);
  EXPECT_TRUE(same_lists(receive(good, second_, processes[0]), packed(payload_)));
}

TEST_P(TurboReceiver, AProcessFollowsItsReceptionsBetweenDevices) {
  Bits bytes(1620);
  for (const bool host_is_first : {true, false}) {
    HarqProcess process;
    for (const Transmission& sent : {first_, second_}) {
      const Floats soft = sent_as(payload_, sent, 0);
      const turbo::Reception reception{&process, sent, soft, bytes};
      if (host_is_first == (sent == first_)) {
        turbo::receive(on_cpu(), {&reception, 1});
      } else {
        bytes = receive(soft, sent, process);
      }
    }
    EXPECT_TRUE(process.status().passed);
    EXPECT_TRUE(same_lists(bytes, packed(payload_)));
  }
}

TEST_P(TurboReceiver, WorksInTheBackground) {
  HarqProcess process;
  BackgroundReceiver receiver(context());
  Arrays arrays;
  for (const Transmission& sent : {first_, second_, Transmission{{12960}, 10001, 1}})
    arrays.add(context(), GetParam().route, process, sent, sent_as(payload_, sent, 0), 1);
  for (const std::size_t i : {0U, 1U}) {
    receiver.submit({&arrays.receptions[i], 1});
    EXPECT_EQ(error_of([&] { receiver.submit({}); }),
              "wait for one subframe before submitting another");
    receiver.wait();
    EXPECT_TRUE(receiver.is_done());
    EXPECT_EQ(process.status().passed, i == 1);
  }
  EXPECT_TRUE(same_lists(arrays.payloads[1].values(), packed(payload_)));
  arrays.receptions[2].transmission.qm = 2;
  receiver.submit({&arrays.receptions[2], 1});
  EXPECT_NE(error_of([&] { receiver.wait(); }).find("a multiple of Qm"), std::string::npos);
}

INSTANTIATE_TEST_SUITE_P(, TurboReceiver, testing::ValuesIn(array_engines()),
                         testing::PrintToStringParamName());

TEST(TurboProcess, IsCompactAndAllocatesNothingOnceWarm) {
  Context context({.device = {Device::Kind::cpu}, .threads = 1});
  const Floats soft = modulate(Bits(90000), 2);
  Bits bytes(75376 / 8);
  HarqProcess process;
  const turbo::Reception reception{&process, {{75376}, 90000, 6}, soft, bytes};
  for (int round = 0; round < 2; ++round) {
    const std::size_t before = allocations_of_this_thread();
    turbo::receive(context, {&reception, 1}, {.iterations = 1, .second_try = false});
    EXPECT_EQ(allocations_of_this_thread() == before, round == 1);
  }
  EXPECT_LT(process.memory(), 470'000);
}

}  // namespace
}  // namespace warpcomb::test
