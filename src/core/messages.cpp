#include "core/messages.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

namespace warpcomb {

std::string quote(std::string_view value) {
  constexpr std::size_t kLongest = 60;
  std::string out = "'";
  for (const char c : value.substr(0, kLongest)) {
    const auto byte = static_cast<unsigned char>(c);
    out += byte >= ' ' && byte <= '~' ? std::string(1, c) : fmt::format("\\x{:02x}", byte);
  }
  return out + (value.size() > kLongest ? "...'" : "'");
}

void throw_errno(const std::string& what) {
  const int code = errno;
  throw Error(what + ": " + std::generic_category().message(code), Error::Kind::system, code);
}

}  // namespace warpcomb
