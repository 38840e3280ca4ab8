// Vectors from srsRAN, turbo-3gpp-matlab, IT++, DPDK, and commercial cells.
#include <fmt/format.h>

#include <cstring>
#include <map>
#include <sstream>

#include "turbo/cases.hpp"
#include "warpcomb/turbo_link.hpp"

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
    HarqProcess process;
    Outcome outcome = receive(modulate(coded), {transmission}, buffer);
    Bits bytes = receive(modulate(coded), transmission, process);
    EXPECT_EQ(process.status().passed, outcome.status[0].passed);
    if (transmission.rv != 0 && !outcome.status[0].passed) {
      transmission.rv = 0;
      outcome = receive(modulate(encode(payload, transmission)), {transmission}, buffer);
      bytes = receive(modulate(encode(payload, transmission)), transmission, process);
    }
    EXPECT_TRUE(process.status().passed);
    EXPECT_EQ(bytes, packed(payload));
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
  HarqProcess process;
  for (const Row& row : rows_of("harq/index.tsv", 2)) {
    const auto soft = read_values<std::int8_t>("harq/" + row.at("file"));
    const Outcome outcome = receive(soft, {transmission_of(row)}, buffer);
    EXPECT_EQ(receive(soft, transmission_of(row), process) ==
                  packed(read_values<std::uint8_t>("harq/payload.bits")),
              outcome.status[0].passed);
    EXPECT_EQ(process.status().passed, outcome.status[0].passed);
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
    HarqProcess process;
    EXPECT_EQ(receive(read_soft("over_the_air/" + row.at("file")), transmission_of(row), process),
              packed(outcome.bits));
  }
}

TEST_P(TurboVectors, LosesNoMoreFramesThanFloats) {
  for (const Row& row : rows_of("llr/index.tsv", 5)) {
    const std::filesystem::path path = "llr/" + row.at("file");
    const std::uint32_t k = number(row, "K");
    const auto sent =
        read_values<std::uint8_t>(std::filesystem::path(path).replace_extension(".bits"));
    const auto count_lost = [&](const DecoderOptions& options) {
      const Bits decided = decode(read_soft(path), {{k}}, options).bits;
      std::uint32_t lost = 0;
      for (std::size_t at = 0; at < sent.size(); at += k)
        lost += std::memcmp(&sent[at], &decided.at(at), k) != 0 ? 1 : 0;
      return lost;
    };
    EXPECT_LE(count_lost({}), number(row, "frame_errors_maxlog_scaled")) << path;
    EXPECT_LE(
        count_lost({.method = Method::log_map, .llr_unit = path.extension() == ".i8" ? 8.0 : 1.0}),
        number(row, "frame_errors_logmap"))
        << path;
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

/// Each count must be within three deviations of theirs, for some SNR within 0.1 dB.
TEST_P(TurboReference, LosesAsManyBlocksAsAnIndependentLink) {
  for (const Row& row : rows_of("link.tsv", 30)) {
    LinkSimulation link{.prb = number(row, "prb"),
                        .channel = parse_channel(row.at("channel")),
                        .harq = {},
                        .frames = 1000,
                        .frame_errors = 0};
    link.use_mcs(number(row, "mcs"), parse_mcs_table(row.at("table")));
    EXPECT_EQ(link.block.payload_bits, number(row, "payload_bits"));
    EXPECT_EQ(link.coded_bits, number(row, "coded_bits"));
    for (const char rv : row.at("harq")) {
      if (rv != ',') link.harq.push_back(rv - '0');
    }
    const double snr = std::stod(row.at("snr"));
    const double theirs = 1.0 * number(row, "frame_errors") / number(row, "frames");
    const double margin =
        3 * std::sqrt(theirs * (1 - theirs) * (1.0 / number(row, "frames") + 1e-3));
    EXPECT_GE(simulate(context(), link, snr - 0.1).fer.value, theirs - margin) << snr;
    EXPECT_LE(simulate(context(), link, snr + 0.1).fer.value, theirs + margin) << snr;
  }
}

TEST_P(TurboReference, HasTheStandardsTransportBlockSizes) {
  std::istringstream lines(read_file(folder() / "tbs.csv"));
  std::map<std::string, std::string> rows;
  for (std::string line; lines >> line;) rows[line.substr(0, line.find(','))] = line;
  const auto check = [&](McsTable table, std::uint32_t mcs, int index) {
    std::string row = std::to_string(index);
    for (std::uint32_t prb = 1; prb <= kMaxResourceBlocks; ++prb)
      row += fmt::format(",{}", transport_block_size(mcs, prb, table));
    EXPECT_EQ(row, rows[std::to_string(index)]) << mcs;
  };
  for (std::uint32_t mcs = 0;
       const int index : {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  9,  10, 11, 12, 13,
                          14, 15, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26})
    check(McsTable::qam64, mcs++, index);
  for (std::uint32_t mcs = 0;
       const int index : {0,  2,  4,  6,  8,  10, 11, 12, 13, 14, 15, 16, 17, 18,
                          19, 20, 21, 22, 23, 24, 25, 27, 28, 29, 30, 31, 32, 33})
    check(McsTable::qam256, mcs++, index);
}

INSTANTIATE_TEST_SUITE_P(, TurboReference, testing::Values(Engine{.name = "cpu"}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace warpcomb::test
