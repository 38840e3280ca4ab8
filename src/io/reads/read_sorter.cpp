#include "io/reads/read_sorter.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "core/messages.hpp"

namespace warpcomb::io {
namespace {

void cut_read(ReadChunk& chunk, std::size_t i, std::size_t start, std::size_t end) {
  chunk.letters[i] = chunk.letters[i].substr(start, end - start);
  if (!chunk.qualities.empty()) chunk.qualities[i] = chunk.qualities[i].substr(start, end - start);
}

void append_read(std::string& text, const ReadChunk& chunk, std::size_t i, bool as_fasta) {
  const std::string_view header = chunk.headers[i];
  const std::string_view letters = chunk.letters[i];
  // Most reads are still as they were written, and go in one copy.
  if (!as_fasta && letters.data() == header.end() + 1 &&
      chunk.qualities[i].data() == letters.end() + 3 &&
      std::string_view(letters.end(), 3) == "\n+\n" && *chunk.qualities[i].end() == '\n') {
    text.append(header.data() - 1, header.size() + 2 * letters.size() + 6);
    return;
  }
  (((text += as_fasta ? '>' : '@') += header) += '\n') += letters;
  if (!as_fasta) (text += "\n+\n") += chunk.qualities[i];
  text += '\n';
}

}  // namespace

ReadSorter::ReadSorter(const ReadsJob& job) : job_(job) {
  for (const Mate& mate : job.mates) trimmers_.emplace_back(mate.adapters, job.options);
  if (job.barcodes.empty()) {
    if (job.within) throw Error("within needs barcodes");
    if (job.keep != Keep::all &&
        std::ranges::all_of(job.mates, &std::vector<approx::Adapter>::empty, &Mate::adapters))
      throw Error("no read can be matched without an adapter or barcodes");
    blank_.push_back({"all"});
    return;
  }
  std::map<std::string, std::size_t> rows;
  std::map<std::string, const Oligo*> owners;
  std::vector<std::string> letters;
  for (const Oligo& barcode : job.barcodes) {
    if (barcode.name == "unknown" || barcode.name.empty())
      throw Error("a barcode cannot be named " + quote(barcode.name));
    std::string_view own = barcode.letters;
    if (!job.within) take_prefix(own, "^");  // As cutadapt's files have it.
    const auto [owner, is_new] = owners.emplace(to_lower(own), &barcode);
    if (!is_new && owner->second->name != barcode.name)
      throw Error("the barcodes " + quote(owner->second->name) + " and " + quote(barcode.name) +
                  " are the same sequence, so no read could be given to either");
    if (!is_new) continue;
    letters.emplace_back(own);
    row_of_barcode_.push_back(rows.emplace(barcode.name, blank_.size()).first->second);
    if (rows.size() > blank_.size()) blank_.push_back({barcode.name});
  }
  blank_.push_back({"unknown"});
  demultiplexer_.emplace(
      letters, approx::BarcodeOptions{job.options.error_rate, job.within, job.options.method});
}

void ReadSorter::sort(std::span<ReadChunk> chunks, const ReadOutputs& outputs,
                      std::span<std::string> texts, std::span<ReadCounts> counts) const {
  std::vector<approx::Assignment> barcodes;
  if (demultiplexer_) barcodes = demultiplexer_->assign(chunks[0].letters);
  const auto has_barcode = [&](std::size_t i) {
    return !barcodes.empty() && barcodes[i].barcode != approx::Assignment::kNone;
  };
  const auto row_of = [&](std::size_t i) {
    return has_barcode(i) ? row_of_barcode_[barcodes[i].barcode] : counts.size() - 1;
  };
  for (std::size_t i = 0; i < chunks[0].size(); ++i) {
    for (const ReadChunk& chunk : chunks) counts[row_of(i)].bases += chunk.letters[i].size();
    if (has_barcode(i)) cut_read(chunks[0], i, barcodes[i].start, barcodes[i].end);
  }
  std::array<std::vector<approx::Trimmed>, 2> trimmed;
  std::size_t sought = demultiplexer_ ? 1 : 0;
  for (std::size_t mate = 0; mate < chunks.size(); ++mate) {
    trimmed[mate] = trimmers_[mate].trim(chunks[mate].letters);
    sought += job_.mates[mate].adapters.empty() ? 0 : 1;
  }

  for (std::size_t i = 0; i < chunks[0].size(); ++i) {
    const std::size_t row = row_of(i);
    ReadCounts& own = counts[row];
    std::size_t found = has_barcode(i) ? 1 : 0;
    bool is_short = false;
    for (std::size_t mate = 0; mate < chunks.size(); ++mate) {
      const approx::Trimmed& left = trimmed[mate][i];
      is_short |= left.end - left.start < job_.min_length;
      if (left.adapter == approx::Trimmed::kNone) continue;
      cut_read(chunks[mate], i, left.start, left.end);
      ++found;
      ++(mate == 0 ? own.with_adapter : own.with_adapter2);
    }
    const bool is_wanted =
        job_.keep == Keep::all || found == (job_.keep == Keep::matched ? sought : 0);
    ++own.reads;
    ++(is_short ? own.too_short : is_wanted ? own.written : own.discarded);
    for (std::size_t mate = 0; is_wanted && !is_short && mate < chunks.size(); ++mate) {
      own.bases_written += chunks[mate].letters[i].size();
      append_read(texts[outputs.file_of(mate, row)], chunks[mate], i, outputs.writes_fasta(mate));
    }
  }
}

}  // namespace warpcomb::io
