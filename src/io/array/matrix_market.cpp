// Reads NIST's Matrix Market format.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>
#include <utility>

#include "core/memory/limits.hpp"
#include "core/messages.hpp"
#include "io/array/matrices.hpp"
#include "io/array/sparse_lines.hpp"
#include "io/stream/lines.hpp"
#include "io/table/cell_value.hpp"
#include "warpcomb/context.hpp"

namespace warpcomb::io {
namespace {

constexpr const char* kBothTriangles =
    "a matrix with symmetry lists one triangle, but this entry's mirror is there too";

enum class Symmetry { general, symmetric, skew, hermitian };

class Reader {
 public:
  explicit Reader(Input& input) : name_(input.name()), lines_(input) {
    input.refuse_unreadable();
    if (lines_.at_end()) input.fail("the file is empty");
    const std::string_view line = lines_.read();
    if (contains(line, '\r')) lines_.fail(kCrAlone);
    const std::string banner = to_lower(line);
    split(banner);
    if (words_.size() != 5 || words_[0] != "%%matrixmarket" || words_[1] != "matrix")
      lines_.fail("expected '%%MatrixMarket matrix FORMAT FIELD SYMMETRY', not {}", quote(line));
    try {
      is_sparse_ =
          parse_choice<bool>("format", words_[2], {{"array", false}, {"coordinate", true}});
      parts_ = parse_choice<std::size_t>("field", words_[3],
                                         {{"real", 1},
                                          {"double", 1},
                                          {"integer", 1},
                                          {"unsigned-integer", 1},
                                          {"complex", 2},
                                          {"pattern", 0}});
      symmetry_ = parse_choice<Symmetry>("symmetry", words_[4],
                                         {{"general", Symmetry::general},
                                          {"symmetric", Symmetry::symmetric},
                                          {"skew-symmetric", Symmetry::skew},
                                          {"hermitian", Symmetry::hermitian}});
    } catch (const Error& error) {
      lines_.fail(error.what());
    }
    if (parts_ == 0 && !is_sparse_) lines_.fail("a pattern needs the coordinate format");
  }

  MatrixFile read(bool keeps_sparse) {
    if (!next(is_sparse_ ? 3 : 2)) lines_.fail("the file ends before its line of sizes");
    rows_ = whole(0, 0, UINT32_MAX);
    columns_ = whole(1, 0, UINT32_MAX);
    if (symmetry_ != Symmetry::general && rows_ != columns_)
      lines_.fail("a matrix with symmetry is square, not {} by {}", rows_, columns_);
    MatrixFile file{{rows_, columns_}, {}, {}};
    if (keeps_sparse && is_sparse_ && parts_ != 2 && rows_ != 0 && columns_ != 0) {
      file.sparse = compress(read_entries(), rows_, columns_);
      return file;
    }
    parts_ == 2 ? fill(file.values.emplace<std::vector<std::complex<double>>>())
                : fill(file.values.emplace<std::vector<double>>());
    return file;
  }

 private:
  void split(std::string_view line) {
    words_.clear();
    for (line = trim(line); !line.empty() && words_.size() < 8;
         line = trim(line.substr(words_.back().size())))
      words_.emplace_back(line.begin(),
                          std::ranges::find_if(line, [](char c) { return c == ' ' || c == '\t'; }));
  }

  /// Reads a line of `count` words, past comments and blank lines.
  bool next(std::size_t count) {
    while (!lines_.at_end()) {
      const std::string_view line = lines_.read();
      split(line);
      if (words_.empty() || words_[0].starts_with('%')) continue;
      if (count != 0 && words_.size() != count)
        lines_.fail("expected {} numbers, not {}", count, quote(line));
      return true;
    }
    return false;
  }

  [[nodiscard]] std::uint64_t whole(std::size_t word, std::uint64_t least,
                                    std::uint64_t most) const {
    const auto value = parse_number<std::uint64_t>(words_[word]);
    if (value && *value >= least && *value <= most) return *value;
    lines_.fail("expected a whole number from {} to {}, not {}", least, most, quote(words_[word]));
  }

  [[nodiscard]] double real(std::size_t word) const {
    const auto plain = parse_number<double>(words_[word]);
    if (plain && std::isfinite(*plain)) return *plain;
    std::string text(words_[word]);
    std::ranges::replace_if(
        text, [](char c) { return c == 'D' || c == 'd'; }, 'e');  // Fortran's exponent.
    const CellValue value = CellValue::of(text);
    if (!value.is_number() || !std::isfinite(value.number) ||
        !consists_of(text, "0123456789+-.eE")) {
      lines_.fail("expected a finite number, not {}", quote(words_[word]));
    }
    return value.number;
  }

  template <class T>
  struct Entry {
    std::uint64_t i;
    std::uint64_t j;
    T value;
    std::uint64_t line;
  };

  template <class T>
  [[nodiscard]] T value() const {
    const std::size_t first = is_sparse_ ? 2 : 0;
    T value = parts_ == 0 ? 1 : real(first);
    if constexpr (!std::is_same_v<T, double>) value.imag(real(first + 1));
    return value;
  }

