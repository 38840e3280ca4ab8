// add_file: the records of a genome, for a search of sites.
#include "core/state.hpp"
#include "io/sequence/records.hpp"
#include "io/stream/members.hpp"
#include "warpcomb/io/texts.hpp"

namespace warpcomb::io {
namespace {

struct StreamFeeder final : RecordSink {
  StreamFeeder(Threads& readers, approx::RecordStream& fed) : own_threads(readers), stream(fed) {}

  void begin_record(std::string_view name, std::uint64_t /*line*/) override {
    stream.begin_record(name);
    ++records;
  }
  void append(std::string_view letters) override { stream.append(letters); }
  Threads* threads() override { return &own_threads; }

  Threads& own_threads;
  approx::RecordStream& stream;
  std::uint64_t records = 0;
};

}  // namespace

std::uint64_t add_file(Context& context, approx::RecordStream& stream, const std::string& path,
                       const TextOptions& reading) {
  StreamFeeder feeder(context.state().threads, stream);
  const ReadOptions options{.encoding = reading.encoding, .interrupted = reading.interrupted};
  for_each_member(path, options, "", [&](Input& input) {
    if (input.peek().empty()) return;
    const Layout layout = reading.format == "auto" ? layout_by_first_line(input)
                                                   : choose_layout(reading.format, input);
    if (!holds_sequences(layout))
      input.fail(
          "it is not FASTA, FASTQ, GenBank or EMBL; a bare sequence needs a line such as "
          "'>name' above it");
    if (holds_proteins(input, layout)) input.fail("it holds proteins, not DNA");
    read_records(input, layout, Letters::bases, feeder);
  });
  return feeder.records;
}

}  // namespace warpcomb::io
