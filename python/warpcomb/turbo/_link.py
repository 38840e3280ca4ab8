"""Block error rates of a whole link."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._context import new_context
from ._decoder import Options, checked
from ._modem import data_symbols, modulation_order, transport_block_size


class Link(Options, total=False):
    """The keywords that describe a link, beside the decoder's.

    mcs: one, or several for a curve each. It needs `prb`, the resource blocks, and may have a
        `table`, "64qam" or "256qam". G follows from `control_symbols` and `ports`, by default 2.
    payload_bits, coded_bits, qm: in place of an MCS; `coded_bits` also beside one.
    channel: "awgn" (the default), "rayleigh", or with `prb` "epa", "eva" or "etu".
    antennas: of the receiver, combined by maximal ratio; 1 by default.
    harq: the redundancy versions to send in turn, such as (0, 2, 3, 1); only 0 by default.
    soft_buffer: NIR; unlimited by default.
    frames, errors, seed: as for `simulate`.
    """

    mcs: int | Sequence[int]
    table: str
    prb: int
    control_symbols: int
    ports: int
    payload_bits: int
    coded_bits: int
    qm: int
    channel: str
    antennas: int
    harq: Sequence[int]
    soft_buffer: int
    frames: int | None
    errors: int | None
    seed: int


class LinkRates(NamedTuple):
    """One point of a link's curve. `low` and `high` bound the 95% confidence interval.

    An error is a block that is lost after its last transmission. `transmissions` is their mean
    number, and `throughput` is in Mbit/s, at one transmission a millisecond.
    """

    snr: float
    frames: int
    frame_errors: int
    fer: float
    fer_low: float
    fer_high: float
    transmissions: float
    throughput: float
    mcs: int | None = None


Progress = Callable[[LinkRates], object] | None


def _schemes(keywords: Link) -> list[tuple[int | None, _core.TurboLink]]:
    given: dict[str, Any] = {**checked(keywords, Link)}
    grid = {key: given.pop(key) for key in given.keys() & {"control_symbols", "ports"}}
    if "mcs" not in given:
        if not given.keys() >= {"payload_bits", "coded_bits", "qm"}:
            raise TypeError("a link needs mcs and prb, or else payload_bits, coded_bits and qm")
        if grid or "table" in given:
            raise TypeError("table, control_symbols and ports need mcs")
        return [(None, _core.TurboLink(**given))]
    if "prb" not in given or given.keys() & {"payload_bits", "qm"}:
        raise TypeError("mcs needs prb, and goes with neither payload_bits nor qm")
    if grid and "coded_bits" in given:
        raise TypeError("give G either as coded_bits, or by control_symbols and ports")
    table, schemes = given.get("table", "64qam"), []
    for mcs in np.ravel(given["mcs"]).tolist():
        size, qm = transport_block_size(mcs, given["prb"], table), modulation_order(mcs, table)
        sizes = {"coded_bits": data_symbols(**grid) * int(given["prb"]) * qm} | given
        schemes.append((mcs, _core.TurboLink(payload_bits=size, qm=qm, **sizes)))
    return schemes


def _measure(
    function: Callable[..., tuple[Any, ...]],
    arguments: tuple[Any, ...],
    mcs: int | None,
    progress: Progress,
) -> LinkRates:
    def report(so_far: tuple[Any, ...]) -> None:
        if progress is not None:
            progress(LinkRates._make((*so_far, mcs)))

    return LinkRates._make((*function(*arguments, report), mcs))


def simulate_link(
    snr: ArrayLike,
    *,
    until: float | None = None,
    progress: Progress = None,
    device: str = "auto",
    threads: int = 0,
    **link: Unpack[Link],
) -> list[LinkRates]:
    """Send transport blocks through coding, scrambling, QAM, a channel, demapping and HARQ.

    A seed gives the same counts on every device.

    Args:
        snr: One or more Es/N0, in dB.
        until: A curve ends once its error rate is at most this.
        progress: It is called with each point's counts so far.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.
        **link: See `Link`.

    Returns:
        A point for each SNR, for each MCS in turn.

    Raises:
        ValueError: A size or a setting is not valid.
    """
    context = new_context(device, threads)  # Its own, since `progress` may call the library.
    decibels = np.asarray(snr, float).ravel().tolist()
    schemes, points = _schemes(link), []
    for (_, scheme), point in itertools.product(schemes, decibels):
        scheme.check(point)
    for mcs, scheme in schemes:
        for point in decibels:
            points.append(
                _measure(_core.turbo_simulate_link, (context, scheme, point), mcs, progress)
            )
            if until is not None and points[-1].fer <= until:
                break
    return points


def find_snr(
    target: float = 0.1,
    *,
    progress: Progress = None,
    device: str = "auto",
    threads: int = 0,
    **link: Unpack[Link],
) -> list[LinkRates]:
    """For each MCS, find the least SNR, to 0.01 dB, at which the share `target` of blocks is lost.

    The search sends `frames` blocks, by default enough for `errors` errors, by default 400. If no
    SNR is enough, `snr` is infinite.

    Args:
        target: A block error rate, between 0 and 1.
        progress: It is called with each point's counts so far.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.
        **link: See `Link`.

    Returns:
        The point that was found, for each MCS.

    Raises:
        ValueError: A size or a setting is not valid.
    """
    context = new_context(device, threads)
    if link.get("frames") is None:
        errors = link.get("errors")
        errors = None if errors is None else _core.count("errors", errors)
        link["frames"] = _core.turbo_frames_for_target(float(target), errors)
    schemes = _schemes(link)
    for _, scheme in schemes:
        scheme.check_search(float(target))
    return [
        _measure(_core.turbo_find_snr, (context, scheme, float(target)), mcs, progress)
        for mcs, scheme in schemes
    ]
