"""Graphs from files."""

import os
import warnings
from collections.abc import Sequence
from typing import Any, TypedDict, Unpack

import numpy as np

from .. import _core
from ._graph import Graph


class Settings(TypedDict, total=False):
    """The command's options of the same names."""

    format: str
    node_weight: str
    edge_weight: str
    id: str
    weights: str | os.PathLike[str]
    default_weight: float
    reverse: bool
    relations: str | Sequence[str]
    target: str | Sequence[str]
    as_drawn: bool
    predecessors: str
    links_by: str
    outline: str
    probability: str
    unit: str
    hours_per_day: float
    days_per_week: float
    days_per_month: float
    header: bool | None
    sep: str
    skip: int
    drop_lines: Sequence[int]
    na: str | Sequence[str]
    comment: str
    thousands: str
    quotes: bool
    keep_rows: bool
    drop_summaries: bool
    encoding: str


def _as_options(settings: dict[str, Any]) -> list[tuple[str, str]]:
    options = []
    for name, value in settings.items():
        if name not in Settings.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if value is None or (value is False and name not in ("header", "quotes")):
            continue
        for each in value if isinstance(value, list | tuple | range) else [value]:
            text = ("no", "yes")[each] if isinstance(each, bool) else str(each)
            options.append((name.replace("_", "-"), text))
    return options


def read(
    path: str | os.PathLike[str],
    *,
    estimates: bool | Sequence[str] = False,
    **settings: Unpack[Settings],
) -> Graph:
    """Read a file, or a build's folder, as the command does.

    Its notes on what was left out are warnings here.

    Args:
        path: The file or folder.
        estimates: Whether to read what `risk` needs; or the names of those three columns.
        **settings: The command's options, with underscores for dashes.

    Returns:
        The graph, with its names and weights.

    Raises:
        OSError: The file cannot be read.
        ValueError: It is malformed, or could be read in two ways.
    """
    options = _as_options(dict(settings))
    if isinstance(estimates, list | tuple):
        options.append(("estimates", ";".join(estimates)))
    parts = _core.dag_read(os.fspath(path), options, bool(estimates))
    for note in parts["notes"]:
        warnings.warn(f"{os.fspath(path)}: {note}", stacklevel=2)

    def array(content: bytes, dtype: str) -> Any:
        return np.frombuffer(content, dtype) if content else None

    node_weights, edge_weights = (array(x, parts["type"]) for x in parts["weights"])
    graph = Graph(
        np.frombuffer(parts["sources"], np.int32),
        np.frombuffer(parts["targets"], np.int32),
        node_weights=node_weights,
        edge_weights=edge_weights if parts["has_weights"] else None,
        names=parts["names"],
    )
    graph.unit, graph.aliases, graph.summaries = parts["unit"], parts["aliases"], parts["summaries"]
    graph.estimates = tuple(np.frombuffer(x) for x in parts["estimates"] if x)
    graph.lags, graph.links = array(parts["lags"], "float64"), array(parts["links"], "uint8")
    graph.lag_shares = array(parts["lag_shares"], "float64")
    graph.labels, graph.is_build = parts["labels"], parts["is_build"]
    graph.distributions = parts["distributions"]
    graph.probabilities = array(parts["probabilities"], "float64")
    if "edge_weight" not in settings and "weights" not in settings:
        graph.inheritance = array(parts["inheritance"], "float64")
    ends = graph.named(np.frombuffer(parts["confounded"], np.int32).tolist())
    graph.confounded = list(zip(ends[::2], ends[1::2], strict=True))
    graph.keep_linked_weights()
    return graph
