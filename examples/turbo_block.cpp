// Codes a block, spoils a tenth of what is sent, and decodes it.
#include <iostream>
#include <vector>
#include <warpcomb/turbo.hpp>

int main() {
  namespace turbo = warpcomb::turbo;
  constexpr std::uint32_t kBits = 1024;
  std::vector<std::uint8_t> bits(kBits);
  for (std::size_t i = 0; i < kBits; ++i) bits[i] = i % 3 == 0 ? 1 : 0;
  warpcomb::Context context;
  std::vector<std::uint8_t> frame(3 * kBits + 12);
  turbo::encode(context, bits, kBits, frame);

  std::vector<float> soft(frame.size());  // Positive means 0.
  for (std::size_t i = 0; i < soft.size(); ++i) soft[i] = (frame[i] == 0) != (i % 10 == 0) ? 1 : -1;
  std::vector<std::uint8_t> decoded(kBits);
  turbo::decode(context, soft, {kBits}, {decoded});
  std::cout << (decoded == bits ? "corrected" : "lost") << '\n';
}
