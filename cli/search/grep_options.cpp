#include "cli/search/grep_options.hpp"

#include <algorithm>
#include <charconv>

#include "core/messages.hpp"
#include "io/text.hpp"

namespace warpcomb::cli {
namespace {

/// As grep, it takes any number, however large.
std::uint64_t parse_lines(std::string_view option, std::string_view text) {
  std::uint64_t value = UINT64_MAX;
  if (text.empty() || std::from_chars(text.begin(), text.end(), value).ptr != text.end())
    throw Error(std::string(option) + " needs a number of lines, not " + quote(text));
  return value;
}

/// The argument with its long name in full, if that is the start of just one option's.
std::string in_full(const Parser& parser, const std::string& argument) {
  const std::string name = argument.substr(0, argument.find('='));
  if (!name.starts_with("--") || parser.takes_value(name).has_value()) return argument;
  std::vector<std::string> found = parser.complete(name.substr(2));
  // These have no shortened forms, so that grep's options keep theirs.
  std::erase_if(found, [](const std::string& own) {
    return io::is_among(own, "line-numbers column quotes header");
  });
  return found.size() == 1 ? "--" + found[0] + argument.substr(name.size()) : argument;
}

/// Whether the next argument is the value of this one.
bool wants_value(const Parser& parser, const std::string& argument) {
  const auto takes_value = [&](const std::string& name) {
    return parser.takes_value(name).value_or(false);
  };
  if (argument.starts_with("--")) return takes_value(argument);
  for (std::size_t i = 1; argument.starts_with('-') && i < argument.size(); ++i) {
    if (takes_value({'-', argument[i]})) return i + 1 == argument.size();
  }
  return false;
}

}  // namespace

void GrepOptions::add_to(Parser& parser, ShortNames short_names) {
  const auto name = [&](const char* brief, const char* full) {
    return (short_names == ShortNames::free ? std::string(brief) + "," : "") + full;
  };
  const auto add = [&parser](auto&&... arguments) { parser.add_switch(arguments...); };
  parser.begin_group(kGrepGroup, &lines);
  add("--lines", lines, true, "Print the lines that match");
  add("-F,--fixed-strings", lines, true, "The same");
  add("-c,--count", count, true, "Print only their number, for each file");
  add("-l,--files-with-matches", listing, Listing::with_matches, "Print only the files' names");
  add("-L,--files-without-match", listing, Listing::without_match, "Print the others' names");
  add(name("-o", "--only-matching"), only_matching, true, "Print only the matches");
  add("-q,--quiet,--silent", quiet, true, "Print nothing, and stop once something has matched");
  add(name("-v", "--invert-match"), invert_match, true, "Select the lines that do not match");
  add("-x,--line-regexp", line_regexp, true, "Match whole lines only");
  add("-n,--line-number", line_number, true, "Show line numbers");
  add("-b,--byte-offset", byte_offset, true, "Show byte offsets");
  add("-H,--with-filename", with_filename, true, "Show the file's name, even for one file");
  add(name("-h", "--no-filename"), with_filename, false, "Never show it");
  add("-T,--initial-tab", initial_tab, true, "Align the lines after those");
  add("-Z,--null", null, true, "End the name with a zero byte");
  add("-z,--null-data", line_end, '\0', "Lines end with a zero byte");
  add("-a,--text", binary, Binary::text, "Print the lines of binary files too");
  add("-I", binary, Binary::without_match, "Skip binary files");
  add("-U,--binary", lines, true, "No effect, as in grep on Linux");
  add("--no-group-separator", group_separator, std::nullopt,
      "Print no line between groups of context");
  const auto store_binary = [this](const std::string& type) {
    binary = parse_choice<Binary>("type", type,
                                  {{"binary", Binary::binary},
                                   {"text", Binary::text},
                                   {"without-match", Binary::without_match}});
  };
  parser.add_in_order("--binary-files", "TYPE", "binary (default), text or without-match",
                      store_binary);
  parser.add_in_order("-m,--max-count", "N", "Stop after N lines of each file", [this](auto& text) {
    max_count = text.starts_with('-') ? UINT64_MAX : parse_lines("-m", text);
  });
  parser.add_in_order("-A,--after-context", "N", "Also print N lines after each",
                      [this](auto& text) { after = parse_lines("-A", text); });
  parser.add_in_order("-B,--before-context", "N", "And N before",
                      [this](auto& text) { before = parse_lines("-B", text); });
  parser.add_in_order("-C,--context", "N", "Both; so does -N",
                      [this](auto& text) { context = parse_lines("-C", text); });
  parser.add_in_order("--group-separator", "TEXT", "The line between such groups (default: --)",
                      [this](auto& text) { group_separator = text; });
  parser.end_group();
  const auto store_colour = [this](const std::string& when) {
    parse_choice<int>("colour", colour = when, {{"auto", 0}, {"always", 0}, {"never", 0}});
  };
  parser.add_in_order("--color,--colour", "WHEN", "Highlight in lines: auto, always or never",
                      store_colour);
}

std::vector<std::string> spell_out_grep_forms(const Parser& parser, std::span<char*> arguments) {
  std::vector<std::string> spelled;
  bool is_value = false;
  bool has_ended = false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    std::string argument = arguments[i];
    const std::string_view next = i + 1 < arguments.size() ? arguments[i + 1] : "";
    has_ended |= !is_value && argument == "--";
    if (std::exchange(is_value, false) || has_ended) {
      spelled.push_back(argument);
      continue;
    }
    argument = in_full(parser, argument);
    // approx also takes the value as a word of its own.
    const bool has_when =
        parser.get_name() == "approx" && (next == "auto" || next == "always" || next == "never");
    if ((argument == "--color" || argument == "--colour") && !has_when) argument += "=auto";
    if (argument.size() > 1 && argument[0] == '-' &&
        argument.find_first_not_of("0123456789", 1) == argument.npos)
      argument = "--context=" + argument.substr(1);
    if (argument.starts_with("--") && argument.find('=') + 1 == argument.size()) {
      spelled.push_back(argument.substr(0, argument.size() - 1));
      argument.clear();
    }
    is_value = wants_value(parser, argument);
    spelled.push_back(argument);
  }
  return spelled;
}

}  // namespace warpcomb::cli
