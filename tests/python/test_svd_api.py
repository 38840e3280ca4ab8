import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import warpcomb

RANDOM = np.random.default_rng(0)
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


def errors(a, u, s, vh):
    """The worst relative residual, and entry of U* U - I and V* V - I."""
    scale = np.abs(a).max((-2, -1), keepdims=True).astype(float)
    a, u, vh, s = a / scale, u.astype(complex), vh.astype(complex), s[..., None, :] / scale
    residual = np.linalg.norm(a - u * s @ vh, axis=(-2, -1)) / np.linalg.norm(a, axis=(-2, -1))
    grams = (u.conj().swapaxes(-1, -2) @ u, vh @ vh.conj().swapaxes(-1, -2))
    return np.array([residual.max(), max(abs(g - np.eye(s.shape[-1])).max() for g in grams)])


def assert_as_good_as_lapack(a, **options):
    # NumPy's own gesdd works in double precision whatever the type.
    gesdd = pytest.importorskip("scipy.linalg").svd
    theirs = [np.array(x) for x in zip(*(gesdd(item, False) for item in a), strict=True)]
    bound = 10 * np.maximum(errors(a, *theirs), np.finfo(a.dtype).eps)
    assert (errors(a, *warpcomb.svd(a, False, **options)) <= bound).all(), (a.shape, options)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "c16"])
def test_errors_are_within_ten_times_lapacks(device, dtype):
    for shape in [
        (200, 3, 3),
        (20, 32, 32),
        (8, 128, 100),
        (8, 5, 500),
        (1, 200, 200),
        (1, 3000, 50),
    ]:
        a = RANDOM.normal(size=shape) + (1j * RANDOM.normal(size=shape) if "c" in dtype else 0)
        u, s, vh = np.linalg.svd(a, False)
        for matrix in (a, a + 100, u * np.logspace(0, -12, s.shape[-1]) @ vh):
            assert_as_good_as_lapack(matrix.astype(dtype), device=device)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("method", ["auto", "jacobi", "block"])
def test_so_are_those_on_the_reference_matrices(device, method):
    folder = Path(os.environ.get("WARPCOMB_TEST_DATA", "../shared/data")) / "numeric/svd"
    if not folder.exists():
        (pytest.fail if os.environ.get("WARPCOMB_REQUIRE_DATA") == "1" else pytest.skip)("no data")
    matrices = [a for a in map(np.load, folder.glob("*.npy")) if a.ndim == 2]
    assert len(matrices) >= 27
    for a in matrices:
        for copies in (1, 8):
            assert_as_good_as_lapack(np.stack([a] * copies), device=device, method=method)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("shape", [(4, 6), (2, 3, 7, 2), (0, 3), (2, 3, 0), (0, 2, 2), (300, 2)])
def test_it_answers_as_numpy_does(device, shape):
    a = RANDOM.integers(-9, 9, shape)[..., ::-1]
    for full in (True, False):
        ours, theirs = warpcomb.svd(a, full, device=device), np.linalg.svd(a, full)
        assert [(x.shape, x.dtype) for x in ours] == [(x.shape, x.dtype) for x in theirs]
        assert np.allclose(ours.U.swapaxes(-1, -2) @ ours.U, np.eye(ours.U.shape[-1]))
    strided = a.astype(float).repeat(2, -2)[..., ::-2, :]
    assert np.allclose(warpcomb.svd(strided, compute_uv=False, device=device), theirs.S)


def test_hermitian_reads_the_lower_triangle():
    a = np.array([[2, 0], [1j, 3]])
    assert np.allclose(warpcomb.svd(a, hermitian=True).S, np.linalg.svd(a, hermitian=True).S)


def test_noise_variance_does_not_cancel():
    x = RANDOM.normal(size=(500, 3)) * [1e9, 1, 1]
    assert warpcomb.PCA(1).fit(x).noise_variance_ == pytest.approx(1, 0.2)


def test_errors():
    with pytest.raises(np.linalg.LinAlgError, match="row 1, column 1 is infinite"):
        warpcomb.svd(np.diag([1, np.inf, 2]))
    with pytest.raises(ValueError, match="full factors"):
        warpcomb.svd(np.broadcast_to(1.0, (5_000_000, 2)))
    with pytest.raises(ValueError, match="has 2 singular values"):
        warpcomb.svd(np.eye(2), rank=3)


@pytest.mark.parametrize(
    ("shape", "unit"), [((2100, 100), 1), ((701, 659), 1), ((461, 461), 1j), ((3100, 200), 1j)]
)
def test_threads_change_nothing(shape, unit):
    a = RANDOM.normal(size=shape) + unit * RANDOM.normal(size=shape)
    u, s, vh = alone = warpcomb.svd(a, False, threads=1, device="cpu")
    for one, many in zip(alone, warpcomb.svd(a, False, device="cpu"), strict=True):
        assert np.array_equal(one, many)
    assert np.linalg.norm(a - u * s @ vh) < 5e-15 * np.linalg.norm(a)
    for vectors in (u, vh.T):
        assert abs(vectors.conj().T @ vectors - np.eye(len(s))).max() < 5e-15


