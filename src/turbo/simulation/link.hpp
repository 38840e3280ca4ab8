// Sends batches of transport blocks over a link. Only each one's verdict comes to the host.
#pragma once

#include <vector>

#include "turbo/chain/transport.hpp"
#include "turbo/receiver/arrivals.hpp"
#include "warpcomb/turbo_link.hpp"

namespace warpcomb::turbo {

struct Fate {
  std::uint8_t transmissions = 0;
  bool is_lost = true;
};

class Link {
 public:
  /// The simulation has been checked.
  Link(Context& context, int device, const LinkSimulation& simulation);

  /// The most that send() should be given.
  [[nodiscard]] std::uint64_t batch() const;
  /// The fates of the blocks with these numbers. They last until the next call.
  std::span<const Fate> send(double snr, std::span<const std::uint64_t> frames);

 private:
  void make_processes(std::size_t count);
  void number(Flight& flight, std::span<const std::uint64_t> frames);
  void transmit(Flight& flight, TransportEncoder& encoder);

  const LinkSimulation& simulation_;
  Call call_;
  Engine& engine_ = call_.engine();
  // What every transmission has in common. The tables are the link's own, since whoever watches its
  // progress may use the context meanwhile.
  Flight flight_{};
  Array<Pair> responses_;
  Array<std::uint8_t> scrambling_;

  std::vector<HarqProcess::State> processes_;
  std::vector<std::uint32_t> open_;  // The blocks of the batch that have yet to pass.
  std::vector<std::uint64_t> numbers_;
  std::vector<Arrival> arrivals_;
  std::vector<std::uint8_t> differs_;
  std::vector<Fate> fates_;
  Arrivals receiver_;
};

}  // namespace warpcomb::turbo
