"""Sequences as callers give them: in files, or in memory with or without names."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from . import _core
from ._resident import ResidentText

Path = str | os.PathLike[str]
Sequences = Path | bytes | Mapping[str, Any] | Iterable[Any]
Genome = Sequences | ResidentText

_CODES = re.compile(r"[ACGTURYSWKMBDHVNIX\s*-]*", re.IGNORECASE)
_BASES = re.compile(r"[ACGTUN]*|[ACGTUNacgtun]{6,}")
_LONGEST_PATH = 4096
_SHORTEST_WITH_CODES = 16  # "DATA", "sgrnas" and "standards" are IUPAC codes too.


def is_path(value: Any) -> bool:
    """A str is a sequence if it looks like one, and names no file."""
    if not isinstance(value, str):
        return isinstance(value, os.PathLike)
    if len(value) > _LONGEST_PATH:
        return False
    is_dna = (_BASES if len(value) < _SHORTEST_WITH_CODES else _CODES).fullmatch(value)
    return not is_dna or os.path.exists(value)


def letters_of(value: Any) -> str:
    """Take a str, bytes, or Biopython's Seq or SeqRecord. Blanks and line breaks are no letters."""
    value = getattr(value, "seq", value)
    if not isinstance(value, str):
        if not isinstance(value, bytearray) and not hasattr(value, "__bytes__"):
            raise TypeError(f"a sequence must be str or bytes, not {type(value).__name__}")
        value = bytes(value).decode(errors="replace")
    return "".join(value.split())


def _as_list(given: Any) -> list[Any]:
    is_one = isinstance(given, str | bytes | bytearray | os.PathLike)
    return (
        [given] if is_one or hasattr(given, "seq") or hasattr(given, "__bytes__") else list(given)
    )


def named_items(given: Any) -> list[tuple[str | None, Any]]:
    """Name the items by the keys of a mapping or a Series' str index, or by a SeqRecord's id."""
    if hasattr(given, "columns"):
        raise TypeError("pass a table's column of sequences, not the table")
    if isinstance(given, Mapping):
        return [(str(name), value) for name, value in given.items()]
    if hasattr(given, "items"):
        return [(name if isinstance(name, str) else None, value) for name, value in given.items()]
    items = given.to_pylist() if hasattr(given, "to_pylist") else _as_list(given)
    return [(getattr(item, "id", None), item) for item in items]


def named_oligos(given: Sequences, *, are_guides: bool = False) -> list[tuple[str, str]]:
    oligos: list[tuple[str, str]] = []
    for name, value in named_items(given):
        if name is None and is_path(value):
            oligos += _core.read_oligos(os.fsencode(value), are_guides)
        else:
            oligos.append((letters_of(value) if name is None else name, letters_of(value)))
    return oligos


def split_genome(
    genome: Genome,
) -> tuple[list[bytes], list[tuple[bytes, bytes]], _core.ResidentText | None]:
    """Return the paths, the records, or the text. A record without a name has its number."""
    if isinstance(genome, ResidentText):
        return [], [], genome._core
    items = named_items(genome)
    if all(name is None and is_path(value) for name, value in items):
        return [os.fsencode(path) for _, path in items], [], None
    records = []
    for number, (name, value) in enumerate(items):
        label = str(number) if name is None else name
        letters = letters_of(value).encode(errors="replace")
        if other := letters.translate(None, b"ACGTURYSWKMBDHVNXacgturyswkmbdhvnx.*-"):
            raise ValueError(
                f"record {label} has {other[:1].decode('latin-1')!r}, which is no base"
            )
        records.append((label.encode(errors="surrogateescape"), letters))
    return [], records, None
