"""Segmentation of images and volumes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._arrays import (
    as_type,
    call_core,
    contiguous,
    in_kind_of,
    new_array,
    on_gpu_like,
    selected,
    strided,
    to_numpy,
    type_name,
)
from ._context import shared_context
from ._libraries import library_of


@dataclass(frozen=True)
class Segmentation:
    """The arrays of voxels are in the kind and memory of the image."""

    labels: Any
    """Each voxel's class, as int32. Classes rise with their centres. Outside the mask, -1."""
    memberships: Any
    """The same axes and one for the classes, as float32. Outside the mask, 0."""
    centres: Any
    """A value for each class, or with `channel_axis` a row of channels."""
    bias_field: Any
    """If it was asked for: the image is about this times the centres."""
    spatial: float
    """The strength that was used."""
    noise: float
    """The image's standard deviation about its true values, as estimated."""
    impulses: float
    """About this share of the voxels were isolated, and took the median of their neighbours."""
    n_iter: int

    def __iter__(self) -> Any:
        """Unpack as labels, memberships, centres."""
        return iter((self.labels, self.memberships, self.centres))


def _real_values(image: Any) -> Any:
    if isinstance(image, np.ma.MaskedArray):
        raise TypeError("pass a masked array as image.data, with mask=~np.ma.getmaskarray(image)")
    array = strided(image)
    name = type_name(array)
    if not name.startswith(("float", "bfloat", "int", "uint", "bool")):
        raise TypeError(f"an image must hold real numbers, not {name}")
    is_single = name in ("float32", "bool") or name.endswith(("t8", "t16"))
    return as_type(array, "float32" if is_single else "float64")


def _with_channels_last(array: Any, channel_axis: int | None) -> Any:
    shape = tuple(array.shape)
    if array.ndim - (channel_axis is not None) not in (2, 3):
        raise ValueError(
            f"an image has 2 or 3 axes, and one more with channel_axis, but the shape is {shape}"
        )
    if channel_axis is None:
        if array.ndim == 3 and shape[2] in (3, 4) and min(shape[:2]) > 16:
            raise ValueError(
                f"the shape {shape} may be that of a colour picture: pass channel_axis=-1; or for "
                "a volume, image[..., None] with it"
            )
        return array[..., None]
    if not -array.ndim <= channel_axis < array.ndim:
        raise ValueError(f"channel_axis is {channel_axis}, but the shape is {shape}")
    return library_of(array).module.moveaxis(array, channel_axis, -1)


def _mask_like(values: Any, mask: Any, shape: tuple[int, ...]) -> Any:
    if mask is None:
        return np.empty(0)
    mask = strided(mask)
    if tuple(mask.shape) != shape:
        raise ValueError(f"the mask must have the shape {shape}, not {tuple(mask.shape)}")
    if not (on_gpu_like(values) and type(mask) is type(values)):
        mask = to_numpy(mask)
    with selected(mask):
        is_inside = (mask != 0) & (mask == mask)  # NaN is outside.
    return contiguous(as_type(in_kind_of(values, is_inside), "uint8"))


def segment(
    image: Any,
    n_clusters: int,
    spatial: float | None = None,
    channel_axis: int | None = None,
    mask: Any = None,
    *,
    bias_field: bool = False,
    random_state: int = 0,
    method: str = "auto",
    device: str = "auto",
    threads: int = 0,
) -> Segmentation:
    """Part a 2-D or 3-D image into classes, by kernel fuzzy c-means with a neighbourhood term.

    Args:
        image: An array of any library.
        n_clusters: The number of classes.
        spatial: The strength of that term: 0 looks at no neighbour, and 1 suits noise of half the
            gap between two classes. By default it follows the image's own noise.
        channel_axis: The axis of the colours or contrasts, if there is one.
        mask: Only voxels where it is true take part.
        bias_field: Whether also to estimate, and allow for, a slow drift of intensity.
        random_state: The seed of the start.
        method: "auto", or "reference" for the plain version.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.

    Returns:
        The labels, memberships and centres.

    Raises:
        ValueError: A shape or a setting is not valid, or a voxel that takes part is NaN or
            infinite.
    """
    options = _core.SegmentOptions(
        n_clusters=n_clusters,
        spatial=spatial,
        bias_field=bias_field,
        random_state=random_state,
        method=method,
    )
    values = _real_values(image)
    with selected(values):
        values = _with_channels_last(values, channel_axis)
        shape = tuple(values.shape[:-1])
        volume = strided(values if len(shape) == 3 else values[None])
    labels = new_array(values, shape, "int32")
    memberships = new_array(values, (*shape, n_clusters), "float32")
    bias = new_array(values, shape if bias_field else (0,), "float32")
    arrays = volume, _mask_like(values, mask, shape), options, labels, memberships, bias
    found = call_core(_core.segment, shared_context(device, threads), *arrays)
    return Segmentation(
        in_kind_of(image, labels),
        in_kind_of(image, memberships),
        np.reshape(found[0], -1 if channel_axis is None else (n_clusters, -1)),
        in_kind_of(image, bias) if bias_field else None,
        *found[1:],
    )
