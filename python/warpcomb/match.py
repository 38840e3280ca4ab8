"""Exact search for many patterns at once."""

import os
import struct
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import host_bytes, in_kind_of, on_gpu_like, selected
from ._columns import Columns
from ._context import new_context, shared_context
from ._device_columns import DeviceColumn, arrive
from ._frames import Column, as_column, strings_in
from ._text_view import TextIn
from ._texts import (
    Patterns,
    continuations_in,
    encode_patterns,
    encode_utf8,
    is_both,
    list_patterns,
)

__all__ = [
    "Dictionary",
    "FileMatch",
    "FileMatches",
    "Match",
    "Matches",
    "Options",
    "Stream",
    "search_file",
]


class Options(TypedDict, total=False):
    """The keyword options of a search. They mean what the command's do."""

    kind: Literal["overlapping", "leftmost-first", "leftmost-longest"]
    ignore_case: bool
    whole_words: bool
    ascii: bool
    method: Literal["auto", "automaton", "reference"]


def _core_options(options: Options, **of_files: Any) -> _core.MatchOptions:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"unknown option {min(unknown)!r}")
    return _core.MatchOptions(**options, **of_files)


class Match(NamedTuple):
    """`start` and `end` are half-open, within the record; `pattern` is its place in the list."""

    record: int
    start: int
    end: int
    pattern: int


@dataclass(frozen=True, eq=False, repr=False)
class Matches(Columns[Match]):
    """Matches as columns, ordered by record, start, end and pattern. Iterating gives `Match`es.

    The columns are int64 arrays of the text's kind.
    """

    record: Any
    start: Any
    end: Any
    pattern: Any
    engine: str
    """The method and the device that did the work."""

    _row_type = Match


class FileMatch(NamedTuple):
    """A `Match` in a file. On the strand "-", the pattern's reverse complement matched."""

    record: int
    start: int
    end: int
    pattern: int
    strand: str


@dataclass(frozen=True, eq=False, repr=False)
class FileMatches(Columns[FileMatch]):
    """As `Matches`, with each one's strand and its record's name."""

    record: NDArray[np.int64]
    start: NDArray[np.int64]
    end: NDArray[np.int64]
    pattern: NDArray[np.int64]
    reverse: NDArray[np.bool_]
    record_name: list[str]
    engine: str

    _row_type = FileMatch


def _columns(words: Any, engine: str) -> Matches:
    with selected(words):
        start, packed = words[:, 1], words[:, 2]
        return Matches(words[:, 0], start, start + (packed & 0xFFFFFFFF), packed >> 32, engine)


