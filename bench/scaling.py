"""Each Dask job on local workers of one thread. Usage: scaling.py [--quick] [WORKERS...]"""

import sys
import tempfile
import uuid
import warnings
from collections.abc import Callable
from pathlib import Path

import dask.array as da
import numpy as np
import warpcomb.dask as spread
from common import median_seconds
from distributed import Client, wait
from warpcomb import dag

BLOCKS = 32


def anew(array: da.Array) -> da.Array:
    """Under another name, so that Dask does not reuse the last run's results."""
    return array.map_blocks(np.asarray, name=uuid.uuid4().hex)


def make_jobs(folder: Path, divisor: int) -> dict[str, Callable[[], object]]:
    random, lazy = np.random.default_rng(1), da.random.default_rng(1)
    text, path = random.choice(np.frombuffer(b"ACGT", np.uint8), 2**24 // divisor), folder / "text"
    if not path.exists():
        path.write_bytes(text.tobytes() * BLOCKS)
    words = [text[i * 40 : i * 40 + 24].tobytes() for i in range(1000)]
    cut = {"partition_size": len(text), "device": "cpu"}

    def held(rows: int, *rest: int) -> da.Array:
        shape = (rows // divisor, *rest)
        array = lazy.normal(size=shape, chunks=(shape[0] // BLOCKS, *rest)).astype("f4").persist()
        wait(array)
        return array

    soft, stack, rows = held(8192, 18444), held(400_000, 16, 16), held(8_000_000, 16)
    start = random.normal(size=(16, 16))
    model = spread.KernelFuzzyCMeans(
        16, init=start, fuzziness=1.2, max_iter=10, tol=0, device="cpu", threads=1
    )
    nodes = np.arange(100_000 // divisor)
    graph, likely = dag.Graph(nodes[1:] // 3, nodes[1:]), 1.0 + nodes % 7
    return {
        "approx, 512 MiB, 32 patterns": lambda: spread.approx(words[:32], path, 3, **cut),
        "match, 512 MiB, 1,000 patterns": lambda: spread.match(words, path, **cut),
        "turbo_decode, 8,192 blocks": lambda: wait(
            spread.turbo_decode(anew(soft), 6144, iterations=24, device="cpu").bits.persist()
        ),
        "turbo_simulate, 20,000 frames": lambda: spread.turbo_simulate(
            6144, 0.7, frames=20_000 // divisor, device="cpu"
        ),
        "svd, 400,000 of 16 x 16": lambda: wait(spread.svd(anew(stack), device="cpu").U.persist()),
        "PCA, 8M x 16": lambda: spread.PCA(device="cpu", threads=1).fit(anew(rows)),
        "KernelFuzzyCMeans, 8M x 16, 10 iterations": lambda: model.fit(rows),
        "risk, 100,000 nodes, 8,192 samples": lambda: spread.risk(
            graph, likely / 2, likely, 2 * likely, samples=8192, device="cpu"
        ),
    }


def main() -> None:
    warnings.filterwarnings("ignore", "the fit collapsed")  # The rows have no clusters.
    divisor = 64 if "--quick" in sys.argv else 1
    seconds: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for workers in [int(word) for word in sys.argv[1:] if word.isdigit()] or [2]:
            with Client(n_workers=workers, threads_per_worker=1, dashboard_address=None):
                for name, job in make_jobs(Path(folder), divisor).items():
                    seconds.setdefault(name, []).append(
                        f"{median_seconds(job, 1 if divisor > 1 or workers == 1 else 3):.2f}"
                    )
    for name, figures in seconds.items():
        print(f"| {name} | {' | '.join(figures)} |")


if __name__ == "__main__":
    main()
