#include "cli/search/search_options.hpp"

#include "core/messages.hpp"
#include "core/text/unicode.hpp"
#include "io/stream/decoder.hpp"
#include "io/stream/lines.hpp"

namespace warpcomb::cli {

std::string without_last_slashes(std::string name) {
  while (name.size() > 1 && name.back() == '/') name.pop_back();
  return name;
}

void FileOptions::add_to(Parser& parser, const std::string& files_help) {
  using Text = Parser::Text;
  parser.begin_group("Files");
  parser.add_switch("-r,--recursive", folders, Folders::recurse, "Search the files in folders");
  parser.begin_group("Files", &are_greps);
  parser.add_flag_in_order("-R,--dereference-recursive", "The same, following links",
                           [this] { folders = Folders::recurse, follows_links = true; });
  const auto store_folders = [this](Text action) {
    folders = parse_choice<Folders>(
        "action", action,
        {{"read", Folders::read}, {"skip", Folders::skip}, {"recurse", Folders::recurse}});
  };
  parser.add_in_order("-d,--directories", "ACTION",
                      "For a folder: read (an error), skip or recurse", store_folders);
  const auto store_devices = [this](Text action) {
    skips_devices = parse_choice<bool>("action", action, {{"read", false}, {"skip", true}});
  };
  parser.add_in_order("-D,--devices", "ACTION", "For a device, pipe or socket: read or skip",
                      store_devices);
  parser.add_in_order("--include", "GLOB", "Search only files with such names",
                      [this](Text glob) { globs.push_back({glob, true}); });
  parser.add_in_order("--exclude", "GLOB", "Skip such files",
                      [this](Text glob) { globs.push_back({glob, false}); });
  const auto read_globs = [this](Text path) {
    io::Input input(path);
    for (io::Lines lines(input); !lines.at_end();)
      globs.push_back({std::string(lines.read()), false});
  };
  parser.add_in_order("--exclude-from", "FILE", "The same, with a glob on each line", read_globs);
  parser.add_in_order("--exclude-dir", "GLOB", "Skip such folders", [this](Text glob) {
    excluded_folders.push_back(without_last_slashes(glob));
  });
  parser.add_switch("-s,--no-messages", no_messages, true,
                    "Say nothing of files that cannot be opened");
  parser.add_switch("--line-buffered", line_buffered, true,
                    "Write each result without waiting for a pause");
  parser.begin_group("Files");
  parser.add_in_order("--label", "NAME", "The name of standard input",
                      [this](Text name) { label = name; });
  const auto store_encoding = [this](Text name) {
    io::make_transcoder(reading.encoding = name);  // Throws if it is unknown.
  };
  parser.add_in_order("--encoding", "NAME",
                      "Of text without a byte-order mark, as iconv names it (default: UTF-8)",
                      store_encoding);
  parser.add_option("--pattern-encoding", "NAME", pattern_encoding,
                    "The same for the pattern files");
  parser.add_flag("--raw", reading.is_raw,
                  "Search the bytes as they are: decode, unpack and refuse nothing");
  parser.end_group();
  parser.add_files(files, files_help);
}

void FileOptions::check_encoding(std::string_view pattern) const {
  if (!reading.encoding.empty() && !is_utf8(pattern))
    throw Error("pattern " + quote(pattern) +
                " is not UTF-8: name its file's encoding with --pattern-encoding");
}

void SearchArguments::add_patterns(Parser& parser, const std::string& names,
                                   const std::string& file_help) {
  const auto add_one = [this](const std::string& pattern) { patterns.push_back({false, pattern}); };
  const auto add_file = [this](const std::string& path) { patterns.push_back({true, path}); };
  parser.add_in_order(names, "PATTERN", "A pattern; may be repeated", add_one);
  parser.add_in_order("-f,--pattern-file", "FILE", file_help, add_file);
  parser.begin_group("", &files.are_greps);
  parser.add_in_order("--regexp", "PATTERN", "grep's name for -e", add_one);
  parser.add_in_order("--file", "FILE", "And for -f", add_file);
  parser.end_group();
}

void SearchArguments::take_pattern() {
  if (files.reading.is_raw && !files.reading.encoding.empty())
    throw Error("give --raw or --encoding, not both");
  if (!patterns.empty()) return;
  if (files.files.empty())
    throw Error("give a pattern, or a file of them with -f; --help says more");
  patterns.push_back({false, files.files.front()});
  files.files.erase(files.files.begin());
}

void add_case_options(Parser& parser, bool& ignore_case, bool& ascii) {
  parser.add_switch("-i,-y,--ignore-case", ignore_case, true, "Ignore case, in any script");
  parser.add_switch("--no-ignore-case", ignore_case, false, "Do not (default)");
  parser.add_flag("--ascii", ascii, "Only ASCII has case, and makes words");
}

bool parse_strand(std::string_view name) {
  return parse_choice<bool>("strand", name, {{"both", true}, {"forward", false}});
}

}  // namespace warpcomb::cli
