#pragma once

#include <cstdint>
#include <deque>
#include <string_view>

namespace warpcomb::cli {

/// Tells which file a record came from, when several files are searched as one stream.
class RecordFiles {
 public:
  /// `path` must outlive this.
  void begin_file(std::string_view path) { files_.push_back({path, records_}); }
  void begin_record() { ++records_; }
  [[nodiscard]] std::uint64_t records() const { return records_; }

  /// `record` must not decrease from call to call.
  std::string_view path_of(std::uint64_t record) {
    while (files_.size() > 1 && files_[1].first_record <= record) files_.pop_front();
    return files_.front().path;
  }

 private:
  struct File {
    std::string_view path;
    std::uint64_t first_record;
  };

  std::deque<File> files_;
  std::uint64_t records_ = 0;
};

}  // namespace warpcomb::cli
