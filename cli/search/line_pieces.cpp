#include "cli/search/line_pieces.hpp"

#include <utility>

#include "core/worker_contexts.hpp"
#include "io/search/file_stream.hpp"
#include "io/stream/count_bytes.hpp"

namespace warpcomb::cli {
namespace {

constexpr std::uint64_t kPieceBytes = 4 * LineBlock::kGrepBuffer;
constexpr std::size_t kPiecesPerThread = 8;  // In one round.
constexpr std::size_t kMostPieceOutput = 4 * kPieceBytes;

class PieceOutput final : public io::Output {
 public:
  explicit PieceOutput(const io::Output& whole) : Output("", {}), whole_(whole) {}

  void write(std::string_view bytes) override {
    text.append(buffer()).append(bytes);
    buffer().clear();
    if (text.size() > kMostPieceOutput) throw Error("a piece has too much output");
  }
  [[nodiscard]] bool is_terminal() const override { return whole_.is_terminal(); }

  std::string text;

 private:
  const io::Output& whole_;
};

struct Worker {
  explicit Worker(const io::Output& whole) : output(whole) {}

  PieceOutput output;
  PieceMatcher* matcher = nullptr;
  ByteBuffer counted;
};

struct alignas(64) Piece {
  Range range;
  std::uint64_t lines_before = 0;
  std::uint64_t lines = 0;
  std::optional<std::uint64_t> selected;
  std::uint64_t searched = 0;
  std::string text;
};

class PieceSearch {
 public:
  PieceSearch(Context& context, const io::Input& input, LineBlock::Rules rules,
              const MakePieceMatcher& make_matcher, io::Output& output)
      : threads_(context.state().threads),
        contexts_(context),
        input_(input),
        rules_(rules),
        output_(output),
        pieces_(kPiecesPerThread * threads_.count()) {
    for (unsigned i = 0; i < threads_.count(); ++i) {
      Worker& worker = workers_.emplace_back(output);
      worker.matcher = &make_matcher(contexts_[i], worker.output);
    }
  }

  /// False if it stopped at one of them.
  bool search_round(std::uint64_t first, std::size_t count, PiecesDone& done) {
    const auto pieces = std::span(pieces_).first(count);
    for (std::size_t i = 0; i < count; ++i)
      pieces[i].range = {(first + i) * kPieceBytes, (first + i + 1) * kPieceBytes};
    if (rules_.has_numbers) number(pieces, done.lines);
    threads_.parallel_for_with_worker(
        count, [&](std::size_t i, unsigned worker) { search(pieces[i], workers_[worker]); });
    for (const Piece& piece : pieces) {
      if (!piece.selected) return false;
      if (!piece.text.empty()) io::beyond_recovery([&] { output_.write(piece.text); });
      done = {piece.searched, done.lines + piece.lines, done.selected + *piece.selected};
    }
    return true;
  }

 private:
  void number(std::span<Piece> pieces, std::uint64_t lines) {
    threads_.parallel_for_with_worker(pieces.size(), [&](std::size_t i, unsigned worker) {
      ByteBuffer& bytes = workers_[worker].counted;
      bytes.resize(kPieceBytes);
      bytes.resize(input_.read_at(pieces[i].range.begin, {bytes.data(), bytes.size()}));
      pieces[i].lines = io::count_bytes(bytes, rules_.line_end);
    });
    for (Piece& piece : pieces) piece.lines_before = std::exchange(lines, lines + piece.lines);
  }

  void search(Piece& piece, Worker& worker) const {
    worker.output.text.clear();
    try {
      piece.selected = worker.matcher->search_piece(input_, piece.range, piece.lines_before);
      piece.searched = worker.matcher->searched();
      worker.output.flush();
      piece.text.swap(worker.output.text);
    } catch (const Error&) {
      piece.selected.reset();  // The ordinary search will meet the same fault, if it is one.
      worker.output.buffer().clear();
    }
  }

  Threads& threads_;
  WorkerContexts contexts_;
  const io::Input& input_;
  LineBlock::Rules rules_;
  io::Output& output_;
  std::deque<Worker> workers_;
  std::vector<Piece> pieces_;
};

}  // namespace

PiecesDone search_pieces(Context& context, const io::Input& input, LineBlock::Rules rules,
                         const MakePieceMatcher& make_matcher, io::Output& output) {
  PiecesDone done;
  const std::uint64_t count = input.size().value_or(0) / kPieceBytes;
  const std::uint64_t at_once = kPiecesPerThread * context.threads();
  if (count < at_once / 2) return done;
  PieceSearch search(context, input, rules, make_matcher, output);
  for (std::uint64_t first = 0; first < count; first += at_once) {
    if (!search.search_round(first, std::min(at_once, count - first), done)) break;
  }
  return done;
}

}  // namespace warpcomb::cli
