#include "io/reads/read_outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/messages.hpp"
#include "io/text.hpp"

namespace warpcomb::io {
namespace {

constexpr std::string_view kNameMark = "{name}";
/// Of the usual limit of 1,024 descriptors, or macOS's 256.
constexpr std::size_t kMaxOpenFiles = 200;

std::string with_name(std::string path, std::string_view name) {
  if (!contains(path, kNameMark)) return path;
  const auto is_unfit = [](char c) { return c == '/' || (c >= 0 && c < ' '); };
  if (name == "." || name == ".." || std::ranges::any_of(name, is_unfit))
    throw Error("the barcode's name " + quote(name) + " cannot be part of a file's name");
  for (std::size_t at = 0; (at = path.find(kNameMark, at)) != npos; at += name.size())
    path.replace(at, kNameMark.size(), name);
  return path;
}

std::string ending_of(std::string_view path) {
  return contains(path, '.') ? to_lower(path.substr(path.rfind('.') + 1)) : "";
}

}  // namespace

ReadOutputs::ReadOutputs(const ReadsJob& job, std::span<const ReadCounts> names,
                         std::span<const std::uint8_t> is_fasta)
    : is_split_(contains(job.mates[0].output, kNameMark)) {
  std::vector<std::string> inputs = job.sources;
  for (const Mate& mate : job.mates) {
    if (contains(mate.output, kNameMark) != is_split_)
      throw Error("{name} must be in both outputs, or in neither");
    std::string_view path = mate.output;
    const Compressor compressor = take_compression(path);
    if (ending_of(path) == "sam")
      throw Error(fmt::format("cannot write {}: reads are written as FASTQ or FASTA", mate.output));
    const bool lacks_qualities = is_fasta[formats_.size()] != 0;
    if (lacks_qualities && is_among(ending_of(path), "fq fastq"))
      throw Error(fmt::format("cannot write {}: {} is FASTA, and has no qualities", mate.output,
                              mate.input));
    formats_.push_back({compressor, lacks_qualities || is_among(ending_of(path), "fa fasta fna")});
    inputs.push_back(mate.input);
  }
  if (is_split_ && job.barcodes.empty())
    throw Error("{name} in an output stands for a barcode's name: give the file with --barcodes");
  names = names.first(is_split_ ? names.size() : 1);
  const std::size_t count = names.size() * job.mates.size();
  if (count > Output::kMaxFiles)
    throw Error(fmt::format("the barcodes would give {} files, and the limit is {}", count,
                            Output::kMaxFiles));
  rests_ = count > kMaxOpenFiles;
  piece_bytes_ = std::clamp<std::size_t>((std::size_t{64} << 20) / count, 4 << 10, 64 << 10);

  if (job.mates.size() == 2)
    refuse_same_output(with_name(job.mates[0].output, names[0].name),
                       with_name(job.mates[1].output, names[0].name));
  std::set<std::string> paths;
  for (const ReadCounts& name : names) {
    for (const Mate& mate : job.mates) {
      const std::string path = with_name(mate.output, name.name);
      if (!paths.insert(path).second && is_split_)
        throw Error("cannot write two results to " + path);
      open(path, inputs);
    }
  }
}

void ReadOutputs::open(const std::string& path, std::span<const std::string> inputs) {
  files_.push_back({std::make_unique<Output>(path, inputs, Output::Compressed::by_caller)});
  if (rests_) files_.back().output->rest();
}

std::vector<ReadOutputs::Piece> ReadOutputs::gather(std::span<std::string> texts) {
  std::vector<Piece> pieces;
  for (std::size_t i = 0; i < files_.size(); ++i) {
    File& file = files_[i];
    if (file.waiting.empty() && texts[i].size() >= piece_bytes_) {
      file.waiting.swap(texts[i]);
    } else {
      file.waiting += texts[i];
    }
    // A thread would otherwise keep room for a whole chunk in each file that ever had one.
    texts[i].clear();
    if (is_split_ && texts[i].capacity() > piece_bytes_ / 4) texts[i].shrink_to_fit();
    if (file.waiting.size() < piece_bytes_) continue;
    pieces.push_back({i, std::exchange(file.waiting, {})});
    file.has_begun = true;
  }
  return pieces;
}

void ReadOutputs::compress(Piece& piece) const {
  if (const Compressor compressor = formats_[piece.file % formats_.size()].compressor)
    piece.bytes = compressor(piece.bytes);
}

void ReadOutputs::write(const Piece& piece) {
  Output& output = *files_[piece.file].output;
  output.write(piece.bytes);
  if (rests_) output.rest();
}

// A compressed file without reads still needs one member.
std::vector<ReadOutputs::Piece> ReadOutputs::gather_rest() {
  std::vector<Piece> pieces;
  for (std::size_t i = 0; i < files_.size(); ++i) {
    if (!files_[i].waiting.empty() || !files_[i].has_begun)
      pieces.push_back({i, std::move(files_[i].waiting)});
  }
  return pieces;
}

void ReadOutputs::commit() {
  for (const File& file : files_) file.output->rest();
  for (const File& file : files_) file.output->commit();
}

}  // namespace warpcomb::io
