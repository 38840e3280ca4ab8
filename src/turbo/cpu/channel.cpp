// Plain loops, which the compiler turns into the vectors of each instruction set.
#include "turbo/cpu/channel.hpp"

#include <algorithm>
#include <array>

#include "turbo/common/bits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "turbo/cpu/channel.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.

#include <hwy/highway.h>

#include "turbo/cpu/demap-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpcomb::turbo::HWY_NAMESPACE {

template <Channel kChannel>
HWY_FLATTEN void transmit_through(const Trial trial, std::uint64_t frame,
                                  const std::uint8_t* HWY_RESTRICT coded,
                                  float* HWY_RESTRICT soft) {
  const std::uint32_t pairs = trial.coded_bits / 2;
  for (std::uint32_t pair = 0; pair < pairs; ++pair, coded += 2, soft += 2) {
    const Pair received = trial.receive<kChannel>(frame, pair, coded[0], coded[1]);
    soft[0] = received.a;
    soft[1] = received.b;
  }
  if (trial.coded_bits % 2 != 0) soft[0] = trial.receive<kChannel>(frame, pairs, coded[0], 0).a;
}

void transmit(const Trial& trial, std::uint64_t frame, const std::uint8_t* coded, float* soft) {
  trial.channel == Channel::awgn ? transmit_through<Channel::awgn>(trial, frame, coded, soft)
                                 : transmit_through<Channel::rayleigh>(trial, frame, coded, soft);
}

/// Writes each subcarrier's power gain, summed over the antennas.
HWY_FLATTEN void fade_subcarriers(const Flight flight, Draws draws, float* HWY_RESTRICT gains) {
  std::fill_n(gains, flight.subcarriers, 0);
  for (std::uint32_t antenna = 0; antenna < flight.antennas; ++antenna) {
    Pair paths[kMaxTaps];
    for (std::uint32_t tap = 0; tap < kMaxTaps; ++tap)
      paths[tap] = normals(draws(Draws::kFading, antenna * kMaxTaps + tap));
    for (std::size_t i = 0; i < flight.subcarriers; ++i) gains[i] += flight.antenna_gain(paths, i);
  }
}

HWY_FLATTEN void fade_symbols(const Flight flight, Draws draws, std::uint32_t first,
                              std::uint32_t count, float* HWY_RESTRICT gains) {
  std::fill_n(gains, count, 0);
  for (std::uint32_t antenna = 0; antenna < flight.antennas; antenna += 2) {
    for (std::uint32_t i = 0; i < count; ++i)
      gains[i] += flight.rayleigh_gain(draws, first + i, antenna);
  }
}

/// Adds the noise to a run of symbols, whose levels are in it.
HWY_FLATTEN void hear_run(const Flight flight, Draws draws, std::uint32_t first,
                          std::uint32_t count, const float* HWY_RESTRICT gains,
                          SymbolRun& HWY_RESTRICT run) {
  for (std::size_t i = 0; i < count; ++i) {
    const Flight::Heard heard = flight.hear(draws, first + static_cast<std::uint32_t>(i),
                                            {run.levels[2 * i], run.levels[2 * i + 1]}, gains[i]);
    run.set(i, heard.levels, heard.weight);
  }
}

template <class Modulation>
HWY_FLATTEN void map_run(const std::uint8_t* HWY_RESTRICT coded,
                         const std::uint8_t* HWY_RESTRICT sequence, std::size_t count,
                         SymbolRun& HWY_RESTRICT run) {
  constexpr std::uint32_t kBits = Modulation::kBits;
  static constexpr std::uint32_t kRead = round_up(kBits, 8U);
  static const auto kLevels = [] {
    std::array<Pair, 1 << kBits> levels;
    std::uint8_t bits[kRead];
    for (std::uint32_t label = 0; label < levels.size(); ++label) {
      unpack_bits(label, kRead, bits);
      levels[label] = Modulation::levels(bits);
    }
    return levels;
  }();
  std::uint8_t bits[SymbolRun::kSize * kBits + kRead];
  for (std::size_t i = 0; i < count * kBits; ++i) bits[i] = coded[i] ^ sequence[i];
  std::fill_n(bits + count * kBits, kRead, 0);
  for (std::size_t i = 0; i < count; ++i)
    std::memcpy(&run.levels[2 * i], &kLevels[pack_bits(bits + i * kBits, kRead) % kLevels.size()],
                sizeof(Pair));
}

