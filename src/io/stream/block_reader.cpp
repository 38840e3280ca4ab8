#include "io/stream/block_reader.hpp"

#include <algorithm>
#include <cstring>

#include "warpcomb/error.hpp"

namespace warpcomb::io {

using namespace std::chrono_literals;

bool BlockReader::read_more() {
  if (fault_) std::rethrow_exception(fault_);
  if (has_ended_) return false;
  const std::size_t size = unread_.size();
  if (size != 0 && unread_.data() != block_.data())
    std::memmove(block_.data(), unread_.data(), size);
  if (size == block_.size()) block_.resize(2 * size);
  unread_ = {block_.data(), size};
  const std::size_t got = source_->read(block_.data() + size, block_.size() - size);
  unread_ = {block_.data(), size + got};
  has_ended_ = got == 0;
  is_paused_ = false;
  return got != 0;
}

void BlockReader::gather(std::size_t least) {
  try {
    while (unread_.size() < least && read_more()) {
    }
  } catch (const Error& error) {
    if (unread_.empty() || error.kind() == Error::Kind::interrupted) throw;
    fault_ = std::current_exception();
  }
}

void BlockReader::gather_arrived() {
  while (unread_.size() < block_.size() && !has_ended_ && !fault_ && wait(0ms))
    gather(unread_.size() + 1);
}

std::string_view BlockReader::peek_block() {
  gather(block_.size());
  return unread_;
}

void BlockReader::refill() {
  if (on_pause_ && is_paused()) on_pause_();
  gather(is_live_ ? 1 : block_.size());
  gather_arrived();
}

std::size_t BlockReader::read(char* to, std::size_t size) {
  std::size_t filled = 0;
  for (std::size_t got = 1; filled < size && got != 0; filled += got) {
    if (unread_.empty() && !fault_ && !has_ended_ && size - filled >= kBlockBytes) {
      has_ended_ = (got = source_->read(to + filled, size - filled)) == 0;
    } else {
      skip(got = peek().copy(to + filled, size - filled));
    }
  }
  return filled;
}

std::size_t BlockReader::wait_for(std::size_t least) {
  constexpr std::size_t kPipeBytes = 1 << 20;
  if (!is_live_) return SIZE_MAX;
  if (const std::size_t size = std::max(least, kPipeBytes); block_.size() < size) {
    ByteBuffer larger;
    larger.resize(size);
    unread_ = {larger.data(), unread_.copy(larger.data(), size)};
    block_ = std::move(larger);
  }
  gather(least);
  gather_arrived();
  return unread_.size();
}

bool BlockReader::is_paused() {
  if (!is_live_ || !unread_.empty()) return false;
  const auto patience = std::chrono::ceil<std::chrono::milliseconds>(
      last_pause_ + 10ms - std::chrono::steady_clock::now());
  if (wait(is_paused_ ? 0ms : std::max(patience, 0ms))) return false;
  last_pause_ = std::chrono::steady_clock::now();
  return is_paused_ = true;
}

void BlockReader::restart() {
  unread_ = {};
  has_ended_ = false;
}

}  // namespace warpcomb::io
