// The receiver for a radio stack: HARQ processes, whole subframes, and single code blocks.
//
// Bits are packed here: eight to a byte, the first highest, and the last byte filled with zeros.
// turbo.hpp has the other conventions.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <variant>

#include "warpcomb/turbo_modem.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::turbo {

/// Gives the room that packed bits need.
/// @param bits Their number.
/// @return The number of bytes.
[[nodiscard]] constexpr std::size_t packed_size(std::size_t bits) { return (bits + 7) / 8; }

// Transport blocks -------------------------------------------------------------------------------

/// What has been received of one transport block: the bits of the code blocks that passed, and the
/// soft bits of the others, as bfloat16. Its memory is on the device that decodes, and only grows.
/// Once the block has passed, the next reception begins another.
class HarqProcess {
 public:
  /// Makes a process that has received nothing.
  HarqProcess();
  ~HarqProcess();
  HarqProcess(HarqProcess&&) noexcept;
  HarqProcess& operator=(HarqProcess&&) noexcept;

  /// Forgets the transport block.
  void reset();

  /// @return The outcome of the latest reception. It passes if every CRC does, and has the
  ///   iterations of the slowest code block.
  [[nodiscard]] Status status() const;

  /// @return The status of each code block, valid until the next reception or reset.
  [[nodiscard]] std::span<const Status> code_blocks() const;
  /// @return The number of receptions of this transport block so far.
  [[nodiscard]] std::uint32_t transmissions() const;

  /// @return The bytes that it has reserved. On the host, a code block's are touched only if it
  ///   fails.
  [[nodiscard]] std::size_t memory() const;

  struct State;
  /// For warpcomb itself.
  [[nodiscard]] State& state() const;

 private:
  std::unique_ptr<State> state_;
};

/// One transmission of one transport block.
struct Reception {
  HarqProcess* process = nullptr;
  Transmission transmission;
  /// G soft bits, or G / Qm symbols. Transmissions are added as they are, so they need one scale.
  std::variant<SoftBits, Symbols> received;
  /// Gets the A bits, which are only a guess unless the process's status passes.
  Span<std::uint8_t> payload;
  /// This begins another transport block: the new-data indicator has toggled.
  bool new_data = false;
  /// If it is given, what was received is still scrambled.
  std::optional<std::uint32_t> c_init{};
};

/// Adds each reception to its process, and decodes the code blocks that have yet to pass.
///
/// A context that has seen a subframe allocates nothing for another like it. Second tries are spent
/// only on a transport block that they can still save.
/// @param context The threads and the device to compute with.
/// @param receptions They may differ in everything but the memory that holds their arrays, and no
///   two share a process. Each payload has packed_size(A) bytes. If one is refused, no process
///   changes.
/// @param options The decoder's settings.
/// @throws Error If a reception lacks a process or shares one; if a transmission is not legal, or
///   has another A than the block that it continues; if an array has another size; if the values
///   are not as SoftBits or demodulate() requires; if `c_init` is 2^31 or more; or for
///   Method::scalar or Method::reference with arrays on a GPU. A CRC that fails is no error.
void receive(Context& context, std::span<const Reception> receptions,
             const DecoderOptions& options = {});

/// Runs receive() on a thread of its own, so that the caller can go on meanwhile.
class BackgroundReceiver {
 public:
  /// Starts the thread.
  /// @param context The threads and the device to compute with. It must outlive this.
  /// @param options The decoder's settings, for every subframe.
  /// @throws Error If an option is out of range.
  explicit BackgroundReceiver(Context& context, const DecoderOptions& options = {});

  /// Waits for any subframe, and drops its error.
  ~BackgroundReceiver();
  BackgroundReceiver(const BackgroundReceiver&) = delete;
  BackgroundReceiver& operator=(const BackgroundReceiver&) = delete;

  /// Begins to receive a subframe, and returns at once.
  /// @param receptions As for receive(). The list is copied. Its arrays and processes, and the
  ///   context, are in use until wait() has returned.
  /// @throws Error If the last subframe has not been waited for.
  void submit(std::span<const Reception> receptions);

  /// @return Whether wait() would return at once.
  [[nodiscard]] bool is_done() const;

  /// Waits for the submitted subframe. Without one it returns at once.
  /// @throws Error What receive() threw.
  void wait();

 private:
  class Worker;
  std::unique_ptr<Worker> worker_;
};

// Code blocks ------------------------------------------------------------------------------------
// For a stack that segments, and keeps its own HARQ buffers. All arrays are in host memory.

/// How the coded values of a block are laid out.
enum class Format {
  streams,       ///< A frame in Order::streams.
  triplets,      ///< A frame in Order::triplets.
  circular,      ///< The circular buffer w, with room for its NULLs: circular_size(k) values.
  rate_matched,  ///< The E values that were sent.
};

/// Gives the size of a block's circular buffer.
/// @param k The block's bits. It is not checked.
/// @return Kw, the number of values with the NULLs.
[[nodiscard]] constexpr std::size_t circular_size(std::uint32_t k) {
  return 96 * ((std::size_t{k} + 35) / 32);
}

/// A code block, and the layout of its coded values.
struct CodeBlock {
  std::uint32_t k = 0;
  Crc crc = Crc::none;
  std::uint32_t filler = 0;  ///< F: its first bits are known to be 0, and are not sent.
  Format format = Format::streams;
  /// These three are for Format::rate_matched, as in RateMatching.
  std::uint32_t coded_bits = 0;
  std::uint32_t rv = 0;
  std::uint32_t soft_buffer = 0;

  /// @return How many coded values it has.
  /// @throws Error If its K or E is not legal, or its fields do not suit each other.
  [[nodiscard]] std::size_t coded_size() const;
};

/// Encodes one code block, and adds its CRC if it has one.
/// @param context The threads and the device to compute with.
/// @param block Its size and format.
/// @param bytes Its K bits, packed, less the 24 of any CRC. They include the filler, which is taken
///   as zeros.
/// @param[out] coded packed_size(block.coded_size()) bytes. A NULL is written as 0.
/// @throws Error If K is not legal, or the filler leaves no data; if rate_match() would refuse the
///   three fields for it, or another format sets them; or if an array has another size.
void encode(Context& context, const CodeBlock& block, std::span<const std::uint8_t> bytes,
            std::span<std::uint8_t> coded);

/// What was received of one code block, and where its bits go.
struct CodeBlockReception {
  CodeBlock block;
  SoftBits received;              ///< Those at NULLs and filler are ignored.
  std::span<std::uint8_t> bytes;  ///< Gets all K bits.
  std::span<float> soft{};        ///< Unless empty, gets their a-posteriori values.
};

/// Decodes blocks of any sizes and formats together.
/// @param context The threads and the device to compute with.
/// @param receptions Each has CodeBlock::coded_size() soft bits, room for K / 8 bytes, and for K
///   floats or none.
/// @param[out] status One for each reception.
/// @param options The decoder's settings.
/// @throws Error If encode() would refuse a block, an array has another size, or the soft bits are
///   on a GPU or not as SoftBits requires. A CRC that fails is no error.
void decode(Context& context, std::span<const CodeBlockReception> receptions,
            std::span<Status> status, const DecoderOptions& options = {});

}  // namespace warpcomb::turbo
WARPCOMB_END_EXPORTS
