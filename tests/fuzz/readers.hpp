// Each file reader, with the promises that it must keep on any bytes at all.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace warpcomb::test {

/// `choice` picks among the reader's options. It throws std::logic_error on a broken promise.
using Reader = std::function<void(const std::string& path, std::size_t choice)>;

/// By the name of their folder in seeds/.
const std::map<std::string, Reader>& readers();

/// Returns whether the bytes were accepted. Any exception but an Error escapes.
bool feed(const Reader& reader, std::string_view bytes, std::size_t choice);

}  // namespace warpcomb::test
