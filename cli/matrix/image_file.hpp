// An image or a volume from a PNG or a .npy, with its mask.
#pragma once

#include <variant>

#include "io/image/png.hpp"
#include "warpcomb/segment.hpp"

namespace warpcomb::cli {

struct ImageFile {
  [[nodiscard]] std::size_t voxels() const {
    return (shape.size() == 3 ? shape[2] : 1) * shape[0] * shape[1];
  }
  /// Also leaves out the voxels where the image in that file is 0, or transparent.
  void apply_mask(const std::string& path);

  template <class T>
  [[nodiscard]] cluster::Image<T> view(const std::vector<T>& own) const {
    cluster::Image<T> image{own.data(), shape.size() == 3 ? shape[0] : 1, shape.end()[-2],
                            shape.back(), has_channels_first ? 1 : channels};
    image.channels = channels;
    if (has_channels_first) image.strides[3] = static_cast<std::ptrdiff_t>(voxels());
    image.mask = mask.empty() ? nullptr : mask.data();
    return image;
  }

  std::vector<std::uint64_t> shape;  ///< Without the channels.
  std::size_t channels = 1;
  bool has_channels_first = false;
  float white = 0;  ///< Of a PNG.
  std::variant<std::vector<float>, std::vector<double>> values{};
  std::vector<std::uint8_t> mask{};
};

/// `channel_axis` is 0 or -1.
ImageFile read_image(const std::string& path, std::optional<int> channel_axis);

}  // namespace warpcomb::cli
