#include "approx/cases.hpp"

#include <algorithm>

namespace warpcomb::approx {
namespace {

struct Joined {
  explicit Joined(const std::vector<std::string>& records) {
    for (const std::string& record : records) offsets.push_back((letters += record).size());
  }
  [[nodiscard]] Text text() const { return {Bytes::of(letters), offsets}; }

  std::string letters;
  std::vector<std::uint64_t> offsets{0};
};

std::vector<Hit> search_in_pieces(Context& context, const Searcher& searcher, const Case& given,
                                  std::size_t size) {
  Random random(size);
  std::vector<Hit> hits;
  const auto keep = [&](const Hit& hit, std::string_view label) {
    EXPECT_EQ(label, std::to_string(hit.record));
    hits.push_back(hit);
  };
  const std::size_t buffer = 1 + size / (2 + random.below(8));
  Stream stream(context, searcher, keep, buffer);
  for (std::size_t i = 0; i < given.records.size(); ++i) {
    stream.begin_record(std::to_string(i));
    for (std::string_view rest = given.records[i]; !rest.empty();) {
      const std::string_view piece = rest.substr(0, random.below(2 * buffer + 1));
      stream.append(piece);
      rest.remove_prefix(piece.size());
    }
  }
  stream.finish();
  return hits;
}

}  // namespace

void PrintTo(const Hit& hit, std::ostream* out) {
  *out << "pattern " << hit.pattern << (hit.reverse ? '-' : '+') << " record " << hit.record << " ["
       << hit.start << ", " << hit.end << ") distance " << hit.distance << ' '
       << hit.cigar.substr(0, 80);
}

void PrintTo(const Engine& engine, std::ostream* out) { *out << engine.name; }

std::vector<Engine> filtering_engines() {
  constexpr auto kCuda = Device::Kind::cuda;
  std::vector<Engine> engines{
      {.name = "cpu_one_thread", .threads = 1},
      {.name = "cpu_stream", .route = Route::stream},
      {.name = "cuda_host", .device = kCuda},
      {.name = "cuda_stream", .device = kCuda, .route = Route::stream},
      {.name = "cuda_resident", .device = kCuda, .route = Route::resident},
      {.name = "cuda_pointer", .device = kCuda, .route = Route::device_pointer}};
  for (const test::InstructionSet& set : test::instruction_sets()) {
    engines.push_back({.name = "cpu_" + set.name, .instruction_set = set.target});
  }
  return engines;
}

std::vector<Engine> all_engines() {
  std::vector<Engine> engines = filtering_engines();
  engines.push_back({.name = "reference", .method = Method::reference});
  engines.push_back({.name = "cuda_wscan", .device = Device::Kind::cuda, .method = Method::wscan});
  return engines;
}

void EngineTest::SetUp() {
  if (GetParam().device == Device::Kind::cuda) test::need_gpu();
  if (IsSkipped() || HasFatalFailure()) return;
  test::use_instruction_set(GetParam().instruction_set);
  context_ = std::make_unique<Context>(ContextOptions{{GetParam().device}, GetParam().threads});
}

void EngineTest::TearDown() { test::use_instruction_set(0); }

std::vector<Hit> EngineTest::search(const Case& given) {
  Options options = given.options;
  options.method = GetParam().method;
  const Searcher searcher(given.patterns, options);
  const Joined joined(given.records);
  switch (GetParam().route) {
    case Route::stream:
      return search_in_pieces(context(), searcher, given, joined.letters.size());
    case Route::resident:
      return searcher.search(context(), ResidentText(context(), joined.text()));
    case Route::device_pointer: {  // At an odd address.
      const ResidentText owner(context(), {Bytes::of("A" + joined.letters)});
      const Bytes all = owner.text().letters;
      return searcher.search(context(), {{all.data + 1, all.size - 1, all.device}, joined.offsets});
    }
    case Route::host:
      break;
  }
  // A copy of the exact size, so that the sanitizer sees a read past the end.
  const std::vector<std::uint8_t> exact(joined.letters.begin(), joined.letters.end());
  return searcher.search(context(), {{exact.data(), exact.size()}, joined.offsets});
}

std::vector<Hit> search_on_cpu(const Case& given, Method method) {
  Context context({.device = {Device::Kind::cpu}});
  Options options = given.options;
  options.method = method;
  return Searcher(given.patterns, options).search(context, Joined(given.records).text());
}

testing::AssertionResult same_hits(const std::vector<Hit>& got, const std::vector<Hit>& wanted) {
  const auto [a, b] = std::ranges::mismatch(got, wanted);
  if (a == got.end() && b == wanted.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << got.size() << " hits for " << wanted.size() << "; first got "
         << (a == got.end() ? "none" : testing::PrintToString(*a)) << " for "
         << (b == wanted.end() ? "none" : testing::PrintToString(*b));
}

std::string Random::letters(std::size_t size, std::string_view alphabet) {
  std::string text(size, ' ');
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < size; ++i, bits >>= 8) {
    if (i % 8 == 0) bits = generator_();
    text[i] = alphabet[(bits & 0xFF) * alphabet.size() >> 8];
  }
  return text;
}

std::string Random::edited(std::string text, std::size_t edits, std::string_view alphabet) {
  for (std::size_t i = 0; i < edits && text.size() > 1; ++i) {
    const std::size_t kind = below(3);
    const std::size_t at = below(text.size());
    text.replace(at, kind == 0 ? 0 : 1, letters(kind == 1 ? 0 : 1, alphabet));
  }
  return text;
}

}  // namespace warpcomb::approx
