#pragma once

#include <nanobind/nanobind.h>

namespace warpcomb::python {

/// Runs Python's signal handlers, and tells whether one raised. Takes the GIL.
bool signal_raised();

void bind_approx(nanobind::module_& module);

}  // namespace warpcomb::python
