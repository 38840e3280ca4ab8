"""Whole default fits on a GPU, with labels, beside 20 iterations of k-means in PyTorch."""

from functools import partial
from typing import Any

import numpy as np
import warpcomb
from common import median_seconds
from sklearn.metrics import adjusted_rand_score

SHAPES = [(10**7, 16, 16), (10**6, 128, 256), (10**6, 384, 64), (500_000, 768, 1024)]


def make_rows(rows: int, columns: int, clusters: int, spread: float) -> tuple[Any, Any]:
    import torch

    torch.manual_seed(1)
    centres = spread * torch.randn(clusters, columns, device="cuda")
    classes = torch.randint(clusters, (rows,), device="cuda")
    return torch.randn(rows, columns, device="cuda") + centres[classes], classes


def torch_k_means(points: Any, clusters: int) -> Any:
    """Lloyd's iteration in float32, from random rows."""
    import torch

    centres = points[torch.randperm(len(points), device="cuda")[:clusters]]
    for _ in range(20):
        labels = torch.addmm((centres * centres).sum(1), points, centres.T, alpha=-2).argmin(1)
        sums = torch.zeros_like(centres).index_add_(0, labels, points)
        counts = torch.bincount(labels, minlength=clusters)[:, None]
        centres = torch.where(counts > 0, sums / counts.clamp_min(1), centres)
    torch.cuda.synchronize()
    return labels


def inertia(points: Any, labels: Any, clusters: int) -> float:
    sums = points.new_zeros(clusters, points.shape[1]).index_add_(0, labels, points).double()
    counts = labels.bincount(minlength=clusters).clamp_min(1)
    return float(points.square().sum(1).double().sum() - (sums.square().sum(1) / counts).sum())


def compare(points: Any, classes: Any, clusters: int, runs: int) -> str:
    fit = warpcomb.KernelFuzzyCMeans(clusters, device="cuda")
    ours = median_seconds(partial(fit.fit, points), runs)
    theirs = median_seconds(partial(torch_k_means, points, clusters), min(runs, 2))
    found = fit.labels_, torch_k_means(points, clusters)
    indices = (adjusted_rand_score(classes[:99_999].cpu(), x[:99_999].cpu()) for x in found)
    share = inertia(points, found[0], clusters) / inertia(points, found[1], clusters)
    return (
        f"{1e3 * ours:.0f} ms, with {fit.n_iter_} passes; PyTorch {1e3 * theirs:.0f} ms, ratio "
        f"{theirs / ours:.2f}; Rand index {', '.join(f'{x:.3f}' for x in indices)}; "
        f"inertia over PyTorch's {share:.3f}"
    )


def other_forms(points: Any, clusters: int, runs: int) -> str:
    start = points[:clusters].cpu().numpy()
    given = partial(warpcomb.KernelFuzzyCMeans, clusters, init=start, fuzziness=1.2, tol=0)
    one, more = (median_seconds(partial(given(max_iter=n).fit, points), runs) for n in (1, 11))
    fit = warpcomb.KernelFuzzyCMeans(clusters, device="cuda").fit
    halves, host = (
        median_seconds(partial(fit, x), min(runs, 2))
        for x in (points.bfloat16(), np.asarray(points.cpu()))
    )
    return (
        f"an iteration {100 * (more - one):.2f} ms; one from given centres, with labels, "
        f"{1e3 * one:.0f}; a fit of bfloat16 {1e3 * halves:.0f}; from the host {1e3 * host:.0f}"
    )


def run(divisor: int, runs: int) -> None:
    for rows, columns, clusters in SHAPES:
        # The noisy blobs' centres are ten deviations apart, in any number of columns.
        for name, spread in (("blobs", 3), ("noisy blobs", 7 / columns**0.5), ("noise", 0)):
            points, classes = make_rows(rows // divisor, columns, clusters, spread)
            times = compare(points, classes, clusters, runs if spread == 3 else 1)
            print(f"GPU {name}, {len(points):,} x {columns}, c={clusters}: {times}", flush=True)
            if spread == 3:
                print(f"  {other_forms(points, clusters, runs)}", flush=True)
