#include "turbo/cuda/decoder.hpp"

#include <utility>

#include "turbo/cuda/kernels.hpp"
#include "turbo/cuda/tables.hpp"

namespace warpcomb::turbo::cuda {

void Decoder::cut(const Request& request) {
  constexpr std::uint64_t kTilesAtOnce = 4;  // On a multiprocessor, by their registers.
  const bool on_host = request.soft.device == Bytes::kHost;
  const std::uint64_t tiles = gpu_.multiprocessors() * kTilesAtOnce *
                              (on_host ? tuning::kHostWaves : tuning::kResidentWaves);
  pieces_.clear();
  byte_ranges_.clear();
  const std::uint64_t most_bits = 2 * kLargestBlock * tiles;
  for (Piece piece{}; piece.blocks.end < request.count;) {
    auto& [blocks, bits] = piece;
    blocks.begin = blocks.end;
    bits.begin = bits.end;
    const std::uint64_t start = request.start(blocks.begin, bits.begin);
    if (request.blocks.size() == 1) {
      const Block block = request.block(0);
      const std::uint64_t pairs = shape_tiles({request.geometry(block.k), block.crc, 0, 0}).pairs;
      blocks.end = std::min<std::uint64_t>(request.count, blocks.begin + 2 * pairs * tiles);
      bits.end = blocks.end * block.k;
    } else {
      // From the host, the gaps between frames travel too.
      while (blocks.end < request.count && bits.size() < most_bits &&
             (!on_host || request.start(blocks.end, bits.end) - start < 4 * most_bits))
        bits.end += request.block(blocks.end++).k;
    }
    const std::uint32_t last = request.block(blocks.end - 1).k;
    const std::uint64_t end = request.start(blocks.end - 1, bits.end - last) + frame_size(last);
    pieces_.push_back(piece);
    byte_ranges_.push_back({start * value_bytes(request.soft), end * value_bytes(request.soft)});
  }
}

Tiling Decoder::tile(const Group& group) {
  Tiling tiling = shape_tiles(group);
  const std::array key{group.geometry.k, group.geometry.sub_blocks,
                       static_cast<std::uint32_t>(group.crc)};
  auto found = tables_.find(key);
  if (found == tables_.end()) {
    Tables tables;
    gpu_.place<Packet>(make_addresses<Coalesced>(tiling), tables.addresses);
    gpu_.place<std::uint32_t>(make_crc_shifts(group), tables.crc_shifts);
    found = tables_.emplace(key, std::move(tables)).first;
  }
  tiling.addresses = found->second.addresses.as<Packet>();
  tiling.crc_shifts = found->second.crc_shifts.as<std::uint32_t>();
  return tiling;
}

void Decoder::launch_tilings(Launch& launch, const SoftBits& soft, Storage storage) {
  for (std::span rest(tilings_); !rest.empty(); rest = rest.subspan(launch.count)) {
    launch.count =
        static_cast<std::uint32_t>(std::min<std::size_t>(rest.size(), Launch::kMaxTilings));
    launch.tiles = 0;
    const auto packets_in = [](const Tiling& tiling) {
      return std::size_t{count_tiles(tiling)} * kStreams * tiling.stream_size();
    };
    std::size_t packets = 0;
    for (const Tiling& tiling : rest.first(launch.count)) packets += packets_in(tiling);
    auto* streams = streams_.reserve<Packet>(packets);
    for (std::uint32_t i = 0; i < launch.count; ++i) {
      launch.tilings[i] = rest[i];
      launch.tilings[i].first_tile =
          std::exchange(launch.tiles, launch.tiles + count_tiles(rest[i]));
      launch.tilings[i].streams = std::exchange(streams, streams + packets_in(rest[i]));
    }
    if (launch.soft != nullptr)
      launch.posteriors =
          posteriors_.reserve<std::uint32_t>(std::size_t{launch.tiles} * kLargestTile);
    prepare(launch, soft, storage, gpu_.stream());
    cuda::decode(launch, gpu_.stream());
    if (launch.schedule.second_try && !launch.schedule.defers)
      second_try(launch, soft, storage, gpu_.multiprocessors(), whole_blocks_, gpu_.stream());
  }
}

/// `values` are the piece's own, which begin at `origin` among the request's.
void Decoder::launch_piece(const Request& request, Range blocks, std::uint64_t origin,
                           const void* values, const Outputs& outputs) {
  const std::uint64_t count = blocks.size();
  sorted_.sort(request, blocks, origin);
  tilings_.clear();
  for (const Group& group : sorted_.groups) tilings_.push_back(tile(group));
  Launch launch{
      .tilings = {},
      .count = 0,
      .tiles = 0,
      .schedule = request.schedule,
      .places = sorted_.places.empty() ? nullptr : gpu_.place<Place>(sorted_.places, places_),
      .heads = heads_.reserve<FrameHead>(count),
      .traits = traits_.reserve<std::uint8_t>(count),
      .units = units_.reserve<double>(count),
      .retries = retries_.reserve<Retry>(count),
      .queue = queue_.reserve<RetryQueue>(1),
      .has_nan = has_nan_.reserve<std::uint32_t>(1),
      .bits = outputs.bits,
      .status = outputs.status,
      .soft = outputs.soft,
      .posteriors = nullptr};
  SoftBits soft = request.soft;
  soft.data = values;
  launch_tilings(launch, soft, request.storage);
}

void Decoder::queue(const Request& request, Status* status) {
  launch_piece(request, {0, request.count}, 0, request.soft.data,
               {request.out.bits.data, status, nullptr});
}

bool Decoder::decode(const Request& request) {
  cut(request);
  const std::size_t each = value_bytes(request.soft);
  auto* has_nan = has_nan_.reserve<std::uint32_t>(1);
  *has_nan = 0;
  const auto reach = [&]<class T>(Span<T> array, Range own) -> T* {
    if (array.size == 0) return nullptr;
    return array.device == Bytes::kHost ? downloads_.stand_in(array.data + own.begin, own.size())
                                        : array.data + own.begin;
  };
  const auto run_piece = [&](std::size_t i, const std::uint8_t* values) {
    const auto [blocks, bits] = pieces_[i];
    const Decoded& out = request.out;
    launch_piece(
        request, blocks, request.start(blocks.begin, bits.begin), values,
        {reach(out.bits, bits), reach(Span<Status>(out.status), blocks), reach(out.soft, bits)});
    downloads_.send();
  };
  const Bytes all{static_cast<const std::uint8_t*>(request.soft.data), request.soft.size * each,
                  request.soft.device};
  downloads_.during(
      [&] { gpu_.for_each_piece(threads_, all, byte_ranges_, std::cref(run_piece)); });
  return *has_nan == 0;
}

}  // namespace warpcomb::turbo::cuda
