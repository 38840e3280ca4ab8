// The thresholds and costs that choose how, and where, an SVD runs, and the sizes of its tasks.
// `./dev bench svd` times the methods, and `./dev bench choice` the estimate, on the machines of
// docs/performance.md. Limits that accuracy depends on are beside their code.
#pragma once

#include <algorithm>

#include "core/dispatch.hpp"
#include "svd/common/problem.hpp"
#include "warpcomb/svd.hpp"

namespace warpcomb::svd {
namespace tuning {

/// Fewer matrices than this leave most lanes, or most of a GPU, idle.
inline constexpr std::uint64_t kMinBatch = 8;
/// Columns of U. Beyond them, completing it is quicker by products.
inline constexpr std::uint64_t kMaxSmallLeftColumns = 256;

// One matrix to a CPU lane. Entries count those of A and of V.
inline constexpr std::uint64_t kMaxLaneEntries = 12000;
inline constexpr std::uint64_t kMaxLaneEntriesOfFew = 200;  ///< Below kMinBatch,
inline constexpr std::uint64_t kMaxLaneEntriesOfFewDoubles =
    3000;  ///< unless 3 or more are double.
/// Complex matrices have no eigenvector preconditioning in lanes, and for values alone the
/// bidiagonal form is so cheap that lanes pay only up to these.
inline constexpr std::uint64_t kMaxComplexLaneColumns = 10, kMaxComplexLaneColumnsOfFew = 6;
inline constexpr std::uint64_t kMaxLaneColumnsForValues = 24;
inline constexpr std::uint64_t kMinHardLaneColumns = 13;  ///< See solve_in_lanes.
inline constexpr std::uint64_t kMinLaneEigenColumns = 5;  ///< Fewer converge soon anyway.
inline constexpr std::uint64_t kLaneTaskWork = 1 << 19;   ///< Rows times squared columns.

// One matrix to a GPU's thread group, and what one of fewer than kMinBatch may have.
inline constexpr std::uint64_t kMaxGroupColumns = 128, kMaxGroupFloatColumns = 160;
inline constexpr std::uint64_t kMaxGroupRows = 16384;
inline constexpr std::uint64_t kMaxGroupRowsOfFew = 256, kMaxGroupColumnsOfFew = 64;
/// Rotated entries in a sweep of one launch: short enough to stop on request.
inline constexpr std::uint64_t kLaunchWork = std::uint64_t{1} << 36;
inline constexpr std::uint64_t kUploadBytes = 32 << 20;  ///< A piece that overlaps the kernels.

// A batch of mid-sized matrices on a GPU. One thread block makes each tridiagonal, so a few large
// ones are quicker alone.
inline constexpr std::uint64_t kMinMidsizeColumns = 16, kMaxMidsizeColumns = 1024;
inline constexpr std::uint64_t kMinMidsizeDoubleColumns = 72;
/// One alone may have so many, whose values fit any GPU's shared memory.
inline constexpr std::uint64_t kMaxRefinedColumns = 7680;
inline constexpr std::uint64_t kMaxMidsizeEntries = 1 << 22, kMidsizeColumnsPerItem = 40;
inline constexpr std::uint64_t kMaxGroupBytes = 140'000;  ///< Of A and V. Fewer stay with a group.
inline constexpr std::uint64_t kMaxMidsizeItems = 1 << 14;
/// Of A and V. The work takes five times that, which a context keeps between calls.
inline constexpr std::uint64_t kMidsizePieceBytes = 100 << 20;
inline constexpr std::uint32_t kMaxMidsizeSweeps =
    30;  ///< Then a QR factorisation is worth its time.

// Mid-sized matrices cannot keep a device busy, so each gets a thread, or a stream.
inline constexpr std::uint64_t kMaxEntriesForOneThread = 1 << 18;
inline constexpr std::uint64_t kMaxEntriesForOneStream = 1 << 20;
inline constexpr std::uint64_t kMinStreams = 3, kMaxStreams = 8;

// One large matrix on the CPU.
inline constexpr std::uint64_t kMaxAspectWithoutQr = 2;          ///< Rows for each column.
inline constexpr std::uint64_t kMaxWorkWithoutQr = 8000;         ///< Rows times squared columns.
inline constexpr std::uint64_t kMaxGradedWorkWithoutQr = 64000;  ///< Likewise, for graded columns.
/// Columns from which these pay: see prefers_rotations, by_second_factor and
/// by_shifted_cholesky_qr.
inline constexpr std::uint64_t kMinShiftedColumns = 6, kMinFloatColumnsForRotations = 768;
inline constexpr std::uint64_t kMinColumnsForRotations = 48, kMinSecondFactorColumns = 96;
inline constexpr std::uint64_t kMaxClusterColumns = 32;  ///< That rotations solve again, cheaply.
inline constexpr std::uint64_t kMinCpuBand = 8;          ///< Columns worth an eigensolver.
inline constexpr std::uint64_t kMaxComplexColumnsByPairs = 128;  ///< Then blocks are quicker.
/// Rows for each column. Beyond the first, a QR factorisation pays before the bidiagonal form; from
/// the second on, CholeskyQR2 is tried for it.
inline constexpr double kMaxBidiagonalAspect = 1.5;
inline constexpr std::uint64_t kMinCholeskyAspect = 8;
inline constexpr std::uint64_t kMinRowsForEachProbed = 24;  ///< See looks_singular.
/// So few reflections go one at a time, and more as products. A long product adds up its terms one
/// by one, and where entries repeat their roundings all lean one way.
inline constexpr std::uint64_t kMaxSingleReflectors = 8, kMaxLongSingleReflectors = 24;
inline constexpr std::uint64_t kMaxRowsForShortProducts = 256;
/// A tile of TSQR stays in one core's cache. Threads can share a wider matrix's columns instead,
/// unless it has so many tiles.
inline constexpr std::uint64_t kQrTileBytes = 1 << 18, kMaxTiledQrColumns = 192,
                               kMinWideQrTiles = 8;
inline constexpr std::uint64_t kMinSharedProductWork = 1 << 20;  ///< Multiplications.
inline constexpr std::uint64_t kMinSharedPassBytes = 1 << 19;    ///< Of a bidiagonal reduction.
/// A matrix that fits one core's cache is made tridiagonal sooner than threads can share it.
inline constexpr std::uint64_t kMinSharedBytes = 3 << 19;
// Less is not worth a task.
inline constexpr std::uint64_t kMinCopiedLines = 256, kMaxCopyTasks = 256;
inline constexpr std::uint64_t kColumnTaskEntries = 1 << 16, kReflectionTaskEntries = 1 << 15;

// One large matrix on a GPU.
inline constexpr std::uint64_t kMinGpuEigenColumns = 64;        ///< Columns worth an eigensolver.
inline constexpr std::uint64_t kMaxOneBlockEigenColumns = 160;  ///< Then cuSOLVER's is quicker.
inline constexpr std::uint64_t kMinBandedGramColumns = 1024;
inline constexpr std::uint64_t kMaxNarrowPairColumns = 1536;  ///< See cuda::kWidePair.

/// The columns that the Lanczos method multiplies at once. Fewer converge in fewer products, but a
/// dense matrix is read no sooner for them, and a GPU's steps wait for each other.
inline std::uint64_t lanczos_block(std::uint64_t count, bool on_gpu) {
  return on_gpu ? std::clamp<std::uint64_t>(round_up<std::uint64_t>(count, 32), 32, 128) : 16;
}
/// The products with one vector that cost about half of a tall matrix's whole SVD.
inline double lanczos_budget(std::uint64_t rows, std::uint64_t columns) {
  const auto [m, n] = std::pair(static_cast<double>(rows), static_cast<double>(columns));
  return (m + 6 * n) * n / (4 * m + 4000);
}

// The steps around a batch of SVDs. A piece's factors stay in the CPU's last cache, unless so few
// items would leave threads idle.
inline constexpr std::uint64_t kHostPieceBytes = 4 << 20, kMinPieceItems = 256;
inline constexpr std::uint64_t kMaxPieceBytes = 1 << 29;
inline constexpr std::uint64_t kStepTaskLength = 1 << 14;  ///< Turns of a step's loop.
/// Kabsch's sets take a lane each while a few vectors of them fit in the second-level cache.
inline constexpr std::uint64_t kMaxLanePoints = 256;
/// Multiplications in one product, from which BLAS pays for its copies and its call.
inline constexpr std::uint64_t kMinLargeCpuProduct = 1500, kMinLargeGpuProduct = 1 << 25;
inline constexpr std::uint64_t kMinEntriesForQrSolve = 2000;  ///< Of one least-squares problem.
inline constexpr std::uint64_t kMaxLengthForThread = 64, kMaxLengthForWarp = 2048;

// PCA.
/// A sparse entry costs a product so many times what a dense one does.
inline constexpr double kSparseEntryCost = 4;
/// The products with one vector that cost about half of a Gram matrix and its eigenvectors.
/// `entries` is 0 for a dense matrix.
inline double pca_lanczos_budget(std::uint64_t rows, std::uint64_t columns, std::uint64_t entries) {
  const auto [m, n] = std::pair(static_cast<double>(rows), static_cast<double>(columns));
  const double each =
      entries == 0 ? m * n : kSparseEntryCost * (static_cast<double>(entries) + 4 * m);
  return (m + 6 * n) * n * n / (32 * (each + 300 * n));
}
/// Those of multiply_gram_on_cpu that cost as much as all of that.
inline double fused_lanczos_budget(std::uint64_t rows, std::uint64_t columns, bool in_single) {
  const auto [m, n] = std::pair(static_cast<double>(rows), static_cast<double>(columns));
  const double each = m * n <= 2e6 ? 2.7 : 4.5;  // A small table stays in the cache.
  return ((in_single ? m / 2 : m) + 2.5 * n) * n / (each * (m + 800));
}
/// About what it takes where the values hardly fall, as those of noise.
inline double flat_lanczos_products(std::uint64_t count) {
  return 500 + 10 * static_cast<double>(count);
}
/// Up to so many features, the SVD of a factor is as quick as the Gram matrix's eigenvectors.
inline constexpr std::uint64_t kMaxFactoredColumns = 64;
/// And up to so many, the CPU has either sooner than a GPU.
inline constexpr std::uint64_t kMaxHostSquareColumns = 256;
/// Tables of so many rows, and up to so many columns or weights, may have products of their
/// own. Wider ones go to BLAS, whose threads can share their columns.
inline constexpr std::uint64_t kMinPanelRows = 2048, kMaxPanelColumns = 1024;
inline constexpr std::uint64_t kMaxPanelWeights = 1 << 18;
/// How far ahead a pass asks for rows of so many bytes.
inline std::uint64_t rows_ahead(std::uint64_t bytes) {
  return std::max<std::uint64_t>(8, 4096 / bytes);
}
/// The rows of one task of gram_on_cpu, which has a Gram matrix of its own.
inline std::uint64_t panel_piece_rows(std::uint64_t rows) {
  return round_up<std::uint64_t>(ceil_div<std::uint64_t>(rows, 32), 1024);
}
/// The lines of samples that are centred at once. On the CPU they stay in the last cache, unless so
/// few would slow the products.
inline std::uint64_t tile_lines(std::uint64_t length, bool on_gpu) {
  if (on_gpu) return std::max<std::uint64_t>(16, (1 << 25) / length);
  return std::max(
      {std::uint64_t{16}, (1 << 19) / length, std::min<std::uint64_t>(1024, (1 << 22) / length)});
}

/// Seconds for one real matrix of n columns, as a polynomial in its sizes.
struct Cost {
  [[nodiscard]] constexpr double of(double entries, double n) const {
    return entries * (per_entry + per_entry_column * n) + n * n * (per_square + per_cube * n);
  }

