// The best barcode of each read, and its margin over the next.
#pragma once

#include "warpcomb/approx.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::approx {

inline constexpr std::size_t kMaxBarcodeLength = 64;

/// The settings of a Demultiplexer.
struct BarcodeOptions {
  /// The edits allowed for each letter other than N. From 1 on, those in a whole barcode.
  double error_rate = 0.1;
  /// By default a barcode begins the read. This seeks it within so many letters of either end, on
  /// both strands.
  std::optional<std::uint32_t> within{};
  Method method = Method::automatic;
};

/// A read's barcode. Of the barcodes within their bounds, the best has the greatest length less
/// distance, and then the least distance.
struct Assignment {
  static constexpr std::uint32_t kNone = UINT32_MAX;

  std::uint32_t barcode = kNone;  ///< Also if two fit equally.
  std::uint32_t distance = 0;
  /// The edits by which it leads the next that fits; or if none does, one more than it had to
  /// spare.
  std::uint32_t margin = 0;
  std::uint32_t start = 0;  ///< What is left of the read without it.
  std::uint32_t end = 0;

  bool operator==(const Assignment&) const = default;
};

/// Barcodes prepared for sorting reads. Threads may share one.
class Demultiplexer {
 public:
  /// Prepares barcodes.
  /// @param barcodes IUPAC codes, which match as in Alphabet::dna. Assignment::barcode numbers them
  ///   from 0.
  /// @param options The error rate, and where in a read to look.
  /// @throws Error If there are none; if one has a letter that is no IUPAC code or no base but N,
  ///   or is longer than kMaxBarcodeLength or `within`; if the error rate is negative or would
  ///   match any read; or for Method::wscan.
  Demultiplexer(std::span<const std::string> barcodes, const BarcodeOptions& options);

  /// Finds each read's barcode, on the calling thread.
  /// @param reads Each must be shorter than 2^31.
  /// @return An element for each read.
  /// @throws Error If a read is too long.
  [[nodiscard]] std::vector<Assignment> assign(std::span<const std::string_view> reads) const;

  /// Finds each read's barcode, on the context's threads or GPU.
  /// @param context The threads and the device to compute with.
  /// @param reads Each record is a read. The letters may be in host memory or in a GPU's.
  /// @param[out] to An element for each read, in host memory.
  /// @throws Error If the offsets do not ascend from 0 to the text's length, a read has 2^31
  ///   letters or more, or `to` has another size.
  void assign(Context& context, const Text& reads, std::span<Assignment> to) const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

}  // namespace warpcomb::approx
WARPCOMB_END_EXPORTS
