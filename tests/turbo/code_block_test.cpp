// Single code blocks in the formats of radio stacks, and the C interface's errors.
#include "turbo/cases.hpp"
#include "warpcomb/turbo.h"

namespace warpcomb::test {
namespace {

using namespace turbo;

constexpr int kNull = -1;

/// The circular buffer, as TS 36.212, 5.1.4.1 spells it out: each value's index in the frame.
std::vector<int> circular_buffer(std::uint32_t k) {
  constexpr std::array kOrder{0, 16, 8, 24, 4, 20, 12, 28, 2, 18, 10, 26, 6, 22, 14, 30,
                              1, 17, 9, 25, 5, 21, 13, 29, 3, 19, 11, 27, 7, 23, 15, 31};
  const int size = static_cast<int>(k) + 4;
  const int rows = (size + 31) / 32;
  const auto read = [&](int stream, int i) {
    const int at =
        (kOrder[i / rows] + 32 * (i % rows) + stream / 2) % (32 * rows) - (32 * rows - size);
    return at < 0 ? kNull : stream * size + at;
  };
  std::vector<int> w;
  w.reserve(circular_size(k));
  for (int i = 0; i < 32 * rows; ++i) w.push_back(read(0, i));
  for (int i = 0; i < 64 * rows; ++i) w.push_back(read(1 + i % 2, i / 2));
  return w;
}

/// The coded values' indices in the frame, which are kNull for NULLs and filler.
std::vector<int> coded_places(const CodeBlock& block) {
  const int size = static_cast<int>(block.k) + 4;
  std::vector<int> places = circular_buffer(block.k);
  if (block.format == Format::streams || block.format == Format::triplets) {
    places.resize(frame_size(block.k));
    for (int i = 0; i < 3 * size; ++i)
      places[i] = block.format == Format::streams ? i : i % 3 * size + i / 3;
  }
  for (int& place : places) {
    if (place < 2 * size && place % size < static_cast<int>(block.filler)) place = kNull;
  }
  if (block.format != Format::rate_matched) return places;
  std::vector<int> sent;
  for (std::size_t at = places.size() / 96 * (24 * block.rv + 2); sent.size() < block.coded_bits;
       ++at) {
    if (places[at % places.size()] != kNull) sent.push_back(places[at % places.size()]);
  }
  return sent;
}

struct CodedBlock {
  CodedBlock(Random& random, const CodeBlock& kind)
      : block(kind), bytes(kind.k / 8), soft_output(kind.k) {
    Bits data = random_bits(random, block.k - 24);
    std::fill_n(data.begin(), block.filler, 0);
    bits = with_crc(data, block.crc);
    Bits frame(frame_size(block.k));
    turbo::encode(on_cpu(), bits, block.k, frame);
    for (const int place : coded_places(block)) {
      coded.push_back(place == kNull ? 0 : frame[place]);
      // What lies at a NULL must not matter.
      soft.push_back(static_cast<std::int16_t>(
          place == kNull ? -999
                         : 50 - 100 * frame[place] + static_cast<int>(random.below(121)) - 60));
    }
  }

