#pragma once

#include <functional>
#include <string>
#include <vector>

#include "warpcomb/error.hpp"

namespace warpcomb::io {

/// Appends the regular files under `folder`, by name if `sorted` and otherwise as the system lists
/// them. Links are not followed. An empty `folder` is the current one, and adds nothing to the
/// names. A folder that cannot be read goes to `report`.
void list_files(const std::string& folder, bool sorted, std::vector<std::string>& files,
                const std::function<void(const Error&)>& report);

}  // namespace warpcomb::io
