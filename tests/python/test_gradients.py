"""The gradients' formulas against finite differences in NumPy, and then through PyTorch."""

import numpy as np
import pytest
import warpcomb
from warpcomb import _gradients, linalg

RANDOM = np.random.default_rng(0)
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
SHAPES = [(4, 4), (2, 5, 3), (3, 5)]
CUBE = np.array(np.meshgrid(*[[-1.0, 1]] * 3)).reshape(3, 8).T


def like(x):
    return RANDOM.normal(size=x.shape) + (
        1j * RANDOM.normal(size=x.shape) if x.dtype == complex else 0
    )


def assert_gradients(function, inputs, gradients_of):
    """Along a random direction, for a random linear loss."""
    results = function(*inputs)
    grads, moves = [like(x) for x in results], [like(x) * 1e-6 for x in inputs]

    def loss(sign):
        moved = function(*(x + sign * move for x, move in zip(inputs, moves, strict=True)))
        return sum(np.vdot(g, x).real for g, x in zip(grads, moved, strict=True))

    found = zip(gradients_of(results, grads), moves, strict=True)
    assert sum(np.vdot(g, move).real for g, move in found) == pytest.approx(
        (loss(1) - loss(-1)) / 2, 1e-6
    )


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_formulas_of_svd_and_polar(shape, dtype):
    a = like(np.empty(shape, dtype))
    assert_gradients(
        lambda x: warpcomb.svd(x, False),
        [a],
        lambda found, grads: [_gradients.of_svd(found, *grads)],
    )
    for x in (a, linalg.polar(a).u):  # All the values of the second are 1.
        for side in ("right", "left"):
            assert_gradients(
                lambda x, side=side: linalg.polar(x, side),
                [x],
                lambda _, grads, x=x, side=side: [
                    _gradients.of_polar(x, warpcomb.svd(x, False), side, *grads)
                ],
            )


@pytest.mark.parametrize("size", [2, 3, 4])
def test_the_formula_of_kabsch(size):
    sets = [(*RANDOM.normal(size=(2, 5, 7, size)), RANDOM.random((5, 7)))]
    for inputs in [*sets, (CUBE[None], 2 * CUBE[None], np.ones((1, 8)))]:
        assert_gradients(
            linalg.kabsch,
            inputs,
            lambda found, grads, x=inputs: _gradients.of_kabsch(x, found, grads, warpcomb.svd),
        )


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("shape", SHAPES)
def test_gradcheck(torch, shape, dtype, device):
    a = torch.tensor(like(np.empty(shape, dtype)), device=device, requires_grad=True)
    for function in (
        lambda x: warpcomb.svd(x, False),
        lambda x: warpcomb.svd(x, compute_uv=False),
        lambda x: warpcomb.svd(x).U[..., :2],
        lambda x: warpcomb.svd(x, rank=2),
        lambda x: warpcomb.svd(x[..., :3, :3], hermitian=True).S,
        linalg.polar,
        lambda x: linalg.polar(x, "left"),
    ):
        assert torch.autograd.gradcheck(function, a, fast_mode=device == "cuda")


def test_second_derivatives(torch):
    a, b = (torch.tensor(x, requires_grad=True) for x in RANDOM.normal(size=(2, 5, 3)))
    assert torch.autograd.gradgradcheck(lambda x: warpcomb.svd(x, False), a)
    assert torch.autograd.gradgradcheck(lambda x: warpcomb.svd(x, compute_uv=False), a)
    assert torch.autograd.gradgradcheck(linalg.polar, torch.complex(a, b))
    assert torch.autograd.gradgradcheck(linalg.kabsch, (a, b))


def test_only_a_loss_of_repeated_vectors_lacks_a_gradient():
    factors = warpcomb.svd(np.diag([3.0, 1, 1]))
    for column in (0, 1):
        grad_u = np.outer(np.ones(3), np.eye(3)[column])
        found = _gradients.of_svd(factors, grad_u, np.ones(3), np.zeros((3, 3)))
        assert np.isfinite(found).all() == (column == 0)


@pytest.mark.parametrize("device", DEVICES)
def test_gradcheck_of_kabsch_and_at_repeated_values(torch, device):
    def tracked(*arrays):
        return [torch.tensor(x, device=device, requires_grad=True) for x in arrays]

    a, b = RANDOM.normal(size=(2, 6, 3)), RANDOM.normal(size=(6, 3))
    assert torch.autograd.gradcheck(linalg.kabsch, tracked(a, b, RANDOM.random(6)))
    assert torch.autograd.gradcheck(lambda x: linalg.kabsch(x, b), tracked(a))
    assert torch.autograd.gradcheck(linalg.kabsch, tracked(CUBE, 2 * CUBE))
    assert torch.autograd.gradcheck(linalg.polar, tracked(np.eye(3)))
    (same,) = tracked(CUBE)
    linalg.kabsch(same, CUBE).rmsd.backward()
    assert same.grad.isfinite().all()
