#include "cluster/checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/memory/limits.hpp"
#include "core/messages.hpp"

namespace warpcomb::cluster {
namespace {

constexpr std::uint32_t kMaxClusters = 65536;
constexpr std::uint32_t kMaxInFeatureSpace = 1000;
constexpr std::uint32_t kMaxLandmarks = 5000;
constexpr std::uint32_t kMaxGraphLandmarks = 100'000'000;  // Their numbers take 28 bits.
constexpr std::uint32_t kMaxDegree = 64;
constexpr std::size_t kMaxColumns = 1 << 24;

bool all_finite(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

void check_fuzziness(double m) {
  if (!(m > 1 && std::isfinite(m)))
    throw Error(fmt::format("the fuzziness must be above 1, not {}", m));
}

void check_kernel(double gamma, std::uint32_t degree, double constant) {
  if (!(gamma > 0 && std::isfinite(gamma)))
    throw Error(fmt::format("gamma must be above 0, not {}", gamma));
  if (degree < 1 || degree > kMaxDegree)
    throw Error(fmt::format("the degree must be from 1 to {}, not {}", kMaxDegree, degree));
  if (!(constant >= 0 && std::isfinite(constant)))
    throw Error(fmt::format("the kernel's constant must be 0 or more, not {}", constant));
}

bool has_input_space(Kernel kernel) {
  return kernel == Kernel::gaussian || kernel == Kernel::linear;
}

Kernel kernel_of(const Options& options) {
  if (options.kernel != Kernel::automatic) return options.kernel;
  return options.space == Space::feature && !options.gamma && !has_start(options)
             ? Kernel::neighbours
             : Kernel::gaussian;
}

void check_counts(const Options& options) {
  const std::uint32_t limit = in_feature_space(options) ? kMaxInFeatureSpace : kMaxClusters;
  const std::uint32_t most = std::max(options.clusters, options.most_clusters);
  if (options.clusters < 1 || most > limit) {
    throw Error(fmt::format("the number of clusters must be from 1 to {}, not {}", limit,
                            options.clusters < 1 ? 0 : most));
  }
  if (options.most_clusters != 0 && options.most_clusters < options.clusters) {
    throw Error(fmt::format("the range of clusters runs backwards, from {} to {}", options.clusters,
                            options.most_clusters));
  }
  if (options.restarts == 0U) throw Error("there must be at least 1 restart");
  if (options.max_iterations < 1) throw Error("there must be at least 1 iteration");
  if (const std::uint32_t landmarks = options.landmarks.value_or(0); landmarks != 0) {
    if (!in_feature_space(options))
      throw Error("landmarks are for the feature space of a kernel that is not linear");
    if (options.kernel == Kernel::precomputed)
      throw Error("a precomputed kernel takes no landmarks");
    const std::uint32_t highest =
        kernel_of(options) == Kernel::neighbours ? kMaxGraphLandmarks : kMaxLandmarks;
    if (landmarks < most || landmarks > highest) {
      throw Error(fmt::format("the number of landmarks must be 0, or from {} to {}, not {}", most,
                              highest, landmarks));
    }
  }
}

void check_labels(std::string_view what, std::span<const std::int32_t> labels, std::size_t limit) {
  for (const std::int32_t label : labels) {
    if (label < 0 || static_cast<std::size_t>(label) >= limit)
      throw Error(fmt::format("{} must be from 0 to {}, not {}", what, limit - 1, label));
  }
}

void check_centres(const std::vector<double>& centres, std::size_t size) {
  check_size("the starting centres", centres.size(), size);
  if (!all_finite(centres)) throw Error("a starting centre is NaN or infinite");
}

void check_start(const Options& options, std::size_t rows, std::size_t columns) {
  if (!has_start(options)) return;
  if (options.kernel == Kernel::neighbours)
    throw Error("the neighbours kernel finds its own start, and takes none");
  if (options.most_clusters > options.clusters)
    throw Error("a given start goes with one number of clusters, not with a range");
  if (options.start_labels.empty()) {
    if (options.kernel == Kernel::precomputed)
      throw Error("a precomputed kernel starts from labels, not from centres");
    return check_centres(options.start_centres, options.clusters * columns);
  }
  if (!options.start_centres.empty()) throw Error("give starting centres or labels, not both");
  check_size("the starting labels", options.start_labels.size(), rows);
  check_labels("a starting label", options.start_labels, options.clusters);
}

}  // namespace

Kernel parse_kernel(std::string_view name) {
  return parse_choice<Kernel>("kernel", name,
                              {{"auto", Kernel::automatic},
                               {"gaussian", Kernel::gaussian},
                               {"neighbours", Kernel::neighbours},
                               {"polynomial", Kernel::polynomial},
                               {"linear", Kernel::linear},
                               {"precomputed", Kernel::precomputed}});
}

std::string_view name_of(Kernel kernel) {
  constexpr std::string_view kNames[] = {"gaussian",    "polynomial", "linear",
                                         "precomputed", "neighbours", "auto"};
  return kNames[static_cast<int>(kernel)];
}

Space parse_space(std::string_view name) {
  return parse_choice<Space>(
      "space", name,
      {{"auto", Space::automatic}, {"input", Space::input}, {"feature", Space::feature}});
}

Method parse_method(std::string_view name) {
  return parse_choice<Method>("method", name,
                              {{"auto", Method::automatic}, {"reference", Method::reference}});
}

bool has_start(const Options& options) {
  return !options.start_centres.empty() || !options.start_labels.empty();
}

bool in_feature_space(const Options& options) {
  return !has_input_space(kernel_of(options)) ||
         (options.space == Space::feature && options.kernel != Kernel::linear);
}

Options choose_kernel(Options options) {
  options.kernel = kernel_of(options);
  return options;
}

void Options::check() const {
  check_fuzziness(fuzziness.value_or(2));
  check_kernel(gamma.value_or(1), degree, constant);
  if (tolerance && !(*tolerance >= 0))
    throw Error(fmt::format("the tolerance must be 0 or more, not {}", *tolerance));
  if (space == Space::input && !has_input_space(kernel_of(*this))) {
    throw Error(
        fmt::format("the {} kernel has its prototypes in feature space, not in the input space",
                    name_of(kernel)));
  }
  if (kernel == Kernel::neighbours && gamma)
    throw Error("the neighbours kernel finds its own scales, and takes no gamma");
  if (kernel == Kernel::precomputed && standardize)
    throw Error("a precomputed kernel cannot be standardized");
  check_counts(*this);
}

// Every row has a u^m of at least clusters^-m.
void check_fuzziness(double fuzziness, std::size_t clusters, std::size_t bits) {
  const double highest = (bits == 32 ? 60 : 600) / std::log(clusters);
  if (fuzziness <= highest) return;
  throw Error(
      fmt::format("with {} clusters in float{}, the fuzziness may be at most {:.0f}, not {}",
                  clusters, bits, std::floor(highest), fuzziness));
}

void check(const Options& options, std::size_t rows, std::size_t columns) {
  if (rows < 1 || columns < 1)
    throw Error(
        fmt::format("clustering needs at least 1 row and 1 column, not {} and {}", rows, columns));
  if (columns > kMaxColumns)
    throw Error(fmt::format("there may be at most {} columns, not {}", kMaxColumns, columns));
  options.check();
  if (options.kernel == Kernel::precomputed && rows != columns)
    throw Error(fmt::format("a precomputed kernel must be square, not {} by {}", rows, columns));
  check_start(options, rows, columns);
}

void check(const Options& options, std::size_t rows, std::size_t columns,
           std::span<const std::int32_t> labels) {
  if (in_feature_space(options))
    throw Error("a classifier's prototypes lie in the input space of a Gaussian or linear kernel");
  if (options.most_clusters != 0) throw Error("a classifier takes no range of prototypes");
  options.check();
  check(Options{}, rows, columns);
  check_size("the labels", labels.size(), rows);
  check_labels("a label", labels, std::max<std::size_t>(rows, kMaxClusters));
  check_centres(options.start_centres, options.start_labels.size() * columns);
  check_labels("the class of a starting centre", options.start_labels,
               static_cast<std::size_t>(std::ranges::max(labels)) + 1);
}

namespace {

/// Whether they are well formed.
bool has_sparse_anchors(const Model& model) {
  const std::vector<std::int64_t>& offsets = model.anchor_offsets;
  if (model.kernel != Kernel::neighbours || offsets.size() < 2 || offsets.front() != 0 ||
      !std::ranges::is_sorted(offsets) || offsets.back() != std::ssize(model.anchors) ||
      model.anchor_columns.size() != model.anchors.size() ||
      model.coefficients.size() != (offsets.size() - 1) * model.prototypes())
    return false;
  for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
    std::int32_t last = -1;
    for (std::int64_t at = offsets[i]; at < offsets[i + 1]; last = model.anchor_columns[at++]) {
      if (model.anchor_columns[at] <= last ||
          std::cmp_greater_equal(model.anchor_columns[at], model.columns()))
        return false;
    }
  }
  return true;
}

}  // namespace

std::size_t Model::columns() const {
  return kernel == Kernel::precomputed ? anchors.size() : mean.size();
}

std::size_t Model::prototypes() const {
  return in_feature_space() ? spreads.size() : centres.size() / std::max<std::size_t>(columns(), 1);
}

void Model::check() const {
  check_fuzziness(fuzziness);
  check_kernel(gamma, degree, constant);
  if (kernel == Kernel::automatic) throw Error("a model's kernel cannot be auto");
  const std::size_t count = prototypes();
  const std::size_t width = mean.size();
  const bool is_precomputed = kernel == Kernel::precomputed;
  const std::size_t anchor_size = std::max<std::size_t>(width, 1);
  const bool has_dense_anchors = anchors.empty() != in_feature_space() && anchor_columns.empty() &&
                                 anchors.size() % anchor_size == 0 &&
                                 coefficients.size() == anchors.size() / anchor_size * count;
  const bool agrees =
      count != 0 && columns() != 0 && columns() <= kMaxColumns && (width == 0) == is_precomputed &&
      scale.size() == width && centres.size() == count * width &&
      (anchor_offsets.empty() ? has_dense_anchors : has_sparse_anchors(*this)) &&
      (in_feature_space() ? classes == 0 : has_input_space(kernel)) &&
      owners.size() == (classes == 0 ? 0 : count) &&
      std::ranges::all_of(owners, [&](std::uint32_t owner) { return owner < classes; });
  if (!agrees) throw Error("the sizes within the model do not agree");
  for (const auto* values : {&mean, &scale, &centres, &anchors, &coefficients, &spreads}) {
    if (!all_finite(*values)) throw Error("a number in the model is NaN or infinite");
  }
  if (!(reach >= 0 && std::isfinite(reach)) || (width != 0 && std::ranges::min(scale) <= 0))
    throw Error("the model's scales must be above 0");
}

}  // namespace warpcomb::cluster
