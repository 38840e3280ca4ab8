// Exact search in files: in their bytes, or in their sequences on both strands.
#pragma once

#include "io/search/file_stream.hpp"
#include "warpcomb/io/texts.hpp"

namespace warpcomb::io {

class MatchFiles final : public FileStream<match::Stream> {
 public:
  /// One strand of one of the caller's patterns.
  struct Strand {
    std::uint32_t pattern;
    bool reverse;
  };

  /// `patterns` must outlive it. If no sequences are searched, their dictionary may be `prepared`.
  MatchFiles(Context& context, std::span<const std::string> patterns,
             const MatchFileOptions& options, match::Stream::RunSink sink,
             const match::Dictionary* prepared = nullptr);

  /// `name` is what path_of() gives. `format` is as in TextOptions.
  void search(const std::string& name, Input& input, std::string_view format = "auto");

  /// What a match's pattern stands for.
  [[nodiscard]] Strand strand_of(const match::Match& match) const {
    return strands_.empty() ? Strand{match.pattern, false} : strands_[match.pattern];
  }

 private:
  /// Without residues, the patterns are bytes.
  void compile(std::optional<Residues> residues);
  std::vector<std::string> list_strands(Residues residues);
  void append(std::string_view letters) override;

  std::span<const std::string> patterns_;
  MatchFileOptions given_;
  match::Stream::RunSink sink_;
  bool is_compiled_ = false;
  std::optional<Residues> residues_;
  std::unique_ptr<match::Dictionary> dictionary_;  // Null if nothing can match.
  std::vector<Strand> strands_;
  std::string converted_;
};

}  // namespace warpcomb::io
