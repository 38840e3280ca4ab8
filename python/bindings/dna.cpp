// Off-targets, amplicons and reads, for warpcomb.approx.
#include <utility>

#include "arrow.hpp"
#include "match/columns/chunk.hpp"
#include "sites.hpp"
#include "warpcomb/approx/barcodes.hpp"
#include "warpcomb/approx/crispr.hpp"
#include "warpcomb/io/reads.hpp"
#include "warpcomb/io/texts.hpp"

namespace warpcomb::python {
namespace {

using Strings = std::vector<std::string>;
using Named = std::vector<std::pair<nb::bytes, nb::bytes>>;

/// Files, records with their names, or a resident text. The caller's tuple keeps them alive.
class Genome {
 public:
  using Given = std::tuple<std::vector<nb::bytes>, Named, const ResidentText*>;

  Genome(Context& context, const Given& given) : context_(context), resident_(std::get<2>(given)) {
    for (const nb::bytes& path : std::get<0>(given)) paths_.push_back(path_of(path));
    for (const auto& [name, letters] : std::get<1>(given))
      records_.emplace_back(view_of(name), view_of(letters));
  }

  void operator()(approx::RecordStream& stream) const {
    for (const std::string& path : paths_)
      io::add_file(context_, stream, path, {.interrupted = signal_raised});
    for (const auto& [name, letters] : records_) {
      stream.begin_record(name);
      stream.append(letters);
    }
    if (resident_ != nullptr) stream.add(resident_->text());
    stream.finish();
  }

  /// A resident text's records are named by their numbers.
  [[nodiscard]] std::string name(std::uint64_t record, std::string_view label) const {
    return resident_ == nullptr ? std::string(label) : std::to_string(record);
  }

