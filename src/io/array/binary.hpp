// Binary arrays of numbers: raw, or in NumPy's format.
#pragma once

#include <optional>
#include <span>

#include "core/memory/spool.hpp"
#include "io/array/npy.hpp"
#include "io/stream/output.hpp"

namespace warpcomb::io {

/// The extension without its dot, in lower case, looking past ".gz" and the like.
std::string extension_of(std::string_view path);

/// Reads values in C order, converting them to the caller's type.
class NumberReader {
 public:
  /// `raw` is the type of the values, unless the file begins as .npy does; none demands that it
  /// does. Raw values may begin as gzip does, so such a file is unzipped only if its name says so.
  NumberReader(const std::string& path, std::optional<NumberType> raw);
  /// Only this one takes complex numbers.
  explicit NumberReader(std::unique_ptr<Input> npy);

  [[nodiscard]] const std::string& name() const { return input_->name(); }
  [[nodiscard]] NumberType type() const { return header_.type; }
  /// Empty for raw values.
  [[nodiscard]] std::span<const std::uint64_t> shape() const { return header_.shape; }
  /// The number of values, if that is known before they are read.
  [[nodiscard]] std::optional<std::uint64_t> size() const { return size_; }
  [[nodiscard]] std::uint64_t values_read() const { return read_; }
  /// For messages about a raw file: what else it looks like, if anything.
  [[nodiscard]] const std::string& hint() const { return hint_; }

  /// How many units of so many values to read next: `most`, or from a pipe those that have arrived,
  /// once there is one.
  std::size_t units_at_hand(std::size_t values, std::size_t most);

  /// Replaces `values` with the next `count`, or all that are left. T is the file's own type, or
  /// double.
  template <class T>
  void read(std::vector<T>& values, std::size_t count) {
    constexpr std::size_t kStep = std::size_t{1} << 22;  // A header's claim reserves no memory.
    std::size_t filled = 0;
    for (bool more = true; more && filled < count;) {
      const std::size_t wanted = std::min(kStep, count - filled);
      if (values.size() < filled + wanted) values.resize(filled + wanted);
      std::size_t got = 0;
      if constexpr (std::is_same_v<T, double>) {
        got = read_doubles(&values[filled], wanted);
      } else {
        got = read_own(&values[filled], wanted);
      }
      filled += got;
      more = got == wanted;
    }
    values.resize(filled);
  }

 private:
  std::size_t read_own(void* to, std::size_t count);
  std::size_t read_doubles(double* to, std::size_t count);
  std::size_t read_stored(char* to, std::size_t count);
  void start_npy();
  void load_and_transpose();

  std::unique_ptr<Input> input_;
  NpyHeader header_;
  bool is_npy_;
  std::optional<std::uint64_t> size_;
  std::uint64_t read_ = 0;
  std::uint64_t taken_ = 0;  // From the file.
  std::string hint_;
  std::vector<char> transposed_;  // All of an array in Fortran order.
  std::string unconverted_;
};

/// Writes rows of values, as .npy if the name ends so. That header needs their number, so until
/// commit() they wait in a spool.
class NumberWriter {
 public:
  /// `row` is the length of a row; without it the array has one dimension.
  NumberWriter(const std::string& path, std::span<const std::string> inputs, NumberType type,
               std::optional<std::uint64_t> row);

  template <class T>
  void write(const std::vector<T>& values) {
    write_bytes({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
  }
  /// Gives the array one dimension after all.
  void flatten() { row_.reset(); }
  /// Writes all that is left, so that commit() cannot run out of disk.
  void finish();
  void commit();

 private:
  void write_bytes(std::string_view bytes);

  Output output_;
  NumberType type_;
  std::optional<std::uint64_t> row_;
  std::optional<Spool> spool_;
  std::uint64_t bytes_ = 0;
};

}  // namespace warpcomb::io
