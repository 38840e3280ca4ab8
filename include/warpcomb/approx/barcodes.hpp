// The best barcode of each read, and its margin over the next.
#pragma once

#include "warpcomb/approx.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::approx {

inline constexpr std::size_t kMaxBarcodeLength = 64;

struct BarcodeOptions {
  /// The edits allowed for each letter other than N. From 1 on, those in a whole barcode.
  double error_rate = 0.1;
  /// By default a barcode begins the read. This seeks it within so many letters of either end, on
  /// both strands.
  std::optional<std::uint32_t> within{};
  Method method = Method::automatic;
};

/// Of the barcodes within their bounds, the best has the greatest length less distance, and then
/// the least distance.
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

/// Threads may share one.
class Demultiplexer {
 public:
  /// IUPAC codes, which match as in Alphabet::dna.
  Demultiplexer(std::span<const std::string> barcodes, const BarcodeOptions& options);

  /// On the calling thread. A read must be shorter than 2^31.
  [[nodiscard]] std::vector<Assignment> assign(std::span<const std::string_view> reads) const;
  /// On the context's threads or GPU. Each record is a read, and `to` has one element for each.
  void assign(Context& context, const Text& reads, std::span<Assignment> to) const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

}  // namespace warpcomb::approx
WARPCOMB_END_EXPORTS
