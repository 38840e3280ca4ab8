"""Every module takes the arrays of any library, and answers in their kind."""

import numpy as np
import pytest
import warpcomb
from numpy.testing import assert_allclose, assert_array_equal
from warpcomb import approx, dag, match, turbo
from warpcomb._arrays import gpu_of, to_numpy

RANDOM = np.random.default_rng(0)


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class OnlyInterface:
    def __init__(self, array):
        self.owner, self.__cuda_array_interface__ = array, array.__cuda_array_interface__


def jax_on(platform):
    jax = pytest.importorskip("jax")
    return lambda array: jax.device_put(array, jax.devices(platform)[0])


def managed():
    cupy = pytest.importorskip("cupy")

    def place(array):
        with cupy.cuda.using_allocator(cupy.cuda.malloc_managed):
            return cupy.asarray(array)

    return place


def wrapped(wrapper):
    cupy = pytest.importorskip("cupy")
    return lambda array: wrapper(cupy.asarray(array))


def torch_on(device):
    torch = pytest.importorskip("torch")
    return lambda array: torch.tensor(array, device=device)


# How to make each kind's arrays, the library of its results, and whether they are on a GPU.
KINDS = {
    "dlpack": (lambda: lambda array: OnlyDLPack(array.copy()), "numpy", False),
    "jax": (lambda: jax_on("cpu"), "jax", False),
    "torch": (lambda: torch_on("cpu"), "torch", False),
    "jax_gpu": (lambda: jax_on("gpu"), "jax", True),
    "torch_gpu": (lambda: torch_on("cuda"), "torch", True),
    "managed": (managed, "cupy", True),
    "dlpack_gpu": (lambda: wrapped(OnlyDLPack), "cupy", True),
    "interface": (lambda: wrapped(OnlyInterface), "cupy", True),
}


class Kind:
    def __init__(self, name):
        make, self.library, self.on_gpu = KINDS[name]
        self.name, self.place = name, make()

    def read(self, result):
        assert type(result).__module__.startswith(self.library)
        assert (gpu_of(result) is not None) == self.on_gpu
        return to_numpy(result)


