#include "support/environment.hpp"

#include <hwy/targets.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "warpcomb/context.hpp"

namespace warpcomb::test {
namespace {

void skip_or_fail(const char* variable, const std::string& reason) {
  const char* required = std::getenv(variable);
  if (required != nullptr && std::string_view(required) == "1") FAIL() << reason;
  GTEST_SKIP() << reason;
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

}  // namespace

void need_gpu() {
  static const DeviceInfo gpu = list_devices().at(1);
  if (!gpu.usable) skip_or_fail("WARPCOMB_REQUIRE_GPU", gpu.description);
}

void need_vulkan() {
  for (const DeviceInfo& device : list_devices()) {
    if (!device.name.starts_with("vulkan")) continue;
    if (!device.usable) skip_or_fail("WARPCOMB_REQUIRE_VULKAN", device.description);
    return;
  }
}

void need_data() {
  if (!exists(data_folder())) {
    skip_or_fail("WARPCOMB_REQUIRE_DATA", "no reference data in " + data_folder().string());
  }
}

std::filesystem::path data_folder() {
  const char* folder = std::getenv("WARPCOMB_TEST_DATA");
  return folder != nullptr ? folder : "../shared/data";
}

std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot open " + path.string());
  return (std::ostringstream() << file.rdbuf()).str();
}

std::vector<Row> read_tsv(const std::filesystem::path& path) {
  const std::vector<std::string> lines = split(read_file(path), '\n');
  const std::vector<std::string> header = split(lines.at(0), '\t');
  std::vector<Row> rows(lines.size() - 1);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::vector<std::string> cells = split(lines[i + 1], '\t');
    for (std::size_t c = 0; c < cells.size(); ++c) rows[i][header.at(c)] = cells[c];
  }
  return rows;
}

std::vector<InstructionSet> instruction_sets() {
  std::vector<InstructionSet> sets;
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    sets.push_back({hwy::TargetName(target), target});
  }
  return sets;
}

void use_instruction_set(std::int64_t target) { hwy::SetSupportedTargetsForTest(target); }

}  // namespace warpcomb::test
