// One job for each module, on objects that are prepared once.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "warpcomb/context.hpp"

namespace warpcomb::test {

/// Returns numbers that a repeat on the same device must give again.
using Job = std::function<std::vector<double>(Context&)>;

/// Plans are built on `context`.
std::map<std::string, Job> make_jobs(Context& context);

}  // namespace warpcomb::test
