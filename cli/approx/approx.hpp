// What the parts of `warpcomb approx` share.
#pragma once

#include "cli/search/line_search.hpp"
#include "io/search/approx_files.hpp"

namespace warpcomb::cli {

struct ApproxArguments : SearchArguments {
  io::ApproxFileOptions search;
  std::string format = "tsv";
  std::string input_format = "auto";
  bool whole_words = false;
  bool shows_text = false;
};

/// The patterns of the command line. What a list means depends on the alphabet.
class ApproxPatterns {
 public:
  explicit ApproxPatterns(const ApproxArguments& arguments);

  /// The first call decides whether lists are sheets of sequences. `advice` ends a message about a
  /// letter that is not in the alphabet.
  approx::Searcher compile(const approx::Options& options, std::string_view advice = {});

  /// As the latest call of compile() read them.
  [[nodiscard]] const std::vector<io::NamedPattern>& list() const { return list_; }
  [[nodiscard]] bool empty() const;

 private:
  struct Source {
    std::string file;  // Empty for an argument.
    std::vector<io::NamedPattern> patterns;
  };

  std::vector<Source> sources_;
  std::vector<io::NamedPattern> list_;
};

/// A row for each hit. The arguments must outlive it.
std::unique_ptr<FileMatcher> make_hit_matcher(Context& context, io::Output& output,
                                              const ApproxArguments& arguments,
                                              ApproxPatterns& patterns);

class ApproxFinder : public LineFinder {
 public:
  /// Until this is called, a finder of each pattern's best matches only learns their distances.
  virtual void settle() = 0;
};

std::unique_ptr<ApproxFinder> make_approx_finder(Context& context, const ApproxArguments& arguments,
                                                 ApproxPatterns& patterns);

}  // namespace warpcomb::cli
