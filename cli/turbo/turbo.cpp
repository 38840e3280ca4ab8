// `warpcomb turbo`: the options of the code and of the decoder.
#include "cli/turbo/turbo.hpp"

#include <fmt/format.h>

#include "warpcomb/turbo_modem.hpp"

namespace warpcomb::cli {
namespace {

std::uint32_t pick(const std::vector<std::uint32_t>& values, std::size_t index,
                   std::uint32_t usual) {
  return values.empty() ? usual : values[values.size() == 1 ? 0 : index];
}

void check_lengths(const CodeOptions& code, std::size_t transmissions) {
  const auto check = [&](std::string_view name, std::size_t values, bool may_share) {
    if (values == transmissions || (values <= 1 && may_share)) return;
    throw Error(fmt::format("{} needs one value for each of the {} transmissions, but has {}", name,
                            transmissions, values));
  };
  check("--rv", code.rv.size(), transmissions == 1);
  check("--coded-bits", code.coded_bits.size(), true);
  check("--qm", code.qm.size(), true);
  check("--layers", code.layers.size(), true);
  check("--c-init", code.c_init.size(), true);
}

}  // namespace

Option* add_list(Parser& parser, const std::string& name, std::vector<std::uint32_t>& values,
                 const std::string& help) {
  return parser.add_parsed(name, "LIST", help, [name, &values](const std::string& text) {
    for (const std::string_view item : split(text, ',')) values.push_back(parse_count(name, item));
  });
}

void CodeOptions::add_sizes_to(Parser& parser) {
  parser.add_count("-K,--block-size", k,
                   "Bits in a code block: one of LTE's 188 sizes, 40 to 6144");
  parser.add_count("--payload-bits", payload_bits, "Bits in a transport block, A, without its CRC");
  add_list(parser, "--coded-bits", coded_bits,
           "Bits sent: G for a transport block; with -K, E for each block");
  add_list(parser, "--rv", rv, "Redundancy version, 0 (default) to 3");
  add_list(parser, "--qm", qm, "Bits in a symbol: 1, 2, 4, 6, 8 or 10");
  Option* size =
      parser.add_count("--soft-buffer", soft_buffer, "NIR; with -K, Ncb (default: unlimited)");
  parser
      .add_count("--category", category,
                 "Take NIR from this UE category, for one codeword and 8 HARQ processes")
      ->excludes(size);
}

void CodeOptions::add_to(Parser& parser) {
  add_sizes_to(parser);
  add_list(parser, "--layers", layers, "Layers (default 1); 2 for transmit diversity");
  add_list(parser, "--c-init", c_init, "A transport block is scrambled, with this seed");
  parser.add_flag("--triplets", triplets, "With -K, a frame is d0[0] d1[0] d2[0] d0[1] ...");
  parser.add_flag("--packed", packed,
                  "Bits are eight to a byte, the first highest (default: in .packed files)");
}

void CodeOptions::check(std::size_t transmissions) const {
  if (k.has_value() == payload_bits.has_value()) {
    throw Error("give either -K, for code blocks, or --payload-bits, for a transport block");
  }
  if (triplets && (payload_bits || !coded_bits.empty())) {
    throw Error(
        "--triplets is for whole frames: it goes with neither --payload-bits nor --coded-bits");
  }
  if (payload_bits) {
    if (turbo::Segmentation(*payload_bits).blocks > 1 && qm.empty()) {
      throw Error("--qm is needed: it decides how the coded bits are shared among the code blocks");
    }
    return check_lengths(*this, transmissions);
  }
  turbo::check_block_size(block_size());
  if (!qm.empty() || !layers.empty()) throw Error("--qm and --layers need --payload-bits");
  if (category || !c_init.empty()) throw Error("--category and --c-init need --payload-bits");
  if (coded_bits.empty() && (!rv.empty() || soft_buffer != 0 || transmissions > 1)) {
    throw Error(
        "with -K, --coded-bits is needed for --rv, --soft-buffer, or several transmissions");
  }
  check_lengths(*this, transmissions);
  for (const std::uint32_t bits : coded_bits) turbo::check_coded_bits(bits);
}

turbo::RateMatching CodeOptions::matching(std::size_t transmission) const {
  return {block_size(), pick(coded_bits, transmission, 0), pick(rv, transmission, 0), soft_buffer};
}

turbo::Transmission CodeOptions::transmission(std::size_t index, std::uint32_t size) const {
  return {transport_block(), pick(coded_bits, index, size), pick(qm, index, 1),
          pick(layers, index, 1), pick(rv, index, 0)};
}

turbo::TransportBlock CodeOptions::transport_block() const {
  return {payload_bits.value_or(0), category ? turbo::soft_buffer_size({*category}) : soft_buffer};
}

std::optional<std::uint32_t> CodeOptions::scrambling(std::size_t transmission) const {
  return c_init.empty() ? std::nullopt : std::optional(pick(c_init, transmission, 0));
}

void add_decoder_options(Parser& parser, turbo::DecoderOptions& options) {
  parser.add_count("--iterations", options.iterations,
                   "At most so many, each of both decoders (default 6)");
  parser.add_count("--sub-blocks", options.sub_blocks,
                   "A divisor of K (default: pieces of up to 128 bits)");
  parser.add_count("--warm-up", options.warm_up,
                   "Steps beside each sub-block (default 16; 64 above rate 2/3)");
  parser.add_real("--extrinsic-scale", options.extrinsic_scale,
                  "From 1/32 to 1 (default: rises with the iterations)");
  parser.add_switch("--no-second-try", options.second_try, false,
                    "Never decode a failed block again, whole and in floats");
}

void BitRate::add(const Context& context, std::uint64_t bits) {
  if (bits != 0) engine_ = context.last_run().engine;
  bits_ += bits;
  seconds_ += context.last_run().seconds;
}

void BitRate::print() const {
  const double megabits = static_cast<double>(bits_) / 1e6;
  const double wall = seconds_since(start_);
  fmt::print(stderr,
             "engine: {}\nthroughput: {} information bits in {:.4f} s, {:.1f} Mbps; with reading "
             "and writing {:.4f} s, {:.1f} Mbps\n",
             engine_, bits_, seconds_, seconds_ > 0 ? megabits / seconds_ : 0, wall,
             megabits / wall);
}

void add_turbo(Parser& app) {
  Parser& parser =
      app.add_subcommand("turbo", "Encode, decode and simulate the LTE turbo code",
                         "Example:\n  warpcomb turbo decode -K 6144 frames.f32 -o blocks.bits");
  for (const auto add : {add_turbo_encode, add_turbo_decode, add_turbo_simulate}) add(parser);
}

}  // namespace warpcomb::cli
