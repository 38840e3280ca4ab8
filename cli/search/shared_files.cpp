// FileWalk's part that gives each thread whole files. Their results keep the files' order.
#include <filesystem>

#include "cli/search/file_search.hpp"
#include "cli/search/held_output.hpp"
#include "core/host_device.hpp"
#include "core/worker_contexts.hpp"

namespace warpcomb::cli {
namespace {

/// Opening a file costs about as much as searching so many bytes.
constexpr std::uint64_t kOpeningBytes = 16 << 10;
constexpr std::uint64_t kTurnBytes = 1 << 20;
/// A larger file is better cut among the threads, unless it must be decoded from its start.
constexpr std::uint64_t kLargestSharedFile = 8 << 20;

std::uint64_t weight_of(const std::string& path) {
  std::error_code failure;
  const std::uint64_t size = path == "-" ? 0 : std::filesystem::file_size(path, failure);
  if (path == "-" || failure) return 0;
  try {
    if (size > kLargestSharedFile && io::Input(path).is_plain_file()) return 0;
  } catch (const Error&) {
    return 0;
  }
  return size + kOpeningBytes;
}

}  // namespace

void FileWalk::share(Context& context, MakeHelper make_helper) {
  if (context.threads() == 1 || files_.size() < 2 || options_.line_buffered ||
      context.state().device().kind == Device::Kind::cuda)
    return;
  shared_context_ = &context;
  make_helper_ = std::move(make_helper);
}

/// What each file would cost one thread, or 0 if it is not to be left to one.
std::vector<std::uint64_t> FileWalk::weigh_files() const {
  constexpr std::size_t kAtOnce = 256;
  if (shared_context_ == nullptr) return {};
  // Asking for a small file's size costs a fifth of its search. So many files even out by
  // themselves.
  if (named_files_ == 0 && files_.size() > kAtOnce * shared_context_->threads())
    return std::vector(files_.size(), 2 * kOpeningBytes);
  std::vector<std::uint64_t> weights(files_.size());
  shared_context_->state().threads.parallel_for(
      ceil_div(files_.size(), kAtOnce), [&](std::size_t task) {
        for (std::size_t i = task * kAtOnce; i < std::min(files_.size(), (task + 1) * kAtOnce); ++i)
          weights[i] = weight_of(files_[i]);
      });
  return weights;
}

void FileWalk::search_shared(Range files, std::span<const std::uint64_t> weights,
                             FileMatcher& matcher, io::Output& output) {
  std::vector<std::size_t> cuts{files.begin};
  for (std::uint64_t i = files.begin, weight = 0; i < files.end; ++i) {
    weight += weights[i];
    if (weight < kTurnBytes && i + 1 != files.end) continue;
    cuts.push_back(i + 1);
    weight = 0;
  }
  if (cuts.size() == 2) {
    for (std::size_t i = files.begin; i < files.end; ++i) open_and_search(i, matcher, output);
    return;
  }
  matcher.end_files();
  io::Turns turns(1);
  WorkerContexts contexts(*shared_context_);
  std::mutex mutex;
  const std::size_t count = std::min<std::size_t>(shared_context_->threads(), cuts.size() - 1);
  shared_context_->state().threads.parallel_for(count, [&](std::size_t worker) {
    HeldOutput held(output, turns);
    const std::unique_ptr<FileMatcher> helper = make_helper_(contexts[worker], held);
    for (std::uint64_t turn = 0; (turn = held.begin_turn()) + 1 < cuts.size();) {
      try {
        for (std::size_t i = cuts[turn]; i < cuts[turn + 1]; ++i) open_and_search(i, *helper, held);
        helper->end_files();
        held.end_turn();
      } catch (...) {
        return turns.stop(turn, std::current_exception());
      }
    }
    const std::scoped_lock lock(mutex);
    matcher.found |= helper->found;
    matcher.run = io::joined(matcher.run, helper->run);
    matcher.absorb(*helper);
  });
  turns.rethrow();
}

}  // namespace warpcomb::cli
