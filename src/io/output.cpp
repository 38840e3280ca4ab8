#include "io/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "core/messages.hpp"

namespace warpcomb::io {
namespace {

using Status = struct stat;

std::atomic<const char*> unfinished_path = nullptr;

void refuse_inputs(const std::string& name, const Status& output,
                   std::span<const std::string> inputs) {
  if (!S_ISREG(output.st_mode)) return;
  for (const std::string& path : inputs) {
    Status input{};
    const int failed = path == "-" ? fstat(STDIN_FILENO, &input) : stat(path.c_str(), &input);
    if (failed == 0 && input.st_dev == output.st_dev && input.st_ino == output.st_ino) {
      throw Error(fmt::format("cannot write {}: it is also the input {}", name, path));
    }
  }
}

mode_t mode_of_new_file() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

}  // namespace

Output::Output(const std::string& path, std::span<const std::string> inputs)
    : descriptor_(STDOUT_FILENO) {
  const bool standard = path.empty() || path == "-";
  if (!standard) name_ = path;
  Status status{};
  const bool exists = (standard ? fstat(STDOUT_FILENO, &status) : stat(path.c_str(), &status)) == 0;
  if (exists) refuse_inputs(name_, status, inputs);
  if (standard) return;
  if (exists && !S_ISREG(status.st_mode)) {  // A pipe or a device cannot be replaced.
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) throw_errno("cannot write " + name_);
    return;
  }
  if (exists && access(path.c_str(), W_OK) != 0) throw_errno("cannot write " + name_);
  open_beside(exists ? std::filesystem::canonical(path).string() : path);
  fchmod(descriptor_, exists ? status.st_mode & 0777 : mode_of_new_file());
}

Output::~Output() {
  if (descriptor_ > STDOUT_FILENO) close(descriptor_);
  if (!unfinished_.empty()) discard_unfinished();
}

void Output::open_beside(const std::string& path) {
  std::string temporary = std::filesystem::path(path).replace_filename(".warpcomb-XXXXXX");
  descriptor_ = mkostemp(temporary.data(), O_CLOEXEC);
  if (descriptor_ < 0) throw_errno("cannot write " + name_);
  target_ = path;
  unfinished_ = std::move(temporary);
  unfinished_path = unfinished_.c_str();
}

void Output::discard_unfinished() noexcept {
  if (const char* path = unfinished_path.exchange(nullptr)) unlink(path);
}

bool Output::is_terminal() const { return isatty(descriptor_) != 0; }

void Output::flush() {
  for (std::string_view rest = buffer_; !rest.empty();) {
    const ssize_t written = write(descriptor_, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) throw_errno("cannot write " + name_);
    if (written > 0) rest.remove_prefix(static_cast<std::size_t>(written));
  }
  buffer_.clear();
}

void Output::commit() {
  flush();
  if (unfinished_.empty()) return;
  if (close(std::exchange(descriptor_, -1)) != 0 ||
      std::rename(unfinished_.c_str(), target_.c_str()) != 0) {
    throw_errno("cannot write " + name_);
  }
  unfinished_path = nullptr;
  unfinished_.clear();
}

}  // namespace warpcomb::io
