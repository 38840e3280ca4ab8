// One thread's time for a transport block, from soft bits to packed bytes, stopping on the CRC.
// Usage: bench_turbo_receiver [--quick]
#include <fmt/format.h>

#include "timing.hpp"
#include "turbo_transport.hpp"

namespace warpcomb::turbo {
namespace {

void bench(bool quick) {
  constexpr std::size_t kBlocks = 32;
  Context context({.device = {Device::Kind::cpu}, .threads = 1});
  for (const auto& [mcs, prb] :
       {std::pair(0U, 12U), {20, 1}, {4, 6}, {7, 25}, {16, 25}, {22, 100}, {27, 100}}) {
    for (const double margin : {1.0, 8.0}) {
      TransportBlocks blocks(mcs, prb, McsTable::qam256, margin, kBlocks);
      HarqProcess process;
      std::vector<std::uint8_t> decoded(blocks.payloads.size());
      std::size_t lost = 0;
      const double seconds = median_seconds(quick ? 1 : 101, [&] {
        lost = 0;
        for (std::size_t i = 0; i < kBlocks; ++i) {
          receive(context, std::array{blocks.reception(process, blocks.soft, decoded, i)});
          lost += process.status().passed ? 0 : 1;
        }
      });
      if (lost == 0 ? decoded != blocks.payloads : lost > kBlocks / 4) throw Error("wrong answer");
      fmt::print("receiving {:5} bits, Qm = {}, {} dB above the waterfall: {:7.1f} us\n",
                 blocks.sent.block.payload_bits, blocks.sent.qm, margin, seconds / kBlocks * 1e6);
    }
  }
}

}  // namespace
}  // namespace warpcomb::turbo

int main(int argc, char** argv) {
  return warpcomb::run_benchmark(argc, argv, warpcomb::turbo::bench);
}
