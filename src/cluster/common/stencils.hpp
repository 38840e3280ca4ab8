// Segmentation's steps over each voxel and its neighbours, written once for the CPU and the GPU.
//
// A step takes N voxels that lie side by side: one for a GPU's thread and for the reference, and on
// the CPU so many that its loops become vectors.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/host_device.hpp"

// A loop whose turns owe nothing to each other. It stays a loop until it has become a vector.
#ifdef __CUDACC__
#define WARPCOMB_LANES(l, N) for (int l = 0; l < (N); ++l)
#else
#define WARPCOMB_LANES(l, N) _Pragma("omp simd") for (int l = 0; l < (N); ++l)
#endif

namespace warpcomb::cluster {

/// How an image lies in a plane of floats. A zero follows each row, a row of zeros each slice, and
/// zeros guard both ends; so every voxel has all its neighbours, and no step tests for an edge.
struct Grid {
  static constexpr std::uint64_t kBlock = 64;  ///< N divides it.

  [[nodiscard]] WARPCOMB_HOST_DEVICE std::int64_t pitch() const { return width + 1; }
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::int64_t slice() const { return pitch() * (height + 1); }
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::int64_t rows() const { return depth * height; }
  /// Of the first voxel of a row, which are numbered through all the slices.
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::int64_t place_of(std::int64_t row) const {
    return (row + row / height) * pitch();
  }
  /// The places that steps go through.
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::int64_t size() const {
    return round_up<std::int64_t>(depth * slice(), kBlock);
  }
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::int64_t guard() const {
    return round_up<std::int64_t>((depth == 1 ? 0 : slice()) + pitch() + 1, kBlock);
  }
  /// From one plane to the next.
  [[nodiscard]] WARPCOMB_HOST_DEVICE std::int64_t plane() const { return size() + guard(); }
  [[nodiscard]] WARPCOMB_HOST_DEVICE int window() const { return depth == 1 ? 9 : 27; }

  /// Calls use(offset) for the middle of each three places of a voxel's window.
  template <class Use>
  WARPCOMB_HOST_DEVICE void for_each_line(const Use& use) const {
    const std::int64_t reach = depth == 1 ? 0 : 1;
    for (std::int64_t z = -reach; z <= reach; ++z) {
      use(z * slice() - pitch());
      use(z * slice());
      use(z * slice() + pitch());
    }
  }

  /// Over the window of each of N voxels.
  template <int N>
  WARPCOMB_HOST_DEVICE void sum_windows(const float* values, float (&sums)[N]) const {
    for (float& sum : sums) sum = 0;
    for_each_line([&](std::int64_t line) {
      const float* at = values + line;
      WARPCOMB_LANES (l, N) sums[l] += at[l - 1] + at[l] + at[l + 1];
    });
  }

  std::int64_t depth;
  std::int64_t height;
  std::int64_t width;
};

/// The voxels of each window that are within the mask; 0 if its own is not.
struct CountWindows {
  template <int N>
  WARPCOMB_HOST_DEVICE void take(std::int64_t at) const {
    float sums[N];
    grid.sum_windows(mask + at, sums);
    WARPCOMB_LANES (l, N) sums[l] *= mask[at + l];
    WARPCOMB_LANES (l, N) counts[at + l] = sums[l];
  }

  Grid grid;
  const float* mask;  ///< 1 or 0.
  float* counts;
};

/// A switching median filter, for one channel. An impulse has few neighbours like it: equal ones,
/// if it has one of two `levels`, which are salt and pepper, or else near ones. It takes the median
/// of its window, and other voxels stay as they are, so that thin structures do.
struct ReplaceImpulses {
  template <int N>
  WARPCOMB_HOST_DEVICE void take(std::int64_t at) const {
    const float* own = values + at;
    float within[N];
    float lacking[N];  // With the voxel itself.
    // Where the levels give most impulses away, one neighbour is enough for other values.
    const float for_others = std::isnan(levels[0]) ? supporters : 1;
    WARPCOMB_LANES (l, N) {
      const bool has_level = (own[l] == levels[0]) | (own[l] == levels[1]);
      within[l] = has_level ? 0 : near;
      lacking[l] = (has_level ? supporters : for_others) + 1;
    }
    for_each_place([&](std::int64_t place) {
      WARPCOMB_LANES (l, N) {
        const float apart = own[place + l] - own[l];
        const float inside = mask[at + place + l];
        lacking[l] -= apart * apart <= within[l] ? inside : 0;
      }
    });
    float medians[N];
    find_medians(at, medians);
    WARPCOMB_LANES (l, N) medians[l] = (lacking[l] > 0 ? medians[l] : own[l]) * mask[at + l];
    WARPCOMB_LANES (l, N) cleaned[at + l] = medians[l];
  }

