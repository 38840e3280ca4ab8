"""Approximate search in many or huge files."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple, Unpack

import numpy as np
from dask.utils import parse_bytes

from .. import _core
from .._context import shared_context
from .._hits import NUMERIC_COLUMNS, Hits, join_hits, make_hits
from .._texts import Patterns, encode_patterns, list_patterns
from ..approx import InputFormat, Options, Searcher, _core_options, search_file
from ._files import PARTITION_SIZE, Boundary, File, FileSet, Path, cut
from ._tasks import Call, Errors, check_errors, conclude, first_fault, run_in_groups
from ._workers import Placement, gather, place, round_robin, submit


class _Piece(NamedTuple):
    """Its records count from 0, and the positions in the first from its boundary's letters."""

    hits: Hits
    lead: int
    records: int
    last_letters: int
    last_name: str


def _keep(hits: Hits, wanted: Any) -> Hits:
    rows = np.flatnonzero(wanted).tolist()
    cigars, names = ([column[i] for i in rows] for column in (hits.cigar, hits.record_name))
    numbers = {name: getattr(hits, name)[wanted] for name in NUMERIC_COLUMNS}
    texts = [hits.text[i] for i in rows] if hits.text else []
    return replace(hits, **numbers, cigar=cigars, record_name=names, text=texts)


def _find_boundary(probe: Searcher | None, file: File, at: int, reach: int) -> Boundary | None:
    """Which ends of a local minimum are hits depends on all of it, so none is cut."""
    found = next(file.open(0, file.size)).find_boundary(at, reach + 1)
    boundary = None if found is None else Boundary(*found)
    if boundary is None or probe is None or not boundary.before:
        return boundary
    hits = probe.search(boundary.before, device="cpu", threads=1)
    return None if len(boundary.before) in hits.end else boundary


def _search_whole(_shared: None, file: File, where: Placement, **settings: Any) -> Hits:
    reading = {key: getattr(file, key) for key in ("input_format", "encoding", "raw")}
    path = os.fsdecode(file.path)
    hits = search_file(path=path, **reading, **where.here(), **settings)
    names = [file.name + x[len(path) :] if x.startswith(path) else x for x in hits.record_name]
    return replace(hits, record_name=names)


def _search(
    searcher: Searcher, file: File, begin: Boundary, end: Boundary, where: Placement
) -> _Piece:
    context = shared_context(**where.here())
    stream = _core.ApproxStream(context, searcher._for_bytes)
    if begin.before:
        stream.begin_record(np.empty(0, np.uint8))
        stream.append(np.frombuffer(begin.before, np.uint8))
    for source in file.open(begin.offset, end.offset):
        source.read_records(stream, searcher._alphabet, bool(begin.before))
    if file.layout == "fasta" and end.after:
        _core.check_fasta_partition(file.path, begin.offset, end.offset)
    records, letters, name = stream.progress()
    if end.after:
        stream.append(np.frombuffer(end.after, np.uint8))
    stream.finish()
    hits = make_hits(stream.take(), context.engine(), keep_text=searcher._keeps_text, as_str=True)
    is_early = (hits.record == 0) & (hits.end <= len(begin.before)) & bool(begin.before)
    is_late = (hits.record == records - 1) & (hits.end > letters)
    own = _keep(hits, ~is_early & ~is_late)
    return _Piece(own, len(begin.before), records, letters, name.decode(errors="surrogateescape"))


def _join(file: File, pieces: list[_Piece]) -> Hits:
    records, letters, name = 0, 0, ""
    parts = []
    for hits, lead, own_records, last_letters, last_name in pieces:
        goes_on = (hits.record == 0) & (lead != 0)
        records -= lead != 0
        shift = goes_on * (letters - lead)
        names = [name if x else own for x, own in zip(goes_on, hits.record_name, strict=True)]
        if file.layout == "bytes":
            names = [file.name] * len(names)
        moved = {
            "record": hits.record + records,
            "start": hits.start + shift,
            "end": hits.end + shift,
        }
        parts.append(replace(hits, **moved, record_name=names))
        records += own_records
        is_middle = lead != 0 and own_records == 1
        letters, name = (
            (letters - lead + last_letters, name) if is_middle else (last_letters, last_name)
        )
    return join_hits(parts)


