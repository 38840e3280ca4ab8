// Transport blocks in HARQ buffers of floats, which the caller owns and can read.
#include <algorithm>

#include "turbo/chain/rate_matching.hpp"
#include "turbo/common/crc.hpp"

namespace warpcomb::turbo {
namespace {

// After its frames, a HARQ buffer records the code blocks that have passed: a Tag for each, and
// then all their bits, one to a byte. The soft bits stay as they are, so nothing is lost if the
// transport block's own CRC then fails.

/// A block's tag, in the bits of a float. Zeros, and any sum or multiple of tags, mean "not
/// passed".
class Tag {
 public:
  Tag() = default;

  /// The reference judges the other methods, so it neither sees their passes nor lends them its
  /// own.
  [[nodiscard]] bool has_passed(Method method) const {
    return is_valid() && (word_ & flag(method)) != 0;
  }
  [[nodiscard]] Status status() const { return {static_cast<std::uint8_t>(word_), true}; }

  void pass(Method method, Status status) {
    word_ = kMark | (is_valid() ? word_ & kFlags : 0) | flag(method) | status.iterations;
  }

 private:
  static constexpr std::uint32_t kMark = 0x2F5AC400;  // About 2e-10.
  static constexpr std::uint32_t kFlags = 0x300;

  static std::uint32_t flag(Method method) { return method == Method::reference ? 0x200 : 0x100; }
  [[nodiscard]] bool is_valid() const { return word_ >> 10 == kMark >> 10; }

  std::uint32_t word_ = 0;
};

/// In floats. A multiple of four keeps the next buffer's frames aligned for a GPU's widest loads.
std::size_t record_size(std::size_t blocks, std::size_t bits) {
  return round_up<std::size_t>(blocks + bits / sizeof(float), 4);
}

/// The code blocks of transport blocks laid end to end. A message is a payload and its CRC.
struct Layout {
  static Layout& start(const Call& call) {
    auto& layout = call.context().scratch.get<Layout>();
    layout.blocks.clear();
    layout.starts.clear();
    for (auto* list : {&layout.contents, &layout.messages, &layout.payloads, &layout.tag_places,
                       &layout.recorded})
      list->clear();
    layout.bits_size = layout.buffers_size = layout.messages_size = layout.payloads_size = 0;
    return layout;
  }

  void add(std::uint32_t payload_bits) {
    const Segmentation cut(payload_bits);
    messages.push_back({messages_size, payload_bits + kCrcBits, messages.size() * kCrcBits});
    payloads.push_back({messages_size, payload_bits, payloads_size});
    payloads_size += payload_bits;
    const std::uint64_t record = (buffers_size + cut.frames_size()) * sizeof(float);
    tag_places.push_back({record, cut.blocks * sizeof(Tag), blocks.size() * sizeof(Tag)});
    std::uint64_t recorded_at = record + cut.blocks * sizeof(Tag);
    for (std::uint64_t block = 0, start = buffers_size; block < cut.blocks; ++block) {
      const std::uint32_t k = cut.k(block);
      const std::uint32_t filler = block == 0 ? cut.filler : 0;
      const std::uint32_t size = k - filler - (cut.blocks > 1 ? kCrcBits : 0);
      blocks.push_back({k, cut.blocks > 1 ? Crc::crc24b : Crc::crc24a});
      starts.push_back(start);
      contents.push_back({bits_size + filler, size, messages_size});
      recorded.push_back({recorded_at, k, bits_size});
      start += frame_size(k);
      recorded_at += k;
      bits_size += k;
      messages_size += size;
    }
    buffers_size += cut.buffer_size();
  }

  std::vector<Block> blocks;
  std::vector<std::uint64_t> starts;  // Of their frames, in the HARQ buffers.
  std::vector<Extent> contents;       // From the blocks to the messages.
  std::vector<Extent> messages;       // From the messages to their remainders.
  std::vector<Extent> payloads;       // From the messages to the payloads.
  std::vector<Extent> tag_places;     // From the buffers' bytes to `tags`.
  std::vector<Extent> recorded;       // From the buffers' bytes to the blocks.
  std::size_t bits_size = 0;
  std::size_t buffers_size = 0;
  std::size_t messages_size = 0;
  std::size_t payloads_size = 0;

