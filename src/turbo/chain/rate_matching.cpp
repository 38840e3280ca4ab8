#include "turbo/chain/rate_matching.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace warpcomb::turbo {
namespace {

constexpr std::uint32_t kMaxLayers = 8;
constexpr std::size_t kMaxRings = 512;  // Standard payloads have no filler, and need 188.

void check_sizes(const RateMatching& matching) {
  check_block_size(matching.k);
  check_coded_bits(matching.coded_bits);
}

}  // namespace

void check_redundancy_version(std::uint32_t rv) {
  if (rv > 3) throw Error(fmt::format("the redundancy version must be from 0 to 3, not {}", rv));
}

Transfers::CircularBuffer::CircularBuffer(std::uint32_t k, std::uint32_t filler)
    : rows(ceil_div(k + 4, kColumns)), before{0} {
  const std::uint32_t padded = rows * kColumns;
  const std::uint32_t dummies = padded - (k + 4);
  const auto collect = [&](std::uint32_t stream, std::uint32_t i) {
    const std::uint32_t read = reverse_column(i / rows) + kColumns * (i % rows);
    const std::uint32_t position = stream == 2 ? (read + 1) % padded : read;
    if (position >= dummies + (stream == 2 ? 0 : filler)) {
      places.push_back(static_cast<std::uint16_t>(stream * (k + 4) + position - dummies));
    }
    before.push_back(static_cast<std::uint16_t>(places.size()));
  };
  for (std::uint32_t i = 0; i < padded; ++i) collect(0, i);
  for (std::uint32_t i = 0; i < 2 * padded; ++i) collect(1 + i % 2, i / 2);
}

Transfers& Transfers::start(const Call& call) {
  auto& transfers = call.context().scratch.get<Transfers>();
  if (transfers.rings_.size() > kMaxRings) transfers.rings_.clear();
  transfers.call_ = &call;
  transfers.list_.clear();
  transfers.frames_size_ = 0;
  transfers.coded_size_ = 0;
  return transfers;
}

const std::uint16_t* Transfers::places_on_device(CircularBuffer& ring) const {
  const int device = call_->engine().device();
  if (device == Bytes::kHost) return ring.places.data();
  if (ring.on_gpu.bytes.device != device) {
    const Bytes bytes{reinterpret_cast<const std::uint8_t*>(ring.places.data()),
                      ring.places.size() * sizeof ring.places[0]};
    ring.on_gpu = copy_to_gpu(call_->context().gpu(device), call_->context().threads, bytes);
  }
  return reinterpret_cast<const std::uint16_t*>(ring.on_gpu.bytes.data);
}

void Transfers::add(const RateMatching& matching, std::uint32_t filler, std::size_t count) {
  check_redundancy_version(matching.rv);
  CircularBuffer& ring = rings_.try_emplace({matching.k, filler}, matching.k, filler).first->second;
  const std::uint32_t whole = 3 * kColumns * ring.rows;
  const std::uint32_t usable =
      matching.soft_buffer == 0 ? whole : std::min(whole, matching.soft_buffer);
  const std::uint16_t size = ring.before[usable];
  if (size == 0) {
    throw Error(fmt::format("a soft buffer of {} for a block of K = {} holds none of its bits",
                            usable, matching.k));
  }
  const std::uint32_t k0 = ring.rows * (2 * ceil_div(usable, 8 * ring.rows) * matching.rv + 2);
  const auto start = static_cast<std::uint16_t>(ring.before[k0 % usable] % size);
  const std::uint16_t* places = places_on_device(ring);
  for (std::size_t i = 0; i < count; ++i) {
    list_.push_back({places, frames_size_, coded_size_, matching.coded_bits, size, start,
                     static_cast<std::uint16_t>(matching.k), static_cast<std::uint16_t>(filler)});
    frames_size_ += frame_size(matching.k);
    coded_size_ += matching.coded_bits;
  }
}

void check_transmission(const Transmission& t) {
  const Segmentation cut(t.block.payload_bits);
  check_qm(t.qm);
  if (t.layers == 0 || t.layers > kMaxLayers) {
    throw Error(fmt::format("the layers must be from 1 to {}, not {}", kMaxLayers, t.layers));
  }
  const std::uint32_t unit = t.qm * t.layers;
  check_coded_bits(t.coded_bits);
  if (t.coded_bits % unit != 0) {
    throw Error(
        fmt::format("there are G = {} coded bits, but expected a multiple of Qm * layers = {}",
                    t.coded_bits, unit));
  }
  if (t.block.soft_buffer != 0 && t.block.soft_buffer < cut.blocks) {
    throw Error(fmt::format("a soft buffer of {} is too small for {} code blocks",
                            t.block.soft_buffer, cut.blocks));
  }
  check_redundancy_version(t.rv);
}

void Transfers::add(const Transmission& t) {
  check_transmission(t);
  const Segmentation cut(t.block.payload_bits);
  const std::uint32_t unit = t.qm * t.layers;
  const std::uint32_t symbols = t.coded_bits / unit;
  for (std::uint32_t block = 0; block < cut.blocks; ++block) {
    const std::uint32_t extra = block >= cut.blocks - symbols % cut.blocks ? 1 : 0;
    add({cut.k(block), unit * (symbols / cut.blocks + extra), t.rv,
         t.block.soft_buffer / cut.blocks},
        block == 0 ? cut.filler : 0, 1);
  }
}

void combine_checked(const Call& call, const SoftBits& received, const Transfers& transfers,
                     Span<float> frames, const Call::Lengths& length) {
  check_size("the received soft bits", received.size, transfers.coded_size());
  check_size("the buffer", frames.size, transfers.frames_size());
  const SoftBits soft = call.admit(received, Arrangement::as_sent, length);
  call.check_no_nan(soft);
  call.engine().combine(soft, transfers.list(), frames.data);
}

void check_coded_bits(std::uint64_t count) {
  if (count == 0) throw Error("a transmission must have at least 1 coded bit, not 0");
  if (count > kMostCodedBits)
    throw Error(fmt::format("a transmission may have at most {} coded bits", kMostCodedBits));
}

void rate_match(Context& context, Span<const std::uint8_t> frames, const RateMatching& matching,
                Span<std::uint8_t> coded) {
  check_sizes(matching);
  Call call(context, {frames.device, coded.device});
  Transfers& transfers = Transfers::start(call);
  transfers.add(matching, 0,
                count_units("the encoded bits", frames.size, "frames", frame_size(matching.k)));
  check_size("the coded bits", coded.size, transfers.coded_size());
  call.check_bits(frames);
  call.engine().select(frames.data, transfers.list(), coded.data);
  call.finish(frames.size);
}

void combine(Context& context, const SoftBits& received, const RateMatching& matching,
             Span<float> frames) {
  check_sizes(matching);
  Call call(context, {received.device, frames.device});
  const std::size_t count =
      count_units("the received soft bits", received.size, "blocks", matching.coded_bits);
  check_size("the buffer", frames.size, count * frame_size(matching.k));
  Transfers& transfers = Transfers::start(call);
  transfers.add(matching, 0, count);
  combine_checked(call, received, transfers, frames,
                  [&](std::size_t) { return matching.coded_bits; });
  call.finish(received.size * value_bytes(received));
}

}  // namespace warpcomb::turbo