def test_pca_is_an_estimator():
    checks = pytest.importorskip("sklearn.utils.estimator_checks")
    results = checks.check_estimator(warpcomb.PCA(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 30


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("shape", "components"), [((50, 6), None), ((5, 30), 3), ((900, 300), 2), ((50, 6), 0.8)]
)
def test_pca_agrees_with_scikit_learn(device, shape, components):
    x = RANDOM.normal(size=shape) * 0.8 ** np.arange(shape[1]) + 5
    theirs = (
        pytest.importorskip("sklearn.decomposition")
        .PCA(components, whiten=True, svd_solver="full")
        .fit(x)
    )
    ours = pickle.loads(pickle.dumps(warpcomb.PCA(components, whiten=True, device=device).fit(x)))
    for name in ("components_", "explained_variance_ratio_", "singular_values_", "noise_variance_"):
        assert np.allclose(getattr(ours, name), getattr(theirs, name), 0, 1e-7), name
    scores = ours.transform(x)
    assert np.allclose(scores, theirs.transform(x), 0, 1e-6)
    assert np.allclose(ours.inverse_transform(scores), theirs.inverse_transform(scores), 0, 1e-6)


def test_float32_dates_keep_their_variance():
    x = np.column_stack([RANDOM.normal(size=70), 20240301 + np.arange(70) % 14]).astype("f4")
    wanted = np.linalg.eigvalsh(np.cov(x.T.astype(float)))[::-1]
    assert wanted[0] > 10
    for fit in (warpcomb.PCA().fit, warpcomb.PCA().partial_fit):
        assert fit(x).explained_variance_ == pytest.approx(wanted, rel=1e-6)


@pytest.mark.parametrize(("first", "step"), [(20240301, 1), (1.7e9, 60)])
def test_float32_dates_and_times_are_standardized(first, step):
    x = np.column_stack([RANDOM.normal(size=70), first + step * (np.arange(70) % 14)]).astype("f4")
    wanted = x.astype(float).std(0)
    assert warpcomb.PCA(standardize=True).fit(x).scale_ == pytest.approx(wanted, rel=1e-6)
    model = warpcomb.KernelFuzzyCMeans(2, standardize=True).fit(x[:, 1:])
    assert np.ptp(model.cluster_centers_) > wanted[1]


def test_a_column_that_holds_no_numbers_is_named():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"size": [1.0, 2, 4], "day": pd.date_range("2020", periods=3)})
    with pytest.raises(TypeError, match="numeric type: 'day'"):
        warpcomb.PCA().fit(frame)


@pytest.mark.parametrize("factor", [1, 100, 1000])
def test_a_huge_float32_row_leaves_the_variances_their_digits(factor):
    random = np.random.default_rng(1)
    x = (100 + 30 * random.normal(size=(40000, 48)).cumsum(1) / 7).astype("f4")
    x[0] *= factor
    wanted = np.linalg.eigvalsh(np.cov(x.T.astype(float)))[::-1]
    pca = warpcomb.PCA(2, device="cpu").fit(x)
    assert pca.explained_variance_ == pytest.approx(wanted[:2], rel=3e-6)
    assert pca.noise_variance_ == pytest.approx(wanted[2:].mean(), rel=3e-5)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("shape", [(2000, 48), (3000, 130), (40, 60)])
def test_huge_features_do_not_swamp_the_scores_of_small_components(shape, device):
    random = np.random.default_rng(2)
    for _ in range(5):
        x = random.normal(size=shape) + 3 * random.normal(size=(shape[0], 1))
        x *= 10.0 ** random.integers(-9, 9, shape[1])
        scores = warpcomb.PCA(whiten=True, device=device).fit_transform(x)[:, : shape[0] - 1]
        assert abs(np.cov(scores.T) - np.eye(scores.shape[1])).max() < 1e-4


def test_constant_and_repeated_features_have_no_variance():
    x = RANDOM.normal(size=(30, 2))
    x = np.column_stack([x, np.full(30, 0.1), x.sum(1)]) + 1e3
    pca = warpcomb.PCA(standardize=True, whiten=True).fit(x)
    assert pca.explained_variance_[2:].tolist() == [0, 0]
    assert not pca.transform(x)[:, 2:].any()


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_arrays_stay_on_the_gpu(library):
    module = pytest.importorskip(library)
    place = (lambda a: module.tensor(a).cuda()) if library == "torch" else module.asarray
    with (
        module.cuda.stream(module.cuda.Stream())
        if library == "torch"
        else module.cuda.Stream(non_blocking=True)
    ):
        for shape in [(100, 9, 5), (8, 16000, 32), (8, 32, 16000), (700, 1700), (1600, 1600)]:
            a = place(RANDOM.normal(size=shape)).swapaxes(-1, -2)
            u, s, vh = warpcomb.svd(a, False)
            assert type(u) is type(a)
            assert float(abs(u * s[..., None, :] @ vh - a).max()) < 1e-11
        x = RANDOM.normal(size=(500, 8)).astype("f4") + 1e3
        scores = warpcomb.PCA(3).fit_transform(place(x))
        assert float(abs(scores - place(warpcomb.PCA(3).fit_transform(x))).max()) < 1e-5


def test_hermitian_ignores_the_imaginary_part_of_the_diagonal():
    parts = np.random.default_rng(3).normal(size=(2, 4, 7, 7))
    a = parts[0] + 1j * parts[1]
    wanted = np.linalg.svd(a, compute_uv=False, hermitian=True)
    np.testing.assert_allclose(warpcomb.svd(a, compute_uv=False, hermitian=True), wanted, 1e-12)
    with pytest.raises(np.linalg.LinAlgError, match="square"):
        warpcomb.svd(np.ones((3, 1)), hermitian=True)
