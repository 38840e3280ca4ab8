"""Joins `svd`, `polar` and `kabsch` to PyTorch's autograd. It is imported on first use.

Each forward pass is the plain function, and each backward pass is that of `_gradients`, which
PyTorch runs on the forward pass's stream, and can differentiate in turn.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch

from . import _gradients
from ._svd import svd


def _backward(function: Callable[..., Any]) -> Callable[..., Any]:
    """Keep the full precision under autocast."""

    def call(context: Any, *grads: Any) -> Any:
        with torch.autocast(context.saved_tensors[0].device.type, enabled=False):
            return function(context, *grads)

    return call


def tensors(*values: Any) -> list[Any]:
    """Return each that is not None as a tensor, on the device of one that is already."""
    device = next(x.device for x in values if isinstance(x, torch.Tensor))
    return [None if x is None else torch.as_tensor(x, device=device) for x in values]


class Svd(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, a: Any, decompose: Callable[[Any], Any]) -> Any:
        factors = tuple(decompose(a))
        context.set_materialize_grads(False)
        context.save_for_backward(*factors)
        return factors

    @staticmethod
    @_backward
    def backward(context: Any, *grads: Any) -> Any:
        """As in PyTorch's own, the vectors that complete full factors have no gradient."""
        factors = context.saved_tensors
        size, uses_vectors = factors[1].shape[-1], grads[0] is not None or grads[2] is not None

        def thin(u: Any, s: Any, vh: Any) -> _gradients.Factors:
            return u[..., :size], s, vh[..., :size, :]

        filled = (
            torch.zeros_like(x) if g is None else g for x, g in zip(factors, grads, strict=True)
        )
        grad_u, grad_s, grad_vh = thin(*filled)
        return _gradients.of_svd(
            thin(*factors), grad_u if uses_vectors else None, grad_s, grad_vh
        ), None


class Polar(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, a: Any, side: str, polar: Any, settings: dict[str, Any]) -> Any:
        context.save_for_backward(a)
        context.side, context.settings = side, settings
        return tuple(polar(a, side, **settings))

    @staticmethod
    @_backward
    def backward(context: Any, grad_u: Any, grad_p: Any) -> Any:
        a = context.saved_tensors[0].to(grad_u.dtype)
        factors = svd(a, False, **context.settings)
        return _gradients.of_polar(a, factors, context.side, grad_u, grad_p), None, None, None


class Kabsch(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(
        context: Any, a: Any, b: Any, weights: Any, kabsch: Any, settings: dict[str, Any]
    ) -> Any:
        results = tuple(kabsch(a, b, weights, **settings))
        context.save_for_backward(a, b, weights, *results)
        context.settings = settings
        return results

    @staticmethod
    @_backward
    def backward(context: Any, *grads: Any) -> Any:
        a, b, weights, *results = context.saved_tensors
        given = (a, b, torch.ones(a.shape[-2], device=a.device) if weights is None else weights)
        inputs: Any = tuple(x.to(results[0].dtype) for x in given)
        decompose = functools.partial(svd, **context.settings)
        found = _gradients.of_kabsch(inputs, tuple(results), grads, decompose)
        wanted = zip(found, given, context.needs_input_grad, strict=False)
        return *(g.sum_to_size(x.shape) if needs else None for g, x, needs in wanted), None, None
