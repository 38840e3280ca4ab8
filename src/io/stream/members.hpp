// zip and tar, by libarchive.
#pragma once

#include <memory>
#include <vector>

#include "io/stream/input.hpp"

namespace warpcomb::io {

/// The inputs in a file: itself or, if it is zip or tar, each regular file within, in the order
/// stored. A member is named ARCHIVE{PATH}, and may be compressed or an archive in turn.
class Members {
 public:
  explicit Members(std::unique_ptr<Input> file);
  ~Members();

  [[nodiscard]] bool is_archive() const { return is_archive_; }

  /// Null after the last. It is valid until the next call. After an Error, here or in reading a
  /// member, the next call goes on with whatever can still be read.
  Input* next();

 private:
  class Archive;

  bool is_archive_;
  std::vector<std::unique_ptr<Archive>> open_;  // The innermost is last.
  std::unique_ptr<Input> waiting_;
  std::unique_ptr<Input> current_;
};

/// Passes each to `use`, and stops at the first error. `advice` is Input::refuse_unreadable's.
void for_each_member(const std::string& path, const ReadOptions& options, std::string_view advice,
                     const std::function<void(Input&)>& use);

}  // namespace warpcomb::io
