#pragma once

#include <nanobind/nanobind.h>

namespace warpcomb::python {

void bind_approx(nanobind::module_& module);

}  // namespace warpcomb::python
