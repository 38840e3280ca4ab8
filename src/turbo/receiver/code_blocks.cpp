// Single code blocks, in the formats of radio stacks. The host brings them to frames, which are
// decoded wherever that is quickest.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "turbo/chain/rate_matching.hpp"
#include "turbo/common/bits.hpp"
#include "turbo/common/crc.hpp"
#include "warpcomb/turbo_receiver.hpp"

namespace warpcomb::turbo {
namespace {

std::uint32_t data_bits(const CodeBlock& block) {
  return block.k - (block.crc == Crc::none ? 0 : kCrcBits);
}

void check_block(const CodeBlock& block) {
  check_block_size(block.k);
  if (block.filler >= data_bits(block)) {
    throw Error(fmt::format("a block of K = {} has no room for {} filler bits and its data",
                            block.k, block.filler));
  }
  if (block.format == Format::rate_matched) return check_coded_bits(block.coded_bits);
  if (block.coded_bits != 0 || block.rv != 0 || block.soft_buffer != 0)
    throw Error("coded bits, a redundancy version and a soft buffer are for rate-matched blocks");
}

const Transfers& match(const Call& call, const CodeBlock& block) {
  Transfers& transfers = Transfers::start(call);
  transfers.add({block.k, block.coded_bits, block.rv, block.soft_buffer}, block.filler, 1);
  return transfers;
}

/// Copies the circular buffer w without its NULLs. They lie at the top of their columns, so each
/// column is copied whole, from the last to the first, and covers those of the one before. `to`
/// needs room for one value on either side.
template <class T>
void drop_nulls(const T* w, std::uint32_t k, T* to) {
  const Circular order(k);
  const std::uint32_t rows = order.rows;
  for (std::uint32_t turn = kColumns; turn-- > 0;)
    std::copy_n(w + (kColumns + 2 * turn) * rows, 2 * rows,
                to + order.parity(reverse_column(turn)));
  for (std::uint32_t turn = kColumns; turn-- > 0;)
    std::copy_n(w + turn * rows, rows, to + order.systematic(reverse_column(turn)));
}

void write_circular_buffer(const std::uint8_t* frame, std::uint32_t k, std::span<std::uint8_t> w) {
  const Circular order(k);
  std::ranges::fill(w, 0);
  for (std::uint32_t stream = 0; stream < 3; ++stream) {
    for (std::uint32_t i = 0; i < order.size; ++i) {
      const std::uint32_t cell = order.cell(stream, i);
      const std::uint32_t read = reverse_column(cell % kColumns) * order.rows + cell / kColumns;
      w[stream == 0 ? read : kColumns * order.rows + 2 * read + stream / 2] = *frame++;
    }
  }
}

/// Frames of one Storage, and the receptions that they came from.
template <class T>
class Batch {
 public:
  static constexpr Storage kStorage =
      std::is_same_v<T, float> ? Storage::streams : Storage::circular;

  void clear() {
    size_ = bits_size_ = 0;
    blocks_.clear();
    members_.clear();
  }

  /// write(frame) gives the values, positive meaning 0.
  template <class Write>
  void add(std::size_t index, const CodeBlock& block, T certain_zero, const Write& write) {
    frames_.resize(std::max(frames_.size(), size_ + frame_size(block.k)));
    T* frame = frames_.data() + size_;
    write(frame);
    const Locator locate(block.k, kStorage);
    for (std::uint32_t i = 0; i < block.filler; ++i)
      frame[locate(0, i)] = frame[locate(1, i)] = certain_zero;
    size_ += frame_size(block.k);
    bits_size_ += block.k;
    blocks_.push_back({block.k, block.crc});
    members_.push_back(index);
  }

  void decode(Call& call, std::span<const CodeBlockReception> receptions, std::span<Status> status,
              const DecoderOptions& options, const Schedule& schedule) {
    if (members_.empty()) return;
    const bool wants_soft =
        std::ranges::any_of(members_, [&](std::size_t i) { return !receptions[i].soft.empty(); });
    bits_.resize(bits_size_);
    soft_.resize(wants_soft ? bits_size_ : 0);
    status_.resize(members_.size());
    call.decode(
        {values(), kStorage, blocks_, blocks_.size(), {bits_, status_, soft_}, options, schedule});
    for (std::size_t member = 0, at = 0; member < members_.size(); at += blocks_[member++].k) {
      const CodeBlockReception& own = receptions[members_[member]];
      status[members_[member]] = status_[member];
      pack_bytes(std::span(bits_).subspan(at, own.block.k), own.bytes.data());
      const float sign = own.received.positive_is_one ? -1 : 1;
      for (std::size_t i = 0; i < own.soft.size(); ++i) own.soft[i] = sign * soft_[at + i];
    }
  }

 private:
  [[nodiscard]] SoftBits values() const {
    if constexpr (kStorage == Storage::streams) {
      return Span(frames_.data(), size_);
    } else {
      return circular_frames(frames_.data(), size_, Bytes::kHost);
    }
  }

