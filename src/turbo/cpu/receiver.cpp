#include "turbo/cpu/receiver.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <tuple>

#include "turbo/common/crc.hpp"
#include "turbo/cpu/harq.hpp"
#include "turbo/engine.hpp"

namespace warpcomb::turbo {
namespace {

/// Returns whether the transport block's CRC holds, given that those of its code blocks do.
bool assemble(const Assembly& assembly) {
  const std::uint32_t size = assembly.payload_bytes();
  if (assembly.filler % 8 == 0) {
    std::copy_n(assembly.message + assembly.filler / 8, size, assembly.payload);
  } else {
    for (std::uint32_t i = 0; i < size; ++i) assembly.payload[i] = assembly.payload_byte(i);
  }
  const bool is_one_block = 8 * assembly.message_bytes() <= kLargestBlock;  // Its status tells.
  return is_one_block ||
         crc_of_bytes({assembly.message, assembly.message_bytes()}, Crc::crc24a) == 0;
}

}  // namespace

void CpuReceiver::plan(const Subframe& subframe, LaneMaps& maps) {
  const auto kind = [&](std::uint32_t i) {
    return std::pair(-subframe.blocks[i].transfer.k, subframe.blocks[i].crc);
  };
  order_.resize(subframe.blocks.size());
  std::iota(order_.begin(), order_.end(), 0);
  const bool takes_each_alone = !subframe.ends.empty();
  // The longest go first, so that the last to finish are short.
  if (!takes_each_alone && !std::ranges::is_sorted(order_, {}, kind))
    std::ranges::sort(order_, {}, [&](std::uint32_t i) { return std::pair(kind(i), i); });
  tasks_.clear();
  for (std::size_t first = 0, end = 0; end < order_.size();) {
    ++end;
    while (!takes_each_alone && end < order_.size() && kind(order_[end]) == kind(order_[first]))
      ++end;
    const Recovery& block = subframe.blocks[order_[first]];
    const Geometry geometry(block.transfer.k, subframe.options, subframe.schedule.aim);
    for (; first < end; first += tasks_.back().group.count) {
      const LaneMap* map = maps.find(geometry, end - first, subframe.options.method);
      const std::size_t count =
          std::min<std::size_t>(map == nullptr ? 1 : map->frames, end - first);
      tasks_.push_back({{geometry, block.crc, first, count}, map});
    }
  }
}

void CpuReceiver::run(const Subframe& subframe, const Task& task, Memory& memory,
                      DecoderScratch& decoder) const {
  const Group& group = task.group;
  const auto members = std::span(order_).subspan(group.first, group.count);
  const Block kind{group.geometry.k, group.crc};
  const std::size_t size = frame_size(kind.k);
  memory.frames.resize(std::max(memory.frames.size(), members.size() * size));
  memory.bits.resize(std::max(memory.bits.size(), members.size() * kind.k));
  std::size_t extent = 0;
  for (std::size_t i = 0; i < members.size(); ++i) {
    extent = std::max(extent, recover_on_host(subframe.blocks[members[i]], &memory.frames[i * size],
                                              memory.sums));
  }

  const std::span status = memory.status;
  const Request request{circular_frames(memory.frames.data(), members.size() * size, Bytes::kHost),
                        Storage::circular,
                        {&kind, 1},
                        members.size(),
                        {memory.bits, status},
                        subframe.options,
                        subframe.schedule};
  task.map == nullptr
      ? decode_plainly(request, group, group.place(nullptr, 0))
      : decode_tile({request, group, nullptr, *task.map, {0, members.size()}, extent}, decoder);

  for (std::size_t i = 0; i < members.size(); ++i) {
    const Recovery& block = subframe.blocks[members[i]];
    subframe.status[members[i]] = status[i];
    pack_whole_bytes(&memory.bits[i * kind.k], block.message_bytes(), block.message);
    if (!status[i].passed && block.buffer != nullptr)
      std::copy_n(&memory.frames[i * size], size, block.buffer);
  }
}

void CpuReceiver::run_until_lost(const Subframe& subframe, std::size_t assembly, Memory& memory,
                                 DecoderScratch& decoder) const {
  bool passed = true;
  for (std::size_t i = assembly == 0 ? 0 : subframe.ends[assembly - 1]; i < subframe.ends[assembly];
       ++i) {
    subframe.status[i] = {};
    if (passed) run(subframe, tasks_[i], memory, decoder);
    passed = subframe.status[i].passed;
  }
  subframe.holds[assembly] = passed && assemble(subframe.assemblies[assembly]) ? 1 : 0;
}

void CpuReceiver::decode(const Subframe& subframe, Threads& threads, LaneMaps& maps,
                         std::span<DecoderScratch> decoders) {
  plan(subframe, maps);
  memories_.resize(decoders.size());
  if (!subframe.ends.empty()) {
    return threads.parallel_for_with_worker(
        subframe.ends.size(), [&](std::size_t i, unsigned worker) {
          run_until_lost(subframe, i, memories_[worker], decoders[worker]);
        });
  }
  const auto run_task = [&](std::size_t i, unsigned worker) {
    run(subframe, tasks_[i], memories_[worker], decoders[worker]);
  };
  threads.parallel_for_with_worker(tasks_.size(), std::cref(run_task));

  constexpr std::size_t kAssembliesInTask = 4;
  const std::size_t count = subframe.assemblies.size();
  const auto assemble_some = [&](std::size_t task) {
    const std::size_t first = task * kAssembliesInTask;
    for (std::size_t i = first; i < std::min(count, first + kAssembliesInTask); ++i)
      subframe.holds[i] = assemble(subframe.assemblies[i]) ? 1 : 0;
  };
  threads.parallel_for(ceil_div(count, kAssembliesInTask), std::cref(assemble_some));
}

}  // namespace warpcomb::turbo
