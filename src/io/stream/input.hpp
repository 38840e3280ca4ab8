// What every reader reads from: a file's bytes, once each layer of packing is undone.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/memory/spool.hpp"
#include "core/threads.hpp"
#include "io/stream/block_reader.hpp"
#include "io/stream/signatures.hpp"
#include "io/text.hpp"
#include "warpcomb/error.hpp"

namespace warpcomb::io {

/// A file's device and inode; zeros if it has none.
using FileIdentity = std::pair<std::uint64_t, std::uint64_t>;

struct ReadOptions {
  std::string encoding{};  ///< Of text without a byte-order mark. By default it is left as it is.
  bool is_text = true;     ///< Otherwise no mark is heeded.
  bool is_raw = false;     ///< The bytes as they are: nothing is decoded, unpacked or refused.
  bool is_live = false;    ///< A pipe is read as its bytes arrive, in blocks of any size.
  /// Asked when a signal breaks a read; true stops it with an Error.
  bool (*interrupted)() = nullptr;
};

/// A file, or standard input for "-", decompressed and in UTF-8.
class Input : public BlockReader {
 public:
  explicit Input(const std::string& path, ReadOptions options = {});
  /// For bytes that come from elsewhere, under those names.
  Input(std::string path, std::string name, std::unique_ptr<Source> source, ReadOptions options);
  Input(std::string path, std::string name, Spool bytes, ReadOptions options);

  /// Throws as opening `path` would, so that a long run need not find out at its last file.
  static void check_readable(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// For messages.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const ReadOptions& options() const { return options_; }

  /// What the decoded bytes begin as.
  [[nodiscard]] Content content() const { return signature_.content; }
  /// Whether the bytes are those of the regular file at path().
  [[nodiscard]] bool is_plain_file() const { return file_ != nullptr && path_ != "-"; }
  /// That of the regular file that it opened, even if it is decoded.
  [[nodiscard]] FileIdentity identity() const { return identity_; }
  /// Its size, if it is a regular file that is not decoded, as standard input may be.
  [[nodiscard]] std::optional<std::uint64_t> size() const;
  /// If standard input is such a file, leaves all but its first `bytes` for the next program.
  void leave_after(std::uint64_t bytes);

  /// Whether read_some would go straight to a file, without a copy and without a pause.
  [[nodiscard]] bool reads_directly() const { return file_ != nullptr && needs_source(); }
  /// Writes some bytes to `to`, or none at the end. The threads share a large read, and each passes
  /// its part to `look` while that is in its cache.
  std::size_t read_some(Threads& threads, std::span<char> to,
                        const std::function<void(std::span<char>)>& look = {});

  /// Of the next unread byte of a plain file.
  [[nodiscard]] std::uint64_t position() const;
  /// Fills `to` from any place in a plain file, and returns its size, or less at the end. Threads
  /// may call it side by side.
  [[nodiscard]] std::size_t read_at(std::uint64_t offset, std::span<char> to) const;
  /// From here on, reads only these bytes of a plain file.
  void keep_range(std::uint64_t begin, std::uint64_t end);

  /// Drops a UTF-8 byte-order mark. Call it before reading.
  void skip_byte_order_mark();

  /// Throws an error that begins with name().
  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> cause, Args&&... args) const {
    throw Error(name_ + ": " + fmt::format(cause, std::forward<Args>(args)...));
  }
  /// Throws if it is an archive, or opaque. `alternative` ends the message.
  void refuse_unreadable(std::string_view alternative = {}) const;

 private:
  class File;

  void decode();
  Signature look_at_start();

  std::string path_;
  std::string name_;
  ReadOptions options_;
  File* file_ = nullptr;  // The reader's source, if it is a regular file.
  FileIdentity identity_;
  Signature signature_;
};

}  // namespace warpcomb::io
