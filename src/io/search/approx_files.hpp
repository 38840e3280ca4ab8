// Approximate search in files, with the defaults that suit each.
#pragma once

#include "io/search/file_stream.hpp"
#include "io/sequence/hit_writers.hpp"

namespace warpcomb::io {

/// The one rule for the defaults by the kind of file.
approx::Options options_for(const ApproxFileOptions& given, Layout layout, bool holds_proteins);

class ApproxFiles final : public FileStream<approx::Stream> {
 public:
  /// It makes the searcher for each new kind of file, and takes the hits.
  class Client : public HitWriter {
   public:
    virtual approx::Searcher compile(const approx::Options& options, const Input& input) = 0;
  };

  ApproxFiles(Context& context, const ApproxFileOptions& options, Client& client)
      : FileStream(context), given_(options), client_(client) {}

  /// `name` is what the client is told of the file.
  void search(const std::string& name, Input& input, Layout layout);

 private:
  void begin_record(std::string_view name, std::uint64_t line) override;
  void append(std::string_view letters) override;
  void append_all(std::span<const std::string_view> pieces) override;
  void end_record() override;

  ApproxFileOptions given_;
  Client& client_;
  approx::Options options_;  // Of the current stream.
  std::string record_;
  std::uint64_t length_ = 0;
};

}  // namespace warpcomb::io
