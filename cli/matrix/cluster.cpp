// `warpcomb cluster`: fits or loads a model, and writes each row's memberships.
#include <fmt/format.h>

#include "cli/matrix/cluster_options.hpp"
#include "cli/matrix/members.hpp"
#include "cli/matrix/score_chart.hpp"
#include "core/messages.hpp"
#include "io/array/sparse_lines.hpp"
#include "warpcomb/io/models.hpp"

namespace warpcomb::cli {
namespace {

struct Arguments : MatrixArguments {
  cluster::Options options;
  std::vector<Option*> settings;  // Those that a model has.
  std::string clusters;
  std::optional<std::uint32_t> top;
};

void complete(Arguments& a) {
  a.options.method = cluster::parse_method(a.common.method);
  io::check_chart_name(a.plot);
  if (a.top == 0U) throw Error("--top must be at least 1");
  if (!a.model.empty()) return refuse_settings(a.settings);
  if (a.clusters.empty()) throw Error("give -c, the number of clusters or a range such as 2:8");
  const std::vector<std::string_view> ends = split(a.clusters, ':');
  if (ends.size() > 2) throw Error("-c needs N or LOW:HIGH, not " + quote(a.clusters));
  a.options.clusters = parse_count("-c", ends.front());
  if (ends.size() == 2) a.options.most_clusters = parse_count("-c", ends.back());
  if (ends.size() == 2 && a.options.most_clusters < a.options.clusters)
    throw Error("-c needs LOW:HIGH, not " + quote(a.clusters));
  check_fit_options(a.options);
  for (const Option* option : a.settings) {
    const std::string name = option->get_name();
    if (option->count() != 0 && (name == "--degree" || name == "--constant") &&
        a.options.kernel != cluster::Kernel::polynomial)
      throw Error(name + " goes with --kernel polynomial");
  }
}

void report(const Arguments& a, const cluster::Fit& fit) {
  const cluster::Quality& best = fit.quality;
  if (a.options.most_clusters != 0) {
    fmt::print(stderr, "clusters\tpartition_coefficient\txie_beni\tfuzzy_silhouette\tnote\n");
    for (const cluster::Quality& each : fit.compared) {
      fmt::print(stderr, "{}\t{:.4g}\t{:.4g}\t{:.4g}\t{}\n", each.clusters,
                 each.partition_coefficient, each.xie_beni, each.silhouette.value_or(0),
                 each.collapsed                   ? "collapsed"
                 : each.clusters == best.clusters ? "used"
                                                  : "-");
    }
    if (best.clusters == a.options.most_clusters && fit.compared.size() > 1)
      print_note("the best count is the last of the range, so a higher one may be better");
  }
  report_trouble("the clusters", a.options, best);
  if (!a.common.verbose) return;
  fmt::print(stderr,
             "fit: fuzziness {}, gamma {:.6g}, {} iterations, objective {}, partition coefficient "
             "{:.4g}, Xie-Beni {:.4g}\n",
             best.fuzziness, fit.model.gamma, best.iterations, best.objective,
             best.partition_coefficient, best.xie_beni);
}

/// A file's rows as the library takes them, in the file's own type.
template <class T>
class FileRows {
 public:
  explicit FileRows(io::MatrixFile& file)
      : rows_(file.shape.empty() ? 0 : file.shape[0]),
        columns_(file.shape.empty() ? 0 : file.shape.back()) {
    if constexpr (std::is_same_v<T, float>) {
      values_ = std::move(std::get<std::vector<float>>(file.values));
    } else if (file.sparse) {
      lines_ = io::by_rows(std::move(*file.sparse), rows_);
      values_ = std::move(lines_.values);
    } else {
      values_ = take_samples(file, "clustering");
    }
  }

  [[nodiscard]] cluster::Points<T> points() const {
    return {.data = values_.data(),
            .rows = rows_,
            .columns = columns_,
            .offsets = lines_.offsets.empty() ? nullptr : lines_.offsets.data(),
            .indices = lines_.indices.data()};
  }

  /// The rows must be dense.
  std::string draw(Context& context, const cluster::Model& model, const Members<T>& members,
                   const io::MatrixFile& file) const {
    if (rows_ < 2) throw Error("--plot needs at least 2 rows");
    const svd::Matrices<T> rows{values_.data(), rows_, columns_};
    const svd::Pca pca = svd::fit(
        context, rows,
        {.components = std::min<std::size_t>(2, columns_),
         .standardize = std::ranges::any_of(model.scale, [](double scale) { return scale != 1; })});
    std::vector<T> scores(rows_ * pca.explained_variance.size());
    svd::transform<T>(context, pca, rows, scores);
    const Clusters clusters{model.groups(), members.labels, members.largest()};
    return io::draw_charts(
        {chart_scores("Clusters", pca, {scores.begin(), scores.end()}, file, &clusters)});
  }

