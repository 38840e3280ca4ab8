"""Approximate string search: where patterns occur in a text, within a number of edits."""

import os
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from typing import Any, Literal, TypedDict, Unpack

from . import _core
from ._arrays import borrow_bytes, host_bytes
from ._context import new_context, shared_context
from ._frames import Column, strings_in
from ._hits import Hit, Hits, few_hits, make_hits
from ._reads import Assignments, ReadCounts, assign, reads
from ._resident import ResidentText
from ._sites import Amplicon, Site, SiteCounts, crispr, pcr
from ._texts import (
    LaidOut,
    Patterns,
    encode_ascii,
    encode_characters,
    encode_patterns,
    encode_residues,
    is_both,
    is_str,
    list_patterns,
)

__all__ = [
    "Amplicon",
    "Assignments",
    "Hit",
    "Hits",
    "Options",
    "ReadCounts",
    "Searcher",
    "Site",
    "SiteCounts",
    "Stream",
    "assign",
    "crispr",
    "pcr",
    "reads",
    "search",
    "search_file",
]

InputFormat = Literal["auto", "fasta", "fastq", "genbank", "embl", "bytes"]

_LONGEST_CACHED = 1000  # Letters of a pattern that `search` keeps prepared.


class Options(TypedDict, total=False):
    """The keyword options of a search. They mean what the command's do."""

    report: Literal["auto", "sites", "minima", "all", "best", "best-overall"]
    hamming: bool
    alphabet: Literal["bytes", "text", "dna", "iupac", "protein"]
    """The default is "text" for a str and "bytes" for bytes; for a file, as in the command."""
    ignore_case: bool
    ascii: bool
    strand: Literal["forward", "both"]
    """The default is "forward"; for a file of DNA, "both"."""
    method: Literal["auto", "reference", "wscan"]
    error_rate: float | None
    whole: bool
    top: int | None
    keep_text: bool
    """Fills `Hits.text`, as the command's --show-text does."""


def _core_options(k: int | None, options: Options, alphabet: str | None) -> _core.ApproxOptions:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"unknown option {min(unknown)!r}")
    keywords: dict[str, Any] = {**options, "alphabet": alphabet}
    if alphabet is None:
        del keywords["alphabet"]
    if options.get("alphabet") == "bytes":
        keywords["ascii"] = True
    both_strands = is_both(options["strand"]) if "strand" in options else None
    return _core.ApproxOptions(k=k, both_strands=both_strands, **keywords)


def _lay_out_column(column: Column, encode: Callable[[str], bytes]) -> tuple[LaidOut, Any]:
    letters, offsets, rows = column.lay_out()
    is_text = bool(column.core.is_text)
    may_have_surrogates = b"\xed" in letters
    if is_text and (may_have_surrogates if encode is encode_characters else not letters.isascii()):
        records = [
            letters[a:b].decode(errors="surrogatepass") for a, b in pairwise(offsets.tolist())
        ]
        return LaidOut(records, None, encode), rows
    return LaidOut.of_bytes(letters, offsets, is_text), rows


class Searcher:
    """Patterns prepared once, for many texts and threads.

    Args:
        patterns: A str or bytes, or a list of them.
        k: The most edits allowed. Without it, each pattern's best hits are found, at any distance.
        **options: See `Options`.

    Raises:
        ValueError: A pattern is empty or too long, or an option is not valid.
    """

    def __init__(
        self, patterns: Patterns, k: int | None = None, **options: Unpack[Options]
    ) -> None:
        self._patterns = list_patterns(patterns)
        self._k = k
        self._options = options
        self._alphabet = str(options.get("alphabet", "bytes"))
        self._is_ascii = all(pattern.isascii() for pattern in self._patterns)
        self._keeps_text = bool(options.get("keep_text"))
        self._may_be_short = self._is_ascii and not self._keeps_text
        self._for_bytes = self._compile(encode_patterns(self._patterns), self._alphabet)

    def _compile(self, patterns: list[bytes], alphabet: str) -> _core.ApproxSearcher:
        return _core.ApproxSearcher(patterns, _core_options(self._k, self._options, alphabet))

    @cached_property
    def _for_characters(self) -> _core.ApproxSearcher:
        patterns = [encode_characters(p) if isinstance(p, str) else p for p in self._patterns]
        return self._compile(patterns, "text")

    def search(
        self, text: Any, offsets: Any = None, *, device: str = "auto", threads: int = 0
    ) -> Hits:
        """Search a text.

        Args:
            text: A str, counted in characters; bytes; a uint8 array of any library; a list or a
                column of either kind of string; or a `ResidentText`.
            offsets: They cut a single text into records: record i is `text[offsets[i]:offsets[i +
                1]]`.
            device: "auto", "cpu", "cuda" or "cuda:N".
            threads: Of the CPU; 0 takes them all.

        Returns:
            The hits, ordered by record, end, pattern and strand.

        Raises:
            TypeError: The text is of another type.
            ValueError: The offsets do not rise within the text.
        """
        context = shared_context(device, threads)
        if offsets is None and self._may_be_short:
            few = self._for_bytes.search_short(context, text)
            if few is not None:
                return few_hits(few)
        if isinstance(text, ResidentText):
            if offsets is not None:
                raise ValueError("a ResidentText takes its offsets when it is made")
            with text._lock:
                found = self._for_bytes.search_resident(context, text._core)
            return make_hits(found, context.engine(), keep_text=self._keeps_text)
        encode = encode_characters if self._alphabet in ("bytes", "text") else encode_residues
        if column := strings_in(text, offsets):
            is_text, text = bool(column.core.is_text), None
            laid_out, rows = _lay_out_column(column, encode)
        else:
            is_text, laid_out, rows = is_str(text), LaidOut(text, offsets, encode), None
        is_wide = laid_out.has_wide_characters or (is_text and not self._is_ascii)
        searcher = self._for_characters if is_wide else self._for_bytes
        found = searcher.search(context, borrow_bytes(laid_out.letters, context), laid_out.offsets)
        hits = make_hits(found, context.engine(), text, keep_text=self._keeps_text, as_str=is_text)
        hits = laid_out.restore(hits)
        return hits if rows is None else replace(hits, record=rows[hits.record])

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Searcher, **self._options), (self._patterns, self._k)


