// The CPU's engine: the chain's steps as plain loops, and the decoder's tiles shared among threads.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <numeric>

#include "turbo/common/crc.hpp"
#include "turbo/common/trellis.hpp"
#include "turbo/cpu/channel.hpp"
#include "turbo/cpu/decoder.hpp"
#include "turbo/cpu/encoder.hpp"
#include "turbo/cpu/modem.hpp"
#include "turbo/cpu/receiver.hpp"
#include "turbo/engine.hpp"

namespace warpcomb::turbo {
namespace {

/// Calls visit(place in the frame, place among the coded bits) for each coded bit, in order.
template <class Visit>
void walk_ring(const Transfer transfer, const Visit visit) {
  for (std::size_t e = 0, at = transfer.start; e < transfer.coded_bits; at = 0) {
    const std::size_t run = std::min<std::size_t>(transfer.ring_size - at, transfer.coded_bits - e);
    for (std::size_t i = 0; i < run; ++i)
      visit(transfer.frame + transfer.ring[at + i], transfer.coded + e + i);
    e += run;
  }
}

/// The first value that `is_fault` picks. Whole stretches are ruled out first, as vectors can.
template <class T, class IsFault>
std::size_t find_fault(const T* values, std::size_t size, IsFault is_fault) {
  constexpr std::size_t kStretch = 1024;
  std::size_t at = 0;
  for (; at + kStretch <= size; at += kStretch) {
    std::uint8_t any = 0;
    for (std::size_t i = 0; i < kStretch; ++i) any |= is_fault(values[at + i]) ? 1 : 0;
    if (any != 0) break;
  }
  return static_cast<std::size_t>(std::find_if(values + at, values + size, is_fault) - values);
}

class CpuEngine final : public OnHost<Engine> {
 public:
  explicit CpuEngine(Context::State& context)
      : OnHost(context), scratches_(context.threads.count()) {}

  void finish() override {}

  std::size_t find_nan(const SoftBits& soft) override {
    return with_values(soft, [&](const auto* values) {
      return find_fault(values, soft.size, [](auto value) { return std::isnan(value); });
    });
  }

  std::size_t find_non_bit(const std::uint8_t* bits, std::size_t size) override {
    return find_fault(bits, size, [](std::uint8_t bit) { return bit > 1; });
  }

  std::size_t find_outside(const SoftBits& soft, double low, double high) override {
    return with_values(soft, [&](const auto* values) {
      return find_fault(values, soft.size,
                        [=](double value) { return (value < low) | (value > high); });
    });
  }

  void soften(const std::uint8_t* bits, std::size_t size, std::int8_t* soft) override {
    for (std::size_t i = 0; i < size; ++i) soft[i] = static_cast<std::int8_t>(1 - 2 * bits[i]);
  }

  void copy_extents(const std::uint8_t* from, std::span<const Extent> extents,
                    std::uint8_t* to) override {
    for (const Extent& extent : extents)
      std::copy_n(from + extent.from, extent.size, to + extent.to);
  }

  void write_crcs(const std::uint8_t* from, std::span<const Extent> extents, Crc kind,
                  std::uint8_t* to) override {
    for_each(extents.size(), kLargestBlock, [&](std::size_t i) {
      const std::uint32_t crc = crc_on_host({from + extents[i].from, extents[i].size}, kind);
      for (std::uint32_t bit = 0; bit < kCrcBits; ++bit)
        to[extents[i].to + bit] = crc >> (kCrcBits - 1 - bit) & 1;
    });
  }

  void encode(const std::uint8_t* bits, Qpp qpp, std::size_t count, Order order,
              std::uint8_t* frames) override {
    std::vector<std::uint16_t>& interleaver = interleavers_[qpp.k];
    for (auto i = static_cast<std::uint32_t>(interleaver.size()); i < qpp.k; ++i) {
      interleaver.push_back(static_cast<std::uint16_t>(qpp(i)));
    }
    for_each(count, qpp.k, [&](std::size_t i) {
      encode_block(bits + i * qpp.k, interleaver, order, frames + i * frame_size(qpp.k));
    });
  }

