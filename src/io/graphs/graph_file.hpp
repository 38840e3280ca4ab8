// Picks the reader of a graph, by the format's name or the file's.
#pragma once

#include "io/stream/input.hpp"
#include "io/table/layout.hpp"
#include "warpcomb/io/graphs.hpp"

namespace warpcomb::io {

inline constexpr const char* kGraphFormats =
    "edges, tasks, adjacency, parents, dot, dagitty, obo, psplib, stg, wfcommons, newick, ninja or "
    "dbt";

inline constexpr const char* kEachEdgeWeighsOne = "the file has no weights, so each edge weighs 1";
inline constexpr std::string_view kNoInheritance =
    "the edges into {} lack probabilities of inheritance that sum to 1, as in #H1:length::0.3";

/// Those that read_graph is known to open, so that no result replaces one. The first has the graph.
std::vector<std::string> files_of_graph(const std::string& path, const GraphOptions& options);

GraphFile read_graph(Input& input, const GraphOptions& options);

/// Whether an early line is the header of a task table or of a list of edges. It reads nothing.
bool has_graph_header(Input& input, const GraphOptions& options);

}  // namespace warpcomb::io
