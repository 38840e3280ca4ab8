// Finds each read's best barcode with a Panel. A read's last letters are reverse-complemented
// first, so that both ends are searched from the outside in.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "approx/hits/align.hpp"
#include "approx/records/overlap.hpp"
#include "approx/records/panel.hpp"
#include "approx/sites/probes.hpp"
#include "core/messages.hpp"
#include "warpcomb/approx/barcodes.hpp"

namespace warpcomb::approx {
namespace {

std::span<const std::string> checked_barcodes(std::span<const std::string> barcodes,
                                              const BarcodeOptions& options) {
  if (barcodes.empty()) throw Error("there are no barcodes");
  if (options.method == Method::wscan) throw Error("the method wscan does not sort reads");
  for (const std::string& barcode : barcodes) {
    check_bases("barcode", barcode);
    if (barcode.find_first_not_of("Nn") == barcode.npos)
      throw Error("the barcode " + quote(barcode) + " has no base but N");
    if (barcode.size() > kMaxBarcodeLength)
      throw Error(fmt::format("the barcode {} has {} bases, and the limit is {}", quote(barcode),
                              barcode.size(), kMaxBarcodeLength));
    if (options.within && *options.within < barcode.size())
      throw Error(fmt::format("the barcode {} cannot lie within {} bases of an end", quote(barcode),
                              *options.within));
  }
  return barcodes;
}

std::vector<std::uint32_t> first_numbers(std::size_t count) {
  std::vector<std::uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::span<const std::uint8_t> as_letters(std::string_view text) {
  return {Bytes::of(text).data, text.size()};
}

}  // namespace

class Demultiplexer::State {
 public:
  State(std::span<const std::string> barcodes, const BarcodeOptions& options)
      : is_reference_(options.method == Method::reference),
        queries_(checked_barcodes(barcodes, options),
                 {.alphabet = Alphabet::dna, .both_strands = options.within.has_value()}),
        panel_(queries_, first_numbers(queries_.list.size()),
               options.within ? Extent::substring : Extent::prefix),
        window_(options.within.value_or(0)) {
    for (const Query& query : queries_.list) {
      const std::size_t telling =
          query.size() - std::ranges::count(query.letters, base_set('N'), base_set);
      bounds_.push_back(allowed_edits(options.error_rate, telling, telling));
      panel_.set_bound(bounds_.size() - 1, bounds_.back());
      if (!options.within) window_ = std::max<std::size_t>(window_, query.size() + bounds_.back());
    }
  }

  [[nodiscard]] std::vector<Assignment> assign(std::span<const std::string_view> reads) const {
    std::vector<Assignment> all;
    all.reserve(reads.size());
    std::vector<Panel::Near> near;
    // Reads begin in few ways, so a cache of their starts spares most of the scans.
    std::vector<std::pair<std::string_view, Assignment>> recent(
        std::bit_ceil(std::min<std::size_t>(2 * reads.size(), 1 << 14)));
    for (const std::string_view read : reads) {
      if (read.size() > INT32_MAX) throw Error("a read is too long to sort");
      if (panel_.extent == Extent::substring) {
        all.push_back(near_either_end(read, near));
        continue;
      }
      const std::string_view head = read.substr(0, window_);
      auto& [known, result] = recent[std::hash<std::string_view>{}(head) & (recent.size() - 1)];
      if (known != head) result = at_start(known = head, near);
      all.push_back(result);
      all.back().end = static_cast<std::uint32_t>(read.size());
    }
    return all;
  }

 private:
  void scan(std::string_view text, std::vector<Panel::Near>& near) const {
    if (!is_reference_) return panel_.scan(as_letters(text), near);
    for (std::uint32_t query = 0; query < bounds_.size(); ++query) {
      if (const Closest own = closest(query, text); own.distance <= bounds_[query])
        near.push_back({query, own.distance});
    }
  }

