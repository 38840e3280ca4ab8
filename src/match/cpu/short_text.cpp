// One short text, on the calling thread, with scratch memory that the thread keeps.
#include "match/cpu/starts.hpp"
#include "match/engine.hpp"

namespace warpcomb::match {

void search_alone(const Dictionary::State& dictionary, std::string_view text,
                  std::vector<Match>& matches) {
  struct Scratch {
    explicit Scratch(const Dictionary::State& first) : finder(first) {}

    StartFinder finder;
    std::vector<Start> starts;
  };
  thread_local std::unique_ptr<Scratch> kept;
  if (!kept) kept = std::make_unique<Scratch>(dictionary);
  auto& [finder, starts] = *kept;
  finder.restart(dictionary);
  starts.clear();
  const std::array<std::uint64_t, 2> offsets{0, text.size()};
  finder.find({Bytes::of(text), offsets, {0, text.size() + 1}}, {0, text.size()}, starts);

  const WordTables words = dictionary.words->tables(kInPlace);
  const std::uint8_t* bytes = Bytes::of(text).data;
  std::uint64_t covered = 0;
  for (const Start& start : starts) {
    const std::uint64_t at = start.position;
    if (at < covered) continue;
    words.list(start.word, {bytes + at, text.size() - at, at}, [&](Word word) {
      matches.push_back({0, at, word.length, word.pattern});
      if (words.kind != Kind::overlapping) covered = at + word.length;
    });
  }
}

}  // namespace warpcomb::match
