// The start and the end of the process: its streams, its signals and its exit status.
#include <fcntl.h>
#include <fmt/format.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <exception>
#include <new>

#include "cli/command.hpp"
#include "cli/search/grep_options.hpp"
#include "core/memory/caps.hpp"
#include "io/stream/output.hpp"

namespace warpcomb::cli {
namespace {

/// Ample for the main thread, whose largest frames hold arrays of tens of KiB.
constexpr std::size_t kStackBytes = std::size_t{512} << 10;

void stop_cleanly(int signal) {
  io::Output::discard_unfinished();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

[[noreturn]] void stop_with(const char* line) {
  std::fputs(line, stderr);
  _exit(kFailure);
}

/// A file that took the number of a closed standard stream would be read as the input, or be sent
/// the notes. The stand-ins for input and output fail when used, as the closed ones would.
void stand_in_for_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) >= 0) continue;
    const int opened = stream == STDERR_FILENO ? open("/dev/null", O_WRONLY | O_CLOEXEC)
                                               : open("/", O_PATH | O_CLOEXEC);
    if (opened != stream) stop_with("warpcomb: a standard stream is closed\n");
  }
}

/// Under `ulimit -v` a stack that cannot grow is a crash, so it grows while there is room.
[[gnu::noinline]] void grow_stack() {
  std::array<volatile char, kStackBytes> frame;
  frame[0] = 0;
}

/// Runs before the constructors of static objects, which allocate and cannot report a failure.
[[gnu::constructor(101)]] void prepare_process() {
  stand_in_for_closed_streams();
  if (!can_map(2 * kStackBytes)) stop_with("warpcomb: out of memory\n");
  if (rlimit cap{}; getrlimit(RLIMIT_STACK, &cap) == 0 && cap.rlim_cur > 2 * kStackBytes)
    grow_stack();
}

/// Only the one that is `named`, if any is: setting up all their options takes a millisecond.
void add_subcommands(Parser& app, std::string_view named) {
  constexpr std::pair<std::string_view, void (*)(Parser&)> kAll[] = {
      {"approx", add_approx},     {"crispr", add_crispr},   {"pcr", add_pcr},
      {"reads", add_reads},       {"match", add_match},     {"turbo", add_turbo},
      {"svd", add_svd},           {"pca", add_pca},         {"cluster", add_cluster},
      {"classify", add_classify}, {"segment", add_segment}, {"dag", add_dag},
      {"inspect", add_inspect},   {"devices", add_devices}};
  const bool is_one =
      std::ranges::any_of(kAll, [named](const auto& one) { return one.first == named; });
  for (const auto& [name, add] : kAll) {
    if (!is_one || name == named) add(app);
  }
}

/// Those after the program's name.
std::vector<std::string> arguments_for(const Parser& app, std::span<char*> all) {
  const std::span given = all.subspan(std::min<std::size_t>(all.size(), 1));
  const std::string name = given.empty() ? "" : given[0];
  if (name == "match" || name == "approx")
    return spell_out_grep_forms(app.get_subcommand(name), given);
  return {given.begin(), given.end()};
}

int run(int argc, char** argv) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU}) {
    if (std::signal(signal, stop_cleanly) == SIG_IGN) std::signal(signal, SIG_IGN);  // Under nohup.
  }
  std::signal(SIGPIPE, stop_cleanly);  // Even if the parent ignores it, as Python does.
  std::signal(SIGXFSZ, SIG_IGN);       // A write past the limit then fails, as on a full disk.
  // Each block's matches take megabytes for a moment. By default glibc would hand those back to the
  // system every time, and then fault them in again.
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
  Parser app("warpcomb", "Exact algorithms on CPU vectors and GPU warps.",
             fmt::format("warpcomb {}", version()));
  add_subcommands(app, argc > 1 ? argv[1] : "");
  if (const auto text = app.parse(arguments_for(app, {argv, static_cast<std::size_t>(argc)}))) {
    io::Output("", {}).write(*text);
    return 0;
  }
  return app.run();
}

/// Tells of the exception that is being handled.
int fail() {
  try {
    throw;
  } catch (const std::bad_alloc& error) {
    const bool says_why = std::string_view(error.what()).starts_with("out of memory");
    // Without a string, for which there may be no memory.
    std::fprintf(stderr, "warpcomb: %s\n", says_why ? error.what() : "out of memory");
  } catch (const std::exception& error) {
    print_note(error.what());
  }
  return kFailure;
}

/// Libraries also run out of memory or threads where they cannot throw: in a destructor, or in a
/// thread of their own.
[[noreturn]] void fail_at_once() {
  io::Output::discard_unfinished();
  if (!std::current_exception()) std::abort();
  _exit(fail());
}

}  // namespace
}  // namespace warpcomb::cli

// Highway 1.0 calls this as it is loaded, for benchmarks of its own, and spends milliseconds in it.
// The command's definition takes the place of the library's.
namespace hwy::platform {
[[gnu::visibility("default")]] std::uint64_t TimerResolution() { return 1; }
}  // namespace hwy::platform

int main(int argc, char** argv) {
  std::set_terminate(warpcomb::cli::fail_at_once);
  try {
    return warpcomb::cli::run(argc, argv);
  } catch (const std::exception&) {
    return warpcomb::cli::fail();
  }
}
