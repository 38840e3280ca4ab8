#include "fuzz/readers.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "io/array/binary.hpp"
#include "io/array/matrices.hpp"
#include "io/graphs/graph_file.hpp"
#include "io/reads/read_chunks.hpp"
#include "io/sequence/patterns.hpp"
#include "io/sequence/primer_sheet.hpp"
#include "io/sequence/records.hpp"
#include "io/stream/lines.hpp"
#include "io/stream/members.hpp"
#include "io/table/feed.hpp"
#include "warpcomb/io/models.hpp"
#include "warpcomb/io/oligos.hpp"

namespace warpcomb::test {
namespace {

void promise(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

io::LayoutOptions layout_of(std::size_t choice) {
  io::LayoutOptions layout;
  if (choice % 4 >= 2) layout.has_header = choice % 4 == 2;
  if (choice % 3 == 2) layout.keeps_rows = choice % 9 == 8;
  if (choice % 11 == 7) layout.comment = "//";
  if (choice % 11 == 8) layout.has_quotes = false;
  if (choice % 11 == 9) layout.thousands = ',';
  if (choice % 11 == 10) layout.dropped = {{2, 2}};
  if (choice % 13 == 12) layout.missing = {"0", "x"};
  return layout;
}

void read_sequences(const std::string& path, std::size_t choice) {
  struct Sink : io::RecordSink {
    void begin_record(std::string_view /*name*/, std::uint64_t line) override {
      promise(line > last_line, "records come in order");
      last_line = line;
    }
    void append(std::string_view /*letters*/) override {
      promise(last_line != 0, "letters belong to a record");
    }
    std::uint64_t last_line = 0;
  } sink;
  io::Input input(path);
  if (choice % 3 == 2) {
    for (const io::NamedPattern& pattern : io::read_patterns(input, 100))
      promise(pattern.letters.size() <= 100, "the limit holds");
    return;
  }
  const io::Layout layout = io::choose_layout("auto", input);
  io::read_records(input, layout,
                   choice % 3 != 0                     ? io::Letters::any
                   : io::holds_proteins(input, layout) ? io::Letters::residues
                                                       : io::Letters::bases,
                   sink);
}

void read_sheet(const std::string& path, std::size_t choice) {
  io::Input input(path);
  std::vector<io::NamedPattern> patterns = io::read_patterns(input, 1000);
  if (!io::read_as_sheet(path, patterns, choice % 4 == 3)) return;
  promise(!patterns.empty() &&
              std::ranges::none_of(patterns, &std::string::empty, &io::NamedPattern::letters),
          "it has sequences");
}

void read_reads(const std::string& path, std::size_t choice) {
  io::Input input(path);
  io::ReadChunks reader(input);
  io::ReadChunk chunk;
  do {
    choice % 2 == 0 ? reader.read(chunk) : reader.read_exactly(chunk, 2);
    for (std::size_t i = 0; i < chunk.size(); ++i) {
      promise(!io::contains(chunk.letters[i], '\n') && !io::contains(chunk.headers[i], '\n'),
              "one line each");
      promise(reader.is_fasta() || chunk.qualities[i].size() == chunk.letters[i].size(),
              "a quality for each letter");
    }
  } while (chunk.size() != 0);
}

void read_oligos(const std::string& path, std::size_t choice) {
  if (choice % 2 == 1) return promise(!io::read_oligos(path).empty(), "it has sequences");
  const io::PrimerPairs pairs = io::read_primer_pairs(path);
  promise(!pairs.names.empty() && pairs.names.size() == pairs.primers.size(),
          "a name for each pair");
}

void read_feed(const std::string& path, std::size_t choice) {
  io::Input input(path);
  io::read_feed(input, {choice % 2 == 0 ? "ip" : "1", choice % 3 == 0 ? "2" : ""},
                [choice](std::string_view /*pattern*/, std::string_view label) {
                  promise(choice % 3 == 0 || label.empty(), "labels are asked for");
                });
}

/// Compression, archives and encodings. It goes on after a fault, as the searches do.
void read_packed(const std::string& path, std::size_t choice) {
  constexpr std::size_t kMaxBlocks = 100;
  io::Members members(
      std::make_unique<io::Input>(path, io::ReadOptions{choice % 4 == 3 ? "SHIFT_JIS" : ""}));
  std::exception_ptr fault;
  for (std::size_t blocks = 0; blocks < kMaxBlocks; ++blocks) {
    try {
      io::Input* input = members.next();
      if (input == nullptr) break;
      promise(input->path().starts_with(path), "a member is named after its file");
      for (; blocks < kMaxBlocks && !input->peek().empty(); ++blocks)
        input->skip(input->unread().size());
    } catch (const Error&) {
      fault = std::current_exception();
    }
  }
  if (fault) std::rethrow_exception(fault);
}

void read_table(const std::string& path, std::size_t choice) {
  io::TableOptions options{.layout = layout_of(choice),
                           .label = choice / 4 % 4 == 1 ? "a" : "",
                           .id = choice / 4 % 4 == 3 ? "1" : "",
                           .wants_names = true,
                           .is_matrix = choice % 7 == 6,
                           .transposes = choice % 5 == 4};
  if (choice / 4 % 4 == 2) options.expected = {"b", "c"};
  io::Input input(path);
  const io::DataTable table = io::read_table(input, options);
  promise(table.rows() != 0 && table.rows() * table.names.size() == table.values.size(), "shape");
  promise(std::ranges::all_of(table.values, [](double x) { return std::isfinite(x); }), "finite");
  promise(table.labels.size() == (options.label.empty() ? 0 : table.rows()), "labels");
  promise(std::cmp_equal(std::count(table.is_complete.begin(), table.is_complete.end(), true),
                         table.rows()),
          "complete rows");
  promise(table.row_names.empty() || table.row_names.size() == table.is_complete.size(), "names");
  promise(table.layout.data_rows == table.is_complete.size(), "the layout counts the rows");
}

void check_matrices(const io::MatrixFile& file) {
  promise(std::visit([](const auto& values) { return values.size(); }, file.values) ==
              std::reduce(file.shape.begin(), file.shape.end(), 1UL, std::multiplies()),
          "as many values as the shape says");
}

void read_npy(const std::string& path, std::size_t choice) {
  if (io::Input input(path); choice % 2 == 0 && io::starts_as_npy(input))
    return check_matrices(io::read_matrices(path, {}));
  io::NumberReader reader(path, io::NumberType{'i', 2});
  for (std::vector<double> values(1); !values.empty();) reader.read(values, 100);
  promise(reader.values_read() == reader.size().value_or(reader.values_read()), "count");
}

void read_matrix_market(const std::string& path, std::size_t choice) {
  io::Input input(path);
  const io::MatrixFile file = io::read_matrix_market(input, choice % 2 == 1);
  if (!file.sparse) return check_matrices(file);
  promise(file.sparse->offsets.size() == 1 + file.shape[file.sparse->by_columns ? 1 : 0] &&
              file.sparse->offsets.back() == std::ssize(file.sparse->values),
          "an offset for each line");
}

void check_graph(const io::GraphFile& file) {
  const std::size_t nodes = file.names.size();
  const std::size_t edges = file.sources.size();
  const auto fits = [](const auto& all, std::size_t size) {
    return all.empty() || all.size() == size;
  };
  promise(file.targets.size() == edges && fits(file.lags, edges) && fits(file.links, edges),
          "one of each for an edge");
  for (std::size_t e = 0; e < edges; ++e)
    promise(file.sources[e] < nodes && file.targets[e] < nodes, "edges join nodes");
  promise(fits(file.lag_shares, edges) && fits(file.labels, nodes), "shares and labels");
  promise(file.summary_of.size() == (file.summaries.empty() ? 0 : nodes), "an outline of all");
  for (const auto& estimates : file.estimates) promise(fits(estimates, nodes), "estimates");
  std::visit(
      [&](const auto& w) { promise(fits(w.nodes, nodes) && fits(w.edges, edges), "weights"); },
      file.weights);
  promise(fits(file.inheritance, edges) && fits(file.probabilities, nodes) &&
              fits(file.distributions, nodes),
          "chances");
  for (const dag::Node v : file.confounded) promise(v < nodes, "hidden causes join nodes");
}

io::GraphOptions graph_options(const std::string& format, std::size_t choice) {
  return {.need = static_cast<io::GraphOptions::Need>((choice / 4 + 1) % 3),
          .format = format == "tasks" && choice / 12 % 2 == 1 ? "csv" : format,
          .layout = layout_of(choice),
          .is_as_drawn = choice % 2 == 1,
          .is_reversed = choice % 5 == 4};
}

Reader graph_reader(const std::string& format) {
  return [format](const std::string& path, std::size_t choice) {
    check_graph(io::read_graph(path, graph_options(format, choice)));
  };
}

/// For a graph in two files. A form feed parts their bytes.
Reader pair_reader(const std::string& format, const std::string& first, const std::string& second) {
  return [=](const std::string& path, std::size_t choice) {
    std::string name = std::filesystem::temp_directory_path() / "warpcomb-XXXXXX";
    promise(mkdtemp(name.data()) != nullptr, "a folder is made");
    const auto remove = [](const std::string* made) { std::filesystem::remove_all(*made); };
    const std::unique_ptr<const std::string, decltype(remove)> folder(&name, remove);
    std::ifstream whole(path);
    for (const std::string& file : {first, second}) {
      std::string part;
      std::getline(whole, part, '\f');
      std::ofstream(std::filesystem::path(name) / file) << part;
    }
    io::GraphOptions options = graph_options(format, choice);
    if (format == "edges") options.weights = name + "/" + second;
    check_graph(io::read_graph(name + "/" + first, options));
  };
}

void read_model(const std::string& path, std::size_t /*choice*/) {
  if (io::Input input(path); input.peek().find("warpcomb-pca") != std::string_view::npos)
    return promise(!io::to_json(io::read_pca_model(path)).empty(), "it can be saved");
  if (io::Input input(path); input.peek().find("warpcomb-classify") != std::string_view::npos)
    return promise(!io::to_json(io::read_classifier_model(path)).empty(), "it can be saved");
  const std::string saved = io::to_json(io::read_cluster_model(path));
  promise(io::to_json(io::parse_cluster_model(saved)) == saved, "it reads back");
}

}  // namespace

const std::map<std::string, Reader>& readers() {
  static const std::map<std::string, Reader> kReaders{
      {"sequences", read_sequences},
      {"sheet", read_sheet},
      {"reads", read_reads},
      {"oligos", read_oligos},
      {"feed", read_feed},
      {"packed", read_packed},
      {"table", read_table},
      {"npy", read_npy},
      {"mtx", read_matrix_market},
      {"edges", graph_reader("edges")},
      {"tasks", graph_reader("tasks")},
      {"adjacency", graph_reader("adjacency")},
      {"dagitty", graph_reader("dagitty")},
      {"dot", graph_reader("dot")},
      {"psplib", graph_reader("psplib")},
      {"stg", graph_reader("stg")},
      {"wfcommons", graph_reader("wfcommons")},
      {"newick", graph_reader("newick")},
      {"obo", graph_reader("obo")},
      {"ninja", pair_reader("ninja", "build.ninja", ".ninja_log")},
      {"dbt", pair_reader("dbt", "manifest.json", "run_results.json")},
      {"weights", pair_reader("edges", "graph.tsv", "weights.csv")},
      {"model", read_model}};
  return kReaders;
}

bool feed(const Reader& reader, std::string_view bytes, std::size_t choice) {
  static const int kFile = memfd_create("input", 0);
  promise(
      ftruncate(kFile, 0) == 0 && pwrite(kFile, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
      "the input is written");
  try {
    reader("/proc/self/fd/" + std::to_string(kFile), choice);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace warpcomb::test
