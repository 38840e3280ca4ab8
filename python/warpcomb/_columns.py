"""What the searches' results share: they hold columns, and index and print as lists of rows do."""

from collections.abc import Iterator
from typing import Any, ClassVar, Generic, TypeVar, cast, overload

from ._arrays import selected

Row = TypeVar("Row")


class Columns(Generic[Row]):
    """A dataclass with a column for each field of `_row_type`, but `reverse` for `strand`."""

    _row_type: ClassVar[Any]
    start: Any

    def _cells(self, field: str, part: slice) -> Any:
        if field == "strand":
            return ["-" if reverse else "+" for reverse in self._cells("reverse", part)]
        column = getattr(self, field)
        cells = getattr(column, "iloc", column)[part]
        if isinstance(cells, list):
            return cells
        return cells.tolist() if hasattr(cells, "tolist") else cells.to_list()

    def _row(self, index: int) -> Row:
        part = slice(index, index + 1)
        return cast(Row, self._row_type(*[self._cells(x, part)[0] for x in self._row_type._fields]))

    def __iter__(self) -> Iterator[Row]:
        with selected(self.start):
            columns = [self._cells(field, slice(None)) for field in self._row_type._fields]
        return map(self._row_type, *columns)

    def __len__(self) -> int:
        return len(self.start)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        places = range(len(self))[index]
        with selected(self.start):
            return self._row(places) if isinstance(places, int) else list(map(self._row, places))

    def __repr__(self) -> str:
        shown = [repr(row) for row in self[:5]]
        more = [f"... {len(self) - 5} more"] if len(self) > 5 else []
        return f"{type(self).__name__}([{', '.join(shown + more)}])"
