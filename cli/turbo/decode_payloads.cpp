// `warpcomb turbo decode --payload-bits`: from transmissions, through HARQ processes, to payloads.
#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "cli/turbo/decode.hpp"
#include "warpcomb/turbo_receiver.hpp"

namespace warpcomb::cli {
namespace {

/// A file, which has one transmission of each transport block.
class Source {
 public:
  Source(const Decoding& a, std::size_t index)
      : sent_(a.code.transmission(index, 0)),
        c_init_(a.code.scrambling(index)),
        has_symbols_(a.format.is_of_symbols(a.files[index])),
        is_one_block_(a.code.coded_bits.empty()),
        noise_variance_(
            a.noise_variance.empty() ? 1 : a.noise_variance[index % a.noise_variance.size()]),
        file(a.files[index], a.format, checked_unit(a)) {
    if (!is_one_block_) {
      file.check_rows(values(), "");
      return;
    }
    file.check_rows(file.reader().size().value_or(1),
                    "; for a transport block in each row, add --coded-bits");
  }

  /// In the file, for each transport block. It is 0 if that is the whole file, and still unread.
  [[nodiscard]] std::size_t values() const {
    return has_symbols_ ? sent_.coded_bits / sent_.qm * 2 : sent_.coded_bits;
  }

  /// Reads so many blocks, or from a pipe those `at_hand`, and returns how many there were.
  std::size_t read(std::size_t blocks, bool at_hand) {
    if (!is_one_block_) {
      batch_ = at_hand ? file.read_at_hand(blocks) : file.read(blocks);
      return batch_.size / values();
    }
    if (sent_.coded_bits != 0) return 0;
    batch_ = file.read(turbo::kMostCodedBits + 1);
    const std::uint64_t bits = has_symbols_ ? batch_.size * sent_.qm : batch_.size;
    file.blame([&] { turbo::check_coded_bits(has_symbols_ ? bits / 2 : bits); });
    sent_.coded_bits = static_cast<std::uint32_t>(has_symbols_ ? bits / 2 : bits);
    return 1;
  }

  /// Of the i-th block that was last read. It lacks its process and its payload.
  [[nodiscard]] turbo::Reception reception(std::size_t i) const {
    turbo::Reception own{nullptr, sent_, part(i), {}, false, c_init_};
    if (!has_symbols_) return own;
    const auto* first = static_cast<const std::complex<float>*>(part(i).data);
    own.received = turbo::Symbols{{first, values() / 2}, noise_variance_};
    return own;
  }

 private:
  [[nodiscard]] Unit checked_unit(const Decoding& a) const {
    if (has_symbols_ && a.code.qm.empty()) throw Error("symbols need --qm");
    if (is_one_block_) return has_symbols_ ? Unit{2, "a symbol", "floats"} : Unit{1, ""};
    turbo::check_transmission(sent_);
    return {values(), "a transmission", has_symbols_ ? "floats" : "soft bits"};
  }

  [[nodiscard]] turbo::SoftBits part(std::size_t i) const {
    return batch_.part(i * values(), values());
  }

  turbo::Transmission sent_;
  std::optional<std::uint32_t> c_init_;
  bool has_symbols_;
  bool is_one_block_;
  float noise_variance_;
  turbo::SoftBits batch_{nullptr, 0, turbo::SoftBits::Type::int8};

 public:
  SoftFile file;
};

/// Takes a batch of transport blocks through all their transmissions.
class PayloadDecoder {
 public:
  PayloadDecoder(const Decoding& a, Context& context, BitRate& rate)
      : a_(a), context_(context), rate_(rate) {
    std::size_t longest = turbo::Segmentation(payload_bits_).frames_size();
    for (std::size_t i = 0; i < a.files.size(); ++i)
      longest = std::max(longest, sources_.emplace_back(a, i).values());
    batch_ = units_in_batch(longest);
  }

  /// Returns the blocks' processes, which are none at the end.
  std::span<const turbo::HarqProcess> next() {
    const std::size_t count = sources_[0].read(batch_, true);
    processes_.resize(std::max(processes_.size(), count));
    for (turbo::HarqProcess& process : std::span(processes_).first(count)) process.reset();
    payloads_.resize(count * bytes_);
    for (Source& source : sources_) {
      const bool is_first = &source == &sources_[0];
      const std::size_t own =
          is_first ? count : source.read(std::max<std::size_t>(count, 1), false);
      if (own != count) {
        throw Error(fmt::format("{} has {} transport blocks than {}", source.file.reader().name(),
                                own < count ? "fewer" : "more", sources_[0].file.reader().name()));
      }
      receive(source, count);
      rate_.add(context_, is_first ? count * payload_bits_ : 0);
    }
    before_ += count;
    return std::span(processes_).first(count);
  }

