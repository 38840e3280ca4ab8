#include "cli/search/line_printer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "io/table/writer.hpp"

namespace warpcomb::cli {
namespace {

// grep's default colours, as SGR parameters.
constexpr std::string_view kMatch = "01;31";
constexpr std::string_view kName = "35";
constexpr std::string_view kNumber = "32";
constexpr std::string_view kSeparator = "36";

bool has_colour(const io::Output& output, std::string_view when) {
  const char* no_colour = std::getenv("NO_COLOR");
  return when == "always" ||
         (when == "auto" && output.is_terminal() && (no_colour == nullptr || *no_colour == '\0'));
}

}  // namespace

LinePrinter::LinePrinter(io::Output& output, const GrepOptions& grep)
    : output_(output),
      grep_(grep),
      has_colour_(has_colour(output, grep.colour)),
      has_groups_(grep.after || grep.before || grep.context),
      after_(grep.after.value_or(grep.context.value_or(0))),
      before_(grep.prints_lines() ? grep.before.value_or(grep.context.value_or(0)) : 0) {}

void LinePrinter::begin_file(std::string name, bool shows_name, std::optional<std::uint64_t> size) {
  name_ = std::move(name);
  shows_name_ = grep_.with_filename.value_or(shows_name);
  if (grep_.initial_tab)
    number_width_ = fmt::format_int(size ? *size + (grep_.line_number ? 1 : 0) : INT64_MAX).size();
  printed_.reset();
  trailing_ = 0;
}

void LinePrinter::print_selected(const Block& block, Range line) {
  if (has_groups_) {
    print_trailing(block, line.begin);
    std::uint64_t at = context_start(block, line.begin);
    if (has_printed_ && printed_ != at && grep_.group_separator) {
      print(*grep_.group_separator, kSeparator);
      output_.buffer() += '\n';
    }
    for (; at < line.begin; at = printed_.value_or(0)) print_line(block, line_at(block, at), '-');
  }
  print_line(block, line, ':');
  has_printed_ = true;
  trailing_ = after_;
}

void LinePrinter::print_trailing(const Block& block, std::uint64_t end) {
  for (; trailing_ != 0 && printed_ && *printed_ < end; --trailing_)
    print_line(block, line_at(block, *printed_), '-');
}

void LinePrinter::print_summary(std::uint64_t selected) {
  if (grep_.quiet) return;
  if (grep_.listing != GrepOptions::Listing::none) {
    if ((selected != 0) != (grep_.listing == GrepOptions::Listing::with_matches)) return;
    print(name_, kName);
    output_.buffer() += grep_.null ? '\0' : '\n';
  } else if (grep_.count) {
    print_name(':');
    io::append_number(output_.buffer(), selected);
    output_.buffer() += '\n';
  }
  output_.flush_if_full();
}

std::uint64_t LinePrinter::context_start(const Block& block, std::uint64_t at) const {
  const std::uint64_t first = std::max(block.offset, printed_.value_or(0));
  for (std::uint64_t lines = 0; lines < before_ && at > first; ++lines)
    at = block.offset + (block.lines.substr(0, at - block.offset - 1).rfind(grep_.line_end) + 1);
  return at;
}

Range LinePrinter::line_at(const Block& block, std::uint64_t at) const {
  return {at, block.offset + block.lines.find(grep_.line_end, at - block.offset)};
}

void LinePrinter::print_line(const Block& block, Range line, char separator) {
  const auto text = [&](Range range) {
    return block.lines.substr(range.begin - block.offset, range.size());
  };
  std::string& out = output_.buffer();
  printed_ = line.end + 1;
  if (!grep_.only_matching) print_head(block, line, separator);
  if (wants_matches() && (separator == ':') != grep_.invert_match) {
    for (auto match = std::ranges::lower_bound(block.matches, line.begin, {}, &Range::begin);
         match != block.matches.end() && match->begin < line.end; ++match) {
      grep_.only_matching ? print_head(block, *match, separator)
                          : void(out += text({line.begin, match->begin}));
      print(text(*match), kMatch);
      if (grep_.only_matching) out += grep_.line_end;
      line.begin = match->end;
      output_.flush_if_full();
    }
  }
  if (!grep_.only_matching) out += text({line.begin, line.end + 1});
  output_.flush_if_full();
}

void LinePrinter::print_head(const Block& block, Range text, char separator) {
  const auto print_number = [&](std::uint64_t number) {
    const fmt::format_int digits(number);
    print(grep_.initial_tab ? fmt::format("{:{}}", number, number_width_)
                            : std::string_view(digits.data(), digits.size()),
          kNumber);
    print({&separator, 1}, kSeparator);
  };
  print_name(separator);
  if (grep_.line_number) print_number(block.source.lines_before(text.begin) + 1);
  if (grep_.byte_offset) print_number(text.begin);
  if (grep_.initial_tab && text.size() != 0 &&
      (shows_name_ || grep_.line_number || grep_.byte_offset))
    output_.buffer() += '\t';
}

void LinePrinter::print_name(char separator) {
  if (!shows_name_) return;
  print(name_, kName);
  grep_.null ? output_.buffer().push_back('\0') : print({&separator, 1}, kSeparator);
}

void LinePrinter::print(std::string_view text, std::string_view colour) {
  std::string& out = output_.buffer();
  if (has_colour_) out.append("\x1b[").append(colour).append("m\x1b[K");
  out += text;
  if (has_colour_) out += "\x1b[m\x1b[K";
}

}  // namespace warpcomb::cli
