// process_reads. Each thread takes a chunk through all the stages, so that it stays in its cache.
// Reading each mate, gathering and writing go in the chunks' order; the rest runs side by side.
#include "warpcomb/io/reads.hpp"

#include <deque>
#include <thread>

#include "core/messages.hpp"
#include "core/state.hpp"
#include "io/reads/read_sorter.hpp"
#include "io/stream/turns.hpp"

namespace warpcomb::io {
namespace {

std::string_view first_word(std::string_view header) {
  return {header.begin(), std::ranges::find_if(header, is_blank)};
}

/// Whether the first reads come two by two, with one name or with "/1" and "/2".
bool is_interleaved(const ReadChunk& chunk) {
  const auto name = [&chunk](std::size_t i) {
    std::string_view word = first_word(chunk.headers[i]);
    take_suffix(word, i % 2 == 0 ? "/1" : "/2");
    return word;
  };
  const std::size_t count = std::min<std::size_t>(chunk.size(), 100);
  for (std::size_t i = 1; i < count; ++i) {
    if ((name(i) == name(i - 1)) != (i % 2 == 1)) return false;
  }
  return count > 1;
}

/// Their first words must be equal, but for a last 1, 2 or 3, as in "/1" and "/2".
bool are_mates(std::string_view one, std::string_view other) {
  one = first_word(one);
  other = first_word(other);
  if (one == other) return true;
  const auto is_numbered = [](std::string_view name) {
    return !name.empty() && contains("123", name.back());
  };
  return is_numbered(one) && is_numbered(other) &&
         one.substr(0, one.size() - 1) == other.substr(0, other.size() - 1);
}

class ReadsPipeline {
 public:
  ReadsPipeline(Threads& threads, const ReadsJob& job)
      : threads_(threads),
        parts_reads_(job.min_length != 0 || job.keep != Keep::all || !job.barcodes.empty()),
        sorter_(job),
        totals_(sorter_.blank_counts()) {
    std::vector<std::uint8_t> is_fasta;
    for (const Mate& mate : job.mates) {
      readers_.emplace_back(
          inputs_.emplace_back(mate.input, ReadOptions{.interrupted = job.interrupted}));
      is_fasta.push_back(readers_.back().is_fasta() ? 1 : 0);
    }
    outputs_ = std::make_unique<ReadOutputs>(job, totals_, is_fasta);
  }

  std::vector<ReadCounts> run() {
    std::vector<std::vector<ReadCounts>> counts(threads_.count(), totals_);
    threads_.parallel_for(counts.size(), [&](std::size_t i) { work(counts[i]); });
    turns_.rethrow();
    std::vector<ReadOutputs::Piece> rest = outputs_->gather_rest();
    threads_.parallel_for(rest.size(), [&](std::size_t i) { outputs_->compress(rest[i]); });
    for (const ReadOutputs::Piece& piece : rest) outputs_->write(piece);
    outputs_->commit();
    for (const std::vector<ReadCounts>& part : counts) add_counts(part);
    return totals_;
  }

 private:
  enum Stage { kFirstMate, kSecondMate, kGather, kWrite, kStages };

  void work(std::span<ReadCounts> counts) {
    std::vector<ReadChunk> chunks(readers_.size());
    std::vector<std::string> texts(outputs_->size());
    for (bool goes_on = true; goes_on;) {
      const std::uint64_t ticket = turns_.take_ticket();
      try {
        if (std::this_thread::get_id() == caller_) threads_.poll();
        goes_on = read(ticket, chunks);
        if (goes_on) sorter_.sort(chunks, *outputs_, texts, counts);
        goes_on = goes_on && write(ticket, texts);
      } catch (...) {
        return turns_.stop(ticket, std::current_exception());
      }
    }
  }

  bool read(std::uint64_t ticket, std::span<ReadChunk> chunks) {
    if (!turns_.pass(kFirstMate, ticket, [&] { readers_[0].read(chunks[0]); })) return false;
    const std::size_t count = chunks[0].size();
    if (chunks.size() == 2) {
      std::uint64_t before = 0;
      const auto read_mates = [&] {
        readers_[1].read_exactly(chunks[1], std::max<std::size_t>(count, 1));
        before = std::exchange(pairs_, pairs_ + count);
      };
      if (!turns_.pass(kSecondMate, ticket, read_mates)) return false;
      check_mates(chunks[0], chunks[1], before);
    }
    if (ticket == 0 && parts_reads_ && chunks.size() == 1 && is_interleaved(chunks[0]))
      throw Error(readers_[0].name() +
                  ": it holds interleaved pairs, which dropping or sorting single "
                  "reads would part: give the mates as two files");
    if (count == 0) turns_.stop(ticket);
    return count != 0;
  }

