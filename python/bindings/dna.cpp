// Off-targets, amplicons and reads, for warpcomb.approx.
#include <array>

#include "bindings.hpp"
#include "warpcomb/approx/barcodes.hpp"
#include "warpcomb/approx/crispr.hpp"
#include "warpcomb/io/reads.hpp"
#include "warpcomb/io/texts.hpp"

namespace warpcomb::python {
namespace {

using Strings = std::vector<std::string>;
using Named = std::vector<std::pair<nb::bytes, nb::bytes>>;

/// Files, or else records with their names. The caller's list keeps the letters alive.
class Genome {
 public:
  Genome(Context& context, const std::vector<nb::bytes>& paths, const Named& records)
      : context_(context) {
    for (const nb::bytes& path : paths) paths_.push_back(path_of(path));
    for (const auto& [name, letters] : records)
      records_.emplace_back(view_of(name), view_of(letters));
  }

  void operator()(approx::RecordStream& stream) const {
    for (const std::string& path : paths_)
      io::add_file(context_, stream, path, {.interrupted = signal_raised});
    for (const auto& [name, letters] : records_) {
      stream.begin_record(name);
      stream.append(letters);
    }
    stream.finish();
  }

 private:
  Context& context_;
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
                          const approx::CrisprOptions& options, const std::vector<nb::bytes>& paths,
                          const Named& records) {
  const Genome genome(context, paths, records);
  std::vector<std::pair<approx::Site, std::string>> found;
  const auto keep = [&found](const approx::Site& site, std::string_view name) {
    found.emplace_back(site, name);
  };
  without_gil([&] { genome(*approx::stream_off_targets(context, guides, options, keep)); });
  nb::list rows;
  for (const auto& [site, name] : found) {
    rows.append(nb::make_tuple(site.pattern, str_of(name), site.reverse ? "-" : "+", site.start,
                               site.end, site.edits.mismatches, site.edits.deletions,
                               site.edits.insertions, str_of(site.text), site.cigar));
  }
  return rows;
}

approx::OffTargetCounts count_off_targets(Context& context, const Strings& guides,
                                          const approx::CrisprOptions& options,
                                          const std::vector<nb::bytes>& paths,
                                          const Named& records) {
  const Genome genome(context, paths, records);
  return without_gil([&] { return approx::count_off_targets(context, guides, options, genome); });
}

nb::list find_amplicons(Context& context,
                        const std::vector<std::pair<std::string, std::string>>& primers,
                        const approx::PcrOptions& options, const std::vector<nb::bytes>& paths,
                        const Named& records) {
  const Genome genome(context, paths, records);
  std::vector<approx::PrimerPair> pairs;
  pairs.reserve(primers.size());
  for (const auto& [forward, reverse] : primers) pairs.push_back({forward, reverse});
  std::vector<std::pair<approx::Amplicon, std::string>> found;
  const auto keep = [&found](const approx::Amplicon& one, std::string_view name) {
    found.emplace_back(one, name);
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

/// Five 32-bit numbers for each read, as an Assignment has them.
nb::bytes assign_barcodes(const Strings& barcodes, const Letters& letters, const Offsets& offsets,
                          const nb::kwargs& given) {
  approx::BarcodeOptions options;
  const Keywords keywords{given};
  keywords.read("within", options.within);
  keywords.read("error_rate", options.error_rate);
  std::vector<std::string_view> reads;
  for (std::size_t i = 1; i < offsets.size(); ++i)
    reads.push_back(view_of(letters).substr(offsets(i - 1), offsets(i) - offsets(i - 1)));
  return bytes_of(
      without_gil([&] { return approx::Demultiplexer(barcodes, options).assign(reads); }));
}

}  // namespace

void bind_dna(nb::module_& module) {
  bind_options(module, "CrisprOptions", read_crispr_options);
  bind_options(module, "PcrOptions", read_pcr_options);
  module.def("find_off_targets", find_off_targets);
  module.def("count_off_targets", count_off_targets);
  module.def("find_amplicons", find_amplicons);
  module.def("process_reads", process_reads);
  module.def("assign_barcodes", assign_barcodes);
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
