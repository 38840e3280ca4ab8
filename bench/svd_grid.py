"""The CPU's SVD over a grid of shapes, types and spectra, beside the NumPy and SciPy wheels.

All have their default settings, and so every core. A ratio is the quicker peer's time over ours.
"""

import functools
import itertools
import math
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
import warpcomb
from common import best_seconds, make_parser, require

TYPES = ("float32", "float64", "complex64", "complex128")
SPECTRA = ("random", "decaying", "low-rank")


class Cell(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    spectrum: str
    with_vectors: bool

    def __str__(self) -> str:
        size = " x ".join(map(str, self.shape))
        return f"{size} {self.dtype} {self.spectrum}{'' if self.with_vectors else ', values only'}"


def shapes(most_columns: int) -> Iterator[tuple[int, ...]]:
    """Square, tall and wide; alone, and in a batch."""
    for n in (3, 8, 16, 32, 64, 128, 256, 512, 1024, 2048):
        if n > most_columns:
            return
        long = n * (4 if n <= 512 else 2)
        yield from [(n, n), (long, n), (n, long)][: 1 if n == 2048 else 3]
        if n <= 256:
            yield max(20_000, 1_000_000 // n // 4), n
        if n <= 128:
            yield from ((max(8, 20_000 // n**2), *each) for each in ((n, n), (long, n), (n, long)))


@functools.lru_cache(2)
def matrices(shape: tuple[int, ...], is_complex: bool, spectrum: str) -> Any:
    """Decaying values span twelve powers of ten, and a low rank is an eighth of the full one."""
    random = np.random.default_rng(1)
    *batch, rows, columns = shape

    def normal(*size: int) -> Any:
        parts = random.normal(size=(1 + is_complex, *batch, *size))
        return parts[0] + 1j * parts[1] if is_complex else parts[0]

    n = min(rows, columns)
    if spectrum == "random":
        return normal(rows, columns)
    if spectrum == "low-rank":
        return normal(rows, max(1, n // 8)) @ normal(max(1, n // 8), columns)
    u, v = (np.linalg.qr(normal(size, n))[0] for size in (rows, columns))
    return u * np.geomspace(1, 1e-12, n) @ v.swapaxes(-1, -2)


def times_of(solve: Callable[..., Any], row: dict[Cell, Any], patience: float) -> list[float]:
    """A library takes a whole row in its turn, once the last one's idle threads stop spinning."""
    time.sleep(0.12 if patience and next(iter(row.values())).size > 2000 else 0)
    calls = (functools.partial(solve, a, False, cell.with_vectors) for cell, a in row.items())
    return [best_seconds(call, patience) for call in calls]


def peer_times(row: dict[Cell, Any], patience: float) -> Any:
    """NumPy works in double precision for any type, and SciPy loops over a batch in Python."""
    if min(next(iter(row)).shape) >= 512:
        return times_of(scipy.linalg.svd, row, patience)
    is_loop_slow = math.prod(next(iter(row)).shape[:-2]) > 100
    peers = [np.linalg.svd, scipy.linalg.svd][: 1 if is_loop_slow else 2]
    return np.min([times_of(solve, row, patience) for solve in peers], 0)


def check(cell: Cell, a: Any) -> None:
    u, s, vh = warpcomb.svd(a, False)
    error = np.linalg.norm(a - u * s[..., None, :] @ vh) / np.linalg.norm(a)
    require(error < 40 * np.finfo(a.dtype).eps, f"{cell}: a residual of {error}")


def row_of(shape: tuple[int, ...], spectrum: str) -> dict[Cell, Any]:
    typed = {x: matrices(shape, "complex" in x, spectrum).astype(x) for x in TYPES}
    return {Cell(shape, x, spectrum, vectors): typed[x] for vectors in (True, False) for x in TYPES}


def gaussian_basis(rows: int, columns: int, last_centre: float, width: float) -> Any:
    gaps = np.linspace(0, 1, rows)[:, None] - np.linspace(0, last_centre, columns)
    return np.exp(-(gaps**2) / (2 * width**2))


def compare_uneven(sizes: tuple[int, ...]) -> None:
    """Graded matrices span twenty powers of ten, and the kernels' tails underflow."""
    gejsv = functools.partial(scipy.linalg.lapack.dgejsv, joba=2, jobr=0)
    gesdd = functools.partial(scipy.linalg.svd, full_matrices=False)
    cases = []
    for n in sizes:
        a, grades = matrices((n, n), False, "random"), np.geomspace(1, 1e-20, n)
        cases += [
            ("graded columns", a * grades, gejsv),
            ("graded rows", a * grades[:, None], gejsv),
        ]
    for shape in [(200, 100, 0.5, 0.012), (200, 100, 1.6, 0.012), (300, 300, 0.5, 0.012)]:
        cases.append(("kernel", gaussian_basis(*shape), gesdd))
    for name, a, peer in cases:
        times = []
        for solve in (functools.partial(warpcomb.svd, full_matrices=False), peer):
            times.append(best_seconds(functools.partial(solve, a), 0.05 * len(sizes)))
            time.sleep(0.12)
        against = "gejsv" if peer is gejsv else "gesdd"
        print(
            f"{name} {a.shape}: {times[0] * 1e3:.3f} ms; {times[1] / times[0]:.2f} times {against}"
        )


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--columns", type=int, nargs=2, default=(3, 2048), metavar=("FROM", "TO"))
    arguments = parser.parse_args()
    if arguments.only == "gpu":
        return
    least, most = (3, 3) if arguments.quick else arguments.columns
    compare_uneven((16,) if arguments.quick else (16, 32, 64, 128, 256, 512))
    ratios = {}
    print(
        "shape, spectrum: each type with vectors, then without; and the ms of float64 with vectors"
    )
    for shape, spectrum in itertools.product(shapes(most), SPECTRA):
        if min(shape[-2:]) < least:
            continue
        row, patience = row_of(shape, spectrum), 0 if arguments.quick else 0.02
        ours = times_of(warpcomb.svd, row, patience)
        for cell in itertools.islice(row, len(TYPES) if min(shape) <= 512 else 0):
            check(cell, row[cell])
        ratios |= zip(row, np.divide(peer_times(row, patience), ours), strict=True)
        figures = " ".join(f"{ratios[cell]:6.2f}" for cell in row)
        print(f"{shape!s:18} {spectrum:9} {figures} {ours[1] * 1e3:10.3f}", flush=True)
    print(f"median of {len(ratios)} cells: {np.median(list(ratios.values())):.2f}; the worst:")
    for cell in sorted(ratios, key=ratios.__getitem__)[:5]:
        print(f"{ratios[cell]:6.2f} {cell}")


if __name__ == "__main__":
    main()
