"""The routes for a GPU whose float64 is slow, forced on any."""

import numpy as np
import pytest
import warpcomb
from numpy.testing import assert_allclose

pytestmark = pytest.mark.gpu


@pytest.fixture
def force(monkeypatch):
    """A new thread count makes a new context, which reads the environment."""

    def begin():
        monkeypatch.setenv("WARPCOMB_SLOW_FLOAT64", "1")
        monkeypatch.setenv("CUBLAS_EMULATION_STRATEGY", "eager")
        return {"device": "cuda", "threads": 37}

    return begin


def table(rows, columns, ratio):
    random = np.random.default_rng(0)
    turn = np.linalg.qr(random.normal(size=(columns, columns)))[0]
    return np.float32(
        1000 + random.normal(size=(rows, columns)) * ratio ** np.arange(columns) @ turn
    )


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("rows", "columns"), [(2311, 11), (300_001, 130)])
def test_pca_multiplies_in_float32(force, rows, columns, order):
    x = np.asarray(table(rows, columns, 0.97), order=order)
    wanted = warpcomb.PCA(5, device="cpu").fit(np.float64(x))
    usual = warpcomb.PCA(5, device="cuda").fit_transform(x)
    model = warpcomb.PCA(5, **force())
    scores = model.fit_transform(x)
    assert_allclose(model.explained_variance_, wanted.explained_variance_, 3e-6)
    assert_allclose(scores, wanted.transform(np.float64(x)), atol=2e-4)
    assert not np.array_equal(scores, usual)


def test_pca_keeps_small_variances(force):
    x = table(50_000, 40, 0.7)
    wanted = warpcomb.PCA(20, device="cpu").fit(np.float64(x)).explained_variance_
    assert_allclose(warpcomb.PCA(20, **force()).fit(x).explained_variance_, wanted, 3e-6)


@pytest.mark.parametrize("shape", [(700, 700), (30_000, 200), (40, 200, 200)])
def test_the_svd_keeps_its_digits(force, shape):
    a = np.float32(np.random.default_rng(0).normal(size=shape) * np.logspace(0, -3, shape[-1]))
    u, s, vh = warpcomb.svd(a, full_matrices=False, **force())
    assert_allclose(s, np.linalg.svd(np.float64(a), compute_uv=False), 1e-6)
    assert_allclose(u * s[..., None, :] @ vh, a, atol=1e-5)
