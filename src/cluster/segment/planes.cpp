#include "cluster/segment/planes.hpp"

#include <fmt/format.h>

#include "core/memory/staging.hpp"

namespace warpcomb::cluster {

Planes::Planes(ImageEngine& engine, const Grid& grid, std::size_t count)
    : engine_(&engine), grid_(grid), count_(static_cast<std::int64_t>(count)) {
  const auto size = static_cast<std::size_t>(start_ + count_ * grid.plane());
  memory_ = engine.make<float>(size);
  engine.fill(memory_.get(), size * sizeof(float), 0);
}

Planes Planes::part(std::int64_t first, std::int64_t count) const {
  Planes some = *this;
  some.start_ += first * grid_.plane();
  some.count_ = count;
  return some;
}

std::vector<float> Planes::at(const Array<Site>& sites, std::size_t count) const {
  const Array<float> values = engine_->make<float>(count * count_);
  engine_->for_each(count, count_, GatherSites{grid_, get(), count_, sites.get(), values.get()});
  return engine_->fetch(values.get(), count * count_);
}

template <class T>
PlacedImage<T>::PlacedImage(ImageEngine& engine, const Image<T>& image) : engine_(engine) {
  const Grid grid{static_cast<std::int64_t>(image.depth), static_cast<std::int64_t>(image.height),
                  static_cast<std::int64_t>(image.width)};
  // Any gaps between the values travel too.
  std::int64_t lowest = 0;
  std::size_t extent = 1;
  for (std::size_t axis = 0;
       const std::size_t size : {image.depth, image.height, image.width, image.channels}) {
    const std::int64_t reach = static_cast<std::int64_t>(size - 1) * image.strides[axis++];
    lowest += std::min<std::int64_t>(reach, 0);
    extent += std::abs(reach);
  }
  values_ = bring(engine, Span(image.data + lowest, extent, image.device));
  const std::size_t count = image.mask == nullptr ? 0 : grid.rows() * grid.width;
  mask_ = bring(engine, Span(image.mask, count, image.device));
  const auto [slice, row, column, channel] = image.strides;
  voxels_ = {grid,
             static_cast<std::uint32_t>(image.channels),
             values_.get() - lowest,
             slice,
             row,
             column,
             channel,
             mask_.get()};

  const Array<RowSurvey> surveys = engine.make<RowSurvey>(grid.rows());
  engine.for_each(grid.rows(), 1, SurveyRows<T>{voxels_, surveys.get()});
  rows_ = engine.fetch(surveys.get(), grid.rows());
  for (std::int64_t at = 0; at < grid.rows(); ++at) {
    count_ += rows_[at].count;
    if (rows_[at].flaw < 0) continue;
    throw Error(fmt::format("the value at ({}{}, {}) is NaN or infinite: leave it out with a mask",
                            grid.depth == 1 ? "" : fmt::format("{}, ", at / grid.height),
                            at % grid.height, rows_[at].flaw));
  }
  if (count_ == 0) throw Error("the mask leaves out the whole image");
}

template <class T>
std::vector<Site> PlacedImage<T>::draw(std::size_t size, std::uint64_t seed) const {
  size = std::min(size, count_);
  const auto run_start = [&](std::size_t i) {
    return i * (count_ / size) + i * (count_ % size) / size;
  };
  std::vector<Site> sites;
  std::int64_t row = 0;
  std::int64_t before = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const std::size_t first = run_start(i);
    const auto rank =
        static_cast<std::int64_t>(first + split_mix(seed * size + i) % (run_start(i + 1) - first));
    while (rank >= before + rows_[row].count) before += rows_[row++].count;
    sites.push_back({row, rank - before});
  }
  if (!mask_) return sites;
  const Array<Site> placed = engine_.place<Site>(sites);
  engine_.for_each(size, 1, LocateSites{mask_.get(), voxels_.grid.width, placed.get()});
  return engine_.fetch(placed.get(), size);
}

template <class T>
Windows PlacedImage<T>::windows_at(const std::vector<Site>& sites) const {
  const auto size = static_cast<std::size_t>(voxels_.grid.window());
  const std::size_t count = sites.size() * size * voxels_.channels;
  const Array<double> values = engine_.make<double>(count);
  engine_.for_each(sites.size(), size,
                   GatherWindows<T>{voxels_, engine_.place<Site>(sites).get(), values.get()});
  return {size, voxels_.channels, engine_.fetch(values.get(), count)};
}

template class PlacedImage<float>;
template class PlacedImage<double>;

}  // namespace warpcomb::cluster
