// The public functions on texts: each walks one file's inputs, and stops at the first error.
#include "warpcomb/io/texts.hpp"

#include "core/state.hpp"
#include "io/search/approx_files.hpp"
#include "io/search/match_files.hpp"
#include "io/stream/members.hpp"

namespace warpcomb::io {
namespace {

void for_each_input(const std::string& path, const TextOptions& reading,
                    const std::function<void(Input&)>& use) {
  for_each_member(
      path,
      {.encoding = reading.encoding, .is_raw = reading.is_raw, .interrupted = reading.interrupted},
      "; raw=True searches its bytes", use);
}

/// Numbers the records through all the file's streams.
struct HitForwarder final : ApproxFiles::Client {
  HitForwarder(Context& context, std::span<const std::string> list,
               const ApproxFileOptions& options, const approx::HitSink& taker)
      : patterns(list), sink(taker), files(context, options, *this) {}

  approx::Searcher compile(const approx::Options& options, const Input& /*input*/) override {
    return {patterns, options};
  }
  void write(const approx::Hit& hit, std::string_view /*file*/, std::string_view record) override {
    approx::Hit renumbered = hit;
    renumbered.record += files.earlier_records();
    sink(renumbered, record);
  }

  std::span<const std::string> patterns;
  const approx::HitSink& sink;
  ApproxFiles files;
};

struct RecordKeeper final : RecordSink {
  void begin_record(std::string_view name, std::uint64_t /*line*/) override {
    records.names.emplace_back(name);
    records.offsets.push_back(records.letters.size());
  }
  void append(std::string_view letters) override {
    records.offsets.back() = records.letters.append(letters).size();
  }

  Records records;
};

}  // namespace

Records read_records(const std::string& path, const TextOptions& reading) {
  RecordKeeper keeper;
  for_each_input(path, reading, [&](Input& input) {
    read_records(input, choose_layout(reading.format, input), Letters::any, keeper);
  });
  return std::move(keeper.records);
}

void search_file(Context& context, std::span<const std::string> patterns, const std::string& path,
                 const ApproxFileOptions& options, const approx::HitSink& sink,
                 const TextOptions& reading) {
  HitForwarder forwarder(context, patterns, options, sink);
  for_each_input(path, reading, [&](Input& input) {
    forwarder.files.search(input.path(), input, choose_layout(reading.format, input));
  });
  forwarder.files.finish();
  if (!forwarder.files.take_run().engine.empty()) return;
  // A file without letters must not hide a bad pattern, or leave the last call's record standing.
  const approx::Searcher checked(patterns, options_for(options, Layout::bytes, false));
  const Run run(context.state(), 0);
}

void search_file(Context& context, std::span<const std::string> patterns, const std::string& path,
                 const MatchFileOptions& options, const StrandSink& sink,
                 const TextOptions& reading) {
  if (patterns.empty()) throw Error("there are no patterns");
  const auto forward = [&](const MatchFiles& files, const match::Stream::Run& run) {
    for (match::Match match : run.matches) {
      const MatchFiles::Strand strand = files.strand_of(match);
      match.pattern = strand.pattern;
      match.record += files.earlier_records();
      sink(match, strand.reverse, run.label);
    }
  };
  MatchFiles files(context, patterns, options,
                   {[&](const match::Stream::Run& run) { forward(files, run); }});
  for_each_input(path, reading,
                 [&](Input& input) { files.search(input.path(), input, reading.format); });
  files.finish();
}

void write_hits(const std::string& path, std::string_view format,
                std::span<const std::string> patterns, const Records& records,
                std::span<const approx::Hit> hits) {
  std::vector<NamedPattern> named;
  for (const std::string& pattern : patterns) named.push_back({"", pattern, ""});
  Output output(path, {});
  const auto writer = make_hit_writer(format, {output, named});
  for (std::size_t i = 0; i < records.names.size(); ++i)
    writer->note_record(records.names[i], records.offsets[i + 1] - records.offsets[i]);
  for (const approx::Hit& hit : hits) {
    if (hit.record >= records.names.size() || hit.pattern >= patterns.size())
      throw Error("a hit is of another search than these patterns in these records");
    if (format == "sam" && hit.text.size() != hit.end - hit.start)
      throw Error("SAM needs each hit's text: search with Options::keep_text");
    writer->write(hit, "", records.names[hit.record]);
  }
  writer->finish();
  output.commit();
}

}  // namespace warpcomb::io
