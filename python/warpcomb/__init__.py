"""Exact algorithms on CPU vectors and GPU warps. Importing this starts no CUDA."""

from . import _core, approx
from ._context import DeviceInfo, devices

__version__: str = _core.version()
__all__ = ["DeviceInfo", "__version__", "approx", "devices"]
