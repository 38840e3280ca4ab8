#include "io/stream/input.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "core/host_device.hpp"
#include "core/messages.hpp"
#include "io/limits.hpp"
#include "io/stream/decoder.hpp"

namespace warpcomb::io {
namespace {

using namespace std::chrono_literals;

struct SpoolSource final : Source {
  explicit SpoolSource(Spool bytes) : spool(std::move(bytes)) {}
  std::size_t read(char* to, std::size_t size) override { return spool.read(to, size); }

  Spool spool;
};

}  // namespace

class Input::File final : public Source {
 public:
  File(const std::string& path, std::string name, bool (*interrupted)())
      : name_(std::move(name)),
        descriptor_(path == "-" ? STDIN_FILENO : open(path.c_str(), O_RDONLY | O_CLOEXEC)),
        interrupted_(interrupted) {
    if (descriptor_ < 0) throw_errno("cannot open " + name_);
    if (fstat(descriptor_, &status_) != 0) status_ = {};
    if (path == "-") start_ = lseek(descriptor_, 0, SEEK_CUR);
#ifdef F_SETPIPE_SZ
    // A pipe that holds several blocks lets its writer run while this reader works. Only a hint.
    constexpr int kPipeBytes = 1 << 20;
    if (S_ISFIFO(status_.st_mode) && fcntl(descriptor_, F_GETPIPE_SZ) < kPipeBytes)
      fcntl(descriptor_, F_SETPIPE_SZ, kPipeBytes);
#endif
  }
  ~File() override {
    if (descriptor_ > STDIN_FILENO) close(descriptor_);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  [[nodiscard]] bool is_regular() const { return S_ISREG(status_.st_mode); }

  [[nodiscard]] FileIdentity identity() const { return {status_.st_dev, status_.st_ino}; }
  [[nodiscard]] std::uint64_t size() const { return status_.st_size; }

  /// Clearing a whole block would cost a small file more than reading it does.
  [[nodiscard]] std::size_t block_bytes() const {
    constexpr std::size_t kPage = 4096;
    if (!is_regular() || status_.st_size <= 0) return kBlockBytes;
    return std::min(kBlockBytes, static_cast<std::size_t>(status_.st_size) + kPage);
  }

  std::size_t read(char* to, std::size_t size) override {
    while (left_ != 0) {
      if (const ssize_t got = ::read(descriptor_, to, std::min<std::uint64_t>(size, left_));
          got >= 0) {
        left_ -= static_cast<std::size_t>(got);
        position_ += static_cast<std::size_t>(got);
        // That spares a small file the read that finds its end.
        if (is_regular() && std::cmp_less(got, size) && start_ + position_ == this->size())
          left_ = 0;
        return static_cast<std::size_t>(got);
      }
      if (errno != EINTR) throw_errno("cannot read " + name_);
      if (interrupted_ != nullptr && interrupted_())
        throw Error("interrupted", Error::Kind::interrupted);
    }
    return 0;
  }

  [[nodiscard]] std::uint64_t position() const { return position_; }

  /// By its size when it was opened.
  [[nodiscard]] std::uint64_t known_left() const {
    return std::min(left_, minus_or_zero<std::uint64_t>(size(), start_ + position_));
  }
  void pass_over(std::uint64_t bytes) { keep_range(position_ + bytes, position_ + left_); }

  [[nodiscard]] std::size_t read_at(std::uint64_t offset, std::span<char> to) const {
    std::size_t filled = 0;
    for (ssize_t got = 1; filled < to.size() && got != 0; filled += std::max<ssize_t>(got, 0)) {
      got = pread(descriptor_, &to[filled], to.size() - filled,
                  start_ + static_cast<off_t>(offset + filled));
      if (got < 0 && errno != EINTR) throw_errno("cannot read " + name_);
    }
    return filled;
  }

  bool wait(std::chrono::milliseconds most) override {
    pollfd wanted{descriptor_, POLLIN, 0};
    return is_regular() || poll(&wanted, 1, static_cast<int>(most.count())) > 0;
  }

  void keep_range(std::uint64_t begin, std::uint64_t end) {
    if (lseek(descriptor_, start_ + static_cast<off_t>(begin), SEEK_SET) < 0)
      throw_errno("cannot read " + name_);
    left_ = end - begin;
    position_ = begin;
  }

 private:
  std::string name_;
  int descriptor_;
  bool (*interrupted_)();
  struct stat status_{};
  off_t start_ = 0;
  std::uint64_t position_ = 0;
  std::uint64_t left_ = UINT64_MAX;
};

Input::Input(const std::string& path, ReadOptions options)
    : path_(path), name_(path == "-" ? "standard input" : path), options_(std::move(options)) {
  auto file = std::make_unique<File>(path_, name_, options_.interrupted);
  if (file->is_regular()) identity_ = (file_ = file.get())->identity();
  options_.is_live &= !file->is_regular();
  const std::size_t block_bytes = file->block_bytes();
  BlockReader::operator=({std::move(file), options_.is_live, block_bytes});
  decode();
}

Input::Input(std::string path, std::string name, std::unique_ptr<Source> source,
             ReadOptions options)
    : BlockReader(std::move(source), options.is_live),
      path_(std::move(path)),
      name_(std::move(name)),
      options_(std::move(options)) {
  decode();
}

Input::Input(std::string path, std::string name, Spool bytes, ReadOptions options)
    : Input(std::move(path), std::move(name), std::make_unique<SpoolSource>(std::move(bytes)),
            std::move(options)) {}

void Input::decode() {
  const auto wrap = [&](std::unique_ptr<Codec> codec) {
    BlockReader& reader = *this;
    reader = {make_decoder(name_, std::move(reader), std::move(codec)), options_.is_live};
    file_ = nullptr;
  };
  signature_ = look_at_start();
  if (options_.is_raw) return;
  for (std::size_t layers = 0; is_compressed(content()); signature_ = look_at_start()) {
    if (++layers > kDeepestPacking)
      fail("it is compressed more than {} times over", kDeepestPacking);
    wrap(make_decompressor(content()));
  }
  const std::string encoding = content() == Content::utf16      ? "UTF-16"
                               : content() == Content::utf32    ? "UTF-32"
                               : content() == Content::unmarked ? options_.encoding
                                                                : "";
  if (options_.is_text && !encoding.empty()) wrap(make_transcoder(encoding));
}

// A live writer may never send enough for a tar header. One that has sent a whole line is sending
// none.
Signature Input::look_at_start() {
  if (!options_.is_live) return find_signature(peek_block());
  for (std::size_t size = SIZE_MAX; size != unread().size() && unread().size() < kSignatureBytes;) {
    const bool may_be_tar = options_.is_text && !contains(unread(), '\n');
    if (!begins_signature(unread()) && !wait(may_be_tar ? 250ms : 0ms)) break;
    size = unread().size();
    gather(size + 1);
  }
  return find_signature(unread());
}

void Input::check_readable(const std::string& path) {
  if (path != "-" && access(path.c_str(), R_OK) != 0) throw_errno("cannot open " + path);
}

std::size_t Input::read_some(Threads& threads, std::span<char> to,
                             const std::function<void(std::span<char>)>& look) {
  constexpr std::size_t kSliceBytes = std::size_t{256} << 10;
  const bool is_direct = reads_directly();
  const std::uint64_t first = is_direct ? position() : 0;
  const std::size_t shared = is_direct && threads.count() > 1
                                 ? std::min<std::uint64_t>(to.size(), file_->known_left())
                                 : 0;
  if (shared <= kSliceBytes) {
    const std::size_t got =
        is_direct ? file_->read(to.data(), to.size()) : peek().copy(to.data(), to.size());
    if (!is_direct) skip(got);
    if (look && got != 0) look(to.first(got));
    return got;
  }
  threads.parallel_for(ceil_div(shared, kSliceBytes), [&](std::size_t i) {
    const std::span part =
        to.subspan(i * kSliceBytes, std::min(kSliceBytes, shared - i * kSliceBytes));
    if (read_at(first + i * kSliceBytes, part) != part.size())
      fail("it became shorter while it was read");
    if (look) look(part);
  });
  file_->pass_over(shared);
  return shared;
}

std::uint64_t Input::position() const { return file_->position() - unread().size(); }

std::size_t Input::read_at(std::uint64_t offset, std::span<char> to) const {
  return file_->read_at(offset, to);
}

void Input::keep_range(std::uint64_t begin, std::uint64_t end) {
  if (!is_plain_file()) fail("it can only be read from its start");
  file_->keep_range(begin, end);
  restart();
}

std::optional<std::uint64_t> Input::size() const {
  return file_ == nullptr ? std::nullopt : std::optional(file_->size());
}

void Input::leave_after(std::uint64_t bytes) {
  if (file_ != nullptr && path_ == "-") file_->keep_range(bytes, bytes);
}

void Input::skip_byte_order_mark() {
  if (peek().starts_with(kByteOrderMark)) skip(kByteOrderMark.size());
}

void Input::refuse_unreadable(std::string_view alternative) const {
  if (!signature_.advice.empty() && !options_.is_raw)
    fail("the file is {}{}", signature_.advice, alternative);
}

}  // namespace warpcomb::io
