"""Finds files, and cuts them into byte ranges at boundaries that no search can tell."""

import glob
import itertools
import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from dask.utils import parse_bytes

from .. import _core
from ..approx import Options
from ._tasks import Fault, attempt
from ._workers import gather, submit

Path = str | os.PathLike[str]
PARTITION_SIZE = 256 << 20
LONGEST_CHARACTER = 4
_OPENING_BYTES = 64 << 10  # Opening a file costs about as much as searching so many.
_FILES_PER_TASK = 500


class File(NamedTuple):
    name: str
    path: bytes
    input_format: str
    encoding: str
    raw: bool
    layout: str
    defaults: Options
    size: int
    """0 if it can only be read from its start."""
    stored_size: int

    def weight(self, begin: int, end: int) -> int:
        """Return about how many bytes a search of that range costs. Text packs to a fifth."""
        return _OPENING_BYTES + (end - begin if self.size else 5 * self.stored_size)

    def window(self, begin: int, end: int) -> bytes:
        with open(self.path, "rb") as stream:
            stream.seek(begin)
            return stream.read(end - begin)

    def open(self, begin: int, end: int) -> Iterator[_core.TextFile]:
        """Yield those bytes; or if it has no size, each of its members, whole."""
        file = _core.TextFile(self.path, _core.TextOptions(self.layout, self.encoding, self.raw))
        while file.next():
            if self.size:
                file.keep_range(begin, end)
            yield file


class Boundary(NamedTuple):
    """Within a record, it carries the letters on either side."""

    offset: int
    before: bytes = b""
    after: bytes = b""


def _describe(name: str, path: bytes, input_format: str, encoding: str, raw: bool) -> File:
    if os.path.exists(path) and not os.path.isfile(path):
        raise ValueError(f"{name}: workers can read only regular files")
    file = _core.TextFile(path, _core.TextOptions(input_format, encoding, raw))
    whole = File(
        name, path, input_format, encoding, raw, input_format, {}, 0, os.path.getsize(path)
    )
    if file.is_archive() or not file.next() or not file.is_plain_file():
        return whole
    if file.layout() in ("genbank", "embl"):
        return whole
    alphabet, both = file.approx_defaults()
    defaults: Any = {"alphabet": alphabet, "strand": "both" if both else "forward"}
    return whole._replace(layout=file.layout(), defaults=defaults, size=whole.stored_size)


def _under(name: str, path: str) -> Iterator[tuple[str, str]]:
    """Yield the regular files in a folder, by name. As in the command, no link is followed."""
    try:
        entries = sorted(os.scandir(path), key=lambda entry: entry.name)
    except OSError:
        yield name, path  # It is reported as a file that cannot be read.
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _under(os.path.join(name, entry.name), entry.path)
        elif entry.is_file(follow_symlinks=False):
            yield os.path.join(name, entry.name), entry.path


def _expand(names: list[str], folder: str) -> tuple[list[tuple[str, str]], bool]:
    """Return each file's name and absolute path, and whether any name was a folder or a glob."""
    found: list[tuple[str, str]] = []
    has_expanded = False
    for given in names:
        exists = os.path.lexists(os.path.join(folder, given))
        matched = [] if exists else sorted(glob.glob(given, root_dir=folder, recursive=True))
        for name in matched or [given]:
            path = os.path.abspath(os.path.join(folder, name))
            has_expanded |= bool(matched) or os.path.isdir(path)
            found += _under(name, path) if os.path.isdir(path) else [(name, path)]
    return list(dict.fromkeys(found)) if has_expanded else found, has_expanded


def _describe_all(places: list[tuple[str, str]], **reading: Any) -> list[File | Fault]:
    return [attempt(_describe, name, os.fsencode(path), **reading) for name, path in places]


class FileSet:
    """The files that some paths, folders and globs name. Only the workers need to see them."""

    def __init__(self, paths: Any, input_format: str, encoding: str, raw: bool) -> None:
        self._is_one = isinstance(paths, str | bytes | os.PathLike)
        names = list(map(os.fsdecode, [paths] if self._is_one else paths))
        places, self._by_name = submit(_expand, names=names, folder=os.getcwd()).result()
        reading = {"input_format": input_format, "encoding": encoding, "raw": raw}
        starts = range(0, len(places), _FILES_PER_TASK)
        tasks = [
            submit(_describe_all, places=places[at : at + _FILES_PER_TASK], **reading)
            for at in starts
        ]
        self._names = [name for name, _ in places]
        self._described = [one for part in gather(tasks) for one in part]
        self.files = [one for one in self._described if isinstance(one, File)]

    def shape(self, outcomes: list[Any]) -> tuple[Any, dict[str, Fault]]:
        """Return the caller's result and the faults, given an outcome for each of `files`."""
        given = iter(outcomes)
        every = [next(given) if isinstance(one, File) else one for one in self._described]
        faults = {
            name: one
            for name, one in zip(self._names, every, strict=True)
            if isinstance(one, Fault)
        }
        results = [None if isinstance(one, Fault) else one for one in every]
        if self._by_name:
            return dict(zip(self._names, results, strict=True)), faults
        return results[0] if self._is_one else results, faults


def cut(
    files: list[File], partition_size: float | str, find_boundary: Callable[[File, int], Any]
) -> list[list[tuple[Boundary, Boundary]]]:
    """Return the pieces of each file.

    `find_boundary` starts a task that gives one near an offset. If it gives None, the pieces on
    either side stay one.
    """
    step = parse_bytes(partition_size)
    if step < 1:
        raise ValueError(f"partition_size must be at least 1, not {partition_size}")
    sought = [[find_boundary(file, at) for at in range(step, file.size, step)] for file in files]
    pieces = []
    for file, futures in zip(files, sought, strict=True):
        boundaries = {s.offset: s for s in gather(futures) if s and 0 < s.offset < file.size}
        ordered = [Boundary(0), *sorted(boundaries.values()), Boundary(file.size)]
        pieces.append(list(itertools.pairwise(ordered)))
    return pieces
