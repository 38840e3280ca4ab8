#include "turbo/cuda/decoder.hpp"

#include <utility>

#include "turbo/cuda/kernels.hpp"
#include "turbo/cuda/tables.hpp"

namespace warpcomb::turbo::cuda {
namespace {

// A wave is the tiles that run at once; their registers allow four on a multiprocessor. Pieces from
// the host are short, since nothing overlaps the first one's transfer.
constexpr std::uint64_t kTilesAtOnce = 4;
constexpr std::uint64_t kResidentWaves = 8;
constexpr std::uint64_t kHostWaves = 1;

}  // namespace

void Decoder::cut(const Request& request) {
  const bool on_host = request.soft.device == Bytes::kHost;
  const std::uint64_t tiles =
      gpu_.multiprocessors() * kTilesAtOnce * (on_host ? kHostWaves : kResidentWaves);
  pieces_.clear();
  for (Place end{0, 0}; end.index < request.count;) {
    const Place begin = end;
    if (request.blocks.size() == 1) {
      const Block block = request.block(0);
      const std::uint64_t pairs =
          shape_tiles({Geometry(block.k, request.options), block.crc, 0, 0}).pairs;
      end.index = std::min<std::uint64_t>(request.count, begin.index + 2 * pairs * tiles);
      end.bits = end.index * block.k;
    } else {
      for (; end.index < request.count && end.bits - begin.bits < 2 * kLargestBlock * tiles;
           ++end.index) {
        end.bits += request.block(end.index).k;
      }
    }
    pieces_.push_back({begin, end});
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

void Decoder::launch_tilings(Launch& launch, const SoftBits& soft, Order order) {
  for (std::span rest(tilings_); !rest.empty(); rest = rest.subspan(launch.count)) {
    launch.count =
        static_cast<std::uint32_t>(std::min<std::size_t>(rest.size(), Launch::kMostTilings));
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
    prepare(launch, soft, order, gpu_.stream());
    cuda::decode(launch, gpu_.stream());
  }
}

void Decoder::run(const Request& request, const Piece& piece, const std::uint8_t* values,
                  std::uint32_t* has_nan) {
  const std::uint64_t count = piece.end.index - piece.begin.index;
  const std::uint64_t bits = piece.end.bits - piece.begin.bits;
  sorted_.sort(request, {piece.begin.index, piece.end.index});
  tilings_.clear();
  for (const Group& group : sorted_.groups) tilings_.push_back(tile(group));

  const Decoded& out = request.out;
  const auto reach = [&]<class T>(Span<T> array, std::uint64_t first, std::uint64_t size) -> T* {
    if (array.size == 0) return nullptr;
    return array.device == Bytes::kHost ? downloads_.stand_in(array.data + first, size)
                                        : array.data + first;
  };
  Launch launch{
      .tilings = {},
      .count = 0,
      .tiles = 0,
      .schedule = request.schedule,
      .places = sorted_.places.empty() ? nullptr : gpu_.place<Place>(sorted_.places, places_),
      .heads = heads_.reserve<FrameHead>(count),
      .punctured = punctured_.reserve<std::uint8_t>(count),
      .has_nan = has_nan,
      .bits = reach(out.bits, piece.begin.bits, bits),
      .status = reach(Span<Status>(out.status), piece.begin.index, count),
      .soft = reach(out.soft, piece.begin.bits, bits),
      .posteriors = nullptr};
  SoftBits soft = request.soft;
  soft.data = values;
  launch_tilings(launch, soft, request.order);
  downloads_.send();
}

bool Decoder::decode(const Request& request) {
  cut(request);
  const std::size_t each = value_bytes(request.soft);
  byte_ranges_.clear();
  for (const Piece& piece : pieces_)
    byte_ranges_.push_back({piece.begin.frame() * each, piece.end.frame() * each});
  auto* has_nan = has_nan_.reserve<std::uint32_t>(1);
  *has_nan = 0;
  const auto run_piece = [&](std::size_t i, const std::uint8_t* values) {
    run(request, pieces_[i], values, has_nan);
  };
  const Bytes all{static_cast<const std::uint8_t*>(request.soft.data), request.soft.size * each,
                  request.soft.device};
  downloads_.during(
      [&] { gpu_.for_each_piece(threads_, all, byte_ranges_, std::cref(run_piece)); });
  return *has_nan == 0;
}

}  // namespace warpcomb::turbo::cuda
