// How every call reports a failure.
#pragma once

#include <stdexcept>
#include <string>

#include "warpcomb/export.h"

WARPCOMB_BEGIN_EXPORTS
namespace warpcomb {

/// The one exception of warpcomb's own. Its message is a single line that names the cause.
///
/// Context lists the errors that every computing call shares. A failed allocation on the host may
/// also throw std::bad_alloc, and what a callback throws passes through the call.
class Error : public std::runtime_error {
 public:
  /// What failed.
  enum class Kind {
    input,        ///< An argument, or the content of a file, is wrong.
    system,       ///< A file could not be opened, read or written.
    device,       ///< A GPU is missing, out of memory, or failed.
    interrupted,  ///< ContextOptions::interrupted asked for a stop.
  };

  /// Makes an error.
  /// @param message What what() returns.
  /// @param kind What failed.
  /// @param system_code errno, for Kind::system.
  explicit Error(const std::string& message, Kind kind = Kind::input, int system_code = 0)
      : std::runtime_error(message), kind_(kind), system_code_(system_code) {}

  /// @return What failed.
  [[nodiscard]] Kind kind() const noexcept { return kind_; }
  /// @return errno, for Kind::system.
  [[nodiscard]] int system_code() const noexcept { return system_code_; }

 private:
  Kind kind_;
  int system_code_;
};

}  // namespace warpcomb
WARPCOMB_END_EXPORTS
