// The devices, instruction sets and routes that every test of a text search runs on.
#pragma once

#include <algorithm>
#include <memory>
#include <ostream>

#include "support/environment.hpp"
#include "support/random.hpp"
#include "warpcomb/text.hpp"

namespace warpcomb::test {

/// How the text reaches the search.
enum class Route { host, stream, resident, device_pointer };

struct Engine {
  std::string name;
  Device::Kind device = Device::Kind::cpu;
  std::string method = "auto";
  Route route = Route::host;
  unsigned threads = 0;
  std::int64_t instruction_set = 0;
};

void PrintTo(const Engine& engine, std::ostream* out);
/// Every way to run the method "auto".
std::vector<Engine> tuned_engines();
/// Those that take whole arrays, and no stream.
std::vector<Engine> array_engines();
std::vector<Engine> with_reference(std::vector<Engine> engines);

class EngineTest : public testing::TestWithParam<Engine> {
 protected:
  void SetUp() override;
  void TearDown() override;
  Context& context() { return *context_; }

 private:
  std::unique_ptr<Context> context_;
};

/// Records laid end to end, in the memory that a route names.
struct PlacedText {
  PlacedText(Context& context, Route route, const std::vector<std::string>& records);

  std::vector<std::uint8_t> letters;
  std::vector<std::uint64_t> offsets{0};
  std::unique_ptr<ResidentText> resident;
  Text text;
};

/// Feeds the records, each labelled with its number, to the stream that open(buffer_size) returns.
template <class Open>
void stream_in_pieces(const std::vector<std::string>& records, const Open& open) {
  std::size_t size = 0;
  for (const std::string& record : records) size += record.size();
  Random random(size);
  const std::size_t buffer = 1 + size / (2 + random.below(8));
  auto stream = open(buffer);
  for (std::size_t i = 0; i < records.size(); ++i) {
    stream.begin_record(std::to_string(i));
    for (std::string_view rest = records[i]; !rest.empty();) {
      const std::string_view piece = rest.substr(0, random.below(2 * buffer + 1));
      stream.append(piece);
      rest.remove_prefix(piece.size());
    }
  }
  stream.finish();
}

/// The message of the Error that `call` throws.
std::string error_of(const std::function<void()>& call);

/// Reports only the first difference, since the lists are long.
template <class T>
testing::AssertionResult same_lists(const std::vector<T>& got, const std::vector<T>& wanted) {
  const auto [a, b] = std::ranges::mismatch(got, wanted);
  if (a == got.end() && b == wanted.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << got.size() << " for " << wanted.size() << "; first got "
         << (a == got.end() ? "none" : testing::PrintToString(*a)) << " for "
         << (b == wanted.end() ? "none" : testing::PrintToString(*b));
}

}  // namespace warpcomb::test
