// `warpcomb turbo simulate --mcs`: the block error rates of a whole link.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/results.hpp"
#include "cli/turbo/simulate.hpp"
#include "core/messages.hpp"
#include "io/chart/chart.hpp"
#include "io/table/writer.hpp"
#include "warpcomb/turbo_link.hpp"

namespace warpcomb::cli {
namespace {

/// One curve.
struct Scheme {
  std::optional<std::uint32_t> mcs;
  turbo::LinkSimulation link;
};

/// Calls use(each value) of a list of values and FIRST:LAST[:STEP] ranges.
template <class Use>
void for_each_mcs(std::string_view text, const Use& use) {
  for (const std::string_view item : split(text, ',')) {
    std::vector<std::uint32_t> range;
    for (const std::string_view number : split(item, ':'))
      range.push_back(parse_count("--mcs", number));
    if (range.size() == 1) range.push_back(range[0]);
    if (range.size() == 2) range.push_back(1);
    if (range.size() != 3 || range[2] == 0 || range[1] < range[0])
      throw Error("--mcs needs values, or FIRST:LAST rising, not " + quote(item));
    for (std::uint64_t mcs = range[0]; mcs <= range[1]; mcs += range[2])
      use(static_cast<std::uint32_t>(mcs));
  }
}

/// MATLAB puts the step in the middle. A range is refused if only that reading ends on its end.
void refuse_other_order(std::string_view text) {
  const auto is_whole = [](double steps) {
    return steps > 0.5 && std::abs(steps - std::round(steps)) < 1e-6;
  };
  for (const std::string_view item : split(text, ',')) {
    const std::vector<std::string_view> parts = split(item, ':');
    if (parts.size() != 3) continue;
    const auto at = [&](std::size_t i) { return parse_real("--snr", parts[i]); };
    if (at(1) == at(0) || is_whole((at(1) - at(0)) / at(2)) || at(1) <= 0 ||
        !is_whole((at(2) - at(0)) / at(1)))
      continue;
    throw Error(fmt::format("a range of --snr is FIRST:LAST:STEP, so {} may be meant as {}:{}:{}",
                            quote(item), parts[0], parts[2], parts[1]));
  }
}

void check_options(const Simulating& a) {
  const CodeOptions& code = a.code;
  if (!a.ebn0.empty()) throw Error("--ebn0 is for -K: a link's points are --snr, which is Es/N0");
  if (a.snr.empty() && !a.target) throw Error("a link needs --snr, or --target");
  if (a.until && !(*a.until >= 0 && *a.until < 1))
    throw Error("--until is an error rate, from 0 to below 1");
  if (!code.rv.empty()) throw Error("--rv is for -K: a link's redundancy versions are --harq");
  if (code.coded_bits.size() > 1 || code.qm.size() > 1)
    throw Error("a link has one value of --coded-bits, and one of --qm");
  const bool has_grid = a.control_symbols || a.ports;
  if (a.mcs.empty()) {
    if (code.coded_bits.empty() || code.qm.empty())
      throw Error("a link needs --coded-bits and --qm beside --payload-bits");
    if (has_grid || a.table) throw Error("--table, --control-symbols and --ports need --mcs");
    return;
  }
  if (code.payload_bits || !code.qm.empty())
    throw Error("--mcs sets the payload and Qm: leave out --payload-bits and --qm");
  if (!a.prb) throw Error("--mcs needs --prb, the number of resource blocks");
  if (has_grid && !code.coded_bits.empty())
    throw Error("give G either as --coded-bits, or by --control-symbols and --ports");
}

std::vector<Scheme> schemes_of(const Simulating& a) {
  check_options(a);
  refuse_other_order(a.snr);
  turbo::LinkSimulation link;
  a.fill(link);
  link.block = a.code.transport_block();
  link.prb = a.prb.value_or(0);
  link.antennas = a.antennas.value_or(link.antennas);
  if (!a.harq.empty()) link.harq = a.harq;
  std::vector<Scheme> schemes;
  const auto add = [&](std::optional<std::uint32_t> mcs) {
    if (!a.code.coded_bits.empty()) link.coded_bits = a.code.coded_bits[0];
    schemes.push_back({mcs, link});
  };
  if (a.mcs.empty()) {
    link.qm = a.code.qm[0];
    add(std::nullopt);
    return schemes;
  }
  const turbo::McsTable table = turbo::parse_mcs_table(a.table.value_or("64qam"));
  const std::uint32_t symbols =
      turbo::data_symbols(a.control_symbols.value_or(turbo::kUsualControlSymbols),
                          a.ports.value_or(turbo::kUsualPorts));
  for_each_mcs(a.mcs, [&](std::uint32_t mcs) {
    link.use_mcs(mcs, table, symbols);
    add(mcs);
  });
  return schemes;
}

/// Of the flat runs at either end, only the innermost point says anything. The others would cover
/// the neighbouring curves.
void trim(std::vector<io::ChartPoint>& points) {
  while (points.size() > 1 && points.back().y == 0 && points.end()[-2].y == 0) points.pop_back();
  const auto fall = std::ranges::find_if(points, [](const io::ChartPoint& p) { return p.y < 1; });
  if (fall != points.begin()) points.erase(points.begin(), fall - 1);
}

/// The table and the chart.
class Report {
 public:
  Report(const Simulating& a, const turbo::LinkSimulation& link)
      : a_(a),
        chart_{title(link), "Es/N0 (dB)", "block error rate, with its 95% interval", {}, true} {
    if (!a.mcs.empty()) chart_.legend_title = "MCS";
  }

