// Segmentation of images and volumes: kernel fuzzy c-means with a neighbourhood term.
//
// T is float or double. Results repeat from run to run on one device, with any number of threads.
#pragma once

#include <array>

#include "warpcomb/cluster.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::cluster {

/// Borrowed voxels, in host memory or in that of one GPU. Strides count elements, and are those of
/// C order by default.
template <class T>
struct Image {
  const T* data = nullptr;
  std::size_t depth = 1;  ///< A picture has one slice.
  std::size_t height = 0;
  std::size_t width = 0;
  std::size_t channels = 1;
  /// Along the depth, the height, the width and the channels.
  std::array<std::ptrdiff_t, 4> strides{static_cast<std::ptrdiff_t>(height * width * channels),
                                        static_cast<std::ptrdiff_t>(width * channels),
                                        static_cast<std::ptrdiff_t>(channels), 1};
  int device = Bytes::kHost;
  /// A byte for each voxel, in C order and in the same memory: those with 0 are left out.
  const std::uint8_t* mask = nullptr;
};

/// The settings of segment().
struct SegmentOptions {
  /// Checks the options. segment() calls it.
  /// @throws Error Unless `clusters` is from 1 to 255, and any `spatial` from 0 to 100.
  void check() const;

  std::uint32_t clusters = 2;  ///< Up to 255.
  /// The strength of the neighbourhood: the noise that it is set for, in halves of the typical gap
  /// between two classes. 0 looks at no neighbour. By default it is the image's own noise.
  std::optional<double> spatial{};
  /// Also finds a smooth field that multiplies the values, as in MRI.
  bool bias_field = false;
  std::uint64_t seed = 0;
  Method method = Method::automatic;
};

/// Where the results for each voxel go. They are in the memory of the image and in C order, and
/// each may be empty.
struct Segments {
  Span<std::int32_t> labels{};  ///< Outside the mask, -1.
  Span<float> memberships{};    ///< One for each cluster at each voxel. Outside the mask, 0.
  Span<float> bias{};           ///< The field, whose geometric mean is 1.
};

/// What segment() found about the image as a whole.
struct Segmentation {
  std::vector<double> centres{};  ///< A row of channels for each cluster, in rising order.
  double spatial = 0;             ///< The strength that was used.
  double noise = 0;               ///< The image's, as a standard deviation over all its channels.
  double impulses = 0;  ///< About this share of the voxels were isolated, and were replaced.
  std::uint32_t iterations = 0;
};

/// Divides the voxels of an image or a volume into classes.
/// @param context The threads and the device to compute with.
/// @param image The voxels, and any mask.
/// @param options The number of classes, and the strength of the neighbourhood.
/// @param[out] out For each voxel a label, `clusters` memberships, and a value of the bias field.
/// @return The classes' centres, and the noise that was measured.
/// @throws Error As SegmentOptions::check() does; if what the mask leaves of the image is empty,
///   has a value that is not finite, or has fewer distinct values than classes; if an array of
///   `out` has another size; or if `out.bias` is given without `bias_field`.
template <class T>
WARPCOMB_EXPORT Segmentation segment(Context& context, const Image<T>& image,
                                     const SegmentOptions& options, const Segments& out);

}  // namespace warpcomb::cluster
WARPCOMB_END_EXPORTS
