"""What differs among the array libraries: NumPy, PyTorch, CuPy and JAX.

None is imported for an array of its own, since whoever holds such an array has done that.
"""

import contextlib
import importlib
import importlib.util
import sys
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core

DLPACK_CUDA = 2
_DLPACK_CUDA_MANAGED = 13


def gpu_of(value: Any) -> int | None:
    """Return the ordinal of the GPU that holds `value`, if one does."""
    if hasattr(value, "__dlpack_device__"):
        kind, index = value.__dlpack_device__()
        return int(index) if kind in (DLPACK_CUDA, _DLPACK_CUDA_MANAGED) else None
    if hasattr(value, "__cuda_array_interface__"):
        return _core.gpu_holding(value.__cuda_array_interface__["data"][0])
    return None


def wants_gradient(value: Any) -> bool:
    """Whether it is a tensor that PyTorch is tracking."""
    return getattr(value, "requires_grad", False) is True and sys.modules["torch"].is_grad_enabled()


class NumPy:
    """The others override what they do otherwise. A `model` is an array of this library."""

    name = "numpy"
    is_mutable = True

    @property
    def module(self) -> Any:
        return sys.modules[self.name]

    def selected(self, model: Any) -> AbstractContextManager[Any]:
        """Within this, the library computes on the device of `model`, and keeps its types."""
        return contextlib.nullcontext()

    def plain(self, array: Any) -> Any:
        """Return an array whose memory holds its values."""
        return array

    def to_numpy(self, array: Any) -> NDArray[Any]:
        return np.asarray(array)

    def place(self, model: Any, array: Any) -> Any:
        """Return a NumPy array, or one of this library, on the device of `model`."""
        return array

    def new(self, model: Any, shape: tuple[int, ...], dtype: str, zeroed: bool) -> Any:
        return (self.module.zeros if zeroed else self.module.empty)(shape, dtype)

    def copy(self, array: Any) -> Any:
        return array.copy()

    def as_type(self, array: Any, dtype: str) -> Any:
        return array.astype(dtype, copy=False)

    def as_bits(self, array: Any) -> Any:
        """View values of 16 bits as int16."""
        return array.view("int16")

    def contiguous(self, array: Any) -> Any:
        return self.module.ascontiguousarray(array)

    def is_writable(self, array: Any) -> bool:
        """Whether it can be written as it lies, in C order."""
        return isinstance(array, np.ndarray) and array.flags.carray and array.dtype.isnative


class PyTorch(NumPy):
    name = "torch"

    def selected(self, model: Any) -> AbstractContextManager[Any]:
        return self.module.cuda.device(model.device) if model.is_cuda else super().selected(model)

    def plain(self, array: Any) -> Any:
        if wants_gradient(array):
            raise TypeError(
                "this tensor requires gradients, which only svd, polar and kabsch compute: "
                "pass tensor.detach(), or call this under torch.no_grad()"
            )
        array = array.detach().resolve_conj().resolve_neg()
        return array.float() if array.dtype == self.module.bfloat16 else array  # NumPy has none.

    def to_numpy(self, array: Any) -> NDArray[Any]:
        return np.asarray(self.plain(array).cpu())

    def place(self, model: Any, array: Any) -> Any:
        return self.module.as_tensor(array, device=model.device)

    def new(self, model: Any, shape: tuple[int, ...], dtype: str, zeroed: bool) -> Any:
        make = self.module.zeros if zeroed else self.module.empty
        return make(shape, dtype=getattr(self.module, dtype), device=model.device)

    def copy(self, array: Any) -> Any:
        return array.clone()

    def as_type(self, array: Any, dtype: str) -> Any:
        return array.to(getattr(self.module, dtype))

    def as_bits(self, array: Any) -> Any:
        return array.detach().resolve_neg().view(self.module.int16)

    def contiguous(self, array: Any) -> Any:
        return self.module.atleast_1d(array).contiguous()

    def is_writable(self, array: Any) -> bool:
        return bool(array.is_contiguous() and not array.is_neg())

    def view(self, foreign: Any, gpu: int) -> Any:
        with self.module.cuda.device(gpu):
            if hasattr(foreign, "__dlpack__"):
                return self.module.from_dlpack(foreign)
            self.module.cuda.synchronize()  # PyTorch ignores the stream that the interface names.
            return self.module.as_tensor(foreign, device=f"cuda:{gpu}")


class CuPy(NumPy):
    name = "cupy"

    def selected(self, model: Any) -> AbstractContextManager[Any]:
        return self.module.cuda.Device(model.device.id)  # type: ignore[no-any-return]

    def to_numpy(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.get())

    def place(self, model: Any, array: Any) -> Any:
        return self.module.asarray(array)

    def is_writable(self, array: Any) -> bool:
        return bool(array.flags.c_contiguous)

    def view(self, foreign: Any, gpu: int) -> Any:
        with self.module.cuda.Device(gpu):
            convert = "from_dlpack" if hasattr(foreign, "__dlpack__") else "asarray"
            return getattr(self.module, convert)(foreign)


class Jax(NumPy):
    """Results are written into fresh arrays, before anything else can have seen them."""

    name = "jax.numpy"
    is_mutable = False

    def selected(self, model: Any) -> AbstractContextManager[Any]:
        # By default JAX cuts every 64-bit value to 32 bits.
        jax = sys.modules["jax"]
        return (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(True)  # type: ignore[no-any-return]

    def place(self, model: Any, array: Any) -> Any:
        return sys.modules["jax"].device_put(array, next(iter(model.devices())))

    def new(self, model: Any, shape: tuple[int, ...], dtype: str, zeroed: bool) -> Any:
        return self.module.zeros(shape, dtype, device=next(iter(model.devices())))

    def contiguous(self, array: Any) -> Any:
        return array if array.ndim else array[None]

    def is_writable(self, array: Any) -> bool:
        return False


_NUMPY, _TORCH, _CUPY = NumPy(), PyTorch(), CuPy()
_CLASSES = (("torch", "Tensor", _TORCH), ("cupy", "ndarray", _CUPY), ("jax", "Array", Jax()))


def library_of(value: Any) -> NumPy:
    """Whatever belongs to no other library is NumPy's to read."""
    for module, name, library in _CLASSES:
        if isinstance(value, getattr(sys.modules.get(module), name, ())):
            return library
    return _NUMPY


def known(value: Any) -> Any:
    """Return an array of any other library as a view in one of the four, and all else as it is."""
    if isinstance(value, np.ndarray) or library_of(value) is not _NUMPY:
        return value
    if (gpu := gpu_of(value)) is None:
        is_dlpack_only = hasattr(value, "__dlpack__") and not hasattr(value, "__array__")
        return np.from_dlpack(value) if is_dlpack_only else value
    for library in (_CUPY, _TORCH):
        if importlib.util.find_spec(library.name):
            importlib.import_module(library.name)
            return library.view(value, gpu)
    raise TypeError(
        f"results for a {type(value).__name__} on a GPU are CuPy's or PyTorch's: install either"
    )