  /// Repeated entries add up, as they do in SciPy.
  template <class T>
  void add(std::vector<T>& values, const std::vector<Entry<T>>& entries) {
    values.resize(rows_ * columns_);
    given_.resize(is_sparse_ && symmetry_ != Symmetry::general ? values.size() : 0);
    for (auto [i, j, value, line] : entries) {
      values[i * columns_ + j] += value;
      if (symmetry_ == Symmetry::general || i == j) continue;
      if (is_sparse_ && given_[j * columns_ + i]) throw Error(place(name_, line) + kBothTriangles);
      if (is_sparse_) given_[i * columns_ + j] = true;
      if constexpr (!std::is_same_v<T, double>) {
        if (symmetry_ == Symmetry::hermitian) value = std::conj(value);
      }
      values[j * columns_ + i] += symmetry_ == Symmetry::skew ? -value : value;
    }
  }

  template <class T>
  void fill(std::vector<T>& values) {
    const std::uint64_t below = symmetry_ == Symmetry::skew ? 1 : 0;
    const std::uint64_t triangle = rows_ * (rows_ + 1) / 2 - below * rows_;
    const std::uint64_t count = is_sparse_                       ? whole(2, 0, UINT64_MAX)
                                : symmetry_ == Symmetry::general ? rows_ * columns_
                                                                 : triangle;
    check_fits(static_cast<double>(rows_ * columns_) * sizeof(T), Bytes::kHost,
               fmt::format("{}: {} by {}, made dense,", name_, rows_, columns_));
    // Entries wait, so that a header's claim alone takes no memory.
    std::vector<Entry<T>> waiting;
    for (std::uint64_t done = 0, i = below, j = 0; done < count; ++done) {
      next_entry(done, count);
      if (is_sparse_) {
        i = whole(0, 1, rows_) - 1;
        j = whole(1, 1, columns_) - 1;
      }
      waiting.push_back({i, j, value<T>(), lines_.number()});
      if (waiting.size() > rows_ * columns_ / 128) add(values, std::exchange(waiting, {}));
      if (++i < rows_) continue;
      ++j;
      i = symmetry_ == Symmetry::general ? 0 : j + below;
    }
    next_entry(count, count);
    add(values, waiting);
  }

  /// Reads the line after so many of the entries; or if that is all, checks that there is none.
  void next_entry(std::uint64_t done, std::uint64_t count) {
    if (done == count && next(0))
      lines_.fail("the header promises {} entries, but there are more", count);
    if (done < count && !next((is_sparse_ ? 2 : 0) + parts_))
      lines_.fail("the header promises {} entries, but the file ends after {}", count, done);
  }

  /// Those that symmetry implies come last.
  std::vector<SparseEntry> read_entries() {
    constexpr double kBytesPerLine = 256;  // What any use of a row or a column takes, at the least.
    const std::uint64_t count = whole(2, 0, UINT64_MAX);
    check_fits(static_cast<double>(rows_ + columns_) * kBytesPerLine, Bytes::kHost,
               fmt::format("{}: {} by {}, even if sparse,", name_, rows_, columns_));
    std::vector<SparseEntry> entries;
    for (std::uint64_t done = 0; done < count; ++done) {
      next_entry(done, count);
      check_growth(name_, entries.size(), sizeof(SparseEntry));
      entries.push_back(
          {static_cast<std::int32_t>(whole(0, 1, std::min<std::uint64_t>(rows_, INT32_MAX)) - 1),
           static_cast<std::int32_t>(whole(1, 1, std::min<std::uint64_t>(columns_, INT32_MAX)) - 1),
           value<double>()});
      if (symmetry_ != Symmetry::general) check_mirror(entries);
    }
    next_entry(count, count);
    for (std::uint64_t at = 0; at < count && symmetry_ != Symmetry::general; ++at) {
      const auto [i, j, given] = entries[at];
      if (i != j) entries.push_back({j, i, symmetry_ == Symmetry::skew ? -given : given});
    }
    return entries;
  }

  /// Of the last entry. The places are looked up only once both triangles have some.
  void check_mirror(const std::vector<SparseEntry>& entries) {
    const auto key = [&](std::int32_t i, std::int32_t j) {
      return static_cast<std::uint64_t>(i) * columns_ + j;
    };
    const auto [row, column, ignored] = entries.back();
    if (row == column) return;
    (row > column ? has_lower_ : has_upper_) = true;
    if (!has_lower_ || !has_upper_) return;
    for (; noted_ < entries.size(); ++noted_)
      places_.insert(key(entries[noted_].row, entries[noted_].column));
    if (places_.contains(key(column, row))) lines_.fail(kBothTriangles);
  }

  std::string name_;
  Lines lines_;
  std::vector<std::string_view> words_;
  bool is_sparse_ = false;
  std::size_t parts_ = 1;
  Symmetry symmetry_ = Symmetry::general;
  std::uint64_t rows_ = 0;
  std::uint64_t columns_ = 0;
  std::vector<bool> given_;
  bool has_lower_ = false;
  bool has_upper_ = false;
  std::unordered_set<std::uint64_t> places_;  // Of the first noted_ entries.
  std::size_t noted_ = 0;
};

}  // namespace

MatrixFile read_matrix_market(Input& input, bool keeps_sparse) {
  return Reader(input).read(keeps_sparse);
}

}  // namespace warpcomb::io
