// PNG, by libpng.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "io/stream/input.hpp"

namespace warpcomb::io {

/// The samples as they are stored: no gamma is applied. A palette's become its colours.
struct Picture {
  std::size_t height = 0;
  std::size_t width = 0;
  std::size_t channels = 1;  ///< 1 or 3. A picture whose colours are all grey has 1.
  float white = 255;
  std::vector<float> values;
  /// If some pixels are wholly transparent: 0 for those, and 1 for the others.
  std::vector<std::uint8_t> visible;
};

bool starts_as_png(Input& input);
Picture read_png(Input& input);

using Colour = std::array<std::uint8_t, 3>;

/// Each pixel's sample is its label, which has that colour of the palette. A label of -1 becomes
/// the next sample, which is transparent.
std::string write_png(std::size_t height, std::size_t width, std::span<const std::int32_t> labels,
                      std::span<const Colour> palette);

}  // namespace warpcomb::io
