"""Code blocks: the encoder, the decoder and rate matching."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from .. import _core
from .._arrays import call_core, copy_of, in_kind_of, new_array, to_numpy
from .._context import shared_context
from .._core import count
from ._decoder import Decoded, Options, checked, gather, new_status
from ._values import (
    Shape,
    add_to_buffer,
    as_bits,
    as_received,
    borrow_result,
    check_result,
    reshaped,
)

BLOCK_SIZES: tuple[int, ...] = tuple(_core.turbo_block_sizes())


def _frame_size(k: int) -> int:
    _core.turbo_check_block_size(count("k", k))
    return 3 * int(k) + 12


def crc(bits: Any, kind: str = "24a") -> int:
    """Return the CRC to append to one row of bits.

    Args:
        bits: Zeros and ones.
        kind: "24a" or "24b".

    Returns:
        Its 24 bits, of which the highest goes first.

    Raises:
        ValueError: A size is not valid, or a value is neither 0 nor 1.
    """
    array, context = as_bits(bits), shared_context("auto", 0)
    if array.ndim != 1:
        raise ValueError(f"a CRC is of one row of bits, not of the shape {tuple(array.shape)}")
    return call_core(_core.turbo_crc, context, array, kind)


def encode(bits: Any, k: int | None = None, *, triplets: bool = False, threads: int = 0) -> Any:
    """Turn blocks of bits into frames.

    Args:
        bits: Zeros and ones in an array of any library, a row for each block.
        k: The bits in a block; by default each row is one.
        triplets: Whether a frame is d0[0], d1[0], d2[0], d0[1], and so on.
        threads: Of the CPU; 0 takes them all.

    Returns:
        A frame of 3 k + 12 bits for each block, as uint8.

    Raises:
        ValueError: A size is not valid, or a value is neither 0 nor 1.
    """
    array, context = as_bits(bits), shared_context("auto", threads)
    k = array.shape[-1] if k is None else k
    frame = _frame_size(k)
    frames = new_array(array, reshaped(array.shape, k, frame, "a block"), "uint8")
    call_core(_core.turbo_encode, context, array, k, bool(triplets), frames)
    return in_kind_of(bits, frames)


def _plan_blocks(
    shape: Shape, k: int | Sequence[int], triplets: bool
) -> tuple[list[int], Shape, Shape]:
    """Return the sizes for the extension, and the shapes of the bits and of the status."""
    if np.ndim(k) != 0:
        sizes = [count("k", size) for size in np.asarray(k)]
        wanted = (sum(map(_frame_size, sizes)),)
        if shape != wanted:
            raise ValueError(f"frames of these sizes have the shape {wanted}, not {shape}")
        return sizes, (sum(sizes),), (len(sizes),)
    size = count("k", k)
    frame = _frame_size(size)
    if shape[-2:] == ((size + 4, 3) if triplets else (3, size + 4)):
        shape = (*shape[:-2], frame)
    elif shape[-2:] in ((size + 4, 3), (3, size + 4)):
        raise ValueError(f"frames of the shape {shape[-2:]} need triplets={not triplets}")
    blocks = reshaped(shape, frame, 1, f"a frame of K = {size}")
    return [size], (*blocks[:-1], blocks[-1] * size), blocks[:-1] if blocks[-1] == 1 else blocks


def _resume(previous: Decoded, shape: Shape, blocks: Shape, soft_output: bool) -> tuple[Any, ...]:
    """Return copies of earlier results, as the extension takes them: bits, status and soft."""
    if soft_output and previous.soft is None:
        raise ValueError("soft_output needs a previous result that has it")
    bits = check_result(copy_of(previous.bits), "previous.bits", "uint8", shape)
    status = new_status(blocks)
    status[..., 0], status[..., 1] = to_numpy(previous.iterations), to_numpy(previous.passed)
    if not soft_output:
        return bits, status, new_array(bits, (0,), "float32")
    return bits, status, check_result(copy_of(previous.soft), "previous.soft", "float32", shape)


def decode(
    frames: Any,
    k: int | Sequence[int],
    *,
    crc: str | None = None,
    soft_output: bool = False,
    positive_is_one: bool = False,
    hard: bool = False,
    surely_soft: bool = False,
    triplets: bool = False,
    out: Any = None,
    previous: Decoded | None = None,
    device: str = "auto",
    threads: int = 0,
    **options: Unpack[Options],
) -> Decoded:
    """Decode frames of soft bits, of any scale, into all `k` bits of each block.

    Args:
        frames: 3 k + 12 values along the last axis, or the last two axes as (3, k + 4).
        k: The bits in a block; or a list with the size of each frame in a flat array.
        crc: "24a" or "24b", if the blocks end in one.
        soft_output: Whether to add each bit's a-posteriori value.
        positive_is_one: Whether a positive soft bit means 1, and not 0.
        hard: Whether the values are hard decisions: 0 and 1.
        surely_soft: Whether to take values as soft bits although they look like bits or
            probabilities.
        triplets: Whether a frame is d0[0], d1[0], d2[0], d0[1], and so on.
        out: An array that takes the bits.
        previous: The result for earlier transmissions of the same blocks. Those that passed then
            are not decoded again.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.
        **options: See `Options`.

    Returns:
        The bits, and each block's status.

    Raises:
        ValueError: A size or a setting is not valid, a value is NaN, or the values look like no
            soft bits.
    """
    array, reading = as_received(frames, positive_is_one, hard, surely_soft)
    context = shared_context(device, threads)
    sizes, shape, blocks = _plan_blocks(tuple(array.shape), k, triplets)
    if previous is None:
        bits = (
            new_array(array, shape, "uint8")
            if out is None
            else borrow_result(out, "out", "uint8", shape)
        )
        status = new_status(blocks)
        soft = new_array(array, shape if soft_output else (0,), "float32")
    elif out is None:
        bits, status, soft = _resume(previous, shape, blocks, soft_output)
    else:
        raise ValueError("give out or previous, not both")
    given = (array, reading, bool(triplets), sizes, crc or "none")
    decoder = _core.TurboOptions(**checked(options))
    call_core(
        _core.turbo_decode, context, *given, decoder, bits, status, soft, previous is not None
    )
    result = gather(frames, bits, status, soft if soft_output else None)
    return result if out is None else result._replace(bits=out)


def rate_match(
    frames: Any, k: int, coded_bits: int, rv: int = 0, *, soft_buffer: int = 0, threads: int = 0
) -> Any:
    """Select the bits to send from each frame.

    Args:
        frames: As from `encode`.
        k: The bits in a block: one of `BLOCK_SIZES`.
        coded_bits: E, for each block.
        rv: The redundancy version, from 0 to 3.
        soft_buffer: Ncb; 0 is unlimited.
        threads: Of the CPU; 0 takes them all.

    Returns:
        A row of `coded_bits` for each block.

    Raises:
        ValueError: A size is not valid, or a value is neither 0 nor 1.
    """
    array, context = as_bits(frames), shared_context("auto", threads)
    matching = _core.TurboMatching(k=k, coded_bits=coded_bits, rv=rv, soft_buffer=soft_buffer)
    coded = new_array(array, reshaped(array.shape, _frame_size(k), coded_bits, "a frame"), "uint8")
    call_core(_core.turbo_rate_match, context, array, matching, coded)
    return in_kind_of(frames, coded)


def combine(
    received: Any,
    k: int,
    rv: int = 0,
    buffer: Any = None,
    *,
    coded_bits: int | None = None,
    soft_buffer: int = 0,
    positive_is_one: bool = False,
    hard: bool = False,
    surely_soft: bool = False,
    threads: int = 0,
) -> Any:
    """Undo rate matching: add soft bits to frames.

    Args:
        received: Soft bits, a row for each block.
        k: The bits in a block: one of `BLOCK_SIZES`.
        rv: The redundancy version, from 0 to 3.
        buffer: The frames of earlier transmissions, which change in place. Without it they start as
            zeros.
        coded_bits: The length of a block; by default a row.
        soft_buffer: Ncb; 0 is unlimited.
        positive_is_one: Whether a positive soft bit means 1, and not 0.
        hard: Whether the values are hard decisions: 0 and 1.
        surely_soft: Whether to take values as soft bits although they look like bits or
            probabilities.
        threads: Of the CPU; 0 takes them all.

    Returns:
        That buffer, in which positive always means 0. A JAX buffer cannot change, so it is a new
            one.

    Raises:
        ValueError: A size or a setting is not valid, a value is NaN, or the values look like no
            soft bits.
    """
    array, reading = as_received(received, positive_is_one, hard, surely_soft)
    context = shared_context("auto", threads)
    coded_bits = array.shape[-1] if coded_bits is None else coded_bits
    matching = _core.TurboMatching(k=k, coded_bits=coded_bits, rv=rv, soft_buffer=soft_buffer)
    shape = reshaped(array.shape, coded_bits, _frame_size(k), "a block")

    def add(sums: Any) -> None:
        call_core(_core.turbo_combine, context, array, reading, matching, sums)

    return add_to_buffer(buffer, received, array, shape, add)
