"""Plans, and the way from a caller's arguments to the extension."""

import functools
import re
import warnings
from collections.abc import Callable, Mapping
from typing import Any, TypedDict, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._arrays import (
    as_type,
    contiguous,
    export,
    in_kind_of,
    new_array,
    on_gpu_like,
    selected,
    to_numpy,
    type_name,
)
from .._context import shared_context
from ._by_name import labels_of
from ._graph import Graph, highest
from ._sources import as_graph, to_graph

Result = TypeVar("Result")


class CycleError(ValueError):
    """Each node of `cycle` has an edge to the next, and the last to the first."""

    def __init__(self, cycle: list[Any]) -> None:
        super().__init__(cycle)
        self.cycle = cycle

    def __str__(self) -> str:
        shown = [*self.cycle[:1000], *["..."] * (len(self.cycle) > 1000), self.cycle[0]]
        return "the graph has a cycle: " + " -> ".join(map(str, shown))


class Where(TypedDict, total=False):
    device: str
    threads: int
    method: str


class Weighted(Where, total=False):
    node_weights: Any
    edge_weights: Any
    in_plan_order: bool


def as_weights(name: str, values: Any) -> Any:
    array = contiguous(values)
    kind = type_name(array)
    is_whole = "int" in kind or kind == "bool"
    # NumPy makes floats or objects of a list with integers past 63 bits.
    is_whole_list = isinstance(values, list | tuple) and all(type(x) is int for x in values)
    if (kind == "uint64" and len(array) and highest(array) >= 2**63) or (
        is_whole_list and len(array) and not is_whole
    ):
        raise ValueError(f"overflow: one of {name} is beyond 64-bit integers")
    if not is_whole and not kind.startswith("float"):
        raise TypeError(f"{name} must be real numbers, not {kind}")
    return as_type(array, "int64" if is_whole else "float64")


class Question:
    """One call's graph, weights and context."""

    # These hold for a graph that the extension can read as it is.
    plan: "Plan | None" = None
    in_plan_order = False
    dtype = "int64"
    plain: _core.DagQuestion | None = None

    def __init__(self, given: Any, is_weighted: bool, settings: Weighted | Where) -> None:
        if isinstance(given, Plan):
            plan = self.plan = given
            given, device, threads = plan.graph, plan.device, plan.threads
        else:
            device, threads = "auto", 0
        if settings:
            device, threads = settings.get("device", device), settings.get("threads", threads)
        self.context = shared_context(device, threads)
        is_usual = not settings or settings.keys() <= {"device", "threads"}
        if not (is_usual and isinstance(given, Graph) and self._read_plainly(given, is_weighted)):
            self._convert(given, is_weighted, settings)

    def _read_plainly(self, graph: Graph, is_weighted: bool) -> bool:
        """Spare a small graph the conversions, which take ten times as long as its answer."""
        by_node = by_edge = None
        if is_weighted:
            by_node, by_edge = graph.node_weights, graph.edge_weights
            if graph.links is not None or (by_node is None and by_edge is None):
                return False
        plan = self.plan.core if self.plan else None
        self.plain = _core.dag_plain(
            graph.nodes, graph.sources, graph.targets, graph.offsets, plan, by_node, by_edge
        )
        if self.plain is None:
            return False
        self.graph, self.like, self.skips_gaps = graph, graph.targets, graph.has_gaps
        if is_weighted and self.plain.has_floats():
            self.dtype = "float64"
        return True

    def _convert(self, given: Any, is_weighted: bool, settings: Mapping[str, Any]) -> None:
        if unknown := settings.keys() - (Weighted if is_weighted else Where).__optional_keys__:
            raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
        own = (settings.get("node_weights"), settings.get("edge_weights"))
        self.graph, *weights = as_graph(given, *own)
        self.skips_gaps = self.graph.has_gaps and weights[0] is self.graph.node_weights
        self.in_plan_order = bool(settings.get("in_plan_order"))
        self.method = str(settings.get("method", "auto"))
        self.weights: list[Any] = [None, None]
        if is_weighted:
            self._take_weights(weights, own)
        arrays = [x for x in (*self.weights, self.graph.targets) if x is not None]
        self.like = next(filter(on_gpu_like, arrays), self.graph.targets)
        self.dtype = "float64" if any("float" in type_name(x) for x in arrays) else "int64"

    def _take_weights(self, weights: list[Any], own: tuple[Any, Any]) -> None:
        plan = self.plan if self.in_plan_order else None
        # The graph's own weights, and those that go by name, are in the caller's order.
        is_ordered = [plan is not None and x is not None and labels_of(x) is None for x in own]
        durations = None if weights[0] is None else as_weights("node_weights", weights[0])
        by_number = durations
        if plan and is_ordered[0] and self.graph.links is not None:
            by_number = to_numpy(durations)[..., np.argsort(plan.node_order)]
        lags = self.graph.relink(by_number, weights[1])
        self.weights = [durations, None if lags is None else as_weights("edge_weights", lags)]
        for i, values in enumerate(self.weights):
            if plan and values is not None and not is_ordered[i]:
                order = plan.edge_order if i else plan.node_order
                with selected(values):
                    self.weights[i] = values[..., in_kind_of(values, order)]

    def weigh_edges_if_bare(self) -> None:
        if all(values is None for values in self.weights):
            self.graph.refuse_unused_columns()
            if self.graph.has_unused_durations:
                advice = "each edge weighs 1; node_weights='duration' takes those"
                warnings.warn(advice, stacklevel=4)
            with selected(self.like):
                self.weights[1] = (
                    new_array(self.like, (len(self.graph.targets),), "int64", True) + 1
                )

    def new(self, shape: tuple[int, ...], dtype: str) -> Any:
        return (
            np.empty(shape, dtype)
            if type(self.like) is np.ndarray
            else new_array(self.like, shape, dtype)
        )

    def export(self, values: Any, dtype: str) -> Any:
        if values is None or 0 in values.shape:
            return np.empty(0, dtype)
        if type(values) is np.ndarray and values.dtype == dtype:
            return values
        return export(as_type(values, dtype), self.context)

    def ask(
        self,
        call: Callable[..., Result],
        *arguments: Any,
        source: Any = None,
        target: Any = None,
        shortest: bool = False,
    ) -> Result:
        graph = self.graph
        question = self.plain
        if question is None:
            edges = (graph.sources, graph.targets, graph.offsets)
            arrays = [self.export(None if self.plan else x, type_name(x)) for x in edges]
            arrays += [self.export(x, self.dtype) for x in self.weights]
            plan = self.plan.core if self.plan else None
            question = _core.DagQuestion(graph.nodes, arrays, plan, self.in_plan_order, self.method)
        if shortest or source is not None or target is not None:
            first, last = (None if x is None else graph.number(x) for x in (source, target))
            question.set_route(first, last, shortest, self.skips_gaps)
        elif self.skips_gaps:
            question.set_route(None, None, False, True)
        try:
            return call(self.context, question, *arguments)
        except _core.DagCycle as cycle:
            raise CycleError(graph.named(cycle.args[0])) from None
        except ValueError as error:
            if (names := graph.names) is not None:
                text = re.sub(
                    r"of node (\d+)", lambda x: f"of node {names[int(x[1])]!r}", str(error)
                )
                error.args = (text,)
            raise


