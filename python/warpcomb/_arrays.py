"""Takes the caller's arrays without copying them, and answers in their kind."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core

_DLPACK_CUDA = 2


def _is(value: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def gpu_of(value: Any) -> int | None:
    """Return the ordinal of the GPU that holds `value`, if one does."""
    if not hasattr(value, "__dlpack_device__"):
        return None
    kind, index = value.__dlpack_device__()
    return int(index) if kind == _DLPACK_CUDA else None


def to_numpy(value: Any) -> NDArray[Any]:
    if _is(value, "torch", "Tensor"):
        value = value.cpu()
    elif _is(value, "cupy", "ndarray"):
        value = value.get()
    return np.asarray(value)


def _check_bytes(array: Any) -> None:
    if array.ndim != 1 or not str(array.dtype).endswith(("uint8", "S1")):
        raise TypeError(
            f"a text array must be one-dimensional uint8, not {array.dtype} "
            f"of shape {tuple(array.shape)}"
        )


def host_bytes(value: Any) -> NDArray[np.uint8]:
    """View a buffer, or an array in host memory, as contiguous bytes."""
    if not hasattr(value, "dtype") or isinstance(value, bytes):
        try:
            value = np.asarray(memoryview(value))
        except TypeError:
            raise TypeError(
                f"a text must be str, bytes or a uint8 array, not {type(value).__name__}"
            ) from None
    _check_bytes(value)
    return np.ascontiguousarray(to_numpy(value)).view(np.uint8)


def borrow_bytes(value: Any, context: _core.Context) -> Any:
    """Return `value` as the extension takes it. Work queued on the caller's stream comes first."""
    gpu = gpu_of(value)
    if gpu is None:
        return host_bytes(value)
    _check_bytes(value)
    if _is(value, "torch", "Tensor"):
        value = value.contiguous()
    elif _is(value, "cupy", "ndarray"):
        value = sys.modules["cupy"].ascontiguousarray(value)
    return value.__dlpack__(stream=context.cuda_stream(gpu))


def in_kind_of(model: Any, array: NDArray[Any]) -> Any:
    """Return `array` in the library, and on the device, of `model`."""
    if _is(model, "torch", "Tensor"):
        return sys.modules["torch"].as_tensor(array, device=model.device)
    if _is(model, "cupy", "ndarray"):
        with model.device:
            return sys.modules["cupy"].asarray(array)
    return array


def on_gpu_like(model: Any) -> bool:
    """Whether results for `model` belong in a GPU's memory."""
    return gpu_of(model) is not None and (
        _is(model, "torch", "Tensor") or _is(model, "cupy", "ndarray")
    )


def adopt(model: Any, exported: Any) -> Any:
    """Wrap GPU memory from the extension in the library of `model`, without copying."""
    return sys.modules["torch" if _is(model, "torch", "Tensor") else "cupy"].from_dlpack(exported)
