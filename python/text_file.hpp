#pragma once

#include "bindings.hpp"
#include "io/records.hpp"

namespace warpcomb::python {

struct TextFile {
  TextFile(const std::string& path, std::string_view format)
      : input(path, signal_raised), layout(io::choose_layout(format, input)) {}

  io::Input input;
  io::Layout layout;
};

}  // namespace warpcomb::python
