// A segmentation, stage by stage: measure the noise, filter the image, find its classes on a
// sample, and let each voxel's neighbours vote.
#include "warpcomb/segment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cluster/segment/bias.hpp"
#include "cluster/segment/planes.hpp"
#include "cluster/tuning.hpp"
#include "core/memory/staging.hpp"

namespace warpcomb::cluster {
namespace {

constexpr std::uint32_t kMaxClasses = 255;
constexpr double kMaxSpatial = 100;

template <class T>
class Segmenter {
 public:
  Segmenter(ImageEngine& engine, const Image<T>& image, const SegmentOptions& options)
      : engine_(engine), options_(options), image_(engine, image) {
    // The windows of a sample have at most so many values, unless they have very many channels.
    constexpr std::size_t kWindowValues = 1 << 22;
    draw(std::clamp<std::size_t>(kWindowValues / grid_.window() / channels_, 2048, 1 << 15));
    Windows windows = image_.windows_at(sample_.sites);
    frame_ = move_into_frame(windows, options.bias_field);
    noise_ = measure_noise(windows);
    if (options.spatial == 0) noise_.impulses.reset();
  }

  Segmentation run(std::int32_t* labels, float* memberships, float* bias) {
    double variance = options_.spatial == 0 ? 0 : noise_.variance;
    Classes classes = choose_classes(variance, bias);
    const double half_gap = classes.gap() / 2;
    if (const double spatial = options_.spatial.value_or(0); spatial > 0) {
      variance = std::pow(spatial * half_gap, 2);
      classes = choose_classes(variance, bias);
    }
    Segmentation result{.spatial = options_.spatial.value_or(std::sqrt(variance) / half_gap),
                        .noise = std::sqrt(noise_.variance) / frame_.scale,
                        .impulses = noise_.impulses ? noise_.impulses->share : 0};
    if (options_.spatial != 0) classes.span_kernel();
    const Planes shares = iterate(classes, choose_penalty(classes, variance), result.iterations);
    const std::vector<std::uint32_t> order = classes.order();
    engine_.for_rows(grid_,
                     WriteRows{grid_, options_.clusters, shares.get(),
                               engine_.place<std::uint32_t>(order).get(), labels, memberships});
    for (const std::uint32_t k : order) {
      for (std::size_t j = 0; j < channels_; ++j)
        result.centres.push_back(frame_.shifts[j] +
                                 classes.centres[k * channels_ + j] / frame_.scale);
    }
    return result;
  }

 private:
  void draw(std::size_t size) {
    sample_ = {channels_, image_.draw(size, options_.seed), {}};
    sites_ = engine_.place<Site>(sample_.sites);
  }

  /// Loads the values, and filters out impulses, and noise of that variance.
  void load(double variance) {
    const Planes mask = work_.part(0, 1);
    engine_.for_rows(grid_, LoadRows<T>{image_.voxels(), engine_.place<double>(frame_.shifts).get(),
                                        frame_.scale, mask.get(), values_.get()});
    engine_.sweep(grid_, CountWindows{grid_, mask.get(), counts_.get()});
    if (noise_.impulses) replace_impulses(mask, *noise_.impulses);
    if (variance < 1e-12) return;
    const Planes fits = work_.part(1, 1 + channels_);
    float* intercepts = fits.get() + grid_.plane();
    engine_.sweep(grid_, FitWindows{grid_, channels_, static_cast<float>(variance), mask.get(),
                                    counts_.get(), values_.get(), fits.get(), intercepts});
    engine_.sweep(grid_, BlendWindows{grid_, channels_, counts_.get(), fits.get(), intercepts,
                                      values_.get()});
  }

