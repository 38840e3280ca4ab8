#include "turbo/cuda/receiver.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "turbo/cuda/kernels.hpp"

namespace warpcomb::turbo::cuda {

/// Also says where each block's frame is.
void Receiver::cut(std::span<Recovery> blocks) {
  std::uint64_t bits = 0;
  for (const Recovery& block : blocks) bits += block.transfer.k;
  const std::uint64_t each = ceil_div(bits, ceil_div(bits, tuning::kSubframePieceBits));
  pieces_.assign(1, {});
  kinds_.clear();
  for (Recovery& block : blocks) {
    if (const std::uint64_t end = pieces_.back().blocks.end; pieces_.back().bits >= each)
      pieces_.push_back({{end, end}, 0});
    Piece& piece = pieces_.back();
    block.transfer.frame = piece.values();
    ++piece.blocks.end;
    piece.bits += block.transfer.k;
    kinds_.push_back({block.transfer.k, block.crc});
  }
}

void Receiver::queue_pieces(const Subframe& subframe, const Recovery* blocks, Status* status) {
  auto* frames = frames_.reserve<Bfloat16>(std::ranges::max(pieces_, {}, &Piece::values).values());
  auto* bits = bits_.reserve<std::uint8_t>(std::ranges::max(pieces_, {}, &Piece::bits).bits);
  for (const Piece& piece : pieces_) {
    const std::span own(blocks + piece.blocks.begin, piece.blocks.size());
    auto kinds = std::span(kinds_).subspan(piece.blocks.begin, own.size());
    const auto is_as_first = [first = kinds[0]](Block b) {
      return b.k == first.k && b.crc == first.crc;
    };
    if (std::ranges::all_of(kinds, is_as_first)) kinds = kinds.first(1);
    recover(own, frames, gpu_.stream());
    decoder_.queue({circular_frames(frames, piece.values(), gpu_.index()),
                    Storage::circular,
                    kinds,
                    own.size(),
                    {{bits, piece.bits, gpu_.index()}},
                    subframe.options,
                    subframe.schedule},
                   status + piece.blocks.begin);
    keep(own, frames, bits, status + piece.blocks.begin, gpu_.stream());
  }
}

void Receiver::decode(const Subframe& subframe) {
  const WaitOnFailure kernels(gpu_.stream());  // They use the caller's memory.

  // The results: each block's status, whether each CRC holds, and any payloads for the host.
  const std::size_t holds_at = subframe.status.size_bytes();
  const std::size_t payloads_at = holds_at + subframe.holds.size();
  std::size_t results_size = payloads_at;
  for (const Assembly& assembly : subframe.assemblies)
    results_size += subframe.has_host_payloads ? assembly.payload_bytes() : 0;
  const bool is_small = subframe.blocks.size() <= tuning::kFewBlocks;
  auto* fetched = host_results_.reserve<std::uint8_t>(results_size);
  auto* results = is_small ? fetched : results_.reserve<std::uint8_t>(results_size);

  // The lists: the blocks, and then the assemblies.
  const std::size_t assemblies_at = subframe.blocks.size_bytes();
  const std::size_t lists_size = assemblies_at + subframe.assemblies.size_bytes();
  auto* staged = host_lists_.reserve<std::byte>(lists_size);
  const std::span blocks(reinterpret_cast<Recovery*>(staged), subframe.blocks.size());
  std::ranges::copy(subframe.blocks, blocks.begin());
  cut(blocks);
  auto* next = reinterpret_cast<Assembly*>(staged + assemblies_at);
  for (std::size_t at = payloads_at; Assembly assembly : subframe.assemblies) {
    if (subframe.has_host_payloads)
      assembly.payload = results + std::exchange(at, at + assembly.payload_bytes());
    *next++ = assembly;
  }
  auto* lists = is_small ? staged : lists_.reserve<std::byte>(lists_size);
  if (!is_small) {
    check(cudaMemcpyAsync(lists, staged, lists_size, cudaMemcpyHostToDevice, gpu_.stream()),
          "to copy to the GPU");
  }

  queue_pieces(subframe, reinterpret_cast<Recovery*>(lists), reinterpret_cast<Status*>(results));
  assemble({reinterpret_cast<Assembly*>(lists + assemblies_at), subframe.assemblies.size()},
           results + holds_at, gpu_.stream());
  is_small ? gpu_.synchronize() : gpu_.transfer(results, results_size, fetched);

  std::memcpy(subframe.status.data(), fetched, holds_at);
  std::memcpy(subframe.holds.data(), fetched + holds_at, subframe.holds.size());
  if (!subframe.has_host_payloads) return;
  for (std::size_t at = payloads_at; const Assembly& assembly : subframe.assemblies) {
    std::memcpy(assembly.payload, fetched + at, assembly.payload_bytes());
    at += assembly.payload_bytes();
  }
}

}  // namespace warpcomb::turbo::cuda
