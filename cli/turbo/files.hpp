// The files of bits and of soft bits, read a whole number of units at a time.
#pragma once

#include <variant>

#include "cli/turbo/packed.hpp"
#include "warpcomb/turbo.hpp"

namespace warpcomb::cli {

/// What a file's length must be a multiple of.
struct Unit {
  std::size_t values;
  std::string description;               ///< Such as "a block of K = 40".
  const char* value_name = "soft bits";  ///< In a SoftFile.
};

/// How many units of so many values to read at a time.
std::size_t units_in_batch(std::size_t values);

class BitFile {
 public:
  BitFile(const std::string& path, Unit unit, bool asked_to_unpack);

  [[nodiscard]] const std::string& name() const { return reader_.name(); }
  /// Up to so many; from a pipe, those that have arrived. Empty at the end.
  const std::vector<std::uint8_t>& read(std::size_t units);

 private:
  io::NumberReader reader_;
  Unit unit_;
  Packing packing_;
  std::vector<std::uint8_t> bits_;
  std::vector<double> wide_;
};

/// How the values in the files of received bits are meant.
struct SoftFormat {
  std::string name;  ///< Overrides the extension.
  bool positive_is_one = false;
  bool hard = false;
  bool surely_soft = false;
  bool packed = false;  ///< For hard decisions.

  /// Whether the file holds symbols, each as two floats.
  [[nodiscard]] bool is_of_symbols(const std::string& path) const {
    return (name.empty() ? io::extension_of(path) : name) == "cf32";
  }
};

class SoftFile {
 public:
  SoftFile(const std::string& path, const SoftFormat& format, Unit unit);

  [[nodiscard]] const io::NumberReader& reader() const { return reader_; }

  /// Throws unless an array is flat, or in rows of so many values.
  void check_rows(std::uint64_t values, std::string_view remedy) const;

  /// So many units, or all that are left. They last until the next call.
  turbo::SoftBits read(std::size_t units) { return read(units, units); }
  /// The same, but from a pipe only those that have arrived, once there is one.
  turbo::SoftBits read_at_hand(std::size_t units) { return read(1, units); }

  /// Runs `use`. If the library refuses what was last read, the error names this file.
  template <class Use>
  void blame(const Use& use) const {
    try {
      use();
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::input) throw;
      refuse_nan();
      throw Error(reader_.name() + ": " + error.what() + remedy_for(error));
    }
  }

 private:
  turbo::SoftBits read(std::size_t least, std::size_t most);
  turbo::SoftBits read_hard(std::size_t least, std::size_t most);
  void read_digits(std::size_t count);
  void refuse_nan() const;
  [[nodiscard]] std::string remedy_for(const Error& error) const;

  io::NumberReader reader_;
  Unit unit_;
  SoftFormat format_;
  std::variant<std::vector<double>, std::vector<float>, std::vector<std::int16_t>,
               std::vector<std::int8_t>>
      values_;
  // For hard decisions.
  Packing packing_;
  std::vector<std::uint8_t> bits_;  // Those last given out, and then any read beyond them.
  std::size_t given_ = 0;
  std::uint64_t given_in_all_ = 0;
  std::vector<std::uint8_t> piece_;
  std::optional<bool> is_text_;
};

}  // namespace warpcomb::cli
