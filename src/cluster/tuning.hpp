// The thresholds and costs that choose how, and where, a fit runs, and the sizes of its tasks.
// `./dev bench cluster` times the passes, and `./dev bench choice` the estimate, on the machines of
// docs/performance.md. Numbers that shape a model, or the order of a sum, are beside their code.
#pragma once

#include <cstddef>

namespace warpcomb::cluster::tuning {

/// One CPU thread, for each byte of a row and each distance that is measured from it.
inline constexpr double kCpuSecondsPerByte = 17e-12;
inline constexpr double kKernelInColumns = 8;  ///< A kernel and its power cost as much as these.
inline constexpr double kGpuSpeedUp = 500;     ///< Over one CPU thread.
/// The search for a start is a few hundred small steps, and the host waits for each.
inline constexpr double kGpuSearchSeconds = 0.007;
inline constexpr unsigned kTypicalIterations = 30;
/// About the most anchors, or landmarks and sampled rows, that are measured from one row.
inline constexpr double kTypicalAnchors = 2000;

/// A whole segmentation on one CPU thread, for each voxel and each of its classes and channels.
inline constexpr double kCpuSecondsPerVoxelPlane = 12e-9, kGpuImageSpeedUp = 50;

/// A pass of less than this pass_cost takes some 50 µs, so the defaults need not spare it.
inline constexpr double kCheapPass = 2.5e6;

/// The passes that a search in the rows' span saves, and the pass_cost of a Cholesky factor for the
/// cube of their count.
inline constexpr double kSearchPasses = 30, kCholeskyCost = 6;

/// Up to these rows, a sorting network finds the columns' medians sooner than selection does.
inline constexpr std::size_t kMaxSortedRows = 50;

/// An exact fit in feature space is quadratic, so beyond these rows the default is landmarks.
inline constexpr std::size_t kMaxExactRows = 20000, kDefaultLandmarks = 1000;
/// The default rows of the neighbours' graph, which take about a tenth of a second on one thread.
inline constexpr std::size_t kGraphRows = 20000;
/// Sparse anchors stay so from these columns on, with at most one entry in so many values.
inline constexpr std::size_t kMinSparseAnchorColumns = 256, kValuesPerSparseEntry = 8;
/// Up to these columns, differences cost less than products and the test of their cancellation.
inline constexpr std::size_t kMaxCpuDifferenceColumns = 12, kMaxGpuDifferenceColumns = 4;
/// From these columns on, a pass in input space is two matrix products; but the CPU measures fewer
/// centres than these by differences.
inline constexpr std::size_t kMinCpuProductColumns = 24, kMinCpuProductTargets = 5;
/// With so many columns for each centre, the CPU multiplies the rows without transposing them.
inline constexpr std::size_t kCpuColumnsPerInnerProduct = 20;
inline constexpr std::size_t kMinGpuProductColumns = 16, kMinGpuProductTargets = 24;
/// Fewer centres of floats will do, if they have so many columns, and so many values in all.
inline constexpr std::size_t kMinGpuWideColumns = 384, kMinGpuWideCentreValues = 4608;
/// On the GPU that also takes a pass of so many products, to repay its six launches; or centres of
/// so many bytes that they crowd the rows out of shared memory.
inline constexpr std::size_t kMinGpuProducts = 1 << 28, kMaxGpuSharedCentreBytes = 96 << 10;
/// An iteration of floats up to this shape is quicker in the one kernel of cuda/tensor_pass.
inline constexpr std::size_t kMaxGpuFusedColumns = 128, kMaxGpuFusedTargets = 128;
/// The working memory of such a pass: less than a context keeps between calls.
inline constexpr std::size_t kGpuProductBytes = 448 << 20;
/// A term of the CPU's sums that is added on its own, over one in a matrix product.
inline constexpr std::size_t kCpuSparseSumCost = 3;

/// Values in a piece of rows that are widened, or sent to a GPU that cannot hold them all.
inline constexpr std::size_t kCpuPieceValues = 1 << 23, kGpuPieceValues = 1 << 27;
/// What a fit leaves free on a GPU beside its rows.
inline constexpr std::size_t kGpuWorkingBytes = std::size_t{2} << 30;
/// Values that `assign` takes at once, which bounds its memory; and that are packed for one upload.
inline constexpr std::size_t kCpuAssignValues = 1 << 22, kGpuAssignValues = 1 << 27;
inline constexpr std::size_t kPackedValues = 1 << 22;
/// Between two polls for an interrupt: about a tenth of a second of products, and some iterations.
inline constexpr std::size_t kGpuProductsAtOnce = std::size_t{1} << 40;
inline constexpr unsigned kGpuIterationsAtOnce = 8;
/// A kernel writes so many tallies to the host sooner than a copy can follow it.
inline constexpr std::size_t kMaxGpuMappedTallies = 1024;
/// Rows of a sample, or nodes of its graph, that are worth a task.
inline constexpr std::size_t kTaskRows = 512;

}  // namespace warpcomb::cluster::tuning
