#include "turbo/chain/transport.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "turbo/common/crc.hpp"

namespace warpcomb::turbo {

Segmentation::Segmentation(std::uint32_t payload_bits) {
  constexpr std::uint32_t kMaxPayloadBits = 1 << 24;
  if (payload_bits == 0 || payload_bits > kMaxPayloadBits) {
    throw Error(fmt::format("a payload must have from 1 to {} bits, not {}", kMaxPayloadBits,
                            payload_bits));
  }
  std::uint32_t total = payload_bits + kCrcBits;
  if (total > kLargestBlock) {
    blocks = ceil_div(total, kLargestBlock - kCrcBits);
    total += blocks * kCrcBits;
  }
  const auto size = block_sizes().begin() + sizes_below(ceil_div(total, blocks));
  long_k = *size;
  if (blocks > 1) {
    short_k = size[-1];
    short_blocks = (blocks * long_k - total) / (long_k - short_k);
  }
  filler = short_blocks * short_k + (blocks - short_blocks) * long_k - total;
}

std::size_t Segmentation::frames_size() const {
  return short_blocks * frame_size(short_k) + (blocks - short_blocks) * frame_size(long_k);
}

template <class Size>
std::size_t TransportEncoder::start(std::size_t index, std::uint32_t block,
                                    const Size& size) const {
  const std::size_t shorts = cut_.short_blocks;
  if (block < shorts) return (index * shorts + block) * size(cut_.short_k);
  return count_ * shorts * size(cut_.short_k) +
         (index * (cut_.blocks - shorts) + block - shorts) * size(cut_.long_k);
}

/// Returns the code blocks, each complete with its filler and CRC.
const std::uint8_t* TransportEncoder::segment(Engine& engine, const std::uint8_t* payloads,
                                              std::uint32_t payload_bits) {
  const std::size_t message_size = payload_bits + kCrcBits;
  auto* messages = engine.memory<std::uint8_t>(Slot::message, count_ * message_size);
  extents_.clear();
  for (std::size_t i = 0; i < count_; ++i)
    extents_.push_back({i * payload_bits, payload_bits, i * message_size});
  engine.copy_extents(payloads, extents_, messages);
  for (Extent& extent : extents_) extent.to += extent.size;
  engine.write_crcs(payloads, extents_, Crc::crc24a, messages);

  const std::size_t bits = start(count_, cut_.short_blocks, std::identity{});
  auto* blocks = engine.memory<std::uint8_t>(Slot::blocks, bits);
  if (cut_.filler != 0) engine.fill(blocks, bits, 0);
  extents_.clear();
  for (std::size_t i = 0, from = 0; i < count_; ++i) {
    for (std::uint32_t block = 0; block < cut_.blocks; ++block) {
      const std::uint32_t filler = block == 0 ? cut_.filler : 0;
      const std::uint32_t size = cut_.k(block) - filler - (cut_.blocks > 1 ? kCrcBits : 0);
      extents_.push_back({from, size, start(i, block, std::identity{}) + filler});
      from += size;
    }
  }
  engine.copy_extents(messages, extents_, blocks);
  if (cut_.blocks == 1) return blocks;
  for (Extent& extent : extents_) extent.to += extent.size;
  engine.write_crcs(messages, extents_, Crc::crc24b, blocks);
  return blocks;
}

TransportEncoder& TransportEncoder::encode(const Call& call, const std::uint8_t* payloads,
                                           std::size_t count, std::uint32_t payload_bits) {
  auto& encoder = call.context().scratch.get<TransportEncoder>();
  const Segmentation cut = encoder.cut_ = Segmentation(payload_bits);
  encoder.count_ = count;
  Engine& engine = call.engine();
  const std::uint8_t* blocks = encoder.segment(engine, payloads, payload_bits);
  auto* frames = engine.memory<std::uint8_t>(Slot::frames, count * cut.frames_size());
  const std::size_t shorts = count * cut.short_blocks;
  if (shorts != 0) engine.encode(blocks, qpp_of(cut.short_k), shorts, Order::streams, frames);
  engine.encode(blocks + shorts * cut.short_k, qpp_of(cut.long_k), count * cut.blocks - shorts,
                Order::streams, frames + shorts * frame_size(cut.short_k));
  encoder.frames_ = frames;
  return encoder;
}

void TransportEncoder::select(Engine& engine, const Transfers& one,
                              std::span<const std::uint32_t> chosen, std::uint8_t* coded) {
  transfers_.clear();
  for (std::size_t i = 0; i < (chosen.empty() ? count_ : chosen.size()); ++i) {
    for (std::uint32_t block = 0; block < cut_.blocks; ++block) {
      Transfer& transfer = transfers_.emplace_back(one.list()[block]);
      transfer.frame = start(chosen.empty() ? i : chosen[i], block, frame_size);
      transfer.coded += i * one.coded_size();
    }
  }
  engine.select(frames_, transfers_, coded);
}

void encode(Context& context, Span<const std::uint8_t> payloads, const Transmission& transmission,
            Span<std::uint8_t> coded) {
  Call call(context, {payloads.device, coded.device});
  Transfers& transfers = Transfers::start(call);
  transfers.add(transmission);
  const std::uint32_t payload_bits = transmission.block.payload_bits;
  const std::size_t count = std::max<std::size_t>(payloads.size / payload_bits, 1);
  check_size("the payload", payloads.size, count * payload_bits);
  check_size("the coded bits", coded.size, count * transmission.coded_bits);
  call.check_bits(payloads);
  // In batches, whose working arrays stay in the CPU's caches or in the GPU's kept memory.
  const std::size_t values = call.batch_values();
  const std::size_t batch = ceil_div(values, Segmentation(payload_bits).frames_size());
  for (std::size_t first = 0; first < count; first += batch) {
    TransportEncoder::encode(call, payloads.data + first * payload_bits,
                             std::min(batch, count - first), payload_bits)
        .select(call.engine(), transfers, {}, coded.data + first * transmission.coded_bits);
  }
  call.finish(payloads.size);
}

}  // namespace warpcomb::turbo
