// `warpcomb turbo decode -K`: from frames, or rate-matched transmissions, to code blocks.
#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "cli/turbo/decode.hpp"

namespace warpcomb::cli {
namespace {

/// Frames may also lie in an array's last two axes.
void check_shape(const SoftFile& file, const CodeOptions& code, std::uint64_t row) {
  const io::NumberReader& reader = file.reader();
  const std::array<std::uint64_t, 2> streams{3, code.block_size() + 4};
  const std::array<std::uint64_t, 2> triplets{streams[1], 3};
  const auto ends_in = [&](const auto& axes) {
    return code.coded_bits.empty() && reader.shape().size() >= 2 &&
           std::ranges::equal(reader.shape().last(2), axes);
  };
  if (ends_in(code.triplets ? triplets : streams)) return;
  const char* remedy = code.triplets ? "; its frames are streams, so leave out --triplets"
                                     : "; its frames are triplets, so add --triplets";
  file.check_rows(row, ends_in(code.triplets ? streams : triplets) ? remedy : "");
}

/// Decodes code blocks a batch at a time: as one file has them, or from rate-matched transmissions.
class BlockDecoder {
 public:
  BlockDecoder(const Decoding& a, turbo::Block block, Context& context, BitRate& rate)
      : a_(a), block_(block), context_(context), rate_(rate) {
    std::size_t longest = turbo::frame_size(block.k);
    for (const std::string& path : a.files) {
      if (a.format.is_of_symbols(path)) throw Error("symbols need --payload-bits and --qm");
      Unit unit{turbo::frame_size(block.k), fmt::format("a frame of K = {}", block.k)};
      if (!a.code.coded_bits.empty())
        unit = {a.code.matching(files_.size()).coded_bits, "a rate-matched block"};
      longest = std::max(longest, unit.values);
      check_shape(files_.emplace_back(path, a.format, unit), a.code, unit.values);
    }
    batch_ = units_in_batch(longest);
  }

  /// Fills the results, which are empty at the end.
  void next() {
    const turbo::SoftBits first = files_[0].read_at_hand(batch_);
    const bool is_matched = !a_.code.coded_bits.empty();
    const std::size_t count =
        first.size / (is_matched ? a_.code.matching(0).coded_bits : turbo::frame_size(block_.k));
    statuses.assign(count, {});
    bits.resize(count * block_.k);
    soft.resize(a_.soft_output.empty() ? 0 : bits.size());
    if (!is_matched) return decode(first, true);
    combined_.assign(count * turbo::frame_size(block_.k), 0);
    for (std::size_t i = 0; i < files_.size(); ++i) {
      combine(i, i == 0 ? first : files_[i].read(std::max<std::size_t>(count, 1)));
      turbo::SoftBits frames(combined_);
      frames.positive_is_one = a_.format.positive_is_one;  // Soft output keeps the input's sign.
      frames.surely_soft = true;
      const bool is_last = i + 1 == files_.size();
      if (is_last || block_.crc != turbo::Crc::none) decode(frames, is_last);
    }
  }

  std::vector<std::uint8_t> bits;
  std::vector<float> soft;
  std::vector<turbo::Status> statuses;

 private:
  void combine(std::size_t file, turbo::SoftBits received) {
    const turbo::RateMatching matching = a_.code.matching(file);
    const std::size_t count = received.size / matching.coded_bits;
    if (count != statuses.size()) {
      throw Error(fmt::format("{} has {} blocks than {}", files_[file].reader().name(),
                              count < statuses.size() ? "fewer" : "more",
                              files_[0].reader().name()));
    }
    received.positive_is_one = false;
    files_[file].blame([&] { turbo::combine(context_, received, matching, combined_); });
    rate_.add(context_, 0);
  }

  void decode(const turbo::SoftBits& frames, bool is_last) {
    files_[0].blame([&] {
      turbo::decode(context_, frames, block_, {bits, statuses, soft, true}, a_.decoder,
                    a_.code.order());
    });
    rate_.add(context_, is_last ? bits.size() : 0);
  }

  const Decoding& a_;
  turbo::Block block_;
  Context& context_;
  BitRate& rate_;
  std::deque<SoftFile> files_;
  std::size_t batch_ = 0;
  std::vector<float> combined_;
};

}  // namespace

int decode_blocks(const Decoding& a, Context& context, BitRate& rate) {
  const turbo::Block block{a.code.block_size(), turbo::parse_crc(a.crc.empty() ? "none" : a.crc)};
  const bool has_crc = block.crc != turbo::Crc::none;
  DecodedFiles results(a, block.k);
  BlockDecoder decoder(a, block, context, rate);
  std::uint64_t blocks = 0;
  std::uint64_t failed = 0;
  for (decoder.next(); !decoder.statuses.empty(); decoder.next()) {
    results.write(decoder.bits, decoder.soft);
    for (const turbo::Status status : decoder.statuses) {
      results.add_row(blocks++, block.k, has_crc, status);
      failed += has_crc && !status.passed ? 1 : 0;
    }
    results.flush();
  }
  results.finish(true);
  if (failed == 0) return 0;
  print_note(fmt::format("the CRC failed in {} of {} blocks", failed, blocks));
  return kCrcFailed;
}

}  // namespace warpcomb::cli
