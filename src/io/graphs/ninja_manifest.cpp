// Ninja's manual has the syntax. Only paths are evaluated, and the variables that they may use.
#include "io/graphs/ninja_manifest.hpp"

#include <set>

#include "core/messages.hpp"
#include "io/stream/lines.hpp"

namespace warpcomb::io {
namespace {

namespace fs = std::filesystem;

struct Scope {
  const Scope* parent = nullptr;
  std::map<std::string, std::string, std::less<>> variables{};
};

/// What all the files of a manifest share.
struct Progress {
  NinjaManifest& manifest;
  fs::path folder;
  std::set<std::string> dyndep_files{};
  std::size_t bytes_read = 0;
  std::size_t bytes_expanded = 0;
};

bool is_in_name(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '-'; }

class Parser {
 public:
  Parser(Progress& progress, Input& input, Scope& scope, std::size_t depth)
      : progress_(progress),
        manifest_(progress.manifest),
        name_(input.name()),
        text_(read_all(input, 4)),
        scope_(scope),
        depth_(depth) {
    constexpr std::size_t kCostOfFile = 1 << 13;
    progress.bytes_read += text_.size() + kCostOfFile;
    if (progress.bytes_read > 2 * kLargestDocument)
      input.fail("the build's files are larger than the limit of {} MiB",
                 2 * kLargestDocument >> 20);
    std::erase(text_, '\r');
  }

  void read() {
    while (skip_empty_lines(), at_ < text_.size()) {
      line_start_ = at_;
      const std::string_view word = take_name();
      if (take('=')) {
        scope_.variables[std::string(word)] = expand(take_value(), scope_);
      } else if (word == "build") {
        read_statement();
      } else if (word == "rule" || word == "pool") {
        take_name();
        end_line();
        take_bindings();
      } else if (word == "default") {
        append(take_paths(), scope_, manifest_.defaults);
        end_line();
      } else if (word == "include" || word == "subninja") {
        Scope inner{&scope_};
        include(expand(take_value(), scope_), word == "include" ? scope_ : inner);
      } else {
        fail("expected a statement of Ninja's, not " + quote(word));
      }
    }
  }

 private:
  using Paths = std::vector<std::string_view>;

  [[noreturn]] void fail(const std::string& cause) const {
    const auto line = 1 + std::ranges::count(std::string_view(text_).substr(0, line_start_), '\n');
    throw Error(place(name_, line) + cause);
  }

  [[nodiscard]] std::string_view rest() const { return std::string_view(text_).substr(at_); }

  void skip_spaces() {
    while (text_[at_] == ' ' || rest().starts_with("$\n")) at_ += text_[at_] == ' ' ? 1 : 2;
  }

  /// And comments.
  void skip_empty_lines() {
    while (at_ < text_.size()) {
      const std::string_view line = trim_start(rest(), " ");
      if (!line.empty() && line[0] != '#' && line[0] != '\n') return;
      at_ = std::min(text_.find('\n', at_), text_.size() - 1) + 1;
    }
  }

  bool take(char wanted) {
    skip_spaces();
    const bool is_there = text_[at_] == wanted;
    at_ += is_there ? 1 : 0;
    return is_there;
  }

  void end_line() {
    if (!take('\n') && at_ < text_.size())
      fail("expected the line's end, not " + quote(rest().substr(0, 20)));
  }

  std::string_view take_name() {
    skip_spaces();
    const std::size_t begin = at_;
    while (is_in_name(text_[at_]) || text_[at_] == '.') ++at_;
    if (at_ == begin) fail("expected a name, not " + quote(rest().substr(0, 20)));
    return std::string_view(text_).substr(begin, at_ - begin);
  }

  /// Up to one of `ends` that no $ escapes. They must include the $.
  std::string_view take_raw(std::string_view ends) {
    skip_spaces();
    const std::size_t begin = at_;
    while ((at_ = std::min(text_.find_first_of(ends, at_), text_.size()), text_[at_] == '$')) {
      const bool goes_on = text_[at_ + 1] == '\n';
      at_ = std::min(at_ + 2, text_.size());
      while (goes_on && text_[at_] == ' ') ++at_;
    }
    return std::string_view(text_).substr(begin, at_ - begin);
  }

  std::string_view take_value() {
    const std::string_view value = take_raw("$\n");
    end_line();
    return value;
  }

  Paths take_paths() {
    Paths paths;
    for (std::string_view path; !(path = take_raw("$ :|\n")).empty();) paths.push_back(path);
    return paths;
  }

  /// The indented lines that follow.
  std::vector<std::pair<std::string_view, std::string_view>> take_bindings() {
    std::vector<std::pair<std::string_view, std::string_view>> bindings;
    while (skip_empty_lines(), text_[at_] == ' ') {
      const std::string_view name = take_name();
      if (!take('=')) fail("expected '=' after " + quote(name));
      bindings.emplace_back(name, take_value());
    }
    return bindings;
  }

  std::string_view look_up(std::string_view name, const Scope* scope) {
    constexpr std::size_t kMaxGrowth = 64;
    for (; scope != nullptr; scope = scope->parent) {
      const auto found = scope->variables.find(name);
      if (found == scope->variables.end()) continue;
      progress_.bytes_expanded += found->second.size();
      if (progress_.bytes_expanded > kLongestLine + kMaxGrowth * progress_.bytes_read)
        fail(fmt::format("variables make the text over {} times as long, which is the limit",
                         kMaxGrowth));
      return found->second;
    }
    return "";
  }

