#include "cli/turbo/files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/host_device.hpp"
#include "core/messages.hpp"
#include "turbo/chain/unsigned_input.hpp"

namespace warpcomb::cli {
namespace {

using Raw = std::optional<io::NumberType>;

void check_length(const io::NumberReader& reader, std::uint64_t length, const Unit& unit,
                  std::string_view values) {
  if (length % unit.values == 0) return;
  const std::uint64_t below = length - length % unit.values;
  throw Error(fmt::format(
      "{}: there are {} {}, but {} has {}: expected a multiple of that, such as {}{}{}",
      reader.name(), length, values, unit.description, unit.values,
      below == 0 ? "" : fmt::format("{} or ", below), below + unit.values, reader.hint()));
}

Raw choose_format(const std::string& path, const SoftFormat& format) {
  const auto parse = [](std::string_view name) {
    return parse_choice<Raw>("format", name,
                             {{"f32", {{'f', 4}}},
                              {"f64", {{'f', 8}}},
                              {"i16", {{'i', 2}}},
                              {"i8", {{'i', 1}}},
                              {"npy", std::nullopt},
                              {"cf32", {{'f', 4}}}});
  };
  if (!format.name.empty()) return parse(format.name);
  try {
    return parse(io::extension_of(path));
  } catch (const Error&) {
    if (format.hard) return io::NumberType{};
    io::Input::check_readable(path);
    throw Error(
        (path == "-" ? "standard input" : path) +
        ": the name does not end in .f32, .f64, .i16, .i8, .npy or .cf32, so give the type of the "
        "soft bits with --format, or read plain bits with --hard");
  }
}

std::uint64_t stored_size(std::uint64_t bits, Packing packing) {
  return packing == Packing::none ? bits : ceil_div<std::uint64_t>(bits, 8);
}

/// An array can have the right size in the wrong order.
void check_rows_of(const io::NumberReader& reader, std::uint64_t values, std::string_view remedy) {
  const auto shape = reader.shape();
  if (std::ssize(shape) - std::ranges::count(shape, 1) < 2 || values == 0 ||
      shape.back() % values == 0)
    return;
  throw Error(fmt::format("{}: the array's shape is {}, but expected it flat, or in rows of {}{}",
                          reader.name(), io::shape_text(shape), values, remedy));
}

bool is_bytes(io::NumberType type) { return type.bytes == 1; }

template <class T>
void check_bits(const io::NumberReader& reader, const std::vector<T>& values) {
  const auto fault = std::ranges::find_if(values, [](T value) { return value != 0 && value != 1; });
  if (fault == values.end()) return;
  const bool is_text =
      reader.shape().empty() && reader.hint().empty() &&
      std::ranges::count(values, '0') + std::ranges::count(values, '1') > std::ssize(values) / 8;
  const bool may_be_packed = sizeof(T) == 1 && reader.hint().empty();
  const std::string other = may_be_packed ? "; --packed reads eight to a byte" : reader.hint();
  throw Error(fmt::format(
      "{}: bit {} is {}, but a bit is one value, 0 or 1{}", reader.name(),
      reader.values_read() - static_cast<std::uint64_t>(values.end() - fault),
      static_cast<double>(*fault),
      is_text ? R"(; this looks like text, which tr -dc 01 | tr 01 '\0\1' converts)" : other));
}

void check_bit_bytes(const io::NumberReader& reader, const std::vector<std::uint8_t>& bytes) {
  std::uint8_t any = 0;  // Vectors can find this, and not the first fault.
  for (const std::uint8_t bit : bytes) any |= bit;
  if (any <= 1) return;
  if (reader.type().kind != 'i') return check_bits(reader, bytes);
  check_bits(reader, std::vector<std::int8_t>(bytes.begin(), bytes.end()));
}

/// `wide` is working memory.
void read_bits(io::NumberReader& reader, std::size_t count, std::vector<std::uint8_t>& bits,
               std::vector<double>& wide) {
  if (is_bytes(reader.type())) {
    reader.read(bits, count);
    return check_bit_bytes(reader, bits);
  }
  reader.read(wide, count);
  check_bits(reader, wide);
  bits.assign(wide.begin(), wide.end());
}

}  // namespace

std::size_t units_in_batch(std::size_t values) { return ceil_div(std::size_t{1} << 23, values); }

BitFile::BitFile(const std::string& path, Unit unit, bool asked_to_unpack)
    : reader_(path, io::extension_of(path) == "npy" ? std::nullopt : Raw(io::NumberType{})),
      unit_(std::move(unit)),
      packing_(packing_of(path, asked_to_unpack)) {
  check_rows_of(reader_, stored_size(unit_.values, packing_), "");
}

const std::vector<std::uint8_t>& BitFile::read(std::size_t units) {
  const std::size_t count = reader_.units_at_hand(stored_size(unit_.values, packing_), units);
  if (packing_ != Packing::none) {
    read_packed(reader_, packing_, unit_.values, unit_.description, count, bits_);
    return bits_;
  }
  read_bits(reader_, count * unit_.values, bits_, wide_);
  check_length(reader_, reader_.size().value_or(reader_.values_read()), unit_, "bits");
  return bits_;
}

SoftFile::SoftFile(const std::string& path, const SoftFormat& format, Unit unit)
    : reader_(path, choose_format(path, format)),
      unit_(std::move(unit)),
      format_(format),
      packing_(format.hard ? packing_of(path, format.packed) : Packing::none) {
  if (packing_ != Packing::none && unit_.values == 1)
    throw Error(
        "--coded-bits is needed: the size of a packed file does not tell how many there are");
  if (format.hard) return;
  const io::NumberType type = reader_.type();
  if (type.kind != 'f' && type.kind != 'i') {
    throw Error(reader_.name() +
                ": the array is unsigned, but soft bits need a sign: for plain bits, add --hard");
  }
  if (type.kind == 'f' && type.bytes == 4) values_.emplace<std::vector<float>>();
  if (type.kind == 'i' && type.bytes == 2) values_.emplace<std::vector<std::int16_t>>();
  if (type.kind == 'i' && type.bytes == 1) values_.emplace<std::vector<std::int8_t>>();
}

void SoftFile::check_rows(std::uint64_t values, std::string_view remedy) const {
  check_rows_of(reader_, stored_size(values, packing_), remedy);
}

turbo::SoftBits SoftFile::read(std::size_t least, std::size_t most) {
  if (packing_ != Packing::none) {
    const std::size_t each = stored_size(unit_.values, packing_);
    read_packed(reader_, packing_, unit_.values, unit_.description,
                least == most ? most : reader_.units_at_hand(each, most), bits_);
    return turbo::SoftBits::hard(bits_);
  }
  if (format_.hard) return read_hard(least, most);
  const std::size_t units = least == most ? most : reader_.units_at_hand(unit_.values, most);
  const bool surely_soft = format_.surely_soft;
  turbo::SoftBits soft = std::visit(
      [&](auto& values) {
        reader_.read(values, units * unit_.values);
        // Once the file has shown both signs, a later stretch with one is a block of zeros.
        format_.surely_soft = format_.surely_soft ||
                              (std::ranges::any_of(values, [](auto value) { return value < 0; }) &&
                               std::ranges::any_of(values, [](auto value) { return value > 0; }));
        return turbo::SoftBits(values);
      },
      values_);
  check_length(reader_, reader_.size().value_or(reader_.values_read()), unit_, unit_.value_name);
  soft.positive_is_one = format_.positive_is_one;
  soft.surely_soft = surely_soft;
  return soft;
}

/// Leaves in `piece_` the bits in `count` bytes, which are 0 and 1 or else text.
void SoftFile::read_digits(std::size_t count) {
  constexpr std::string_view kSeparators = " \t\r\n,;[]";
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  reader_.read(piece_, count);
  if (!is_text_ && !piece_.empty()) is_text_ = piece_[0] > 1 && piece_[0] != UINT8_MAX;
  if (!is_text_.value_or(false)) return check_bit_bytes(reader_, piece_);
  std::size_t kept = 0;
  for (std::uint64_t at = reader_.values_read() - piece_.size(); const std::uint8_t byte : piece_) {
    const auto letter = static_cast<char>(byte);
    if (letter == '0' || letter == '1') {
      piece_[kept++] = byte - '0';
    } else if (kSeparators.find(letter) == std::string_view::npos &&
               (at >= kByteOrderMark.size() || letter != kByteOrderMark[at])) {
      throw Error(
          fmt::format("{}: byte {} is {}, but hard decisions are 0 and 1, as values or digits{}",
                      reader_.name(), at, quote({&letter, 1}), reader_.hint()));
    }
    ++at;
  }
  piece_.resize(kept);
}

turbo::SoftBits SoftFile::read_hard(std::size_t least, std::size_t most) {
  bits_.erase(bits_.begin(), bits_.begin() + static_cast<std::ptrdiff_t>(given_));
  bool ended = false;
  while (!ended && bits_.size() < least * unit_.values) {
    const std::size_t count = reader_.units_at_hand(1, most * unit_.values - bits_.size());
    const std::uint64_t before = reader_.values_read();
    is_bytes(reader_.type()) ? read_digits(count)
                             : read_bits(reader_, count, piece_, std::get<0>(values_));
    ended = reader_.values_read() == before;
    bits_.insert(bits_.end(), piece_.begin(), piece_.end());
  }
  if (ended) check_length(reader_, given_in_all_ + bits_.size(), unit_, "bits");
  given_ = bits_.size() - bits_.size() % unit_.values;
  given_in_all_ += given_;
  return turbo::SoftBits::hard({bits_.data(), given_});
}

std::string SoftFile::remedy_for(const Error& error) const {
  if (!std::string_view(error.what()).starts_with(turbo::kUnsignedInput)) return reader_.hint();
  return "; --hard reads plain bits and digits, and --surely-soft takes the values as they are";
}

void SoftFile::refuse_nan() const {
  std::visit(
      [&](const auto& values) {
        const auto nan = std::ranges::find_if(values, [](auto value) { return std::isnan(value); });
        if (nan == values.end()) return;
        throw Error(
            fmt::format("{}: soft bit {} is NaN", reader_.name(),
                        reader_.values_read() - static_cast<std::uint64_t>(values.end() - nan)));
      },
      values_);
}

}  // namespace warpcomb::cli
