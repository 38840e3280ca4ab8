#include "support/engines.hpp"

namespace warpcomb::test {

void PrintTo(const Engine& engine, std::ostream* out) { *out << engine.name; }

std::vector<Engine> tuned_engines() {
  constexpr auto kCuda = Device::Kind::cuda;
  std::vector<Engine> engines{
      {.name = "cpu_one_thread", .threads = 1},
      {.name = "cpu_stream", .route = Route::stream},
      {.name = "cuda_host", .device = kCuda},
      {.name = "cuda_stream", .device = kCuda, .route = Route::stream},
      {.name = "cuda_resident", .device = kCuda, .route = Route::resident},
      {.name = "cuda_pointer", .device = kCuda, .route = Route::device_pointer}};
  for (const InstructionSet& set : instruction_sets()) {
    engines.push_back({.name = "cpu_" + set.name, .instruction_set = set.target});
  }
  return engines;
}

std::vector<Engine> array_engines() {
  std::vector<Engine> engines = tuned_engines();
  std::erase_if(engines, [](const Engine& engine) { return engine.route == Route::stream; });
  return engines;
}

std::vector<Engine> with_reference(std::vector<Engine> engines) {
  engines.push_back({.name = "reference", .method = "reference"});
  return engines;
}

std::string error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

void EngineTest::SetUp() {
  if (GetParam().device == Device::Kind::cuda) need_gpu();
  if (GetParam().device == Device::Kind::vulkan) need_vulkan();
  if (IsSkipped() || HasFatalFailure()) return;
  use_instruction_set(GetParam().instruction_set);
  context_ = std::make_unique<Context>(ContextOptions{{GetParam().device}, GetParam().threads});
}

void EngineTest::TearDown() { use_instruction_set(0); }

PlacedText::PlacedText(Context& context, Route route, const std::vector<std::string>& records) {
  const std::size_t skew = route == Route::device_pointer ? 1 : 0;  // For an odd address.
  for (const std::string& record : records) offsets.push_back(offsets.back() + record.size());
  letters.reserve(skew + offsets.back());  // Exactly, so that the sanitizer sees a read past it.
  letters.resize(skew);
  for (const std::string& record : records)
    letters.insert(letters.end(), record.begin(), record.end());
  text = {{letters.data(), letters.size()}, offsets};
  if (route == Route::host) return;
  resident = std::make_unique<ResidentText>(context, skew == 0 ? text : Text{text.letters});
  const Bytes all = resident->text().letters;
  text.letters = {all.data + skew, all.size - skew, all.device};
}

}  // namespace warpcomb::test