@pytest.fixture(params=[pytest.param(x, marks=[pytest.mark.gpu] * KINDS[x][2]) for x in KINDS])
def kind(request, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    return Kind(request.param)


def test_searches(kind):
    text = kind.place(np.frombuffer(b"xxushers GATTACA", np.uint8))
    matches = match.Dictionary(["he", "hers"]).search(text, kind.place(np.array([2, 8, 16], "i4")))
    assert kind.read(matches.end).tolist() == [4, 6]
    assert kind.read(matches.pattern).tolist() == [0, 1]
    assert ("cuda" in matches.engine) == kind.on_gpu
    assert len(match.Dictionary(["none"]).search(text)) == 0
    hits = approx.search("GATTAGA", text, 1)
    assert kind.read(hits.start).tolist() == [9]
    assert hits[0].end == 16


def test_svd_and_pca(kind):
    a = RANDOM.normal(size=(3, 40, 5)).astype("f4")
    u, s, vh = map(kind.read, warpcomb.svd(kind.place(a), full_matrices=False))
    assert_allclose(u * s[:, None] @ vh, a, atol=1e-5)
    whole = RANDOM.integers(-9, 9, (6, 6), "i4")
    for hermitian in (False, True):
        values = warpcomb.svd(kind.place(whole), compute_uv=False, hermitian=hermitian)
        assert_allclose(kind.read(values), np.linalg.svd(whole, False, False, hermitian), 1e-12)
    for rows in (a[0], whole):
        scores = warpcomb.PCA(2).fit_transform(kind.place(rows))
        assert_allclose(kind.read(scores), warpcomb.PCA(2).fit_transform(rows), atol=1e-5)


def test_clusters(kind):
    labels = np.arange(200, dtype="i4") % 2
    rows = (RANDOM.normal(size=(200, 3)) + 9 * labels[:, None]).astype("f4")
    weights = kind.place(np.ones(200, "f4"))
    fitted = warpcomb.KernelFuzzyCMeans(2).fit(kind.place(rows), sample_weight=weights)
    assert len(set(kind.read(fitted.labels_) ^ labels)) == 1
    model = warpcomb.NearestPrototype(2).fit(kind.place(rows), kind.place(labels + 5))
    assert_array_equal(kind.read(model.predict(kind.place(rows))), labels + 5)


def test_graphs(kind):
    ends = [np.array(x, "i4") for x in ([0, 0, 1, 2], [1, 2, 3, 3])]
    weights = np.array([2**30, 2**30, 7, 2**30], "i4")  # Their sums need 64 bits.
    if not kind.on_gpu:  # Results for a graph in host memory are NumPy's.
        kind.library = "numpy"
    graph = dag.Graph(*map(kind.place, ends), node_weights=kind.place(weights))
    assert kind.read(dag.distances(graph)).tolist() == [2**30, 2**31, 2**30 + 7, 3 * 2**30]
    assert kind.read(dag.schedule(graph).earliest_finish)[-1] == 3 * 2**30
    assert kind.read(dag.distances(tuple(map(kind.place, ends)))).tolist() == [0, 1, 1, 2]


def test_harq(kind):
    block = turbo.TransportBlock(6200, qm=2)
    payload = RANDOM.integers(0, 2, 6200, "i4")
    first = 1 - 2 * kind.read(block.encode(kind.place(payload), 10000)).astype("f4")
    second = first.copy()
    first[5000:], second[:5000] = 0, RANDOM.normal(0, 50, 5000)
    buffer = block.combine(kind.place(first))
    assert not kind.read(block.decode(buffer).passed)
    buffer = block.combine(kind.place(second), buffer=buffer)
    assert_array_equal(kind.read(block.decode(buffer).bits), payload)


def test_results_go_into_the_callers_own_memory_or_are_refused(kind):
    bits = RANDOM.integers(0, 2, 40, "u1")
    frame = 1 - 2 * turbo.encode(bits).astype("f4")
    out, sums = kind.place(np.zeros(40, "u1")), kind.place(np.ones(132, "f4"))
    if kind.library == "jax":
        with pytest.raises(TypeError, match="writable"):
            turbo.decode(kind.place(frame), 40, out=out)
        assert kind.read(turbo.combine(kind.place(-np.ones(132, "f4")), 40, 0, sums)).max() == 0
        assert kind.read(sums).min() == 1
        return
    turbo.decode(kind.place(frame), 40, out=out)
    turbo.combine(kind.place(-np.ones(132, "f4")), 40, 0, sums)
    assert_array_equal(to_numpy(out), bits)
    assert not to_numpy(sums).any()


def test_a_tensor_that_requires_gradients_is_refused():
    torch = pytest.importorskip("torch")
    a = torch.ones(132, 2, requires_grad=True)
    calls = [
        lambda: warpcomb.linalg.pinv(a),
        lambda: warpcomb.PCA().fit(a),
        lambda: warpcomb.KernelFuzzyCMeans(1).fit(a.detach(), sample_weight=a[:, 0]),
        lambda: turbo.decode(a[:, 0], 40),
        lambda: dag.distances(([0], [1]), node_weights=a[0]),
    ]
    for call in calls:
        with pytest.raises(TypeError, match="requires gradients"):
            call()
        with torch.no_grad():
            call()


def test_jax_cannot_trace_through_it():
    jax = pytest.importorskip("jax")
    with pytest.raises(TypeError, match=r"[Tt]race"):
        jax.grad(lambda a: warpcomb.svd(a, compute_uv=False).sum())(np.eye(2, dtype="f4"))


@pytest.mark.gpu
def test_a_tensors_own_gpu_is_selected_while_it_is_exported(monkeypatch):
    torch = pytest.importorskip("torch")
    selections, exporter = [], torch.Tensor.__dlpack__

    class Selection(torch.cuda.device):
        def __enter__(self):
            selections.append(self.idx)
            return super().__enter__()

        def __exit__(self, *failure):
            selections.pop()
            return super().__exit__(*failure)

    def export(self, **settings):
        assert selections[-1] == self.device.index
        return exporter(self, **settings)

    a = torch.eye(3, device=f"cuda:{torch.cuda.device_count() - 1}")
    monkeypatch.setattr(torch.cuda, "device", Selection)
    monkeypatch.setattr(torch.Tensor, "__dlpack__", export)
    assert warpcomb.svd(a, compute_uv=False, device="cuda").tolist() == [1, 1, 1]


@pytest.mark.gpu
def test_plain_cuda_is_the_current_gpu():
    torch = pytest.importorskip("torch")
    for index in range(torch.cuda.device_count()):
        with torch.cuda.device(index):
            torch.zeros(1, device="cuda")
            assert f"cuda:{index}" in approx.search("A", "A", 0, device="cuda").engine
