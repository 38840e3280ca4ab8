"""`warpcomb.linalg`, and the options of `svd` that NumPy's lacks."""

import numpy as np
import pytest
import scipy.linalg
import warpcomb
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation
from warpcomb import linalg
from warpcomb._arrays import to_numpy

RANDOM = np.random.default_rng(0)
SHAPES = [
    (3, 3),
    (50, 7, 2),
    (2, 5, 3, 6),
    (9, 40, 30),
    (300, 200),
    (20, 700),
    (2000, 1),
    (1, 1600),
]


@pytest.fixture(
    params=["numpy", *(pytest.param(x, marks=pytest.mark.gpu) for x in ("torch", "cupy"))]
)
def place(request):
    module = pytest.importorskip(request.param)
    return (lambda a: module.tensor(a).cuda()) if request.param == "torch" else module.asarray


def normal(shape, dtype="f8"):
    imaginary = 1j * RANDOM.normal(size=shape) if "c" in dtype else 0
    return (RANDOM.normal(size=shape) + imaginary).astype(dtype)


def assert_close(got, wanted, roundings=1000):
    got, wanted = to_numpy(got), np.asarray(wanted)
    assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
    assert_allclose(
        got, wanted, 0, roundings * np.finfo(got.dtype).eps * abs(wanted).max(initial=1)
    )


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "c16"])
def test_polar_and_pinv_agree_with_their_peers(place, dtype):
    for a in (normal(shape, dtype) for shape in SHAPES):
        assert_close(linalg.pinv(place(a)), np.linalg.pinv(a))
        for side in ("right", "left"):
            for got, wanted in zip(
                linalg.polar(place(a), side), scipy.linalg.polar(a, side), strict=True
            ):
                assert_close(got, wanted)


@pytest.mark.parametrize("dtype", ["f4", "f8", "c16"])
@pytest.mark.parametrize(
    ("rows", "columns"),
    [(9, 4), (4, 9), (5, 5), (5000, 40), (60, 60), (3000, 1), (1, 1700), (0, 3), (3, 0)],
)
def test_lstsq_agrees_with_numpy(place, dtype, rows, columns):
    a = normal((rows, columns), dtype)
    for matrix in (a, np.hstack([a, a])):
        for b in (normal(rows, dtype), normal((rows, 3), dtype)):
            cutoff = 1e-5 if dtype == "f4" else None
            got, wanted = (
                linalg.lstsq(place(matrix), place(b), cutoff),
                np.linalg.lstsq(matrix, b, cutoff),
            )
            assert got.rank == wanted[2]
            for i in (0, 1, 3):
                assert_close(got[i], wanted[i])


def test_lstsq_takes_stacks(place):
    a, b = normal((30, 8, 3)), normal((30, 8))
    got = linalg.lstsq(place(a), place(b))
    for i, (x, residuals, rank, _) in enumerate(map(np.linalg.lstsq, a, b)):
        assert_close(got.x[i], x)
        assert_close(got.residuals[i], residuals)
        assert got.rank[i] == rank
    assert_close(linalg.lstsq(place(a), place(b[0])).x[0], to_numpy(got.x[0]))
    assert_close(linalg.lstsq(place(a[0]), place(b[..., None])).x[0, :, 0], to_numpy(got.x[0]))


def test_pinv_never_inverts_rounding():
    for dtype in ("f4", "f8"):
        a = (normal((300, 2)) @ normal((2, 200))).astype(dtype)
        assert_close(linalg.pinv(a), np.linalg.pinv(a, 1e-5))
    assert_array_equal(linalg.pinv(np.diag([4.0, 1]), rtol=0.5), np.diag([0.25, 0]))
    assert_array_equal(linalg.pinv(np.zeros((2, 3), int)), np.zeros((3, 2)))


