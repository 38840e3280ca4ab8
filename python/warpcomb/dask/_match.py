"""Exact search in many or huge files."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from dask.utils import parse_bytes
from numpy.typing import NDArray

from .._texts import Patterns, encode_patterns, list_patterns
from ..match import Dictionary, Matches, Stream
from ._files import LONGEST_CHARACTER, PARTITION_SIZE, Boundary, File, FileSet, cut
from ._series import count_series, is_series, match_series
from ._tasks import Call, Errors, check_errors, conclude, first_fault, run_in_groups
from ._workers import Placement, place, round_robin, submit

_BLOCK = 8 << 20
_BOUNDARY_REACH = 4096


def _find_boundary(probe: Dictionary | None, file: File, at: int) -> Boundary | None:
    """A leftmost choice begins afresh where no occurrence of any pattern lies across."""
    if probe is None:
        return Boundary(at)
    begin = max(at - probe._reach, 0)
    window = file.window(begin, at + _BOUNDARY_REACH + probe._reach)
    found = probe.search(window, device="cpu", threads=1)
    places = np.arange(at, at + _BOUNDARY_REACH) - begin
    ended = np.searchsorted(np.sort(found.end), places, "right")
    across = np.searchsorted(found.start, places) - ended
    return Boundary(at + int(across.argmin())) if across.min() == 0 else None


def _scan(
    dictionary: Dictionary, file: File, begin: Boundary, end: Boundary, where: Placement
) -> Iterator[Matches]:
    """Yield the matches that start in the piece. The bytes beside it show the ends of words."""
    first = max(begin.offset - LONGEST_CHARACTER, 0)
    yield Stream(dictionary, **where.here()).finish()  # An archive may have no member.
    for member, source in enumerate(file.open(first, end.offset + dictionary._reach)):
        stream = Stream(dictionary, **where.here())
        for block in iter(partial(source.read, _BLOCK), None):
            found = stream.feed(block) if block else stream.finish()
            start = found.start + first
            own = (start >= begin.offset) & ((start < end.offset) | (file.size == 0))
            places = start[own], found.end[own] + first
            yield Matches(found.record[own] + member, *places, found.pattern[own], found.engine)
            if not block:
                break


def _join(parts: Iterable[Matches]) -> Matches:
    *columns, engines = zip(
        *((x.record, x.start, x.end, x.pattern, x.engine) for x in parts), strict=True
    )
    record, start, end, pattern = map(np.concatenate, columns)
    return Matches(record, start, end, pattern, "; ".join(sorted(set(engines) - {""})))


def _list(dictionary: Dictionary, **piece: Any) -> Matches:
    return _join(_scan(dictionary, **piece))


def _count(dictionary: Dictionary, **piece: Any) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """Return the patterns that occur, and how often."""
    counts = np.zeros(len(dictionary._patterns), np.int64)
    for found in _scan(dictionary, **piece):
        np.add.at(counts, found.pattern, 1)
    return np.flatnonzero(counts), counts[counts != 0]


def _run(
    work: Callable[..., Any],
    patterns: list[bytes],
    paths: Any,
    *,
    partition_size: float | str = PARTITION_SIZE,
    encoding: str = "",
    raw: bool = False,
    device: str = "auto",
    threads: int = 1,
    **options: Any,
) -> tuple[FileSet, list[list[Any]]]:
    """Return the files, and the outcomes of each one's pieces."""
    where, found = place(device, threads), FileSet(paths, "bytes", encoding, raw)
    dictionary, probe = submit(Dictionary, patterns=patterns, **options), None
    if options.get("kind", "overlapping") != "overlapping":
        every = {**options, "kind": "overlapping", "whole_words": False}
        probe = submit(Dictionary, patterns=patterns, **every)
    offer = round_robin()
    pieces = cut(
        found.files, partition_size, lambda f, at: offer(_find_boundary, probe, file=f, at=at)
    )
    calls = [
        [
            Call(
                work,
                dictionary,
                {"file": file, "begin": a, "end": b, "where": where},
                file.weight(a.offset, b.offset),
            )
            for a, b in own
        ]
        for file, own in zip(found.files, pieces, strict=True)
    ]
    return found, run_in_groups(calls, parse_bytes(partition_size))


def match(patterns: Patterns, paths: Any, *, errors: Errors = "raise", **settings: Any) -> Any:
    """Return the matches in files, which are decoded as by the command; or in a Dask Series.

    Each member of an archive is a record.

    Args:
        patterns: A str or bytes, or a list of them.
        paths: A file, a list of them, a folder, a glob, or a Dask Series.
        errors: A file that cannot be read has None for its result. Its error is raised once the
            others are done, with the attributes `results` and `faults`; "warn" only warns.
        **settings: The options of `warpcomb.match.Dictionary`; and for files `encoding`, `raw`,
            `device`, `threads`, and `partition_size`, which is about how many bytes a task reads.

    Returns:
        The `Matches` of a path, a list of them for a list, and for a folder or a glob a dict by
            name. A Series gives a lazy data frame of `start`, `end` and `pattern`, with its rows'
            index.

    Raises:
        OSError: A file cannot be read.
        ValueError: A file is malformed, or a pattern or an option is not valid.
    """
    check_errors(errors)
    if is_series(paths):
        return match_series(patterns, paths, **settings)
    found, outcomes = _run(_list, encode_patterns(list_patterns(patterns)), paths, **settings)
    return conclude(*found.shape([first_fault(own) or _join(own) for own in outcomes]), errors)


def match_counts(
    patterns: Patterns, paths: Any, *, errors: Errors = "raise", **settings: Any
) -> NDArray[np.int64]:
    """Count the matches in files, or in a Dask Series.

    Args:
        patterns: A str or bytes, or a list of them.
        paths: A file, a list of them, a folder, a glob, or a Dask Series.
        errors: A file that cannot be read has None for its result. Its error is raised once the
            others are done, with the attributes `results` and `faults`; "warn" only warns.
        **settings: The options of `warpcomb.match.Dictionary`; and for files `encoding`, `raw`,
            `device`, `threads`, and `partition_size`, which is about how many bytes a task reads.

    Returns:
        A count for each pattern.

    Raises:
        OSError: A file cannot be read.
        ValueError: A file is malformed, or a pattern or an option is not valid.
    """
    check_errors(errors)
    if is_series(paths):
        return count_series(patterns, paths, **settings)
    encoded = encode_patterns(list_patterns(patterns))
    found, outcomes = _run(_count, encoded, paths, **settings)
    counts = np.zeros(len(encoded), np.int64)
    for own in outcomes:
        for numbers, more in [] if first_fault(own) else own:
            counts[numbers] += more
    conclude(counts, found.shape(list(map(first_fault, outcomes)))[1], errors)
    return counts