def _keep_best(found: list[Hits], options: _core.ApproxOptions) -> list[Hits]:
    """Each piece has reported its own best. Each file's records get numbers of their own."""
    columns = [np.stack([getattr(hits, name) for name in NUMERIC_COLUMNS]) for hits in found]
    for number, own in enumerate(columns):
        own[1] = own[1] * len(found) + number
    rows = np.hstack([np.empty((len(NUMERIC_COLUMNS), 0), np.int64), *columns])
    is_kept = np.zeros(rows.shape[1], bool)
    is_kept[np.frombuffer(_core.approx_find_best(rows, options), np.int64)] = True
    return list(map(_keep, found, np.split(is_kept, np.cumsum([len(hits) for hits in found]))))


def approx(
    patterns: Patterns,
    paths: Path | Iterable[Path],
    k: int | None = None,
    *,
    input_format: InputFormat = "auto",
    encoding: str = "",
    raw: bool = False,
    partition_size: float | str = PARTITION_SIZE,
    device: str = "auto",
    threads: int = 1,
    errors: Errors = "raise",
    **options: Unpack[Options],
) -> Any:
    """Return what `warpcomb.approx.search_file` does, for a file or for each in a list.

    "best-overall" compares all the files.

    Args:
        patterns: A str or bytes, or a list of them.
        paths: A file, a list of them, a folder or a glob.
        k: The most edits allowed. Without it, each pattern's best hits are found, at any distance.
        input_format: "fasta", "fastq", "genbank", "embl" or "bytes"; by default the content
            decides.
        encoding: Of a text without a byte-order mark, as iconv names it; by default UTF-8.
        raw: Whether to search the bytes as they are, with nothing decoded or unpacked.
        partition_size: About how many bytes a task reads.
        device: "auto", "cpu" or "cuda", on each worker.
        threads: For each task.
        errors: A file that cannot be read has None for its result. Its error is raised once the
            others are done, with the attributes `results` and `faults`; "warn" only warns.
        **options: See `warpcomb.approx.Options`, but for `whole`.

    Returns:
        The `Hits` of a path, a list of them for a list, and for a folder or a glob a dict by name.

    Raises:
        OSError: A file cannot be read.
        ValueError: A file is malformed, or a pattern or an option is not valid.
    """
    if options.get("whole") or options.get("top") is not None:
        raise ValueError("whole records are compared by warpcomb.approx.search_file, not by Dask")
    encoded = encode_patterns(list_patterns(patterns))
    check_errors(errors)
    where, file_set = place(device, threads), FileSet(paths, input_format, encoding, raw)
    files = file_set.files
    settled = _core_options(k, options, None)
    longest = max(map(len, encoded), default=0)
    reach = longest + (longest if k is None else min(k, longest))

    searchers, probes = {}, {}
    for kind, defaults in {str(file.defaults): file.defaults for file in files}.items():
        settings: dict[str, Any] = {"patterns": encoded, "k": k, **defaults, **options}
        searchers[kind] = submit(Searcher, **settings)
        every_end = {**settings, "report": "all", "method": "auto"}
        probes[kind] = submit(Searcher, **every_end) if settled.reports_minima() else None
    gather([submit(bool, searcher) for searcher in searchers.values()])  # Bad patterns stop here.

    offer = round_robin()

    def seek(file: File, at: int) -> Any:
        return offer(_find_boundary, probes[str(file.defaults)], file=file, at=at, reach=reach)

    def call(file: File, begin: Boundary, end: Boundary) -> Call:
        weight, common = file.weight(begin.offset, end.offset), {"file": file, "where": where}
        if not file.size:
            return Call(
                _search_whole, None, {**common, "patterns": encoded, "k": k, **options}, weight
            )
        return Call(
            _search, searchers[str(file.defaults)], {**common, "begin": begin, "end": end}, weight
        )

    def finish(file: File, outcomes: list[Any]) -> Any:
        if first_fault(outcomes) and len(outcomes) > 1:
            # A boundary was false; or the file has a fault, whose line only a whole reading knows.
            (outcomes,) = run_in_groups([[call(file, Boundary(0), Boundary(file.size))]], 1)
        return first_fault(outcomes) or (
            _join(file, outcomes) if file.size else join_hits(outcomes)
        )

    pieces = zip(files, cut(files, partition_size, seek), strict=True)
    calls = [[call(file, *piece) for piece in own] for file, own in pieces]
    found = list(map(finish, files, run_in_groups(calls, parse_bytes(partition_size))))
    if settled.reports_best():
        best = iter(_keep_best([one for one in found if isinstance(one, Hits)], settled))
        found = [next(best) if isinstance(one, Hits) else one for one in found]
    return conclude(*file_set.shape(found), errors)
