// `warpcomb turbo decode`: its options.
#include "cli/turbo/decode.hpp"

#include <algorithm>

namespace warpcomb::cli {
namespace {

void check_noise(const Decoding& a) {
  const auto has_symbols = [&](const std::string& path) { return a.format.is_of_symbols(path); };
  const bool is_used = std::ranges::any_of(a.files, has_symbols);
  if (is_used && (a.format.hard || a.format.positive_is_one))
    throw Error("--hard and --positive-is-one are for bits, not for symbols");
  if (a.noise_variance.empty()) {
    if (is_used && a.decoder.method == turbo::Method::log_map)
      throw Error("Log-MAP needs the --noise-variance of the symbols");
  } else if (!is_used) {
    throw Error("--noise-variance is for files of symbols: .cf32");
  } else if (a.noise_variance.size() != 1 && a.noise_variance.size() != a.files.size()) {
    throw Error("--noise-variance needs one value for each transmission, or one for all");
  }
}

int run(Decoding& a) {
  if (a.files.empty()) throw Error("name a file of soft bits, or - for standard input");
  refuse_second_standard_input(a.files);
  a.code.check(a.files.size());
  a.decoder.method = turbo::parse_method(a.common.method);
  a.format.packed = a.code.packed;
  check_noise(a);
  Context context = a.common.make_context();
  BitRate rate;
  const int status =
      a.code.is_transport() ? decode_payloads(a, context, rate) : decode_blocks(a, context, rate);
  if (a.common.verbose) rate.print();
  return status;
}

}  // namespace

void add_turbo_decode(Parser& parent) {
  Parser& parser = parent.add_subcommand(
      "decode", "Decode code blocks, or transport blocks",
      "The bits go to -o, and a table to standard output. A failed CRC exits 1.\n"
      "Examples:\n"
      "  warpcomb turbo decode -K 6144 frames.f32 -o blocks.bits\n"
      "  warpcomb turbo decode --payload-bits 12960 --qm 4 --rv 0,2 tx0.i8 tx1.i8 -o tb.bits");
  Decoding& a = parser.runs<Decoding>(run);
  parser.add_files(
      a.files,
      "Soft bits (.f32, .f64, .i16, .i8, .npy) or symbols (.cf32); a file for each transmission");
  a.code.add_to(parser);
  parser.add_option("--format", "NAME", a.format.name,
                    "f32, f64, i16, i8, npy or cf32 (default: by extension)");
  Option* hard = parser.add_flag("--hard", a.format.hard,
                                 "The files hold hard decisions: 0 and 1, as values or digits");
  parser
      .add_flag("--positive-is-one", a.format.positive_is_one, "A positive soft bit means 1, not 0")
      ->excludes(hard);
  parser
      .add_flag("--surely-soft", a.format.surely_soft,
                "Take soft bits even if they look like bits or probabilities")
      ->excludes(hard);
  parser.add_parsed(
      "--noise-variance", "X", "Of the symbols: N0, for a mean energy of 1 (default 1)",
      [&a](const std::string& text) {
        for (const std::string_view item : split(text, ','))
          a.noise_variance.push_back(static_cast<float>(parse_real("--noise-variance", item)));
      });
  parser.add_option("--crc", "NAME", a.crc,
                    "With -K, what each block ends in: none (default), 24a or 24b");
  parser.add_switch("--no-early-stop", a.decoder.early_stop, false,
                    "Run every iteration, even once the CRC passes");
  parser.add_option("--soft-output", "FILE", a.soft_output,
                    "With -K, write a-posteriori values here, as float32");
  add_decoder_options(parser, a.decoder);
  parser.add_real("--llr-unit", a.decoder.llr_unit,
                  "For log-map: the soft bit that is a log-likelihood ratio of 1 (default 1)");
  a.common.add_to(parser, kTurboMethods);
}

}  // namespace warpcomb::cli
