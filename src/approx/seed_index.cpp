#include "approx/seed_index.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

namespace warpcomb::approx {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::uint32_t kShortestPiece = 4;
constexpr std::uint32_t kLongestPiece = 48;

/// Such a piece would match at every few letters of a microsatellite.
bool is_short_repeat(std::string_view piece) {
  for (std::size_t period = 1; period <= std::min<std::size_t>(4, piece.size() / 3); ++period) {
    if (piece.starts_with(piece.substr(period))) return true;
  }
  return false;
}

std::uint64_t load_word(const void* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// Reads no more than `size` bytes.
std::uint32_t hash_near_edge(const GramHasher& hasher, const void* bytes, std::size_t size) {
  std::array<std::uint64_t, 2> words{};
  std::memcpy(words.data(), bytes, std::min(size, sizeof words));
  return hasher(words[0], words[1]);
}

GramHasher make_hasher(std::uint8_t seed_mask, unsigned gram) {
  std::array<std::uint8_t, kLongestGram> mask{};
  std::fill_n(mask.begin(), gram, seed_mask);
  return {load_word(mask.data()), load_word(&mask[8])};
}

constexpr unsigned kSamplesPerBranch = 8;

/// Passes over runs of kSamplesPerBranch samples without a flag, while they end before `stop`.
template <bool LongGram>
std::uint64_t skip_misses(const SeedTables& tables, const std::uint8_t* text,
                          std::uint64_t position, std::uint64_t stop) {
  constexpr std::uint64_t kPrefetchBytes = 2048;
  const std::uint64_t stride = tables.stride;
  const std::uint64_t run = kSamplesPerBranch * stride;
  for (; position + run <= stop; position += run) {
    const std::uint8_t* gram = text + position;
    __builtin_prefetch(gram + kPrefetchBytes);
    __builtin_prefetch(gram + kPrefetchBytes + 64);
    std::uint8_t flags = 0;
    for (unsigned i = 0; i < kSamplesPerBranch; ++i, gram += stride) {
      flags |= tables.flag(tables.hasher(load_word(gram), LongGram ? load_word(gram + 8) : 0));
    }
    if (flags != 0) break;
  }
  return position;
}

}  // namespace

Cut cut_into_pieces(const Queries& queries, std::uint32_t query, std::uint32_t bound) {
  const std::string_view letters = queries.list[query].letters;
  const std::uint32_t size = queries.list[query].size();
  Cut cut{query, std::min(kLongestPiece, size / (bound + 1)), {}};
  for (; cut.length >= kShortestPiece; --cut.length) {
    cut.starts.clear();
    std::uint32_t run = 0;  // Seedable letters since the last piece.
    for (std::uint32_t end = 1; end <= size; ++end) {
      run = queries.letters.seedable(letters[end - 1]) ? run + 1 : 0;
      if (run < cut.length || is_short_repeat(letters.substr(end - cut.length, cut.length)))
        continue;
      cut.starts.push_back(end - cut.length);
      if (cut.starts.size() > bound) return cut;
      run = 0;
    }
  }
  return {query, 0, {}};
}

unsigned SeedIndex::flag_bits(std::size_t gram_count) {
  // About 200 flags a gram while they fit in the core's own caches, and 25 beyond.
  const auto bits = static_cast<unsigned>(std::bit_width(gram_count));
  return std::clamp(std::max(std::min(bits + 7, 18U), bits + 4), 14U, 25U);
}

SeedIndex::SeedIndex(const Queries& queries, std::span<const Cut> cuts, unsigned gram,
                     unsigned stride) {
  shape.hasher = make_hasher(queries.letters.seed_mask(), gram);
  shape.stride = stride;
  for (const Cut& cut : cuts) {
    const Query& query = queries.list[cut.query];
    const auto bound = static_cast<std::uint32_t>(cut.starts.size() - 1);
    for (const std::uint32_t start : cut.starts) {
      for (std::uint32_t offset = 0; offset < stride; ++offset) {
        grams.push_back({hash_near_edge(shape.hasher, &query.letters[start + offset], gram),
                         static_cast<std::uint32_t>(pieces.size()), offset});
      }
      pieces.push_back({cut.query, bound, query.size() - start, cut.length,
                        static_cast<std::uint32_t>(codes.size())});
      for (std::uint32_t i = 0; i < cut.length; ++i) {
        codes.push_back(queries.letters.code(query.letters[start + i]));
      }
    }
  }
  std::ranges::sort(grams, {}, &Gram::hash);

  const auto bucket_bits = static_cast<unsigned>(std::bit_width(grams.size())) + 1;
  shape.bucket_shift = 32 - bucket_bits;
  shape.flag_shift = 32 - flag_bits(grams.size());
  buckets.resize((std::size_t{1} << bucket_bits) + 1);
  flags.resize(std::size_t{1} << flag_bits(grams.size()));
  for (const Gram& entry : grams) {
    ++buckets[(entry.hash >> shape.bucket_shift) + 1];
    flags[entry.hash >> shape.flag_shift] = 1;
  }
  std::partial_sum(buckets.begin(), buckets.end(), buckets.begin());
}

void find_seeds(const SeedTables& tables, std::span<const std::uint8_t> text, Range positions,
                std::vector<Window>& windows) {
  const auto emit = [&](const Window& window) {
    // The pieces of one occurrence give nearly the same window, one after another.
    Window* last = windows.empty() ? nullptr : &windows.back();
    if (last != nullptr && last->query == window.query && window.begin <= last->end &&
        last->begin <= window.end) {
      *last = {std::min(last->begin, window.begin), std::max(last->end, window.end), window.query};
    } else {
      windows.push_back(window);
    }
  };
  const auto skip = tables.hasher.high_mask == 0 ? skip_misses<false> : skip_misses<true>;
  const std::uint64_t stop = std::min(positions.end, text.size());
  const std::uint64_t safe_stop =
      std::min(stop, minus_or_zero<std::uint64_t>(text.size(), kLongestGram));
  std::uint64_t position = round_up<std::uint64_t>(positions.begin, tables.stride);
  while (position < stop && windows.size() <= kStepCapacity) {
    position = skip(tables, text.data(), position, safe_stop);
    // The flagged samples are listed without a branch: a wrong guess costs more than the run.
    std::array<std::pair<std::uint64_t, std::uint32_t>, kSamplesPerBranch> flagged;
    std::size_t count = 0;
    for (unsigned i = 0; i < kSamplesPerBranch && position < stop; ++i, position += tables.stride) {
      const std::uint8_t* gram = &text[position];
      const std::uint32_t hash = position < safe_stop
                                     ? tables.hasher(load_word(gram), load_word(gram + 8))
                                     : hash_near_edge(tables.hasher, gram, text.size() - position);
      flagged[count] = {position, hash};
      count += tables.flag(hash);
    }
    for (const auto& [at, hash] : std::span(flagged).first(count)) {
      tables.confirm(text.data(), text.size(), at, hash, emit);
    }
  }
}

}  // namespace warpcomb::approx