  template <class Use>
  WARPCOMB_HOST_DEVICE void for_each_place(const Use& use) const {
    grid.for_each_line([&](std::int64_t line) {
      for (int x = -1; x <= 1; ++x) use(line + x);
    });
  }

  /// The largest value that has fewer than half of the window below it.
  template <int N>
  WARPCOMB_HOST_DEVICE void find_medians(std::int64_t at, float (&medians)[N]) const {
    const float* own = values + at;
    for (float& median : medians) median = -1e30F;
    for_each_place([&](std::int64_t candidate) {
      float below[N] = {};
      for_each_place([&](std::int64_t other) {
        WARPCOMB_LANES (l, N) {
          const float inside = mask[at + other + l];
          below[l] += own[other + l] < own[candidate + l] ? inside : 0;
        }
      });
      WARPCOMB_LANES (l, N) {
        const float value = own[candidate + l];
        const bool fits = (2 * below[l] < counts[at + l]) & (mask[at + candidate + l] != 0);
        medians[l] = (fits & (value > medians[l])) ? value : medians[l];
      }
    });
  }

  Grid grid;
  float levels[2];  ///< NaN where there is none.
  float near;       ///< A squared difference.
  float supporters;
  const float* mask;
  const float* counts;
  const float* values;
  float* cleaned;
};

/// The first half of the guided filter (He, Sun and Tang, 2010), with the image as its own guide.
/// Each window is fitted by slope * value + intercept, where the slope is the share of its variance
/// that is not noise: 0 in a flat region, and near 1 across an edge.
struct FitWindows {
  template <int N>
  WARPCOMB_HOST_DEVICE void take(std::int64_t at) const {
    float shares[N];
    float variances[N] = {};
    WARPCOMB_LANES (l, N) shares[l] = 1 / (counts[at + l] < 1 ? 1 : counts[at + l]);
    for (std::uint32_t j = 0; j < channels; ++j) {
      const float* own = values + j * grid.plane() + at;
      float sums[N] = {};
      float squares[N] = {};
      grid.for_each_line([&](std::int64_t line) {
        for (int x = -1; x <= 1; ++x) {
          WARPCOMB_LANES (l, N) {
            const float apart = (own[line + x + l] - own[l]) * mask[at + line + x + l];
            sums[l] += apart;
            squares[l] += apart * apart;
          }
        }
      });
      WARPCOMB_LANES (l, N) {
        const float mean = sums[l] * shares[l];
        variances[l] += squares[l] * shares[l] - mean * mean;
        sums[l] = (own[l] + mean) * mask[at + l];
      }
      WARPCOMB_LANES (l, N) intercepts[j * grid.plane() + at + l] = sums[l];
    }
    WARPCOMB_LANES (l, N) shares[l] = noise / (variances[l] > noise ? variances[l] : noise);
    for (std::uint32_t j = 0; j < channels; ++j) {
      WARPCOMB_LANES (l, N) intercepts[j * grid.plane() + at + l] *= shares[l];
    }
    WARPCOMB_LANES (l, N) shares[l] = (1 - shares[l]) * mask[at + l];
    WARPCOMB_LANES (l, N) slopes[at + l] = shares[l];
  }

