// LTE turbo coding (3GPP TS 36.212, 5.1.1 to 5.1.5), both ways.
//
// A bit is one byte, 0 or 1. A positive soft bit means 0. The frame of a block of K bits is the
// streams d0, d1 and d2, each K + 4 long. All arrays of one call are in the same memory: the
// host's, or one GPU's. Apart from Method::reference, results are the same on every device.
//
// turbo_modem.hpp has QAM and scrambling, turbo_receiver.hpp HARQ processes and packed bits, and
// turbo_link.hpp the simulation of a whole link.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "warpcomb/context.hpp"
#include "warpcomb/span.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::turbo {

/// @return The 188 legal values of K, ascending.
[[nodiscard]] std::span<const std::uint32_t> block_sizes();

/// Checks the size of a code block.
/// @param k K, in bits.
/// @throws Error Unless it is one of block_sizes(). The message names its legal neighbours.
void check_block_size(std::uint64_t k);

/// Gives the size of a block's frame.
/// @param k The block's bits. It is not checked.
/// @return The number of values, 3 K + 12.
[[nodiscard]] constexpr std::size_t frame_size(std::uint32_t k) { return 3 * std::size_t{k} + 12; }

/// The order of a frame's values.
enum class Order {
  streams,   ///< All of d0, then d1, then d2.
  triplets,  ///< d0[0], d1[0], d2[0], d0[1], and so on.
};

/// Log-likelihood ratios of any scale. Infinities are certain bits, and NaN is an error. So are
/// values of one sign that look like bits, digits or probabilities.
struct SoftBits {
  /// The type of the values.
  enum class Type { int8, int16, float32, float64, hard };

  /// Borrows hard decisions.
  /// @param bits Bytes that are 0 or 1, which stand for the soft bits 1 and -1.
  /// @return The same array, as Type::hard.
  [[nodiscard]] static SoftBits hard(Span<const std::uint8_t> bits) {
    return {bits.data, bits.size, Type::hard, bits.device};
  }

  /// Borrows an array by its address.
  /// @param first The first value.
  /// @param count The number of values.
  /// @param element Their type.
  /// @param memory Bytes::kHost, or the CUDA ordinal of the GPU that holds them.
  SoftBits(const void* first, std::size_t count, Type element, int memory = Bytes::kHost)
      : data(first), size(count), type(element), device(memory) {}

  /// Borrows a Span.
  /// @param values Of std::int8_t, std::int16_t, float or double.
  template <class T>
  SoftBits(Span<T> values)
      : SoftBits(values.data, values.size, type_of(values.data), values.device) {}

  /// Borrows a vector, an array or a std::span.
  /// @param values Of std::int8_t, std::int16_t, float or double, in host memory.
  template <std::ranges::contiguous_range Range>
  SoftBits(const Range& values)
      : SoftBits(std::ranges::data(values), std::ranges::size(values),
                 type_of(std::ranges::data(values))) {}

  /// Takes some of the values. The range is not checked.
  /// @param first The index of the first.
  /// @param count How many.
  /// @return A view of them, with the same settings.
  [[nodiscard]] SoftBits part(std::size_t first, std::size_t count) const;

  const void* data;
  std::size_t size;
  Type type;
  int device;
  bool positive_is_one = false;  ///< The opposite sign.
  bool surely_soft = false;      ///< Take them as soft bits, whatever they look like.

 private:
  static Type type_of(const std::int8_t*) { return Type::int8; }
  static Type type_of(const std::int16_t*) { return Type::int16; }
  static Type type_of(const float*) { return Type::float32; }
  static Type type_of(const double*) { return Type::float64; }
};

// Code blocks ------------------------------------------------------------------------------------

/// The CRC that ends a block.
enum class Crc : std::uint8_t { none, crc24a, crc24b };

/// Reads a CRC's name.
/// @param name "none", "24a" or "24b".
/// @return The CRC.
/// @throws Error If the name is none of these.
[[nodiscard]] Crc parse_crc(std::string_view name);

