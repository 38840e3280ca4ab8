// The hits of an approximate search as a table, BED or SAM.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "io/sequence/patterns.hpp"
#include "io/stream/output.hpp"
#include "warpcomb/io/texts.hpp"

namespace warpcomb::io {

inline std::string_view name_of(const NamedPattern& pattern) {
  return pattern.name.empty() ? pattern.letters : pattern.name;
}

class HitWriter {
 public:
  virtual ~HitWriter() = default;
  /// Told of every record once its length is known, before or after its hits.
  virtual void note_record(std::string_view /*name*/, std::uint64_t /*length*/) {}
  virtual void write(const approx::Hit& hit, std::string_view file, std::string_view record) = 0;
  virtual void finish() {}
};

/// `patterns` must outlive the writer.
struct WriterSetup {
  Output& output;
  std::span<const NamedPattern> patterns;
  bool several_files = false;
  bool with_text = false;  ///< A table then has Hit::text.
};

/// `format` is "tsv", "json", "bed" or "sam".
std::unique_ptr<HitWriter> make_hit_writer(std::string_view format, const WriterSetup& setup);
std::unique_ptr<HitWriter> make_sam_writer(const WriterSetup& setup);

}  // namespace warpcomb::io
