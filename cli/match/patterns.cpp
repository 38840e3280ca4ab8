// The patterns of `warpcomb match`, from its arguments and files, as text or hexadecimal.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "cli/match/match.hpp"
#include "core/messages.hpp"
#include "core/text/unicode.hpp"
#include "io/sequence/layout.hpp"
#include "io/sequence/patterns.hpp"
#include "io/sequence/primer_sheet.hpp"
#include "io/stream/lines.hpp"

namespace warpcomb::cli {
namespace {

/// Pairs of digits, with or without blanks, colons or commas between them, and 0x or \x before
/// them.
std::string from_hex(std::string_view text) {
  std::string bytes;
  for (std::string_view rest = text; !rest.empty();) {
    if (io::is_blank(rest[0]) || rest[0] == ':' || rest[0] == ',') {
      rest.remove_prefix(1);
      continue;
    }
    if (rest.starts_with("0x") || rest.starts_with("0X") || rest.starts_with("\\x"))
      rest.remove_prefix(2);
    const std::string_view pair = rest.substr(0, 2);
    std::uint8_t byte = 0;
    if (std::from_chars(pair.begin(), pair.end(), byte, 16).ptr - pair.begin() != 2) {
      throw Error(fmt::format("pattern {} is not hexadecimal: {} is not a pair of digits",
                              quote(text), quote(pair)));
    }
    bytes += static_cast<char>(byte);
    rest.remove_prefix(2);
  }
  return bytes;
}

bool looks_like_table(io::Input& input) {
  const std::string name = io::to_lower(input.path());
  const std::string_view start = input.peek();
  return (name.ends_with(".csv") && io::contains_any(start, ",;")) ||
         (name.ends_with(".tsv") && io::contains(start, '\t'));
}

class Gatherer {
 public:
  explicit Gatherer(const MatchArguments& arguments) : a_(arguments) {}

  void add_argument(std::string_view text) {
    // For grep, a line break separates patterns.
    for (std::size_t stop = 0; a_.grep.lines && (stop = text.find('\n')) != text.npos;
         text.remove_prefix(stop + 1)) {
      add_argument(text.substr(0, stop));
    }
    if (add(text)) return;
    if (!a_.grep.lines) throw Error("the pattern is empty");
    list.has_empty = true;
  }

  void add_file(const std::string& path) {
    io::Input input(path, {a_.files.pattern_encoding});
    input.refuse_unreadable();
    list.has_file = true;
    if (!a_.feed.pattern.empty())
      return io::read_feed(
          input, a_.feed,
          [this](std::string_view pattern, std::string_view label) { add(pattern, label); });
    if (a_.sequences && !a_.hex) return add_sequences(input);
    if (input.peek().find('\n') == std::string_view::npos &&
        io::trim(input.peek()).find('\r') != std::string_view::npos) {
      throw Error(input.name() + ": " + io::kCrAlone);
    }
    if (a_.replacement && looks_like_table(input))
      input.fail("it is a table: name the column of patterns with --column");
    for (io::Lines lines(input); !lines.at_end();) {
      // A stray blank in the list would leave its secret in the text.
      const std::string_view line = a_.replacement ? trim_invisible(lines.read()) : lines.read();
      try {
        list.has_empty_line |= !add(line);
      } catch (const Error& error) {
        lines.fail(error.what());
      }
    }
  }

  PatternList list;

 private:
  void add_sequences(io::Input& input) {
    const bool is_list = !io::holds_sequences(io::layout_by_first_line(input));
    std::vector<io::NamedPattern> patterns = io::read_patterns(input, match::kMaxPatternBytes);
    const std::uint64_t first = next_number_;
    const bool is_sheet =
        is_list && io::read_as_sheet(input.name(), patterns, a_.alphabet == "protein");
    for (const io::NamedPattern& pattern : patterns) {
      if (is_list && !is_sheet) next_number_ = first + pattern.line - 1;
      try {
        if (!add(pattern.letters)) throw Error("the pattern is empty");
      } catch (const Error& error) {
        throw Error(pattern.place + error.what());
      }
    }
  }

  /// Returns false for a blank.
  bool add(std::string_view text, std::string_view label = {}) {
    std::string bytes = a_.hex ? from_hex(text) : std::string(a_.sequences ? io::trim(text) : text);
    const std::uint64_t number = next_number_++;
    if (bytes.empty()) return false;
    if (!a_.hex) a_.files.check_encoding(bytes);
    if (a_.replacement && !a_.hex && !a_.files.reading.is_raw &&
        (!is_utf8(bytes) || io::contains(bytes, '\0')))
      throw Error("pattern " + quote(text) +
                  " is not UTF-8 text, and would be left in any that is: "
                  "name its encoding with --pattern-encoding, or match its bytes with --raw");
    if ((a_.grep.lines || a_.line_numbers) && bytes.find(a_.grep.line_end) != bytes.npos) {
      throw Error(
          fmt::format("pattern {} holds a line break, {}, so no line can match it: leave out "
                      "{}",
                      quote(text), to_hex({&a_.grep.line_end, 1}),
                      a_.line_numbers ? "--line-numbers" : "--lines and grep's options"));
    }
    if (a_.sequences && std::ranges::any_of(bytes, io::is_blank)) {
      throw Error("pattern " + quote(text) + " has a blank, which no sequence has");
    }
    total_bytes_ += bytes.size();
    if (list.bytes.size() == match::kMaxPatterns || total_bytes_ > match::kMaxPatternBytes) {
      throw Error(fmt::format("the limits are {} patterns, and {} bytes in all",
                              match::kMaxPatterns, match::kMaxPatternBytes));
    }
    io::check_growth("the patterns", list.bytes.size(), sizeof(std::string) + sizeof number);
    list.bytes.push_back(std::move(bytes));
    list.numbers.push_back(number);
    if (!a_.feed.label.empty()) list.labels.emplace_back(label);
    return true;
  }

  const MatchArguments& a_;
  std::uint64_t next_number_ = 0;
  std::size_t total_bytes_ = 0;
};

}  // namespace

PatternList gather_patterns(const MatchArguments& arguments) {
  Gatherer gatherer(arguments);
  for (const auto& [is_file, value] : arguments.patterns)
    is_file ? gatherer.add_file(value) : gatherer.add_argument(value);
  return std::move(gatherer.list);
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string digits;
  for (const char c : bytes) digits += {kDigits[c >> 4 & 15], kDigits[c & 15]};
  return digits;
}

}  // namespace warpcomb::cli