/// Computes a CRC.
/// @param context The threads and the device to compute with.
/// @param bits The message, of any length.
/// @param kind Crc::crc24a or Crc::crc24b.
/// @return The remainder of 24 bits to append to `bits`, highest bit first.
/// @throws Error For Crc::none, or if a byte is not 0 or 1.
[[nodiscard]] std::uint32_t crc(Context& context, Span<const std::uint8_t> bits, Crc kind);

/// Encodes any number of blocks, laid end to end, into as many frames.
/// @param context The threads and the device to compute with.
/// @param bits A multiple of `k`.
/// @param k The bits in a block: one of block_sizes().
/// @param[out] frames frame_size(k) bits for each block.
/// @param order That of a frame's values.
/// @throws Error If `k` is not legal, an array has another size, or a byte is not 0 or 1.
void encode(Context& context, Span<const std::uint8_t> bits, std::uint32_t k,
            Span<std::uint8_t> frames, Order order = Order::streams);

/// What a decoder must know of a code block.
struct Block {
  std::uint32_t k = 0;
  Crc crc = Crc::none;  ///< What its last 24 bits are.
};

/// Which decoder runs.
enum class Method {
  automatic,
  scalar,     ///< The same integer arithmetic and the same bits, written plainly. On the CPU.
  reference,  ///< Whole blocks in float64, with no sub-blocks. On the CPU.
  /// As automatic, and then Log-MAP, whole and in floats, for each block that has not passed a CRC.
  /// That needs true log-likelihood ratios: see DecoderOptions::llr_unit.
  log_map,
};

/// Reads a method's name.
/// @param name "auto", "scalar", "reference" or "log-map".
/// @return The method.
/// @throws Error If the name is none of these.
[[nodiscard]] Method parse_method(std::string_view name);

/// The decoder's settings. A call that decodes throws Error if one is out of range.
struct DecoderOptions {
  std::uint32_t iterations = 6;  ///< From 1 to 64. One iteration runs both constituent decoders.
  bool early_stop = true;        ///< Stop a block that has a CRC as soon as it passes.
  /// A divisor of K, at most 256 and K / 16. The default, 0, gives sub-blocks of up to 128 bits;
  /// for HARQ processes and links, shorter ones for short blocks.
  std::uint32_t sub_blocks = 0;
  /// Steps run on either side of a sub-block, rounded up to a multiple of 16 and ending at the far
  /// side of its neighbour. By default few, or many for a heavily punctured one.
  std::optional<std::uint32_t> warm_up{};
  /// From 1/32 to 1; integer methods round it to 32nds. By default it rises with the iterations,
  /// and is 0.75 for the reference and 1 for Log-MAP.
  std::optional<double> extrinsic_scale{};
  Method method = Method::automatic;
  /// Decode a block again, whole and in floats, if bytes or sub-blocks may be why it failed.
  bool second_try = true;
  /// For Log-MAP: the soft bit that stands for a log-likelihood ratio of 1.
  double llr_unit = 1;
};

/// How the decoding of a block ended.
struct Status {
  std::uint8_t iterations = 0;  ///< Of the try that gave the bits.
  /// The block has a CRC, and it holds. A block of which nothing was received does not pass.
  bool passed = false;

  bool operator==(const Status&) const = default;
};

/// Where a decoder writes. `status` and `soft` may be empty.
struct Decoded {
  Span<std::uint8_t> bits;     ///< All K bits of each block.
  std::span<Status> status{};  ///< One for each block, always in host memory.
  Span<float> soft{};          ///< Each bit's a-posteriori value, in the input's sign and units.
  /// These hold the results of an earlier transmission. Blocks that passed then stay as they are.
  bool keep_passed = false;
};

/// Decodes frames of one size, laid end to end, by Max-Log-MAP. A context that has seen a batch
/// allocates nothing for another like it.
/// @param context The threads and the device to compute with.
/// @param frames frame_size(block.k) soft bits for each block.
/// @param block The size and the CRC of all the blocks.
/// @param[in,out] out Where the results go. It is read only under Decoded::keep_passed, which needs
///   a status.
/// @param options The decoder's settings.
/// @param order That of a frame's values.
/// @throws Error If K is not legal, an array has another size, or the soft bits are not as SoftBits
///   requires. A CRC that fails is no error.
void decode(Context& context, const SoftBits& frames, Block block, const Decoded& out,
            const DecoderOptions& options = {}, Order order = Order::streams);

