#pragma once

#include <cstring>
#include <span>
#include <vector>

#include "support/engines.hpp"
#include "warpcomb/span.hpp"

namespace warpcomb::test {

/// A copy of some values in the memory that a route names. Route::device_pointer puts them one
/// element past an aligned address.
template <class T>
class PlacedArray {
 public:
  PlacedArray(Context& context, Route route, const std::vector<T>& values)
      : skew_(route == Route::device_pointer ? 1 : 0) {
    host_.reserve(skew_ + values.size());  // Exactly, so that the sanitizer sees a read past it.
    host_.resize(skew_);
    host_.insert(host_.end(), values.begin(), values.end());
    span_ = std::span(host_).subspan(skew_);
    if (route == Route::host || values.empty()) return;
    const Bytes bytes{reinterpret_cast<const std::uint8_t*>(host_.data()),
                      host_.size() * sizeof(T)};
    resident_ = std::make_unique<ResidentText>(context, Text{bytes});
    const Bytes placed = resident_->text().letters;
    span_ = {reinterpret_cast<T*>(const_cast<std::uint8_t*>(placed.data)) + skew_, values.size(),
             placed.device};
  }

  [[nodiscard]] Span<T> span() const { return span_; }

  [[nodiscard]] std::vector<T> values() const {
    if (!resident_) return {host_.begin() + static_cast<std::ptrdiff_t>(skew_), host_.end()};
    std::vector<T> values(span_.size);
    std::memcpy(values.data(), resident_->download().data() + skew_ * sizeof(T),
                span_.size * sizeof(T));
    return values;
  }

 private:
  std::size_t skew_;
  std::vector<T> host_;
  std::unique_ptr<ResidentText> resident_;
  Span<T> span_;
};

}  // namespace warpcomb::test
