#include "io/graphs/names.hpp"

#include <utility>

namespace warpcomb::io {
namespace {

std::uint32_t hash_of(std::string_view name) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(name));
}

constexpr std::size_t kShort = 7;

std::uint64_t head_of(std::string_view name) {
  std::uint64_t head = std::min(name.size(), kShort + 1);
  for (const unsigned char c : name.substr(0, kShort)) head = head << 8 | c;
  return head;
}

}  // namespace

void Names::prefetch(std::string_view name) const {
  __builtin_prefetch(&slots_[hash_of(name) & (slots_.size() - 1)]);
}

std::size_t Names::seek(std::string_view name, std::uint32_t hash) const {
  const std::uint64_t head = head_of(name);
  for (std::size_t at = hash;; ++at) {
    const Slot& slot = slots_[at &= slots_.size() - 1];
    if (slot.node == UINT32_MAX || (slot.head == head && slot.hash == hash &&
                                    (name.size() <= kShort || (*this)[slot.node] == name)))
      return at;
  }
}

std::optional<dag::Node> Names::find(std::string_view name) const {
  const dag::Node node = slots_[seek(name, hash_of(name))].node;
  return node == UINT32_MAX ? std::nullopt : std::optional(node);
}

dag::Node Names::number(std::string_view name) {
  const std::uint32_t hash = hash_of(name);
  Slot& slot = slots_[seek(name, hash)];
  if (slot.node != UINT32_MAX) return slot.node;
  if (size() == INT32_MAX) throw Error("a graph may have at most 2147483647 nodes");
  const auto node = static_cast<dag::Node>(size());
  slot = {head_of(name), hash, node};
  letters_ += name;
  bounds_.push_back(letters_.size());
  if (2 * size() <= slots_.size()) return node;
  for (const Slot& former : std::exchange(slots_, LargeTable<Slot>(2 * slots_.size()))) {
    if (former.node == UINT32_MAX) continue;
    std::size_t at = former.hash;
    while (slots_[at &= slots_.size() - 1].node != UINT32_MAX) ++at;
    slots_[at] = former;
  }
  return node;
}

}  // namespace warpcomb::io
