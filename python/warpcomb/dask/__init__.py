"""The six modules on a Dask cluster, through the current `distributed.Client`.

Each call takes `device`: "auto" gives every GPU to one worker and leaves the other workers on their
CPUs, "cuda" puts all workers on GPUs, and "cpu" none. `threads` counts those of one task.
"""

try:
    import distributed  # noqa: F401
except ImportError as error:
    raise ImportError("warpcomb.dask needs Dask: pip install 'warpcomb[dask]'") from error

from ._approx import approx
from ._cluster import KernelFuzzyCMeans
from ._match import match, match_counts
from ._risk import risk
from ._series import contains, extract, replace
from ._svd import PCA, svd
from ._turbo import turbo_decode, turbo_simulate

__all__ = [
    "PCA",
    "KernelFuzzyCMeans",
    "approx",
    "contains",
    "extract",
    "match",
    "match_counts",
    "replace",
    "risk",
    "svd",
    "turbo_decode",
    "turbo_simulate",
]
