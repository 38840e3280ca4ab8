#pragma once

#include <stdexcept>
#include <string>

namespace warpcomb {

/// The one exception that warpcomb throws. Its message is a single line that names the cause.
class Error : public std::runtime_error {
 public:
  enum class Kind {
    input,        ///< An argument, or the content of a file, is wrong.
    system,       ///< A file could not be opened, read or written.
    device,       ///< A GPU is missing, out of memory, or failed.
    interrupted,  ///< ContextOptions::interrupted asked for a stop.
  };

  explicit Error(const std::string& message, Kind kind = Kind::input)
      : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] Kind kind() const noexcept { return kind_; }

 private:
  Kind kind_;
};

}  // namespace warpcomb
