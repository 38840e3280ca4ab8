// Monte Carlo error rates of code blocks: through the encoder, BPSK, a channel and the decoder.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/messages.hpp"
#include "core/range.hpp"
#include "turbo/chain/rate_matching.hpp"
#include "turbo/simulation/points.hpp"

namespace warpcomb::turbo {
namespace {

class Tally {
 public:
  Tally(const Simulation& simulation, double ebn0) : simulation_(simulation) { rates_.ebn0 = ebn0; }

  [[nodiscard]] bool done() const {
    return rates_.frames == simulation_.frames ||
           (simulation_.frame_errors != 0 && rates_.frame_errors == simulation_.frame_errors);
  }

  /// Frames after the last one needed are ignored, so the size of a batch changes nothing.
  void add(std::span<const std::uint16_t> errors) {
    for (const std::uint64_t wrong : errors) {
      if (done()) return;
      ++rates_.frames;
      rates_.frame_errors += wrong != 0 ? 1 : 0;
      rates_.bit_errors += wrong;
      squares_ += wrong * wrong;
    }
  }

  void add_clean(std::uint64_t frames) { rates_.frames += frames; }

  [[nodiscard]] ErrorRates rates() const {
    ErrorRates rates = rates_;
    const auto frames = static_cast<double>(rates.frames);
    const auto wrong = static_cast<double>(rates.bit_errors);
    rates.fer = wilson(static_cast<double>(rates.frame_errors), frames);
    // Bit errors come in bursts, so they count as that many times fewer independent ones.
    const double burst = wrong == 0 ? simulation_.k : static_cast<double>(squares_) / wrong;
    rates.ber = wilson(wrong / burst, frames * simulation_.k / burst);
    rates.ber.value = wrong / (frames * simulation_.k);
    return rates;
  }

