// The host's side of the GPU engine: moves the text piece by piece, and collects the matches.
#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <variant>

#include "core/cuda/workspace.hpp"
#include "core/gpu_access.hpp"
#include "match/cuda/kernels.hpp"
#include "match/engine.hpp"
#include "match/tuning.hpp"

namespace warpcomb::match {

/// A dictionary in one GPU's memory.
struct DeviceTables {
  DeviceTables(Gpu& gpu, Threads& threads, const Dictionary::State& dictionary) {
    const auto place =
        [&]<class T, class Allocator>(const std::vector<T, Allocator>& values) -> const T* {
      const Bytes bytes{reinterpret_cast<const std::uint8_t*>(values.data()),
                        values.size() * sizeof(T)};
      return reinterpret_cast<const T*>(
          memory.emplace_back(copy_to_gpu(gpu, threads, bytes)).bytes.data);
    };
    if (!dictionary.folds.empty()) folds = place(dictionary.folds.table());
    words = dictionary.words->tables(place);
    if (words.whole_words && !words.edges.ascii) words.edges.bits = place(word_character_bits());
    dictionary.automaton->visit(place, [&](const auto& placed) { machine = placed; });
  }

  std::vector<DeviceCopy> memory;
  const char32_t* folds = nullptr;
  WordTables words;
  std::variant<DenseMachine, CompactMachine> machine;
};

namespace {

struct Scratch {
  explicit Scratch(Gpu& owner) : gpu(owner) {}

  Gpu& gpu;
  DeviceBuffer& starts = gpu.add_buffer();
  DeviceBuffer& start_counts = gpu.add_buffer();
  DeviceBuffer& matches_before = gpu.add_buffer();
  DeviceBuffer& offsets = gpu.add_buffer();
  DeviceBuffer& sum = gpu.add_buffer();
  DeviceBuffer& matches = gpu.add_buffer();
  DeviceBuffer& folded = gpu.add_buffer();
  PinnedBuffer total;
  PinnedBuffer fetched;
};

const DeviceTables& tables_on(Gpu& gpu, Threads& threads, const Dictionary::State& dictionary) {
  const std::scoped_lock lock(dictionary.device_mutex);
  auto& tables = dictionary.on_device[gpu.index()];
  if (!tables) tables = std::make_shared<DeviceTables>(gpu, threads, dictionary);
  return *tables;
}

/// Queues the writing of the piece's matches that have the given numbers.
using Writer = std::function<void(Range, Match*)>;
/// Is told of each piece's matches: their number, the piece's end, and how to have them written.
using Taker = std::function<void(std::uint64_t, std::uint64_t, const Writer&)>;

class Pieces {
 public:
  /// `rows` are the offsets of CudaEngine::cut_at, if there are any.
  Pieces(Gpu& gpu, Threads& threads, const Dictionary::State& dictionary, const Batch& batch,
         std::span<const std::uint64_t> rows)
      : gpu_(gpu),
        threads_(threads),
        dictionary_(dictionary),
        batch_(batch),
        rows_(rows),
        tables_(tables_on(gpu, threads, dictionary)),
        scratch_(gpu.scratch<Scratch>(gpu)) {}

  /// A leftmost kind is chosen only if it is known where the matches before `starts` end.
  void for_each(Range starts, std::optional<std::uint64_t> covered, const Taker& take) {
    covered_ = dictionary_.options.kind == Kind::overlapping ? std::nullopt : covered;
    const Bytes text = batch_.letters;
    const std::uint64_t step =
        std::max(text.on_host() ? kHostPiece : device_piece(starts.size(), gpu_memory_to_keep()),
                 dictionary_.longest);
    std::vector<Range> wanted;
    std::vector<Range> needed;  // With what decides their matches.
    for (std::uint64_t at = starts.begin; at < starts.end; at += step) {
      wanted.push_back({at, std::min(starts.end, at + step)});
      needed.push_back({minus_or_zero<std::uint64_t>(at, dictionary_.behind),
                        std::min(text.size, wanted.back().end + dictionary_.ahead)});
    }
    gpu_.for_each_piece(threads_, text, needed, [&](std::size_t i, const std::uint8_t* on_device) {
      search_piece(on_device, needed[i], wanted[i], take);
    });
    gpu_.synchronize();
  }

