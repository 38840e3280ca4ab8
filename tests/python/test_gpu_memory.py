"""What stays on a GPU between calls, and what happens when its memory is short."""

import os
import subprocess
import sys

import numpy as np
import pytest
import warpcomb
from numpy.testing import assert_allclose
from test_faults_api import JOBS, fill_the_gpu
from warpcomb import approx, match, turbo

MEBIBYTE = 1 << 20


@pytest.mark.parametrize("prepare", JOBS)
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_calls_go_on_after_memory_is_released(prepare, device):
    job = prepare(1, device=device)
    wanted = job()
    warpcomb.release_memory()
    assert_allclose(job(), wanted, 0)


@pytest.mark.gpu
@pytest.mark.parametrize("module", ["svd", "pca", "cluster", "match", "turbo"])
def test_little_stays_after_a_large_call(module):
    cupy = pytest.importorskip("cupy")
    rows = cupy.random.default_rng(0).standard_normal((4_000_000, 128), dtype="f4")
    job = {
        "svd": lambda n: warpcomb.svd(rows[:n], full_matrices=False),
        "pca": lambda n: warpcomb.PCA(2).fit(rows[:n]),
        "cluster": lambda n: warpcomb.KernelFuzzyCMeans(64, max_iter=1, tol=0).fit(rows[:n]),
        "match": lambda n: match.Dictionary(["needle"]).search(rows[:n].view("u1").ravel()),
        "turbo": lambda n: turbo.simulate(6144, 2, frames=n // 400),
    }[module]

    def unused():
        cupy.get_default_memory_pool().free_all_blocks()
        return cupy.cuda.runtime.memGetInfo()[0]

    job(20_000)  # Loads the kernels and the libraries.
    warpcomb.release_memory()
    before = unused()
    job(len(rows))
    assert before - unused() < 640 * MEBIBYTE
    warpcomb.release_memory()
    assert before - unused() < 64 * MEBIBYTE


@pytest.mark.gpu
def test_auto_returns_to_the_gpu_after_a_shortage():
    cupy = pytest.importorskip("cupy")
    text = np.random.default_rng(0).choice(np.frombuffer(b"ACGT", np.uint8), 20_000_000)
    searcher = approx.Searcher([text[i * 99 : i * 99 + 100].tobytes() for i in range(30)], 25)
    searcher.search(cupy.asarray(text[:99]), threads=2)  # Starts CUDA for this context.
    for _ in range(2):
        warpcomb.release_memory()
        hogs = fill_the_gpu(cupy, 0)
        try:
            assert "cpu" in searcher.search(text, threads=2).engine
        finally:
            hogs.clear()
        assert "cuda" in searcher.search(text, threads=2).engine


@pytest.mark.gpu
def test_a_gpu_without_memory_pools():
    code = (
        "import numpy, test_faults_api as t\n"
        "for f in t.JOBS:\n"
        "    numpy.testing.assert_allclose(f(1, device='cuda')(), f(1, device='cpu')(), 1e-9)"
    )
    environment = {**os.environ, "WARPCOMB_NO_MEMORY_POOLS": "1"}
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=os.path.dirname(__file__), env=environment
    )
    assert done.returncode == 0


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("rows", "columns", "dtype"), [(20_000_000, 128, "f4"), (4_500_000, 6, "c16")]
)
def test_householders_q_beyond_cusolvers_sizes(rows, columns, dtype):
    cupy = pytest.importorskip("cupy")
    if cupy.cuda.runtime.memGetInfo()[1] < 24 * rows * columns:
        pytest.skip("this GPU is too small")
    a = (
        cupy.random.default_rng(0)
        .standard_normal((rows, columns), dtype="f4")
        .astype(dtype, copy=False)
    )
    a[:, 1] = a[:, 0]  # A lack of rank leads to Householder's QR.
    if dtype == "c16":
        a[:, 2] = 1j * a[:, 2] + a[:, 3]
    u, s, vh = warpcomb.svd(a, full_matrices=False)
    assert_allclose(((u[:999] * s) @ vh).get(), a[:999].get(), atol=1e-4)
    assert_allclose(((u[-999:] * s) @ vh).get(), a[-999:].get(), atol=1e-4)
    assert_allclose((u.conj().T @ u).get(), np.eye(columns), atol=1e-3)
    del a, u
    cupy.get_default_memory_pool().free_all_blocks()


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("offset", [0, 3000])
@pytest.mark.parametrize("is_wide", [False, True])
def test_a_long_matrix_is_factored_by_tiles(dtype, offset, is_wide):
    """The offset makes the columns so alike that they take a second pass, over a whole copy."""
    cupy = pytest.importorskip("cupy")
    a = cupy.random.default_rng(0).standard_normal((700_001, 100), dtype=dtype)
    a = (a + offset) * cupy.linspace(1, 9, 100, dtype=dtype)
    u, s, vh = (x.astype("f8") for x in warpcomb.svd(a.T if is_wide else a, full_matrices=False))
    u, vh = (vh.T, u.T) if is_wide else (u, vh)
    rounding = 1000 * np.finfo(dtype).eps
    assert abs(u * s @ vh - a).max() < rounding * abs(a).max()
    assert abs(u.T @ u - cupy.eye(100)).max() < rounding
