// The walk through a folder's files.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/stream/input.hpp"

namespace warpcomb::io {

struct Listing {
  bool is_sorted = false;  ///< By name; otherwise as the system lists them.
  bool follows_links = false;
  /// Is asked of each file and folder, by its own name.
  std::function<bool(const std::string& name, bool is_folder)> wants;
  /// Is told of a folder that cannot be read.
  std::function<void(const Error&)> report;
};

/// Appends the regular files under `folder`, and links that lead nowhere if links are followed. An
/// empty `folder` is the current one, and adds nothing to the names.
void list_files(const std::string& folder, const Listing& listing, std::vector<std::string>& files);

FileIdentity identify(const std::string& path);

}  // namespace warpcomb::io
