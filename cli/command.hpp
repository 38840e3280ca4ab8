// What the subcommands share.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <string>

#include "warpcomb/context.hpp"

namespace warpcomb::cli {

/// A subcommand: its parser, and what to run if the user chose it. `run` returns the exit status.
struct Command {
  CLI::App* parser;
  std::function<int()> run;
};

Command add_approx(CLI::App& app);
Command add_devices(CLI::App& app);

/// The options of every computing subcommand.
struct CommonOptions {
  std::string device = "auto";
  unsigned threads = 0;
  std::string method = "auto";
  std::string output;
  bool json = false;
  bool verbose = false;

  /// `methods` lists the subcommand's own, for the help.
  void add_to(CLI::App& parser, const std::string& methods);
  [[nodiscard]] Context make_context() const;
};

/// Adds an option that takes a whole number in decimal.
CLI::Option* add_count(CLI::App& parser, const std::string& names,
                       std::function<void(std::uint32_t)> store, const std::string& help);

/// Adds the positional list of files.
CLI::Option* add_files(CLI::App& parser, std::vector<std::string>& files, const std::string& help);

/// Writes one line to standard error.
void print_note(std::string message);

/// Writes the engine and the throughput to standard error.
void print_run(const RunInfo& run, double wall_seconds);

}  // namespace warpcomb::cli