 private:
  std::size_t rows_;
  std::size_t columns_;
  std::vector<T> values_;
  io::SparseLines lines_;
};

template <class T>
void run_in(const Arguments& a, MatrixRun& run, io::MatrixFile& file, io::ClusterModel& saved) {
  RunInfo reported;
  std::optional<Members<T>> members;
  blame(a.input.files[0], [&] {
    const FileRows<T> rows(file);
    const cluster::Points<T> points = rows.points();
    if (a.model.empty()) {
      // With more clusters than rows, the fit has the clearer message.
      if (a.options.most_clusters == 0 && a.options.clusters <= points.rows)
        members.emplace(points.rows, a.options.clusters, a.top);
      cluster::Fit fit = cluster::fit(run.context, points, a.options,
                                      members ? members->outputs() : cluster::Assignment<T>{});
      reported = run.context.last_run();
      report(a, fit);
      saved = {std::move(fit.model), file.table ? file.table->names : std::vector<std::string>{}};
    }
    if (!members) {
      members.emplace(points.rows, saved.model.groups(), a.top);
      cluster::assign(run.context, saved.model, points, members->outputs(), a.options.method);
    }
    if (!a.model.empty()) reported = run.context.last_run();
    if (io::Output* plot = run.results[1])
      plot->buffer() = rows.draw(run.context, saved.model, *members, file);
  });
  if (io::Output* model = run.results[2]) model->buffer() = io::to_json(saved);
  if (members) members->write(run.context, *run.results[0], file, a.common.json);
  run.finish(reported, io::shape_text(file.shape));
}

int run(Arguments& a) {
  complete(a);
  MatrixRun run(a, a.model, {a.common.output_or_standard(), a.plot, a.save});
  io::ClusterModel saved;
  if (!a.model.empty()) saved = io::read_cluster_model(a.model);
  a.input.expect(saved.columns);
  a.input.table.keeps_sparse = a.plot.empty();
  io::MatrixFile file = a.input.read(run.context);
  const bool is_single =
      file.shape.size() == 2 && std::holds_alternative<std::vector<float>>(file.values);
  is_single ? run_in<float>(a, run, file, saved) : run_in<double>(a, run, file, saved);
  return 0;
}

void add_feature_space_options(Parser& parser, Arguments& a) {
  cluster::Options& options = a.options;
  const auto store_space = [&options](const std::string& name) {
    options.space = cluster::parse_space(name);
  };
  a.settings.insert(
      a.settings.end(),
      {parser.add_parsed("--space", "input|feature",
                         "Where the prototypes lie. feature parts curved "
                         "shapes and groups of unequal size (default: input)",
                         store_space),
       parser.add_count(
           "--landmarks", options.landmarks,
           "In feature space; 0 is exact (default: 0 up to 20,000 rows; then 20,000 with the "
           "neighbours kernel, and 1000 with others)"),
       parser.add_count("--degree", options.degree,
                        "Of the polynomial kernel, (gamma x.y + constant)^degree (default: 3)"),
       parser.add_real("--constant", options.constant, "Likewise (default: 1)")});
}

}  // namespace

void add_cluster(Parser& app) {
  Parser& parser = app.add_subcommand(
      "cluster", "Fuzzy clusters of the rows of a table",
      "Example:\n  warpcomb cluster wine.csv -c 2:6 --standardize --plot wine.svg");
  Arguments& a = parser.runs<Arguments>(run);
  a.input.add_to(parser);
  Option* clusters = parser.add_option("-c,--clusters", "N|LOW:HIGH", a.clusters,
                                       "How many, or a range to choose from");
  a.settings = add_fit_options(parser, a.options,
                               "gaussian, neighbours, polynomial or linear (default: gaussian; in "
                               "feature space and without --gamma, neighbours)");
  add_feature_space_options(parser, a);
  parser.add_count("--top", a.top,
                   "Write only so many of each row's memberships, the largest first");
  a.input.add_plot_options(parser, a.plot, "Draw the clusters here, as SVG");
  a.settings.insert(a.settings.end(),
                    {clusters, parser.get_option("--ignore"),
                     parser.add_option("--save", "FILE", a.save, "Write the model here, as JSON")});
  parser.add_option("--model", "FILE", a.model, "Apply this model in place of fitting one");
  a.common.add_to(parser, "reference");
}

}  // namespace warpcomb::cli
