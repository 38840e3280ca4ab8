"""A graph in arrays, and how its weights are matched to it."""

import functools
import operator
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._arrays import as_type, contiguous, selected, to_numpy, type_name
from .._libraries import known
from ._by_name import in_step_with, is_only_numbered, is_pandas, labels_of, pick

_MOST = 2**31 - 1


def lowest(array: Any) -> int:
    with selected(array):
        return int(array.min())


def highest(array: Any) -> int:
    with selected(array):
        return int(array.max())


def _numbers(name: str, values: Any) -> Any:
    """Return whole numbers in 32 bits, without a copy if they are so already."""
    array = contiguous(values)
    kind = type_name(array)
    if array.ndim != 1 or (len(array) and "int" not in kind):
        raise TypeError(
            f"{name} must be a row of integers, not {kind} of shape {tuple(array.shape)}"
        )
    if kind in ("int32", "uint32"):
        return array
    if len(array) and not (lowest(array) >= 0 and highest(array) <= _MOST):
        raise ValueError(f"{name} must be from 0 to {_MOST}")
    return as_type(array, "int32")


def _numbers_in(values: Any) -> list[int] | None:
    """Return the labels, if they could be nodes' numbers and say more than their order does."""
    labels = labels_of(values)
    if labels is None or is_only_numbered(values):
        return None
    return labels if all(isinstance(x, int | np.integer) and x >= 0 for x in labels) else None