  void select(const std::uint8_t* frames, std::span<const Transfer> transfers,
              std::uint8_t* coded) override {
    for_each_transfer(transfers, [&](const Transfer& transfer) {
      walk_ring(transfer, [=](std::size_t place, std::size_t e) { coded[e] = frames[place]; });
    });
  }

  void combine(const SoftBits& received, std::span<const Transfer> transfers,
               float* frames) override {
    const float sign = received.positive_is_one ? -1 : 1;
    for_each_transfer(transfers, [&](const Transfer& transfer) {
      with_values(received, [&](const auto* values) {
        walk_ring(transfer, [=](std::size_t place, std::size_t e) {
          frames[place] = add_soft(frames[place], sign * static_cast<float>(values[e]));
        });
      });
      std::fill_n(frames + transfer.frame, transfer.filler, INFINITY);
      std::fill_n(frames + transfer.frame + transfer.k + 4, transfer.filler, INFINITY);
    });
  }

  bool decode(const Request& request) override;
  void decode(const Subframe& subframe) override {
    receiver_.decode(subframe, context_.threads, maps_, scratches_);
  }

  void modulate(const std::uint8_t* bits, std::size_t count, std::uint32_t qm,
                Pair* symbols) override {
    for_each_stretch(1, count, [&](std::size_t, Range own) {
      map_symbols(bits + own.begin * qm, own.size(), qm, symbols + own.begin);
    });
  }

  void scramble(const std::uint8_t* bits, std::size_t count, std::size_t length,
                std::uint32_t c_init, std::uint8_t* scrambled) override {
    for_each_stretch(count, length, [&](std::size_t i, Range own) {
      scramble_bits(bits + i * length, own, c_init, scrambled + i * length);
    });
  }

  void make_soft(std::span<const Codeword> codewords) override {
    if (codewords.empty()) return;
    const std::size_t longest = std::ranges::max(codewords, {}, &Codeword::size).size;
    for_each_stretch(codewords.size(), longest, [&](std::size_t i, Range own) {
      if (own.begin < codewords[i].size)
        make_soft_bits(codewords[i], {own.begin, std::min(own.end, codewords[i].size)});
    });
  }

  void draw(const Trial& trial, std::uint8_t* bits) override {
    for_each(trial.count, trial.k,
             [&](std::size_t i) { draw_bits(trial.draws(i), {bits + i * trial.k, trial.k}); });
  }

  void transmit(const Trial& trial, const std::uint8_t* coded, float* soft) override {
    for_each(trial.count, trial.coded_bits, [&](std::size_t i) {
      transmit_frame(trial, i, coded + i * trial.coded_bits, soft + i * trial.coded_bits);
    });
  }

  void compare(const Trial& trial, const std::uint8_t* sent, const std::uint8_t* decided,
               std::uint16_t* errors) override {
    for_each(trial.count, trial.k, [&](std::size_t i) {
      errors[i] = static_cast<std::uint16_t>(
          std::inner_product(sent + i * trial.k, sent + (i + 1) * trial.k, decided + i * trial.k, 0,
                             std::plus{}, std::bit_xor{}));
    });
  }

  void draw(const Flight& flight, std::uint8_t* payloads) override {
    const std::size_t size = flight.payload_bits;
    for_each(flight.count, size, [&](std::uint32_t i) {
      draw_bits(flight.payload_draws(i), {payloads + i * size, size});
    });
  }

  void transmit(const Flight& flight, const std::uint8_t* coded, float* soft) override {
    const std::size_t size = flight.coded_bits;
    for_each(flight.count, size, [&](std::uint32_t i) {
      transmit_block(flight, i, coded + i * size, soft + i * size);
    });
  }

  void compare(const Flight& flight, const std::uint8_t* packed, std::uint8_t* differs) override {
    const std::size_t size = ceil_div(flight.payload_bits, 8U);
    for_each(flight.count, size, [&](std::uint32_t i) {
      differs[i] =
          is_as_drawn(flight.payload_draws(i), flight.payload_bits, packed + i * size) ? 0 : 1;
    });
  }

