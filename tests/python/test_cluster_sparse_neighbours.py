"""The neighbours' kernel on wide, sparse rows, whose anchors stay sparse."""

import json
import pickle

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from sklearn.metrics import adjusted_rand_score
from warpcomb import KernelFuzzyCMeans

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


def texts(rows, own_share=0.6, seed=0):
    """Each of four topics has 50 words of its own, among 900."""
    random = np.random.default_rng(seed)
    topics = np.arange(rows) % 4
    own = 50 * topics[:, None] + random.integers(50, size=(rows, 30))
    words = np.where(
        random.random(own.shape) < own_share, own, random.integers(900, size=own.shape)
    )
    places = np.repeat(np.arange(rows), 30), words.ravel()
    return scipy.sparse.csr_array((1 + random.random(words.size), places), (rows, 900)), topics


def fit(rows, clusters=4, weights=None, **options):
    return KernelFuzzyCMeans(clusters, space="feature", **options).fit(rows, sample_weight=weights)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("standardize", [False, True])
def test_it_is_the_fit_of_the_dense_rows(device, dtype, standardize):
    rows, topics = texts(400)
    rows, weights = rows.astype(dtype), 1 + np.arange(400) % 3
    got = fit(rows, weights=weights, standardize=standardize, device="cpu")
    wanted = fit(rows.toarray(), weights=weights, standardize=standardize, device="cpu")
    assert_allclose(got.memberships_, wanted.memberships_, atol=1e-5)
    assert standardize or adjusted_rand_score(topics, got.labels_) == 1
    assert_allclose(got.cluster_centers_, wanted.cluster_centers_, atol=1e-5)
    new = texts(50, seed=1)[0].astype(dtype)
    for given in (new, new.toarray()):
        found = got.set_params(device=device).predict_proba(given)
        assert_allclose(found, wanted.predict_proba(new.toarray()), atol=1e-5)


def test_more_components_than_clusters_and_a_range():
    rows, topics = texts(400, own_share=1)
    labels = fit(rows, 2).labels_
    assert [len({*labels[topics == k]}) for k in range(4)] == [1] * 4
    assert adjusted_rand_score(topics, fit(rows, (2, 6)).labels_) == 1


def test_a_sample_stands_for_all_and_empty_rows_count():
    rows, topics = texts(1000)
    rows = scipy.sparse.vstack([rows, scipy.sparse.csr_array((3, 900))], format="csr")
    labels = fit(rows, n_landmarks=400).labels_
    assert adjusted_rand_score(topics, labels[:1000]) > 0.95
    assert len({*labels[1000:]}) == 1


def test_the_model_stays_small_and_is_checked(tmp_path):
    rows = texts(400)[0]
    model, path = fit(rows), tmp_path / "model.json"
    assert len(pickle.dumps(model)) < 400 * 900 * 2
    model.save(path)
    assert_allclose(
        KernelFuzzyCMeans.load(path).predict_proba(rows), model.memberships_, atol=1e-12
    )
    saved = json.loads(path.read_text())
    for key, at, value in [("columns", 0, 900), ("columns", 1, 0), ("offsets", 1, 10**6)]:
        anchors = {name: [*values] for name, values in saved["anchors"].items()}
        anchors[key][at] = value
        path.write_text(json.dumps(saved | {"anchors": anchors}))
        with pytest.raises(ValueError, match="do not agree"):
            KernelFuzzyCMeans.load(path)