class _FewMatches(Matches):
    """The matches in one short text, still as the extension gave them until a column is read."""

    __slots__ = ("_found",)
    _found: Any

    def __new__(cls, *columns: Any, **named: Any) -> Any:
        return Matches(*columns, **named)  # For dataclasses.replace.

    def __getattr__(self, name: str) -> Any:
        if name not in Matches.__dataclass_fields__:
            raise AttributeError(f"'Matches' object has no attribute {name!r}")
        words = np.frombuffer(bytearray(self._found), np.int64).reshape(-1, 3)
        self.__dict__.update(vars(_columns(words, "one short text on cpu")))
        return self.__dict__[name]

    def __len__(self) -> int:
        return len(self._found) // _MATCH.size

    def __iter__(self) -> Iterator[Match]:
        rows = _MATCH.iter_unpack(self._found)
        return iter(
            [_new_row(Match, (0, at, at + length, pattern)) for _, at, length, pattern in rows]
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Matches, (self.record, self.start, self.end, self.pattern, self.engine)


_FewMatches.__name__ = "Matches"
_set_found = vars(_FewMatches)["_found"].__set__  # Past the frozen class's own __setattr__.
_MATCH = struct.Struct("QQII")
_new_object, _new_row = object.__new__, tuple.__new__
_ONE_TEXT = (str, bytes)


class Dictionary:
    """Patterns prepared once, for many texts and threads.

    Args:
        patterns: A str or bytes, or a list of them.
        **options: See `Options`.

    Raises:
        ValueError: There are no patterns, one is empty, or an option is not valid.
    """

    def __init__(self, patterns: Patterns, **options: Unpack[Options]) -> None:
        self._patterns = list_patterns(patterns)
        self._options = options
        self._core = _core.MatchDictionary(encode_patterns(self._patterns), _core_options(options))
        self._reach = self._core.reach()

    @property
    def memory_bytes(self) -> int:
        """The size of its tables."""
        return self._core.memory_bytes()

    def search(
        self, text: Any, offsets: Any = None, *, device: str = "auto", threads: int = 0
    ) -> Matches:
        """Find the matches in a text.

        Args:
            text: A str, counted in characters; bytes; a uint8 array of any library; a list or a
                column of either kind of string; or a `ResidentText`.
            offsets: They cut a single text into records: record i is `text[offsets[i]:offsets[i +
                1]]`.
            device: "auto", "cpu", "cuda" or "cuda:N".
            threads: Of the CPU; 0 takes them all.

        Returns:
            The matches. For a column of strings they are columns of its library: `record` is the
                row's position, and in pandas the index has its label.

        Raises:
            TypeError: The text or a pattern is of another type.
            ValueError: A pattern, an offset or an option is not valid.
        """
        if type(text) in _ONE_TEXT and offsets is None and device == "auto" and threads == 0:
            found = _core.search_short(self._core, text)
            if found is not None:
                few = _new_object(_FewMatches)
                _set_found(few, found)
                return few
        context = shared_context(device, threads)
        if column := strings_in(text, offsets):
            words = _core.search_column(context, self._core, column.core).view(np.int64)
            plain = _columns(words, context.engine())
            numbers = (column.numbers(getattr(plain, name), plain.record) for name in Match._fields)
            return replace(plain, **dict(zip(Match._fields, numbers, strict=True)))
        if on_gpu_like(text):
            found = _core.search_on_gpu(context, self._core, _view_of(text, offsets, context))
            return _columns(arrive(text, found, (0, 3)), context.engine())
        text_in = TextIn(text, offsets, context)
        words = in_kind_of(text, self._core.search(context, text_in.view).view(np.int64))
        record, start, end, pattern = words.T
        return text_in.restore(Matches(record, start, end, pattern, context.engine()))

    def count(
        self, text: Any, offsets: Any = None, *, device: str = "auto", threads: int = 0
    ) -> Any:
        """Return the number of matches of each pattern, without keeping the matches.

        Args:
            text: A str, counted in characters; bytes; a uint8 array of any library; a list or a
                column of either kind of string; or a `ResidentText`.
            offsets: They cut a single text into records: record i is `text[offsets[i]:offsets[i +
                1]]`.
            device: "auto", "cpu", "cuda" or "cuda:N".
            threads: Of the CPU; 0 takes them all.

        Returns:
            An int64 array, with a count for each pattern.

        Raises:
            TypeError: The text or a pattern is of another type.
            ValueError: A pattern, an offset or an option is not valid.
        """
        context = shared_context(device, threads)
        if column := strings_in(text, offsets):
            patterns = (
                _core.search_column(context, self._core, column.core).view(np.int64)[:, 2] >> 32
            )
            return np.bincount(patterns, minlength=len(self._patterns))
        counts = self._core.count(context, _view_of(text, offsets, context))
        return in_kind_of(text, np.array(counts, np.int64))

    def contains(
        self, column: Any, *, offsets: Any = None, device: str = "auto", threads: int = 0
    ) -> Any:
        """Return whether each row has a match.

        Args:
            column: Of pandas, Polars, PyArrow or NumPy, or a list; a Polars expression; one str or
                bytes, which is never the name of a column; or a uint8 array on a GPU.
            offsets: They cut an array on a GPU into rows.
            device: "auto", "cpu", "cuda" or "cuda:N".
            threads: Of the CPU; 0 takes them all.

        Returns:
            A column of the same kind, with its index and its nulls. One for a GPU's array stays
                there.

        Raises:
            TypeError: The column does not hold strings.
        """
        if offsets is not None:
            return DeviceColumn(column, offsets, shared_context(device, threads)).contains(
                self._core
            )
        if type(column) in _ONE_TEXT and device == "auto" and threads == 0:
            found = _core.contains_short(self._core, column)
            if found is not None:
                return found
        return _by_rows(
            column,
            lambda own: own.flags(
                _core.contains(shared_context(device, threads), self._core, own.core)
            ),
        )

    def extract(
        self, column: Any, *, offsets: Any = None, device: str = "auto", threads: int = 0
    ) -> Any:
        """Return the list of each row's matches, as the row spells them.

        Args:
            column: Of pandas, Polars, PyArrow or NumPy, or a list; a Polars expression; one str or
                bytes, which is never the name of a column; or a uint8 array on a GPU.
            offsets: They cut an array on a GPU into rows.
            device: "auto", "cpu", "cuda" or "cuda:N".
            threads: Of the CPU; 0 takes them all.

        Returns:
            A column of the same kind. On a GPU it is (bytes, offsets, firsts): row i has the
                strings `firsts[i]:firsts[i + 1]`.

        Raises:
            TypeError: The column does not hold strings.
        """
        if offsets is not None:
            return DeviceColumn(column, offsets, shared_context(device, threads)).extract(
                self._core
            )

        def extract(own: Column) -> Any:
            self._check_fit(own, [])
            return own.lists(_core.extract(shared_context(device, threads), self._core, own.core))

        return _by_rows(column, extract)

    def replace(
        self,
        column: Any,
        replacement: Patterns | Mapping[Any, Any],
        *,
        offsets: Any = None,
        device: str = "auto",
        threads: int = 0,
    ) -> Any:
        """Return each row with its matches replaced.

        Matches that overlap are replaced as one, and the longest at their start chooses.

        Args:
            column: Of pandas, Polars, PyArrow or NumPy, or a list; a Polars expression; one str or
                bytes, which is never the name of a column; or a uint8 array on a GPU.
            replacement: One string, a list with one for each pattern, or a dict by pattern.
            offsets: They cut an array on a GPU into rows.
            device: "auto", "cpu", "cuda" or "cuda:N".
            threads: Of the CPU; 0 takes them all.

        Returns:
            A column of the same kind. On a GPU it is (bytes, offsets).

        Raises:
            TypeError: The column does not hold strings.
            ValueError: A pattern has no replacement.
        """
        given: Any = replacement
        # A pandas Series that is labelled by strings is a dict too.
        if hasattr(given, "items") and all(isinstance(key, _ONE_TEXT) for key, _ in given.items()):
            by_pattern = dict(given.items())
            if lacking := [pattern for pattern in self._patterns if pattern not in by_pattern]:
                raise ValueError(f"there is no replacement for the pattern {lacking[0]!r}")
            given = [by_pattern[pattern] for pattern in self._patterns]
        texts = list_patterns(given)
        if len(texts) != len(self._patterns) and not isinstance(given, _ONE_TEXT):
            raise ValueError(
                f"give one replacement, or a list of {len(self._patterns)}, not of {len(texts)}"
            )
        if offsets is not None:
            rows = DeviceColumn(column, offsets, shared_context(device, threads))
            return rows.replace(self._core, encode_patterns(texts))

        def replace(own: Column) -> Any:
            self._check_fit(own, texts)
            context = shared_context(device, threads)
            return own.strings(_core.replace(context, self._core, own.core, encode_patterns(texts)))

        return _by_rows(column, replace)

    @cached_property
    def _is_text(self) -> bool:
        return _are_text(self._patterns)

    def _check_fit(self, column: Column, replacements: list[str | bytes]) -> None:
        if column.core.is_text and not (self._is_text and _are_text(replacements)):
            raise ValueError("in a column of text, patterns and replacements must be UTF-8")

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Dictionary, **self._options), (self._patterns,)


