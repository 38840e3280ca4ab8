import numpy as np
import pytest
import warpcomb
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

CLASSES = np.digitize(np.hypot(*np.ogrid[-1:1:90j, -1:1:110j]), [0.4, 0.8])
NOISE = np.random.default_rng(0).normal(size=CLASSES.shape)
IMAGE = 60.0 + 50 * CLASSES + 25 * NOISE


def wrong(labels):
    return np.mean(labels.reshape(CLASSES.shape) != CLASSES)


@pytest.mark.parametrize("smooth", [ndimage.uniform_filter, ndimage.median_filter])
@pytest.mark.parametrize("impulses", ["none", "salt and pepper", "random"])
def test_it_beats_a_filter(smooth, impulses):
    random = np.random.default_rng(1)
    spoilt = random.choice([0, 255], IMAGE.shape)
    if impulses != "salt and pepper":
        spoilt = IMAGE if impulses == "none" else random.uniform(0, 255, IMAGE.shape)
    image = np.where(random.random(IMAGE.shape) < 0.1, spoilt, IMAGE).clip(0, 255)
    plain = warpcomb.KernelFuzzyCMeans(3, kernel="linear", fuzziness=2)
    filtered = plain.fit_predict(smooth(image, 3).reshape(-1, 1))
    assert wrong(warpcomb.segment(image, 3).labels) < wrong(filtered)


SQUARE = np.pad(np.ones((96, 96), int), 48)
LINES = (np.indices(SQUARE.shape)[1] % 24 == 5).astype(int)
DOTS = LINES * LINES.T
SPOTS = ndimage.binary_dilation(DOTS, iterations=2).astype(int)
GRID = np.indices(SQUARE.shape)


def enlarged(random):
    return np.kron(60 + 80 * SQUARE[::2, ::2] + random.normal(0, 30, (96, 96)), np.ones((2, 2)))


# The classes, a function that draws the image, and the share that may be wrong.
HARD = {
    "low counts": (SQUARE, lambda r: r.poisson(0.2 + 1.8 * SQUARE), 0.005),
    "speckle": (SQUARE, lambda r: (20 + 120 * SQUARE) * r.gamma(2, 0.5, SQUARE.shape), 0.009),
    "enlarged": (SQUARE, enlarged, 0.01),
    "repeated rows": (
        SQUARE,
        lambda r: (SQUARE + r.normal(0, 0.4, SQUARE.shape))[::2].repeat(2, 0),
        0.005,
    ),
    "a glaring patch": (
        SQUARE,
        lambda r: r.normal(60 + 80 * SQUARE, 15) + 4000 * (GRID < 3).all(0),
        0.001,
    ),
    "lines among specks": (LINES, lambda r: 255 * (LINES | (r.random(LINES.shape) < 0.002)), 0.001),
    "faint lines": (LINES, lambda r: r.normal(60 + 80 * LINES, 5), 0),
    "clean dots": (DOTS, lambda r: 200 * DOTS, 0),
    "noisy dots": (DOTS, lambda r: r.normal(20 + 200 * DOTS, 3), 0),
    "small spots": (SPOTS, lambda r: 20 * r.poisson(2 + 4 * SPOTS), 0.012),
}


@pytest.mark.parametrize("name", HARD)
def test_hard_cases(name):
    classes, draw, bound = HARD[name]
    for seed in range(3):
        labels = warpcomb.segment(draw(np.random.default_rng(seed)), 2).labels
        assert np.mean(labels != classes) <= bound


def test_the_results_agree_with_each_other():
    found = warpcomb.segment(IMAGE, 3)
    labels, memberships, centres = found
    assert_array_equal(labels, memberships.argmax(-1))
    assert_allclose(memberships.sum(-1), 1, 1e-6)
    assert_allclose(centres, [60, 110, 160], atol=2)
    assert found.noise == pytest.approx(25, 0.1)
    assert found.spatial == pytest.approx(1, 0.1)
    assert_array_equal(warpcomb.segment(IMAGE, 3, found.spatial).labels, labels)


def test_without_neighbours_it_is_the_estimator():
    plain = warpcomb.KernelFuzzyCMeans(3).fit(IMAGE.reshape(-1, 1))
    found = warpcomb.segment(IMAGE, 3, spatial=0)
    assert_allclose(found.centres, plain.cluster_centers_[:, 0], atol=0.01)
    assert_allclose(found.memberships.reshape(-1, 3), plain.memberships_, atol=1e-3)


def test_nothing_depends_on_scale_offset_type_or_layout():
    image = IMAGE.round().clip(0, 255)
    wanted = warpcomb.segment(image, 3).labels
    forms = [image.astype(x) for x in ("u1", ">i2", "f2", "f4", "i8")]
    forms += [image * 1e-200, image + 1e12, np.asfortranarray(image), image[::-1].copy()[::-1]]
    for form in forms:
        assert np.mean(warpcomb.segment(form, 3).labels != wanted) < 1e-3


def test_channels_lie_on_any_axis():
    image = np.stack(
        [IMAGE, 200 - 50 * (CLASSES == 1) + 25 * NOISE[::-1], NOISE.T.reshape(90, 110)]
    )
    first = warpcomb.segment(image, 3, channel_axis=0)
    last = warpcomb.segment(np.dstack(image), 3, channel_axis=-1)
    assert wrong(first.labels) < 0.01
    assert_allclose(first.centres, [[60, 200, 0], [110, 150, 0], [160, 200, 0]], atol=3)
    assert_array_equal(first.memberships, last.memberships)


@pytest.mark.parametrize(
    ("image", "settings", "message"),
    [
        (np.zeros((90, 110, 3)), {}, "pass channel_axis=-1"),
        (np.zeros(9), {}, "2 or 3 axes"),
        (np.zeros((0, 9)), {}, "empty"),
        (IMAGE, {"mask": np.ones((3, 3))}, "must have the shape"),
        (IMAGE, {"spatial": -1}, "from 0 to 100"),
        (IMAGE[..., None], {"channel_axis": 3}, "channel_axis is 3"),
    ],
)
def test_mistakes_are_named(image, settings, message):
    with pytest.raises(ValueError, match=message):
        warpcomb.segment(image, 3, **settings)


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_an_image_stays_on_the_gpu(library):
    module = pytest.importorskip(library)
    place = (lambda a: module.tensor(a).cuda()) if library == "torch" else module.asarray
    image = np.stack([IMAGE, -IMAGE]).astype("i2")
    wanted = warpcomb.segment(image, 2, channel_axis=0, mask=CLASSES > 0, device="cpu")
    for mask in (CLASSES > 0, place(CLASSES)):
        got = warpcomb.segment(place(image), 2, channel_axis=0, mask=mask)
        assert type(got.labels) is type(place(image))
        assert float(abs(got.memberships - place(wanted.memberships)).max()) < 1e-3
