#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace warpcomb::io {

/// A file, or standard input for "-", read in blocks and unzipped if it is gzip.
class Input {
 public:
  /// `interrupted` is asked when a signal breaks a read; true stops it with an Error.
  explicit Input(const std::string& path, bool (*interrupted)() = nullptr, bool unzip = true);
  ~Input();
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  /// Throws as opening `path` would, so that a long run need not find out at its last file.
  static void check_readable(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// For messages.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// The unread bytes of the current block, or the next block; empty at the end. Every block but
  /// the last is full, so the first shows the start of the file.
  std::string_view peek() {
    if (unread_.empty()) refill();
    return unread_;
  }
  void skip(std::size_t bytes) { unread_.remove_prefix(bytes); }

  /// Fills `to` and returns `size`, or less at the end.
  std::size_t read(char* to, std::size_t size);

  [[nodiscard]] bool starts_as_gzip();
  [[nodiscard]] bool is_zipped() const { return gunzip_ != nullptr; }

  /// From here on, reads only these bytes of a regular file that is not being unzipped.
  void keep_range(std::uint64_t begin, std::uint64_t end);

  /// Drops a UTF-8 byte-order mark. Call it before reading.
  void skip_byte_order_mark();

  /// Throws if the file is UTF-16, or compressed by anything but gzip: searching such bytes
  /// would silently find nothing. `alternative` ends the message. Call it before reading.
  void refuse_unreadable(std::string_view alternative = {});

 private:
  class Gunzip;
  struct Descriptor {
    int number = 0;
    ~Descriptor();
  };

  void refill();
  std::size_t read_raw(char* to, std::size_t size);

  std::string path_;
  std::string name_;
  Descriptor file_;
  bool (*interrupted_)();
  std::uint64_t left_ = UINT64_MAX;  ///< 0 at the end.
  std::vector<char> block_;
  std::string_view unread_;
  std::unique_ptr<Gunzip> gunzip_;
};

}  // namespace warpcomb::io