def _view_of(text: Any, offsets: Any, context: _core.Context) -> _core.TextView:
    is_cut_there = offsets is not None and on_gpu_like(text)
    return (DeviceColumn if is_cut_there else TextIn)(text, offsets, context).view


def _are_text(strings: Iterable[str | bytes]) -> bool:
    return all(isinstance(x, str) or x.decode(errors="ignore").encode() == x for x in strings)


def _by_rows(given: Any, answer: Callable[[Column], Any]) -> Any:
    if isinstance(given, _ONE_TEXT):
        return answer(Column([given]))[0]
    if hasattr(type(given), "map_batches"):
        # Polars may call from any of its threads, and learns the answer's type from a first call.
        return given.map_batches(partial(_by_rows, answer=answer), is_elementwise=True)
    column = as_column(given)
    if column is None:
        raise TypeError(
            f"pass a column of strings, a list or one string, not {type(given).__name__}"
        )
    return answer(column)


class Stream:
    """Searches a text that arrives in pieces, all str or all bytes, in bounded memory.

    The matches of all the calls together are those of one whole search, however it is cut.

    Args:
        dictionary: The patterns and their options.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.

    Raises:
        ValueError: There is no such device.
    """

    def __init__(self, dictionary: Dictionary, *, device: str = "auto", threads: int = 0) -> None:
        self._context = new_context(device, threads)
        self._core = _core.MatchStream(self._context, dictionary._core)
        self._lock = threading.Lock()
        self._reach = dictionary._reach
        self._takes_str: bool | None = None
        self._size = 0
        self._continuations: NDArray[np.intp] = np.empty(0, np.intp)  # Those a match may follow.
        self._dropped = 0

    def feed(self, piece: Any) -> Matches:
        """Add to the text, and return the matches that have become certain.

        Args:
            piece: A str, or bytes.

        Returns:
            Those matches, with positions in the whole text.

        Raises:
            TypeError: The pieces are not all str or all bytes.
        """
        with self._lock:
            if self._takes_str not in (None, isinstance(piece, str)):
                raise TypeError("a stream's pieces must be all str or all bytes")
            data = host_bytes(encode_utf8(piece) if isinstance(piece, str) else piece)
            self._takes_str = isinstance(piece, str)
            if self._takes_str:
                self._continuations = np.append(
                    self._continuations, continuations_in(data) + self._size
                )
            self._size += len(data)
            return self._restore(self._core.feed(data))

    def finish(self) -> Matches:
        """End the text, and return the remaining matches.

        Returns:
            Those matches, with positions in the whole text.
        """
        with self._lock:
            return self._restore(self._core.finish())

    def _restore(self, words: NDArray[np.int64]) -> Matches:
        matches = _columns(words.view(np.int64), self._context.engine())
        if not self._takes_str:
            return matches
        start, end = (
            column - np.searchsorted(self._continuations, column) - self._dropped
            for column in (matches.start, matches.end)
        )
        passed = int(np.searchsorted(self._continuations, self._size - self._reach))
        self._continuations = self._continuations[passed:]
        self._dropped += passed
        return replace(matches, start=start, end=end)


