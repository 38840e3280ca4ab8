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

/// The 188 legal values of K, ascending.
[[nodiscard]] std::span<const std::uint32_t> block_sizes();
/// Throws, naming its legal neighbours, unless `k` is one of them.
void check_block_size(std::uint64_t k);

[[nodiscard]] constexpr std::size_t frame_size(std::uint32_t k) { return 3 * std::size_t{k} + 12; }

/// The order of a frame's values.
enum class Order {
  streams,   ///< All of d0, then d1, then d2.
  triplets,  ///< d0[0], d1[0], d2[0], d0[1], and so on.
};

/// Log-likelihood ratios of any scale. Infinities are certain bits, and NaN is an error. So are
/// values of one sign that look like bits, digits or probabilities.
struct SoftBits {
  enum class Type { int8, int16, float32, float64, hard };

  /// Hard decisions: bytes that are 0 or 1, which stand for the soft bits 1 and -1.
  [[nodiscard]] static SoftBits hard(Span<const std::uint8_t> bits) {
    return {bits.data, bits.size, Type::hard, bits.device};
  }

  SoftBits(const void* first, std::size_t count, Type element, int memory = Bytes::kHost)
      : data(first), size(count), type(element), device(memory) {}
  template <class T>
  SoftBits(Span<T> values)
      : SoftBits(values.data, values.size, type_of(values.data), values.device) {}
  /// From a vector, an array or a std::span.
  template <std::ranges::contiguous_range Range>
  SoftBits(const Range& values)
      : SoftBits(std::ranges::data(values), std::ranges::size(values),
                 type_of(std::ranges::data(values))) {}

  /// `count` of them, from the `first` on.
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

enum class Crc : std::uint8_t { none, crc24a, crc24b };
/// Reads "none", "24a" or "24b".
[[nodiscard]] Crc parse_crc(std::string_view name);

/// The remainder to append to `bits`, highest bit first.
[[nodiscard]] std::uint32_t crc(Context& context, Span<const std::uint8_t> bits, Crc kind);

/// Encodes any number of blocks, laid end to end, into as many frames.
void encode(Context& context, Span<const std::uint8_t> bits, std::uint32_t k,
            Span<std::uint8_t> frames, Order order = Order::streams);

struct Block {
  std::uint32_t k = 0;
  Crc crc = Crc::none;  ///< What its last 24 bits are.
};

enum class Method {
  automatic,
  scalar,     ///< The same integer arithmetic and the same bits, written plainly. On the CPU.
  reference,  ///< Whole blocks in float64, with no sub-blocks. On the CPU.
  /// As automatic, and then Log-MAP, whole and in floats, for each block that has not passed a CRC.
  /// That needs true log-likelihood ratios: see DecoderOptions::llr_unit.
  log_map,
};
/// Reads "auto", "scalar", "reference" or "log-map".
[[nodiscard]] Method parse_method(std::string_view name);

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
void decode(Context& context, const SoftBits& frames, Block block, const Decoded& out,
            const DecoderOptions& options = {}, Order order = Order::streams);
/// The same for frames of mixed sizes: one of `blocks` describes each.
void decode(Context& context, const SoftBits& frames, std::span<const Block> blocks,
            const Decoded& out, const DecoderOptions& options = {}, Order order = Order::streams);

// Rate matching ----------------------------------------------------------------------------------

inline constexpr std::uint32_t kMostCodedBits = 1 << 27;
/// Throws unless `count` is from 1 to that.
void check_coded_bits(std::uint64_t count);

/// Which bits of a frame are sent.
struct RateMatching {
  std::uint32_t k = 0;
  std::uint32_t coded_bits = 0;   ///< E, for each block.
  std::uint32_t rv = 0;           ///< The redundancy version, 0 to 3.
  std::uint32_t soft_buffer = 0;  ///< Ncb; 0 is the whole circular buffer.
};

void rate_match(Context& context, Span<const std::uint8_t> frames, const RateMatching& matching,
                Span<std::uint8_t> coded);
/// Adds received soft bits, as they are, to `frames`, which start as zeros. Opposite infinities
/// cancel. After an error `frames` is unchanged.
void combine(Context& context, const SoftBits& received, const RateMatching& matching,
             Span<float> frames);

// Transport blocks -------------------------------------------------------------------------------

/// What stays the same over the transmissions of a transport block.
struct TransportBlock {
  std::uint32_t payload_bits = 0;  ///< A, from 1 to 2^24.
  std::uint32_t soft_buffer = 0;   ///< NIR; 0 is unlimited.