@pytest.mark.parametrize("points", [4, 100, 3000])
def test_kabsch_agrees_with_scipy(place, points):
    a, b, weights = normal((6, points, 3)) + 1e3, normal((points, 3)), RANDOM.random(points)
    weights[0] = 0
    got = linalg.kabsch(place(a), place(b), weights=weights)
    for i, each in enumerate(a):
        centres = [np.average(x, 0, weights) for x in (b, each)]
        rotation, distance = Rotation.align_vectors(b - centres[0], each - centres[1], weights)
        assert_allclose(to_numpy(got.rotation[i]), rotation.as_matrix(), atol=1e-9)
        assert_allclose(
            to_numpy(got.translation[i]), centres[0] - rotation.apply(centres[1]), atol=1e-6
        )
        assert float(got.rmsd[i]) == pytest.approx(distance / weights.sum() ** 0.5)


@pytest.mark.parametrize("size", [1, 2, 3, 5, 70])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_kabsch_recovers_a_motion(place, size, dtype):
    rotation = np.linalg.qr(normal((4, size, size)))[0]
    rotation[..., 0] *= np.linalg.det(rotation)[:, None]
    a, translation = normal((4, 3 * size, size)), normal((4, size))
    b = a @ rotation.swapaxes(1, 2) + translation[:, None]
    got = linalg.kabsch(place(a.astype(dtype)), place(b.astype(dtype)))
    for each, wanted in zip(got, (rotation, translation, np.zeros(4)), strict=True):
        assert_close(each, wanted.astype(dtype), 200)


def test_kabsch_of_degenerate_sets_is_a_rotation():
    for a in (np.ones((1, 3)), np.outer([1, 2, 5], [1, 1, 0]), np.eye(3)):
        rotation, translation, rmsd = linalg.kabsch(a, -a)
        assert np.linalg.det(rotation) == pytest.approx(1)
        assert_allclose(a @ rotation.T + translation, -a, atol=1e-14)
        assert isinstance(rmsd, float)


def test_a_bad_item_is_named_or_spoils_only_itself(place):
    a = normal((70_000, 3, 3))
    a[60_000, 1, 2] = np.nan
    good = np.nan_to_num(a)
    calls = {
        "in matrix 60000, the entry at row 1, column 2": (warpcomb.svd, linalg.polar, linalg.pinv),
        "in matrix 60000 of b, the entry": (
            lambda x, **options: linalg.kabsch(place(good), x, **options),
            lambda x, **options: linalg.lstsq(place(good), x, **options),
        ),
    }
    for message, functions in calls.items():
        for function in functions:
            with pytest.raises(np.linalg.LinAlgError, match=message):
                function(place(a))
            found = function(place(a), errors="nan")
            first = to_numpy(found[0] if isinstance(found, tuple) else found)
            assert np.flatnonzero(np.isnan(first).any((1, 2))).tolist() == [60_000]


def test_bad_arguments():
    a = normal((5, 3))
    for call, message in [
        (lambda: linalg.kabsch(a, a[:4]), "same points"),
        (lambda: linalg.kabsch(a, a, [1, 1, -1, 1, 1]), "0 or more"),
        (lambda: linalg.kabsch(a, a, np.zeros(5)), "not all 0"),
        (lambda: linalg.kabsch(a, a, np.ones(3)), "5 points"),
        (lambda: linalg.kabsch(a[:0], a[:0]), "hold points"),
        (lambda: linalg.lstsq(a, np.ones(3)), "5 rows"),
        (lambda: linalg.polar(a, "top"), "side"),
        (lambda: linalg.pinv(a, -1), "cutoff"),
        (lambda: warpcomb.svd(a, cutoff=2), "cutoff"),
        (lambda: warpcomb.svd(a, errors="skip"), "errors"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_a_cutoff_keeps_the_values_above_it(place):
    a = np.stack([np.diag([1, 0.5, 1e-4, 1e-9]), np.diag([20, 1e-3, 0, 0])])
    u, s, vh = warpcomb.svd(place(a), cutoff=1e-3)
    assert (tuple(u.shape), tuple(vh.shape)) == ((2, 4, 2), (2, 2, 4))
    assert s.tolist() == [[1, 0.5], [20, 0]]
    assert warpcomb.svd(place(a[0]), compute_uv=False, cutoff=1e-6).tolist() == [1, 0.5, 1e-4]
    assert warpcomb.svd(place(a[0]), cutoff=1e-6, rank=1).S.tolist() == [1]