  void check_mates(const ReadChunk& first, const ReadChunk& second, std::uint64_t before) const {
    const std::size_t both = std::min(first.size(), second.size());
    for (std::size_t i = 0; i < both; ++i) {
      if (are_mates(first.headers[i], second.headers[i])) continue;
      throw Error(fmt::format("the mates are out of step: read {} is {} in {}, but {} in {}",
                              before + i + 1, quote(first.headers[i]), readers_[0].name(),
                              quote(second.headers[i]), readers_[1].name()));
    }
    if (first.size() == second.size()) return;
    const std::size_t shorter = first.size() < second.size() ? 0 : 1;
    throw Error(fmt::format("the mates are out of step: {} ends after {} reads, and {} goes on",
                            readers_[shorter].name(), before + both, readers_[1 - shorter].name()));
  }

  bool write(std::uint64_t ticket, std::span<std::string> texts) {
    std::vector<ReadOutputs::Piece> pieces;
    if (!turns_.pass(kGather, ticket, [&] { pieces = outputs_->gather(texts); })) return false;
    for (ReadOutputs::Piece& piece : pieces) outputs_->compress(piece);
    return turns_.pass(kWrite, ticket, [&] {
      for (ReadOutputs::Piece& piece : pieces) {
        outputs_->write(piece);
        piece.bytes.clear();
        if (texts.size() <= 2) texts[piece.file].swap(piece.bytes);  // Its room serves again.
      }
    });
  }

  void add_counts(std::span<const ReadCounts> part) {
    for (std::size_t i = 0; i < part.size(); ++i) {
      for (const auto& [name, field] : kReadCountFields) totals_[i].*field += part[i].*field;
    }
  }

  Threads& threads_;
  bool parts_reads_;
  std::thread::id caller_ = std::this_thread::get_id();
  ReadSorter sorter_;
  std::vector<ReadCounts> totals_;
  std::deque<Input> inputs_;
  std::deque<ReadChunks> readers_;
  std::unique_ptr<ReadOutputs> outputs_;
  Turns turns_{kStages};
  std::uint64_t pairs_ = 0;
};

}  // namespace

Keep parse_keep(std::string_view name) {
  return parse_choice<Keep>(
      "choice of reads", name,
      {{"all", Keep::all}, {"matched", Keep::matched}, {"unmatched", Keep::unmatched}});
}

void add_adapters(ReadsJob& job, std::size_t mate, std::string_view notation, approx::Side side) {
  if (mate >= job.mates.size())
    throw Error("an adapter of the second mate needs a second file of reads");
  std::vector<approx::Adapter>& adapters = job.mates[mate].adapters;
  std::string_view path = notation;
  const std::string_view before = take_prefix(path, "^file:") ? "^" : "";
  const std::string_view after = take_prefix(path, "file$:") ? "$" : "";
  if (before.empty() && after.empty() && !take_prefix(path, "file:"))
    return adapters.push_back(approx::parse_adapter(notation, side));
  for (const Oligo& oligo : read_oligos(job.sources.emplace_back(path)))
    adapters.push_back(
        approx::parse_adapter(fmt::format("{}{}{}", before, oligo.letters, after), side));
}

std::vector<ReadCounts> process_reads(Context& context, const ReadsJob& job) {
  if (job.mates.empty() || job.mates.size() > 2) throw Error("reads come in one file, or in two");
  if (job.mates.size() == 2 && job.mates[0].input == job.mates[1].input)
    throw Error("both mates cannot come from " + job.mates[0].input);
  Run run(context.state(), 0);
  run.set_engine(job.options.method == approx::Method::reference
                     ? "reference on cpu"
                     : "reads in lanes on " + context.state().describe_cpu());
  std::vector<ReadCounts> counts = ReadsPipeline(context.state().threads, job).run();
  for (const ReadCounts& row : counts) run.set_bytes(run.info().bytes + row.bases);
  return counts;
}

}  // namespace warpcomb::io
