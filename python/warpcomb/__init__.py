"""Exact algorithms on CPU vectors and GPU warps. Importing this starts no CUDA."""

from . import _core, approx, match, turbo
from ._context import DeviceInfo, devices
from ._resident import ResidentText

__version__: str = _core.version()
__all__ = ["DeviceInfo", "ResidentText", "__version__", "approx", "devices", "match", "turbo"]