class Stream:
    """Searches bytes that arrive in pieces, in bounded memory.

    The hits of all the calls to `take` and `finish` together are those of one whole search.

    Args:
        searcher: The patterns and their options.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.

    Raises:
        ValueError: There is no such device.
    """

    def __init__(self, searcher: Searcher, *, device: str = "auto", threads: int = 0) -> None:
        self._context = new_context(device, threads)
        self._core = _core.ApproxStream(self._context, searcher._for_bytes)
        self._keeps_text = searcher._keeps_text
        self._lock = threading.Lock()

    def begin_record(self, name: str = "") -> None:
        """End any record so far, and begin another.

        Args:
            name: For `Hits.record_name`.

        Raises:
            ValueError: The stream has finished.
        """
        with self._lock:
            self._core.begin_record(host_bytes(name.encode(errors="surrogateescape")))

    def append(self, letters: Any) -> None:
        """Add letters to the record begun last.

        Args:
            letters: Bytes, or a str that is ASCII.

        Raises:
            ValueError: The str is not ASCII, or the stream has finished.
        """
        with self._lock:
            self._core.append(
                host_bytes(encode_ascii(letters) if isinstance(letters, str) else letters)
            )

    def take(self) -> Hits:
        """Return the hits that have become certain since the last call.

        Returns:
            Those hits, in order.
        """
        with self._lock:
            return make_hits(self._core.take(), self._context.engine(), keep_text=self._keeps_text)

    def finish(self) -> Hits:
        """End the text, and return the hits not yet taken.

        Returns:
            Those hits, in order.
        """
        with self._lock:
            self._core.finish()
        return self.take()


@lru_cache(maxsize=16, typed=True)
def _recent_searcher(pattern: str | bytes, k: int | None, **options: Any) -> Searcher:
    return Searcher(pattern, k, **options)


def search(
    patterns: Patterns,
    text: Any,
    k: int | None = None,
    *,
    offsets: Any = None,
    device: str = "auto",
    threads: int = 0,
    **options: Unpack[Options],
) -> Hits:
    """Find `patterns` within `k` edits, or without `k`, each one's most similar substring.

    Args:
        patterns: A str or bytes, or a list of them.
        text: A str, counted in characters; bytes; a uint8 array of any library; a list or a column
            of either kind of string; or a `ResidentText`.
        k: The most edits allowed. Without it, each pattern's best hits are found, at any distance.
        offsets: They cut a single text into records: record i is `text[offsets[i]:offsets[i + 1]]`.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.
        **options: See `Options`.

    Returns:
        The hits, ordered by record, end, pattern and strand.

    Raises:
        TypeError: The text or a pattern is of another type.
        ValueError: A pattern, an offset or an option is not valid.
    """
    is_brief = isinstance(patterns, (str, bytes)) and len(patterns) <= _LONGEST_CACHED
    is_brief = is_brief and (k is None or type(k) is int)
    prepare: Any = _recent_searcher if is_brief else Searcher
    searcher: Searcher = prepare(patterns, k, **options)
    return searcher.search(text, offsets, device=device, threads=threads)


def search_file(
    patterns: Patterns,
    path: str | os.PathLike[str],
    k: int | None = None,
    *,
    input_format: InputFormat = "auto",
    encoding: str = "",
    raw: bool = False,
    device: str = "auto",
    threads: int = 0,
    **options: Unpack[Options],
) -> Hits:
    """Search a file as the command does.

    The records of an archive's members follow one another.

    Args:
        patterns: A str or bytes, or a list of them.
        path: A file, which may be compressed or an archive.
        k: The most edits allowed. Without it, each pattern's best hits are found, at any distance.
        input_format: "fasta", "fastq", "genbank", "embl" or "bytes"; by default the content
            decides.
        encoding: Of a text without a byte-order mark, as iconv names it; by default UTF-8.
        raw: Whether to search the bytes as they are, with nothing decoded or unpacked.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.
        **options: See `Options`.

    Returns:
        The hits, with their records' names.

    Raises:
        OSError: The file cannot be read.
        ValueError: The file is malformed, or a pattern or an option is not valid.
    """
    context = shared_context(device, threads)
    found = _core.approx_search_file(
        context,
        encode_patterns(list_patterns(patterns)),
        os.fsencode(path),
        _core_options(k, options, options.get("alphabet")),
        _core.TextOptions(input_format, encoding, raw),
    )
    return make_hits(found, context.engine(), keep_text=bool(options.get("keep_text")), as_str=True)
