// `warpcomb pca`: fits or loads a model, and writes its variances, scores and plot.
#include <fmt/format.h>

#include "cli/matrix/pca_rows.hpp"
#include "cli/matrix/real_rows.hpp"
#include "cli/matrix/score_chart.hpp"
#include "core/messages.hpp"
#include "warpcomb/io/models.hpp"

namespace warpcomb::cli {
namespace {

struct Arguments : MatrixArguments {
  svd::PcaOptions options;
  std::string components;
  std::string scores;
};

void complete(Arguments& a) {
  if (!a.model.empty() && (!a.components.empty() || a.options.standardize || a.options.whiten ||
                           !a.save.empty() || !a.input.table.ignore.empty())) {
    throw Error(
        "--model has its settings: it goes with none of --components, --standardize, --whiten, "
        "--ignore and --save");
  }
  a.options.method = svd::parse_method(a.common.method);
  io::check_chart_name(a.plot);
  if (a.components.empty()) return;
  const double value = parse_real("--components", a.components);
  if (value > 0 && value < 1) {
    a.options.fraction = value;
  } else if (value >= 1 && a.components.find_first_not_of("0123456789") == std::string::npos) {
    a.options.components = parse_count("--components", a.components);
  } else {
    throw Error("--components needs a whole number from 1, or a fraction below 1, not " +
                quote(a.components));
  }
}

void write_variances(io::Output& output, const svd::Pca& pca) {
  io::Table table(
      output, {"component", "explained_variance", "explained_variance_ratio", "cumulative_ratio"},
      false);
  double sum = 0;
  for (std::size_t i = 0; const double ratio : io::variance_ratios(pca)) {
    sum += ratio;
    table.text(fmt::format("PC{}", i + 1))
        .real(pca.explained_variance[i])
        .real(ratio)
        .real(std::min(sum, 1.0));
    ++i;
  }
}

char separator_of(const std::string& path) { return io::extension_of(path) == "csv" ? ',' : '\t'; }

void begin_scores(io::Output& output, const std::string& path, std::size_t width,
                  const io::MatrixFile& file) {
  if (io::extension_of(path) == "npy") {
    const std::uint64_t rows = file.table ? file.table->is_complete.size() : file.shape[0];
    output.buffer() = io::npy_header({'f', sizeof(double)}, std::array{rows, width});
    return;
  }
  const char separator = separator_of(path);
  if (file.table && !file.table->id_name.empty()) {
    io::append_name(output.buffer(), file.table->id_name, separator);
    output.buffer() += separator;
  }
  const auto out = std::back_inserter(output.buffer());
  for (std::size_t j = 1; j <= width; ++j)
    fmt::format_to(out, "PC{}{}", j, j == width ? '\n' : separator);
}

/// A table's come all at once.
void write_scores(Context& context, io::Output& output, const std::string& path,
                  const std::vector<double>& scores, std::size_t width,
                  const io::MatrixFile& file) {
  if (io::extension_of(path) == "npy")
    return output.write(
        {reinterpret_cast<const char*>(scores.data()), scores.size() * sizeof(double)});
  const char separator = separator_of(path);
  const NameCells names(file, separator);
  write_rows(context, output, scores.size() / width, names.room() + width,
             [&](std::size_t row, char* to) {
               return put_row<double>(names.put(to, row),
                                      std::span(scores).subspan(row * width, width), separator);
             });
}

std::string draw(const svd::Pca& pca, const std::vector<double>& scores,
                 const io::MatrixFile& file) {
  const std::vector<double> ratios = io::variance_ratios(pca);
  io::Chart scree{"Variance explained",
                  "component",
                  "share of the variance",
                  {{"each", {}}, {"cumulative", {}}}};
  scree.x_is_whole = true;
  for (double number = 0, sum = 0; const double ratio : ratios) {
    scree.curves[0].points.push_back({++number, ratio});
    scree.curves[1].points.push_back({number, std::min(1.0, sum += ratio)});
  }
  return io::draw_charts({scree, chart_scores("Scores", pca, scores, file)});
}

int run(Arguments& a) {
  complete(a);
  MatrixRun run(a, a.model,
                {a.common.output.empty() && a.scores != "-" ? "-" : a.common.output, a.scores,
                 a.plot, a.save});
  const auto [output, scores_file, plot, saved] =
      std::array{run.results[0], run.results[1], run.results[2], run.results[3]};

  io::PcaModel model;
  if (!a.model.empty()) model = io::read_pca_model(a.model);
  a.input.expect(model.columns);
  PcaRows rows(run.context, a.input);
  const io::MatrixFile& file = rows.file();
  if (a.model.empty())
    model = {rows.fit(a.options), file.table ? file.table->names : std::vector<std::string>{}};

  const std::size_t width = model.pca.explained_variance.size();
  std::vector<double> drawn;
  if (scores_file) begin_scores(*scores_file, a.scores, width, file);
  if (scores_file || plot || !a.model.empty()) {
    rows.score(model.pca,
               [&, to = scores_file, draws = plot != nullptr](std::vector<double> scores) {
                 if (draws) drawn.insert(drawn.end(), scores.begin(), scores.end());
                 if (to)
                   write_scores(run.context, *to, a.scores,
                                restore_rows(std::move(scores), width, file), width, file);
               });
  }
  if (output && a.common.json) output->buffer() = io::to_json(model);
  if (output && !a.common.json) write_variances(*output, model.pca);
  if (saved) saved->buffer() = io::to_json(model);
  if (plot) plot->buffer() = draw(model.pca, drawn, file);
  const bool is_model_only = !a.model.empty() && !scores_file;
  run.finish(
      run.context.last_run(), io::shape_text(file.shape),
      is_model_only ? "the variances are the model's; --scores gives this file's scores" : "");
  return 0;
}

}  // namespace

void add_pca(Parser& app) {
  Parser& parser = app.add_subcommand(
      "pca", "Principal components of a table",
      "Example:\n  warpcomb pca wine.csv --standardize --components 2 --scores scores.tsv --plot "
      "wine.svg");
  Arguments& a = parser.runs<Arguments>(run);
  a.input.add_to(parser);
  a.input.table.keeps_sparse = true;
  parser.add_option("--components", "N|FRACTION", a.components,
                    "How many, or the share of the variance to explain (default: all)");
  parser.add_flag("--standardize", a.options.standardize,
                  "Divide each column by its standard deviation");
  parser.add_flag("--whiten", a.options.whiten, "Give the scores unit variance");
  parser.add_option("--scores", "FILE", a.scores,
                    "Write each row's scores here: TSV, .csv or .npy");
  a.input.add_plot_options(parser, a.plot, "Draw the variances and the scores here, as SVG");
  parser.add_option("--save", "FILE", a.save, "Write the model here, as JSON");
  parser.add_option("--model", "FILE", a.model, "Apply this model in place of fitting one");
  a.common.add_to(parser, kSvdMethods);
}

}  // namespace warpcomb::cli
