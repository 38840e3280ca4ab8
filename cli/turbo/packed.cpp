#include "cli/turbo/packed.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "turbo/common/bits.hpp"
#include "warpcomb/turbo_receiver.hpp"

namespace warpcomb::cli {
namespace {

void unpack_rows(const std::vector<std::uint8_t>& bytes, std::size_t row,
                 std::vector<std::uint8_t>& bits) {
  const std::size_t each = turbo::packed_size(row);
  bits.resize(bytes.size() / each * row);
  for (std::size_t i = 0; i < bytes.size() / each; ++i)
    turbo::unpack_bytes(&bytes[i * each], {&bits[i * row], row});
}

/// One row of unpacked bits would pass for eight packed ones.
bool looks_unpacked(const std::vector<std::uint8_t>& bytes) {
  constexpr std::size_t kEnoughToTell = 16;
  return bytes.size() >= kEnoughToTell && std::ranges::max(bytes) == 1 &&
         std::ranges::count(bytes, 1) > std::ssize(bytes) / 8;
}

}  // namespace

Packing packing_of(const std::string& path, bool asked) {
  if (io::extension_of(path) == "packed") return Packing::by_name;
  return asked ? Packing::by_option : Packing::none;
}

void read_packed(io::NumberReader& reader, Packing packing, std::size_t row,
                 std::string_view description, std::size_t count, std::vector<std::uint8_t>& bits) {
  if (reader.type().bytes != 1) throw Error(reader.name() + ": packed bits must be bytes");
  const std::size_t each = turbo::packed_size(row);
  const std::uint64_t before = reader.values_read();
  std::vector<std::uint8_t> bytes;
  reader.read(bytes, count * each);
  if (packing == Packing::by_option && before == 0 && looks_unpacked(bytes)) {
    throw Error(reader.name() +
                ": its bytes are 0 and 1, as if it were not packed: leave out --packed, and let "
                "the name of each packed file end in .packed");
  }
  if (const std::uint64_t size = reader.size().value_or(reader.values_read()); size % each != 0) {
    throw Error(fmt::format("{}: there are {} bytes, but {} packs into {}: expected a multiple{}",
                            reader.name(), size, description, each, reader.hint()));
  }
  const std::size_t spare = 8 * each - row;
  for (std::size_t last = each - 1; last < bytes.size(); last += each) {
    if (bytes[last] % (1U << spare) == 0) continue;
    throw Error(fmt::format(
        "{}: byte {} ends {}, so its lowest {} bits must be zeros: the first bit is a byte's "
        "highest, and each block begins a new byte",
        reader.name(), before + last, description, spare));
  }
  unpack_rows(bytes, row, bits);
}

BitWriter::BitWriter(const std::string& path, std::span<const std::string> inputs,
                     bool asked_to_pack, std::size_t row, bool is_lone_row_flat)
    : is_packed_(packing_of(path, asked_to_pack) != Packing::none),
      is_lone_row_flat_(is_lone_row_flat),
      row_(row),
      writer_(path, inputs, {}, is_packed_ ? turbo::packed_size(row) : row) {}

void BitWriter::write(const std::vector<std::uint8_t>& bits) {
  const std::size_t count = bits.size() / row_;
  rows_ += count;
  if (!is_packed_) return writer_.write(bits);
  const std::size_t each = turbo::packed_size(row_);
  converted_.resize(count * each);
  for (std::size_t i = 0; i < count; ++i)
    turbo::pack_bytes({&bits[i * row_], row_}, &converted_[i * each]);
  writer_.write(converted_);
}

void BitWriter::write_packed(const std::vector<std::uint8_t>& bytes) {
  rows_ += bytes.size() / turbo::packed_size(row_);
  if (!is_packed_) unpack_rows(bytes, row_, converted_);
  writer_.write(is_packed_ ? bytes : converted_);
}

void BitWriter::commit() {
  if (is_lone_row_flat_ && rows_ == 1) writer_.flatten();
  writer_.commit();
}

}  // namespace warpcomb::cli
