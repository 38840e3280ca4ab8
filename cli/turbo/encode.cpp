// `warpcomb turbo encode`: from code blocks or payloads to coded bits.
#include <fmt/format.h>

#include "cli/turbo/files.hpp"
#include "cli/turbo/turbo.hpp"
#include "io/text.hpp"
#include "warpcomb/turbo_modem.hpp"

namespace warpcomb::cli {
namespace {

struct Arguments {
  CommonOptions common;
  CodeOptions code;
  std::vector<std::string> files;
  bool modulate = false;
};

void encode_blocks(const Arguments& a, Context& context, BitRate& rate) {
  const std::uint32_t k = a.code.block_size();
  const bool matches = !a.code.coded_bits.empty();
  const std::size_t row = matches ? a.code.coded_bits[0] : turbo::frame_size(k);
  BitWriter writer(a.common.output, a.files, a.code.packed, row, false);
  BitFile file(a.files[0], {k, fmt::format("a block of K = {}", k)}, a.code.packed);
  std::vector<std::uint8_t> frames;
  std::vector<std::uint8_t> coded;
  for (bool more = true; more;) {
    const std::vector<std::uint8_t>& bits =
        file.read(units_in_batch(std::max(row, turbo::frame_size(k))));
    more = !bits.empty();
    frames.resize(bits.size() / k * turbo::frame_size(k));
    turbo::encode(context, bits, k, frames, a.code.order());
    rate.add(context, bits.size());
    if (matches) {
      coded.resize(bits.size() / k * row);
      turbo::rate_match(context, frames, a.code.matching(0), coded);
      rate.add(context, 0);
    }
    writer.write(matches ? coded : frames);
  }
  writer.commit();
}

/// Calls write(the coded bits) for each batch of payloads.
template <class Write>
void for_each_batch(const Arguments& a, Context& context, BitRate& rate, const Write& write) {
  const turbo::Transmission sent = a.code.transmission(0, 0);
  const std::uint32_t size = sent.block.payload_bits;
  BitFile file(a.files[0], {size, "a payload"}, a.code.packed);
  std::vector<std::uint8_t> coded;
  for (;;) {
    const std::vector<std::uint8_t>& bits =
        file.read(units_in_batch(std::max(size, sent.coded_bits)));
    if (bits.empty()) break;
    coded.resize(bits.size() / size * sent.coded_bits);
    turbo::encode(context, bits, sent, coded);
    rate.add(context, bits.size());
    if (const std::optional<std::uint32_t> c_init = a.code.scrambling(0))
      turbo::scramble(context, coded, *c_init, coded, sent.coded_bits);
    write(coded);
  }
  if (coded.empty())
    throw Error(
        fmt::format("{}: expected {} bits for a payload, but there are 0", file.name(), size));
}

void encode_payloads(const Arguments& a, Context& context, BitRate& rate) {
  if (a.code.coded_bits.empty())
    throw Error("--coded-bits is needed: the number of bits to send, G");
  turbo::check_coded_bits(a.code.coded_bits[0]);
  if (!a.modulate) {
    BitWriter writer(a.common.output, a.files, a.code.packed, a.code.coded_bits[0], true);
    for_each_batch(a, context, rate, [&](const auto& coded) { writer.write(coded); });
    return writer.commit();
  }
  io::NumberWriter writer(a.common.output, a.files, {'f', 4}, std::nullopt);
  std::vector<std::complex<float>> symbols;
  for_each_batch(a, context, rate, [&](const auto& coded) {
    symbols.resize(coded.size() / a.code.qm[0]);
    turbo::modulate(context, coded, a.code.qm[0], symbols);
    writer.write(symbols);
  });
  writer.commit();
}

int run(Arguments& a) {
  if (a.files.size() != 1)
    throw Error(fmt::format("turbo encode takes one file of bits, not {}", a.files.size()));
  if (a.common.json) throw Error("turbo encode writes bits and no table, so --json does not apply");
  a.code.check(1);
  a.modulate = a.modulate || io::extension_of(a.common.output) == "cf32";
  if (a.modulate && a.code.qm.empty()) throw Error("symbols need --payload-bits and --qm");
  if (a.modulate && io::is_among(io::extension_of(a.common.output), "npy packed bits"))
    throw Error("symbols are written raw: give the output a name that ends in .cf32");
  static_cast<void>(turbo::parse_method(a.common.method));
  Context context = a.common.make_context();
  BitRate rate;
  a.code.is_transport() ? encode_payloads(a, context, rate) : encode_blocks(a, context, rate);
  if (a.common.verbose) rate.print();
  return 0;
}

}  // namespace

void add_turbo_encode(Parser& parent) {
  Parser& parser = parent.add_subcommand(
      "encode", "Encode code blocks, or transport blocks",
      "Examples:\n"
      "  warpcomb turbo encode -K 6144 blocks.bits -o frames.bits\n"
      "  warpcomb turbo encode --payload-bits 12960 --coded-bits 17280 --qm 4 --rv 0 tb.bits -o "
      "tx.bits");
  Arguments& a = parser.runs<Arguments>(run);
  parser.add_files(a.files, "Bits: one to a byte, .packed or .npy; - is standard input");
  a.code.add_to(parser);
  parser.add_flag("--modulate", a.modulate,
                  "Write QAM symbols, each as two float32 (default: in .cf32 files)");
  a.common.add_to(parser, "which all encode alike");
}

}  // namespace warpcomb::cli
