#include "cli/command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "io/settings.hpp"
#include "io/text.hpp"

namespace warpcomb::cli {
namespace {

template <class Options>
void add_settings(Parser& parser, std::span<const io::Setting<Options>> settings, Options& options,
                  const std::string& group, std::string_view only = {}) {
  parser.begin_group(group);
  for (const io::Setting<Options>& setting : settings) {
    if (!only.empty() && !io::is_among(setting.name, only)) continue;
    const std::string name = "--" + std::string(setting.name);
    const std::string help(setting.help);
    const auto set = [&options, &setting](const std::string& text) { setting.set(options, text); };
    setting.value.empty() ? parser.add_flag_in_order(name, help, [set] { set(""); })
                          : parser.add_in_order(name, std::string(setting.value), help, set);
  }
  parser.end_group();
}

}  // namespace

void CommonOptions::add_to(Parser& parser, const std::string& methods, ShortNames short_names) {
  const bool brief = short_names == ShortNames::free;
  parser.add_option("--device", "NAME", device, "auto (default), cpu, cuda or cuda:N");
  parser.add_count("--threads", threads, "CPU threads (default: $OMP_NUM_THREADS, or every core)");
  parser.add_option("--method", "NAME", method, "auto (default), " + methods);
  parser.add_option(brief ? "-o,--output" : "--output", "FILE", output,
                    "Write here; the file is replaced only on success");
  parser.add_flag("--json", json, "Write JSON in place of TSV");
  parser.add_flag(brief ? "-v,--verbose" : "--verbose", verbose,
                  "Name the engine and the throughput on standard error");
}

Context CommonOptions::make_context(const std::vector<std::string>& files) const {
  // Some commands make several contexts.
  if (static bool has_asked = false;
      verbose && device == "auto" && !std::exchange(has_asked, true)) {
    if (const std::string why = explain_unusable_gpu(); !why.empty()) print_note(why);
  }
  std::uint64_t bytes = 0;
  for (const std::string& file : files) {
    std::error_code failure;
    const std::uint64_t size = std::filesystem::file_size(file, failure);
    bytes += failure ? 0 : size;
  }
  return Context({.device = Device::parse(device), .threads = threads, .expected_bytes = bytes});
}

void add_layout_options(Parser& parser, io::LayoutOptions& options) {
  add_settings(parser, io::layout_settings(), options, "Layout of a table");
}

void add_feed_options(Parser& parser, io::LayoutOptions& options) {
  add_settings(parser, io::layout_settings(), options, "A table of patterns", "header sep quotes");
}

void add_graph_options(Parser& parser, io::GraphOptions& options) {
  add_settings(parser, io::graph_settings(), options, "Graphs and plans");
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t begin = 0; begin <= text.size();) {
    std::string_view piece = text.substr(begin, text.find(separator, begin) - begin);
    begin += piece.size() + 1;
    piece.remove_prefix(std::min(piece.size(), piece.find_first_not_of(' ')));
    pieces.push_back(piece.substr(0, piece.find_last_not_of(' ') + 1));
  }
  return pieces;
}

void refuse_second_standard_input(const std::vector<std::string>& paths) {
  if (std::ranges::count(paths, "-") > 1) throw Error("standard input, '-', can be read only once");
}

void require_one_file(const std::vector<std::string>& paths) {
  if (paths.size() != 1)
    throw Error(fmt::format("name one file, or - for standard input, not {}", paths.size()));
}

void blame(const std::string& path, const std::function<void()>& use) {
  try {
    use();
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::input) throw;
    throw Error((path == "-" ? "standard input" : path) + ": " + error.what());
  }
}

void print_note(std::string message) {
  std::ranges::replace(message, '\n', ' ');
  std::fputs(("warpcomb: " + message + "\n").c_str(), stderr);
}

}  // namespace warpcomb::cli