  /// Of equal ends it takes one without gaps, since a misread base is likelier than a lost one.
  [[nodiscard]] Closest closest(std::uint32_t query, std::string_view text) const {
    const Query& own = queries_.list[query];
    const Closest last = find_closest(queries_.letters, own, as_letters(text), panel_.extent);
    const Aligner aligner(queries_.letters);
    for (std::uint32_t end = last.end; end >= own.size() && end + last.distance >= last.end;
         --end) {
      if ((panel_.extent == Extent::substring || end == own.size()) &&
          aligner.is_within(own.letters, as_letters(text).first(end), last.distance))
        return {last.distance, end};
    }
    return last;
  }

  [[nodiscard]] Assignment choose(std::span<const Panel::Near> near) const {
    if (near.empty()) return {};
    const auto rank = [this](const Panel::Near& one) {
      return std::pair(static_cast<int>(one.distance - queries_.list[one.member].size()),
                       one.distance);
    };
    const Panel::Near best = std::ranges::min(near, {}, rank);
    Assignment chosen{queries_.list[best.member].pattern, best.distance, UINT32_MAX};
    for (const Panel::Near& other : near) {
      if (queries_.list[other.member].pattern == chosen.barcode) continue;
      if (rank(other) == rank(best)) return {};
      chosen.margin =
          std::min<std::uint32_t>(chosen.margin, std::max(1, rank(other).first - rank(best).first));
    }
    if (chosen.margin == UINT32_MAX) chosen.margin = bounds_[best.member] + 1 - best.distance;
    return chosen;
  }

  Assignment at_start(std::string_view head, std::vector<Panel::Near>& near) const {
    near.clear();
    scan(head, near);
    Assignment chosen = choose(near);
    if (chosen.barcode != Assignment::kNone) chosen.start = closest(chosen.barcode, head).end;
    return chosen;
  }

  /// The closer of a barcode's two strands, and of equals that nearer the start.
  [[nodiscard]] Closest on_either_strand(std::uint32_t barcode, std::string_view text) const {
    const auto rank = [](const Closest& one) { return std::pair(one.distance, one.end); };
    return std::ranges::min(closest(2 * barcode, text), closest(2 * barcode + 1, text), {}, rank);
  }

  // The better end is cut first. What is left may then hold the same barcode at its other end.
  Assignment near_either_end(std::string_view read, std::vector<Panel::Near>& near) const {
    const std::string_view head = read.substr(0, window_);
    std::string tail(read.rbegin(), read.rbegin() + std::ssize(head));
    for (char& letter : tail) letter = kComplements[base_set(letter) % kNoBase];
    near.clear();
    scan(head, near);
    scan(tail, near);
    Assignment chosen = choose(near);
    chosen.end = static_cast<std::uint32_t>(read.size());
    if (chosen.barcode == Assignment::kNone) return chosen;
    Closest front = on_either_strand(chosen.barcode, head);
    Closest back = on_either_strand(chosen.barcode, tail);
    if (std::pair(front.distance, front.end) <= std::pair(back.distance, back.end)) {
      back = on_either_strand(chosen.barcode,
                              std::string_view(tail).substr(0, read.size() - front.end));
    } else {
      front = on_either_strand(chosen.barcode, head.substr(0, read.size() - back.end));
    }
    const std::uint32_t bound = bounds_[2 * chosen.barcode];
    if (front.distance <= bound) chosen.start = front.end;
    if (back.distance <= bound) chosen.end -= back.end;
    return chosen;
  }

  bool is_reference_;
  Queries queries_;
  Panel panel_;
  std::size_t window_;  // The letters at an end that can hold a barcode.
  Bounds bounds_;
};

Demultiplexer::Demultiplexer(std::span<const std::string> barcodes, const BarcodeOptions& options)
    : state_(std::make_shared<State>(barcodes, options)) {}

std::vector<Assignment> Demultiplexer::assign(std::span<const std::string_view> reads) const {
  return state_->assign(reads);
}

}  // namespace warpcomb::approx
