// Segmentation's functors between the caller's arrays, the planes of a Grid, and a sample. An
// engine calls each for every row i and column j.
#pragma once

#include <cfloat>
#include <cmath>
#include <variant>

#include "cluster/common/stencils.hpp"

namespace warpcomb::cluster {

/// An Image in an engine's memory.
template <class T>
struct Voxels {
  [[nodiscard]] WARPCOMB_HOST_DEVICE const T* line(std::int64_t row) const {
    return data + row / grid.height * slice_stride + row % grid.height * row_stride;
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE double at(const T* line, std::int64_t x,
                                               std::uint32_t j) const {
    return line[x * stride + j * channel_stride];
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE bool has(std::int64_t row, std::int64_t x) const {
    return mask == nullptr || mask[row * grid.width + x] != 0;
  }

  Grid grid;
  std::uint32_t channels;
  const T* data;
  std::int64_t slice_stride;
  std::int64_t row_stride;
  std::int64_t stride;
  std::int64_t channel_stride;
  const std::uint8_t* mask;
};

struct RowSurvey {
  std::int64_t count;  ///< Of the voxels within the mask.
  std::int64_t flaw;   ///< One of those that is not finite, or -1.
};

template <class T>
struct SurveyRows {
  WARPCOMB_HOST_DEVICE void operator()(std::int64_t row, std::int64_t /*j*/) const {
    const T* line = image.line(row);
    const auto is_flawed = [&](std::int64_t x, std::uint32_t j) {
      constexpr T kLargest = sizeof(T) == 4 ? FLT_MAX : DBL_MAX / 2;
      return !(std::abs(line[x * image.stride + j * image.channel_stride]) <= kLargest);
    };
    const std::int64_t width = image.grid.width;
    RowSurvey survey{0, -1};
    for (std::int64_t x = 0; x < width; ++x) survey.count += image.has(row, x) ? 1 : 0;
    for (std::uint32_t j = 0; j < image.channels; ++j) {
      int flaws = 0;  // This loop has no branch.
      for (std::int64_t x = 0; x < width; ++x) flaws |= is_flawed(x, j) ? 1 : 0;
      for (std::int64_t x = 0; x < width && flaws != 0 && survey.flaw < 0; ++x) {
        if (image.has(row, x) && is_flawed(x, j)) survey.flaw = x;
      }
    }
    surveys[row] = survey;
  }

  Voxels<T> image;
  RowSurvey* surveys;
};

struct Site {
  std::int64_t row;
  std::int64_t x;
};

/// From a voxel's rank among those of its row that are within the mask, to its column.
struct LocateSites {
  WARPCOMB_HOST_DEVICE void operator()(std::int64_t i, std::int64_t /*j*/) const {
    const std::uint8_t* line = mask + sites[i].row * width;
    std::int64_t x = 0;
    for (std::int64_t left = sites[i].x; line[x] == 0 || left-- != 0;) ++x;
    sites[i].x = x;
  }

  const std::uint8_t* mask;
  std::int64_t width;
  Site* sites;
};

/// Copies the channels at place j of site i's window: NaN outside the image or the mask.
template <class T>
struct GatherWindows {
  WARPCOMB_HOST_DEVICE void operator()(std::int64_t i, std::int64_t j) const {
    const Grid& grid = image.grid;
    const std::int64_t x = sites[i].x + j % 3 - 1;
    const std::int64_t y = sites[i].row % grid.height + j / 3 % 3 - 1;
    const std::int64_t z = sites[i].row / grid.height + (grid.depth == 1 ? 0 : j / 9 - 1);
    const std::int64_t row = z * grid.height + y;
    const bool exists = x >= 0 && x < grid.width && y >= 0 && y < grid.height && z >= 0 &&
                        z < grid.depth && image.has(row, x);
    double* own = windows + (i * grid.window() + j) * image.channels;
    for (std::uint32_t c = 0; c < image.channels; ++c)
      own[c] = exists ? image.at(image.line(row), x, c) : NAN;
  }

  Voxels<T> image;
  const Site* sites;
  double* windows;
};

/// The steps below have a row for each of the image's, and a column for each voxel in it. They
/// take some of a row's at once, so that the CPU finds the row only once.
struct Columns {
  std::int64_t begin;
  std::int64_t end;
};

/// Writes the mask's plane, and (value - shift) * scale.
template <class T>
struct LoadRows {
  WARPCOMB_HOST_DEVICE void operator()(std::int64_t row, Columns some) const {
    constexpr double kFarthest = 1e12;  // The kernel has long levelled off, and squares still fit.
    const T* line = image.line(row);
    const std::int64_t first = image.grid.place_of(row);
    for (std::int64_t x = some.begin; x < some.end; ++x)
      mask[first + x] = image.has(row, x) ? 1 : 0;
    for (std::uint32_t j = 0; j < image.channels; ++j) {
      float* to = values + j * image.grid.plane() + first;
      const double shift = shifts[j];
      for (std::int64_t x = some.begin; x < some.end; ++x) {
        const double value = (image.at(line, x, j) - shift) * scale;
        const double held = value < -kFarthest ? -kFarthest : value > kFarthest ? kFarthest : value;
        to[x] = mask[first + x] == 0 ? 0 : static_cast<float>(held);
      }
    }
  }

  Voxels<T> image;
  const double* shifts;
  double scale;
  float* mask;
  float* values;
};

/// The exponential of a cubic in a voxel's coordinates, each from -1 to 1.
struct BiasField {
  static constexpr int kDegree = 3;

  WARPCOMB_HOST_DEVICE static float coordinate(std::int64_t at, std::int64_t size) {
    return static_cast<float>(2 * at + 1 - size) / static_cast<float>(size);
  }

  /// The logarithm's coefficients along one row.
  WARPCOMB_HOST_DEVICE void along(const Grid& grid, std::int64_t row,
                                  float (&own)[kDegree + 1]) const {
    const float z = coordinate(row / grid.height, grid.depth);
    const float y = coordinate(row % grid.height, grid.height);
    for (int c = 0; c <= kDegree; ++c) {
      own[c] = 0;
      for (int a = kDegree - c; a >= 0; --a) {
        float sum = 0;
        for (int b = kDegree - c - a; b >= 0; --b) sum = sum * y + terms[a][b][c];
        own[c] = own[c] * z + sum;
      }
    }
  }

  [[nodiscard]] WARPCOMB_HOST_DEVICE float at(const float (&own)[kDegree + 1], float x) const {
    const float exponent = own[0] + x * (own[1] + x * (own[2] + x * own[3]));
    return std::exp(exponent < low ? low : exponent > high ? high : exponent);
  }

  float terms[kDegree + 1][kDegree + 1][kDegree + 1];  ///< Of z^a y^b x^c.
  /// The logarithm is held within the range that it has where the image shows it.
  float low;
  float high;
};

/// Divides the values by the field, and writes that to `bias` unless it is null.
struct RemoveBias {
  WARPCOMB_HOST_DEVICE void operator()(std::int64_t row, Columns some) const {
    float own[BiasField::kDegree + 1];
    field.along(grid, row, own);
    const std::int64_t first = grid.place_of(row);
    for (std::int64_t x = some.begin; x < some.end; ++x) {
      const float factor = field.at(own, BiasField::coordinate(x, grid.width));
      if (bias != nullptr) bias[row * grid.width + x] = factor;
      for (std::uint32_t j = 0; j < channels; ++j) values[j * grid.plane() + first + x] /= factor;
    }
  }

  Grid grid;
  std::uint32_t channels;
  BiasField field;
  float* values;
  float* bias;
};

/// Copies plane j at site i.
struct GatherSites {
  WARPCOMB_HOST_DEVICE void operator()(std::int64_t i, std::int64_t j) const {
    to[i * count + j] = planes[j * grid.plane() + grid.place_of(sites[i].row) + sites[i].x];
  }

  Grid grid;
  const float* planes;
  std::int64_t count;
  const Site* sites;
  float* to;
};

/// Cluster k of the results has the plane order[k]. The planes are spoilt. Each output may be null.
struct WriteRows {
  WARPCOMB_HOST_DEVICE void operator()(std::int64_t row, Columns some) const {
    float* own = planes + grid.place_of(row);
    const std::int64_t first = row * grid.width;
    for (std::uint32_t k = 0; k < clusters && memberships != nullptr; ++k) {
      const float* shares = own + order[k] * grid.plane();
      float* to = memberships + first * clusters + k;
      for (std::int64_t x = some.begin; x < some.end; ++x) to[x * clusters] = shares[x];
    }
    if (labels == nullptr) return;
    float* largest = own + order[0] * grid.plane();
    std::int32_t* to = labels + first;
    for (std::int64_t x = some.begin; x < some.end; ++x) to[x] = largest[x] > 0 ? 0 : -1;
    for (std::int32_t k = 1, end = static_cast<std::int32_t>(clusters); k < end; ++k) {
      const float* shares = own + order[k] * grid.plane();
      for (std::int64_t x = some.begin; x < some.end; ++x) {
        const std::int32_t label = to[x];
        const float share = shares[x];
        const float most = largest[x];
        to[x] = share > most ? k : label;
        largest[x] = share > most ? share : most;
      }
    }
  }

  Grid grid;
  std::uint32_t clusters;
  float* planes;
  const std::uint32_t* order;
  std::int32_t* labels;
  float* memberships;
};

using Stencil = std::variant<CountWindows, ReplaceImpulses, FitWindows, BlendWindows, ShareVoxels>;
using RowStep = std::variant<LoadRows<float>, LoadRows<double>, RemoveBias, WriteRows>;
using VoxelStep = std::variant<SurveyRows<float>, SurveyRows<double>, LocateSites,
                               GatherWindows<float>, GatherWindows<double>, GatherSites>;

}  // namespace warpcomb::cluster
