// Pieces of error messages.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "warpcomb/error.hpp"

namespace warpcomb {

/// `value` in single quotes, shortened, with escapes for what is invisible or is not UTF-8.
std::string quote(std::string_view value);

/// Throws "`what`: " followed by errno's text.
[[noreturn]] void throw_errno(const std::string& what);

/// The value that `name` stands for, or an error that lists the choices.
template <class T>
T parse_choice(std::string_view what, std::string_view name,
               std::initializer_list<std::pair<std::string_view, T>> choices) {
  std::string names;
  for (const auto& [choice, value] : choices) {
    if (choice == name) return value;
    names.append(names.empty() ? "" : ", ").append(choice);
  }
  throw Error("unknown " + std::string(what) + " " + quote(name) + ": choose from " + names);
}

}  // namespace warpcomb