/// Decodes frames of mixed sizes, laid end to end, by Max-Log-MAP.
/// @param context The threads and the device to compute with.
/// @param frames frame_size(k) soft bits for each block in turn.
/// @param blocks The size and the CRC of each.
/// @param[in,out] out Where the results go. It is read only under Decoded::keep_passed, which needs
///   a status.
/// @param options The decoder's settings.
/// @param order That of a frame's values.
/// @throws Error If a K is not legal, an array has another size, or the soft bits are not as
///   SoftBits requires. A CRC that fails is no error.
void decode(Context& context, const SoftBits& frames, std::span<const Block> blocks,
            const Decoded& out, const DecoderOptions& options = {}, Order order = Order::streams);

// Rate matching ----------------------------------------------------------------------------------

/// In one transmission.
inline constexpr std::uint32_t kMostCodedBits = 1 << 27;

/// Checks the size of a transmission.
/// @param count E or G, in bits.
/// @throws Error Unless it is from 1 to kMostCodedBits.
void check_coded_bits(std::uint64_t count);

/// Which bits of a frame are sent.
struct RateMatching {
  std::uint32_t k = 0;
  std::uint32_t coded_bits = 0;   ///< E, for each block.
  std::uint32_t rv = 0;           ///< The redundancy version, 0 to 3.
  std::uint32_t soft_buffer = 0;  ///< Ncb; 0 is the whole circular buffer.
};

/// Selects the bits of each frame that are sent.
/// @param context The threads and the device to compute with.
/// @param frames Any number of frames, end to end, in Order::streams.
/// @param matching The same for all of them.
/// @param[out] coded E bits for each frame.
/// @throws Error If K, E or the redundancy version is not legal, the soft buffer holds none of a
///   block's bits, an array has another size, or a byte is not 0 or 1.
void rate_match(Context& context, Span<const std::uint8_t> frames, const RateMatching& matching,
                Span<std::uint8_t> coded);

/// Undoes rate matching, by adding received soft bits, as they are, to frames. Opposite infinities
/// cancel.
/// @param context The threads and the device to compute with.
/// @param received E soft bits for each block.
/// @param matching The same for all the blocks.
/// @param[in,out] frames frame_size(k) values for each block, in Order::streams, which start as
///   zeros. After an error they are unchanged.
/// @throws Error If rate_match() would refuse `matching`, an array has another size, or the soft
///   bits are not as SoftBits requires.
void combine(Context& context, const SoftBits& received, const RateMatching& matching,
             Span<float> frames);

// Transport blocks -------------------------------------------------------------------------------

/// What stays the same over the transmissions of a transport block.
struct TransportBlock {
  std::uint32_t payload_bits = 0;  ///< A, from 1 to 2^24.
  std::uint32_t soft_buffer = 0;   ///< NIR; 0 is unlimited.

  bool operator==(const TransportBlock&) const = default;
};

/// How a transport block is sent once.
struct Transmission {
  TransportBlock block;
  std::uint32_t coded_bits = 0;  ///< G, a multiple of qm * layers.
  std::uint32_t qm = 2;          ///< Bits in a symbol: 1, 2, 4, 6, 8 or 10.
  std::uint32_t layers = 1;      ///< NL, from 1 to 8; 2 for transmit diversity.
  std::uint32_t rv = 0;

  bool operator==(const Transmission&) const = default;
};

/// Checks a modulation order.
/// @param qm The bits in a symbol.
/// @throws Error Unless it is 1, 2, 4, 6, 8 or 10.
void check_qm(std::uint32_t qm);

/// Checks that a transmission is legal.
/// @param transmission Its redundancy version must be from 0 to 3, and its G from 1 to
///   kMostCodedBits.
/// @throws Error If a field is out of range, G is no multiple of Qm times the layers, or a limited
///   soft buffer is smaller than the number of code blocks.
void check_transmission(const Transmission& transmission);

