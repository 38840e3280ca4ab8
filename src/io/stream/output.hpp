// Where results are written, so that a failure leaves no half of a file.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "io/stream/compressors.hpp"

namespace warpcomb::io {

/// Standard output or another open descriptor, or a file that is replaced only by commit().
class Output {
 public:
  static constexpr std::size_t kMaxFiles = 20'000;  ///< That are unfinished at one time.

  /// Who compresses a file whose name asks for that.
  enum class Compressed { here, by_caller };

  /// An empty path or "-" is standard output. Throws if it is the same file as one of `inputs`.
  Output(const std::string& path, std::span<const std::string> inputs,
         Compressed compressed = Compressed::here);
  virtual ~Output();
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  /// Text waits here; append to it, and call flush_if_full now and then.
  std::string& buffer() { return buffer_; }
  void flush_if_full() {
    if (buffer_.size() >= (compressor_ == nullptr ? kBufferBytes : kMemberBytes)) flush();
  }
  void flush();
  /// After what is in the buffer, and without a copy.
  virtual void write(std::string_view bytes);
  /// Call it before a note on standard error: one that waits for other outputs then has its turn.
  virtual void catch_up() {}
  void commit();
  /// Closes a file until its next write, so that there may be more outputs than descriptors.
  void rest();

  [[nodiscard]] virtual bool is_terminal() const;
  [[nodiscard]] bool replaces_file() const { return !target_.empty(); }

  /// Removes the unfinished files, if there are any. Safe in a signal handler.
  static void discard_unfinished() noexcept;

 private:
  static constexpr std::size_t kBufferBytes = std::size_t{1} << 16;
  static constexpr std::size_t kMemberBytes = std::size_t{1} << 19;  // Compressed at once.

  void send(std::string_view bytes);
  void compress_buffer();
  void open_beside(const std::string& path);

  std::string name_ = "standard output";
  std::string target_;
  std::string unfinished_;
  int descriptor_;
  std::string buffer_;
  Compressor compressor_ = nullptr;
  bool has_member_ = false;
};

/// Whether `path` is "-", or another name of that descriptor, such as /dev/stdout.
bool is_standard_output(const std::string& path);

/// Throws if two results would go to one place. An empty path is a result that is not wanted.
void refuse_same_output(const std::string& first, const std::string& second);

}  // namespace warpcomb::io
