// The handle of the C interface, and the way between its conventions and those of C++.
#pragma once

#include <exception>
#include <optional>
#include <vector>

#include "warpcomb/turbo.h"
#include "warpcomb/turbo_receiver.hpp"

struct warpcomb_turbo {
  explicit warpcomb_turbo(const warpcomb_turbo_options& options);

  /// Wherever the options say that arrays are.
  template <class T>
  warpcomb::Span<T> array(T* data, std::size_t size) const {
    if (data == nullptr && size != 0) throw warpcomb::Error("an array is NULL");
    return {data, size, memory};
  }
  warpcomb::turbo::SoftBits soft(const void* data, std::size_t size, warpcomb_soft_type type) const;

  warpcomb::Context context;
  int memory;
  bool positive_is_one;
  bool surely_soft;
  warpcomb::turbo::Order order;
  warpcomb::turbo::DecoderOptions decoder;

  // Kept for the next call.
  std::vector<warpcomb::turbo::Status> status;
  std::vector<warpcomb::turbo::Reception> receptions;
  std::vector<warpcomb::turbo::CodeBlockReception> code_blocks;

  bool has_submitted = false;
  /// Made on first use, and last, so that it is waited for before the context goes.
  std::optional<warpcomb::turbo::BackgroundReceiver> background;
};

namespace warpcomb::turbo {

void keep_for_c(const std::exception& error) noexcept;

/// No exception may pass into C.
template <class Result, class Work>
Result guarded(Result failure, const Work& work) noexcept {
  try {
    return work();
  } catch (const std::exception& error) {
    keep_for_c(error);
    return failure;
  }
}

/// `work` returns whether every CRC passed.
template <class Work>
warpcomb_result with_handle(warpcomb_turbo* turbo, const Work& work) noexcept {
  return guarded(WARPCOMB_ERROR, [&] {
    if (turbo == nullptr) throw Error("the handle is NULL");
    if (turbo->has_submitted) throw Error("wait for the submitted subframe before another call");
    return work(*turbo) ? WARPCOMB_OK : WARPCOMB_CRC_FAILED;
  });
}

Transmission from_c(const warpcomb_turbo_transmission* transmission);
Crc from_c(warpcomb_crc crc);
warpcomb_turbo_status to_c(Status status);

}  // namespace warpcomb::turbo
