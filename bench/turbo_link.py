"""The link simulator, beside a NumPy modem and channel around the same encoder and decoder."""

import argparse
import time

import numpy as np
from common import cpu_seconds_in_turns, make_parser, median_seconds, require, score, wants_gpu
from numpy.typing import NDArray
from warpcomb import turbo

MCS, PRB, QM = 28, 100, 6
# In dB: nearly all blocks are lost, a tenth, and nearly none. The scoreboard has the middle one.
SNRS = (26, 37, 48)
BITS, SYMBOLS = turbo.transport_block_size(MCS, PRB), turbo.data_symbols() * PRB
EVA_NANOSECONDS = np.array([0, 30, 150, 310, 370, 710, 1090, 1730, 2510])
EVA_POWERS = 10 ** (np.array([0, -1.5, -1.4, -3.6, -0.6, -9.1, -7, -12, -16.9]) / 10)


def numpy_link(decibels: float, count: int, random: np.random.Generator) -> int:
    """Return how many blocks were lost. It is all float32, and demaps by folding the axes."""

    def normal(*shape: int) -> NDArray[np.complex64]:
        return random.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0]

    block = turbo.TransportBlock(BITS, QM)
    sequence = random.integers(0, 2, SYMBOLS * QM, np.uint8)
    turns = -2j * np.pi * 15e-6 * np.outer(EVA_NANOSECONDS, np.arange(12 * PRB))
    taps = (np.sqrt(EVA_POWERS / EVA_POWERS.sum() / 2)[:, None] * np.exp(turns)).astype("c8")
    snr, lost = np.float32(10 ** (decibels / 10) / 42), 0
    for _ in range(count):  # One block's arrays stay in the cache.
        payload = np.unpackbits(random.integers(0, 256, BITS // 8, np.uint8))
        coded = block.encode(payload, SYMBOLS * QM, threads=1) ^ sequence
        signs = (1 - 2 * coded.view(np.int8)).reshape(SYMBOLS, 3, 2)
        levels = signs[:, 0] * (4 - signs[:, 1] * (2 - signs[:, 2]))
        weight = np.resize(np.abs(normal(9) @ taps) ** 2 * snr, SYMBOLS)[:, None]
        y = levels + random.standard_normal((SYMBOLS, 2), np.float32) * np.sqrt(0.5 / weight)
        soft = np.empty((SYMBOLS, 3, 2), np.float32)
        for bit, points in enumerate((4, 2, 1)):
            size = np.abs(y)
            nearest = 2 * np.minimum(np.floor(size * 0.5), points - 1)
            soft[:, bit] = np.copysign((nearest + 2) * (2 * size - nearest), y) * weight
            y = points - size
        buffer = block.combine(soft.ravel() * (1 - 2 * sequence.view(np.int8)), threads=1)
        lost += not block.decode(buffer, device="cpu", threads=1).passed
    return lost


def simulate(snr: float, frames: int, device: str, threads: int = 0) -> turbo.LinkRates:
    return turbo.simulate_link(
        snr, mcs=MCS, prb=PRB, channel="eva", frames=frames, device=device, threads=threads
    )[0]


def bench_cpu(snr: float, frames: int, runs: int) -> None:
    lost = numpy_link(snr, frames, np.random.default_rng(0)) / frames
    ours = simulate(snr, frames, "cpu").fer
    require(abs(lost - ours) < 3 / frames**0.5, "the error rates of the two links")
    calls = {
        "ours": lambda: simulate(snr, frames, "cpu", 1),
        "NumPy modem": lambda: numpy_link(snr, frames, np.random.default_rng(0)),
    }
    rates = {who: frames * BITS / x / 1e6 for who, x in cpu_seconds_in_turns(calls, runs).items()}
    if snr == SNRS[1]:
        score("cpu", "a link", rates)
    print(f"MCS {MCS}, {PRB} PRB, EVA at {snr} dB, FER {ours:.2f} and {lost:.2f}:", end=" ")
    print(", ".join(f"{who} {rate:.1f} Mbps" for who, rate in rates.items()))


def bench_gpu(snr: float, frames: int) -> None:
    require(simulate(snr, 100, "cuda") == simulate(snr, 100, "cpu"), "the GPU's counts")
    rate = frames * BITS / median_seconds(lambda: simulate(snr, frames, "cuda"), 3) / 1e6
    if snr == SNRS[1]:
        score("gpu", "a link", {"ours": rate})
    print(f"the link at {snr} dB on the GPU: {rate:.0f} Mbps", flush=True)


def bench_curves(frames: int) -> None:
    """Ten points, 0.1 dB apart, from 0.3 dB below the SNR that loses a tenth of the blocks."""
    waterfalls = turbo.find_snr(0.1, mcs=range(29), prb=50, frames=100, device="cuda")
    started, blocks = time.perf_counter(), 0
    for mcs, middle in enumerate(waterfalls):
        snr = middle.snr + 0.1 * np.arange(-3, 7)
        curve = turbo.simulate_link(snr, mcs=mcs, prb=50, frames=frames, errors=100, device="cuda")
        blocks += sum(point.frames for point in curve)
    print(f"29 curves of 10 points, {blocks} blocks: {time.perf_counter() - started:.1f} s")


def bench_link(arguments: argparse.Namespace) -> None:
    if arguments.only != "gpu":
        for snr in SNRS:
            bench_cpu(snr, *((10, 1) if arguments.quick else (300, 3)))
    if wants_gpu(arguments):
        for snr in SNRS:
            bench_gpu(snr, 100 if arguments.quick else 20_000)
        bench_curves(100 if arguments.quick else 100_000)


if __name__ == "__main__":
    bench_link(make_parser(__doc__).parse_args())