  /// Packed. It is zeros unless the block passed.
  void copy_payload(std::size_t i, std::vector<std::uint8_t>& to) const {
    to.resize(to.size() + bytes_);
    if (processes_[i].status().passed)
      std::copy_n(&payloads_[i * bytes_], bytes_, &to[to.size() - bytes_]);
  }

 private:
  void receive(const Source& source, std::size_t count) {
    receptions_.clear();
    for (std::size_t i = 0; i < count; ++i) {
      if (processes_[i].status().passed) continue;
      turbo::Reception& own = receptions_.emplace_back(source.reception(i));
      own.process = &processes_[i];
      own.payload = {&payloads_[i * bytes_], bytes_};
    }
    source.file.blame([&] {
      try {
        turbo::receive(context_, receptions_, a_.decoder);
      } catch (const Error& error) {
        if (error.kind() == Error::Kind::input && before_ + count > 1) name_refused_block();
        throw;
      }
    });
  }

  /// The library numbers its receptions, which are only the open blocks of this batch.
  void name_refused_block() {
    for (const turbo::Reception& reception : receptions_) {
      try {
        turbo::receive(context_, {&reception, 1}, a_.decoder);
      } catch (const Error& error) {
        const auto number =
            before_ + static_cast<std::size_t>(reception.process - processes_.data());
        throw Error(fmt::format("{} (in transport block {})", error.what(), number));
      }
    }
  }

  const Decoding& a_;
  Context& context_;
  BitRate& rate_;
  std::uint32_t payload_bits_ = a_.code.transport_block().payload_bits;
  std::size_t bytes_ = turbo::packed_size(payload_bits_);
  std::deque<Source> sources_;
  std::size_t batch_ = 0;
  std::uint64_t before_ = 0;  // Blocks in earlier batches.
  std::vector<turbo::HarqProcess> processes_;
  std::vector<turbo::Reception> receptions_;
  std::vector<std::uint8_t> payloads_;
};

}  // namespace

int decode_payloads(const Decoding& a, Context& context, BitRate& rate) {
  if (!a.crc.empty() || !a.soft_output.empty()) throw Error("--crc and --soft-output need -K");
  const std::uint32_t size = a.code.transport_block().payload_bits;
  const turbo::Segmentation cut(size);
  DecodedFiles results(a, size);
  PayloadDecoder decoder(a, context, rate);
  std::uint64_t blocks = 0;
  std::uint64_t failed = 0;
  std::vector<std::uint8_t> payloads;
  for (auto batch = decoder.next(); !batch.empty(); batch = decoder.next()) {
    payloads.clear();
    for (std::size_t i = 0; i < batch.size(); ++i) {
      for (std::uint32_t block = 0; const turbo::Status status : batch[i].code_blocks()) {
        results.add_row(block, cut.k(block), true, status);
        ++block;
      }
      results.add_row(std::nullopt, size, true, batch[i].status());
      decoder.copy_payload(i, payloads);
    }
    // Nothing is written until one has passed. Then zeros keep the places of the others.
    const std::uint64_t unwritten = failed == blocks ? blocks : 0;
    blocks += batch.size();
    for (const turbo::HarqProcess& process : batch) failed += process.status().passed ? 0 : 1;
    if (failed != blocks) {
      const std::vector<std::uint8_t> zeros(turbo::packed_size(size));
      for (std::uint64_t i = 0; i < unwritten; ++i) results.write_packed(zeros);
      results.write_packed(payloads);
    }
    results.flush();
  }
  if (blocks == 0)
    throw Error(a.files[0] + ": a transmission must have at least 1 coded bit, not 0");
  results.finish(failed != blocks);
  if (failed == 0) return 0;
  print_note(
      failed == blocks
          ? "the CRC failed, so no payload is written; if the signal is good, check --rv, "
            "--c-init, "
            "--positive-is-one (srsRAN's sign), and --coded-bits for a file of several blocks"
          : fmt::format("the CRC failed in {} of {} transport blocks, whose payloads are "
                        "written as zeros",
                        failed, blocks));
  return kCrcFailed;
}

}  // namespace warpcomb::cli