 private:
  cuda::Piece lay_out(const std::uint8_t* text, Range needed, Range wanted) {
    cuda::Piece piece{text, static_cast<std::int64_t>(needed.size())};
    piece.begin = static_cast<std::int64_t>(wanted.begin - needed.begin);
    piece.end = static_cast<std::int64_t>(wanted.end - needed.begin);
    piece.first = piece.begin - static_cast<std::int64_t>(
                                    reinterpret_cast<std::uintptr_t>(text + piece.begin) % 32);
    piece.segments =
        static_cast<unsigned>(ceil_div<std::int64_t>(piece.end - piece.first, cuda::kSegment));
    piece.lead = static_cast<unsigned>(dictionary_.longest - 1);
    const std::size_t room = round_up<std::size_t>(piece.segments + 2, 4096);
    piece.starts = scratch_.starts.reserve<std::uint32_t>(room * cuda::kSegment);
    piece.start_counts = scratch_.start_counts.reserve<std::uint16_t>(room);
    piece.matches_before = scratch_.matches_before.reserve<std::uint64_t>(room / cuda::kGroup + 1);
    return piece;
  }

  cuda::Records upload_records(Range wanted, std::uint64_t origin) {
    if (!rows_.empty())
      return {
          {batch_.offsets[0], batch_.offsets[1]}, rows_.data() + 1, rows_.size() - 2, 0, 0, origin};
    const std::size_t first = batch_.record_at(wanted.begin + 1);
    const Batch part = batch_.part(first, batch_.record_at(wanted.end) + 1 - first);
    // A single record needs no copy, which would wait behind the next piece of text.
    const auto inner = part.offsets.subspan(1, part.records() - 1);
    auto* cuts = scratch_.offsets.reserve<std::uint64_t>(std::bit_ceil(inner.size()));
    if (!inner.empty()) {
      check(cudaMemcpyAsync(cuts, inner.data(), inner.size_bytes(), cudaMemcpyHostToDevice,
                            gpu_.stream()),
            "to copy the offsets");
    }
    return {{part.offsets.front(), part.offsets.back()},
            cuts,
            inner.size(),
            part.first_record,
            part.skipped,
            origin};
  }

  void search_piece(const std::uint8_t* text, Range needed, Range wanted, const Taker& take) {
    cuda::Piece piece = lay_out(text, needed, wanted);
    std::visit(
        [&](const auto& machine) {
          cuda::walk(gpu_.stream(), gpu_.multiprocessors(), machine, piece);
        },
        tables_.machine);
    const cuda::Records records = upload_records(wanted, needed.begin);
    if (covered_) {
      const auto before =
          static_cast<std::int64_t>(std::max(*covered_, wanted.begin) - needed.begin);
      covered_ = needed.begin + cuda::keep_leftmost(gpu_, tables_.words, piece, records, before);
    }
    cuda::count(gpu_.stream(), tables_.words, piece, records, scratch_.sum);
    auto* total = scratch_.total.reserve<std::uint64_t>(1);
    check(cudaMemcpyAsync(total, piece.matches_before + piece.groups(), sizeof *total,
                          cudaMemcpyDeviceToHost, gpu_.stream()),
          "to read a counter");
    gpu_.synchronize();
    if (*total == 0) return;
    take(*total, wanted.end, [&](Range numbers, Match* to) {
      cuda::write(gpu_.stream(), tables_.words, piece, records, numbers, to);
    });
  }

  Gpu& gpu_;
  Threads& threads_;
  const Dictionary::State& dictionary_;
  const Batch& batch_;
  std::span<const std::uint64_t> rows_;
  const DeviceTables& tables_;
  Scratch& scratch_;
  std::optional<std::uint64_t> covered_;
};

class GpuEngine final : public OnCurrentGpu<CudaEngine> {
 public:
  GpuEngine(Gpu& gpu, Threads& threads, const Dictionary::State& dictionary)
      : OnCurrentGpu(gpu, threads), dictionary_(dictionary) {}

  void match(const Batch& batch, Range starts, LeftmostSelector& selector) override;
  void cut_at(std::span<const std::uint64_t> offsets) override { rows_ = offsets; }
  void list_candidates(const Batch& batch, const MatchSink& sink) override;
  void match_into(const Batch& batch, DeviceMatches& matches) override;
  DeviceFolding fold(const Batch& batch, bool copies) override;

  [[nodiscard]] std::string describe() const override {
    return dictionary_.automaton->name() + (" on " + gpu_.name());
  }

 private:
  /// Passes on runs of matches in the GPU's memory.
  void list(const Batch& batch, Range starts, std::optional<std::uint64_t> covered,
            std::uint64_t at_once, const MatchSink& sink);

