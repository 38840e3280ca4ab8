// Compression of output. Each piece becomes a whole member or frame, so threads can work apart, and
// their results can be joined in order.
#pragma once

#include <string>
#include <string_view>

namespace warpcomb::io {

using Compressor = std::string (*)(std::string_view bytes);

/// Takes .gz, .zst, .xz or .bz2 off `path`, and returns what writes that; or null. Throws if the
/// ending is that of another packed format.
Compressor take_compression(std::string_view& path);

}  // namespace warpcomb::io
