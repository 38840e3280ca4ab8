#include "cluster_options.hpp"

#include <fmt/format.h>

namespace warpcomb::cli {

std::vector<CLI::Option*> add_fit_options(CLI::App& parser, cluster::Options& options,
                                          const std::string& kernels) {
  const auto store_kernel = [&options](const std::string& name) {
    if (name == "precomputed") throw Error("a precomputed kernel is for the library alone");
    options.kernel = cluster::parse_kernel(name);
  };
  return {
      add_real(
          parser, "--fuzziness", [&options](double m) { options.fuzziness = m; },
          "Above 1; nearer is crisper (default: 1.2, lowered if the fit collapses)"),
      parser.add_option_function<std::string>("--kernel", store_kernel, kernels)->type_name("NAME"),
      add_real(
          parser, "--gamma", [&options](double gamma) { options.gamma = gamma; },
          "The kernel's scale (default: 0.5 over the total variance)"),
      parser.add_flag("--standardize", options.standardize,
                      "Divide each column by its standard deviation"),
      add_count(
          parser, "--seed", [&options](std::uint32_t seed) { options.seed = seed; },
          "Of the random draws (default: 0)"),
      add_count(
          parser, "--restarts", [&options](std::uint32_t count) { options.restarts = count; },
          "The starts to try (default: 10)"),
      add_count(
          parser, "--iterations", [&options](std::uint32_t most) { options.max_iterations = most; },
          "The most (default: 1000)"),
      add_real(
          parser, "--tolerance", [&options](double step) { options.tolerance = step; },
          "Stop at a relative step this small (default: 1e-5)")};
}

void report_trouble(std::string_view what, const cluster::Options& options,
                    const cluster::Quality& quality) {
  if (quality.collapsed) {
    const std::string crisper =
        options.fuzziness ? fmt::format("no --fuzziness, or one below {}; ", quality.fuzziness)
                          : "";
    print_note(fmt::format(
        "{} collapsed: some have met or have no rows, so their labels mean little. Try {}{}fewer",
        what, crisper,
        options.gamma     ? "a lower --gamma; or "
        : crisper.empty() ? ""
                          : "or "));
  } else if (quality.lowered) {
    print_note(fmt::format("{} collapsed at the default fuzziness, so it was lowered to {}", what,
                           quality.fuzziness));
  }
  if (!quality.converged && options.tolerance != 0) {
    print_note(fmt::format("{} had not settled after {} iterations; --iterations allows more", what,
                           quality.iterations));
  }
}

}  // namespace warpcomb::cli
