"""The rows of the scoreboard."""

from typing import NamedTuple


class Row(NamedTuple):
    """`sent` is the bytes that must cross the link to the GPU, for one unit of a rate."""

    module: str
    device: str
    case: str
    unit: str
    sent: float = 0


SECONDS = {"s": 1, "ms": 1e-3, "us": 1e-6}

ROWS = [
    Row("approx", "cpu", "1 x m=23 k=3", "Gbp/s"),
    Row("approx", "cpu", "1 x m=100 k=5", "Gbp/s"),
    Row("approx", "cpu", "1 x m=1000 k=50", "Gbp/s"),
    Row("approx", "cpu", "1 x m=23 k=6", "Gbp/s"),
    Row("approx", "cpu", "1 x m=100 k=20", "Gbp/s"),
    Row("approx", "cpu", "64 x m=23 k=3", "Gbp/s"),
    Row("approx", "gpu", "1 x m=23 k=3", "Gbp/s"),
    Row("approx", "gpu", "1 x m=1000 k=50", "Gbp/s"),
    Row("approx", "gpu", "m=1024, no bound", "T cells/s"),
    Row("approx", "gpu", "1 x m=23 k=3, from the host", "GB/s", sent=1e9),
    Row("match", "cpu", "10 words", "MB/s"),
    Row("match", "cpu", "1k words", "MB/s"),
    Row("match", "cpu", "100k words", "MB/s"),
    Row("match", "cpu", "10k 20-mers", "MB/s"),
    Row("match", "cpu", "building 100k words", "ms"),
    Row("match", "cpu", "the command, 100k words", "s"),
    Row("match", "gpu", "1k words", "GB/s"),
    Row("match", "gpu", "100k words", "GB/s"),
    Row("match", "gpu", "1k words, from the host", "GB/s", sent=1e9),
    Row("turbo", "cpu", "K=6144", "Mbps"),
    Row("turbo", "cpu", "K=40", "Mbps"),
    Row("turbo", "cpu", "a link", "Mbps"),
    Row("turbo", "gpu", "K=6144", "Mbps"),
    Row("turbo", "gpu", "a link", "Mbps"),
    Row("turbo", "gpu", "K=6144, from the host", "Mbps", sent=3e6),
    Row("svd", "cpu", "3 x 3", "us"),
    Row("svd", "cpu", "8 x 8", "us"),
    Row("svd", "cpu", "16 x 16", "us"),
    Row("svd", "cpu", "32 x 32", "us"),
    Row("svd", "cpu", "512 x 512", "ms"),
    Row("svd", "cpu", "20000 x 128", "ms"),
    *(Row("svd", "gpu", f"{n} x {n}", "us") for n in (3, 8, 16, 32, 64, 1024, 4096)),
    Row("svd", "gpu", "1000000 x 128", "us"),
    *(
        Row("cluster", device, f"{case}, m={m}", "ms")
        for device, case in [
            ("cpu", "200000 x 16, float32"),
            ("cpu", "200000 x 16, float64"),
            ("gpu", "10000000 x 16"),
            ("gpu", "1000000 x 128"),
            ("gpu", "feature space"),
        ]
        for m in (2.0, 1.2)
    ),
    *(
        Row("dag", device, case, "ms")
        for device in ("cpu", "gpu")
        for case in ("wide", "wide, on a plan, in its order", "wide, Monte Carlo")
    ),
    *(Row("dag", "cpu", case, "ms") for case in ("deep", "every term's ancestors")),
    *(Row("dag", device, "propagate, 64 columns", "ms") for device in ("cpu", "gpu")),
    Row("dag", "gpu", "wide by rays, on a plan", "ms"),
]
