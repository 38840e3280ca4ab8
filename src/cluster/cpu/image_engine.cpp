// The CPU's engine for images. The functors are plain loops, which Highway only compiles for each
// instruction set. The reference takes them a voxel at a time.
#include "cluster/image_engine.hpp"

#include <algorithm>

#include "cluster/cpu/line_sums.hpp"
#include "core/range.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cluster/cpu/image_engine.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpcomb::cluster::HWY_NAMESPACE {

template <class Typed>
HWY_FLATTEN void take_blocks(const Typed step, Range places) {
  constexpr int kAtOnce = 16;
  for (std::uint64_t at = places.begin; at < places.end; at += kAtOnce)
    step.template take<kAtOnce>(static_cast<std::int64_t>(at));
}

template <class Typed>
HWY_FLATTEN void take_rows(const Typed step, Range rows, std::int64_t width) {
  for (std::uint64_t row = rows.begin; row < rows.end; ++row)
    step(static_cast<std::int64_t>(row), Columns{0, width});
}

void sweep_places(const Stencil& step, Range places) {
  std::visit([&](const auto& typed) HWY_ATTR { take_blocks(typed, places); }, step);
}

HWY_FLATTEN void keep_lines(const ShareVoxels step, const LineSums lines, std::int64_t begin,
                            std::int64_t end) {
  lines.keep(step, begin, end);
}

HWY_FLATTEN void vote(const ShareVoxels step, const LineSums lines, std::int64_t begin,
                      std::int64_t end) {
  constexpr int kAtOnce = 32;  // A voxel's steps wait for one another, so two vectors overlap.
  std::int64_t slot = lines.slot_of(begin);
  for (std::int64_t at = begin; at < end; at += kAtOnce) {
    step.share<kAtOnce>(at, [&](std::uint32_t k, float (&sums)[kAtOnce]) {
      lines.sum_windows(step.grid, k, slot, sums);
    });
    slot = slot + kAtOnce == lines.length ? 0 : slot + kAtOnce;
  }
}

void sweep_rows(const RowStep& step, Range rows, std::int64_t width) {
  std::visit([&](const auto& typed) HWY_ATTR { take_rows(typed, rows, width); }, step);
}

}  // namespace warpcomb::cluster::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpcomb::cluster {

HWY_EXPORT(sweep_places);
HWY_EXPORT(keep_lines);
HWY_EXPORT(vote);
HWY_EXPORT(sweep_rows);

namespace {

class CpuImageEngine final : public OnHost<ImageEngine> {
 public:
  CpuImageEngine(Context::State& context, bool is_reference)
      : OnHost(context, is_reference), is_reference_(is_reference) {}

  void sweep(const Grid& grid, const Stencil& step) override {
    if (const auto* votes = std::get_if<ShareVoxels>(&step);
        votes != nullptr && votes->former == votes->memberships)
      return vote_in_place(*votes);
    in_tasks(grid.size(), kTaskVoxels, [&](Range places) {
      if (!is_reference_) return HWY_DYNAMIC_DISPATCH(sweep_places)(step, places);
      for (std::uint64_t at = places.begin; at < places.end; ++at)
        std::visit([&](const auto& typed) { typed.template take<1>(at); }, step);
    });
  }

  /// Threads that share its bands are slower than with a second set of planes.
  [[nodiscard]] bool votes_in_place() const override {
    return !is_reference_ && context_.threads.count() == 1;
  }

  void for_rows(const Grid& grid, const RowStep& step) override {
    in_tasks(grid.rows(), ceil_div<std::uint64_t>(kTaskVoxels, grid.width),
             [&](Range rows) { HWY_DYNAMIC_DISPATCH(sweep_rows)(step, rows, grid.width); });
  }

  void for_each(std::int64_t rows, std::int64_t columns, const VoxelStep& step) override {
    in_tasks(rows, 1024, [&](Range some) {
      std::visit(
          [&](const auto typed) {
            for (std::uint64_t i = some.begin; i < some.end; ++i) {
              for (std::int64_t j = 0; j < columns; ++j) typed(i, j);
            }
          },
          step);
    });
  }

  /// Threads share the faults of fresh pages.
  void fill(void* to, std::size_t bytes, int byte) override {
    in_tasks(bytes, 2 << 20, [&](Range some) {
      std::memset(static_cast<char*>(to) + some.begin, byte, some.size());
    });
  }

 private:
  static constexpr std::uint64_t kTaskVoxels = 512 * Grid::kBlock;

  /// The sums of lines run ahead of the band whose memberships are renewed.
  void vote_in_place(const ShareVoxels& step) {
    const std::int64_t size = step.grid.size();
    const std::int64_t band = std::min<std::int64_t>(size, 2 * kTaskVoxels);
    LineSums lines(step.grid, band);
    const Array<float> memory = make<float>(step.clusters * lines.stride());
    lines.sums = memory.get();
    for (std::int64_t begin = 0, kept = -lines.reach; begin < size; begin += band) {
      const std::int64_t end = std::min(begin + band, size);
      context_.threads.poll();
      HWY_DYNAMIC_DISPATCH(keep_lines)(step, lines, kept, end + lines.reach);
      HWY_DYNAMIC_DISPATCH(vote)(step, lines, begin, end);
      kept = end + lines.reach;
    }
  }

  void in_tasks(std::uint64_t count, std::uint64_t size, const std::function<void(Range)>& use) {
    context_.threads.poll();
    context_.threads.parallel_for(ceil_div(count, size), [&](std::size_t task) {
      use({task * size, std::min((task + 1) * size, count)});
    });
  }

  bool is_reference_;
};

}  // namespace

std::unique_ptr<ImageEngine> cpu_image_engine(Context::State& context, Method method) {
  return std::make_unique<CpuImageEngine>(context, method == Method::reference);
}

}  // namespace warpcomb::cluster
#endif