  std::string expand(std::string_view raw, const Scope& scope) {
    std::string value;
    for (std::size_t dollar = 0; (dollar = raw.find('$')) != npos;) {
      value += raw.substr(0, dollar);
      raw.remove_prefix(dollar + 1);
      if (take_prefix(raw, "\n")) {
        raw = trim_start(raw, " ");
      } else if (!raw.empty() && contains(" :$^", raw[0])) {
        value += raw[0];
        raw.remove_prefix(1);
      } else {
        const bool has_braces = take_prefix(raw, "{");
        const std::size_t size =
            has_braces ? raw.find('}') : std::ranges::find_if_not(raw, is_in_name) - raw.begin();
        if (size == 0 || size == npos) fail("a $ escapes nothing: write $$ for one");
        value += look_up(raw.substr(0, size), &scope);
        raw.remove_prefix(size + (has_braces ? 1 : 0));
      }
    }
    return value.append(raw);
  }

  void append(const Paths& paths, const Scope& scope, std::vector<dag::Node>& numbers) {
    for (const std::string_view raw : paths) {
      const std::string path = NinjaManifest::normalise(expand(raw, scope));
      if (path.empty()) fail(fmt::format("the path {} is empty", quote(raw)));
      numbers.push_back(manifest_.paths.number(path));
    }
    manifest_.makers.resize(manifest_.paths.size(), NinjaManifest::kNoStatement);
  }

  /// Bars part the kinds of path. Validations, which follow |@, hold nothing back.
  Paths take_all_kinds() {
    Paths all = take_paths();
    while (take('|')) {
      const bool validates = text_[at_] == '@';
      at_ += validates || text_[at_] == '|' ? 1 : 0;
      const Paths more = take_paths();
      if (!validates) all.insert(all.end(), more.begin(), more.end());
    }
    return all;
  }

  /// One in a dyndep file adds to the statement that has its first output.
  void read_statement() {
    const Paths outputs = take_all_kinds();
    if (outputs.empty() || !take(':')) fail("expected the outputs, and then ':'");
    const std::string_view rule = take_name();
    const Paths inputs = take_all_kinds();
    end_line();
    const auto is_plain = [](const Paths& paths) {
      return std::ranges::none_of(paths, [](std::string_view path) { return contains(path, '$'); });
    };
    const bool are_plain = is_plain(outputs) && is_plain(inputs);
    Scope own{&scope_};
    for (const auto& [name, raw] : take_bindings()) {
      if (name == "dyndep") progress_.dyndep_files.insert(expand(raw, scope_));
      if (!are_plain) own.variables[std::string(name)] = expand(raw, scope_);
    }
    auto number = static_cast<std::uint32_t>(manifest_.statements.size());
    if (scope_.variables.contains("ninja_dyndep_version")) {
      number = manifest_.maker_of(expand(outputs[0], own));
      if (number == NinjaManifest::kNoStatement) return;
    } else {
      check_growth(name_, number, 8 * sizeof(NinjaManifest::Statement));
      manifest_.statements.emplace_back().is_phony = rule == "phony";
    }
    NinjaManifest::Statement& statement = manifest_.statements[number];
    const std::size_t known = statement.outputs.size();
    append(outputs, own, statement.outputs);
    append(inputs, own, statement.inputs);
    for (const dag::Node path : std::span(statement.outputs).subspan(known)) {
      const std::uint32_t other = std::exchange(manifest_.makers[path], number);
      if (other != number && other != NinjaManifest::kNoStatement)
        fail("several statements make " + quote(manifest_.paths[path]));
    }
  }

  void include(const std::string& path, Scope& scope) {
    if (depth_ == kDeepestNesting)
      fail(fmt::format("files include each other deeper than the limit of {}", kDeepestNesting));
    const fs::path file = progress_.folder / NinjaManifest::normalise(path);
    if (std::error_code ignored; !fs::is_regular_file(file, ignored))
      fail("there is no file " + quote(path));
    auto input = std::make_unique<Input>(file.is_absolute() ? file : "." / file);
    Parser parser(progress_, *input, scope, depth_ + 1);
    input.reset();
    parser.read();
  }

  Progress& progress_;
  NinjaManifest& manifest_;
  std::string name_;
  std::string text_;
  Scope& scope_;
  std::size_t depth_;
  std::size_t at_ = 0;
  std::size_t line_start_ = 0;
};

}  // namespace

NinjaManifest::NinjaManifest(Input& input) {
  Progress progress{*this, fs::path(input.path()).parent_path()};
  Scope top;
  Parser(progress, input, top, 0).read();
  log = progress.folder / top.variables["builddir"] / ".ninja_log";
  // The build writes these, so they may not be there yet.
  for (const std::string& path : std::exchange(progress.dyndep_files, {})) {
    const fs::path file = "." / progress.folder / normalise(path);
    if (std::error_code ignored; !fs::is_regular_file(file, ignored)) continue;
    Input more(file);
    Scope own;
    Parser(progress, more, own, 1).read();
  }
}

std::string NinjaManifest::normalise(std::string path) {
  std::ranges::replace(path, '\\', '/');
  if (!contains(path, "./") && !contains(path, "//") && !path.ends_with('/') &&
      !path.ends_with('.'))
    return path;
  path = fs::path(path).lexically_normal();
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

std::uint32_t NinjaManifest::maker_of(const std::string& path) const {
  const std::optional<dag::Node> number = paths.find(normalise(path));
  return number ? makers[*number] : kNoStatement;
}

}  // namespace warpcomb::io