class Plan:
    """A copy of a graph, sorted by level, for many calls. It stays on the device that built it.

    With `in_plan_order=True`, the functions take weights as `weights[plan.node_order]` and
    `weights[plan.edge_order]`, which is several times as fast. Threads may share a plan.

    Args:
        graph: A `Graph`, or anything that `to_graph` takes.
        node_weights: An array; a dict or pandas, matched by name; or the name of an attribute. They
            replace the graph's own.
        edge_weights: Likewise, matched by (u, v); or the name of a column.
        device: "auto", "cpu", "cuda[:N]", or "vulkan[:N]" for rays.
        threads: Of the CPU; 0 takes them all.

    Raises:
        CycleError: The graph has a cycle.
    """

    def __init__(
        self,
        graph: Any,
        *,
        node_weights: Any = None,
        edge_weights: Any = None,
        device: str = "auto",
        threads: int = 0,
    ) -> None:
        self.graph = to_graph(graph, node_weights=node_weights, edge_weights=edge_weights)
        self.device, self.threads = device, threads
        self._build()

    def _build(self) -> None:
        question = Question(self.graph, False, Where(device=self.device, threads=self.threads))
        self.core: _core.DagPlan = question.ask(_core.DagPlan)

    def __getstate__(self) -> tuple[Graph, str, int]:
        return self.graph, self.device, self.threads

    def __setstate__(self, state: tuple[Graph, str, int]) -> None:
        self.graph, self.device, self.threads = state
        self._build()

    @property
    def levels(self) -> int:
        return self.core.levels()

    @functools.cached_property
    def node_order(self) -> NDArray[np.int64]:
        """The nodes' numbers, in a topological order."""
        return np.frombuffer(self.core.order(False), np.int32).astype(np.int64)

    @functools.cached_property
    def edge_order(self) -> NDArray[np.int64]:
        """The edges' numbers, in the order of their targets in `node_order`."""
        return np.frombuffer(self.core.order(True), np.int32).astype(np.int64)
