"""Takes the caller's arrays without copying them, and answers in their kind."""

import contextlib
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
    if gpu_of(value) is None:
        return host_bytes(value)
    _check_bytes(value)
    return export(contiguous(value) if on_gpu_like(value) else value, context)


def in_kind_of(model: Any, array: Any) -> Any:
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


def library_of(array: Any) -> Any:
    if _is(array, "torch", "Tensor"):
        return sys.modules["torch"]
    return sys.modules["cupy"] if _is(array, "cupy", "ndarray") else np


def type_name(array: Any) -> str:
    """Return the name of the elements' type, the same in every library."""
    return str(array.dtype).removeprefix("torch.")


def strided(value: Any) -> Any:
    """Return an array that the extension can read in place: NumPy's, unless it is on a GPU."""
    if _is(value, "torch", "Tensor"):
        value = value.detach().resolve_conj().resolve_neg()
        if type_name(value) == "bfloat16":  # NumPy has none.
            value = value.float()
    if on_gpu_like(value):
        return value
    array = to_numpy(memoryview(value) if isinstance(value, bytes) else value)
    has_whole_strides = all(stride % array.itemsize == 0 for stride in array.strides)
    return np.require(
        array, array.dtype.newbyteorder("="), ["A"] if has_whole_strides else ["A", "C"]
    )


def contiguous(value: Any) -> Any:
    """The same, with at least one dimension and in C order."""
    array = strided(value)
    library = library_of(array)
    if library.__name__ == "torch":
        return library.atleast_1d(array).contiguous()
    with contextlib.nullcontext() if library is np else array.device:
        return library.ascontiguousarray(array)


def is_writable(value: Any) -> bool:
    """Whether writing to contiguous(value) changes `value` itself."""
    if _is(value, "torch", "Tensor"):
        return bool(value.is_contiguous() and not value.is_neg())
    if isinstance(value, np.ndarray):
        return value.flags.carray and value.dtype.isnative
    return _is(value, "cupy", "ndarray") and bool(value.flags.c_contiguous)


def as_type(array: Any, dtype: str) -> Any:
    library = library_of(array)
    if library.__name__ == "torch":
        return array.to(getattr(library, dtype))
    return array.astype(dtype, copy=False)


def new_array(model: Any, shape: tuple[int, ...], dtype: str, zeroed: bool = False) -> Any:
    """Allocate in the library, and on the device, of an array from strided()."""
    library = library_of(model)
    make = library.zeros if zeroed else library.empty
    if library.__name__ == "torch":
        return make(shape, dtype=getattr(library, dtype), device=model.device)
    with contextlib.nullcontext() if library is np else model.device:
        return make(shape, dtype)


def export(array: Any, context: _core.Context) -> Any:
    """Hand an array to the extension. Work queued on the caller's stream comes first."""
    gpu = gpu_of(array)
    return array if gpu is None else array.__dlpack__(stream=context.cuda_stream(gpu))
