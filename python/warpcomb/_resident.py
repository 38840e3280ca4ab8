"""Texts that stay on a GPU."""

import threading
from functools import partial
from typing import Any

from . import _core
from ._arrays import borrow_bytes
from ._context import shared_context
from ._texts import encode_ascii, lay_out


class ResidentText:
    """A copy of a text in a GPU's memory, to be searched many times.

    Args:
        text: Bytes, a str that is ASCII, a uint8 array, or a list of records.
        offsets: They cut a single text into records: record i is `text[offsets[i]:offsets[i + 1]]`.
        device: "auto", "cuda" or "cuda:N".

    Raises:
        RuntimeError: There is no GPU that can be used, or it has no room.
    """

    def __init__(self, text: Any, offsets: Any = None, *, device: str = "auto") -> None:
        context = shared_context(device, 0)
        letters, self._offsets = lay_out(text, offsets, encode_ascii)
        self._offsets = self._offsets.copy()
        self._core = _core.ResidentText(context, borrow_bytes(letters, context), self._offsets)
        self._lock = threading.Lock()

    @property
    def device(self) -> str:
        return f"cuda:{self._core.device()}"

    def __reduce__(self) -> tuple[Any, ...]:
        offsets = self._offsets if self._offsets.size else None
        return partial(ResidentText, device=self.device), (self._core.download(), offsets)
