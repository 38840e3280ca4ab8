#include <fmt/format.h>

#include <csignal>
#include <new>
#include <sstream>

#include "command.hpp"
#include "io/output.hpp"

namespace warpcomb::cli {
namespace {

/// Shows the list of files as "FILE...", without the length that add_files gives it.
struct HelpFormat : CLI::Formatter {
  std::string make_option_usage(const CLI::Option* option) const override {
    return option->get_name() + "...";
  }
};

void stop_cleanly(int signal) {
  io::Output::discard_unfinished();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

int run(int argc, char** argv) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU}) {
    if (std::signal(signal, stop_cleanly) == SIG_IGN) std::signal(signal, SIG_IGN);  // Under nohup.
  }
  std::signal(SIGPIPE, stop_cleanly);  // Even under Python, which starts a wheel's command.
  std::signal(SIGXFSZ, SIG_IGN);       // A write past the limit then fails, as on a full disk.
  CLI::App app("Exact algorithms on CPU vectors and GPU warps.", "warpcomb");
  app.set_version_flag("--version", fmt::format("warpcomb {}", version()));
  app.formatter(std::make_shared<HelpFormat>());
  app.require_subcommand(0, 1);
  const std::vector<Command> commands{add_approx(app),   add_match(app), add_turbo(app),
                                      add_svd(app),      add_pca(app),   add_cluster(app),
                                      add_classify(app), add_dag(app),   add_devices(app)};
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    io::Output output("", {});
    output.write(text.str());
    return 0;
  }
  return run_chosen(commands, "warpcomb");
}

int fail(std::string message) {
  print_note(std::move(message));
  return kFailure;
}

}  // namespace
}  // namespace warpcomb::cli

int main(int argc, char** argv) {
  try {
    return warpcomb::cli::run(argc, argv);
  } catch (const std::bad_alloc&) {
    return warpcomb::cli::fail("out of memory");
  } catch (const std::exception& error) {
    return warpcomb::cli::fail(error.what());
  }
}
