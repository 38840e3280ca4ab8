// The engines that every approx test runs on, and random inputs for them.
#pragma once

#include <optional>
#include <ostream>
#include <random>
#include <string>
#include <vector>

#include "support/environment.hpp"
#include "warpcomb/approx.hpp"

namespace warpcomb::approx {

void PrintTo(const Hit& hit, std::ostream* out);

struct Case {
  std::vector<std::string> patterns;
  std::vector<std::string> records;
  Options options{};
};

/// How the text reaches the search.
enum class Route { host, stream, resident, device_pointer };

struct Engine {
  std::string name;
  Device::Kind device = Device::Kind::cpu;
  Method method = Method::automatic;
  Route route = Route::host;
  unsigned threads = 0;
  std::int64_t instruction_set = 0;
};

void PrintTo(const Engine& engine, std::ostream* out);
std::vector<Engine> all_engines();
/// Without the methods that compute every cell.
std::vector<Engine> filtering_engines();

class EngineTest : public testing::TestWithParam<Engine> {
 protected:
  void SetUp() override;
  void TearDown() override;
  std::vector<Hit> search(const Case& given);
  Context& context() { return *context_; }

 private:
  std::unique_ptr<Context> context_;
};

std::vector<Hit> search_on_cpu(const Case& given, Method method);

/// Reports only the first difference, since lists of hits are long.
testing::AssertionResult same_hits(const std::vector<Hit>& got, const std::vector<Hit>& wanted);

class Random {
 public:
  explicit Random(std::uint64_t seed) : generator_(seed) {}

  std::size_t below(std::size_t limit) { return generator_() % limit; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  std::string letters(std::size_t size, std::string_view alphabet = "ACGT");
  std::string edited(std::string text, std::size_t edits, std::string_view alphabet = "ACGT");

 private:
  std::mt19937_64 generator_;
};

}  // namespace warpcomb::approx
