#include "turbo/simulation/link.hpp"

#include <cmath>
#include <numeric>

#include "turbo/simulation/multipath.hpp"
#include "turbo/simulation/points.hpp"

namespace warpcomb::turbo {

Link::Link(Context& context, int device, const LinkSimulation& simulation)
    : simulation_(simulation), call_(context, {device}) {
  const std::uint32_t subcarriers = 12 * simulation.prb;
  const std::vector<Pair> responses = tap_responses(simulation.channel, subcarriers);
  if (!responses.empty()) responses_ = engine_.place<Pair>(responses);

  const std::size_t size = simulation.coded_bits;
  scrambling_ = engine_.make<std::uint8_t>(kSubframes * size);
  engine_.fill(scrambling_.get(), kSubframes * size, 0);
  for (std::uint32_t subframe = 0; subframe < kSubframes; ++subframe) {
    std::uint8_t* sequence = scrambling_.get() + subframe * size;
    engine_.scramble(sequence, 1, size, scrambling_seed(1, subframe, 0), sequence);
  }
  flight_.payload_key = key_of(simulation.seed);
  flight_.payload_bits = simulation.block.payload_bits;
  flight_.coded_bits = simulation.coded_bits;
  flight_.qm = simulation.qm;
  flight_.subcarriers = subcarriers;
  flight_.antennas = simulation.antennas;
  flight_.channel = simulation.channel;
  flight_.responses = responses_.get();
  flight_.scrambling = scrambling_.get();
}

std::uint64_t Link::batch() const {
  const std::uint64_t frames = Segmentation(flight_.payload_bits).frames_size();
  const std::uint64_t values =
      engine_.device() == Bytes::kHost ? call_.batch_values() : tuning::kGpuLinkValues;
  return ceil_div(values, std::max<std::uint64_t>(frames, flight_.coded_bits));
}

/// They share one array, which is the engine's.
void Link::make_processes(std::size_t count) {
  const bool keeps_soft_bits = simulation_.harq.size() > 1;
  const std::size_t each = HarqProcess::State::size_for(flight_.payload_bits, keeps_soft_bits);
  auto* memory = engine_.memory<std::byte>(Slot::harq, count * each);
  processes_.resize(std::max(processes_.size(), count));
  for (std::size_t i = 0; i < count; ++i) {
    HarqProcess::State& process = processes_[i];
    process.reset();
    process.memory = {std::shared_ptr<void>(), memory + i * each};
    process.capacity = each;
    process.device = engine_.device();
    process.keeps_soft_bits = keeps_soft_bits;
  }
}

/// Gives the flight the open blocks.
void Link::number(Flight& flight, std::span<const std::uint64_t> frames) {
  numbers_.clear();
  for (const std::uint32_t block : open_) numbers_.push_back(frames[block]);
  auto* placed = engine_.memory<std::uint64_t>(Slot::numbers, numbers_.size());
  engine_.queue_send(numbers_.data(), std::span(numbers_).size_bytes(), placed);
  flight.frames = placed;
  flight.count = static_cast<std::uint32_t>(numbers_.size());
}

/// Sends the open blocks once, and closes those that pass.
void Link::transmit(Flight& flight, TransportEncoder& encoder) {
  const Transmission sent{simulation_.block, flight.coded_bits, flight.qm, 1,
                          simulation_.harq[flight.transmission]};
  flight.channel_key = threefry(flight.payload_key, {flight.transmission, UINT32_MAX});
  Transfers& transfers = Transfers::start(call_);
  transfers.add(sent);
  const std::size_t size = sent.coded_bits;
  auto* coded = engine_.memory<std::uint8_t>(Slot::coded, flight.count * size);
  auto* soft = engine_.memory<float>(Slot::soft, flight.count * size);
  encoder.select(engine_, transfers, open_, coded);
  engine_.transmit(flight, coded, soft);

  const std::size_t bytes = packed_size(flight.payload_bits);
  auto* payloads = engine_.memory<std::uint8_t>(Slot::payloads, flight.count * bytes);
  arrivals_.clear();
  for (std::size_t i = 0; i < flight.count; ++i) {
    arrivals_.push_back({&processes_[open_[i]], sent, Span(soft + i * size, size, engine_.device()),
                         payloads + i * bytes, false});
  }
  DecoderOptions options = simulation_.decoder;
  options.llr_unit = 1;
  receiver_.may_give_up = flight.transmission + 1 == simulation_.harq.size();
  receiver_.decode(call_, arrivals_, options, false);

  auto* differs = engine_.memory<std::uint8_t>(Slot::checks, flight.count);
  engine_.compare(flight, payloads, differs);
  differs_.resize(flight.count);
  engine_.receive(differs, differs_.size(), differs_.data());
  for (std::size_t i = 0; i < flight.count; ++i) {
    fates_[open_[i]] = {static_cast<std::uint8_t>(flight.transmission + 1),
                        !processes_[open_[i]].status.passed || differs_[i] != 0};
  }
  std::erase_if(open_, [this](std::uint32_t block) { return processes_[block].status.passed; });
}

std::span<const Fate> Link::send(double snr, std::span<const std::uint64_t> frames) {
  call_.context().threads.poll();
  make_processes(frames.size());
  fates_.resize(frames.size());
  open_.resize(frames.size());
  std::iota(open_.begin(), open_.end(), 0);
  Flight flight = flight_;
  flight.snr = static_cast<float>(std::pow(10, snr / 10) / energy_in_levels(flight.qm));
  number(flight, frames);
  auto* payloads =
      engine_.memory<std::uint8_t>(Slot::payloads, frames.size() * flight.payload_bits);
  engine_.draw(flight, payloads);
  TransportEncoder& encoder =
      TransportEncoder::encode(call_, payloads, frames.size(), flight.payload_bits);
  for (; flight.transmission < simulation_.harq.size() && !open_.empty(); ++flight.transmission) {
    if (flight.transmission != 0) number(flight, frames);
    transmit(flight, encoder);
  }
  return fates_;
}

}  // namespace warpcomb::turbo
