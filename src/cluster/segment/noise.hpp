// An image's noise, from the windows about a sample of its voxels.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

namespace warpcomb::cluster {

/// As GatherWindows leaves them.
struct Windows {
  [[nodiscard]] std::size_t count() const { return values.size() / (size * channels); }
  [[nodiscard]] double at(std::size_t i, std::size_t place, std::size_t channel) const {
    return values[(i * size + place) * channels + channel];
  }
  [[nodiscard]] double own(std::size_t i, std::size_t channel) const {
    return at(i, size / 2, channel);
  }

  std::size_t size;  ///< 9 or 27 places.
  std::size_t channels;
  std::vector<double> values;
};

/// The way to values about 0 and of a size near 1: (value - shift) * scale.
struct ValueFrame {
  std::vector<double> shifts;
  double scale = 1;
};

/// Finds it, and moves the windows into it. A bias field multiplies the values, so under one they
/// keep their zero.
ValueFrame move_into_frame(Windows& windows, bool keeps_zero);

using Levels = std::array<float, 2>;
inline constexpr Levels kNoLevels{NAN, NAN};

/// Voxels whose values owe nothing to their place.
struct Impulses {
  /// Each channel's two commonest such values, salt and pepper; or NaN where there is none.
  std::vector<Levels> levels;
  double share = 0;  ///< Of the voxels.
  /// So many neighbours like it show that a voxel is no impulse.
  unsigned supporters = 1;
  double near = 0;  ///< The squared difference up to which two values of a channel are alike.
};

struct Noise {
  double variance = 0;  ///< Over all the channels, without the impulses.
  std::optional<Impulses> impulses;
};

Noise measure_noise(const Windows& windows);

/// Nothing, unless there are too many isolated voxels for normal noise of that variance.
std::optional<Impulses> find_impulses(const Windows& windows, double variance);

}  // namespace warpcomb::cluster
