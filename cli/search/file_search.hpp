// The walk of `match` and `approx` through their files.
#pragma once

#include <map>

#include "cli/search/search_options.hpp"
#include "core/clock.hpp"
#include "core/range.hpp"
#include "io/search/file_stream.hpp"
#include "io/stream/folders.hpp"
#include "io/stream/members.hpp"
#include "io/stream/output.hpp"

namespace warpcomb::cli {

inline constexpr int kNothingFound = 1;

/// Searches inputs one after another, and writes what it finds.
class FileMatcher {
 public:
  struct Origin {
    std::string name;  ///< As it is to be shown.
    bool is_one_of_several;
  };

  virtual ~FileMatcher() = default;
  /// An Error from reading `input` leaves the matcher ready for the next.
  virtual void search(const Origin& origin, io::Input& input) = 0;
  /// Writes what has been found so far, since the input has paused.
  virtual void pause() {}
  /// Writes all that the inputs so far give, since others' results are to follow.
  virtual void end_files() {}
  /// Takes over what a helper has found, and not written.
  virtual void absorb(const FileMatcher& /*helper*/) {}
  virtual void finish() { end_files(); }

  bool found = false;
  bool is_satisfied = false;  ///< No later input can change the outcome.
  RunInfo run;
};

using io::beyond_recovery;

/// As in grep, a file that cannot be read is reported, and does not stop the others.
class FileWalk {
 public:
  /// `reads_opaque` also searches files in formats that cannot be decoded.
  explicit FileWalk(const SearchArguments& arguments, bool reads_opaque = false);

  /// The files that the output must not replace.
  [[nodiscard]] const std::vector<std::string>& inputs() const { return inputs_; }

  /// A first pass, in which errors are not reported. Pipes are kept for the second.
  void rehearse(FileMatcher& matcher);
  /// A matcher for one of several threads that take whole files.
  using MakeHelper = std::function<std::unique_ptr<FileMatcher>(Context&, io::Output&)>;
  /// Lets search() share small and compressed files among the context's threads.
  void share(Context& context, MakeHelper make_helper);
  /// Searches, finishes the output, and returns grep's exit status.
  int search(FileMatcher& matcher, io::Output& output);

 private:
  void add_operand(const std::string& path);
  void add_folder(const std::string& folder);
  [[nodiscard]] bool wants(const std::string& name, bool is_folder) const;
  [[nodiscard]] std::vector<std::uint64_t> weigh_files() const;
  void search_shared(Range files, std::span<const std::uint64_t> weights, FileMatcher& matcher,
                     io::Output& output);
  void open_and_search(std::size_t file, FileMatcher& matcher, io::Output& output);
  void search_file(std::unique_ptr<io::Input> file, FileMatcher& matcher, io::Output* output);
  void report(const Error& error, io::Output* output = nullptr);

  struct Kept {
    Spool bytes;
    std::string name;
  };

  const SearchArguments& arguments_;
  const FileOptions& options_ = arguments_.files;
  bool as_grep_ = arguments_.grep.lines;  // In the order of files, and in naming standard input.
  bool reads_opaque_;
  io::FileIdentity standard_output_ = io::identify("/dev/stdout");
  Clock::time_point start_ = Clock::now();
  std::vector<std::string> files_;
  std::size_t named_files_ = 0;  // Those that came from no folder.
  std::vector<std::string> inputs_;
  std::map<std::size_t, Kept> kept_;
  bool has_several_ = options_.files.size() > 1;
  bool is_rehearsing_ = false;
  bool has_failed_ = false;
  Context* shared_context_ = nullptr;
  MakeHelper make_helper_;
};

}  // namespace warpcomb::cli
