"""PCA and the uses of an SVD on the CPU, beside scikit-learn, SciPy and NumPy."""

import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse
import warpcomb
from common import best_seconds, make_parser, require
from sklearn.decomposition import PCA

RANDOM = np.random.default_rng(1)


def with_structure(rows: int, columns: int) -> Any:
    """Sixty factors, whose strengths decay, and noise."""
    factors = RANDOM.normal(size=(rows, 60)) * 0.93 ** np.arange(60)
    return factors @ RANDOM.normal(size=(60, columns)) + RANDOM.normal(size=(rows, columns))


def spectra(rows: int, columns: int) -> Any:
    """Mixtures of forty peaks, and a little noise."""
    widths, places = 0.01 + 0.1 * RANDOM.random((40, 1)), RANDOM.random((40, 1))
    peaks = np.exp(-np.square((np.linspace(0, 1, columns) - places) / widths))
    return RANDOM.lognormal(size=(rows, 40)) @ peaks + 0.01 * RANDOM.normal(size=(rows, columns))


def sparse_rows(rows: int, columns: int, each: int) -> Any:
    """Counts at random places, `each` in every row."""
    gap = columns // each
    places = (
        RANDOM.integers(gap, size=(rows, each), dtype=np.int32) + np.arange(each, dtype="i4") * gap
    )
    counts = RANDOM.integers(1, 6, rows * each, np.uint8).astype(float)
    offsets = np.arange(rows + 1, dtype=np.int32) * each
    return scipy.sparse.csr_array((counts, places.ravel(), offsets), (rows, columns))


def tables(less: int) -> Iterator[tuple[str, Any, int | None]]:
    x = with_structure(1_000_000 // less**2, 50)
    yield "1M x 50", x, None
    yield "1M x 50, float32, k=10", x.astype(np.float32), 10
    x[:, 20:] = np.hstack([np.eye(10)[RANDOM.integers(10, size=len(x))] for _ in range(3)])
    yield "1M x 50, 30 of them one-hot", x, None
    yield "10,000 x 784, k=50", with_structure(10_000 // less, 784), 50
    yield "2,000 x 20,000, k=10", with_structure(2000 // less, 20_000 // less), 10
    x = spectra(1629 // less, 1047)
    yield "1,629 x 1,047 spectra, k=5", x, 5
    yield "the same, float32", x.astype(np.float32), 5
    yield "1,629 x 1,047 noise, float32, k=5", RANDOM.standard_normal(x.shape, np.float32), 5
    rates = np.exp(
        with_structure(5000 // less, 2000 // less) / 6 + RANDOM.normal(size=2000 // less)
    )
    yield "5,000 x 2,000 counts, k=50", RANDOM.poisson(rates).astype(float), 50
    yield (
        "sparse 50,000 x 20,000 at 5%, k=50",
        sparse_rows(50_000 // less, 20_000 // less, 1000 // less),
        50,
    )


def compare(
    name: str, ours: Callable[[], Any], theirs: Callable[[], Any], note: Callable[[], str] = str
) -> None:
    times = []
    for call in (ours, theirs):
        times.append(best_seconds(call, 0 if "--quick" in sys.argv else 0.5))
        time.sleep(0.12)  # Each library's idle threads spin for a while.
    print(
        f"{name}: {times[0] * 1e3:.1f} ms; peer {times[1] * 1e3:.1f}; "
        f"ratio {times[1] / times[0]:.2f}{note()}",
        flush=True,
    )


def compare_pca(name: str, x: Any, count: int | None) -> None:
    ours, theirs = warpcomb.PCA(count), PCA(count, random_state=0)

    def gap() -> str:
        gaps = abs(ours.explained_variance_ - theirs.explained_variance_)
        # In noise the peer's randomised solver falls well short of the largest variance.
        require(gaps[0] < (0.2 if "noise" in name else 1e-3) * ours.explained_variance_[0], name)
        return f"; variances differ by {(gaps / ours.explained_variance_.clip(1e-3)).max():.0e}"

    compare(f"PCA of {name}", lambda: ours.fit_transform(x), lambda: theirs.fit_transform(x), gap)


def kabsch_in_numpy(a: Any, b: Any) -> tuple[Any, Any, Any]:
    centres = a.mean(1, keepdims=True), b.mean(1, keepdims=True)
    a, b = a - centres[0], b - centres[1]
    u, _, vh = np.linalg.svd(b.mT @ a)
    u[:, :, 2] *= np.sign(np.linalg.det(u @ vh))[:, None]
    rotation = u @ vh
    rmsd = np.sqrt(np.square(a @ rotation.mT - b).sum(2).mean(1))
    return rotation, (centres[1] - centres[0] @ rotation.mT)[:, 0], rmsd


def compare_linalg(less: int) -> None:
    linalg = warpcomb.linalg
    a, b = RANDOM.normal(size=(2, 200_000 // less**2, 10, 3))
    require(all(map(np.allclose, linalg.kabsch(a, b), kabsch_in_numpy(a, b))), "kabsch")
    compare(
        "200,000 Kabsch rotations of 10 points",
        lambda: linalg.kabsch(a, b),
        lambda: kabsch_in_numpy(a, b),
    )
    small, large = a[: len(a) // 10, :3], RANDOM.normal(size=(100_000 // less, 50))
    compare("polar of 20,000 3 x 3", lambda: linalg.polar(small), lambda: scipy.linalg.polar(small))
    compare("pinv of 200,000 10 x 3", lambda: linalg.pinv(a), lambda: np.linalg.pinv(a))
    side = large.sum(1)
    compare(
        "lstsq of 100,000 x 50",
        lambda: linalg.lstsq(large, side),
        lambda: np.linalg.lstsq(large, side),
    )


def main() -> None:
    arguments = make_parser(__doc__).parse_args()
    if arguments.only == "gpu":
        return
    less = 16 if arguments.quick else 1
    compare_linalg(less)
    for table in tables(less):
        compare_pca(*table)


if __name__ == "__main__":
    main()