  const Dictionary::State& dictionary_;
  std::span<const std::uint64_t> rows_;
};

Range all_starts(const Batch& batch) { return {batch.offsets.front(), batch.offsets.back()}; }

void GpuEngine::list(const Batch& batch, Range starts, std::optional<std::uint64_t> covered,
                     std::uint64_t at_once, const MatchSink& sink) {
  auto& scratch = gpu_.scratch<Scratch>(gpu_);
  Pieces(gpu_, threads_, dictionary_, batch, rows_)
      .for_each(starts, covered,
                [&](std::uint64_t total, std::uint64_t /*searched*/, const Writer& write) {
                  for (std::uint64_t done = 0; done < total; done += at_once) {
                    const std::uint64_t count = std::min(at_once, total - done);
                    auto* on_device = scratch.matches.reserve<Match>(std::bit_ceil(count));
                    write({done, done + count}, on_device);
                    sink({on_device, count});
                  }
                });
}

void GpuEngine::match(const Batch& batch, Range starts, LeftmostSelector& selector) {
  if (starts.size() == 0) return;
  const std::optional<std::uint64_t> covered = selector.covered(batch, starts.begin);
  list(batch, starts, covered, kMatchesFetchedAtOnce, [&](std::span<const Match> some) {
    auto* on_host = gpu_.scratch<Scratch>(gpu_).fetched.reserve<Match>(std::bit_ceil(some.size()));
    gpu_.transfer(some.data(), some.size_bytes(), on_host);
    selector.pass({on_host, some.size()});
  });
}

void GpuEngine::list_candidates(const Batch& batch, const MatchSink& sink) {
  list(batch, all_starts(batch), std::nullopt, kMatchesMarkedAtOnce, sink);
}

DeviceFolding GpuEngine::fold(const Batch& batch, bool copies) {
  auto& scratch = gpu_.scratch<Scratch>(gpu_);
  const Bytes text = batch.letters;
  std::span cuts = rows_;
  if (const auto inner = batch.offsets.subspan(1, batch.records() - 1); !inner.empty())
    cuts = {gpu_.place(inner, scratch.offsets), inner.size()};
  const cuda::Records records{{0, text.size}, cuts.data(), cuts.size()};
  std::array<std::uint32_t, cuda::kFoldingFlags> flags{};
  cuda::Folding folding{text.data, nullptr, tables_on(gpu_, threads_, dictionary_).folds,
                        static_cast<std::uint32_t>(dictionary_.folds.table().size()),
                        scratch.sum.reserve<std::uint32_t>(flags.size())};
  check(cudaMemsetAsync(folding.flags, 0, sizeof flags, gpu_.stream()), "to clear flags");
  if (copies) {
    folding.copy = scratch.folded.reserve<std::uint8_t>(text.size);
    check(cudaMemcpyAsync(folding.copy, text.data, text.size, cudaMemcpyDefault, gpu_.stream()),
          "to copy the text");
  }
  cuda::fold(gpu_.stream(), folding, records);
  gpu_.transfer(folding.flags, sizeof flags, flags.data());
  return {flags[cuda::kChanges] != 0,
          flags[cuda::kShrinks] != 0,
          {folding.copy, text.size, text.device}};
}

void GpuEngine::match_into(const Batch& batch, DeviceMatches& matches) {
  // Memory that a copy of `matches` still shows is left alone.
  if (matches.memory.use_count() != 1 || matches.device != gpu_.index())
    matches.memory = std::make_shared<DeviceBuffer>();
  auto& buffer = *static_cast<DeviceBuffer*>(matches.memory.get());
  matches = {buffer.as<Match>(), 0, gpu_.index(), matches.memory};
  const Range starts = all_starts(batch);
  Pieces(gpu_, threads_, dictionary_, batch, rows_)
      .for_each(starts, 0, [&](std::uint64_t total, std::uint64_t searched, const Writer& write) {
        if ((matches.size + total) * sizeof(Match) > buffer.capacity()) {
          const double share =
              static_cast<double>(searched - starts.begin) / static_cast<double>(starts.size());
          DeviceBuffer larger;
          larger.reserve<Match>(room_for_matches(matches.size + total, share));
          check(cudaMemcpyAsync(larger.as<Match>(), matches.data, matches.size * sizeof(Match),
                                cudaMemcpyDeviceToDevice, gpu_.stream()),
                "to copy the matches");
          gpu_.synchronize();
          buffer = std::move(larger);
          matches.data = buffer.as<Match>();
        }
        write({0, total}, buffer.as<Match>() + matches.size);
        matches.size += total;
      });
}

}  // namespace

std::unique_ptr<CudaEngine> cuda_engine(Context::State& context, int device,
                                        const Dictionary::State& dictionary) {
  return std::make_unique<GpuEngine>(context.gpu(device), context.threads, dictionary);
}

}  // namespace warpcomb::match