  CodeBlock block;
  Bits bits;
  Bits coded;
  std::vector<std::int16_t> soft;
  Bits bytes;
  Floats soft_output;
};

class TurboCodeBlocks : public TurboTest {};

TEST_P(TurboCodeBlocks, AreCodedAndDecodedInEveryFormat) {
  Random random(5);
  std::vector<CodedBlock> blocks;
  for (const std::uint32_t k : {40U, 48U, 56U, 64U, 1056U, 6144U}) {
    for (const std::uint32_t filler : {0U, 11U}) {
      for (const Format format : {Format::streams, Format::triplets, Format::circular})
        blocks.emplace_back(random, CodeBlock{k, Crc::crc24b, filler, format});
      blocks.emplace_back(random, CodeBlock{k, Crc::crc24a, filler, Format::rate_matched,
                                            2 * k + 300 * filler, filler % 4});
    }
  }
  std::vector<CodeBlockReception> receptions;
  for (CodedBlock& own : blocks) {
    Bits coded(packed_size(own.block.coded_size()), 7);
    const Bits data = packed(Bits(own.bits.begin(), own.bits.end() - 24));
    turbo::encode(context(), own.block, data, coded);
    ASSERT_TRUE(same_lists(coded, packed(own.coded))) << own.block.k;
    receptions.push_back({own.block, own.soft, own.bytes, own.soft_output});
  }
  std::vector<Status> status(blocks.size());
  turbo::decode(context(), receptions, status);
  EXPECT_TRUE(std::ranges::all_of(status, &Status::passed));
  for (const CodedBlock& own : blocks) {
    EXPECT_TRUE(same_lists(own.bytes, packed(own.bits))) << own.block.k;
    EXPECT_TRUE(std::ranges::equal(own.soft_output, own.bits,
                                   [](float soft, int bit) { return (soft <= 0) == (bit == 1); }));
  }
}

INSTANTIATE_TEST_SUITE_P(, TurboCodeBlocks, testing::ValuesIn(array_engines()),
                         testing::PrintToStringParamName());

using Handle = std::unique_ptr<warpcomb_turbo, decltype(&warpcomb_turbo_destroy)>;

TEST(TurboInC, DecodesCircularBuffersOfTheOppositeSign) {
  warpcomb_turbo_options options{};
  options.positive_is_one = 1;
  const Handle turbo(warpcomb_turbo_create(&options), warpcomb_turbo_destroy);
  Random random(1);
  CodedBlock own(random, {104, Crc::crc24b, 8, Format::circular});
  for (std::int16_t& value : own.soft) value = static_cast<std::int16_t>(-value);
  warpcomb_turbo_code_block_reception reception{
      {104, WARPCOMB_CRC24B, 8, WARPCOMB_CIRCULAR, 0, 0, 0},
      own.soft.data(),
      WARPCOMB_INT16,
      own.bytes.data(),
      own.soft_output.data()};
  EXPECT_EQ(warpcomb_turbo_coded_size(&reception.block), 384);
  const warpcomb_turbo_code_block unsent{104, WARPCOMB_CRC24B, 8, WARPCOMB_RATE_MATCHED, 0, 0, 0};
  EXPECT_EQ(warpcomb_turbo_coded_size(&unsent), 0);
  EXPECT_NE(std::string_view(warpcomb_turbo_error()).find("coded bit"), std::string_view::npos);
  Bits coded(384 / 8);
  EXPECT_EQ(warpcomb_turbo_decode_code_blocks(turbo.get(), &reception, 1, nullptr), WARPCOMB_OK);
  EXPECT_EQ(own.bytes, packed(own.bits));
  EXPECT_LT(own.soft_output[0], 0);
  EXPECT_EQ(warpcomb_turbo_encode_code_block(turbo.get(), &reception.block, own.bytes.data(),
                                             coded.data()),
            WARPCOMB_OK);
  EXPECT_EQ(coded, packed(own.coded));
  reception.block.crc = WARPCOMB_CRC24A;
  EXPECT_EQ(warpcomb_turbo_decode_code_blocks(turbo.get(), &reception, 1, nullptr),
            WARPCOMB_CRC_FAILED);
  reception.block.filler = 80;
  EXPECT_EQ(warpcomb_turbo_decode_code_blocks(turbo.get(), &reception, 1, nullptr), WARPCOMB_ERROR);
  EXPECT_STREQ(warpcomb_turbo_error(),
               "a block of K = 104 has no room for 80 filler bits and its data");
}

TEST(TurboInC, RefusesCallsBetweenASubmissionAndItsWait) {
  const Handle turbo(warpcomb_turbo_create(nullptr), warpcomb_turbo_destroy);
  const std::unique_ptr<warpcomb_turbo_process, decltype(&warpcomb_turbo_process_destroy)> process(
      warpcomb_turbo_process_create(), warpcomb_turbo_process_destroy);
  std::vector<std::complex<float>> symbols(48);
  turbo::modulate(on_cpu(), from_hex("7b4ffdd74432ba7e8fe5d686"), 2, symbols);
  Bits bytes(2);
  const warpcomb_turbo_reception reception{process.get(),
                                           {16, 96, 2, 0, 0, 0},
                                           symbols.data(),
                                           WARPCOMB_SYMBOLS,
                                           bytes.data(),
                                           0,
                                           0,
                                           0,
                                           0,
                                           nullptr};
  EXPECT_EQ(warpcomb_turbo_wait(turbo.get()), WARPCOMB_ERROR);
  EXPECT_EQ(warpcomb_turbo_submit_subframe(turbo.get(), &reception, 1), WARPCOMB_OK);
  EXPECT_EQ(warpcomb_turbo_receive_subframe(turbo.get(), &reception, 1), WARPCOMB_ERROR);
  EXPECT_EQ(warpcomb_turbo_wait(turbo.get()), WARPCOMB_OK);
  EXPECT_EQ(warpcomb_turbo_is_done(turbo.get()), 1);
  EXPECT_EQ(bytes, (Bits{0xBE, 0xEF}));
  warpcomb_turbo_status status{};
  EXPECT_EQ(warpcomb_turbo_process_code_blocks(process.get(), &status, 1), 1);
  EXPECT_EQ(status.passed, 1);
  EXPECT_EQ(warpcomb_turbo_receive_subframe(turbo.get(), nullptr, 1), WARPCOMB_ERROR);
}

}  // namespace
}  // namespace warpcomb::test