def search_file(
    patterns: Patterns,
    path: str | os.PathLike[str],
    *,
    sequences: bool | None = None,
    strand: Literal["both", "forward"] = "both",
    alphabet: Literal["auto", "dna", "protein", "literal"] = "auto",
    encoding: str = "",
    raw: bool = False,
    device: str = "auto",
    threads: int = 0,
    **options: Unpack[Options],
) -> FileMatches:
    """Search a file as the command does.

    Args:
        patterns: A str or bytes, or a list of them.
        path: A file, which may be compressed or an archive.
        sequences: Whether to search by record and in either case, as `--sequences` does. By default
            that is so for FASTA, FASTQ, GenBank and EMBL. Any other file is one record.
        strand: For DNA, "both" or "forward".
        alphabet: For sequences, "dna", "protein", or "literal" to match IUPAC codes themselves.
        encoding: Of a text without a byte-order mark, as iconv names it; by default UTF-8.
        raw: Whether to search the bytes as they are, with nothing decoded or unpacked.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.
        **options: See `Options`.

    Returns:
        The matches. Positions count bytes, or a sequence's letters.

    Raises:
        OSError: The file cannot be read.
        ValueError: The file is malformed, or a pattern or an option is not valid.
    """
    context = shared_context(device, threads)
    sequences = False if raw and sequences is None else sequences
    words, reverse, labels = _core.match_search_file(
        context,
        encode_patterns(list_patterns(patterns)),
        os.fsencode(path),
        _core_options(
            options, sequences=sequences, alphabet=alphabet, both_strands=is_both(strand)
        ),
        _core.TextOptions("auto", encoding, raw),
    )
    found = _columns(words.view(np.int64), context.engine())
    names = np.array([label.decode(errors="surrogateescape") for label in labels], object)
    own = names[np.cumsum(np.diff(found.record, prepend=-1) != 0) - 1].tolist()
    strands = np.frombuffer(reverse, bool).copy()
    return FileMatches(
        found.record, found.start, found.end, found.pattern, strands, own, found.engine
    )
