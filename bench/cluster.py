"""Fuzzy c-means: whole fits beside k-means, and one iteration beside NumPy and torch.compile."""

import itertools
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import cluster_data
import cluster_gpu
import cluster_grid
import numpy as np
import warpcomb
from common import (
    ALL_CORES,
    OURS,
    cpu_seconds_in_turns,
    make_parser,
    median_seconds,
    require,
    score,
    wants_gpu,
)
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.preprocessing import scale


def blobs(rows: int, columns: int, clusters: int) -> tuple[Any, Any]:
    """Return points about random centres, and a start near those."""
    points, classes = cluster_data.blobs(rows, columns, clusters)
    return points, points[np.unique(classes, return_index=True)[1]] + np.float32(0.5)


def fit(points: Any, start: Any, iterations: int, **settings: Any) -> Any:
    return warpcomb.KernelFuzzyCMeans(
        len(start), init=start, max_iter=iterations, tol=0, **settings
    ).fit(points)


def each_iteration(run: Callable[[int], object], iterations: int, runs: int) -> float:
    """Subtract a run of one iteration, which has the same checks, start and results."""
    long, short = (median_seconds(lambda n=n: run(n), runs) for n in (iterations + 1, 1))
    return max(long - short, 1e-9) / iterations


def ours(points: Any, start: Any, iterations: int, runs: int, **settings: Any) -> float:
    return each_iteration(lambda n: fit(points, start, n, **settings), iterations, runs)


def score_seconds(device: str, case: str, figures: dict[str, float]) -> None:
    score(device, case, {who: seconds * 1e3 for who, seconds in figures.items()})


def numpy_fit(points: Any, centres: Any, m: float, iterations: int) -> Any:
    """The linear kernel, in the points' precision, on blocks of rows that stay in the cache."""
    block = 2048  # The quickest of the powers of two from 512 to 16,384.
    rows = np.vstack([points.T, np.ones(len(points), points.dtype), (points * points).sum(1)])
    blocks = [rows[:, first : first + block].copy() for first in range(0, len(points), block)]
    power, centres = round(1 / (m - 1)), centres.astype(points.dtype)
    for _ in range(iterations):
        # One product gives |x|^2 - 2 x.v + |v|^2, and another the weighted sums with their weights.
        terms = np.c_[-2 * centres, (centres * centres).sum(1), np.ones_like(centres[:, 0])]
        sums = np.zeros_like(terms)
        for x in blocks:
            near = terms @ x
            np.reciprocal(np.maximum(near, 1e-6, out=near), out=near)
            raised = near
            for _ in range(power - 1):  # Quicker than a general power.
                raised = raised * near
            scale = raised.sum(0) ** -m
            near *= raised
            near *= scale
            sums += near @ x.T
        centres = sums[:, :-2] / sums[:, -2:-1]
    return centres


def on_cpu(rows: int, runs: int) -> None:
    iterations = 40
    single, start = blobs(rows, 16, 16)
    for m, dtype in itertools.product((2.0, 1.2), ("float32", "float64")):
        points = single.astype(dtype)
        on_one = partial(fit, points, start, fuzziness=m, device="cpu", threads=1)
        fits = {
            OURS: on_one,
            "linear": partial(on_one, kernel="linear"),
            "blocked NumPy": partial(numpy_fit, points, start, m),
        }
        got = fits["linear"](3).cluster_centers_
        require(abs(got - fits["blocked NumPy"](3)).max() < 1e-4, "centres")
        calls = {f"{who} {n}": partial(fits[who], n) for who in fits for n in (1, iterations + 1)}
        whole = cpu_seconds_in_turns(calls, runs)
        each = {x: (whole[f"{x} {iterations + 1}"] - whole[f"{x} 1"]) / iterations for x in fits}
        each[ALL_CORES] = ours(points, start, iterations, runs, fuzziness=m, device="cpu")
        times = "; ".join(f"{who} {1e3 * seconds:.2f}" for who, seconds in each.items())
        print(f"CPU {rows} x 16, c=16, m={m}, {dtype}, ms: {times}", flush=True)
        del each["linear"]
        score_seconds("cpu", f"{rows} x 16, {dtype}, m={m}", each)