template <class Modulation>
HWY_FLATTEN void demap_run(const SymbolRun& run, const std::uint8_t* HWY_RESTRICT sequence,
                           std::size_t count, float* HWY_RESTRICT soft) {
  run.demap<Modulation>(count, soft);
  for (std::size_t i = 0; i < count * Modulation::kBits; ++i)
    soft[i] = turn_sign(soft[i], sequence[i]);
}

void fly(const Flight& flight, std::uint32_t block, const std::uint8_t* coded, float* soft) {
  const Draws draws = flight.channel_draws(block);
  const std::uint8_t* sequence = flight.scrambling_of(block);
  // The subcarriers go on past their end, so that a run's gains lie in a row wherever it begins.
  std::array<float, kMaxSubcarriers + SymbolRun::kSize> gains;
  const bool has_multipath = flight.responses != nullptr;
  if (has_multipath) {
    fade_subcarriers(flight, draws, gains.data());
    for (std::size_t i = 0; i < SymbolRun::kSize; ++i) gains[flight.subcarriers + i] = gains[i];
  } else {
    std::fill_n(gains.begin(), SymbolRun::kSize, static_cast<float>(flight.antennas));
  }
  SymbolRun run;
  const std::uint32_t symbols = flight.coded_bits / flight.qm;
  for (std::uint32_t first = 0; first < symbols; first += SymbolRun::kSize) {
    const std::uint32_t count = std::min<std::uint32_t>(SymbolRun::kSize, symbols - first);
    const std::size_t at = std::size_t{first} * flight.qm;
    if (flight.channel == Channel::rayleigh)
      fade_symbols(flight, draws, first, count, gains.data());
    with_qam(flight.qm, [&]<class Modulation>(Modulation) HWY_ATTR {
      map_run<Modulation>(coded + at, sequence + at, count, run);
      hear_run(flight, draws, first, count, &gains[has_multipath ? first % flight.subcarriers : 0],
               run);
      demap_run<Modulation>(run, sequence + at, count, soft + at);
    });
  }
}

HWY_FLATTEN void draw_words(Draws draws, std::uint32_t first, std::span<std::uint32_t> words) {
  for (std::size_t i = 0; i < words.size(); ++i)
    words[i] = draws(Draws::kBits, first + static_cast<std::uint32_t>(i)).a;
}

}  // namespace warpcomb::turbo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::turbo {

HWY_EXPORT(transmit);
HWY_EXPORT(fly);
HWY_EXPORT(draw_words);

namespace {

/// Calls use(first bit, how many, the word that holds them) for so many random bits.
template <class Use>
void for_each_word(Draws draws, std::uint32_t bits, const Use& use) {
  std::array<std::uint32_t, 256> words;
  for (std::uint32_t at = 0; at < bits;) {
    const auto some =
        std::span(words).first(std::min<std::size_t>(words.size(), ceil_div(bits - at, 32U)));
    HWY_DYNAMIC_DISPATCH(draw_words)(draws, at / 32, some);
    for (const std::uint32_t word : some) {
      use(at, std::min(32U, bits - at), word);
      at += 32;
    }
  }
}

}  // namespace

void draw_bits(Draws draws, std::span<std::uint8_t> bits) {
  for_each_word(draws, static_cast<std::uint32_t>(bits.size()),
                [&](std::uint32_t at, std::uint32_t count, std::uint32_t word) {
                  if (count == 32) return unpack_bits(word, 32, &bits[at]);
                  for (std::uint32_t i = 0; i < count; ++i) bits[at + i] = word >> i & 1;
                });
}

bool is_as_drawn(Draws draws, std::uint32_t bits, const std::uint8_t* packed) {
  std::uint32_t differences = 0;
  for_each_word(draws, bits, [&](std::uint32_t at, std::uint32_t count, std::uint32_t word) {
    differences |= packed_differences(packed + at / 8, count, word);
  });
  return differences == 0;
}

void transmit_block(const Flight& flight, std::uint32_t block, const std::uint8_t* coded,
                    float* soft) {
  HWY_DYNAMIC_DISPATCH(fly)(flight, block, coded, soft);
}

void transmit_frame(const Trial& trial, std::uint64_t frame, const std::uint8_t* coded,
                    float* soft) {
  HWY_DYNAMIC_DISPATCH(transmit)(trial, frame, coded, soft);
}

}  // namespace warpcomb::turbo
#endif
