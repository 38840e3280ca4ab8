// Folds the case of characters beyond ASCII. Each thread takes the ones that start in 16 bytes.
#include "match/cuda/listing.cuh"

namespace warpcomb::match::cuda {
namespace {

constexpr unsigned kBlock = 256;
constexpr std::int64_t kBytes = sizeof(uint4);

__global__ void __launch_bounds__(kBlock) fold_kernel(Folding folding, Records records) {
  const auto size = static_cast<std::int64_t>(records.extent.end);
  const std::int64_t first =
      (blockIdx.x * std::int64_t{kBlock} + threadIdx.x) * kBytes -
      static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(folding.text) % kBytes);
  if (first >= 0 && first + kBytes <= size) {
    const uint4 words = *reinterpret_cast<const uint4*>(folding.text + first);
    if (((words.x | words.y | words.z | words.w) & 0x80808080) == 0) return;
  }
  for (std::int64_t at = max(first, std::int64_t{0}); at < min(first + kBytes, size); ++at) {
    if (folding.text[at] < 0xC0) continue;
    const Character character = character_at(folding.text + at, size - at);
    if (character.code >= folding.table_size || folding.table[character.code] == 0 ||
        RecordAt(records, at).extent.end - at < character.size)
      continue;
    if (folding.flags[kChanges] == 0) folding.flags[kChanges] = 1;
    if (folding.copy != nullptr &&
        write_character(folding.table[character.code], folding.copy + at) != character.size)
      folding.flags[kShrinks] = 1;
  }
}

}  // namespace

void fold(cudaStream_t stream, const Folding& folding, const Records& records) {
  const auto blocks = ceil_div<std::uint64_t>(records.extent.end + kBytes, kBlock * kBytes);
  fold_kernel<<<static_cast<unsigned>(blocks), kBlock, 0, stream>>>(folding, records);
  check_launch();
}

}  // namespace warpcomb::match::cuda
