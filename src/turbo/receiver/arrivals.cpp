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
    if (!process.code_blocks[i].passed) all_.blocks.push_back(block);
    block.message += block.message_bytes();
  }
  all_.assemblies.push_back(
      {process.message(), arrival.payload, first.filler, process.payload_bits});
  ends_.push_back(all_.blocks.size());
  processes_.push_back(arrival.process);
}

void Arrivals::Lists::clear() {
  blocks.clear();
  assemblies.clear();
}

void Arrivals::Lists::decode(Engine& engine, Subframe& subframe) {
  if (blocks.empty()) return;
  status.resize(blocks.size());
  holds.resize(assemblies.size());
  subframe.blocks = blocks;
  subframe.assemblies = assemblies;
  subframe.status = status;
  subframe.holds = holds;
  engine.decode(subframe);
}

/// The `most` first failures of each transport block that second tries can still save.
void Arrivals::list_retries(std::size_t most) {
  const auto is_lost = [](Status s) { return !s.passed && (s.iterations & kDeferred) == 0; };
  retried_.clear();
  retried_blocks_.clear();
  retried_assemblies_.clear();
  for (std::size_t i = 0, first = 0; i < ends_.size(); first = ends_[i++]) {
    const auto own = std::span(all_.status).subspan(first, ends_[i] - first);
    if (std::ranges::all_of(own, &Status::passed) || std::ranges::any_of(own, is_lost)) continue;
    for (std::size_t at = first, taken = 0; at < ends_[i] && taken < most; ++at) {
      if (all_.status[at].passed) continue;
      Recovery& block = retried_.blocks.emplace_back(all_.blocks[at]);
      if (block.buffer != nullptr) {  // It has this transmission by now.
        block.is_held = true;
        block.transfer.coded_bits = 0;
      }
      retried_blocks_.push_back(at);
      ++taken;
    }
    retried_.assemblies.push_back(all_.assemblies[i]);
    retried_assemblies_.push_back(i);
  }
}

void Arrivals::retry(Engine& engine, Subframe& subframe) {
  retried_.decode(engine, subframe);
  for (std::size_t i = 0; i < retried_blocks_.size(); ++i)
    all_.status[retried_blocks_[i]] = retried_.status[i];
  for (std::size_t i = 0; i < retried_assemblies_.size(); ++i)
    all_.holds[retried_assemblies_[i]] = retried_.holds[i];
}

void Arrivals::decode_listed(Call& call, Subframe& subframe) {
  Engine& engine = call.engine();
  const bool has_several = all_.blocks.size() > processes_.size();
  // One thread then takes all of a transport block, so there must be one for each.
  const bool gives_up = may_give_up && has_several && engine.device() == Bytes::kHost &&
                        processes_.size() >= call.context().threads.count();
  subframe.ends = std::span(ends_).first(gives_up ? ends_.size() : 0);
  const bool defers = subframe.schedule.defers = has_several && !gives_up;
  all_.decode(engine, subframe);
  if (!defers) return;
  subframe.schedule.defers = false;
  // A first round, of one block from each, spares the others if that one is lost. But on a GPU a
  // few tries take as long as one, and a second round would double the wait.
  list_retries(SIZE_MAX);
  if (!may_give_up || engine.device() == Bytes::kHost ||
      retried_blocks_.size() > tuning::kRetriesAtOnce) {
    list_retries(1);
    retry(engine, subframe);
    list_retries(SIZE_MAX);
  }
  retry(engine, subframe);
}

void Arrivals::record() const {
  auto next = all_.status.begin();
  for (std::size_t i = 0; i < processes_.size(); ++i) {
    HarqProcess::State& process = *processes_[i];
    process.status = {0, all_.holds[i] != 0};
    for (Status& block : process.code_blocks) {
      if (!block.passed) block = *next++;
      block.iterations %= kDeferred;
      process.status = {std::max(process.status.iterations, block.iterations),
                        process.status.passed && block.passed};
    }
    ++process.transmissions;
  }
}

void Arrivals::decode(Call& call, std::span<const Arrival> arrivals, const DecoderOptions& options,
                      bool has_host_payloads) {
  Subframe subframe{{}, {}, has_host_payloads, options, Schedule(options, Aim::latency), {}, {}};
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

  aims_.clear();
  for (std::size_t i = 0; i < arrivals.size(); ++i) {
    HarqProcess::State& process = *arrivals[i].process;
    if (arrivals[i].new_data) process.reset();
    process.prepare(call, arrivals[i].transmission.block.payload_bits);
    const Transfer& first = transfers.list()[first_transfers_[i]];
    aims_.push_back(process.transmissions == 0 ? aim_of_receiver(first.k, first.coded_bits)
                                               : Aim::latency);
  }
  call.name_run(call.engine(), options.method);
  for (const Aim aim : {Aim::latency, Aim::high_rate}) {
    all_.clear();
    ends_.clear();
    processes_.clear();
    for (std::size_t i = 0; i < arrivals.size(); ++i) {
      if (aims_[i] == aim)
        list_open_blocks(arrivals[i], transfers.list().subspan(first_transfers_[i]));
    }
    if (processes_.empty()) continue;
    subframe.schedule.aim = aim;
    decode_listed(call, subframe);
    record();
  }
}

}  // namespace warpcomb::turbo
