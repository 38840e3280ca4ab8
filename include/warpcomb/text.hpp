// The texts that approx and match search.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "warpcomb/span.hpp"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb {

/// Records laid end to end. No match crosses from one to the next.
struct Text {
  Bytes letters;
  /// In host memory. Record i is [offsets[i], offsets[i + 1]), from 0 up to letters.size.
  /// Empty: the letters are one record.
  std::span<const std::uint64_t> offsets{};
};

/// A copy of a text and its offsets in a GPU's memory, to be searched many times. Approximate
/// search adds half a byte for each letter, and serves one caller at a time.
class ResidentText {
 public:
  /// Copies a text to the GPU that holds its letters, or else to the context's.
  /// @param context The threads and the device to compute with.
  /// @param text It need not outlive the call.
  /// @throws Error If there is no GPU, or the offsets do not ascend from 0 to the text's length.
  ResidentText(Context& context, const Text& text);

  /// @return The copy; its letters are in the GPU's memory.
  [[nodiscard]] Text text() const;
  /// @return The offsets, in the GPU's memory; none if the text was given none.
  [[nodiscard]] Span<const std::int64_t> device_offsets() const;
  /// @return The letters, copied back to the host.
  [[nodiscard]] std::string download() const;

  /// For warpcomb's own modules: what they derive from the text and keep with it.
  [[nodiscard]] std::shared_ptr<void>& derived() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Tells whether reverse_complement() takes a sequence.
/// @param sequence Any bytes.
/// @return Whether it is all IUPAC codes.
[[nodiscard]] bool has_reverse_strand(std::string_view sequence);

/// Gives the other strand of a sequence.
/// @param sequence IUPAC codes.
/// @return Its reverse complement, keeping its case.
/// @throws Error If a letter is no IUPAC code.
[[nodiscard]] std::string reverse_complement(std::string_view sequence);

}  // namespace warpcomb
WARPCOMB_END_EXPORTS
