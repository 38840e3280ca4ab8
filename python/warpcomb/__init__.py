"""Exact algorithms on CPU vectors and GPU warps. Importing this starts no CUDA."""

from typing import TYPE_CHECKING, Any

from . import _core, approx, match, turbo
from ._context import DeviceInfo, devices
from ._resident import ResidentText
from ._svd import SVDResult, svd

__version__: str = _core.version()
__all__ = [
    "PCA",
    "DeviceInfo",
    "ResidentText",
    "SVDResult",
    "__version__",
    "approx",
    "devices",
    "match",
    "svd",
    "turbo",
]

if TYPE_CHECKING:
    from ._pca import PCA
else:

    def __getattr__(name: str) -> Any:
        """Import scikit-learn only when it is needed, since that takes a second."""
        if name != "PCA":
            raise AttributeError(f"module 'warpcomb' has no attribute {name!r}")
        from ._pca import PCA

        return PCA
