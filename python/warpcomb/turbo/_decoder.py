"""The decoder's settings and results."""

from typing import Any, NamedTuple, TypedDict, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._arrays import in_kind_of


class Options(TypedDict, total=False):
    """The keywords that set the decoder up.

    iterations: from 1 to 64, each of both constituent decoders; 6 by default.
    early_stop: whether a block stops as soon as its CRC passes; True by default.
    sub_blocks: a divisor of K; by default, pieces of up to 128 bits.
    warm_up: steps beside each sub-block; by default 16, and 64 above rate 2/3.
    extrinsic_scale: from 1/32 to 1; by default it rises with the iterations.
    method: "auto", "log-map" (then Log-MAP for each block that has not passed a CRC), "scalar" (the
        same bits as "auto", slowly) or "reference" (whole blocks in float64).
    llr_unit: for Log-MAP, the soft bit that is a log-likelihood ratio of 1; 1 by default.
    second_try: whether a block is decoded again, whole and in floats, if bytes or sub-blocks may be
        why it failed; True by default.
    """

    iterations: int
    early_stop: bool
    sub_blocks: int
    warm_up: int | None
    extrinsic_scale: float | None
    method: str
    second_try: bool
    llr_unit: float


Given = TypeVar("Given", bound=Options)


class Decoded(NamedTuple):
    """The bits; and for each block, whether it has a CRC that passed, and the iterations run."""

    bits: Any
    passed: Any
    iterations: Any
    soft: Any = None


def checked(options: Given, kind: type[Options] = Options) -> Given:
    for name in options.keys() - kind.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")
    return options


def new_status(shape: tuple[int, ...]) -> NDArray[np.uint8]:
    return np.empty((*shape, 2), np.uint8)


def gather(model: Any, bits: Any, status: NDArray[np.uint8], soft: Any = None) -> Decoded:
    return Decoded(
        in_kind_of(model, bits),
        in_kind_of(model, np.asarray(status[..., 1] != 0)),
        in_kind_of(model, status[..., 0].astype(np.int64)),
        None if soft is None else in_kind_of(model, soft),
    )
