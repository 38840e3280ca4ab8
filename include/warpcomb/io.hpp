// Files: the readers that the command uses, searches of whole files, and saved models. Every reader
// takes "-" for standard input, and decompresses what is compressed. Link warpcomb::io.
#pragma once

#include "warpcomb/io/graphs.hpp"
#include "warpcomb/io/models.hpp"
#include "warpcomb/io/oligos.hpp"
#include "warpcomb/io/reads.hpp"
#include "warpcomb/io/tables.hpp"
#include "warpcomb/io/texts.hpp"