def agreement() -> None:
    """The adjusted Rand index of default fits, beside that of k-means with ten restarts."""
    rings = datasets.make_circles(600, factor=0.4, noise=0.05, random_state=0)
    moons = datasets.make_moons(600, noise=0.05, random_state=0)
    digits = datasets.load_digits(return_X_y=True)
    for name, (points, labels), settings in [
        ("iris", datasets.load_iris(return_X_y=True), {}),
        ("wine", datasets.load_wine(return_X_y=True), {"standardize": True}),
        ("digits", digits, {}),
        ("rings", rings, {"space": "feature"}),
        ("breast cancer", datasets.load_breast_cancer(return_X_y=True), {"standardize": True}),
        ("50 blobs", datasets.make_blobs(20000, 10, centers=50, random_state=1), {}),
        (
            "500 columns",
            datasets.make_blobs(1000, 500, centers=8, cluster_std=25, random_state=1),
            {},
        ),
        ("moons", moons, {"space": "feature"}),
    ]:
        count = len(set(labels))
        found = warpcomb.KernelFuzzyCMeans(count, **settings).fit_predict(points)
        peer = KMeans(count, n_init=10, random_state=0)
        theirs = peer.fit_predict(scale(points) if "standardize" in settings else points)
        ours, k_means = (adjusted_rand_score(labels, each) for each in (found, theirs))
        print(f"{name} {settings}: {ours:.3f}; k-means {k_means:.3f}")
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    accuracy = cross_val_score(warpcomb.NearestPrototype(), *digits, cv=folds).mean()
    print(f"digits classified: {accuracy:.3f}")


def torch_update(x: Any, centres: Any, m: float) -> Any:
    squared = (x * x).sum(1, keepdim=True) - 2 * x @ centres.T + (centres * centres).sum(1)
    raised = squared.clamp_min(1e-12) ** (-1 / (m - 1))
    weights = (raised / raised.sum(1, keepdim=True)) ** m
    return weights.T @ x / weights.sum(0)[:, None]


def on_gpu(divisor: int, runs: int, has_peers: bool) -> None:
    import torch

    for rows, columns, clusters in ((10**7 // divisor, 16, 16), (10**6 // divisor, 128, 64)):
        host, start = blobs(rows, columns, clusters)
        points, first = torch.tensor(host).cuda(), torch.tensor(start).cuda()
        for m in (2.0, 1.2):
            update = torch.compile(torch_update, dynamic=False) if has_peers else torch_update

            def peer(
                n: int, m: float = m, x: Any = points, v: Any = first, step: Any = update
            ) -> Any:
                for _ in range(n):
                    v = step(x, v, m)
                return v.cpu().numpy()

            got = fit(points, start, 3, fuzziness=m, kernel="linear").cluster_centers_
            wanted = peer(3, m, points.double(), first.double(), torch_update)
            require(abs(got - wanted).max() < 1e-4, "centres")
            theirs = each_iteration(peer, 20, runs) if has_peers else np.nan
            for kernel in ("linear", "gaussian"):
                seconds = ours(points, start, 1000, min(runs, 3), fuzziness=m, kernel=kernel)
                print(
                    f"GPU {rows} x {columns}, c={clusters}, m={m}, {kernel}: {seconds * 1e3:.3f} "
                    f"ms; torch.compile {theirs * 1e3:.2f} ms, ratio {theirs / seconds:.1f}",
                    flush=True,
                )
            every = ours(host, start, 20, 1, fuzziness=m, device="cpu")
            figures = {OURS: seconds, ALL_CORES: every, "torch.compile": theirs}
            score_seconds("gpu", f"{rows} x {columns}, m={m}", figures)
    host, start = blobs(10**5 // divisor, 16, 16)
    points, exact = torch.tensor(host).cuda(), {"space": "feature", "n_landmarks": 0}
    for m in (2.0, 1.2):
        small = [fit(x[:2000], start, 2, fuzziness=m, **exact).objective_ for x in (points, host)]
        require(abs(small[0] / small[1] - 1) < 1e-5, "objective")
        seconds = ours(points, start, 10, runs, fuzziness=m, **exact)
        every = ours(host, start, 1, 1, fuzziness=m, device="cpu", **exact) if m == 2 else np.nan
        score_seconds("gpu", f"feature space, m={m}", {OURS: seconds, ALL_CORES: every})
        print(f"GPU exact feature space {len(host)} x 16, c=16, m={m}: {seconds * 1e3:.1f} ms")


def main() -> None:
    arguments = make_parser(__doc__).parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    runs, divisor = (1, 50) if arguments.quick else (5, 1)
    if arguments.only != "gpu":
        agreement()
        cluster_grid.run(arguments.data, arguments.quick, not arguments.no_peers)
        on_cpu(200_000 // divisor, runs)
    if wants_gpu(arguments):
        on_gpu(divisor, runs, not arguments.no_peers)
        cluster_gpu.run(divisor, runs)


if __name__ == "__main__":
    main()
