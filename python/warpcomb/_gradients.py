"""The gradients of `svd`, `polar` and `kabsch`, in arithmetic that NumPy and PyTorch share.

The gradient of a real loss L for a complex array X is the G with dL = Re sum(conj(G) dX).
"""

from collections.abc import Callable
from typing import Any

from ._libraries import library_of

Factors = tuple[Any, Any, Any]


def _adjoint(x: Any) -> Any:
    return x.swapaxes(-1, -2).conj()


def _skew(x: Any) -> Any:
    return x - _adjoint(x)


def _inverse(x: Any, s: Any) -> Any:
    """Return 1 / x, for a sum or difference of the values `s`; or 0 where that is only rounding."""
    module = library_of(x).module
    is_zero = abs(x) <= 4 * module.finfo(s.dtype).eps * s
    return module.where(is_zero, 0, 1 / module.where(is_zero, 1, x))


def _outside(u: Any, s: Any, vh: Any, scaled_u: Any, scaled_vh: Any) -> Any:
    """Return the part that turns U, or V, out of its span, given their gradients."""
    per_value = _inverse(s, s * 0)
    if u.shape[-2] > s.shape[-1]:
        return (scaled_u - u @ (_adjoint(u) @ scaled_u)) * per_value[..., None, :] @ vh
    if vh.shape[-1] > s.shape[-1]:
        return u * per_value[..., None, :] @ (scaled_vh - (scaled_vh @ _adjoint(vh)) @ vh)
    return 0


def _with_phase_rule(u: Any, vh: Any, grad_u: Any, grad_vh: Any) -> Any:
    """Return the gradient of Vh, with what the loss owes to each largest entry staying real."""
    module = library_of(u).module
    turn = ((u.conj() * grad_u).sum(-2) - (vh.conj() * grad_vh).sum(-1)).imag
    largest = module.amax(vh.real, -1)[..., None]
    is_peak = (vh.real == largest) & ((vh.real == largest).cumsum(-1) == 1)
    return grad_vh + 1j * is_peak * (turn[..., None] / largest)


def of_svd(factors: Factors, grad_u: Any, grad_s: Any, grad_vh: Any) -> Any:
    """Take thin factors. The gradients of the vectors are None if the loss uses neither."""
    u, s, vh = factors
    from_values = u * grad_s[..., None, :] @ vh
    if grad_u is None:
        return from_values
    if u.dtype != s.dtype:
        grad_vh = _with_phase_rule(u, vh, grad_u, grad_vh)
    left, right = _skew(_adjoint(u) @ grad_u), _skew(vh @ _adjoint(grad_vh))
    across, down = s[..., None, :], s[..., None]
    per_gap = _inverse(across - down, across + down)
    # The vectors of a repeated value have no derivative, which matters if the loss uses them.
    module = library_of(u).module
    is_used = abs(grad_u).sum(-2) + abs(grad_vh).sum(-1) != 0
    is_undefined = is_used & ((per_gap == 0).sum(-1) > 1)
    within = (left + right) * module.where(is_undefined[..., None], module.nan, per_gap)
    within = within + (left - right) * _inverse(across + down, across * 0)
    return from_values + u @ (within / 2) @ vh + _outside(u, s, vh, grad_u, grad_vh)


def _of_rotation(factors: Factors, grad: Any) -> Any:
    """For U Vh. Only sums of two values divide, so repeated ones do no harm."""
    u, s, vh = factors
    grad_u, across, down = grad @ _adjoint(vh), s[..., None, :], s[..., None]
    within = _skew(_adjoint(u) @ grad_u) * _inverse(across + down, abs(across) + abs(down))
    return u @ within @ vh + _outside(u, s, vh, grad_u, _adjoint(u) @ grad)


def of_polar(a: Any, factors: Factors, side: str, grad_u: Any, grad_p: Any) -> Any:
    """P is U* A, or on the left side A U*."""
    rotation = factors[0] @ factors[2]
    if side == "right":
        return rotation @ grad_p + _of_rotation(factors, grad_u + a @ _adjoint(grad_p))
    return grad_p @ rotation + _of_rotation(factors, grad_u + _adjoint(grad_p) @ a)


def of_kabsch(
    inputs: Factors, results: Factors, grads: Factors, svd: Callable[[Any], Factors]
) -> Factors:
    """Return the gradients of a, b and the weights, for every item of the results' batch."""
    a, b, weights = inputs
    rotation, _, rmsd = results
    total = weights.sum(-1)[..., None]
    shares = (weights / total)[..., None]
    centre = (shares * a).sum(-2)[..., None, :]
    a, b = a - centre, b - (shares * b).sum(-2)[..., None, :]
    grad_translation = grads[1][..., None, :]

    # Where the best fit would reflect, the rotation takes the last value as negative.
    covariance = _adjoint(b) @ (shares * a)
    vh = svd(covariance)[2]
    u = rotation @ _adjoint(vh)
    signed = (u * (covariance @ _adjoint(vh))).sum(-2)
    grad_covariance = _of_rotation((u, signed, vh), grads[0] - _adjoint(grad_translation) @ centre)

    # The mean square is least at this rotation, so a change in that does not move it.
    gaps = a @ _adjoint(rotation) - b
    per_gap = (grads[2] * _inverse(rmsd, rmsd * 0))[..., None, None]
    pull = per_gap * gaps - grad_translation
    along = a @ _adjoint(grad_covariance)
    grad_shares = (b * along + gaps * (per_gap * gaps / 2 - grad_translation)).sum(-1)
    grad_weights = (grad_shares - (shares[..., 0] * grad_shares).sum(-1)[..., None]) / total
    return shares * (b @ grad_covariance + pull @ rotation), shares * (along - pull), grad_weights
