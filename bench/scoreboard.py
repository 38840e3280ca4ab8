"""Runs the modules' benchmarks, and sets each row beside its best peer.

Their own reports, which have more cases, go to standard error.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import warpcomb
from common import ALL_CORES, OURS, SCORES, make_parser, median_seconds
from rows import ROWS, SECONDS, Row

MODULES = list(dict.fromkeys(row.module for row in ROWS))
FURTHER_SCRIPTS = {"cluster": ("segment",), "svd": ("svd_grid", "svd_uses", "svd_torch")}
Figures = dict[tuple[str, str], dict[str, float]]


def run(module: str, flags: list[str]) -> Figures:
    with tempfile.NamedTemporaryFile("r") as scores:
        for script in (module, *FURTHER_SCRIPTS.get(module, ())):
            command = [sys.executable, Path(__file__).with_name(f"{script}.py"), *flags]
            subprocess.run(
                command, stdout=sys.stderr, env={**os.environ, SCORES: scores.name}, check=True
            )
        figures: Figures = defaultdict(dict)
        for device, case, who, value in (line.split("\t") for line in scores):
            figures[device, case][who] = float(value)
    return figures


def link_rate() -> float:
    """Bytes a second to the GPU, in one long copy from pinned memory. No job sends them quicker."""
    import torch

    pinned = torch.empty(2**30, dtype=torch.uint8, pin_memory=True)
    room = torch.empty_like(pinned, device="cuda")
    return len(pinned) / median_seconds(lambda: (room.copy_(pinned), torch.cuda.synchronize()), 5)


def judge(row: Row, figures: dict[str, float], link: float | None) -> dict[str, Any]:
    def seconds(value: float) -> float:
        return value * SECONDS[row.unit] if row.unit in SECONDS else 1 / value

    times = {who: seconds(value) for who, value in figures.items()}
    own, all_cores = times.pop(OURS), times.pop(ALL_CORES, None)
    peer = min(times, key=times.__getitem__, default=None)
    ratio = peer and times[peer] / own
    all_cores_ratio = all_cores and (own / all_cores if row.device == "cpu" else all_cores / own)
    return {
        **{name: getattr(row, name) for name in ("module", "device", "case", "unit")},
        "ours": figures[OURS],
        "peer": peer,
        "theirs": peer and figures[peer],
        "ratio": ratio,
        "ceiling_share": row.sent / link / own if row.sent and link else None,
        "all_cores": all_cores_ratio,
    }


def show(board: list[dict[str, Any]]) -> None:
    def number(value: float | None, unit: str = "") -> str:
        return "" if value is None else f"{float(f'{value:.3g}'):g}{unit}"

    lines = [["", "", "", "ours", "peer", "", "ratio", "of ceiling", "all cores"]]
    for x in board:
        share = "" if x["ceiling_share"] is None else f"{x['ceiling_share']:.0%}"
        names = [x["module"], x["device"], x["case"], number(x["ours"], " " + x["unit"])]
        peer = [number(x["theirs"]), x["peer"] or "", number(x["ratio"], "x")]
        lines.append([*names, *peer, share, number(x["all_cores"], "x")])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
    print("of ceiling: for input from the host, its share of the link's rate")
    print("all cores: for a CPU row, their gain over one; for a GPU row, its gain over them")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("modules", nargs="*", metavar="MODULE", help=", ".join(MODULES))
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.modules) - set(MODULES):
        parser.error(f"there is no module {unknown.pop()}: choose from {', '.join(MODULES)}")
    flags = [word for word in sys.argv[1:] if word not in ("--json", *MODULES)]
    measured = {module: run(module, flags) for module in arguments.modules or MODULES}
    rows = [x for x in ROWS if OURS in measured.get(x.module, {}).get((x.device, x.case), ())]
    link = link_rate() if any(row.sent for row in rows) else None
    board = [judge(x, measured[x.module][x.device, x.case], link) for x in rows]
    if arguments.quick:  # Its inputs are too small to fill the link.
        board = [{**x, "ceiling_share": None} for x in board]
    hardware = [device.description for device in warpcomb.devices()[:2] if device.usable]
    if arguments.json:
        print(json.dumps({"hardware": hardware, "link": link, "rows": board}, indent=1))
    else:
        print("; ".join(hardware))
        show(board)


if __name__ == "__main__":
    main()