 private:
  /// The members of a group that one task decodes.
  struct Task {
    const Group* group;
    const LaneMap* map;  // Null for the plain decoders.
    Range members;
  };

  void* reserve(Slot slot, std::size_t bytes) override {
    auto& memory = slots_[static_cast<std::size_t>(slot)];
    if (memory.size() < bytes) memory.resize(bytes);
    return memory.data();
  }

  /// Shares `count` items, each of about `bits` bits, among the threads.
  template <class Each>
  void for_each(std::size_t count, std::size_t bits, const Each& each) {
    const std::size_t step = ceil_div(tuning::kTaskBits, bits);
    const auto run = [&](std::size_t task) {
      for (std::size_t i = task * step; i < std::min(count, (task + 1) * step); ++i) each(i);
    };
    context_.threads.parallel_for(ceil_div(count, step), std::cref(run));
  }

  /// The same for stretches of the modem's rows: each(row, stretch).
  template <class Each>
  void for_each_stretch(std::size_t rows, std::size_t length, const Each& each) {
    constexpr std::size_t kStretch = 64 * kSymbolsAndWords;
    const std::size_t stretches = ceil_div(length, kStretch);
    if (stretches == 0) return;
    for_each(rows * stretches, std::min(length, kStretch), [&](std::size_t i) {
      const std::size_t begin = i % stretches * kStretch;
      each(i / stretches, Range{begin, std::min(length, begin + kStretch)});
    });
  }

  template <class Each>
  void for_each_transfer(std::span<const Transfer> transfers, const Each& each) {
    if (transfers.empty()) return;
    for_each(transfers.size(), transfers[0].k, [&](std::size_t i) { each(transfers[i]); });
  }

  void plan_tasks(const Request& request);
  bool run_task(const Request& request, const Task& task, DecoderScratch& scratch) const;

  std::array<std::vector<std::byte>, static_cast<std::size_t>(Slot::count)> slots_;
  std::map<std::uint32_t, std::vector<std::uint16_t>> interleavers_;
  LaneMaps maps_;
  CpuReceiver receiver_;
  Groups sorted_;
  std::vector<Task> tasks_;
  std::vector<DecoderScratch> scratches_;
};

void CpuEngine::plan_tasks(const Request& request) {
  sorted_.sort(request, {0, request.count}, 0);
  tasks_.clear();
  for (const Group& group : sorted_.groups) {
    const Geometry& geometry = group.geometry;
    const LaneMap* map = maps_.find(geometry, group.count, request.options.method);
    const std::uint64_t frames = map == nullptr ? 1 : map->frames;
    const std::uint64_t step = round_up<std::uint64_t>(kLargestBlock / geometry.k, frames);
    for (std::uint64_t first = 0; first < group.count; first += step) {
      tasks_.push_back({&group, map, {first, std::min(group.count, first + step)}});
    }
  }
}

bool CpuEngine::run_task(const Request& request, const Task& task, DecoderScratch& scratch) const {
  const Place* places = sorted_.places.empty() ? nullptr : sorted_.places.data();
  const std::uint64_t frames = task.map == nullptr ? 1 : task.map->frames;
  for (std::uint64_t first = task.members.begin; first < task.members.end; first += frames) {
    const Range members{first, std::min(task.members.end, first + frames)};
    if (task.map == nullptr
            ? !decode_plainly(request, *task.group, task.group->place(places, first))
            : !decode_tile({request, *task.group, places, *task.map, members}, scratch)) {
      return false;
    }
  }
  return true;
}

bool CpuEngine::decode(const Request& request) {
  plan_tasks(request);
  std::atomic<bool> clean = true;
  const auto run = [&](std::size_t i, unsigned worker) {
    if (clean && !run_task(request, tasks_[i], scratches_[worker])) clean = false;
  };
  context_.threads.parallel_for_with_worker(tasks_.size(), std::cref(run));
  return clean;
}

}  // namespace

Engine& cpu_engine(Context::State& context) { return context.scratch.get<CpuEngine>(context); }

}  // namespace warpcomb::turbo