class Graph:
    """Edges between nodes that are numbered from 0, in arrays of any library.

    Arrays of 32-bit nodes and 64-bit weights are borrowed.

    Args:
        sources: Each edge's first node.
        targets: Each edge's second node.
        nodes: Their count: by default the number of names or of node weights, or else the highest
            number plus one. Then a number that is in no edge is on no path.
        node_weights: An array, or a dict or pandas that is matched by name.
        edge_weights: Likewise, matched by (u, v).
        names: One for each node. Questions and answers then go by them.

    Raises:
        TypeError: Nodes are not whole numbers.
        ValueError: A size is wrong, or a weight is missing.
    """

    # What `read` finds. Older pickles lack some of these.
    unit = ""
    aliases: Mapping[Hashable, int] = MappingProxyType({})
    summaries: Mapping[Hashable, list[Hashable]] = MappingProxyType({})
    estimates: tuple[Any, ...] = ()
    lags: Any = None
    links: Any = None
    lag_shares: Any = None
    labels: Sequence[str] = ()
    distributions: Sequence[str | None] = ()
    probabilities: Any = None
    inheritance: Any = None
    confounded: Sequence[tuple[Hashable, Hashable]] = ()
    is_build = False
    unused_columns: Sequence[Hashable] = ()  # Those of a frame that could be the edges' weights.
    has_gaps = False  # The count was inferred, so a number may be no node.
    has_unused_durations = False
    has_callers_order = True  # networkx lists nodes and edges in an order of its own.

    def __init__(
        self,
        sources: Any,
        targets: Any,
        *,
        nodes: int | None = None,
        node_weights: Any = None,
        edge_weights: Any = None,
        names: Sequence[Hashable] | None = None,
    ) -> None:
        self.sources, self.targets = _numbers("sources", sources), _numbers("targets", targets)
        self.offsets: Any = np.empty(0, np.int32)
        self.names = list(names) if names is not None and is_pandas(names) else names
        node_weights = in_step_with(node_weights, names)
        if nodes is None and names is not None:
            nodes = len(names)
        self.nodes = self._count_nodes(node_weights) if nodes is None else operator.index(nodes)
        if self.nodes < 0 or (names is not None and len(names) != self.nodes):
            raise ValueError(f"there cannot be {nodes} nodes")
        self.node_weights = self.by_node(node_weights)
        self.edge_weights = self.by_edge(in_step_with(edge_weights, sources))
        self.keep_linked_weights()

    def _count_nodes(self, weights: Any) -> int:
        numbers = _numbers_in(weights)
        if weights is not None and numbers is None:
            return len(labels_of(weights) or known(weights))
        ends = [highest(ends) for ends in (self.sources, self.targets) if len(ends)]
        self.has_gaps = numbers is None or self._in_edges().issuperset(numbers)
        return 1 + max([*ends, *(numbers or ())], default=-1)

    def _in_edges(self) -> set[int]:
        return {end for edge in self._list_edges() for end in edge}

    def host_edges(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return each edge's source and target, even from compressed rows or a GPU."""
        sources = to_numpy(self.sources)
        if len(self.offsets):
            sources = np.repeat(
                np.arange(self.nodes, dtype=np.int32), np.diff(to_numpy(self.offsets))
            )
        return sources, to_numpy(self.targets)

    def _list_edges(self) -> list[tuple[int, int]]:
        return list(zip(*(ends.tolist() for ends in self.host_edges()), strict=True))

    def refuse_unused_columns(self) -> None:
        if self.unused_columns:
            raise ValueError(
                f"give edge_weights one of {list(self.unused_columns)}; "
                "or pass only the two columns of nodes, and each edge weighs 1"
            )

    def by_node(self, values: Any) -> Any:
        """Return values in the order of the nodes, if they are labelled; or else as they are."""
        if labels_of(values) is None:
            return values
        if self.names is not None:
            return pick(values, self.names, "node", may_go_by_position=self.has_callers_order)
        numbers = _numbers_in(values)
        if is_only_numbered(values) or (numbers is None and is_pandas(values)):
            return values.to_numpy()
        given = set(numbers or ())
        wanted = sorted(self._in_edges() | given.intersection(range(self.nodes)))
        found = np.asarray(pick(values, wanted, "node", may_go_by_position=False))
        spread = np.zeros((*found.shape[:-1], self.nodes), found.dtype)
        spread[..., wanted] = found
        return spread

    def by_edge(self, values: Any) -> Any:
        """Likewise. A column of a frame that does not name edges is in their order."""
        labels = labels_of(values)
        if labels is None:
            return values
        names_edges = not is_pandas(values) or any(isinstance(x, tuple) for x in labels)
        if not names_edges and self.has_callers_order:
            return values.to_numpy()
        edges = [tuple(self.named(list(edge))) for edge in self._list_edges()]
        return pick(values, edges, "edge", may_go_by_position=False)

    def keep_linked_weights(self) -> None:
        """Note that the weights of the edges are what the links and these durations give."""
        self._linked = (
            None if self.links is None else (np.array(self.node_weights), self.edge_weights)
        )

    def _offsets_of_links(self, durations: Any) -> Any:
        """Bit 0 of a link says that it leaves a start, and bit 1 that it enters a finish."""
        leaves_start, enters_finish = self.links & 1, self.links >> 1
        return (
            durations[..., self.sources] * leaves_start
            + durations[..., self.targets] * enters_finish
        )

    def lags_under(self, durations: Any) -> Any:
        """Return those of the links. Some may be shares of a duration."""
        lags = np.zeros(len(self.links)) if self.lags is None else self.lags
        if self.lag_shares is None:
            return lags
        return np.where(self.lag_shares, self.lag_shares * durations[..., self.sources], lags)

    def relink(self, durations: Any, edge_weights: Any) -> Any:
        """Return the weights of the edges under these durations, if they stem from links."""
        if self._linked is None or durations is None or edge_weights is not self._linked[1]:
            return edge_weights
        durations = to_numpy(durations)
        if durations.shape[-1] != self.nodes or np.array_equal(durations, self._linked[0]):
            return edge_weights
        weights = self.lags_under(durations) - self._offsets_of_links(durations.astype(float))
        is_exact = np.abs(weights).max(initial=0) < 2**52 and not (weights % 1).any()
        return weights.astype(np.int64) if durations.dtype.kind == "i" and is_exact else weights

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "_linked" in state:
            return
        # Such a pickle has only the effect of the lags, unless it was read for `risk`.
        if self.links is not None and self.lags is None and self.edge_weights is not None:
            self.lags = self.edge_weights + self._offsets_of_links(self.node_weights.astype(float))
        self.keep_linked_weights()

    @classmethod
    def from_csr(cls, offsets: Any, targets: Any, **settings: Any) -> Self:
        """Make one from compressed sparse rows.

        Args:
            offsets: Node u's edges are those from offsets[u] up to offsets[u + 1].
            targets: Each edge's second node.
            **settings: `node_weights`, `edge_weights` and `names`.

        Returns:
            The graph.

        Raises:
            TypeError: Nodes are not whole numbers.
            ValueError: A size is wrong, or a weight is missing.
        """
        by_node, by_edge = settings.pop("node_weights", None), settings.pop("edge_weights", None)
        graph = cls([], targets, nodes=len(known(offsets)) - 1, **settings)
        graph.offsets = _numbers("offsets", offsets)
        graph.node_weights, graph.edge_weights = graph.by_node(by_node), graph.by_edge(by_edge)
        return graph

    def __repr__(self) -> str:
        return f"Graph({self.nodes} nodes, {len(self.targets)} edges)"

    @functools.cached_property
    def _number_of_name(self) -> dict[Hashable, int]:
        names = () if self.names is None else self.names
        return dict(zip(names, range(len(names)), strict=True))

    @functools.cached_property
    def _number_of_label(self) -> dict[Hashable, int]:
        uses = Counter(self.labels)
        return {label: i for i, label in enumerate(self.labels) if label and uses[label] == 1}

    def find(self, node: Any) -> int | None:
        """Return the number of a node, or None. With names, it goes by name, alias or label."""
        try:
            if self.names is None:
                number = operator.index(node)
                return number if 0 <= number < self.nodes else None
            found = self._number_of_name.get(node)
        except TypeError:
            return None
        return self.aliases.get(node, self._number_of_label.get(node)) if found is None else found

    def number(self, node: Any) -> int:
        """Look up a node.

        Args:
            node: Its name, alias or label if the graph has names, and otherwise its number.

        Returns:
            Its number, which is its place in arrays of results.

        Raises:
            ValueError: There is no such node.
        """
        if (number := self.find(node)) is not None:
            return number
        # Unless it could be a node, these raise the TypeError.
        operator.index(node) if self.names is None else hash(node)
        raise ValueError(f"there is no node {node!r}")

    def is_several(self, nodes: Any) -> bool:
        """Whether it is a collection, and not itself a node's name."""
        is_collection = isinstance(nodes, Iterable) and not isinstance(nodes, str | bytes)
        if hasattr(nodes, "ndim"):
            return bool(nodes.ndim)
        return is_collection and self.find(nodes) is None

    def numbers(self, nodes: Any) -> list[int]:
        """Return those of a node, or of a collection."""
        if not self.is_several(nodes):
            return [self.number(nodes)]
        return [self.number(x) for x in (nodes.tolist() if hasattr(nodes, "tolist") else nodes)]

    def named(self, numbers: list[int]) -> list[Any]:
        """Name some nodes.

        Args:
            numbers: Theirs.

        Returns:
            Their names; or the numbers, if the graph has none.

        Raises:
            IndexError: There is no such node.
        """
        return numbers if self.names is None else [self.names[i] for i in numbers]
