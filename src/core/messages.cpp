#include "core/messages.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

namespace warpcomb {

std::string quote(std::string_view value) {
  constexpr std::size_t kLongest = 60;
  std::size_t size = std::min(value.size(), kLongest);
  for (int more = 0; more < 3 && size < value.size() && (value[size] & 0xC0) == 0x80; ++more)
    ++size;
  const std::string escaped = fmt::format("{:?}", value.substr(0, size));
  std::string out = "'";
  for (std::size_t at = 1; at + 1 < escaped.size(); ++at) {
    if (escaped[at] == '\\' && (escaped[at + 1] == '"' || escaped[at + 1] == '\\')) ++at;
    out += escaped[at];
  }
  return out + (size < value.size() ? "...'" : "'");
}

void throw_errno(const std::string& what) {
  const int code = errno;
  throw Error(what + ": " + std::generic_category().message(code), Error::Kind::system, code);
}

}  // namespace warpcomb
