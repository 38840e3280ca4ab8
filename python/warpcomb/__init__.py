"""Exact algorithms on CPU vectors and GPU warps. Importing this starts no CUDA."""

import importlib
from typing import TYPE_CHECKING, Any

from . import _core, approx, dag, linalg, match, turbo
from ._context import DeviceInfo, devices, release_memory
from ._reads import reads
from ._resident import ResidentText
from ._segment import Segmentation, segment
from ._sites import crispr, pcr
from ._svd import SVDResult, svd

__version__: str = _core.version()
__all__ = [
    "PCA",
    "DeviceInfo",
    "KernelFuzzyCMeans",
    "NearestPrototype",
    "ResidentText",
    "SVDResult",
    "Segmentation",
    "__version__",
    "approx",
    "crispr",
    "dag",
    "devices",
    "linalg",
    "match",
    "pcr",
    "reads",
    "release_memory",
    "segment",
    "svd",
    "turbo",
]

if TYPE_CHECKING:
    from ._classifier import NearestPrototype
    from ._cluster import KernelFuzzyCMeans
    from ._pca import PCA
else:
    _ESTIMATORS = {
        "PCA": "._pca",
        "KernelFuzzyCMeans": "._cluster",
        "NearestPrototype": "._classifier",
    }

    def __getattr__(name: str) -> Any:
        """Import scikit-learn only when it is needed, since that takes a second."""
        if name not in _ESTIMATORS:
            raise AttributeError(f"module 'warpcomb' has no attribute {name!r}")
        return getattr(importlib.import_module(_ESTIMATORS[name], __name__), name)