 private:
  const Simulation& simulation_;
  ErrorRates rates_;
  std::uint64_t squares_ = 0;
};

/// Sends the trial's frames, decodes them, and leaves each one's bit errors in `errors`.
void run_trial(Call& call, const Simulation& simulation, const Trial& trial,
               std::vector<std::uint16_t>& errors) {
  Engine& engine = call.engine();
  const std::size_t bits = std::size_t{trial.count} * trial.k;
  const std::size_t values = trial.count * frame_size(trial.k);
  auto* sent = engine.memory<std::uint8_t>(Slot::blocks, bits);
  auto* frames = engine.memory<std::uint8_t>(Slot::frames, values);
  auto* soft = engine.memory<float>(Slot::soft, values);
  engine.draw(trial, sent);
  engine.encode(sent, qpp_of(trial.k), trial.count, Order::streams, frames);
  if (simulation.coded_bits == 0) {
    engine.transmit(trial, frames, soft);
  } else {
    Transfers& transfers = Transfers::start(call);
    transfers.add({trial.k, trial.coded_bits, simulation.rv}, 0, trial.count);
    auto* coded = engine.memory<std::uint8_t>(Slot::coded, transfers.coded_size());
    auto* received = engine.memory<float>(Slot::received, transfers.coded_size());
    engine.select(frames, transfers.list(), coded);
    engine.transmit(trial, coded, received);
    engine.fill(soft, values * sizeof *soft, 0);
    engine.combine(Span<float>(received, transfers.coded_size(), engine.device()), transfers.list(),
                   soft);
  }
  const Block block{trial.k};
  const Span<std::uint8_t> decided(engine.memory<std::uint8_t>(Slot::decided, bits), bits,
                                   engine.device());
  call.decode({Span<float>(soft, values, engine.device()),
               Storage::streams,
               {&block, 1},
               trial.count,
               {decided},
               simulation.decoder,
               Schedule(simulation.decoder)});
  auto* counted = engine.memory<std::uint16_t>(Slot::checks, trial.count);
  engine.compare(trial, sent, decided.data, counted);
  errors.resize(trial.count);
  engine.receive(counted, errors.size() * sizeof errors[0], errors.data());
}

/// Gets the bit errors of each batch of frames in turn, and returns whether to go on.
using Take = std::function<bool(std::span<const std::uint16_t>)>;

/// Moves `frames.begin` past those that were taken.
void simulate_in(Context& context, int device, const Simulation& simulation, double ebn0,
                 Range& frames, const Take& take) {
  Call call(context, {device});
  const std::uint32_t k = simulation.k;
  const auto coded_bits = simulation.coded_bits == 0 ? static_cast<std::uint32_t>(frame_size(k))
                                                     : simulation.coded_bits;
  const double variance = coded_bits / (2.0 * k * std::pow(10, ebn0 / 10));
  const DecoderOptions& decoder = simulation.decoder;
  const double scale = decoder.method == Method::log_map ? 2 * decoder.llr_unit / variance : 1;
  const std::uint64_t batch =
      ceil_div(call.batch_values(), std::max<std::uint64_t>(coded_bits, frame_size(k)));
  const std::uint64_t first = frames.begin;
  std::vector<std::uint16_t> errors;
  for (bool goes_on = true; goes_on && frames.begin < frames.end;) {
    call.context().threads.poll();
    const auto count = static_cast<std::uint32_t>(std::min(batch, frames.end - frames.begin));
    run_trial(call, simulation,
              {key_of(simulation.seed), frames.begin, count, k, coded_bits, simulation.channel,
               static_cast<float>(std::sqrt(variance)), static_cast<float>(scale)},
              errors);
    frames.begin += count;
    goes_on = take(errors);
  }
  call.finish((frames.begin - first) * frame_size(k) * sizeof(float));
}

void simulate_anywhere(Context& context, const Simulation& simulation, double ebn0, Range frames,
                       const Take& take) {
  check_simulation(simulation, ebn0);
  Run(context.state(), 0).dispatch({.runs = runs_of(simulation.decoder.method)}, [&](int device) {
    simulate_in(context, device, simulation, ebn0, frames, take);
  });
}

}  // namespace

void check_simulation(const Simulation& simulation, double ebn0) {
  check_block_size(simulation.k);
  check_point("Eb/N0", ebn0, simulation.frames);
  if (simulation.channel != Channel::awgn && simulation.channel != Channel::rayleigh)
    throw Error("a multipath channel needs a link, with resource blocks and a modulation");
  if (simulation.coded_bits > 1U << kPositionBits) {
    throw Error(fmt::format("the coded bits must be at most 2^{}, not {}", kPositionBits,
                            simulation.coded_bits));
  }
  if (simulation.coded_bits == 0 && simulation.rv != 0)
    throw Error("a redundancy version needs a number of coded bits");
  check_redundancy_version(simulation.rv);
  static_cast<void>(Geometry(simulation.k, simulation.decoder, Schedule(simulation.decoder).aim));
}

Channel parse_channel(std::string_view name) {
  return parse_choice<Channel>("channel", name,
                               {{"awgn", Channel::awgn},
                                {"rayleigh", Channel::rayleigh},
                                {"epa", Channel::epa},
                                {"eva", Channel::eva},
                                {"etu", Channel::etu}});
}

ErrorRates simulate(Context& context, const Simulation& simulation, double ebn0,
                    const std::function<void(const ErrorRates&)>& progress) {
  Tally tally(simulation, ebn0);
  simulate_anywhere(context, simulation, ebn0, {0, simulation.frames}, [&](auto errors) {
    tally.add(errors);
    if (progress) progress(tally.rates());
    return !tally.done();
  });
  return tally.rates();
}

void simulate_frames(Context& context, const Simulation& simulation, double ebn0,
                     std::uint64_t first, std::span<std::uint16_t> bit_errors) {
  if (first > simulation.frames || bit_errors.size() > simulation.frames - first)
    throw Error(fmt::format("the simulation has only {} frames", simulation.frames));
  auto to = bit_errors.begin();
  simulate_anywhere(context, simulation, ebn0, {first, first + bit_errors.size()},
                    [&](auto errors) {
                      to = std::ranges::copy(errors, to).out;
                      return true;
                    });
}

ErrorRates error_rates(std::uint32_t k, double ebn0, std::uint64_t frames,
                       std::span<const std::uint16_t> bit_errors) {
  const Simulation simulation{.k = k, .frames = frames, .frame_errors = 0};
  check_simulation(simulation, ebn0);
  if (bit_errors.size() > frames)
    throw Error(
        fmt::format("{} frames cannot have {} counts of errors", frames, bit_errors.size()));
  Tally tally(simulation, ebn0);
  tally.add_clean(frames - bit_errors.size());
  tally.add(bit_errors);
  return tally.rates();
}

}  // namespace warpcomb::turbo
