// What the subcommands share.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "cli/parser.hpp"
#include "warpcomb/context.hpp"
#include "warpcomb/io/graphs.hpp"

namespace warpcomb::cli {

inline constexpr int kFailure = 2;

void add_approx(Parser& app);
void add_crispr(Parser& app);
void add_pcr(Parser& app);
void add_reads(Parser& app);
void add_match(Parser& app);
void add_turbo(Parser& app);
void add_svd(Parser& app);
void add_pca(Parser& app);
void add_cluster(Parser& app);
void add_classify(Parser& app);
void add_segment(Parser& app);
void add_dag(Parser& app);
void add_inspect(Parser& app);
void add_devices(Parser& app);

/// Whether a group of options can have its usual short names, such as -o and -v.
enum class ShortNames { free, taken };

/// The options of every computing subcommand.
struct CommonOptions {
  std::string device = "auto";
  unsigned threads = 0;
  std::string method = "auto";
  std::string output;
  bool json = false;
  bool verbose = false;

  /// `methods` lists the subcommand's own, for the help.
  void add_to(Parser& parser, const std::string& methods,
              ShortNames short_names = ShortNames::free);
  /// For a search of `files`, whose size helps `auto` to choose.
  [[nodiscard]] Context make_context(const std::vector<std::string>& files = {}) const;
  [[nodiscard]] std::string output_or_standard() const { return output.empty() ? "-" : output; }
};

/// The options of the readers. The second adds neither those of the layout, nor --id.
void add_layout_options(Parser& parser, io::LayoutOptions& options);
void add_graph_options(Parser& parser, io::GraphOptions& options);
/// The few of the layout that a table of patterns may need.
void add_feed_options(Parser& parser, io::LayoutOptions& options);

/// The pieces of `text`, without the spaces around them.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Throws if standard input is among `paths` twice.
void refuse_second_standard_input(const std::vector<std::string>& paths);
void require_one_file(const std::vector<std::string>& paths);

/// Runs `use`. If the library refuses the content of `path`, the error names it.
void blame(const std::string& path, const std::function<void()>& use);

/// Writes one line to standard error.
void print_note(std::string message);

}  // namespace warpcomb::cli
