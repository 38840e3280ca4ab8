// The simulators of turbo coding: of code blocks, and of a whole link.
#include "turbo.hpp"
#include "warpcomb/turbo_link.hpp"

namespace warpcomb::python {
namespace {

using namespace turbo;

/// What both have. Once `frames` is given, errors end a point only if they are given too.
void read_run(const Keywords& keywords, auto& simulation) {
  std::optional<std::uint32_t> frames;
  std::optional<std::uint32_t> errors;
  keywords.read("coded_bits", simulation.coded_bits);
  keywords.read("frames", frames);
  keywords.read("errors", errors);
  keywords.read("seed", simulation.seed);
  read_decoder(keywords, simulation.decoder);
  keywords.read("channel", simulation.channel, parse_channel);
  simulation.frames = frames.value_or(simulation.frames);
  simulation.frame_errors = errors.value_or(frames ? 0 : simulation.frame_errors);
}

void read_simulation(const Keywords& keywords, Simulation& simulation) {
  keywords.read("k", simulation.k);
  keywords.read("rv", simulation.rv);
  read_run(keywords, simulation);
}

void read_link(const Keywords& keywords, LinkSimulation& link) {
  keywords.read("payload_bits", link.block.payload_bits);
  keywords.read("soft_buffer", link.block.soft_buffer);
  keywords.read("qm", link.qm);
  keywords.read("prb", link.prb);
  keywords.read("antennas", link.antennas);
  read_run(keywords, link);
  if (!keywords.given.contains("harq")) return;
  link.harq.clear();
  for (const nb::handle rv : keywords.given["harq"]) link.harq.push_back(count_of("rv", rv));
}

nb::tuple to_tuple(const ErrorRates& r) {
  return nb::make_tuple(r.ebn0, r.frames, r.frame_errors, r.bit_errors, r.fer.value, r.fer.low,
                        r.fer.high, r.ber.value, r.ber.low, r.ber.high);
}

nb::tuple to_tuple(const LinkRates& r) {
  return nb::make_tuple(r.snr, r.frames, r.frame_errors, r.fer.value, r.fer.low, r.fer.high,
                        r.transmissions, r.throughput);
}

/// Runs measure(progress) without the GIL.
template <class Measure>
nb::tuple watch(const nb::callable& progress, const Measure& measure) {
  const auto report = [&](const auto& so_far) {
    const nb::gil_scoped_acquire gil;
    progress(to_tuple(so_far));
  };
  return to_tuple(without_gil([&] { return measure(report); }));
}

template <class Kind>
nb::tuple simulate_point(Context& context, const Kind& simulation, double decibels,
                         const nb::callable& progress) {
  return watch(progress,
               [&](const auto& report) { return simulate(context, simulation, decibels, report); });
}

template <class Kind>
void check_point(const Kind& simulation, double decibels) {
  check_simulation(simulation, decibels);
}

void bind_link(nb::module_& module) {
  bind_options(module, "TurboLink", read_link)
      .def("check", check_point<LinkSimulation>)
      .def("check_search", check_search);
  module.def("turbo_simulate_link", simulate_point<LinkSimulation>);
  module.def("turbo_find_snr", [](Context& context, const LinkSimulation& link, double target,
                                  const nb::callable& progress) {
    return watch(progress,
                 [&](const auto& report) { return find_snr(context, link, target, report); });
  });
  module.def("turbo_frames_for_target", [](double target, std::optional<std::uint32_t> errors) {
    return frames_for_target(target, errors.value_or(kSearchErrors));
  });
}

}  // namespace

void bind_turbo_simulation(nb::module_& module) {
  bind_link(module);
  bind_options(module, "TurboSimulation", read_simulation)
      .def_ro("frames", &Simulation::frames)
      .def_ro("frame_errors", &Simulation::frame_errors)
      .def("check", check_point<Simulation>);
  module.def("turbo_simulate", simulate_point<Simulation>);
  using Errors = nb::ndarray<std::uint16_t, nb::c_contig, nb::device::cpu>;
  def_without_gil(module, "turbo_simulate_frames",
                  [](Context& context, const Simulation& simulation, double ebn0,
                     std::uint64_t first, const Errors& errors) {
                    simulate_frames(context, simulation, ebn0, first,
                                    {errors.data(), errors.size()});
                  });
  module.def("turbo_error_rates",
             [](std::uint32_t k, double ebn0, std::uint64_t frames, const Errors& errors) {
               return to_tuple(error_rates(k, ebn0, frames, {errors.data(), errors.size()}));
             });
}

}  // namespace warpcomb::python
