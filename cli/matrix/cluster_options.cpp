#include "cli/matrix/cluster_options.hpp"

#include <fmt/format.h>

namespace warpcomb::cli {

std::vector<Option*> add_fit_options(Parser& parser, cluster::Options& options,
                                     const std::string& kernels) {
  const auto store_kernel = [&options](const std::string& name) {
    if (name == "precomputed") throw Error("a precomputed kernel is for the library alone");
    options.kernel = cluster::parse_kernel(name);
  };
  return {
      parser.add_real("--fuzziness", options.fuzziness,
                      "Above 1; nearer is crisper (default: 1.2, lowered if the fit collapses)"),
      parser.add_parsed("--kernel", "NAME", kernels, store_kernel),
      parser.add_real("--gamma", options.gamma,
                      "The kernel's scale (default: 0.5 over the total variance)"),
      parser.add_flag("--standardize", options.standardize,
                      "Divide each column by its standard deviation"),
      parser.add_count("--seed", options.seed, "Of the random draws (default: 0)"),
      parser.add_count("--restarts", options.restarts,
                       "The starts to try (default: up to 10, where they are cheap)"),
      parser.add_count("--iterations", options.max_iterations, "The most (default: 1000)"),
      parser.add_real("--tolerance", options.tolerance,
                      "Stop at a relative step this small (default: 1e-5, or in a large fit when "
                      "the objective levels off)")};
}

void refuse_settings(const std::vector<Option*>& settings) {
  for (const Option* option : settings) {
    if (option->count() != 0)
      throw Error("--model has its settings: it does not go with " + option->get_name());
  }
}

void check_fit_options(const cluster::Options& options) {
  options.check();
  if (options.gamma && options.kernel == cluster::Kernel::linear)
    throw Error("the linear kernel has no --gamma");
}

bool report_trouble(std::string_view what, const cluster::Options& options,
                    const cluster::Quality& quality) {
  if (quality.collapsed) {
    print_note(fmt::format(
        "{} collapsed: some have met or have no rows. Try fewer of them{}{}", what,
        options.fuzziness ? fmt::format(", or no --fuzziness, or one below {}", quality.fuzziness)
                          : "",
        options.gamma ? ", or a lower --gamma" : ""));
  } else if (quality.lowered) {
    print_note(
        fmt::format("{} did not hold apart at the default fuzziness, so it was lowered to {}", what,
                    quality.fuzziness));
  }
  if (!quality.converged && options.tolerance != 0) {
    print_note(fmt::format("{} had not settled after {} iterations; --iterations allows more", what,
                           quality.iterations));
  }
  return quality.collapsed || quality.lowered || !quality.converged;
}

}  // namespace warpcomb::cli
