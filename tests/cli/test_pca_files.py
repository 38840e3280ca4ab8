"""`warpcomb pca` on files that it never holds whole or dense."""

import json
import resource
import subprocess

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose

RANDOM = np.random.default_rng(0)


def scores_of(x, count):
    x = x - x.mean(0)
    vectors = np.linalg.eigh(x.T @ x)[1][:, ::-1][:, :count]
    return x @ (vectors * np.sign(vectors[abs(vectors).argmax(0), range(count)]))


@pytest.mark.parametrize("order", ["rows", "columns", "shuffled"])
def test_matrix_market_in_any_order(cli, order):
    x = scipy.sparse.random(60, 25, 0.3, random_state=1)
    places = {"rows": np.argsort(x.row), "columns": np.lexsort((x.row, x.col))}.get(
        order, RANDOM.permutation(x.nnz)
    )
    # Each entry comes as two halves.
    lines = "".join(f"{x.row[i] + 1} {x.col[i] + 1} {x.data[i] / 2}\n" * 2 for i in places)
    cli.file("x.mtx", f"%%MatrixMarket matrix coordinate real general\n60 25 {2 * x.nnz}\n{lines}")
    for options, dense in [((), x.toarray()), (("--transpose",), x.toarray().T)]:
        cli.out("pca", "x.mtx", "--components", "3", "--scores", "s.npy", *options)
        assert_allclose(np.load(cli.folder / "s.npy"), scores_of(dense, 3), atol=1e-12)


def test_matrix_market_with_symmetry(cli):
    text = "%%MatrixMarket matrix coordinate integer symmetric\n3 3 {}\n1 1 4\n2 1 1\n2 3 7\n"
    cli.out("pca", cli.file("x.mtx", text.format(3)), "--components", "2", "--scores", "s.npy")
    dense = np.array([[4.0, 1, 0], [1, 0, 7], [0, 7, 0]])
    assert_allclose(np.load(cli.folder / "s.npy"), scores_of(dense, 2), atol=1e-12)
    message = cli.error("pca", cli.file("x.mtx", text.format(4) + "1 2 1\n"))
    assert "line 6: a matrix with symmetry lists one triangle" in message


def test_a_sparse_file_that_would_not_fit_dense(cli):
    size = 200_000
    values = 1 / np.arange(1, size + 1)
    scipy.io.mmwrite(cli.folder / "x.mtx", scipy.sparse.diags(values), symmetry="general")
    rows = cli.out("pca", "x.mtx", "--components", "2").splitlines()[1:]
    assert_allclose([float(row.split()[1]) for row in rows], values[:2] ** 2 / size, 1e-4)
    assert "all the components, unlike a number of them, would take" in cli.error("pca", "x.mtx")


def test_a_long_array_comes_in_chunks(cli):
    x = RANDOM.integers(0, 9 + 20 * np.arange(12), (400_000, 12)).astype("f4")
    np.save(cli.folder / "x.npy", x)
    cli.out("pca", "x.npy", "--components", "2", "--scores", "s.npy")
    assert_allclose(np.load(cli.folder / "s.npy"), scores_of(x.astype(float), 2), atol=1e-9)
    x[-1, 3] = np.nan
    np.save(cli.folder / "x.npy", x)
    assert "counting from row 349524: the entry at row 50475, column 3 is NaN" in cli.error(
        "pca", "x.npy"
    )


@pytest.mark.resources
def test_an_array_larger_than_memory(cli):
    x = np.lib.format.open_memmap(cli.folder / "x.npy", "w+", "u1", (10_000_000, 10))
    x[::2, 4] = 2
    x.flush()
    table = subprocess.check_output(
        ["warpcomb", "pca", cli.folder / "x.npy", "--threads", "1", "--device", "cpu"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (600 << 20,) * 2),
    )
    assert float(table.split()[5]) == pytest.approx(1)


@pytest.mark.parametrize("rows", [300, 1_500_000])
def test_a_float32_sum_that_varies_by_rounding_is_not_standardized(cli, rows):
    x = RANDOM.normal(size=(rows, 3)).astype("f4")
    x[:, 2] = np.where(x[:, 2] < 0, 1, np.nextafter(np.float32(1), 2))
    np.save(cli.folder / "x.npy", x)
    report = json.loads(cli.out("pca", "x.npy", "--standardize", "--json"))
    assert report["explained_variance"][2] == 0
