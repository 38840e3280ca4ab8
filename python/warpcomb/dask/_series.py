"""Exact search in a Dask Series of strings, partition by partition."""

from collections.abc import Callable
from functools import partial
from typing import Any, Unpack

import dask
import numpy as np
from numpy.typing import NDArray

from .._texts import Patterns, list_patterns
from ..match import Dictionary, Options


def is_series(given: Any) -> bool:
    return dask.is_dask_collection(given) and hasattr(given, "map_partitions")


def _prepare(patterns: Patterns, series: Any, options: Options) -> tuple[Dictionary, Any]:
    """Return a dictionary to find the answer's type with, and one that each worker builds once."""
    if not is_series(series) or series.ndim != 1:
        raise TypeError("pass a Dask Series of strings")
    listed: list[Any] = list_patterns(patterns)
    return Dictionary(listed, **options), dask.delayed(partial(Dictionary, listed, **options))()


def _map(answer: Callable[..., Any], patterns: Patterns, series: Any, options: Options) -> Any:
    local, shared = _prepare(patterns, series, options)
    return series.map_partitions(answer, shared, meta=answer(series._meta, local))


def _contains(part: Any, dictionary: Dictionary) -> Any:
    # Only partitions with nulls would have this type otherwise.
    return dictionary.contains(part, device="cpu", threads=1).astype("boolean")


def _extract(part: Any, dictionary: Dictionary) -> Any:
    return dictionary.extract(part, device="cpu", threads=1)


def _replace(replacement: Any, part: Any, dictionary: Dictionary) -> Any:
    return dictionary.replace(part, replacement, device="cpu", threads=1)


def _matches(part: Any, dictionary: Dictionary) -> Any:
    found = dictionary.search(part, device="cpu", threads=1)
    return found.start.to_frame("start").assign(end=found.end.array, pattern=found.pattern.array)


def _counts(part: Any, dictionary: Dictionary) -> Any:
    return dictionary.count(part, device="cpu", threads=1)


def contains(patterns: Patterns, series: Any, **options: Unpack[Options]) -> Any:
    """Tell whether each row has a match, as `Dictionary.contains` does.

    Args:
        patterns: A str or bytes, or a list of them.
        series: A Dask Series of strings.
        **options: See `warpcomb.match.Options`.

    Returns:
        A lazy Series of bools.

    Raises:
        TypeError: The text or a pattern is of another type.
        ValueError: A pattern, an offset or an option is not valid.
    """
    return _map(_contains, patterns, series, options)


def extract(patterns: Patterns, series: Any, **options: Unpack[Options]) -> Any:
    """List each row's matches, as `Dictionary.extract` does.

    Args:
        patterns: A str or bytes, or a list of them.
        series: A Dask Series of strings.
        **options: See `warpcomb.match.Options`.

    Returns:
        A lazy Series of lists.

    Raises:
        TypeError: The text or a pattern is of another type.
        ValueError: A pattern, an offset or an option is not valid.
    """
    return _map(_extract, patterns, series, options)


def replace(patterns: Patterns, series: Any, replacement: Any, **options: Unpack[Options]) -> Any:
    """Replace each row's matches, as `Dictionary.replace` does.

    Args:
        patterns: A str or bytes, or a list of them.
        series: A Dask Series of strings.
        replacement: One string, a list with one for each pattern, or a dict by pattern.
        **options: See `warpcomb.match.Options`.

    Returns:
        A lazy Series of strings.

    Raises:
        TypeError: The text or a pattern is of another type.
        ValueError: A pattern, an offset or an option is not valid.
    """
    return _map(partial(_replace, replacement), patterns, series, options)


def match_series(patterns: Patterns, series: Any, **options: Unpack[Options]) -> Any:
    return _map(_matches, patterns, series, options)


def count_series(patterns: Patterns, series: Any, **options: Unpack[Options]) -> NDArray[np.int64]:
    _, shared = _prepare(patterns, series, options)
    parts = [dask.delayed(_counts)(part, shared) for part in series.to_delayed()]
    return np.asarray(dask.delayed(sum)(parts).compute(), np.int64)