  void replace_impulses(const Planes& mask, const Impulses& impulses) {
    Planes cleaned(engine_, grid_, channels_);
    for (std::int64_t first = 0; const auto [salt, pepper] : impulses.levels) {
      engine_.sweep(grid_, ReplaceImpulses{grid_,
                                           {salt, pepper},
                                           static_cast<float>(impulses.near),
                                           static_cast<float>(impulses.supporters),
                                           mask.get(),
                                           counts_.get(),
                                           values_.get() + first,
                                           cleaned.get() + first});
      first += grid_.plane();
    }
    values_ = std::move(cleaned);
  }

  /// Leaves the values that are clustered, and their sample. Nothing, if too few are distinct.
  std::optional<Classes> prepare(double variance, float* bias) {
    load(variance);
    sample_.values = values_.at(sites_, sample_.size());
    // In a clean image, a class may be too small for the sample.
    while (!sample_.has_distinct(options_.clusters)) {
      if (sample_.size() == image_.count()) return {};
      enlarge_sample();
    }
    if (options_.bias_field) {
      const BiasField field = estimate_bias(grid_, sample_, options_);
      engine_.for_rows(grid_, RemoveBias{grid_, channels_, field, values_.get(), bias});
      sample_.values = values_.at(sites_, sample_.size());
    }
    Classes classes(sample_, options_, noise_.variance);
    if (!lacks_a_class(classes) || sample_.size() == image_.count()) return classes;
    const std::size_t size = sample_.size();
    enlarge_sample();  // So may it be in a noisy one.
    if (Classes more(sample_, options_, noise_.variance); !lacks_a_class(more)) return more;
    draw(size);
    sample_.values = values_.at(sites_, size);
    return classes;
  }

  void enlarge_sample() {
    draw(std::min(32 * sample_.size(), 2 * sample_.size() + (std::size_t{1} << 22) / channels_));
    sample_.values = values_.at(sites_, sample_.size());
  }

  [[nodiscard]] bool lacks_a_class(const std::optional<Classes>& classes) const {
    return !classes || (options_.spatial != 0 && classes->is_split(noise_.variance));
  }

  /// Isolated voxels are objects, and no impulses, if a class is lacking without them.
  Classes choose_classes(double variance, float* bias) {
    std::optional<Classes> classes = prepare(variance, bias);
    if (noise_.impulses && lacks_a_class(classes)) {
      std::optional<Impulses> impulses = std::exchange(noise_.impulses, std::nullopt);
      const bool had_classes = classes.has_value();
      classes = prepare(variance, bias);
      if (had_classes && lacks_a_class(classes)) {
        noise_.impulses = std::move(impulses);
        classes = prepare(variance, bias);
      }
    }
    if (!classes)
      throw Error(fmt::format("the image has fewer than {} distinct values", options_.clusters));
    return *classes;
  }

  /// The weight of one neighbour's vote, as in a Potts model: all of them together are worth a
  /// squared distance of 1.7 times the noise's variance. More would erase thin structures.
  [[nodiscard]] float choose_penalty(const Classes& classes, double variance) const {
    return static_cast<float>(1.7 * classes.gamma * variance / (grid_.window() - 1));
  }

  /// Until the sample's memberships stand still.
  Planes iterate(Classes& classes, float penalty, std::uint32_t& iterations) {
    constexpr std::uint32_t kMaxIterations = 12;
    constexpr double kSettled = 3e-4;  // The mean share of a voxel that changes class.
    const bool has_votes = penalty > 0;
    Planes latest = work_.part(0, options_.clusters);
    Planes former =
        has_votes && !engine_.votes_in_place() ? Planes(engine_, grid_, options_.clusters) : latest;
    std::vector<float> before;
    for (iterations = 1;; ++iterations) {
      engine_.sweep(
          grid_,
          ShareVoxels{grid_, channels_, options_.clusters, static_cast<float>(classes.gamma),
                      penalty, engine_.place<float>(classes.centres).get(), counts_.get(),
                      values_.get(), iterations == 1 ? nullptr : former.get(), latest.get()});
      if (!has_votes || iterations == kMaxIterations) return latest;
      std::vector<float> now = latest.at(sites_, sample_.size());
      double change = 0;
      for (std::size_t at = 0; at < before.size(); ++at)
        change += std::abs(now[at] - before[at]) / 2;
      if (iterations > 1 && change < kSettled * static_cast<double>(sample_.size())) return latest;
      if (iterations > 1) classes.move(sample_, now);
      before = std::move(now);
      std::swap(latest, former);
    }
  }

