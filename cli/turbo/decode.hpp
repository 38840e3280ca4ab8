// What `warpcomb turbo decode` was asked, and where its results go.
#pragma once

#include "cli/turbo/files.hpp"
#include "cli/turbo/turbo.hpp"
#include "io/table/writer.hpp"

namespace warpcomb::cli {

inline constexpr int kCrcFailed = 1;

struct Decoding {
  CommonOptions common;
  CodeOptions code;
  turbo::DecoderOptions decoder;
  std::vector<std::string> files;
  SoftFormat format;
  std::string crc;
  std::string soft_output;
  std::vector<float> noise_variance;  ///< For each transmission, or one for all.
};

/// These return the exit status.
int decode_blocks(const Decoding& a, Context& context, BitRate& rate);
int decode_payloads(const Decoding& a, Context& context, BitRate& rate);

/// The files that were asked for, and the table, unless one of them takes standard output.
class DecodedFiles {
 public:
  /// `row` is the bits in a block or a payload.
  DecodedFiles(const Decoding& a, std::uint64_t row) {
    io::refuse_same_output(a.common.output, a.soft_output);
    if (!a.common.output.empty())
      bits_.emplace(a.common.output, a.files, a.code.packed, row, a.code.is_transport());
    if (!a.soft_output.empty()) soft_.emplace(a.soft_output, a.files, io::NumberType{'f', 4}, row);
    if (io::is_standard_output(a.common.output) || io::is_standard_output(a.soft_output)) return;
    table_.emplace(standard_output_.emplace("", a.files),
                   std::vector<std::string_view>{"block", "bits", "status", "iterations"},
                   a.common.json);
  }

  /// Without a number, the row is the transport block's.
  void add_row(std::optional<std::uint64_t> block, std::uint32_t bits, bool has_crc,
               turbo::Status status) {
    if (!table_) return;
    block ? table_->number(*block) : table_->text("payload");
    const char* verdict = status.passed ? "ok" : "failed";
    table_->number(bits).text(has_crc ? verdict : "unchecked").number(status.iterations);
  }

  void write(const std::vector<std::uint8_t>& bits, const std::vector<float>& soft) {
    if (bits_) bits_->write(bits);
    if (soft_) soft_->write(soft);
  }

  void write_packed(const std::vector<std::uint8_t>& bytes) {
    if (bits_) bits_->write_packed(bytes);
  }

  /// Whoever reads the table through a pipe must not wait for later blocks.
  void flush() {
    if (standard_output_) standard_output_->flush();
  }

  void finish(bool keep_files) {
    if (table_) table_->finish();
    if (standard_output_) standard_output_->commit();
    if (soft_ && keep_files) soft_->finish();
    if (bits_ && keep_files) bits_->commit();
    if (soft_ && keep_files) soft_->commit();
  }

 private:
  std::optional<BitWriter> bits_;
  std::optional<io::NumberWriter> soft_;
  std::optional<io::Output> standard_output_;
  std::optional<io::Table> table_;
};

}  // namespace warpcomb::cli