 private:
  Context& context_;
  const ResidentText* resident_;
  Strings paths_;
  std::vector<std::pair<std::string_view, std::string_view>> records_;
};

void read_crispr_options(const Keywords& keywords, approx::CrisprOptions& options) {
  options.pams = nb::cast<Strings>(keywords.given["pams"]);
  if (!keywords.given["pam_side"].is_none())
    keywords.read("pam_side", options.pam_side, approx::parse_side);
  keywords.read("mismatches", options.mismatches);
  keywords.read("dna_bulges", options.dna_bulges);
  keywords.read("rna_bulges", options.rna_bulges);
  keywords.read("guides_have_pam", options.guides_have_pam);
  keywords.read("method", options.method, approx::parse_method);
}

void read_pcr_options(const Keywords& keywords, approx::PcrOptions& options) {
  keywords.read("k", options.max_distance);
  keywords.read("indels", options.indels);
  keywords.read("exact_3prime", options.exact_3prime);
  keywords.read("max_length", options.max_length);
  keywords.read("circular", options.circular);
  keywords.read("keep_text", options.keep_text);
  keywords.read("method", options.method, approx::parse_method);
}

nb::list find_off_targets(Context& context, const Strings& guides,
                          const approx::CrisprOptions& options, const Genome::Given& given,
                          const nb::list& names, nb::handle type) {
  const Genome genome(context, given);
  FoundSites found;
  const auto keep = [&](const approx::Site& site, std::string_view label) {
    if (found.begins_record(site)) found.name_record(genome.name(site.record, label));
    found.add(site);
  };
  without_gil([&] { genome(*approx::stream_off_targets(context, guides, options, keep)); });
  return std::move(found).to_python(names, type);
}

approx::OffTargetCounts count_off_targets(Context& context, const Strings& guides,
                                          const approx::CrisprOptions& options,
                                          const Genome::Given& given) {
  const Genome genome(context, given);
  return without_gil([&] { return approx::count_off_targets(context, guides, options, genome); });
}

nb::list find_amplicons(Context& context,
                        const std::vector<std::pair<std::string, std::string>>& primers,
                        const approx::PcrOptions& options, const Genome::Given& given) {
  const Genome genome(context, given);
  std::vector<approx::PrimerPair> pairs;
  pairs.reserve(primers.size());
  for (const auto& [forward, reverse] : primers) pairs.push_back({forward, reverse});
  std::vector<std::pair<approx::Amplicon, std::string>> found;
  const auto keep = [&](const approx::Amplicon& one, std::string_view label) {
    found.emplace_back(one, genome.name(one.record, label));
  };
  without_gil([&] { genome(*approx::stream_amplicons(context, pairs, options, keep)); });
  nb::list rows;
  for (const auto& [one, name] : found) {
    rows.append(nb::make_tuple(one.pair, str_of(name), one.reverse ? "-" : "+", one.start, one.end,
                               one.end - one.start, one.forward_distance, one.reverse_distance,
                               str_of(one.text)));
  }
  return rows;
}

/// An adapter is (its mate, whether it is a 5' one, its notation).
nb::list process_reads(Context& context, const Named& mates,
                       const std::vector<std::tuple<std::size_t, bool, nb::bytes>>& adapters,
                       const Named& barcodes, const std::vector<nb::bytes>& sources,
                       const nb::kwargs& given) {
  io::ReadsJob job{.interrupted = signal_raised};
  for (const auto& [input, output] : mates) job.mates.push_back({path_of(input), path_of(output)});
  for (const auto& [mate, is_front, notation] : adapters)
    io::add_adapters(job, mate, path_of(notation),
                     is_front ? approx::Side::five_prime : approx::Side::three_prime);
  for (const auto& [name, letters] : barcodes)
    job.barcodes.push_back({path_of(name), std::string(view_of(letters))});
  for (const nb::bytes& path : sources) job.sources.push_back(path_of(path));
  const Keywords keywords{given};
  keywords.read("within", job.within);
  keywords.read("error_rate", job.options.error_rate);
  keywords.read("min_overlap", job.options.min_overlap);
  keywords.read("min_length", job.min_length);
  keywords.read("keep", job.keep, io::parse_keep);
  keywords.read("method", job.options.method, approx::parse_method);
  nb::list rows;
  for (const io::ReadCounts& counts :
       without_gil([&] { return io::process_reads(context, job); })) {
    nb::list row;
    row.append(str_of(counts.name));
    for (const auto& [name, field] : io::kReadCountFields) row.append(counts.*field);
    rows.append(row);
  }
  return rows;
}

/// The array has five 32-bit numbers for each read, as an Assignment has.
std::span<approx::Assignment> assignments_in(const Out& table) {
  return {static_cast<approx::Assignment*>(table.data()), table.shape(0)};
}

void assign_column(Context& context, const approx::Demultiplexer& sorter,
                   const BorrowedColumn& reads, const Out& table) {
  constexpr std::size_t kBytesAtOnce = std::size_t{256} << 20;
  if (reads.column.size() != table.shape(0)) throw Error("the column's length has changed");
  match::Column::Chunk::Scratch scratch;
  for (const match::Column::Chunk& chunk : reads.column.chunks()) {
    const std::span own = assignments_in(table).subspan(chunk.first_row, chunk.size);
    for (Range rows; rows.end < chunk.size;) {
      rows = {rows.end, chunk.row_after(rows.end, kBytesAtOnce)};
      sorter.assign(context, chunk.text(rows, scratch), own.subspan(rows.begin, rows.size()));
    }
    for (std::size_t row = 0; chunk.may_have_nulls && row < chunk.size; ++row) {
      if (chunk[row].data() == nullptr) own[row] = {};
    }
  }
}

void bind_barcodes(nb::module_& module) {
  nb::class_<approx::Demultiplexer>(module, "Demultiplexer")
      .def("__init__",
           [](approx::Demultiplexer* self, const Strings& barcodes, const nb::kwargs& given) {
             approx::BarcodeOptions options;
             const Keywords keywords{given};
             keywords.read("within", options.within);
             keywords.read("error_rate", options.error_rate);
             new (self) approx::Demultiplexer(barcodes, options);
           });
  def_without_gil(module, "assign_column", assign_column);
  def_without_gil(
      module, "assign_text",
      [](Context& context, const approx::Demultiplexer& sorter, const AnyText& reads,
         const Out& table) { sorter.assign(context, reads.text, assignments_in(table)); });
}

}  // namespace

void bind_dna(nb::module_& module) {
  bind_options(module, "CrisprOptions", read_crispr_options);
  bind_options(module, "PcrOptions", read_pcr_options);
  module.def("find_off_targets", find_off_targets);
  module.def("count_off_targets", count_off_targets);
  module.def("find_amplicons", find_amplicons);
  module.def("process_reads", process_reads);
  bind_barcodes(module);
  module.def("read_oligos", [](const nb::bytes& path, bool are_guides) {
    nb::list rows;
    for (const auto& [name, letters] :
         (are_guides ? io::read_guides : io::read_oligos)(path_of(path)))
      rows.append(nb::make_tuple(str_of(name), str_of(letters)));
    return rows;
  });
  module.def("read_primer_pairs", [](const nb::bytes& path) {
    const auto [names, primers] = io::read_primer_pairs(path_of(path));
    nb::list rows;
    for (std::size_t i = 0; i < names.size(); ++i)
      rows.append(nb::make_tuple(str_of(names[i]), primers[i].forward, primers[i].reverse));
    return rows;
  });
}

}  // namespace warpcomb::python
