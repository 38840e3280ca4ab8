"""A text and its records, wherever they are, as the extension takes them."""

from typing import TYPE_CHECKING, Any

from . import _core
from ._arrays import borrow_bytes
from ._resident import ResidentText
from ._texts import LaidOut, encode_utf8

if TYPE_CHECKING:
    from .match import Matches


def _count_records(offsets: Any) -> int:
    return len(offsets) - 1 if len(offsets) else 1


class TextIn:
    """A caller's text as the extension takes it, and the way back to its characters."""

    def __init__(self, text: Any, offsets: Any, context: _core.Context) -> None:
        self._laid_out: LaidOut | None = None
        if isinstance(text, ResidentText):
            if offsets is not None:
                raise ValueError("a ResidentText takes its offsets when it is made")
            self.view = _core.TextView(text._core)
            self.records = _count_records(text._offsets)
            return
        self._laid_out = LaidOut(text, offsets, encode_utf8)
        letters = borrow_bytes(self._laid_out.letters, context)
        self.view = _core.TextView(letters, self._laid_out.offsets)
        self.records = _count_records(self._laid_out.offsets)

    def restore(self, matches: "Matches") -> "Matches":
        return self._laid_out.restore(matches) if self._laid_out else matches
