// What the three turbo subcommands share.
#pragma once

#include "cli/command.hpp"
#include "core/clock.hpp"
#include "warpcomb/turbo.hpp"

namespace warpcomb::cli {

void add_turbo_encode(Parser& parent);
void add_turbo_decode(Parser& parent);
void add_turbo_simulate(Parser& parent);

/// The options that say how bits are coded: as code blocks, or as a transport block.
struct CodeOptions {
  /// Those of the sizes, which a simulation has too.
  void add_sizes_to(Parser& parser);
  void add_to(Parser& parser);

  /// Throws unless the options agree with each other, and with the number of `transmissions`.
  void check(std::size_t transmissions) const;

  [[nodiscard]] bool is_transport() const { return payload_bits.has_value(); }
  [[nodiscard]] std::uint32_t block_size() const { return k.value_or(0); }
  [[nodiscard]] turbo::Order order() const {
    return triplets ? turbo::Order::triplets : turbo::Order::streams;
  }
  [[nodiscard]] turbo::RateMatching matching(std::size_t transmission) const;
  [[nodiscard]] turbo::Transmission transmission(std::size_t index, std::uint32_t size) const;
  [[nodiscard]] turbo::TransportBlock transport_block() const;
  [[nodiscard]] std::optional<std::uint32_t> scrambling(std::size_t transmission) const;

  std::optional<std::uint32_t> k;
  std::optional<std::uint32_t> payload_bits;
  std::uint32_t soft_buffer = 0;
  std::optional<std::uint32_t> category;
  bool triplets = false;
  bool packed = false;
  // One value for each transmission; all but rv may also have one for all.
  std::vector<std::uint32_t> coded_bits;
  std::vector<std::uint32_t> qm;
  std::vector<std::uint32_t> layers;
  std::vector<std::uint32_t> rv;
  std::vector<std::uint32_t> c_init;
};

inline constexpr const char* kTurboMethods = "log-map, scalar or reference";

/// An option whose value is counts, with commas between.
Option* add_list(Parser& parser, const std::string& name, std::vector<std::uint32_t>& values,
                 const std::string& help);

/// Adds the decoder's settings, apart from its method.
void add_decoder_options(Parser& parser, turbo::DecoderOptions& options);

/// Adds up the library's calls, for --verbose.
class BitRate {
 public:
  /// The context's latest call dealt with `bits` more information bits.
  void add(const Context& context, std::uint64_t bits);
  void print() const;

 private:
  Clock::time_point start_ = Clock::now();
  std::string engine_ = "none, as there were no bits";
  std::uint64_t bits_ = 0;
  double seconds_ = 0;
};

}  // namespace warpcomb::cli
