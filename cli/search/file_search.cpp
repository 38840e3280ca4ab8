#include "cli/search/file_search.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>

#include "io/stream/folders.hpp"

namespace warpcomb::cli {
namespace {

namespace fs = std::filesystem;

/// Whether the glob matches the name, or what follows one of its slashes.
bool matches_suffix(const std::string& glob, const std::string& name) {
  for (std::size_t at = 0; fnmatch(glob.c_str(), &name[at], 0) != 0;) {
    at = name.find('/', at) + 1;
    if (at == 0) return false;
  }
  return true;
}

void print_run(const RunInfo& run, double wall_seconds) {
  const double gigabytes = static_cast<double>(run.bytes) / 1e9;
  fmt::print(stderr,
             "engine: {}\n"
             "throughput: {} letters searched in {:.4f} s, {:.3g} GB/s; with reading and writing "
             "{:.4f} s, {:.3g} GB/s\n",
             run.engine.empty() ? "none, as there was no text" : run.engine, run.bytes, run.seconds,
             run.seconds > 0 ? gigabytes / run.seconds : 0, wall_seconds, gigabytes / wall_seconds);
}

}  // namespace

FileWalk::FileWalk(const SearchArguments& arguments, bool reads_opaque)
    : arguments_(arguments), reads_opaque_(reads_opaque) {
  if (options_.files.empty()) options_.recurses() ? add_folder("") : add_operand("-");
  for (const std::string& path : options_.files) add_operand(path);
  for (const auto& [is_file, value] : arguments.patterns) {
    if (is_file) inputs_.push_back(value);
  }
  refuse_second_standard_input(inputs_);
}

void FileWalk::add_operand(const std::string& path) {
  std::error_code ignored;
  const fs::file_status status = path == "-" ? fs::file_status() : fs::status(path, ignored);
  const bool is_folder = fs::is_directory(status);
  if (is_folder && options_.folders == FileOptions::Folders::skip) return;
  if (options_.skips_devices && fs::is_other(status)) return;
  if (fs::exists(status) && !wants(without_last_slashes(path), is_folder)) return;
  if (is_folder && options_.recurses()) return add_folder(path);
  files_.push_back(path);
  inputs_.push_back(path);
  ++named_files_;
}

void FileWalk::add_folder(const std::string& folder) {
  const std::size_t first = files_.size();
  io::list_files(folder,
                 {!as_grep_, options_.follows_links,
                  [&](const std::string& name, bool is_folder) { return wants(name, is_folder); },
                  [&](const Error& error) { report(error); }},
                 files_);
  std::replace(files_.begin() + static_cast<std::ptrdiff_t>(first), files_.end(), std::string("-"),
               std::string("./-"));
  // Standard output is known when a file is opened, which spares each a call to the system.
  if (!arguments_.common.output.empty() && !io::is_standard_output(arguments_.common.output))
    inputs_.insert(inputs_.end(), files_.begin() + static_cast<std::ptrdiff_t>(first),
                   files_.end());
  has_several_ = true;
}

// The last glob that matches decides. If none does, the first tells what was meant.
bool FileWalk::wants(const std::string& name, bool is_folder) const {
  if (is_folder)
    return std::ranges::none_of(options_.excluded_folders,
                                [&](const auto& glob) { return matches_suffix(glob, name); });
  for (auto glob = options_.globs.rbegin(); glob != options_.globs.rend(); ++glob) {
    if (matches_suffix(glob->pattern, name)) return glob->includes;
  }
  return options_.globs.empty() || !options_.globs.front().includes;
}

void FileWalk::rehearse(FileMatcher& matcher) {
  is_rehearsing_ = true;
  for (std::size_t i = 0; i < files_.size(); ++i) {
    std::error_code ignored;
    const std::string& path = files_[i];
    try {
      if (path != "-" && !fs::is_other(fs::status(path, ignored))) {
        search_file(std::make_unique<io::Input>(path, options_.reading), matcher, nullptr);
        continue;
      }
      io::Input pipe(path, {.is_raw = true});
      Kept& kept = kept_[i] = {Spool(), pipe.name()};
      Spool first;
      beyond_recovery([&] {
        for (std::string_view block; !(block = pipe.peek()).empty(); pipe.skip(block.size())) {
          first.write(block);
          kept.bytes.write(block);
        }
      });
      search_file(std::make_unique<io::Input>(path, kept.name, std::move(first), options_.reading),
                  matcher, nullptr);
    } catch (const Error& error) {
      report(error);
    }
  }
  matcher.finish();
  is_rehearsing_ = false;
}

int FileWalk::search(FileMatcher& matcher, io::Output& output) {
  const std::vector<std::uint64_t> weights = weigh_files();
  for (std::size_t i = 0; i < files_.size() && !matcher.is_satisfied;) {
    std::size_t stop = i;
    while (stop < weights.size() && weights[stop] != 0) ++stop;
    if (stop > i + 1) {
      search_shared({i, stop}, weights, matcher, output);
      i = stop;
    } else {
      open_and_search(i++, matcher, output);
    }
  }
  matcher.finish();
  has_failed_ &= !matcher.is_satisfied;
  if (!has_failed_ || !output.replaces_file()) output.commit();
  if (arguments_.common.verbose) print_run(matcher.run, seconds_since(start_));
  if (has_failed_) return kFailure;
  return matcher.found ? 0 : kNothingFound;
}

void FileWalk::open_and_search(std::size_t file, FileMatcher& matcher, io::Output& output) {
  try {
    const auto kept = kept_.find(file);
    search_file(kept == kept_.end()
                    ? std::make_unique<io::Input>(files_[file], options_.reading)
                    : std::make_unique<io::Input>(files_[file], kept->second.name,
                                                  std::move(kept->second.bytes), options_.reading),
                matcher, &output);
  } catch (const Error& error) {
    report(error, &output);
  }
}

void FileWalk::search_file(std::unique_ptr<io::Input> file, FileMatcher& matcher,
                           io::Output* output) {
  const auto pause = [&matcher, output] {
    beyond_recovery([&] {
      matcher.pause();
      if (output != nullptr) output->flush();
    });
  };
  if (file->identity() == standard_output_ && standard_output_ != io::FileIdentity()) {
    if (as_grep_)
      report(Error(file->path() + ": input file is also the output", Error::Kind::system), output);
    return;
  }
  const bool is_standard = file->path() == "-";
  const std::string label = options_.label.value_or(as_grep_ ? "(standard input)" : "-");
  file->on_pause(pause);
  for (io::Members members(std::move(file)); !matcher.is_satisfied;) {
    try {
      io::Input* input = members.next();
      if (input == nullptr) break;
      if (input->content() == io::Content::opaque && arguments_.grep.skips_binary()) continue;
      if (!reads_opaque_) input->refuse_unreadable("; --raw searches its bytes");
      matcher.search({is_standard ? label + input->path().substr(1) : input->path(),
                      has_several_ || members.is_archive()},
                     *input);
    } catch (const Error& error) {
      report(error, output);
    }
  }
  if (options_.line_buffered) pause();
}

void FileWalk::report(const Error& error, io::Output* output) {
  if (dynamic_cast<const io::FatalError*>(&error) != nullptr) throw io::FatalError(error);
  if (is_rehearsing_) return;
  if (output != nullptr) beyond_recovery([output] { output->catch_up(); });
  if (!options_.no_messages || error.kind() != Error::Kind::system) print_note(error.what());
  has_failed_ = true;
}

}  // namespace warpcomb::cli
