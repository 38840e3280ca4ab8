// Adapters in sequencing reads, by the rules of cutadapt (Martin, 2011).
#pragma once

#include "warpcomb/approx/sites.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb::approx {

inline constexpr std::size_t kMaxAdapterLength = 500;

/// Where a pattern may lie in a read, with regard to the end that it belongs to.
enum class Placement {
  anywhere,  ///< Inside, or hanging over that end.
  at_end,    ///< Touching that end, or hanging over it.
  anchored,  ///< Touching it, and whole.
};

/// The sequence at one end of a read.
struct AdapterPart {
  std::string letters;  ///< IUPAC codes. A letter of the read that is no base matches only N.
  Placement placement = Placement::anywhere;
  bool is_required = true;  ///< Of a linked adapter: it is not cut off unless this part is found.
};

/// A 5' part, which is cut off with all before it; a 3' part, with all after it; or both, linked.
struct Adapter {
  std::optional<AdapterPart> front{};
  std::optional<AdapterPart> back{};
};

/// Reads an adapter in cutadapt's notation.
/// @param notation ^ and $ anchor, X forbids a place inside, A{n} repeats, ... links, and NAME= is
///   passed over.
/// @param side Side::three_prime reads it as cutadapt's -a does, and the other as its -g.
/// @return The adapter. Trimmer checks its letters.
/// @throws Error If it is empty, has a mark at the wrong end, has a repeat that is malformed or too
///   long, or has options after a semicolon.
[[nodiscard]] Adapter parse_adapter(std::string_view notation, Side side);

/// The settings of a Trimmer.
struct TrimOptions {
  /// The edits allowed for each aligned letter other than N. From 1 on, those in a whole adapter.
  double error_rate = 0.1;
  std::uint32_t min_overlap = 3;  ///< The fewest letters of an adapter that count as a match.
  Method method = Method::automatic;
};

/// What is left of a read.
struct Trimmed {
  static constexpr std::uint32_t kNone = UINT32_MAX;

  std::uint32_t start = 0;
  std::uint32_t end = 0;
  std::uint32_t adapter = kNone;  ///< The one that was cut off, by its place in the list.
  std::uint32_t distance = 0;     ///< Its edits, in both parts together.

  bool operator==(const Trimmed&) const = default;
};

/// Cuts off each read's best adapter. It runs on the calling thread, and threads may share one.
class Trimmer {
 public:
  /// Prepares adapters.
  /// @param adapters They are copied. Trimmed::adapter numbers them from 0.
  /// @param options The error rate, the least overlap and the method.
  /// @throws Error If a part has a letter that is no IUPAC code, no base but N, or more than
  ///   kMaxAdapterLength; if the error rate is negative or would match any read; if `min_overlap`
  ///   is 0; or for Method::wscan.
  Trimmer(std::span<const Adapter> adapters, const TrimOptions& options);

  /// Finds what is left of each read without its best adapter.
  /// @param reads Each must be shorter than 2^31 - 2,000.
  /// @return An element for each read. One without an adapter is left whole.
  /// @throws Error If a read is too long.
  [[nodiscard]] std::vector<Trimmed> trim(std::span<const std::string_view> reads) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace warpcomb::approx
WARPCOMB_END_EXPORTS
