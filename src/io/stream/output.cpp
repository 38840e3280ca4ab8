#include "io/stream/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <utility>

#include "core/messages.hpp"
#include "io/text.hpp"

namespace warpcomb::io {
namespace {

namespace fs = std::filesystem;
using Status = struct stat;

// A signal handler reads this, so it cannot grow.
std::array<std::atomic<const char*>, Output::kMaxFiles> unfinished_paths{};

void replace_unfinished(const char* old_path, const char* new_path) {
  for (auto& slot : unfinished_paths) {
    const char* expected = old_path;
    if (slot == old_path && slot.compare_exchange_strong(expected, new_path)) return;
  }
}

void refuse_inputs(const std::string& name, const Status& output,
                   std::span<const std::string> inputs) {
  if (!S_ISREG(output.st_mode)) return;
  for (const std::string& path : inputs) {
    Status input{};
    const int failed = path == "-" ? fstat(STDIN_FILENO, &input) : stat(path.c_str(), &input);
    if (failed == 0 && input.st_dev == output.st_dev && input.st_ino == output.st_ino)
      throw Error(fmt::format("cannot write {}: it is also the input {}", name, path));
  }
}

/// The entry of /proc/PID/fd that `path` leads to, as /dev/stdout and /dev/fd/3 do; or nothing. It
/// stands for a file that is open already, and perhaps holds what others have written.
fs::path descriptor_entry(fs::path path) {
  constexpr int kMaxLinks = 40;  // As many as Linux follows.
  std::error_code failed;
  for (int link = 0; link < kMaxLinks && !failed; ++link) {
    const fs::path folder = fs::canonical(fs::absolute(path).parent_path(), failed);
    if (folder.native().starts_with("/proc/") && folder.filename() == "fd")
      return folder / path.filename();
    path = folder / fs::read_symlink(path, failed);
  }
  return {};
}

/// The descriptor of this process that `path` names, if it names one.
std::optional<int> own_descriptor(const std::string& path) {
  if (path == "-") return STDOUT_FILENO;
  const fs::path entry = descriptor_entry(path);
  if (entry.empty() || !entry.native().starts_with((fs::canonical("/proc/self") / "").native()))
    return std::nullopt;
  return parse_number<int>(entry.filename().native());
}

/// A copy shares the position of the original, and its appending. A descriptor that closes on exec
/// was not inherited: the user's is closed, and its number went to a file of this process.
int copy_inherited(int descriptor) {
  if (fcntl(descriptor, F_GETFD) == 0 && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY)
    return fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  errno = EBADF;
  return -1;
}

mode_t mode_of_new_file() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

}  // namespace

Output::Output(const std::string& path, std::span<const std::string> inputs, Compressed compressed)
    : descriptor_(STDOUT_FILENO) {
  if (std::string_view name = path; compressed == Compressed::here)
    compressor_ = take_compression(name);
  const bool standard = path.empty() || path == "-";
  if (!standard) name_ = path;
  Status status{};
  const bool exists = (standard ? fstat(STDOUT_FILENO, &status) : stat(path.c_str(), &status)) == 0;
  if (exists) refuse_inputs(name_, status, inputs);
  if (standard) return;
  // A pipe, a device and a file that is open already cannot be replaced.
  if ((exists && !S_ISREG(status.st_mode)) || !descriptor_entry(path).empty()) {
    const std::optional<int> own = own_descriptor(path);
    const int appending = S_ISREG(status.st_mode) ? O_APPEND : 0;
    descriptor_ = own ? copy_inherited(*own) : open(path.c_str(), O_WRONLY | O_CLOEXEC | appending);
    if (descriptor_ < 0) throw_errno("cannot write " + name_);
    return;
  }
  if (exists && access(path.c_str(), W_OK) != 0) throw_errno("cannot write " + name_);
  open_beside(exists ? fs::canonical(path).string() : path);
  fchmod(descriptor_, exists ? status.st_mode & 0777 : mode_of_new_file());
}

Output::~Output() {
  if (descriptor_ > STDOUT_FILENO) close(descriptor_);
  if (unfinished_.empty()) return;
  unlink(unfinished_.c_str());
  replace_unfinished(unfinished_.c_str(), nullptr);
}

void Output::open_beside(const std::string& path) {
  std::string temporary = fs::path(path).replace_filename(".warpcomb-XXXXXX");
  descriptor_ = mkostemp(temporary.data(), O_CLOEXEC);
  if (descriptor_ < 0) throw_errno("cannot write " + name_);
  target_ = path;
  unfinished_ = std::move(temporary);
  replace_unfinished(nullptr, unfinished_.c_str());
}

void Output::discard_unfinished() noexcept {
  for (auto& slot : unfinished_paths) {
    if (const char* path = slot == nullptr ? nullptr : slot.exchange(nullptr)) unlink(path);
  }
}

bool Output::is_terminal() const { return isatty(descriptor_) != 0; }

void Output::flush() { write({}); }

void Output::write(std::string_view bytes) {
  if (compressor_ == nullptr) {
    send(buffer_);
    buffer_.clear();
    return send(bytes);
  }
  if (bytes.empty() && !buffer_.empty()) compress_buffer();
  for (; !bytes.empty(); bytes.remove_prefix(std::min(bytes.size(), kMemberBytes))) {
    if (buffer_.append(bytes.substr(0, kMemberBytes)).size() >= kMemberBytes) compress_buffer();
  }
}

void Output::compress_buffer() {
  send(compressor_(buffer_));
  buffer_.clear();
  has_member_ = true;
}

void Output::send(std::string_view bytes) {
  while (!bytes.empty()) {
    if (descriptor_ < 0)
      descriptor_ = open(unfinished_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW);
    if (descriptor_ < 0) throw_errno("cannot write " + name_);
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw_errno("cannot write " + name_);
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void Output::rest() {
  if (!unfinished_.empty() && descriptor_ >= 0 && close(std::exchange(descriptor_, -1)) != 0)
    throw_errno("cannot write " + name_);
}

void Output::commit() {
  flush();
  if (compressor_ != nullptr && !has_member_)
    compress_buffer();  // No bytes at all would be damage.
  if (unfinished_.empty()) return;
  rest();
  if (std::rename(unfinished_.c_str(), target_.c_str()) != 0) throw_errno("cannot write " + name_);
  replace_unfinished(unfinished_.c_str(), nullptr);
  unfinished_.clear();
}

bool is_standard_output(const std::string& path) {
  return !path.empty() && own_descriptor(path) == STDOUT_FILENO;
}

void refuse_same_output(const std::string& first, const std::string& second) {
  const auto place = [](const std::string& path) {
    std::error_code ignored;
    const std::optional<int> own = own_descriptor(path);
    const fs::path whole = fs::absolute(own ? fmt::format("/proc/self/fd/{}", *own) : path);
    const fs::path resolved = fs::weakly_canonical(whole, ignored);
    return resolved.empty() ? whole : resolved;
  };
  if (first.empty() || second.empty() || place(first) != place(second) ||
      place(first) == "/dev/null")
    return;
  throw Error(
      fmt::format("cannot write two results to {}", second == "-" ? "standard output" : second));
}

}  // namespace warpcomb::io
