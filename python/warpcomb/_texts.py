"""Lays a caller's text out as bytes and record offsets."""

import io
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._arrays import host_bytes, to_numpy
from ._libraries import known

if TYPE_CHECKING:
    from ._hits import Hits
    from .match import Matches

_Found = TypeVar("_Found", "Hits", "Matches")
_SURROGATES = {code: code + 0x100000 for code in range(0xD800, 0xE000)}

Patterns = str | bytes | Iterable[str] | Iterable[bytes]


def list_patterns(patterns: Patterns) -> list[str | bytes]:
    if isinstance(patterns, Mapping | Set):
        raise TypeError("results number the patterns, so pass them as a list, not a dict or set")
    if isinstance(patterns, str | bytes):
        return [patterns]
    if hasattr(type(patterns), "columns"):
        raise TypeError("pass a table's column of patterns, not the table")
    given: Any = patterns
    listed: list[Any] = given.to_pylist() if hasattr(given, "to_pylist") else list(given)
    if isinstance(patterns, io.IOBase):  # Its lines, as the command reads a list.
        listed = [
            x for line in listed if (x := line.rstrip("\r\n" if isinstance(line, str) else b"\r\n"))
        ]
    for number, pattern in enumerate(listed):
        if not isinstance(pattern, str | bytes):
            raise TypeError(
                f"a pattern must be str or bytes, not {type(pattern).__name__} (item {number})"
            )
    return listed


def is_both(strand: str) -> bool:
    if strand not in ("forward", "both"):
        raise ValueError(f"unknown strand {strand!r}: choose from both, forward")
    return strand == "both"


def encode_utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def encode_characters(text: str) -> bytes:
    """As UTF-8, with a private character for each lone surrogate, which has no form there."""
    try:
        return text.encode()
    except UnicodeEncodeError:
        return text.translate(_SURROGATES).encode()


def encode_residues(text: str) -> bytes:
    return text.encode("ascii", errors="replace")


def encode_patterns(patterns: list[str | bytes]) -> list[bytes]:
    return [encode_utf8(p) if isinstance(p, str) else p for p in patterns]


def encode_ascii(text: str) -> bytes:
    """For texts that are stored before their patterns are known."""
    if not text.isascii():
        raise ValueError(
            "this str has non-ASCII characters: pass text.encode() to search its bytes"
        )
    return text.encode()


def is_str(text: Any) -> bool:
    """Whether `text` is a str, or records that are."""
    if not isinstance(text, list | tuple):
        return isinstance(text, str)
    kinds = {isinstance(record, str) for record in text}
    if len(kinds) > 1:
        raise TypeError("the records must be all str or all bytes")
    return kinds == {True}


def _check_offsets(offsets: Any, size: int) -> NDArray[np.uint64]:
    array = to_numpy(offsets)
    if array.ndim != 1 or array.size == 0 or array.dtype.kind not in "iu":
        raise ValueError("offsets must be a row of whole numbers")
    if array[0] < 0 or array[-1] > size or (array[1:] < array[:-1]).any():
        raise ValueError(
            f"offsets must lie between 0 and the text's length {size}, and not decrease"
        )
    return np.ascontiguousarray(array, np.uint64)


def lay_out(
    text: Any, offsets: Any, encode: Callable[[str], bytes]
) -> tuple[Any, NDArray[np.uint64]]:
    """Return the letters, and the records' offsets (none for a single record)."""
    if isinstance(text, list | tuple):
        if offsets is not None:
            raise ValueError("a list of records takes no offsets")
        if is_str(text):
            letters = encode("".join(text))
        else:
            text = [record if isinstance(record, bytes) else host_bytes(record) for record in text]
            letters = b"".join(text)
        return letters, np.cumsum([0, *map(len, text)], dtype=np.uint64)
    cuts = np.empty(0, np.uint64)
    if offsets is not None:
        text = known(text)
        cuts = _check_offsets(offsets, len(text))
        if cuts[0] != 0 or cuts[-1] != len(text):  # As in a slice of an Arrow array.
            whole = memoryview(text) if isinstance(text, bytes | bytearray) else text
            text, cuts = whole[int(cuts[0]) : int(cuts[-1])], cuts - cuts[0]
    return encode(text) if isinstance(text, str) else text, cuts


def continuations_in(utf8: Any) -> NDArray[np.intp]:
    """Return the positions of the bytes that do not begin a character."""
    return np.flatnonzero(host_bytes(utf8) & 0xC0 == 0x80)


class LaidOut:
    """A caller's text as bytes and offsets, and the way back to the characters of a str."""

    def __init__(self, text: Any, offsets: Any, encode: Callable[[str], bytes]) -> None:
        self.letters, self.offsets = lay_out(text, offsets, encode)
        self._continuations: NDArray[np.intp] = np.empty(0, np.intp)
        if is_str(text) and not self.letters.isascii():
            self._continuations = continuations_in(self.letters)
            # The character that each continuation belongs to, plus one.
            owners = self._continuations - np.arange(len(self._continuations))
            extra = np.searchsorted(owners, self.offsets.astype(np.int64), side="right")
            self.offsets = self.offsets + extra.astype(np.uint64)

    @classmethod
    def of_bytes(cls, letters: bytes, offsets: NDArray[np.uint64], are_text: bool) -> "LaidOut":
        """For records that are already end to end, and if they `are_text`, in UTF-8."""
        laid_out = cls(letters, None, encode_utf8)
        laid_out.offsets = offsets
        if are_text and not letters.isascii():
            laid_out._continuations = continuations_in(letters)
        return laid_out

    @property
    def has_wide_characters(self) -> bool:
        return self._continuations.size != 0

    def restore(self, found: _Found) -> _Found:
        """Count the `start` and `end` of hits or matches as the caller does."""
        if not self.has_wide_characters:
            return found
        origins = self.offsets.astype(np.int64)[found.record] if self.offsets.size else 0
        before = np.searchsorted(self._continuations, origins)
        start, end = (
            column - (np.searchsorted(self._continuations, origins + column) - before)
            for column in (found.start, found.end)
        )
        return replace(found, start=start, end=end)
