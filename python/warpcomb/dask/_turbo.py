"""Turbo decoding of a Dask array, and error rates."""

import functools
import itertools
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, Unpack

import dask.array as da
import numpy as np
from numpy.typing import ArrayLike

from .. import _core, turbo
from .._context import shared_context
from ..turbo._decoder import checked
from ._arrays import with_whole_axes, within_a_chunk
from ._workers import Placement, place, slots, submit

# A task's frames hold about so many bits: some tens of milliseconds at first, then ever more.
_FEWEST_BITS = 1 << 20
_MOST_BITS = 1 << 29


def _decode(block: Any, where: Placement, settings: dict[str, Any]) -> tuple[Any, ...]:
    with within_a_chunk():
        decoded = turbo.decode(block, **settings, **where.here(block))
    return tuple(x for x in decoded if x is not None)


def turbo_decode(
    frames: Any, k: int, *, device: str = "auto", threads: int = 1, **settings: Any
) -> turbo.Decoded:
    """Decode as `warpcomb.turbo.decode` does.

    Args:
        frames: A Dask array whose last axis is one frame, of 3 k + 12 soft bits.
        k: The bits in a block: one of `BLOCK_SIZES`.
        device: "auto", "cpu" or "cuda", on each worker.
        threads: For each task.
        **settings: The other keywords of that function.

    Returns:
        Its result, as Dask arrays.

    Raises:
        ValueError: A size or a setting is not valid.
    """
    array = with_whole_axes(frames, 1)
    if array.shape[-1] != 3 * k + 12:
        raise ValueError(f"the last axis must be a frame of {3 * k + 12}, not {array.shape[-1]}")
    settings["k"] = k
    trial = turbo.decode(np.zeros(3 * k + 12, array.dtype), device="cpu", **settings)
    outputs = [x for x in trial if x is not None]
    call = functools.partial(_decode, where=place(device, threads), settings=settings)
    signature = "(f)->" + ",".join("(k)" if x.ndim else "()" for x in outputs)
    metas = tuple(np.empty_like(array._meta, x.dtype) for x in outputs)
    return turbo.Decoded(
        *da.apply_gufunc(call, signature, array, output_sizes={"k": k}, meta=metas)
    )


def _simulate(settings: dict[str, Any], ebn0: float, frames: range, where: Placement) -> Any:
    """Return the numbers of the frames that failed, and their bit errors."""
    errors = np.empty(len(frames), np.uint16)
    context = shared_context(**where.here())
    _core.turbo_simulate_frames(
        context, _core.TurboSimulation(**settings), ebn0, frames.start, errors
    )
    failed = np.flatnonzero(errors)
    return failed + frames.start, errors[failed]


def _ranges(frames: int, k: int, at_once: int) -> Iterator[range]:
    """Tasks grow with the work done, so little is wasted when a point ends at its errors."""
    first = 0
    while first < frames:
        size = min(max(first // (2 * at_once), _FEWEST_BITS // k), _MOST_BITS // k, frames - first)
        yield range(first, first + size)
        first += size


def _measure(
    settings: dict[str, Any],
    ebn0: float,
    where: Placement,
    progress: Callable[[turbo.ErrorRates], object] | None,
) -> turbo.ErrorRates:
    simulation, k, at_once = _core.TurboSimulation(**settings), settings["k"], 2 * slots()
    simulation.check(ebn0)
    tasks = (
        (frames, submit(_simulate, settings=settings, ebn0=ebn0, frames=frames, where=where))
        for frames in _ranges(simulation.frames, k, at_once)
    )
    running = deque(itertools.islice(tasks, at_once))
    errors = np.empty(0, np.uint16)
    while running:
        frames, future = running.popleft()
        failed, more = future.result()
        done, wanted = frames.stop, simulation.frame_errors - len(errors)
        if 0 < wanted <= len(failed):
            done, more = int(failed[wanted - 1]) + 1, more[:wanted]
            running.clear()
        else:
            running.extend(itertools.islice(tasks, 1))
        errors = np.append(errors, more)
        rates = turbo.ErrorRates(*_core.turbo_error_rates(k, ebn0, done, errors))
        if progress is not None:
            progress(rates)
    return rates


def turbo_simulate(
    k: int,
    ebn0: ArrayLike,
    *,
    frames: int | None = None,
    errors: int | None = None,
    coded_bits: int = 0,
    rv: int = 0,
    channel: str = "awgn",
    seed: int = 0,
    progress: Callable[[turbo.ErrorRates], object] | None = None,
    device: str = "auto",
    threads: int = 1,
    **options: Unpack[turbo.Options],
) -> list[turbo.ErrorRates]:
    """Return the very counts that `warpcomb.turbo.simulate` does.

    Args:
        k: The bits in a block: one of `BLOCK_SIZES`.
        ebn0: One or more, in dB.
        frames: A point ends after so many, by default 100,000.
        errors: A point ends after so many frame errors: by default 100, or never if `frames` is
            given.
        coded_bits: Rate-match each block to so many; 0 sends them all.
        rv: The redundancy version, from 0 to 3.
        channel: "awgn", or "rayleigh", in which each bit fades independently.
        seed: It gives the same counts on every device.
        progress: It is called with each point's counts so far.
        device: "auto", "cpu" or "cuda", on each worker.
        threads: For each task.
        **options: See `warpcomb.turbo.Options`.

    Returns:
        A point for each Eb/N0.

    Raises:
        ValueError: A size or a setting is not valid.
    """
    settings = {"k": k, "frames": frames, "errors": errors, "seed": seed, **checked(options)}
    settings |= {"coded_bits": coded_bits, "rv": rv, "channel": channel}
    where = place(device, threads)
    return [
        _measure(settings, x, where, progress) for x in np.asarray(ebn0, float).ravel().tolist()
    ]
