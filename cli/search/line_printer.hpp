// The output of a search by lines.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/search/grep_options.hpp"
#include "cli/search/line_block.hpp"
#include "io/stream/output.hpp"

namespace warpcomb::cli {

/// Writes lines, their context and each file's summary, as GNU grep does. Positions are in the
/// file.
class LinePrinter {
 public:
  /// Whole lines of the file, from `offset` on.
  struct Block {
    std::string_view lines;
    std::uint64_t offset;
    /// The matches in them so far, in order, if wants_matches().
    const std::vector<Range>& matches;
    LineBlock& source;  ///< It counts the lines.
  };

  LinePrinter(io::Output& output, const GrepOptions& grep);

  [[nodiscard]] bool wants_matches() const {
    return grep_.prints_lines() && (has_colour_ || grep_.only_matching);
  }
  /// Whether this file's selected lines are all that is printed.
  [[nodiscard]] bool adds_nothing() const {
    return !has_groups_ && !shows_name_ && !grep_.line_number && !grep_.byte_offset &&
           !wants_matches();
  }

  void begin_file(std::string name, bool shows_name, std::optional<std::uint64_t> size);
  /// Prints a selected line, after the context that comes before it.
  void print_selected(const Block& block, Range line);
  /// The same for whole lines, if it adds_nothing().
  void print_as_is(std::string_view lines) {
    output_.buffer() += lines;
    output_.flush_if_full();
  }
  /// For a selected line of a binary file: it is not printed, but it counts as a group.
  void pass_over_selected() { has_printed_ = true; }
  /// Prints the context that is due after the last selected line, up to `end`.
  void print_trailing(const Block& block, std::uint64_t end);
  [[nodiscard]] bool awaits_trailing() const { return trailing_ != 0; }
  /// Returns where the lines begin that later ones may need as context. Those before are done with.
  [[nodiscard]] std::uint64_t next_context(const Block& block) const {
    return context_start(block, block.offset + block.lines.size());
  }
  void print_summary(std::uint64_t selected);

 private:
  [[nodiscard]] std::uint64_t context_start(const Block& block, std::uint64_t at) const;
  [[nodiscard]] Range line_at(const Block& block, std::uint64_t at) const;
  void print_line(const Block& block, Range line, char separator);
  void print_head(const Block& block, Range text, char separator);
  void print_name(char separator);
  void print(std::string_view text, std::string_view colour);

  io::Output& output_;
  const GrepOptions& grep_;
  bool has_colour_;
  bool has_groups_;
  std::uint64_t after_;
  std::uint64_t before_;
  bool has_printed_ = false;  // In any file.

  std::string name_;
  bool shows_name_ = false;
  std::size_t number_width_ = 0;
  std::optional<std::uint64_t> printed_;  // The end of the file's last printed line.
  std::uint64_t trailing_ = 0;            // Lines of context that are due after that.
};

}  // namespace warpcomb::cli