  Grid grid;
  std::uint32_t channels;
  float noise;  ///< Its variance, above 0.
  const float* mask;
  const float* counts;
  const float* values;
  float* slopes;
  float* intercepts;
};

/// Its second half: each value becomes the mean of what the windows that hold it make of it.
struct BlendWindows {
  template <int N>
  WARPCOMB_HOST_DEVICE void take(std::int64_t at) const {
    float shares[N];
    float slope[N];
    WARPCOMB_LANES (l, N)
      shares[l] = (counts[at + l] < 1 ? 0.0F : 1.0F) / (counts[at + l] < 1 ? 1 : counts[at + l]);
    grid.sum_windows(slopes + at, slope);
    for (std::uint32_t j = 0; j < channels; ++j) {
      float* own = values + j * grid.plane() + at;
      float intercept[N];
      grid.sum_windows(intercepts + j * grid.plane() + at, intercept);
      WARPCOMB_LANES (l, N) own[l] = (slope[l] * own[l] + intercept[l]) * shares[l];
    }
  }

  Grid grid;
  std::uint32_t channels;
  const float* counts;
  const float* slopes;
  const float* intercepts;
  float* values;
};

/// exp(t) - 1, for t of 0 or more, up to where exp(-t) no longer matters. It has no branch, and
/// every engine rounds it nearly alike.
WARPCOMB_HOST_DEVICE float rise(float t) {
  t = (t < 16 ? t : 16) / 16;
  float q =
      t * (1 + t * (1.0F / 2 + t * (1.0F / 6 + t * (1.0F / 24 + t * (1.0F / 120 + t / 720)))));
  q *= q + 2;
  q *= q + 2;
  q *= q + 2;
  return q * (q + 2);
}

/// The memberships, with a fuzziness of 1.2. A voxel's distance to a class is the kernel's, 1 - K,
/// plus `penalty` times its neighbours' memberships of the other classes (Pham, 2001).
struct ShareVoxels {
  template <int N>
  WARPCOMB_HOST_DEVICE void take(std::int64_t at) const {
    share<N>(at, [&](std::uint32_t k, float (&sums)[N]) {
      grid.sum_windows(former + k * grid.plane() + at, sums);
    });
  }

  /// sum_votes(k, sums) sums the former memberships of class k over each window.
  template <int N, class SumVotes>
  WARPCOMB_HOST_DEVICE void share(std::int64_t at, const SumVotes& sum_votes) const {
    constexpr float kLeast = 1e-7F;  // Its fifth power is still a float.
    float totals[N] = {};
    for (std::uint32_t k = 0; k < clusters; ++k) {
      const std::int64_t own = k * grid.plane() + at;
      float shares[N] = {};
      for (std::uint32_t j = 0; j < channels; ++j) {
        const float centre = centres[k * channels + j];
        const float* x = values + j * grid.plane() + at;
        WARPCOMB_LANES (l, N) shares[l] += (x[l] - centre) * (x[l] - centre);
      }
      float others[N] = {};
      if (former != nullptr) {
        sum_votes(k, others);
        WARPCOMB_LANES (l, N) others[l] = counts[at + l] - 1 - (others[l] - former[own + l]);
      }
      WARPCOMB_LANES (l, N) {
        const float q = rise(gamma * shares[l]);
        const float added = penalty * (others[l] > 0 ? others[l] : 0) + kLeast;
        const float inverse = (1 + q) / (q + added * (1 + q));
        shares[l] = inverse * inverse * inverse * inverse * inverse;
        totals[l] += shares[l];
      }
      WARPCOMB_LANES (l, N) memberships[own + l] = shares[l];
    }
    WARPCOMB_LANES (l, N) totals[l] = (counts[at + l] < 1 ? 0.0F : 1.0F) / totals[l];
    for (std::uint32_t k = 0; k < clusters; ++k) {
      WARPCOMB_LANES (l, N) memberships[k * grid.plane() + at + l] *= totals[l];
    }
  }

  Grid grid;
  std::uint32_t channels;
  std::uint32_t clusters;
  float gamma;
  float penalty;
  const float* centres;
  const float* counts;
  const float* values;
  const float* former;  ///< The neighbours' memberships. Null looks at none.
  float* memberships;
};

}  // namespace warpcomb::cluster
