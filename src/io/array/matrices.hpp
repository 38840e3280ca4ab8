// Matrices from .npy, Matrix Market and tables.
#pragma once

#include "io/table/reader.hpp"

namespace warpcomb::io {

/// Array or coordinate; real, integer, complex or pattern; of any symmetry.
MatrixFile read_matrix_market(Input& input, bool keeps_sparse);

}  // namespace warpcomb::io