  ImageEngine& engine_;
  const SegmentOptions& options_;
  PlacedImage<T> image_;
  Grid grid_ = image_.voxels().grid;
  std::uint32_t channels_ = image_.voxels().channels;
  Planes counts_{engine_, grid_, 1};
  Planes values_{engine_, grid_, channels_};
  /// The mask and the filter's fits, and later the memberships: fresh pages are slow to come by.
  Planes work_{engine_, grid_,
               std::max(options_.clusters, options_.spatial == 0 ? 1 : 2 + channels_)};
  VoxelSample sample_;
  Array<Site> sites_;
  ValueFrame frame_;
  Noise noise_;
};

/// An output that may be empty.
template <class U>
StagedOutput<U> staged(Workspace& engine, std::string_view what, Span<U> span, std::size_t size) {
  if (span.size != 0) return {engine, what, span, size};
  return {engine, what, Span<U>(nullptr, 0, engine.device()), 0};
}

}  // namespace

void SegmentOptions::check() const {
  if (clusters < 1 || clusters > kMaxClasses)
    throw Error(
        fmt::format("the number of clusters must be from 1 to {}, not {}", kMaxClasses, clusters));
  if (spatial && !(*spatial >= 0 && *spatial <= kMaxSpatial))
    throw Error(
        fmt::format("the spatial strength must be from 0 to {}, not {}", kMaxSpatial, *spatial));
}

template <class T>
Segmentation segment(Context& context, const Image<T>& image, const SegmentOptions& options,
                     const Segments& out) {
  options.check();
  const std::size_t voxels = image.depth * image.height * image.width;
  if (voxels == 0 || image.channels == 0) throw Error("the image is empty");
  if (out.bias.size != 0 && !options.bias_field) throw Error("the bias field was not asked for");
  const std::size_t bytes = voxels * image.channels * sizeof(T);
  const auto estimate = [&] {
    const double cpu = tuning::kCpuSecondsPerVoxelPlane *
                       static_cast<double>(voxels * (options.clusters + image.channels));
    return Estimate{static_cast<double>(bytes + 4 * out.memberships.size), cpu,
                    cpu / tuning::kGpuImageSpeedUp};
  };
  Run run(context.state(), bytes);
  const Runs runs = options.method == Method::reference ? Runs::on_cpu : Runs::anywhere;
  return run.dispatch({image.device, runs, estimate}, [&](int device) {
    const auto engine = device == Bytes::kHost ? cpu_image_engine(context.state(), options.method)
                                               : cuda_image_engine(context.state(), device);
    run.set_engine(engine->name());
    check_fits(4.0 * static_cast<double>(voxels) *
                   static_cast<double>(2 * options.clusters + image.channels + 1),
               device, "the segmentation");
    const StagedOutput labels = staged(*engine, "the labels", out.labels, voxels);
    const StagedOutput memberships =
        staged(*engine, "the memberships", out.memberships, voxels * options.clusters);
    const StagedOutput bias = staged(*engine, "the bias field", out.bias, voxels);
    Segmentation result =
        Segmenter<T>(*engine, image, options).run(labels.get(), memberships.get(), bias.get());
    labels.deliver();
    memberships.deliver();
    bias.deliver();
    return result;
  });
}

template Segmentation segment(Context&, const Image<float>&, const SegmentOptions&,
                              const Segments&);
template Segmentation segment(Context&, const Image<double>&, const SegmentOptions&,
                              const Segments&);

}  // namespace warpcomb::cluster
