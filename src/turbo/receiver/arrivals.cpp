#include "turbo/receiver/arrivals.hpp"

#include <algorithm>

namespace warpcomb::turbo {

void Arrivals::list_open_blocks(const Arrival& arrival, std::span<const Transfer> transfers) {
  const HarqProcess::State& process = *arrival.process;
  const Transfer& first = transfers[0];
  Bfloat16* frames = process.frames();
  Recovery block{.transfer = {},
                 .received = arrival.soft.data,
                 .buffer = nullptr,
                 .message = process.message(),
                 .type = arrival.soft.type,
                 .positive_is_one = arrival.soft.positive_is_one,
                 .is_held = process.transmissions != 0,
                 .crc = process.code_blocks.size() == 1 ? Crc::crc24a : Crc::crc24b};
  for (std::size_t i = 0; i < process.code_blocks.size(); ++i) {
    block.transfer = transfers[i];
    block.transfer.coded -= first.coded;
    if (frames != nullptr) block.buffer = frames + (transfers[i].frame - first.frame);
    if (!process.code_blocks[i].passed) blocks_.push_back(block);
    block.message += block.message_bytes();
  }
  assemblies_.push_back({process.message(), arrival.payload, first.filler, process.payload_bits});
}

void Arrivals::record(std::span<const Arrival> arrivals) const {
  auto next = status_.begin();
  for (std::size_t i = 0; i < arrivals.size(); ++i) {
    HarqProcess::State& process = *arrivals[i].process;
    process.status = {0, holds_[i] != 0};
    for (Status& block : process.code_blocks) {
      if (!block.passed) block = *next++;
      process.status = {std::max(process.status.iterations, block.iterations),
                        process.status.passed && block.passed};
    }
    ++process.transmissions;
  }
}

void Arrivals::decode(Call& call, std::span<const Arrival> arrivals, const DecoderOptions& options,
                      bool has_host_payloads) {
  const Schedule schedule(options, Aim::latency);
  Transfers& transfers = Transfers::start(call);
  first_transfers_.clear();
  for (std::size_t i = 0; i < arrivals.size(); ++i) {
    const bool is_alike = i != 0 && arrivals[i].transmission == arrivals[i - 1].transmission;
    first_transfers_.push_back(is_alike ? first_transfers_.back() : transfers.list().size());
    if (!is_alike) transfers.add(arrivals[i].transmission);
  }
  if (options.sub_blocks != 0) {
    for (const Transfer& transfer : transfers.list())
      static_cast<void>(Geometry(transfer.k, options));
  }

  blocks_.clear();
  assemblies_.clear();
  for (std::size_t i = 0; i < arrivals.size(); ++i) {
    const Arrival& arrival = arrivals[i];
    if (arrival.new_data) arrival.process->reset();
    arrival.process->prepare(call, arrival.transmission.block.payload_bits);
    list_open_blocks(arrival, transfers.list().subspan(first_transfers_[i]));
  }
  status_.resize(blocks_.size());
  holds_.resize(assemblies_.size());
  call.name_run(call.engine(), options.method);
  if (arrivals.empty()) return;
  call.engine().decode(
      Subframe{blocks_, assemblies_, has_host_payloads, options, schedule, status_, holds_});
  record(arrivals);
}

}  // namespace warpcomb::turbo