  void begin(const Scheme& scheme) {
    mcs_ = scheme.mcs;
    chart_.curves.push_back({mcs_ ? std::to_string(*mcs_) : "FER", {}});
  }

  /// `target` is what was searched for, if anything was.
  void add(const turbo::LinkRates& rates, std::optional<double> target) {
    const turbo::Rate& fer = rates.fer;
    const bool is_found = std::isfinite(rates.snr);
    (is_found ? table_.real(rates.snr) : table_.missing())
        .number(rates.frames)
        .number(rates.frame_errors);
    table_.real(fer.value)
        .real(fer.low)
        .real(fer.high)
        .real(rates.transmissions)
        .real(rates.throughput);
    if (mcs_) table_.number(*mcs_);
    if (a_.target) target ? table_.real(*target) : table_.missing();
    results_[0]->flush();
    if (!is_found)
      return print_note(fmt::format("{}no SNR is enough for the target",
                                    mcs_ ? fmt::format("MCS {}: ", *mcs_) : ""));
    std::vector<io::ChartPoint>& points = chart_.curves.back().points;
    points.insert(std::ranges::upper_bound(points, rates.snr, {}, &io::ChartPoint::x),
                  {rates.snr, fer.value, fer.low, fer.high});
  }

  void finish() {
    table_.finish();
    for (io::Curve& curve : chart_.curves) trim(curve.points);
    if (results_[1] != nullptr) results_[1]->buffer() = io::draw_charts({chart_});
    results_.commit();
  }

 private:
  [[nodiscard]] std::string title(const turbo::LinkSimulation& link) const {
    std::string text = a_.mcs.empty()
                           ? fmt::format("LTE link, {} bits in {}, Qm = {}",
                                         link.block.payload_bits, link.coded_bits, link.qm)
                           : fmt::format("LTE link, {} PRB", link.prb);
    if (a_.table.value_or("64qam") != "64qam") text += ", 256QAM table";
    text += ", " + channel_title(link.channel);
    if (link.antennas > 1) text += fmt::format(", {} antennas", link.antennas);
    if (link.harq.size() > 1) text += fmt::format(", up to {} transmissions", link.harq.size());
    return text;
  }

  [[nodiscard]] std::vector<std::string_view> columns() const {
    std::vector<std::string_view> names{"snr",     "frames",   "frame_errors",  "fer",
                                        "fer_low", "fer_high", "transmissions", "throughput"};
    if (!a_.mcs.empty()) names.emplace_back("mcs");
    if (a_.target) names.emplace_back("target");
    return names;
  }

  const Simulating& a_;
  Results results_{{}, "", {a_.common.output_or_standard(), a_.plot}};
  io::Table table_{*results_[0], columns(), a_.common.json};
  io::Chart chart_;
  std::optional<std::uint32_t> mcs_;
};

turbo::LinkProgress new_progress() {
  return [progress = std::make_shared<Progress>()](const turbo::LinkRates& so_far) {
    progress->show(so_far.snr, so_far.frame_errors, so_far.frames);
  };
}

}  // namespace

void simulate_link(const Simulating& a, BitRate& rate) {
  const std::vector<Scheme> schemes = schemes_of(a);
  const std::vector<double> points =
      a.snr.empty() ? std::vector<double>() : parse_points("--snr", a.snr);
  const auto for_search = [&a](turbo::LinkSimulation link, double target) {
    if (!a.frames)
      link.frames = turbo::frames_for_target(target, a.errors.value_or(turbo::kSearchErrors));
    return link;
  };
  for (const Scheme& scheme : schemes) {
    for (const double snr : points) turbo::check_simulation(scheme.link, snr);
    if (a.target) turbo::check_search(for_search(scheme.link, *a.target), *a.target);
  }
  Context context = a.common.make_context();
  Report report(a, schemes[0].link);
  for (const Scheme& scheme : schemes) {
    report.begin(scheme);
    if (const turbo::LinkSimulation& link = scheme.link;
        link.block.payload_bits >= link.coded_bits * link.harq.size()) {
      print_note(fmt::format("{} bits in {} are a code rate of 1 or more, so every block is lost",
                             link.block.payload_bits, link.coded_bits));
    }
    const auto add = [&](const turbo::LinkRates& rates, std::optional<double> target) {
      rate.add(context, rates.frames * scheme.link.block.payload_bits);
      report.add(rates, target);
    };
    for (const double snr : points) {
      const turbo::LinkRates rates = turbo::simulate(context, scheme.link, snr, new_progress());
      add(rates, std::nullopt);
      if (a.until && rates.fer.value <= *a.until) break;
    }
    if (!a.target) continue;
    const turbo::LinkRates found =
        turbo::find_snr(context, for_search(scheme.link, *a.target), *a.target, new_progress());
    add(found, a.target);
  }
  report.finish();
}

}  // namespace warpcomb::cli
