// `warpcomb turbo simulate`: its options, and the error rates of code blocks sent as BPSK.
#include "cli/turbo/simulate.hpp"

#include <fmt/format.h>

#include <cmath>

#include "cli/results.hpp"
#include "core/messages.hpp"
#include "io/chart/chart.hpp"
#include "io/table/writer.hpp"
#include "io/text.hpp"

namespace warpcomb::cli {
namespace {

constexpr std::size_t kMaxPoints = 1000;

turbo::Simulation simulation_of(const Simulating& a) {
  if (a.ebn0.empty() || !a.snr.empty()) throw Error("with -K, give the points as --ebn0");
  if (a.target || a.until || !a.mcs.empty() || a.table || a.prb || a.control_symbols || a.ports ||
      a.antennas || !a.harq.empty() || a.code.soft_buffer != 0) {
    throw Error("-K simulates bare code blocks: for a link, give --mcs or --payload-bits instead");
  }
  a.code.check(1);
  turbo::Simulation simulation;
  const turbo::RateMatching matching = a.code.matching(0);
  simulation.k = matching.k;
  simulation.coded_bits = matching.coded_bits;
  simulation.rv = matching.rv;
  a.fill(simulation);
  return simulation;
}

std::string title_of(const turbo::Simulation& s) {
  return fmt::format("LTE turbo code, K = {} in {} bits, {} iterations, {}", s.k,
                     s.coded_bits == 0 ? turbo::frame_size(s.k) : s.coded_bits,
                     s.decoder.iterations, channel_title(s.channel));
}

void simulate_blocks(const Simulating& a, BitRate& rate) {
  const turbo::Simulation simulation = simulation_of(a);
  const std::vector<double> points = parse_points("--ebn0", a.ebn0);
  for (const double ebn0 : points) turbo::check_simulation(simulation, ebn0);
  Context context = a.common.make_context();
  Results results({}, "", {a.common.output_or_standard(), a.plot});
  io::Output& output = *results[0];
  io::Table table(output,
                  {"ebn0", "frames", "frame_errors", "bit_errors", "fer", "fer_low", "fer_high",
                   "ber", "ber_low", "ber_high"},
                  a.common.json);
  io::Chart chart{title_of(simulation),
                  "Eb/N0 (dB)",
                  "error rate, with its 95% interval",
                  {{"FER", {}}, {"BER", {}}},
                  true};
  for (const double ebn0 : points) {
    const turbo::ErrorRates rates = turbo::simulate(
        context, simulation, ebn0, [progress = std::make_shared<Progress>()](const auto& so_far) {
          progress->show(so_far.ebn0, so_far.frame_errors, so_far.frames);
        });
    rate.add(context, rates.frames * simulation.k);
    table.real(ebn0).number(rates.frames).number(rates.frame_errors).number(rates.bit_errors);
    for (std::size_t i = 0; const turbo::Rate& measured : {rates.fer, rates.ber}) {
      table.real(measured.value).real(measured.low).real(measured.high);
      chart.curves[i++].points.push_back({ebn0, measured.value, measured.low, measured.high});
    }
    output.flush();
  }
  table.finish();
  if (results[1] != nullptr) results[1]->buffer() = io::draw_charts({chart});
  results.commit();
}

int run(Simulating& a) {
  if (!a.code.k && !a.code.payload_bits && a.mcs.empty()) {
    throw Error(
        "turbo simulate needs -K and --ebn0, for code blocks; or --mcs, --prb and --snr, for a "
        "link");
  }
  io::check_chart_name(a.plot);
  a.channel = io::to_lower(a.channel);
  if (a.table) a.table = io::to_lower(*a.table);
  a.decoder.method = turbo::parse_method(a.common.method);
  BitRate rate;
  a.code.k ? simulate_blocks(a, rate) : simulate_link(a, rate);
  if (a.common.verbose) rate.print();
  return 0;
}

void add_link_options(Parser& parser, Simulating& a) {
  parser.add_option("--mcs", "LIST", a.mcs, "Simulate a link at each MCS: values, or FIRST:LAST");
  parser.add_option("--table", "NAME", a.table, "Of the MCS: 64qam (default) or 256qam");
  parser.add_count("--prb", a.prb, "Resource blocks, from 1 to 110");
  parser.add_count("--control-symbols", a.control_symbols,
                   "For the G of an MCS: 1 to 4 (default 2)");
  parser.add_count("--ports", a.ports,
                   "Likewise, those with reference signals: 1, 2 (default) or 4");
  parser.add_option("--snr", "LIST", a.snr, "A link's Es/N0 in dB: values, or FIRST:LAST:STEP");
  parser.add_real("--until", a.until, "End a curve once its error rate is at most this");
  parser.add_real("--target", a.target, "Find the SNR at which this share of the blocks is lost");
  parser.add_count("--antennas", a.antennas,
                   "Of the receiver, combined by maximal ratio (default 1)");
  add_list(parser, "--harq", a.harq,
           "The rv of each transmission in turn, such as 0,2,3,1 (default: only 0)");
}

}  // namespace

std::vector<double> parse_points(std::string_view option, std::string_view text) {
  constexpr double kDecimals = 1e9;  // So that 3 * 0.1 prints as 0.3.
  std::vector<double> points;
  for (const std::string_view item : split(text, ',')) {
    std::vector<double> range;
    for (const std::string_view number : split(item, ':'))
      range.push_back(parse_real(option, number));
    if (range.size() == 1) range = {range[0], range[0], 1};
    if (range.size() != 3 || range[2] <= 0 || range[1] < range[0]) {
      throw Error(fmt::format(
          "{} needs values, or rising ranges such as 0:2.5:0.5, which is FIRST:LAST:STEP, not {}",
          option, quote(item)));
    }
    for (std::size_t i = 0; static_cast<double>(i) <= (range[1] - range[0]) / range[2] + 1e-6;
         ++i) {
      if (points.size() == kMaxPoints)
        throw Error(fmt::format("{} has more than {} points", option, kMaxPoints));
      points.push_back(
          std::round((range[0] + static_cast<double>(i) * range[2]) * kDecimals) / kDecimals + 0.0);
    }
  }
  return points;
}

std::string channel_title(turbo::Channel channel) {
  constexpr std::array kTitles{"AWGN", "Rayleigh fading", "EPA fading", "EVA fading", "ETU fading"};
  return kTitles[static_cast<std::size_t>(channel)];
}

void Progress::show(double decibels, std::uint64_t errors, std::uint64_t frames) {
  if (!on_terminal_ || seconds_since(shown_) < 0.1) return;
  shown_ = Clock::now();
  fmt::print(stderr, "\r{} dB: {} errors in {} frames\x1b[K", decibels, errors, frames);
}

Progress::~Progress() {
  if (on_terminal_) std::fputs("\r\x1b[K", stderr);
}

void add_turbo_simulate(Parser& parent) {
  Parser& parser = parent.add_subcommand(
      "simulate", "Measure the error rates of a whole link, or of code blocks",
      "Examples:\n"
      "  warpcomb turbo simulate --mcs 9,16 --prb 25 --snr 0:20:2 --channel eva --plot link.svg\n"
      "  warpcomb turbo simulate --mcs 0:28 --prb 50 --target 0.1\n"
      "  warpcomb turbo simulate -K 6144 --ebn0 0:1.2:0.1 --plot curve.svg");
  Simulating& a = parser.runs<Simulating>(run);
  add_link_options(parser, a);
  a.code.add_sizes_to(parser);
  parser.add_option("--ebn0", "LIST", a.ebn0, "With -K, in dB: values, or FIRST:LAST:STEP");
  parser.add_option("--channel", "NAME", a.channel,
                    "awgn (default) or rayleigh; for a link also epa, eva or etu");
  parser.add_count("--frames", a.frames, "At most so many for each point (default 100000)");
  parser.add_count("--errors", a.errors,
                   "Stop a point at so many frame errors (default 100; with --frames, never)");
  parser.add_count("--seed", a.seed, "Of the bits and the noise (default 0)");
  parser.add_option("--plot", "FILE", a.plot, "Draw the curves here, as SVG");
  add_decoder_options(parser, a.decoder);
  a.common.add_to(parser, kTurboMethods);
}

}  // namespace warpcomb::cli
