// The steps of the chain that each device supplies. Pointers are into that device's memory, and
// spans into the host's. Steps may be queued; those that return something wait for the rest.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/memory/workspace.hpp"
#include "turbo/common/flight.hpp"
#include "turbo/common/qpp.hpp"
#include "turbo/common/request.hpp"
#include "turbo/common/subframe.hpp"
#include "turbo/tuning.hpp"

namespace warpcomb::turbo {

/// A stretch of bits in one array, and a place in another.
struct Extent {
  std::uint64_t from;
  std::uint64_t size;
  std::uint64_t to;
};

/// The engine's working arrays. Two that are in use together must differ.
enum class Slot {
  message,
  blocks,
  frames,
  coded,
  received,
  soft,
  decided,
  checks,
  // The link's own.
  payloads,
  numbers,
  harq,
  count
};

/// What a glance at some soft bits has seen.
enum Sight : std::uint32_t { kSeenPositive = 1, kSeenNegative = 2, kMayHoldNan = 4 };

/// It lasts as long as its context, and keeps its memory, so that a repeated call allocates
/// nothing.
class Engine : public Workspace {
 public:
  /// Memory that lasts until the slot is asked for again.
  template <class T>
  T* memory(Slot slot, std::size_t count) {
    return static_cast<T*>(reserve(slot, count * sizeof(T)));
  }
  virtual void finish() = 0;
  /// Like send(), but may leave the copy queued: `from` must last until the next wait.
  virtual void queue_send(const void* from, std::size_t bytes, void* to) { send(from, bytes, to); }

  /// These give the index of the first fault, or the size if there is none.
  virtual std::size_t find_nan(const SoftBits& soft) = 0;
  virtual std::size_t find_non_bit(const std::uint8_t* bits, std::size_t size) = 0;
  virtual std::size_t find_outside(const SoftBits& soft, double low, double high) = 0;
  /// Gives the Sights of each array, so that only the doubtful need a call of their own. It may
  /// miss a sign, and suspect a NaN.
  virtual void glance(std::span<const SoftBits> /*arrays*/, std::span<std::uint32_t> sights) {
    std::ranges::fill(sights, kMayHoldNan);
  }

  /// Writes 1 - 2 * bit.
  virtual void soften(const std::uint8_t* bits, std::size_t size, std::int8_t* soft) = 0;
  virtual void copy_extents(const std::uint8_t* from, std::span<const Extent> extents,
                            std::uint8_t* to) = 0;
  /// Writes the 24 bits of the CRC of each extent of `from`, at its place in `to`.
  virtual void write_crcs(const std::uint8_t* from, std::span<const Extent> extents, Crc kind,
                          std::uint8_t* to) = 0;
  virtual void encode(const std::uint8_t* bits, Qpp qpp, std::size_t count, Order order,
                      std::uint8_t* frames) = 0;
  /// Rate matching: gathers the coded bits from each frame's circular buffer.
  virtual void select(const std::uint8_t* frames, std::span<const Transfer> transfers,
                      std::uint8_t* coded) = 0;
  /// Repeats of a bit are added in the order of their arrival. Filler becomes infinite.
  virtual void combine(const SoftBits& received, std::span<const Transfer> transfers,
                       float* frames) = 0;
  /// Returns false if a frame holds a NaN. A GPU also takes a request in host memory.
  virtual bool decode(const Request& request) = 0;
  /// Its soft bits hold no NaN. This waits.
  virtual void decode(const Subframe& subframe) = 0;

  virtual void modulate(const std::uint8_t* bits, std::size_t count, std::uint32_t qm,
                        Pair* symbols) = 0;
  /// For `count` codewords of `length` bits.
  virtual void scramble(const std::uint8_t* bits, std::size_t count, std::size_t length,
                        std::uint32_t c_init, std::uint8_t* scrambled) = 0;
  /// Demaps and descrambles, as far as each needs it.
  virtual void make_soft(std::span<const Codeword> codewords) = 0;

  /// The simulator's random bits, and its channel.
  virtual void draw(const Trial& trial, std::uint8_t* bits) = 0;
  virtual void transmit(const Trial& trial, const std::uint8_t* coded, float* soft) = 0;
  /// Writes the number of differences in each of the trial's blocks.
  virtual void compare(const Trial& trial, const std::uint8_t* sent, const std::uint8_t* decided,
                       std::uint16_t* errors) = 0;

  /// The link's random payloads, and its way from coded bits to descrambled soft ones.
  virtual void draw(const Flight& flight, std::uint8_t* payloads) = 0;
  virtual void transmit(const Flight& flight, const std::uint8_t* coded, float* soft) = 0;
  /// Writes whether each packed payload differs from the one that was drawn.
  virtual void compare(const Flight& flight, const std::uint8_t* packed, std::uint8_t* differs) = 0;

 private:
  virtual void* reserve(Slot slot, std::size_t bytes) = 0;
};

Engine& cpu_engine(Context::State& context);
Engine& cuda_engine(Context::State& context, int device);

/// Writes a block's frame, in host memory. Returns the place from which it has only zeros. `sums`
/// is working memory.
std::size_t recover_on_host(const Recovery& block, Bfloat16* frame, std::vector<float>& sums);

/// Method::reference and Method::scalar, for one frame in host memory. False if it holds a NaN.
bool decode_plainly(const Request& request, const Group& group, Place place);

}  // namespace warpcomb::turbo
