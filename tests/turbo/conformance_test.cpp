// Vectors from srsRAN, turbo-3gpp-matlab, IT++, DPDK, and commercial cells.
#include <fmt/format.h>

#include "turbo/cases.hpp"

namespace warpcomb::test {
namespace {

using namespace turbo;

std::filesystem::path folder() { return data_folder() / "turbo"; }
std::uint32_t number(const Row& row, const std::string& column) {
  return static_cast<std::uint32_t>(std::stoul(row.at(column)));
}

template <class T>
std::vector<T> read_values(const std::filesystem::path& path) {
  const std::string bytes = read_file(folder() / path);
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

Floats read_soft(const std::filesystem::path& path) {
  if (path.extension() == ".f32") return read_values<float>(path);
  const auto bytes = read_values<std::int8_t>(path);
  return {bytes.begin(), bytes.end()};
}

Bits frame_of(const Row& row) {
  Bits frame;
  for (const char* stream : {"d0", "d1", "d2"}) {
    const Bits bits = from_hex(row.at(stream), number(row, "K") + 4);
    frame.insert(frame.end(), bits.begin(), bits.end());
  }
  return frame;
}

Transmission transmission_of(const Row& row) {
  return {{number(row, "A"), row.contains("NIR") ? number(row, "NIR") : 0},
          number(row, "G"),
          number(row, "Qm"),
          number(row, "NL"),
          number(row, "rv")};
}

std::vector<Row> rows_of(const std::filesystem::path& path, std::size_t at_least) {
  std::vector<Row> rows = read_tsv(folder() / path);
  EXPECT_GE(rows.size(), at_least) << path;
  return rows;
}

class TurboVectors : public TurboTest {
 protected:
  void SetUp() override {
    need_data();
    if (!IsSkipped() && !HasFatalFailure()) TurboTest::SetUp();
  }
};

TEST_P(TurboVectors, EncodesAndDecodesEverySize) {
  std::vector<Block> blocks;
  Bits all_bits;
  Bits all_frames;
  for (const Row& row : rows_of("encoder.tsv", 188)) {
    const std::uint32_t k = number(row, "K");
    const Bits bits = from_hex(row.at("info"), k);
    const Bits frame = frame_of(row);
    ASSERT_EQ(encode(bits, k), frame) << k;
    blocks.push_back({k});
    all_bits.insert(all_bits.end(), bits.begin(), bits.end());
    all_frames.insert(all_frames.end(), frame.begin(), frame.end());
  }
  EXPECT_TRUE(
      same_lists(decode(modulate(all_frames, 0.6F), blocks, {.iterations = 3}).bits, all_bits));
}

TEST_P(TurboVectors, MatchesRates) {
  for (const Row& row : rows_of("rate_matching.tsv", 50)) {
    const RateMatching matching{number(row, "K"), number(row, "E"), number(row, "rv")};
    ASSERT_EQ(rate_match(frame_of(row), matching), from_hex(row.at("e"), matching.coded_bits))
        << matching.k << " " << matching.rv;
  }
}

TEST_P(TurboVectors, CodesTransportBlocks) {
  for (const Row& row : rows_of("transport_block.tsv", 21)) {
    Transmission transmission = transmission_of(row);
    SCOPED_TRACE(row.at("A") + " " + row.at("rv"));
    const Bits payload = from_hex(row.at("payload"), transmission.block.payload_bits);
    const Bits coded = from_hex(row.at("coded"), transmission.coded_bits);
    const Segmentation cut(transmission.block.payload_bits);
    std::string sizes;
    for (std::uint32_t i = 0; i < cut.blocks; ++i)
      sizes += (i == 0 ? "" : ",") + std::to_string(cut.k(i));
    EXPECT_EQ(sizes, row.at("K_r"));
    EXPECT_EQ(cut.filler, number(row, "F"));
    EXPECT_EQ(fmt::format("{:06x}", crc(context(), place(payload).span(), Crc::crc24a)),
              row.at("crc24a"));
    ASSERT_EQ(encode(payload, transmission), coded);

    // A later redundancy version may need the first.
    Floats buffer;
    Outcome outcome = receive(modulate(coded), {transmission}, buffer);
    if (transmission.rv != 0 && !outcome.status[0].passed) {
      transmission.rv = 0;
      outcome = receive(modulate(encode(payload, transmission)), {transmission}, buffer);
    }
    EXPECT_TRUE(outcome.status[0].passed);
    EXPECT_EQ(outcome.bits, payload);
  }
}

TEST_P(TurboVectors, AgreesWithDpdk) {
  for (const Row& row : rows_of("dpdk/encode.tsv", 3)) {
    const RateMatching matching{number(row, "K"), number(row, "E"), number(row, "rv")};
    EXPECT_EQ(rate_match(encode(from_hex(row.at("info")), matching.k), matching),
              from_hex(row.at("e"), matching.coded_bits));
  }
  for (const Row& row : rows_of("dpdk/decode.tsv", 3)) {
    std::filesystem::path path = "dpdk/" + row.at("file");
    const bool has_crc = number(row, "ends_in_crc24b") != 0;
    const Outcome outcome = decode(read_values<std::int8_t>(path),
                                   {{number(row, "K"), has_crc ? Crc::crc24b : Crc::none}});
    EXPECT_EQ(outcome.status[0].passed, has_crc) << path;
    EXPECT_EQ(outcome.bits, read_values<std::uint8_t>(path.replace_extension(".bits"))) << path;
  }
}

TEST_P(TurboVectors, CombinesRetransmissions) {
  Floats buffer;
  for (const Row& row : rows_of("harq/index.tsv", 2)) {
    const Outcome outcome =
        receive(read_values<std::int8_t>("harq/" + row.at("file")), {transmission_of(row)}, buffer);
    EXPECT_EQ(outcome.status[0].passed, number(row, "crc_ok_after_combining") != 0);
    EXPECT_EQ(outcome.bits == read_values<std::uint8_t>("harq/payload.bits"),
              outcome.status[0].passed);
  }
}

TEST_P(TurboVectors, DecodesBroadcastsOfRealCells) {
  for (const Row& row : rows_of("over_the_air/index.tsv", 9)) {
    Floats buffer;
    const Outcome outcome =
        receive(read_soft("over_the_air/" + row.at("file")), {transmission_of(row)}, buffer);
    EXPECT_TRUE(outcome.status[0].passed);
    EXPECT_EQ(outcome.bits, from_hex(row.at("payload")));
  }
}

TEST_P(TurboVectors, LosesNoMoreFramesThanScaledFloats) {
  for (const Row& row : rows_of("llr/index.tsv", 5)) {
    std::filesystem::path path = "llr/" + row.at("file");
    const std::uint32_t k = number(row, "K");
    const Bits decided = decode(read_soft(path), {{k}}).bits;
    const auto sent = read_values<std::uint8_t>(path.replace_extension(".bits"));
    ASSERT_EQ(decided.size(), sent.size());
    std::uint32_t lost = 0;
    for (std::size_t at = 0; at < sent.size(); at += k)
      lost += std::memcmp(&sent[at], &decided[at], k) != 0 ? 1 : 0;
    EXPECT_LE(lost, number(row, "frame_errors_maxlog_scaled")) << path;
  }
}

INSTANTIATE_TEST_SUITE_P(, TurboVectors, testing::ValuesIn(array_engines()),
                         testing::PrintToStringParamName());

class TurboReference : public TurboVectors {};

TEST_P(TurboReference, ReproducesTheDecisionsOfItpp) {
  for (const Row& row : rows_of("llr/index.tsv", 5)) {
    std::filesystem::path path = "llr/" + row.at("file");
    const Bits decided = decode(read_soft(path), {{number(row, "K")}},
                                {.extrinsic_scale = 1, .method = Method::reference})
                             .bits;
    Bits wanted;
    for (const std::uint8_t byte :
         read_values<std::uint8_t>(path.replace_extension(".maxlog6.packed"))) {
      for (int bit = 7; bit >= 0; --bit) wanted.push_back(byte >> bit & 1);
    }
    EXPECT_TRUE(same_lists(decided, wanted)) << path;
  }
}

INSTANTIATE_TEST_SUITE_P(, TurboReference, testing::Values(Engine{.name = "cpu"}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcomb::test