/// How a payload and its CRC are cut into code blocks.
struct Segmentation {
  /// Cuts a payload as in TS 36.212, 5.1.2.
  /// @param payload_bits A, without the CRC.
  /// @throws Error Unless it is from 1 to 2^24.
  explicit Segmentation(std::uint32_t payload_bits);

  /// Gives the size of a code block.
  /// @param block Its number, below `blocks`. It is not checked.
  /// @return Its K.
  [[nodiscard]] std::uint32_t k(std::uint32_t block) const {
    return block < short_blocks ? short_k : long_k;
  }

  /// @return The number of values in the blocks' frames.
  [[nodiscard]] std::size_t frames_size() const;

  /// @return The number of floats in a HARQ buffer: the frames, end to end, and then a record of
  ///   the blocks that passed.
  [[nodiscard]] std::size_t buffer_size() const;

  std::uint32_t blocks = 1;
  std::uint32_t short_blocks = 0;  ///< They come first.
  std::uint32_t short_k = 0;
  std::uint32_t long_k = 0;
  std::uint32_t filler = 0;  ///< At the start of block 0.
};

/// Runs the whole chain, from A bits to G.
/// @param context The threads and the device to compute with.
/// @param payloads One payload of A bits, or several laid end to end.
/// @param transmission The same for all of them.
/// @param[out] coded G bits for each payload.
/// @throws Error As check_transmission() does; or if the soft buffer holds none of a code block's
///   bits, an array has another size, or a byte is not 0 or 1.
void encode(Context& context, Span<const std::uint8_t> payloads, const Transmission& transmission,
            Span<std::uint8_t> coded);

/// Adds one transmission of each transport block to its HARQ buffer.
/// @param context The threads and the device to compute with.
/// @param received G soft bits for each transmission, end to end.
/// @param transmissions One for each transport block. They may differ.
/// @param[in,out] buffers Segmentation::buffer_size() floats for each, end to end, which start as
///   zeros. After an error they are unchanged.
/// @throws Error If encode() would refuse a transmission, an array has another size, or the soft
///   bits are not as SoftBits requires.
void combine(Context& context, const SoftBits& received,
             std::span<const Transmission> transmissions, Span<float> buffers);

/// HARQ buffers, laid end to end. Only those that are not const can record what has passed.
struct HarqBuffers {
  /// Borrows buffers.
  /// @param buffers A Span of floats, or anything that converts to one.
  template <class Values>
    requires std::is_convertible_v<Values, Span<const float>>
  HarqBuffers(Values&& buffers)  // NOLINT(bugprone-forwarding-reference-overload): it is no Span.
      : values(buffers), is_writable(std::is_convertible_v<Values, Span<float>>) {}

  /// Borrows buffers by their address.
  /// @param first The first float.
  /// @param count The number of floats in all the buffers.
  /// @param memory Bytes::kHost, or the CUDA ordinal of the GPU that holds them.
  template <class T>
  HarqBuffers(T* first, std::size_t count, int memory = Bytes::kHost)
      : HarqBuffers(Span<T>(first, count, memory)) {}

  Span<const float> values;
  bool is_writable;
};

/// Decodes HARQ buffers into payloads.
///
/// A code block that passes is recorded in its buffer. It stays passed whatever is added later, and
/// is not decoded again, unless all have passed and the transport block's CRC fails.
/// @param context The threads and the device to compute with.
/// @param[in,out] buffers Segmentation::buffer_size() floats for each transport block, end to end.
/// @param blocks One for each buffer.
/// @param[out] payloads A bits for each, end to end. A payload that does not pass is only a guess.
/// @param[out] status One for each transport block. It passes if every CRC of that block does, and
///   has the iterations of the slowest code block.
/// @param options The decoder's settings.
/// @param[out] code_blocks Unless empty, gets the status of each code block.
/// @throws Error If a payload's size is not legal, an array has another size, or a soft bit is NaN.
///   A CRC that fails is no error.
void decode(Context& context, const HarqBuffers& buffers, std::span<const TransportBlock> blocks,
            Span<std::uint8_t> payloads, std::span<Status> status,
            const DecoderOptions& options = {}, std::span<Status> code_blocks = {});

