import pickle

import numpy as np
import pytest
import warpcomb
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score, silhouette_samples
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

X, Y = datasets.load_iris(return_X_y=True)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        warpcomb.KernelFuzzyCMeans(),
        warpcomb.KernelFuzzyCMeans(space="feature"),
        warpcomb.KernelFuzzyCMeans(space="feature", kernel="gaussian"),
        warpcomb.NearestPrototype(),
    ],
    ids=repr,
)
def test_is_a_scikit_learn_estimator(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 40
    assert [r["check_name"] for r in results if r["status"] == "failed"] == []


def test_indices_follow_their_definitions():
    fit = warpcomb.KernelFuzzyCMeans((2, 4), kernel="linear", fuzziness=2).fit(X)
    u, centres = fit.memberships_, fit.cluster_centers_
    objective = (u**2 * ((X[:, None] - centres) ** 2).sum(2)).sum()
    lead = abs(u[:, 0] - u[:, 1])
    assert [each["clusters"] for each in fit.comparison_] == [2, 3, 4]
    assert fit.n_clusters_ == 2
    assert -fit.score(X) == pytest.approx(objective)
    assert fit.partition_coefficient_ == pytest.approx((u**2).sum(1).mean())
    assert fit.xie_beni_ == pytest.approx(objective / 150 / ((centres[0] - centres[1]) ** 2).sum())
    silhouette = np.average(silhouette_samples(X, fit.labels_), weights=lead)
    assert fit.comparison_[0]["silhouette"] == pytest.approx(silhouette)


@pytest.mark.parametrize(
    ("kernel", "function"), [("gaussian", rbf_kernel), ("polynomial", polynomial_kernel)]
)
def test_a_precomputed_kernel_predicts_as_its_function_does(kernel, function):
    known, new = X[::2], X[1::2]
    plain = warpcomb.KernelFuzzyCMeans(3, kernel=kernel, gamma=0.25, space="feature", init=Y[::2])
    given = warpcomb.KernelFuzzyCMeans(3, kernel="precomputed", init=Y[::2])
    plain, given = pickle.loads(pickle.dumps((plain.fit(known), given.fit(function(known)))))
    assert (given.predict(function(new, known)) == plain.predict(new)).all()
    shares = given.predict_proba(function(new, known), function(new).diagonal())
    assert np.allclose(shares, plain.predict_proba(new), 0, 1e-9)
    if kernel == "polynomial":
        with pytest.raises(ValueError, match="diagonal varies"):
            given.predict_proba(function(new, known))


def test_many_rows_of_rings_go_through_landmarks():
    rings, labels = datasets.make_circles(30000, factor=0.4, noise=0.05, random_state=1)
    fit = warpcomb.KernelFuzzyCMeans(space="feature", kernel="gaussian").fit(rings.astype("f4"))
    assert adjusted_rand_score(labels, fit.labels_) > 0.99
    assert len(pickle.dumps(fit._model)) < 100_000


@pytest.mark.parametrize("kernel", ["neighbours", "gaussian"])
@pytest.mark.parametrize("seed", range(8))
def test_tied_neighbours_do_not_depend_on_scale_or_offset(seed, kernel):
    table = (np.random.default_rng(seed).random((60, 13)) < 0.3) * 1.0
    first, *others = (
        warpcomb.KernelFuzzyCMeans(5, space="feature", kernel=kernel).fit_predict(x)
        for x in (table, table * 3.7, table + 0.1)
    )
    assert [adjusted_rand_score(first, labels) for labels in others] == [1, 1]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("columns", [13, 40])
def test_tied_rows_do_not_depend_on_scale_offset_or_order(columns, dtype):
    for seed in range(8):
        table = (np.random.default_rng(seed).random((200, columns)) < 0.3).astype(dtype)
        first, *others = (
            warpcomb.KernelFuzzyCMeans(5).fit(x).predict(x[::step])
            for x, step in ((table, 1), (table * 3.7, 1), (table + 0.1, 1), (table[::-1], -1))
        )
        assert [adjusted_rand_score(first, labels) for labels in others] == [1, 1, 1]


def test_digits_are_classified():
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    digits = datasets.load_digits(return_X_y=True)
    assert cross_val_score(warpcomb.NearestPrototype(), *digits, cv=folds).mean() > 0.96


def test_a_class_starts_from_its_given_centres():
    names = np.array(["b", "a", "c"])[Y]
    fit = warpcomb.NearestPrototype(1, init={"b": X[:3]}).fit(X, names)
    assert fit.prototype_labels_.tolist() == ["a", "b", "b", "b", "c"]
    assert fit.score(X, names) > 0.9


def test_a_chosen_fuzziness_that_collapses_warns():
    with pytest.warns(ConvergenceWarning, match="collapsed.*fuzziness"):
        warpcomb.KernelFuzzyCMeans(10, fuzziness=2).fit(datasets.load_digits().data)


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_arrays_stay_on_the_gpu(library):
    module = pytest.importorskip(library)
    place = (lambda a: module.tensor(a).cuda()) if library == "torch" else module.asarray
    rows, labels = datasets.make_blobs(30000, 6, centers=4, random_state=0)
    weights = np.arange(30000) % 3
    with (
        module.cuda.stream(module.cuda.Stream())
        if library == "torch"
        else module.cuda.Stream(non_blocking=True)
    ):
        placed = place(rows.astype("f4"))[:, ::2]
        for space in ("input", "feature"):
            model = warpcomb.KernelFuzzyCMeans(4, space=space, init=labels)
            wanted = model.set_params(device="cpu").fit(rows[:, ::2], None, weights).memberships_
            got = model.set_params(device="auto").fit(placed, None, place(weights)).memberships_
            assert type(got) is type(placed)
            assert float(abs(got - place(wanted)).max()) < 1e-3
        model = warpcomb.KernelFuzzyCMeans(4, space="feature")
        wanted = model.set_params(device="cpu").fit_predict(rows.astype("f4")[:, ::2])
        got = model.set_params(device="auto").fit_predict(placed)
        assert type(got) is type(placed)
        assert int((got != place(wanted)).sum()) == 0
        strided = warpcomb.KernelFuzzyCMeans(4, device="cuda").fit(rows[:, ::2])
        assert adjusted_rand_score(strided.labels_, labels) > 0.9
        classifier = warpcomb.NearestPrototype(2).fit(placed, place(labels))
        assert type(classifier.predict(placed)) is type(placed)
        assert classifier.score(placed, place(labels)) > 0.95


def test_the_default_gamma_finds_small_clusters_and_resists_outliers():
    for sizes, centres in [
        ([950, 50], [[0, 0], [10, 0]]),
        ([2000, 50, 50], [[0, 0], [12, 0], [0, 12]]),
    ]:
        rows, labels = datasets.make_blobs(sizes, centers=centres, random_state=0)
        found = warpcomb.KernelFuzzyCMeans(len(sizes)).fit_predict(rows)
        assert adjusted_rand_score(labels, found) > 0.99
    clean = warpcomb.KernelFuzzyCMeans(3).fit(X)
    assert clean.gamma_ == pytest.approx(0.5 / X.var(0).sum())
    for outlier in (99, 1e30):
        dirty = warpcomb.KernelFuzzyCMeans(3).fit(np.vstack([X, [outlier, 3, 3, 1]]))
        assert np.allclose(dirty.cluster_centers_, clean.cluster_centers_, 0, 1e-3)


@pytest.mark.parametrize("kernel", ["neighbours", "gaussian"])
@pytest.mark.parametrize(("rows", "factor", "noise"), [(100, 0.4, 0.05), (600, 0.6, 0.03)])
def test_other_rings_are_parted_and_counted(rows, factor, noise, kernel):
    rings, labels = datasets.make_circles(rows, factor=factor, noise=noise, random_state=1)
    fit = warpcomb.KernelFuzzyCMeans((2, 5), space="feature", kernel=kernel).fit(rings)
    assert adjusted_rand_score(labels, fit.labels_) == 1


def test_a_fuzziness_that_would_underflow_is_refused():
    with pytest.raises(ValueError, match="at most 54, not 60"):
        warpcomb.KernelFuzzyCMeans(3, space="feature", fuzziness=60).fit(X.astype("f4"))
