#include "approx/cuda/device_plan.hpp"

#include <algorithm>
#include <bit>
#include <map>

namespace warpcomb::approx::cuda {
namespace {

constexpr std::size_t kMaxQueriesPerLaunch = 65535;

/// Lays arrays end to end, and tells where each will be once the whole is copied to `base`.
class Packer {
 public:
  Packer(std::uint8_t* base, std::size_t room) : base_(base), room_(room) {}

  template <class T>
  const T* operator()(std::span<const T> array) {
    const std::size_t at = round_up<std::size_t>(bytes_.size(), 16);
    const auto raw = std::as_bytes(array);
    bytes_.resize(at);
    bytes_.insert(bytes_.end(), raw.begin(), raw.end());
    return fits() ? reinterpret_cast<const T*>(base_ + at) : nullptr;
  }

  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }
  [[nodiscard]] bool fits() const { return bytes_.size() <= room_; }

 private:
  std::uint8_t* base_;
  std::size_t room_;
  std::vector<std::byte> bytes_;
};

SlicedGroup pack_group(const Queries& queries, SlicedShape shape, std::span<const Suffix> suffixes,
                       Packer& pack) {
  SlicedGroup group{shape, static_cast<unsigned>(suffixes.size())};
  std::vector<SlicedQuery> list;
  std::vector<std::uint8_t> sets;
  for (const Suffix& suffix : suffixes) {
    const Query& query = queries.list[suffix.query];
    const std::uint32_t rows = std::min(query.size(), shape.lanes * shape.rows);
    SlicedQuery entry{suffix.query, suffix.bound, shape.lanes * shape.rows - rows};
    if (entry.padding != 0) entry.mixed_sets = 1;
    sets.insert(sets.end(), entry.padding, 0);
    for (const char letter : std::string_view(query.letters).substr(query.size() - rows)) {
      sets.push_back(queries.letters.classes(letter));
      if (!std::has_single_bit(sets.back())) entry.mixed_sets |= 1U << sets.back();
    }
    list.push_back(entry);
    group.warm_up = std::max(group.warm_up, rows + suffix.bound);
    group.most_mixed_sets =
        std::max(group.most_mixed_sets, static_cast<unsigned>(std::popcount(entry.mixed_sets)));
  }
  group.queries = pack(std::span<const SlicedQuery>(list));
  group.sets = pack(std::span<const std::uint8_t>(sets));
  return group;
}

std::vector<SlicedGroup> pack_sliced(const Queries& queries, std::span<const Suffix> suffixes,
                                     Packer& pack) {
  std::map<std::pair<unsigned, unsigned>, std::vector<Suffix>> by_shape;
  for (const Suffix& suffix : suffixes) {
    const SlicedShape shape = SlicedShape::holding(suffix.rows);
    by_shape[{shape.lanes, shape.rows}].push_back(suffix);
  }
  std::vector<SlicedGroup> groups;
  for (const auto& [shape, members] : by_shape) {
    for (std::span<const Suffix> rest = members; !rest.empty();) {
      const auto some = rest.first(std::min(rest.size(), kMaxQueriesPerLaunch));
      groups.push_back(pack_group(queries, {shape.first, shape.second}, some, pack));
      rest = rest.subspan(some.size());
    }
  }
  return groups;
}

std::vector<std::uint64_t> padded_match_bits(const Queries& queries, const Suffix& suffix,
                                             unsigned words) {
  const std::string& letters = queries.list[suffix.query].letters;
  const std::size_t padding = std::size_t{words} * 64 - suffix.rows;
  std::vector<std::uint64_t> bits =
      make_match_bits(queries.letters, std::string(padding, letters[0]) +
                                           letters.substr(letters.size() - suffix.rows));
  for (std::size_t code = 0; code < queries.letters.code_count(); ++code) {
    for (std::size_t row = 0; row < padding; ++row) {
      bits[code * words + row / 64] |= std::uint64_t{1} << (row % 64);
    }
  }
  return bits;
}

DevicePlan pack_plan(const Queries& queries, const Plan& plan, Packer& pack) {
  DevicePlan packed;
  const std::uint8_t* text_codes = pack(std::span<const std::uint8_t>(queries.letters.codes()));
  for (const SeedIndex& index : plan.seeds)
    packed.seeds.push_back(index.tables(queries.letters, pack));
  packed.sliced = pack_sliced(queries, plan.sliced, pack);
  for (const PatternSweep& sweep : plan.hamming)
    packed.hamming.emplace_back(sweep,
                                [&pack](const auto& table) { return pack(std::span(table)); });
  for (const Suffix& suffix : plan.bit_vectors) {
    const unsigned words = bit_vector_words(suffix.rows);
    const std::vector<std::uint64_t> bits = padded_match_bits(queries, suffix, words);
    packed.bit_vectors.push_back(
        {suffix.query, suffix.bound, suffix.rows, words, pack(std::span(bits)), text_codes});
  }
  for (const Suffix& whole : plan.tables) {
    std::vector<LetterTest> tests;
    for (const char letter : queries.list[whole.query].letters) {
      tests.push_back(queries.letters.test(letter));
    }
    packed.tables.push_back({whole.query, whole.bound, whole.rows,
                             pack(std::span<const LetterTest>(tests)), text_codes});
  }
  return packed;
}

}  // namespace

DevicePlan upload_plan(Gpu& gpu, const Queries& queries, const Plan& plan, DeviceBuffer& memory) {
  // The tables hold each other's addresses, so a plan that outgrows the memory is packed twice.
  for (std::size_t room = std::size_t{1} << 20;;) {
    auto* base = memory.reserve<std::uint8_t>(room);
    Packer pack(base, memory.capacity());
    DevicePlan packed = pack_plan(queries, plan, pack);
    room = pack.bytes().size();
    if (!pack.fits()) continue;
    check(cudaMemcpyAsync(base, pack.bytes().data(), room, cudaMemcpyHostToDevice, gpu.stream()),
          "to copy the patterns");
    return packed;
  }
}

}  // namespace warpcomb::approx::cuda
