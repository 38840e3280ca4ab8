"""A text on a GPU that offsets cut into rows, and answers that stay there in its library."""

from typing import Any

import numpy as np

from . import _core
from ._arrays import (
    adopt,
    as_type,
    borrow_bytes,
    call_core,
    contiguous,
    export,
    in_kind_of,
    new_array,
    on_gpu_like,
    strided,
    type_name,
)


def arrive(model: Any, capsule: Any, empty: tuple[int, ...] = (0,), dtype: str = "int64") -> Any:
    """Wrap an array from the extension, which gives None for an empty one."""
    return new_array(strided(model), empty, dtype) if capsule is None else adopt(model, capsule)


class DeviceColumn:
    def __init__(self, text: Any, offsets: Any, context: _core.Context) -> None:
        if not on_gpu_like(text):
            raise TypeError(
                "offsets go with a uint8 array on a GPU: on the host, pass a column of strings"
            )
        self._text, self._context = strided(text), context
        cuts = strided(offsets)
        if cuts.ndim != 1 or len(cuts) == 0 or "int" not in type_name(cuts):
            raise ValueError("offsets must be a row of whole numbers")
        if not on_gpu_like(cuts):
            cuts = in_kind_of(text, cuts.astype(np.int64))
        self._rows = len(cuts) - 1
        cuts = contiguous(as_type(cuts, "int64"))
        self.view = _core.column_view(borrow_bytes(text, context), export(cuts, context))

    def contains(self, dictionary: _core.MatchDictionary) -> Any:
        found = new_array(self._text, (self._rows,), "bool")
        call_core(_core.contains_on_gpu, self._context, dictionary, self.view, found)
        return found

    def extract(self, dictionary: _core.MatchDictionary) -> tuple[Any, ...]:
        return self._strings(_core.extract_on_gpu(self._context, dictionary, self.view))

    def replace(self, dictionary: _core.MatchDictionary, texts: list[bytes]) -> tuple[Any, ...]:
        return self._strings(_core.replace_on_gpu(self._context, dictionary, self.view, texts))

    def _strings(self, capsules: tuple[Any, ...]) -> tuple[Any, ...]:
        letters, *offsets = capsules
        return arrive(self._text, letters, dtype="uint8"), *(adopt(self._text, x) for x in offsets)
