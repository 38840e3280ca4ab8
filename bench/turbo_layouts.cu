// Ahn and Choi's comparison (IEICE Trans. E100-A(5), 2017): the decoder with its values in global
// memory, laid out by sub-block or by step, at their 32 sub-blocks and 6 iterations; and then with
// them in shared memory. Only the decoder's kernel is timed. Usage: bench_turbo_layouts [--quick]
#include "turbo/cuda/decode.cuh"
#include "turbo/cuda/kernels.hpp"
#include "turbo/cuda/prepare.cuh"
#include "turbo/cuda/tables.hpp"
#include "turbo_frames.hpp"

namespace warpcomb::turbo::cuda {
namespace {

/// Each thread's values lie together, as they arrive, so a warp's are a sub-block apart.
struct Strided {
  WARPCOMB_HOST_DEVICE static std::uint32_t word(const Tiling& tiling, std::uint32_t thread,
                                                 std::uint32_t step) {
    return thread * tiling.group.geometry.length + step;
  }
  WARPCOMB_HOST_DEVICE static std::uint32_t packet(const Tiling& tiling, std::uint32_t thread,
                                                   std::uint32_t segment) {
    return 2 * (thread * tiling.group.geometry.segments + segment);
  }
  WARPCOMB_HOST_DEVICE static std::uint32_t gap(const Tiling& /*tiling*/) { return 1; }
};

template <class T>
T* upload(const std::vector<T>& values, DeviceBuffer& buffer) {
  check(cudaMemcpy(buffer.reserve<T>(values.size()), values.data(), values.size() * sizeof(T),
                   cudaMemcpyHostToDevice),
        "to copy");
  return buffer.as<T>();
}

template <class Layout, bool kInShared>
void time_layout(const char* name, const Frames& frames, std::uint32_t sub_blocks, int runs) {
  const DecoderOptions options{.sub_blocks = sub_blocks, .second_try = false};
  Tiling tiling = shape_tiles({Geometry(frames.block.k, options), Crc::none, 0, frames.count});
  const std::uint32_t tiles = count_tiles(tiling);
  std::array<DeviceBuffer, 10> memory;
  tiling.addresses = upload(make_addresses<Layout>(tiling), memory[0]);
  tiling.streams = memory[1].reserve<Packet>(std::size_t{tiles} * kStreams * tiling.stream_size());
  const Launch launch{{tiling},
                      1,
                      tiles,
                      Schedule(options),
                      nullptr,
                      memory[2].reserve<FrameHead>(frames.count),
                      memory[3].reserve<std::uint8_t>(frames.count),
                      memory[8].reserve<double>(frames.count),
                      nullptr,
                      memory[9].reserve<RetryQueue>(1),
                      memory[4].reserve<std::uint32_t>(1),
                      memory[5].reserve<std::uint8_t>(frames.sent.size()),
                      nullptr,
                      nullptr,
                      nullptr};
  const SoftBits soft = Span(upload(frames.bytes, memory[6]), frames.bytes.size(), 0);
  Two* inputs = memory[7].reserve<Two>(std::size_t{tiles} * kLargestTile);
  if constexpr (std::is_same_v<Layout, Coalesced>) {
    prepare(launch, soft, Storage::streams, nullptr);
  } else {
    launch_prepare<Layout>(launch, soft, Storage::streams, nullptr);
  }
  const double seconds = median_seconds(runs, [&] {
    if constexpr (kInShared) {
      decode(launch, nullptr);
    } else {
      launch_decode<Layout, false>(launch, inputs, nullptr);
    }
    check(cudaDeviceSynchronize(), "while decoding");
  });

  std::vector<std::uint8_t> bits(frames.sent.size());
  std::vector<std::uint8_t> wanted(bits.size());
  check(cudaMemcpy(bits.data(), launch.bits, bits.size(), cudaMemcpyDeviceToHost), "to copy");
  Context cpu({.device = {Device::Kind::cpu}});
  turbo::decode(cpu, frames.bytes, frames.block, {wanted}, options);
  if (bits != wanted) throw Error("wrong answer from the GPU");
  frames.report(std::to_string(sub_blocks) + " sub-blocks, " + name, bits.size(), seconds, bits);
}

void bench(bool quick) {
  const Frames frames({6144}, quick ? 2112 : 8448, 0.7);
  const int runs = quick ? 1 : 9;
  time_layout<Strided, false>("global memory, strided", frames, 32, runs);
  time_layout<Coalesced, false>("global memory, coalesced", frames, 32, runs);
  for (const std::uint32_t sub_blocks : {32, 64, 128})
    time_layout<Coalesced, true>("shared memory", frames, sub_blocks, runs);
}

}  // namespace
}  // namespace warpcomb::turbo::cuda

int main(int argc, char** argv) {
  return warpcomb::run_benchmark(argc, argv, warpcomb::turbo::cuda::bench);
}