  std::vector<T> frames_;
  std::size_t size_ = 0;
  std::size_t bits_size_ = 0;
  std::vector<Block> blocks_;
  std::vector<std::size_t> members_;
  std::vector<std::uint8_t> bits_;
  std::vector<float> soft_;
  std::vector<Status> status_;
};

struct Batches {
  void add(const Call& call, std::size_t index, const CodeBlockReception& reception) {
    const CodeBlock& block = reception.block;
    SoftBits soft = reception.received;
    if (block.format == Format::circular) {
      without_nulls.resize(std::max(without_nulls.size(), frame_size(block.k) + 2));
      with_values(soft, [&]<class T>(const T* w) {
        T* to = reinterpret_cast<T*>(without_nulls.data() + 1);
        drop_nulls(w, block.k, to);
        soft.data = to;
      });
      soft.size = frame_size(block.k);
    }
    const Arrangement arrangement = block.format == Format::streams    ? Arrangement::streams
                                    : block.format == Format::triplets ? Arrangement::triplets
                                                                       : Arrangement::as_sent;
    soft = call.admit(soft, arrangement, [&](std::size_t) { return soft.size; });
    call.check_no_nan(soft);
    arrangement == Arrangement::as_sent ? add_as_sent(call, index, block, soft)
                                        : add_frame(index, block, soft);
  }

  void add_as_sent(const Call& call, std::size_t index, const CodeBlock& block,
                   const SoftBits& soft) {
    const auto size = static_cast<std::uint16_t>(frame_size(block.k));
    const Transfer transfer =
        block.format == Format::rate_matched
            ? match(call, block).list()[0]
            : Transfer{nullptr, 0, 0, size, size, 0, static_cast<std::uint16_t>(block.k), 0};
    const Recovery recovery{transfer, soft.data, nullptr, nullptr, soft.type, soft.positive_is_one,
                            false,    block.crc};
    circular.add(index, block, Bfloat16::round(INFINITY),
                 [&](Bfloat16* frame) { recover_on_host(recovery, frame, sums); });
  }

  void add_frame(std::size_t index, const CodeBlock& block, const SoftBits& soft) {
    const float sign = soft.positive_is_one ? -1 : 1;
    const std::size_t length = block.k + 4;
    streams.add(index, block, INFINITY, [&](float* frame) {
      with_values(soft, [&](const auto* values) {
        const auto convert = [sign](auto value) { return sign * static_cast<float>(value); };
        if (block.format == Format::streams) {
          std::transform(values, values + soft.size, frame, convert);
          return;
        }
        for (std::size_t i = 0; i < length; ++i) {
          for (std::size_t stream = 0; stream < 3; ++stream)
            frame[stream * length + i] = convert(values[3 * i + stream]);
        }
      });
    });
  }

  Batch<float> streams;
  Batch<Bfloat16> circular;
  std::vector<double> without_nulls;
  std::vector<float> sums;
};

}  // namespace

std::size_t CodeBlock::coded_size() const {
  check_block(*this);
  if (format == Format::rate_matched) return coded_bits;
  return format == Format::circular ? circular_size(k) : frame_size(k);
}

void encode(Context& context, const CodeBlock& block, std::span<const std::uint8_t> bytes,
            std::span<std::uint8_t> coded) {
  check_block(block);
  const std::uint32_t size = data_bits(block);
  check_size("the packed block", bytes.size(), size / 8);
  check_size("the packed coded bits", coded.size(), packed_size(block.coded_size()));
  Call call(context, {Bytes::kHost});
  Engine& engine = call.engine();
  auto* bits = engine.memory<std::uint8_t>(Slot::blocks, block.k);
  unpack_bytes(bytes.data(), {bits, size});
  std::fill_n(bits, block.filler, 0);
  if (block.crc != Crc::none)
    engine.write_crcs(bits, std::array{Extent{0, size, size}}, block.crc, bits);
  auto* frame = engine.memory<std::uint8_t>(Slot::frames, frame_size(block.k));
  engine.encode(bits, qpp_of(block.k), 1,
                block.format == Format::triplets ? Order::triplets : Order::streams, frame);
  std::span sent(frame, block.coded_size());
  if (block.format == Format::circular || block.format == Format::rate_matched) {
    sent = {engine.memory<std::uint8_t>(Slot::coded, sent.size()), sent.size()};
    block.format == Format::circular ? write_circular_buffer(frame, block.k, sent)
                                     : engine.select(frame, match(call, block).list(), sent.data());
  }
  pack_bytes(sent, coded.data());
  call.finish(bytes.size());
}

void decode(Context& context, std::span<const CodeBlockReception> receptions,
            std::span<Status> status, const DecoderOptions& options) {
  const Schedule schedule(options);
  check_size("the status", status.size(), receptions.size());
  Call call(context, {Bytes::kHost});
  auto& batches = call.context().scratch.get<Batches>();
  batches.streams.clear();
  batches.circular.clear();
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < receptions.size(); ++i) {
    const CodeBlockReception& own = receptions[i];
    check_block(own.block);
    if (own.received.device != Bytes::kHost) throw Error("single code blocks must be on the host");
    check_size("the received soft bits", own.received.size, own.block.coded_size());
    check_size("the packed block", own.bytes.size(), own.block.k / 8);
    if (!own.soft.empty()) check_size("the soft output", own.soft.size(), own.block.k);
    batches.add(call, i, own);
    bytes += own.received.size * value_bytes(own.received);
  }
  batches.streams.decode(call, receptions, status, options, schedule);
  batches.circular.decode(call, receptions, status, options, schedule);
  call.finish(bytes);
}

}  // namespace warpcomb::turbo
