// What build.ninja, and the files that it includes, say about the order of a build.
#pragma once

#include <filesystem>

#include "io/stream/input.hpp"
#include "warpcomb/io/graphs.hpp"

namespace warpcomb::io {

struct NinjaManifest {
  static constexpr std::uint32_t kNoStatement = UINT32_MAX;

  /// A line that begins with `build`. Its numbers are those of `paths`.
  struct Statement {
    std::vector<dag::Node> outputs;
    std::vector<dag::Node> inputs;  ///< Explicit, implicit, order-only, and from a dyndep file.
    bool is_phony = false;
  };

  explicit NinjaManifest(Input& input);

  /// In the one spelling that `paths` has.
  static std::string normalise(std::string path);
  /// The statement that makes the file at `path`, or kNoStatement.
  [[nodiscard]] std::uint32_t maker_of(const std::string& path) const;

  Names paths;
  std::vector<std::uint32_t> makers;  ///< For each path.
  std::vector<Statement> statements;
  std::vector<dag::Node> defaults;
  std::filesystem::path log;
};

}  // namespace warpcomb::io
