"""A column that is constant but for rounding is constant, and one with a real spread is kept."""

import numpy as np
import pytest
import warpcomb
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
GROUPS = np.arange(300) % 3


def row_sums(dtype, terms, total):
    shares = np.random.default_rng(terms).dirichlet(np.ones(terms), len(GROUPS)).astype(dtype)
    sums = (shares * np.array(total, dtype)).cumsum(1, dtype)[:, -1]
    assert len(set(sums)) > 1
    return sums


def table_with(column):
    noise = np.random.default_rng(0).normal(size=(len(GROUPS), 2))
    return np.column_stack([(noise + 12 * GROUPS[:, None]).astype(column.dtype), column])


ROUNDED = {
    "dose": np.where(np.arange(300) % 2, 0.3, 0.1 + 0.2),
    "sum of 4": row_sums("f8", 4, 1),
    "sum of 1000": row_sums("f8", 1000, 100),
    "huge sum": row_sums("f8", 20, -1e20),
    "tiny sum": row_sums("f8", 20, 1e-20),
    "15 digits": np.where(np.arange(300) % 2, 0.999999999999999, 1),
    "cancellation": (np.linspace(0, 1, 300) * 30 + 0.1) - np.linspace(0, 1, 300) * 30,
    "float32 sum": row_sums("f4", 30, 1),
    "huge float32 sum": row_sums("f4", 5, 1e9),
}
SPREAD = {
    "1e9 and noise": 1e9 + GROUPS * 1e-4,
    "nanoseconds": 1.7e18 + GROUPS * 1e5,
    "tiny units": GROUPS * 1e-30,
    "float32 counts": (1e6 + GROUPS).astype("f4"),
    "float32 dates": (20240302 + 2 * GROUPS).astype("f4"),
}


@pytest.fixture(scope="module")
def spread():
    distributed = pytest.importorskip("distributed")
    with distributed.Client(processes=False, dashboard_address="127.0.0.1:0"):
        yield pytest.importorskip("warpcomb.dask")


def assert_ignores_the_last_column(pca, table):
    wanted = PCA().fit(scale(table[:, :-1].astype(float))).explained_variance_
    assert_allclose(pca.explained_variance_, [*wanted, 0], 1e-9)
    assert pca.scale_[-1] == 1


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", ROUNDED)
def test_rounding_is_no_variance(device, name):
    table = table_with(ROUNDED[name])
    assert_ignores_the_last_column(warpcomb.PCA(standardize=True, device=device).fit(table), table)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("space", ["input", "feature"])
@pytest.mark.parametrize("name", ROUNDED)
def test_rounding_parts_no_clusters(device, space, name):
    table, weights = table_with(ROUNDED[name]), np.arange(300) % 4 + 1
    model = warpcomb.KernelFuzzyCMeans(3, space=space, standardize=True, device=device)
    wanted = model.fit(table[:, :-1], sample_weight=weights).memberships_
    assert_allclose(model.fit(table, sample_weight=weights).memberships_, wanted, atol=1e-4)
    assert adjusted_rand_score(GROUPS, model.labels_) == 1
    with pytest.raises(ValueError, match="distinct rows, but there is 1"):
        model.fit(table[:, -1:])


@pytest.mark.parametrize("name", ROUNDED)
def test_rounding_moves_no_prototypes(name):
    table, model = table_with(ROUNDED[name]), warpcomb.NearestPrototype(2, standardize=True)
    wanted = model.fit(table[:, :-1], GROUPS).prototypes_
    assert_allclose(model.fit(table, GROUPS).prototypes_[:, :-1], wanted, atol=1e-3)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", SPREAD)
def test_a_small_spread_is_kept(device, name):
    column = SPREAD[name]
    table, offsets = table_with(column), column.astype(float) - column[0]
    wanted = PCA().fit(scale(np.column_stack([table[:, :-1], offsets / offsets.max()])))
    got = warpcomb.PCA(standardize=True, device=device).fit(table)
    assert_allclose(got.explained_variance_, wanted.explained_variance_, 1e-6)
    model = warpcomb.KernelFuzzyCMeans(3, standardize=True, device=device)
    assert adjusted_rand_score(GROUPS, model.fit_predict(column[:, None])) == 1


def test_a_spread_just_above_rounding_swamps_no_component():
    random = np.random.default_rng(1)
    table = np.column_stack([random.normal(size=(300, 3)), 1 + random.normal(size=300) * 5e-14])
    wanted = PCA().fit(scale((table - [0, 0, 0, 1]) * [1, 1, 1, 1e15])).explained_variance_
    assert_allclose(warpcomb.PCA(standardize=True).fit(table).explained_variance_, wanted, 1e-9)


@pytest.mark.parametrize("name", ["dose", "huge sum", "float32 sum"])
def test_dask_has_the_same_rule(spread, name):
    table = table_with(ROUNDED[name])
    lazy = pytest.importorskip("dask.array").from_array(table, (110, -1))
    assert_ignores_the_last_column(spread.PCA(standardize=True).fit(lazy), table)
    labels = spread.KernelFuzzyCMeans(3, standardize=True).fit(lazy).labels_.compute()
    assert adjusted_rand_score(GROUPS, labels) == 1
