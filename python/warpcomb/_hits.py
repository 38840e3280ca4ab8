"""The result of an approximate search."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import in_kind_of
from ._columns import Columns

NUMERIC_COLUMNS = ("pattern", "record", "reverse", "start", "end", "distance")


class Hit(NamedTuple):
    """One match. `pattern` and `record` count from 0; `start` and `end` are half-open."""

    pattern: int
    record: int
    strand: str
    start: int
    end: int
    distance: int
    cigar: str


@dataclass(frozen=True, eq=False, repr=False)
class Hits(Columns[Hit]):
    """Hits as columns, ordered by record, end, pattern and strand. Iterating gives `Hit`s.

    The numeric columns are int64 arrays of the text's kind.
    """

    pattern: Any
    record: Any
    reverse: Any
    """True where the strand is "-"."""
    start: Any
    end: Any
    distance: Any
    cigar: list[str]
    record_name: list[str]
    """Each hit's record by name, from a file or a stream; otherwise empty."""
    engine: str
    """The method and the device that did the work."""
    text: list[Any] = field(default_factory=list)
    """Under `keep_text`, what each hit matched: bytes if the text was, and otherwise a str."""

    _row_type = Hit

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"text": [], **state})


class _DeferredHits(Hits):
    """Hits of which some columns are made from `_found` when they are asked for."""

    __slots__ = ("_found",)
    _found: Any

    def __new__(cls, *columns: Any, **named: Any) -> Any:
        return Hits(*columns, **named)  # For dataclasses.replace.

    def __reduce__(self) -> tuple[Any, ...]:
        return Hits, tuple(getattr(self, one.name) for one in fields(Hits))


class _FewHits(_DeferredHits):
    """The hits in a short text, held as rows."""

    def __getattr__(self, name: str) -> Any:
        if name not in Hits.__dataclass_fields__:
            raise AttributeError(f"'Hits' object has no attribute {name!r}")
        rows, engine = self._found
        column: Any = engine if name == "engine" else []
        if name == "reverse":
            column = np.array([row[2] == "-" for row in rows], bool)
        elif name in Hit._fields:
            place = Hit._fields.index(name)
            column = [row[place] for row in rows]
            column = column if name == "cigar" else np.array(column, np.int64)
        self.__dict__[name] = column
        return column

    def __len__(self) -> int:
        return len(self._found[0])

    def __iter__(self) -> Iterator[Hit]:
        return map(Hit._make, self._found[0])

    def _row(self, index: int) -> Hit:
        return Hit._make(self._found[0][index])


_FewHits.__name__ = "Hits"
_set_found = vars(_DeferredHits)["_found"].__set__  # Past the frozen class's own __setattr__.


def few_hits(found: tuple[list[tuple[Any, ...]], str]) -> Hits:
    hits = object.__new__(_FewHits)
    _set_found(hits, found)
    return hits


class _PackedHits(_DeferredHits):
    """Hits whose CIGARs stay in one array until they are asked for: each str costs more than a
    GPU takes to find and align its hit."""

    def __getattr__(self, name: str) -> Any:
        if name != "cigar":
            raise AttributeError(f"'Hits' object has no attribute {name!r}")
        return vars(self).setdefault(name, str(self._found, "ascii").split(" ")[:-1])


_PackedHits.__name__ = "Hits"


def make_hits(
    found: tuple[list[NDArray[Any]], NDArray[np.uint8], list[bytes], list[bytes]],
    engine: str,
    model: Any = None,
    *,
    keep_text: bool = False,
    as_str: bool = False,
) -> Hits:
    numbers, cigars, labels, letters = found
    texts: list[Any] = letters or [b""] * (len(numbers[0]) if keep_text else 0)
    if as_str:
        texts = [text.decode(errors="surrogateescape") for text in texts]
    columns = [in_kind_of(model, x.view(bool if x.dtype == bool else np.int64)) for x in numbers]
    hits = object.__new__(_PackedHits)
    _set_found(hits, cigars)
    vars(hits).update(
        zip(NUMERIC_COLUMNS, columns, strict=True),
        record_name=[label.decode(errors="surrogateescape") for label in labels],
        engine=engine,
        text=texts,
    )
    return hits


def join_hits(parts: list[Hits]) -> Hits:
    """One after another. There must be at least one part."""
    numbers = (np.concatenate([getattr(part, name) for part in parts]) for name in NUMERIC_COLUMNS)
    cigars = [cigar for part in parts for cigar in part.cigar]
    names = [name for part in parts for name in part.record_name]
    engines = "; ".join(sorted({part.engine for part in parts} - {""}))
    columns: list[Any] = [
        *numbers,
        cigars,
        names,
        engines,
        [x for part in parts for x in part.text],
    ]
    return Hits(*columns)
