// Bits packed eight to a byte, the first highest. Each block, frame or payload begins a new byte,
// as np.packbits leaves the rows of an array.
#pragma once

#include "io/array/binary.hpp"

namespace warpcomb::cli {

enum class Packing { none, by_name, by_option };

/// `asked` is --packed.
Packing packing_of(const std::string& path, bool asked);

/// Replaces `bits` with those of the next `count` rows, one to a byte. Throws unless the file is
/// whole rows of `row` bits, with zeros after each. `description` names one, for messages.
void read_packed(io::NumberReader& reader, Packing packing, std::size_t row,
                 std::string_view description, std::size_t count, std::vector<std::uint8_t>& bits);

/// Writes rows of bits, packed or one to a byte.
class BitWriter {
 public:
  /// As .npy, a lone row has one dimension if `is_lone_row_flat`.
  BitWriter(const std::string& path, std::span<const std::string> inputs, bool asked_to_pack,
            std::size_t row, bool is_lone_row_flat);

  void write(const std::vector<std::uint8_t>& bits);
  void write_packed(const std::vector<std::uint8_t>& bytes);
  void commit();

 private:
  bool is_packed_;
  bool is_lone_row_flat_;
  std::size_t row_;
  std::uint64_t rows_ = 0;
  io::NumberWriter writer_;
  std::vector<std::uint8_t> converted_;
};

}  // namespace warpcomb::cli
