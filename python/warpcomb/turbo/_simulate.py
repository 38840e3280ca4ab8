"""Error rates over a noisy channel."""

from collections.abc import Callable
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._context import new_context
from ._decoder import Options, checked


class ErrorRates(NamedTuple):
    """One point of a curve. `low` and `high` bound the 95% confidence intervals."""

    ebn0: float
    frames: int
    frame_errors: int
    bit_errors: int
    fer: float
    fer_low: float
    fer_high: float
    ber: float
    ber_low: float
    ber_high: float


def simulate(
    k: int,
    ebn0: ArrayLike,
    *,
    frames: int | None = None,
    errors: int | None = None,
    coded_bits: int = 0,
    rv: int = 0,
    channel: str = "awgn",
    seed: int = 0,
    progress: Callable[[ErrorRates], object] | None = None,
    device: str = "auto",
    threads: int = 0,
    **options: Unpack[Options],
) -> list[ErrorRates]:
    """Measure the error rates of random blocks that are sent as BPSK.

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
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.
        **options: See `Options`.

    Returns:
        A point for each Eb/N0.

    Raises:
        ValueError: A size or a setting is not valid.
    """

    def report(so_far: tuple[Any, ...]) -> None:
        if progress is not None:
            progress(ErrorRates(*so_far))

    context = new_context(device, threads)  # Its own, since `progress` may call the library.
    link = {"coded_bits": coded_bits, "rv": rv, "channel": channel}
    simulation = _core.TurboSimulation(
        k=k, frames=frames, errors=errors, seed=seed, **link, **checked(options)
    )
    return [
        ErrorRates(*_core.turbo_simulate(context, simulation, point, report))
        for point in np.asarray(ebn0, float).ravel().tolist()
    ]
