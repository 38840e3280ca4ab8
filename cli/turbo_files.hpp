// The files of bits and of soft bits, read a whole number of units at a time.
#pragma once

#include <variant>

#include "io/numbers.hpp"
#include "warpcomb/turbo.hpp"

namespace warpcomb::cli {

/// What a file's length must be a multiple of.
struct Unit {
  std::size_t values;
  std::string description;  ///< Such as "a block of K = 40".
};

/// How many units of so many values to read at a time.
std::size_t units_in_batch(std::size_t values);

/// An array can have the right size in the wrong order. Throws unless it is flat, or its rows are
/// whole units of `values`.
void check_rows(const io::NumberReader& reader, std::uint64_t values, std::string_view remedy = "");

class BitFile {
 public:
  BitFile(const std::string& path, Unit unit);

  /// Empty at the end.
  const std::vector<std::uint8_t>& read(std::size_t units);
  /// Throws unless the file is exactly one unit.
  const std::vector<std::uint8_t>& read_only_unit();

 private:
  void read_values(std::size_t count);

  io::NumberReader reader_;
  Unit unit_;
  std::vector<std::uint8_t> bits_;
  std::vector<double> wide_;
};

class SoftFile {
 public:
  /// `format` overrides the extension.
  SoftFile(const std::string& path, const std::string& format, Unit unit, bool positive_is_one);

  [[nodiscard]] const io::NumberReader& reader() const { return reader_; }

  /// Of size 0 at the end. It lasts until the next call.
  turbo::SoftBits read(std::size_t units);

  /// Runs `use`. If the library refuses what was last read, the error names this file.
  template <class Use>
  void blame(const Use& use) const {
    try {
      use();
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::input) throw;
      refuse_nan();
      throw Error(reader_.name() + ": " + error.what());
    }
  }

 private:
  void refuse_nan() const;

  io::NumberReader reader_;
  Unit unit_;
  bool positive_is_one_;
  std::variant<std::vector<double>, std::vector<float>, std::vector<std::int16_t>,
               std::vector<std::int8_t>>
      values_;
};

}  // namespace warpcomb::cli
