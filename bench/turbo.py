"""The turbo decoder's speed, and its error rates beside those of the float reference."""

import math
from typing import NamedTuple

from common import make_parser, run_native, wants_gpu
from turbo_link import bench_link
from warpcomb import turbo


class Case(NamedTuple):
    k: int
    coded_bits: int
    ebn0: float
    frames: int
    channel: str = "awgn"


CASES = [
    Case(40, 0, 3.0, 1_000_000),
    Case(256, 0, 1.6, 200_000),
    Case(1024, 0, 0.9, 60_000),
    Case(6144, 12288, 1.25, 10_000),
    Case(6144, 6826, 4.15, 10_000),
    Case(1024, 1138, 4.7, 60_000),
    Case(6144, 0, 1.65, 10_000, "rayleigh"),
]


def bench_loss(case: Case, divisor: int) -> None:
    """Print how much more Eb/N0 the default decoder needs than the reference, on the same noise."""
    step = 0.05

    def fer(ebn0: float, method: str) -> float:
        (point,) = turbo.simulate(
            case.k,
            ebn0,
            frames=case.frames // divisor,
            coded_bits=case.coded_bits,
            channel=case.channel,
            method=method,
        )
        return point.fer

    ours, reference = fer(case.ebn0, "auto"), fer(case.ebn0, "reference")
    below, above = fer(case.ebn0 - step, "auto"), fer(case.ebn0 + step, "auto")
    loss = math.nan
    if min(ours, reference, above) > 0 and below > above:
        loss = 2 * step * math.log(ours / reference) / math.log(below / above)
    print(
        f"K={case.k:<5} in {case.coded_bits or 3 * case.k + 12:<5} {case.channel:<8} "
        f"{case.ebn0:4} dB: FER {ours:.2e}, reference {reference:.2e}, loss {loss:+.3f} dB"
    )


def main() -> None:
    arguments = make_parser(__doc__).parse_args()
    programs = [] if arguments.only == "gpu" else ["bench_turbo_cpu", "bench_turbo_receiver"]
    if wants_gpu(arguments):
        programs += ["bench_turbo_gpu", "bench_turbo_layouts"]
    for program in programs:
        run_native(program, arguments)
    bench_link(arguments)
    if arguments.only == "gpu":
        return
    run_native("bench_turbo_links", arguments)
    divisor = 500 if arguments.quick else 1
    for ebn0, frames in ((0.7, 20_000), (1.0, 500_000)):
        (point,) = turbo.simulate(6144, ebn0, frames=frames // divisor)
        print(f"K=6144  {ebn0} dB: FER {point.fer:.1e}, {point.frame_errors} of {point.frames}")
    for case in CASES:
        bench_loss(case, divisor)


if __name__ == "__main__":
    main()
