// What the machine offers the tests: a GPU, instruction sets, reference data.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace warpcomb::test {

/// Skips the test from its SetUp; fails it if WARPCOMB_REQUIRE_GPU=1.
void need_gpu();
/// Likewise, for WARPCOMB_REQUIRE_VULKAN=1 and WARPCOMB_REQUIRE_DATA=1.
void need_vulkan();
void need_data();

/// WARPCOMB_TEST_DATA, or ../shared/data.
std::filesystem::path data_folder();
std::string read_file(const std::filesystem::path& path);

using Row = std::map<std::string, std::string>;
std::vector<Row> read_tsv(const std::filesystem::path& path);

struct InstructionSet {
  std::string name;
  std::int64_t target = 0;
};

/// Every Highway target that this build has and this machine runs.
std::vector<InstructionSet> instruction_sets();
/// 0 gives the choice back to Highway.
void use_instruction_set(std::int64_t target);

}  // namespace warpcomb::test
