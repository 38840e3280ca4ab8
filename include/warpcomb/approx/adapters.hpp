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

struct AdapterPart {
  std::string letters;  ///< IUPAC codes. A letter of the read that is no base matches only N.
  Placement placement = Placement::anywhere;
  bool is_required = true;
};

/// A 5' part, which is cut off with all before it; a 3' part, with all after it; or both, linked.
struct Adapter {
  std::optional<AdapterPart> front{};
  std::optional<AdapterPart> back{};
};

/// Reads cutadapt's notation, as its -a does for Side::three_prime and its -g for the other:
/// ^ and $ anchor, X forbids a place inside, A{n} repeats, ... links, and NAME= is passed over.
[[nodiscard]] Adapter parse_adapter(std::string_view notation, Side side);

struct TrimOptions {
  /// The edits allowed for each aligned letter other than N. From 1 on, those in a whole adapter.
  double error_rate = 0.1;
  std::uint32_t min_overlap = 3;
  Method method = Method::automatic;
};

/// What is left of a read.
struct Trimmed {
  static constexpr std::uint32_t kNone = UINT32_MAX;

  std::uint32_t start = 0;
  std::uint32_t end = 0;
  std::uint32_t adapter = kNone;
  std::uint32_t distance = 0;

  bool operator==(const Trimmed&) const = default;
};

/// Cuts off each read's best adapter. It runs on the calling thread, and threads may share one.
class Trimmer {
 public:
  Trimmer(std::span<const Adapter> adapters, const TrimOptions& options);

  /// A read must be shorter than 2^31.
  [[nodiscard]] std::vector<Trimmed> trim(std::span<const std::string_view> reads) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace warpcomb::approx
WARPCOMB_END_EXPORTS
