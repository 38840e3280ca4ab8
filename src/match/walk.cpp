#include "match/walk.hpp"

#include <algorithm>
#include <array>

namespace warpcomb::match {
namespace {

constexpr std::size_t kLanes = Walker::kLanes;
constexpr std::size_t kShortestStripe = 16;

// The steppers take a byte straight to its column, which saves an instruction in every step.
struct DenseStepper : DenseMachine {
  explicit DenseStepper(const DenseMachine& machine) : DenseMachine(machine) {
    for (std::size_t byte = 0; byte < 256; ++byte)
      columns[byte] = table + std::size_t{class_of[byte]} * rows;
  }
  [[nodiscard]] std::size_t operator()(std::size_t state, std::uint8_t byte) const {
    return columns[byte][state];
  }
  /// Whether any of 32 states matches.
  [[nodiscard]] bool any_match(const State* states) const {
    State highest = 0;
    for (std::size_t i = 0; i < 32; ++i) highest = std::max(highest, states[i]);
    return matches(highest);
  }

  std::array<const State*, 256> columns;
};

struct CompactStepper : CompactMachine {
  explicit CompactStepper(const CompactMachine& machine) : CompactMachine(machine) {
    for (std::size_t byte = 0; byte < 256; ++byte)
      columns[byte] = table + std::size_t{class_of[byte]} * rows;
  }
  [[nodiscard]] std::size_t operator()(std::size_t state, std::uint8_t byte) const {
    return step(state, class_of[byte], columns[byte]);
  }
  [[nodiscard]] bool any_match(const State* states) const {
    State all = 0;
    for (std::size_t i = 0; i < 32; ++i) all |= states[i];
    return matches(all);
  }

  std::array<const State*, 256> columns;
};

template <class Stepper>
class Walk {
 public:
  using State = typename Stepper::State;

  Walk(const Stepper& step, std::size_t lead, std::span<const std::uint8_t> text,
       std::vector<State>& states, std::vector<Start>& starts)
      : step_(step), lead_(lead), text_(text), states_(states), starts_(starts) {}

  void range(Range range) {
    // Stripes a fixed distance apart need no register for each one's address.
    constexpr std::size_t kStripe = 2048 + 64;
    const std::uint64_t safe_end = std::min(range.end, minus_or_zero(text_.size(), lead_));
    std::uint64_t at = range.begin;
    for (; lead_ <= kStripe / 4 && at + kLanes * kStripe <= safe_end; at += kLanes * kStripe) {
      const std::uint8_t* first = &text_[at];
      lanes([first](std::size_t lane) { return first + lane * kStripe; },
            std::integral_constant<std::size_t, kStripe>{});
      collect(at, states_.data(), kLanes * kStripe);
    }
    if (const std::size_t stripe = minus_or_zero(safe_end, at) / kLanes;
        stripe >= std::max(kShortestStripe, lead_)) {
      const std::uint8_t* first = &text_[at];
      lanes([=](std::size_t lane) { return first + lane * stripe; }, stripe);
      collect(at, states_.data(), kLanes * stripe);
      at += kLanes * stripe;
    }
    alone({at, range.end});
  }

  void windows(std::span<const std::uint64_t> firsts, std::size_t width) {
    for (; firsts.size() >= kLanes && firsts[kLanes - 1] + width + lead_ <= text_.size();
         firsts = firsts.subspan(kLanes)) {
      lanes([&](std::size_t lane) { return text_.data() + firsts[lane]; }, width);
      for (std::size_t lane = 0; lane < kLanes; ++lane)
        collect(firsts[lane], &states_[lane * width], width);
    }
    for (const std::uint64_t first : firsts) alone({first, first + width});
  }

 private:
  /// Leaves the state at each of the `width` positions of each lane in states_.
  template <class Address, class Width>
  [[gnu::noinline]] void lanes(const Address& address, Width width) {
    if (states_.size() < kLanes * width) states_.resize(kLanes * width);
    const Stepper& step = step_;
    State* __restrict out = states_.data();
    std::array<std::size_t, kLanes> states;
    states.fill(step.root);
    for (std::size_t i = width + lead_; i-- > width;) {
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < kLanes; ++lane)
        states[lane] = step(states[lane], address(lane)[i]);
    }
    for (std::size_t i = width; i-- > 0;) {
      // Short stripes that run backwards defeat the hardware's prefetcher.
      if constexpr (!std::is_integral_v<Width>)
        __builtin_prefetch(address(0) + kLanes * (width + i), 0, 2);
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        states[lane] = step(states[lane], address(lane)[i]);
        out[lane * width + i] = static_cast<State>(states[lane]);
      }
    }
  }

  void collect(std::uint64_t first, const State* states, std::size_t count) {
    constexpr std::size_t kBatch = 1024;
    for (std::size_t at = 0; at < count;) {
      // Listed without a branch for each state, since matches may be anywhere.
      std::array<std::uint32_t, kBatch + 32> found;
      std::size_t size = 0;
      for (; at < count && size < kBatch; at += 32) {
        if (at + 32 <= count && !step_.any_match(states + at)) continue;
        for (std::size_t i = at; i < std::min(count, at + 32); ++i) {
          found[size] = static_cast<std::uint32_t>(i);
          size += step_.matches(states[i]) ? 1 : 0;
        }
      }
      for (const std::uint32_t i : std::span(found).first(size))
        starts_.push_back({first + i, step_.word(states[i])});
    }
  }

  void alone(Range range) {
    if (range.begin >= range.end) return;
    const auto before = static_cast<std::ptrdiff_t>(starts_.size());
    State state = step_.root;
    for (std::uint64_t at = std::min(text_.size(), range.end + lead_); at-- > range.begin;) {
      state = static_cast<State>(step_(state, text_[at]));
      if (at < range.end && step_.matches(state)) starts_.push_back({at, step_.word(state)});
    }
    std::reverse(starts_.begin() + before, starts_.end());
  }

  const Stepper& step_;
  std::size_t lead_;
  std::span<const std::uint8_t> text_;
  std::vector<State>& states_;
  std::vector<Start>& starts_;
};

}  // namespace

void Walker::walk(Range range, std::vector<Start>& starts) {
  if (automaton_.is_dense()) {
    Walk(DenseStepper(automaton_.dense(kInPlace)), lead_, text_, dense_states_, starts)
        .range(range);
  } else {
    Walk(CompactStepper(automaton_.compact(kInPlace)), lead_, text_, compact_states_, starts)
        .range(range);
  }
}

void Walker::walk_windows(std::span<const std::uint64_t> firsts, std::size_t width,
                          std::vector<Start>& starts) {
  if (firsts.empty()) return;
  if (automaton_.is_dense()) {
    Walk(DenseStepper(automaton_.dense(kInPlace)), lead_, text_, dense_states_, starts)
        .windows(firsts, width);
  } else {
    Walk(CompactStepper(automaton_.compact(kInPlace)), lead_, text_, compact_states_, starts)
        .windows(firsts, width);
  }
}

}  // namespace warpcomb::match
