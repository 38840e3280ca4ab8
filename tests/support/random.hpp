#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <string_view>

namespace warpcomb::test {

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

inline std::string Random::letters(std::size_t size, std::string_view alphabet) {
  std::string text(size, ' ');
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < size; ++i, bits >>= 8) {
    if (i % 8 == 0) bits = generator_();
    text[i] = alphabet[(bits & 0xFF) * alphabet.size() >> 8];
  }
  return text;
}

inline std::string Random::edited(std::string text, std::size_t edits, std::string_view alphabet) {
  for (std::size_t i = 0; i < edits && text.size() > 1; ++i) {
    const std::size_t kind = below(3);
    const std::size_t at = below(text.size());
    text.replace(at, kind == 0 ? 0 : 1, letters(kind == 1 ? 0 : 1, alphabet));
  }
  return text;
}

}  // namespace warpcomb::test