  bool operator==(const TransportBlock&) const = default;
};

struct Transmission {
  TransportBlock block;
  std::uint32_t coded_bits = 0;  ///< G, a multiple of qm * layers.
  std::uint32_t qm = 2;          ///< Bits in a symbol: 1, 2, 4, 6, 8 or 10.
  std::uint32_t layers = 1;      ///< NL, from 1 to 8; 2 for transmit diversity.
  std::uint32_t rv = 0;

  bool operator==(const Transmission&) const = default;
};

/// These throw unless it is legal.
void check_qm(std::uint32_t qm);
void check_transmission(const Transmission& transmission);

/// How a payload and its CRC are cut into code blocks.
struct Segmentation {
  explicit Segmentation(std::uint32_t payload_bits);

  [[nodiscard]] std::uint32_t k(std::uint32_t block) const {
    return block < short_blocks ? short_k : long_k;
  }
  /// The number of values in the blocks' frames.
  [[nodiscard]] std::size_t frames_size() const;
  /// That in a HARQ buffer: the frames, end to end, and then a record of the blocks that passed.
  [[nodiscard]] std::size_t buffer_size() const;

  std::uint32_t blocks = 1;
  std::uint32_t short_blocks = 0;  ///< They come first.
  std::uint32_t short_k = 0;
  std::uint32_t long_k = 0;
  std::uint32_t filler = 0;  ///< At the start of block 0.
};

/// The whole chain, from A bits to G, for one payload or several laid end to end.
void encode(Context& context, Span<const std::uint8_t> payloads, const Transmission& transmission,
            Span<std::uint8_t> coded);

/// Adds one transmission of each transport block to its HARQ buffer, which starts as zeros. The
/// transmissions lie end to end, and so do the buffers. After an error they are unchanged.
void combine(Context& context, const SoftBits& received,
             std::span<const Transmission> transmissions, Span<float> buffers);

/// HARQ buffers, laid end to end. Only those that are not const can record what has passed.
struct HarqBuffers {
  template <class Values>
    requires std::is_convertible_v<Values, Span<const float>>
  HarqBuffers(Values&& buffers)  // NOLINT(bugprone-forwarding-reference-overload): it is no Span.
      : values(buffers), is_writable(std::is_convertible_v<Values, Span<float>>) {}
  template <class T>
  HarqBuffers(T* first, std::size_t count, int memory = Bytes::kHost)
      : HarqBuffers(Span<T>(first, count, memory)) {}

  Span<const float> values;
  bool is_writable;
};

/// Decodes HARQ buffers into payloads, each laid end to end. A status passes if every CRC of its
/// transport block does, and has the iterations of the slowest code block; a payload that does not
/// pass is only a guess. `code_blocks`, unless empty, gets the status of each code block.
///
/// A code block that passes is recorded in its buffer. It stays passed whatever is added later, and
/// is not decoded again, unless all have passed and the transport block's CRC fails.
void decode(Context& context, const HarqBuffers& buffers, std::span<const TransportBlock> blocks,
            Span<std::uint8_t> payloads, std::span<Status> status,
            const DecoderOptions& options = {}, std::span<Status> code_blocks = {});

// Simulation -------------------------------------------------------------------------------------

enum class Channel {
  awgn,
  rayleigh,  ///< Each symbol fades independently, by a gain that the receiver knows.
  // For a LinkSimulation: the multipath profiles of TS 36.101, annex B.2.1.
  epa,
  eva,
  etu,
};
/// Reads "awgn", "rayleigh", "epa", "eva" or "etu".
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

struct ErrorRates {
  double ebn0 = 0;
  std::uint64_t frames = 0;
  std::uint64_t frame_errors = 0;
  std::uint64_t bit_errors = 0;
  Rate fer;
  Rate ber;
};

/// Throws as simulate() would, without running.
void check_simulation(const Simulation& simulation, double ebn0);

/// Measures one point, `ebn0` being in dB. It runs wholly on a GPU if the context may use one, and
/// a seed gives the same counts on every device. `progress` sees the counts so far.
[[nodiscard]] ErrorRates simulate(Context& context, const Simulation& simulation, double ebn0,
                                  const std::function<void(const ErrorRates&)>& progress = {});

/// For a point that is measured in parts: the bit errors of each frame from number `first` on.
void simulate_frames(Context& context, const Simulation& simulation, double ebn0,
                     std::uint64_t first, std::span<std::uint16_t> bit_errors);
/// The rates of so many frames. `bit_errors` may leave out those that have none.
[[nodiscard]] ErrorRates error_rates(std::uint32_t k, double ebn0, std::uint64_t frames,
                                     std::span<const std::uint16_t> bit_errors);

}  // namespace warpcomb::turbo
WARPCOMB_END_EXPORTS
