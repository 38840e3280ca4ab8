// The public text.hpp: checked offsets, ResidentText and reverse complements.
#include <fmt/format.h>

#include "core/messages.hpp"
#include "core/state.hpp"
#include "core/text/batch.hpp"
#include "core/text/iupac.hpp"
#include "warpcomb/device_array.hpp"

namespace warpcomb {
namespace {

void check_offsets(const Text& text) {
  const auto offsets = text.offsets;
  if (offsets.empty()) return;
  if (offsets.front() != 0 || offsets.back() != text.letters.size) {
    throw Error(fmt::format("offsets must run from 0 to the text's length {}, not from {} to {}",
                            text.letters.size, offsets.front(), offsets.back()));
  }
  if (const auto at = std::ranges::is_sorted_until(offsets); at != offsets.end()) {
    throw Error(fmt::format("offsets must not decrease, but offset {} is {}, after {}",
                            at - offsets.begin(), *at, *(at - 1)));
  }
}

}  // namespace

WholeBatch::WholeBatch(const Text& text)
    : Batch{text.letters, text.offsets, {0, text.letters.size + 1}},
      one_record_{0, text.letters.size} {
  check_offsets(text);
  if (offsets.empty()) offsets = one_record_;
}

struct ResidentText::State {
  DeviceBytes letters;
  std::vector<std::uint64_t> offsets;
  DeviceArray<std::int64_t> device_offsets;
  std::shared_ptr<void> derived;
};

ResidentText::ResidentText(Context& context, const Text& text) {
  check_offsets(text);
  const DeviceBytes letters(context, text.letters);
  const DeviceArray<std::int64_t> offsets(context,
                                          {nullptr, text.offsets.size(), letters.bytes().device});
  if (offsets.size() != 0)
    context.state().transfer(offsets.device(), text.offsets.data(), text.offsets.size_bytes(),
                             offsets.data());
  state_ = std::make_shared<State>(
      State{letters, {text.offsets.begin(), text.offsets.end()}, offsets, nullptr});
}

Span<const std::int64_t> ResidentText::device_offsets() const {
  return state_->device_offsets.span();
}

Text ResidentText::text() const { return {state_->letters.bytes(), state_->offsets}; }

std::string ResidentText::download() const {
  std::string letters(text().letters.size, '\0');
  state_->letters.download(letters.data());
  return letters;
}

std::shared_ptr<void>& ResidentText::derived() const { return state_->derived; }

bool has_reverse_strand(std::string_view sequence) {
  return std::ranges::all_of(sequence, [](char letter) { return base_set(letter) != kNoBase; });
}

std::string reverse_complement(std::string_view sequence) {
  std::string other(sequence.rbegin(), sequence.rend());
  for (char& letter : other) {
    if (base_set(letter) == kNoBase) throw Error(quote({&letter, 1}) + " has no complement");
    letter = static_cast<char>(kComplements[base_set(letter)] | (letter & int{kLowerCaseBit}));
  }
  return other;
}

}  // namespace warpcomb
