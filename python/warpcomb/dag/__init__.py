"""Critical paths of directed acyclic graphs, and their relatives.

Each function takes a `Graph`, a `Plan`, a digraph of networkx, rustworkx or igraph, a SciPy sparse
matrix, a data frame or list of edges, a dict of successors, or a pair of arrays (sources, targets).
`node_weights` and `edge_weights` replace the graph's own; they may name attributes or columns, and
in a dict or in pandas they are matched by name. Without any weights each edge weighs 1, and so does
an edge that lacks one, unless nodes have weights. Integers are exact in 64 bits, and anything else
is float64. `device` may also be "vulkan". Arrays come back in the library and on the device of the
input, in the order of `to_graph(graph).names`.
"""

from ._explain import explain
from ._graph import Graph
from ._propagate import propagate
from ._question import CycleError, Plan
from ._reach import (
    ancestors,
    ancestors_of_each,
    common_ancestors,
    d_separated,
    descendants,
    descendants_of_each,
    lowest_common_ancestors,
    reachable,
    transitive_reduction,
)
from ._read import read
from ._results import Explanation, Path, PathCount, Risk, Schedule
from ._risk import risk
from ._solve import (
    best_paths,
    count_paths,
    critical_path,
    distances,
    lengths,
    levels,
    schedule,
    shortest_path,
)
from ._sources import to_graph

__all__ = [
    "CycleError",
    "Explanation",
    "Graph",
    "Path",
    "PathCount",
    "Plan",
    "Risk",
    "Schedule",
    "ancestors",
    "ancestors_of_each",
    "best_paths",
    "common_ancestors",
    "count_paths",
    "critical_path",
    "d_separated",
    "descendants",
    "descendants_of_each",
    "distances",
    "explain",
    "lengths",
    "levels",
    "lowest_common_ancestors",
    "propagate",
    "reachable",
    "read",
    "risk",
    "schedule",
    "shortest_path",
    "to_graph",
    "transitive_reduction",
]
