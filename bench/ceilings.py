"""What this machine can do at best, in each second: bytes read, bytes sent, and multiply-adds."""

from typing import NamedTuple

import numpy as np
from common import median_seconds
from threadpoolctl import threadpool_limits


class Ceilings(NamedTuple):
    memory: float
    link: float
    arithmetic: float


def of_one_core(divisor: int) -> Ceilings:
    large = np.ones(2**26 // divisor, np.float32)
    square = np.random.default_rng(1).random((2048 // divisor,) * 2, np.float32)
    with threadpool_limits(1):
        reading = median_seconds(lambda: large @ large, 5)
        multiplying = median_seconds(lambda: square @ square, 5)
    return Ceilings(large.nbytes / reading, np.inf, len(square) ** 3 / multiplying)


def of_the_gpu(divisor: int) -> Ceilings:
    """Its arithmetic is without tensor cores."""
    import torch

    large, other = (torch.rand(2**28 // divisor, device="cuda") for _ in range(2))
    pinned = torch.empty(len(large), pin_memory=True)
    square = torch.rand((8192 // divisor,) * 2, device="cuda")
    calls = (lambda: other.copy_(large), lambda: other.copy_(pinned), lambda: square @ square)
    copying, sending, multiplying = (
        median_seconds(lambda call=call: (call(), torch.cuda.synchronize()), 5) for call in calls
    )
    size = large.nbytes
    return Ceilings(2 * size / copying, size / sending, len(square) ** 3 / multiplying)
