// The public functions on code blocks.
#include <array>

#include "core/messages.hpp"
#include "turbo/common/crc.hpp"
#include "turbo/turbo.hpp"

namespace warpcomb::turbo {
namespace {

void decode_blocks(Context& context, Request request, std::size_t bits) {
  const Decoded& out = request.out;
  Call call(context, {request.soft.device, out.bits.device,
                      out.soft.size == 0 ? out.bits.device : out.soft.device});
  check_size("the decoded bits", out.bits.size, bits);
  if (out.soft.size != 0) check_size("the soft output", out.soft.size, bits);
  if (!out.status.empty() || out.keep_passed)
    check_size("the status", out.status.size(), request.count);
  request.soft =
      call.admit(request.soft,
                 request.storage == Storage::streams ? Arrangement::streams : Arrangement::triplets,
                 [&](std::size_t i) { return frame_size(request.block(i).k); });
  call.decode(request);
  call.finish(request.soft.size * value_bytes(request.soft));
}

}  // namespace

Crc parse_crc(std::string_view name) {
  return parse_choice<Crc>("CRC", name,
                           {{"none", Crc::none}, {"24a", Crc::crc24a}, {"24b", Crc::crc24b}});
}

Method parse_method(std::string_view name) {
  return parse_choice<Method>("method", name,
                              {{"auto", Method::automatic},
                               {"scalar", Method::scalar},
                               {"reference", Method::reference},
                               {"log-map", Method::log_map}});
}

std::uint32_t crc(Context& context, Span<const std::uint8_t> bits, Crc kind) {
  if (kind == Crc::none) throw Error("the CRC to compute must be 24a or 24b");
  Call call(context, {bits.device});
  call.check_bits(bits);
  Engine& engine = call.engine();
  auto* written = engine.memory<std::uint8_t>(Slot::checks, kCrcBits);
  engine.write_crcs(bits.data, std::array{Extent{0, bits.size, 0}}, kind, written);
  std::array<std::byte, kCrcBits> fetched{};
  engine.receive(written, sizeof fetched, fetched.data());
  call.finish(bits.size);
  std::uint32_t remainder = 0;
  for (const std::byte bit : fetched) remainder = remainder << 1 | static_cast<std::uint32_t>(bit);
  return remainder;
}

void encode(Context& context, Span<const std::uint8_t> bits, std::uint32_t k,
            Span<std::uint8_t> frames, Order order) {
  const Qpp qpp = qpp_of(k);
  const std::size_t count = count_units("the bits", bits.size, "blocks", k);
  check_size("the frames", frames.size, count * frame_size(k));
  Call call(context, {bits.device, frames.device});
  call.check_bits(bits);
  call.engine().encode(bits.data, qpp, count, order, frames.data);
  call.finish(bits.size);
}

void decode(Context& context, const SoftBits& frames, Block block, const Decoded& out,
            const DecoderOptions& options, Order order) {
  const Geometry geometry(block.k, options);
  const std::size_t count =
      count_units("the soft bits", frames.size, "frames", frame_size(block.k));
  decode_blocks(context,
                {frames, storage_of(order), {&block, 1}, count, out, options, Schedule(options)},
                count * geometry.k);
}

void decode(Context& context, const SoftBits& frames, std::span<const Block> blocks,
            const Decoded& out, const DecoderOptions& options, Order order) {
  std::size_t bits = 0;
  for (std::uint32_t checked = 0; const Block& block : blocks) {
    if (bits == 0 || block.k != checked) checked = Geometry(block.k, options).k;
    bits += block.k;
  }
  check_size("the soft bits", frames.size, 3 * bits + blocks.size() * frame_size(0));
  decode_blocks(context,
                {frames, storage_of(order), blocks, blocks.size(), out, options, Schedule(options)},
                bits);
}

}  // namespace warpcomb::turbo