// Simulation -------------------------------------------------------------------------------------

/// What a simulation sends its symbols through.
enum class Channel {
  awgn,
  rayleigh,  ///< Each symbol fades independently, by a gain that the receiver knows.
  // For a LinkSimulation: the multipath profiles of TS 36.101, annex B.2.1.
  epa,
  eva,
  etu,
};

/// Reads a channel's name.
/// @param name "awgn", "rayleigh", "epa", "eva" or "etu".
/// @return The channel.
/// @throws Error If the name is none of these.
[[nodiscard]] Channel parse_channel(std::string_view name);

/// Random blocks without a CRC, sent as BPSK.
struct Simulation {
  std::uint32_t k = 0;
  std::uint32_t coded_bits = 0;  ///< E, up to 2^22; 0 sends whole frames.
  std::uint32_t rv = 0;
  Channel channel = Channel::awgn;
  std::uint64_t frames = 100'000;    ///< Stop after so many, at most 2^40,
  std::uint64_t frame_errors = 100;  ///< or at the frame that makes so many errors; 0 never does.
  std::uint64_t seed = 0;
  DecoderOptions decoder{};
};

/// A measured rate, and its 95% confidence interval.
struct Rate {
  double value = 0;
  double low = 0;
  double high = 1;
};

/// The counts and the rates at one point of a Simulation.
struct ErrorRates {
  double ebn0 = 0;  ///< In dB.
  std::uint64_t frames = 0;
  std::uint64_t frame_errors = 0;
  std::uint64_t bit_errors = 0;
  Rate fer;  ///< The frame error rate.
  Rate ber;  ///< The bit error rate.
};

/// Checks a simulation as simulate() would, without running it.
/// @param simulation The blocks, the channel, and when to stop.
/// @param ebn0 Eb/N0, from -100 to 100 dB.
/// @throws Error If K is not legal; if `ebn0` or a field is out of range; for a multipath
///   channel; or for a redundancy version without E.
void check_simulation(const Simulation& simulation, double ebn0);

/// Measures the error rates at one point. It runs wholly on a GPU if the context may use one, and a
/// seed gives the same counts on every device.
/// @param context The threads and the device to compute with.
/// @param simulation The blocks, the channel, and when to stop.
/// @param ebn0 Eb/N0, from -100 to 100 dB.
/// @param progress Unless empty, sees the counts so far after each batch of frames.
/// @return The counts, and the rates of frame and bit errors.
/// @throws Error As check_simulation() does, or if the redundancy version is above 3.
[[nodiscard]] ErrorRates simulate(Context& context, const Simulation& simulation, double ebn0,
                                  const std::function<void(const ErrorRates&)>& progress = {});

/// Runs some of the frames of a point that is measured in parts.
/// @param context The threads and the device to compute with.
/// @param simulation That of the whole point. Its `frame_errors` plays no part.
/// @param ebn0 Eb/N0, from -100 to 100 dB.
/// @param first The number of the first frame, from 0.
/// @param[out] bit_errors The bit errors of each frame. Its size is the number of frames to run.
/// @throws Error As simulate() does, or if the frames go past `simulation.frames`.
void simulate_frames(Context& context, const Simulation& simulation, double ebn0,
                     std::uint64_t first, std::span<std::uint16_t> bit_errors);

/// Finds the rates of a point from what simulate_frames() gave.
/// @param k The bits in a block.
/// @param ebn0 Eb/N0 in dB, which is copied to the result.
/// @param frames How many were run, from 1 to 2^40.
/// @param bit_errors Those of each frame. It may leave out the frames that have none.
/// @return The counts, and the rates of frame and bit errors.
/// @throws Error If `k` is not legal, `ebn0` or `frames` is out of range, or there are more counts
///   than frames.
[[nodiscard]] ErrorRates error_rates(std::uint32_t k, double ebn0, std::uint64_t frames,
                                     std::span<const std::uint16_t> bit_errors);

}  // namespace warpcomb::turbo
WARPCOMB_END_EXPORTS
