"""Trimming and sorting of sequencing reads."""

import os
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._context import shared_context
from ._frames import strings_in
from ._resident import ResidentText
from ._sequences import Path, Sequences, is_path, named_items, named_oligos
from ._text_view import TextIn

Adapters = str | Iterable[str]


class ReadCounts(NamedTuple):
    """A row of the summary. A pair is one read, and reads = written + too_short + discarded."""

    name: str
    reads: int
    written: int
    too_short: int
    discarded: int
    with_adapter: int
    with_adapter2: int
    bases: int
    bases_written: int


class Assignments(NamedTuple):
    """For each read, its best barcode; or -1 if none fits, or two fit equally."""

    barcode: NDArray[np.int32]
    distance: NDArray[np.int32]
    margin: NDArray[np.int32]
    """The edits by which it leads the next that fits; else one more than it had to spare."""
    start: NDArray[np.int32]
    """`read[start:end]` is what is left without it."""
    end: NDArray[np.int32]


def _encode_each(given: Path | Iterable[Path]) -> list[bytes]:
    """Take one path or adapter, or several."""
    return list(map(os.fsencode, [given] if isinstance(given, str | os.PathLike) else given))


def reads(
    inputs: Path | Iterable[Path],
    outputs: Path | Iterable[Path],
    *,
    adapter: Adapters = (),
    front: Adapters = (),
    adapter2: Adapters = (),
    front2: Adapters = (),
    barcodes: Sequences | None = None,
    within: int | None = None,
    error_rate: float = 0.1,
    min_overlap: int = 3,
    min_length: int = 0,
    keep: Literal["all", "matched", "unmatched"] = "all",
    method: Literal["auto", "reference"] = "auto",
    threads: int = 0,
) -> list[ReadCounts]:
    """Trim and sort the reads of one file, or of two files of mates, as `warpcomb reads` does.

    Args:
        inputs: One file of FASTQ or FASTA, or two of mates.
        outputs: One for each input. `{name}` in them gives a file for each barcode.
        adapter: One or more 3' adapters, written as for cutadapt's -a.
        front: Likewise 5' adapters, as for -g.
        adapter2: As `adapter`, for the second mate.
        front2: As `front`, for the second mate.
        barcodes: A path, a list of sequences, or a dict of them by name.
        within: For long reads: seek barcodes in so many bases at either end, on both strands.
            Otherwise they are at the start.
        error_rate: The edits allowed for each aligned base; from 1 on, their number in a whole
            adapter or barcode.
        min_overlap: The fewest bases of an adapter that count, where it hangs over a read's end.
        min_length: A read that is left shorter is dropped, with its mate.
        keep: "matched" or "unmatched" keeps only the reads in which all, or nothing, was found.
        method: "auto", or "reference" for the plain version.
        threads: Of the CPU; 0 takes them all.

    Returns:
        The summary: a row for each barcode and "unknown", or else one for all.

    Raises:
        OSError: A file cannot be read or written.
        ValueError: A file is malformed, mates are out of step, or an option is not valid. No output
            is then replaced.
    """
    sources, targets = _encode_each(inputs), _encode_each(outputs)
    if len(sources) != len(targets):
        raise ValueError("each file of reads needs one output")
    adapters = [
        (kind // 2, kind % 2 == 1, notation)
        for kind, given in enumerate((adapter, front, adapter2, front2))
        for notation in _encode_each(given)
    ]
    named = [] if barcodes is None else named_oligos(barcodes)
    if barcodes is not None and not named:
        raise ValueError("there are no barcodes")
    items = [] if barcodes is None else named_items(barcodes)
    sheets = [value for name, value in items if name is None and is_path(value)]
    rows = _core.process_reads(
        shared_context("cpu", threads),
        list(zip(sources, targets, strict=True)),
        adapters,
        [(os.fsencode(name), letters.encode()) for name, letters in named],
        _encode_each(sheets),
        within=within,
        error_rate=error_rate,
        min_overlap=min_overlap,
        min_length=min_length,
        keep=keep,
        method=method,
    )
    return [ReadCounts(*row) for row in rows]


def assign(
    barcodes: Sequences,
    reads: Any,
    offsets: Any = None,
    *,
    error_rate: float = 0.1,
    within: int | None = None,
    device: str = "auto",
    threads: int = 0,
) -> Assignments:
    """Find the best barcode of each read, by the rules of `reads`.

    Args:
        barcodes: A path, a list of sequences, or a dict of them by name.
        reads: A list or a column of strings, a uint8 array of any library, or a `ResidentText`.
        offsets: They cut an array into reads.
        error_rate: The edits allowed for each aligned base; from 1 on, their number in a whole
            adapter or barcode.
        within: For long reads: seek barcodes in so many bases at either end, on both strands.
            Otherwise they are at the start.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.

    Returns:
        NumPy arrays, with an entry for each read.

    Raises:
        TypeError: The reads are of another type.
        ValueError: A barcode or an option is not valid.
    """
    context = shared_context(device, threads)
    sequences = [barcode for _, barcode in named_oligos(barcodes)]
    sorter = _core.Demultiplexer(sequences, error_rate=error_rate, within=within)
    if column := strings_in(reads, offsets):
        table = np.empty((len(reads), len(Assignments._fields)), np.int32)
        _core.assign_column(context, sorter, column.core, table)
    else:
        if offsets is None and not isinstance(reads, list | tuple | ResidentText):
            raise TypeError("the reads must be a list, a column of strings, or a text with offsets")
        text = TextIn(reads, offsets, context)
        table = np.empty((text.records, len(Assignments._fields)), np.int32)
        _core.assign_text(context, sorter, text.view, table)
    return Assignments(*table.T)