  std::vector<Tag> tags;
  std::vector<Extent> spare;
  std::vector<Status> status;
  std::vector<std::byte> remainders;
};

Extent reversed(Extent extent) { return {extent.to, extent.size, extent.from}; }

/// Joins the decoded blocks into payloads, and leaves the messages' remainders in `layout`.
void join(Engine& engine, Layout& layout, const std::uint8_t* blocks, std::uint8_t* payloads) {
  auto* messages = engine.memory<std::uint8_t>(Slot::message, layout.messages_size);
  layout.remainders.resize(layout.messages.size() * kCrcBits);
  auto* remainders = engine.memory<std::uint8_t>(Slot::checks, layout.remainders.size());
  engine.copy_extents(blocks, layout.contents, messages);
  engine.write_crcs(messages, layout.messages, Crc::crc24a, remainders);
  engine.copy_extents(messages, layout.payloads, payloads);
  engine.receive(remainders, layout.remainders.size(), layout.remainders.data());
}

/// Gives the code blocks that have passed before their `bits` and `status`, and fails the others.
void recall(Engine& engine, Layout& layout, const std::uint8_t* buffers, Method method,
            std::uint8_t* bits, std::span<Status> status) {
  layout.tags.resize(layout.blocks.size());
  auto* tags = engine.memory<std::uint8_t>(Slot::checks, layout.tags.size() * sizeof(Tag));
  engine.copy_extents(buffers, layout.tag_places, tags);
  engine.receive(tags, std::span(layout.tags).size_bytes(), layout.tags.data());
  layout.spare.clear();
  for (std::size_t i = 0; i < status.size(); ++i) {
    status[i] = layout.tags[i].has_passed(method) ? layout.tags[i].status() : Status{};
    if (status[i].passed) layout.spare.push_back(layout.recorded[i]);
  }
  engine.copy_extents(buffers, layout.spare, bits);
}

/// Records the code blocks that have just passed. If all of a transport block's have and it has
/// not, one of them is wrong, and its record is cleared.
void record(Engine& engine, Layout& layout, std::uint8_t* buffers, Method method,
            const std::uint8_t* bits, std::span<const Status> code_blocks,
            std::span<const Status> transport_blocks) {
  layout.spare.clear();
  for (std::size_t i = 0, block = 0; i < transport_blocks.size(); ++i) {
    const auto own = code_blocks.subspan(block, layout.tag_places[i].size / sizeof(Tag));
    const bool is_false = !transport_blocks[i].passed && std::ranges::all_of(own, &Status::passed);
    for (const Status status : own) {
      if (Tag& tag = layout.tags[block]; is_false) {
        tag = {};
      } else if (status.passed && !tag.has_passed(method)) {
        tag.pass(method, status);
        layout.spare.push_back(reversed(layout.recorded[block]));
      }
      ++block;
    }
    layout.tag_places[i] = reversed(layout.tag_places[i]);
  }
  engine.copy_extents(bits, layout.spare, buffers);
  auto* tags = engine.memory<std::uint8_t>(Slot::checks, layout.tags.size() * sizeof(Tag));
  engine.send(layout.tags.data(), std::span(layout.tags).size_bytes(), tags);
  engine.copy_extents(tags, layout.tag_places, buffers);
}

}  // namespace

std::size_t Segmentation::buffer_size() const {
  return frames_size() +
         record_size(blocks, short_blocks * short_k + (blocks - short_blocks) * long_k);
}

void combine(Context& context, const SoftBits& received,
             std::span<const Transmission> transmissions, Span<float> buffers) {
  Call call(context, {received.device, buffers.device});
  Transfers& transfers = Transfers::start(call);
  for (const Transmission& transmission : transmissions) {
    transfers.add(transmission);
    const Segmentation cut(transmission.block.payload_bits);
    transfers.skip(cut.buffer_size() - cut.frames_size());
  }
  combine_checked(call, received, transfers, buffers,
                  [&](std::size_t i) { return transmissions[i].coded_bits; });
  call.finish(received.size * value_bytes(received));
}

void decode(Context& context, const HarqBuffers& harq, std::span<const TransportBlock> blocks,
            Span<std::uint8_t> payloads, std::span<Status> status, const DecoderOptions& options,
            std::span<Status> code_blocks) {
  const Span<const float> buffers = harq.values;
  Call call(context, {buffers.device, payloads.device});
  Layout& layout = Layout::start(call);
  for (const TransportBlock& block : blocks) layout.add(block.payload_bits);
  check_size("the buffer", buffers.size, layout.buffers_size);
  check_size("the payload", payloads.size, layout.payloads_size);
  check_size("the status", status.size(), blocks.size());
  if (code_blocks.empty()) {
    layout.status.resize(layout.blocks.size());
    code_blocks = layout.status;
  }
  check_size("the status of the code blocks", code_blocks.size(), layout.blocks.size());

  Engine& engine = call.engine();
  const Schedule schedule(options);
  if (blocks.empty()) return call.finish(0);
  const Span<std::uint8_t> bits(engine.memory<std::uint8_t>(Slot::blocks, layout.bits_size),
                                layout.bits_size, engine.device());
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(buffers.data);
  recall(engine, layout, bytes, options.method, bits.data, code_blocks);
  call.decode({buffers, Storage::streams, layout.blocks, layout.blocks.size(),
               Decoded{bits, code_blocks, {}, true}, options, schedule, layout.starts});
  join(engine, layout, bits.data, payloads.data);
  for (std::size_t i = 0, first = 0; i < blocks.size(); ++i) {
    const auto remainder = std::span(layout.remainders).subspan(i * kCrcBits, kCrcBits);
    const auto own = code_blocks.subspan(first, layout.tag_places[i].size / sizeof(Tag));
    status[i] = {
        std::ranges::max(own, {}, &Status::iterations).iterations,
        std::ranges::all_of(own, &Status::passed) && std::ranges::max(remainder) == std::byte{0}};
    first += own.size();
  }
  if (harq.is_writable) {
    record(engine, layout, const_cast<std::uint8_t*>(bytes), options.method, bits.data, code_blocks,
           status);
  }
  call.finish(buffers.size * sizeof(float));
}

}  // namespace warpcomb::turbo