  double per_entry = 0, per_entry_column = 0, per_square = 0, per_cube = 0;
};
inline constexpr Cost kInLane{.per_entry = 4e-9, .per_entry_column = 7e-10};
inline constexpr Cost kLargeShared{.per_entry = 2e-9, .per_entry_column = 2e-10};
inline constexpr Cost kLargeSerial{.per_entry = 1e-9, .per_square = 2.5e-7, .per_cube = 2e-10};
inline constexpr Cost kInGroup{.per_entry_column = 4e-12};
inline constexpr Cost kMidsizeOnGpu{.per_entry = 3e-11, .per_square = 5e-10, .per_cube = 2e-12};
inline constexpr Cost kLargeOnGpu{.per_cube = 2e-12};
inline constexpr Cost kPcaShared{.per_entry = 1.5e-9, .per_entry_column = 1.2e-11};
inline constexpr Cost kPcaSerial{.per_square = 3e-8, .per_cube = 1e-11};
inline constexpr Cost kPcaOnGpu{.per_entry = 1e-11, .per_entry_column = 3e-14};
/// Counts of float64 operations, not seconds: of five sweeps of rotations; and of a Gram matrix and
/// its eigenvectors.
inline constexpr Cost kRotatedDoubles{.per_entry_column = 20};
inline constexpr Cost kLargeDoubles{.per_entry_column = 1, .per_cube = 4};
/// For each component and 30 more, the Lanczos method costs what so many columns of a Gram matrix
/// do.
inline constexpr double kLanczosColumns = 100;
/// A GPU's steps wait for each other, whatever their size.
inline constexpr double kGroupSecondsPerColumn = 4e-6, kMidsizeSecondsPerSquare = 5e-8;
inline constexpr double kLargeGpuSeconds = 5e-4, kLargeGpuSecondsPerColumn = 9e-6;
/// For each byte of input, to bring back all the factors, or only the values.
inline constexpr double kFactorsSecondsPerByte = 2e-10, kValuesSecondsPerByte = 3e-11;

}  // namespace tuning

/// Whether to solve the matrices side by side, in their own precision, rather than one at a time.
template <class T>
bool is_small(const Problem<T>& problem, Method method, bool on_gpu) {
  using namespace tuning;
  const std::uint64_t m = problem.rows();
  const std::uint64_t n = problem.columns();
  const bool are_few = problem.batch < kMinBatch;
  if (method == Method::block || problem.left.first.columns > kMaxSmallLeftColumns) return false;
  if (on_gpu && are_few) return m <= kMaxGroupRowsOfFew && n <= kMaxGroupColumnsOfFew;
  if (on_gpu)
    return m <= kMaxGroupRows && n <= (sizeof(T) == 4 ? kMaxGroupFloatColumns : kMaxGroupColumns);
  constexpr std::uint64_t kMaxLaneRows = 512;  // Longer sums would need double precision.
  if (m > kMaxLaneRows) return false;
  const std::uint64_t entries = (m + n) * n;
  const bool are_doubles = std::is_same_v<T, double> && problem.batch >= 3;
  if (method == Method::automatic) {
    if (kIsComplex<T> && n > (are_few ? kMaxComplexLaneColumnsOfFew : kMaxComplexLaneColumns))
      return false;
    if (!problem.wants_vectors() && n > kMaxLaneColumnsForValues) return false;
  }
  if (are_few) return entries <= (are_doubles ? kMaxLaneEntriesOfFewDoubles : kMaxLaneEntriesOfFew);
  return entries <= kMaxLaneEntries;
}

template <class T>
bool suits_streams(const Problem<T>& problem) {
  return problem.batch >= tuning::kMinStreams &&
         problem.rows() * problem.columns() <= tuning::kMaxEntriesForOneStream;
}

/// Whether there are enough mid-sized matrices for a GPU to give each a thread block.
template <class T>
bool is_large_batch(const Problem<T>& problem) {
  using namespace tuning;
  const std::uint64_t n = problem.columns();
  return n <= kMaxMidsizeColumns && problem.rows() * n <= kMaxMidsizeEntries &&
         problem.batch >= std::max(kMinBatch, n / kMidsizeColumnsPerItem);
}

/// Whether a GPU should first try refined eigenvectors: of the whole batch together, or of one
/// square matrix after another. That goes before is_small.
template <class T>
bool is_midsize(const Problem<T>& problem, Method method) {
  using namespace tuning;
  const std::uint64_t m = problem.rows();
  const std::uint64_t n = problem.columns();
  if (method != Method::automatic || problem.left.first.columns > n) return false;
  if (!is_large_batch(problem)) {
    return problem.kept == n && n > kMaxGroupColumnsOfFew && n <= kMaxRefinedColumns &&
           m <= kMaxAspectWithoutQr * n && !suits_streams(problem);
  }
  return n >= kMinMidsizeColumns && ((m + n) * n * sizeof(T) > kMaxGroupBytes ||
                                     (std::is_same_v<T, Wide<T>> && n >= kMinMidsizeDoubleColumns));
}

/// For a problem in host memory.
template <class T>
Estimate estimate(const Problem<T>& problem, Method method) {
  using namespace tuning;
  constexpr double kLanes =
      16;  // The first vector's worth is one task, which threads cannot share.
  const auto n = static_cast<double>(problem.columns());
  const auto batch = static_cast<double>(problem.batch);
  const double entries = static_cast<double>(problem.rows()) * n;
  const auto each = [&](Cost cost) { return (kIsComplex<T> ? 4 : 1) * cost.of(entries, n); };
  const bool in_lanes = is_small(problem, method, false);
  const double serial = in_lanes ? each(kInLane) * kLanes : each(kLargeSerial);
  const double shared = in_lanes ? each(kInLane) * std::max(batch - kLanes, 0.0)
                                 : each(kLargeShared) * batch + serial * (batch - 1);
  const double turns = suits_streams(problem) ? 1 + batch / 4 : batch;
  const double on_gpu =
      is_midsize(problem, method) && is_large_batch(problem)
          ? kLargeGpuSeconds + kMidsizeSecondsPerSquare * n * n + each(kMidsizeOnGpu) * batch
      : is_small(problem, method, true)
          ? kGroupSecondsPerColumn * n + each(kInGroup) * batch
          : turns * (kLargeGpuSeconds + kLargeGpuSecondsPerColumn * n + each(kLargeOnGpu));
  const double bytes = batch * entries * sizeof(T);
  const double back = problem.wants_vectors() ? kFactorsSecondsPerByte : kValuesSecondsPerByte;
  const bool rotates =
      is_small(problem, method, true) && !(is_midsize(problem, method) && is_large_batch(problem));
  const Cost doubles = !rotates                     ? kLargeDoubles
                       : std::is_same_v<T, Wide<T>> ? kRotatedDoubles
                                                    : Cost{};
  return {bytes, shared, bytes * back + on_gpu, serial, batch * each(doubles)};
}

}  // namespace warpcomb::svd
