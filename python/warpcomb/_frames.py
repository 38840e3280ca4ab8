"""Columns of strings from pandas, Polars, PyArrow, NumPy and lists, and answers in their kind.

No library is imported here: whoever made a column has imported its own.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core


class Column:
    """A list or a tuple, or a column of any other library that speaks Arrow. Answers are lists."""

    def __init__(self, given: Any) -> None:
        self.given = given
        self.core = _core.BorrowedColumn(self._source())

    def _source(self) -> Any:
        return tuple(self.given) if isinstance(self.given, list) else self.given

    def lay_out(self) -> tuple[bytes, NDArray[np.uint64], NDArray[np.int64] | None]:
        """Return the strings end to end, their offsets, and if nulls were left out, their rows."""
        letters, offsets, rows = self.core.lay_out()
        return (
            letters,
            np.frombuffer(offsets, np.uint64),
            None if rows is None else np.frombuffer(rows, np.int64),
        )

    def flags(self, result: _core.ArrowResult) -> Any:
        return self.lists(result)

    def strings(self, result: _core.ArrowResult) -> Any:
        return self.lists(result)

    def lists(self, result: _core.ArrowResult) -> Any:
        return result.to_list()

    def numbers(self, values: NDArray[np.int64], rows: NDArray[np.int64]) -> Any:
        """Return one number for each match, which lies in one of `rows`."""
        return values


def _unpack(
    result: _core.ArrowResult, size: int
) -> tuple[NDArray[np.bool_], NDArray[np.bool_] | None]:
    """Return the booleans, and where they are null if any is."""
    validity, flags = (np.frombuffer(bits, np.uint8) for bits in result.bitmaps())
    values = np.unpackbits(flags, count=size, bitorder="little").view(bool)
    if validity.size == 0:
        return values, None
    return values, np.unpackbits(~validity, count=size, bitorder="little").view(bool)


def _objects(items: list[Any]) -> NDArray[np.object_]:
    return np.fromiter(items, object, len(items))


class _NumpyColumn(Column):
    def _source(self) -> Any:
        return tuple(self.given.ravel().tolist())

    def flags(self, result: _core.ArrowResult) -> Any:
        values, nulls = _unpack(result, self.given.size)
        return (values if nulls is None else np.ma.array(values, mask=nulls)).reshape(
            self.given.shape
        )

    def strings(self, result: _core.ArrowResult) -> Any:
        dtype, items = self.given.dtype, result.to_list()
        if dtype.kind == "T":
            items = [getattr(dtype, "na_object", None) if x is None else x for x in items]
        if dtype.kind == "O":
            return _objects(items).reshape(self.given.shape)
        return np.array(items, dtype if dtype.kind == "T" else dtype.kind).reshape(self.given.shape)

    def lists(self, result: _core.ArrowResult) -> Any:
        return _objects(result.to_list()).reshape(self.given.shape)


class _ArrowColumn(Column):
    def lists(self, result: _core.ArrowResult) -> Any:
        arrow = sys.modules["pyarrow"]
        array = arrow.array(result)
        return arrow.chunked_array([array]) if hasattr(self.given, "chunks") else array

    def strings(self, result: _core.ArrowResult) -> Any:
        return _cast(self.lists(result), self.given.type)

    def numbers(self, values: NDArray[np.int64], rows: NDArray[np.int64]) -> Any:
        return sys.modules["pyarrow"].array(values)


def _cast(array: Any, wanted: Any) -> Any:
    """To the caller's kind of string, unless that is too small for them all."""
    arrow = sys.modules["pyarrow"]
    wanted = getattr(wanted, "value_type", wanted)
    return array if array.nbytes >= 2**31 or wanted == arrow.null() else array.cast(wanted)


class _PolarsColumn(Column):
    def lists(self, result: _core.ArrowResult) -> Any:
        return type(self.given)(result).alias(self.given.name)

    def numbers(self, values: NDArray[np.int64], rows: NDArray[np.int64]) -> Any:
        return type(self.given)(values)


class _PandasColumn(Column):
    """A Series; or an Index or an array, whose answer is an array, so that nothing aligns it."""

    def __init__(self, given: Any) -> None:
        self._pandas = sys.modules["pandas"]
        self._has_index = isinstance(given, self._pandas.Series)
        series = given if self._has_index else self._pandas.Series(given)
        self._is_arrow = getattr(series.dtype, "storage", "").startswith("pyarrow")
        super().__init__(series)

    def _source(self) -> Any:
        if self._is_arrow:
            return self.given.array.__arrow_array__()
        return tuple(self.given.to_numpy(object).tolist())

    def _series(self, values: Any, dtype: Any = None) -> Any:
        series = self._pandas.Series(values, self.given.index, dtype, self.given.name, copy=False)
        return series if self._has_index else series.array

    def flags(self, result: _core.ArrowResult) -> Any:
        values, nulls = _unpack(result, len(self.given))
        return self._series(
            values if nulls is None else self._pandas.arrays.BooleanArray(values, nulls)
        )

    def strings(self, result: _core.ArrowResult) -> Any:
        dtype = self.given.dtype
        if not self._is_arrow:
            return self._series(
                _objects(result.to_list()),
                dtype if isinstance(dtype, self._pandas.StringDtype) else object,
            )
        array = sys.modules["pyarrow"].array(result)
        if isinstance(dtype, self._pandas.ArrowDtype):
            return self._series(
                self._pandas.arrays.ArrowExtensionArray(_cast(array, dtype.pyarrow_dtype))
            )
        return self._series(dtype.__from_arrow__(array))

    def lists(self, result: _core.ArrowResult) -> Any:
        # Much of pandas cannot handle Arrow's lists, so only users of Arrow's types get them.
        if not isinstance(self.given.dtype, self._pandas.ArrowDtype):
            return self._series(_objects(result.to_list()))
        return self._series(
            self._pandas.arrays.ArrowExtensionArray(sys.modules["pyarrow"].array(result))
        )

    def numbers(self, values: NDArray[np.int64], rows: NDArray[np.int64]) -> Any:
        return self._pandas.Series(values, self.given.index[rows]) if self._has_index else values


def as_column(text: Any) -> Column | None:
    """Return None if it is one text, or an array of letters."""
    if isinstance(text, list | tuple):
        return Column(text)
    if isinstance(text, np.ndarray):
        return _NumpyColumn(text) if text.dtype.kind in "USTO" else None
    if hasattr(type(text), "columns"):
        raise TypeError("pass a column of strings, not a table")
    libraries = {kind.__module__.partition(".")[0] for kind in type(text).__mro__}
    if str(getattr(text, "dtype", getattr(text, "type", ""))).lower() == "uint8":
        return None
    if "pandas" in libraries:
        return _PandasColumn(text)
    if not hasattr(text, "__arrow_c_stream__") and not hasattr(text, "__arrow_c_array__"):
        return None
    if "polars" in libraries:
        return _PolarsColumn(text)
    return _ArrowColumn(text) if "pyarrow" in libraries else Column(text)


def strings_in(text: Any, offsets: Any) -> Column | None:
    """As `as_column`, but a list may hold arrays of letters, and NumPy's "S1" is one."""
    if isinstance(text, list | tuple):
        kinds = set(map(type, text))
        if any(hasattr(kind, "__len__") and not issubclass(kind, str | bytes) for kind in kinds):
            return None
    column = None if isinstance(text, np.ndarray) and text.dtype == "S1" else as_column(text)
    if column and offsets is not None:
        raise ValueError("a list of records takes no offsets")
    return column
