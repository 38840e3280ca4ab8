"""Draws the charts of docs/performance.md. Usage: chart.py PAGE scoreboard|grids > FILE.svg"""

import math
import re
import sys
from html import escape
from pathlib import Path
from typing import NamedTuple

LEFT, DECADE, PITCH, TOP = 330, 130, 15, 44
GAP = 90  # Between a name and the axis, for a ratio below 1.
DECADES = 4
COLOURS = ["#0072b2", "#d55e00"]  # For the CPU's table, and the GPU's.


class Bar(NamedTuple):
    case: str
    label: str
    ends: tuple[float, float]
    colour: str
    median: float | None = None


def read_tables(page: str, column: str) -> list[list[dict[str, str]]]:
    """The rows of each table that has that column. The first cell is under "case"."""
    tables = []
    for table in re.findall(rf"^\|.*\| {column} \|.*\n(?:\|.*\n)+", page, re.M):
        header, _, *lines = ([x.strip() for x in y.split("|")[1:-1]] for y in table.splitlines())
        tables.append([dict(zip(["case", *header[1:]], x, strict=True)) for x in lines])
    return tables


def read_bars(page: str) -> list[Bar]:
    """One for each row that has a ratio, in the tables that have a best peer."""
    bars = []
    for table, colour in zip(read_tables(page, "best peer"), COLOURS, strict=True):
        for row in table:
            if row["ratio"]:
                ratio = float(row["ratio"].replace(",", ""))
                label = f"{ratio:,g} x {row['best peer'].rsplit(' ', 1)[0]}"
                bars.append(Bar(row["case"], label, (1, ratio), colour))
    return bars


def read_ranges(page: str) -> list[Bar]:
    """One for each grid, from its worst cell to its best."""
    bars = []
    for row in read_tables(page, "worst")[0]:
        worst, median, best = (float(row[x]) for x in ("worst", "median", "best"))
        label = f"{worst:g}, {median:g}, {best:g}"
        bars.append(Bar(row["case"], label, (worst, best), COLOURS[row["device"] == "GPU"], median))
    return bars


def place(ratio: float) -> float:
    return round(LEFT + DECADE * math.log10(ratio), 1)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def draw_row(bar: Bar, y: int) -> list[str]:
    first, last = map(place, bar.ends)
    shapes = [
        text(LEFT - GAP, y + 4, bar.case, "end"),
        f'<path d="M{first} {y}H{last}" stroke="{bar.colour}" stroke-width="9"/>',
        text(max(last, LEFT) + 5, y + 4, bar.label),
    ]
    if bar.median is not None:
        shapes.append(f'<circle cx="{place(bar.median)}" cy="{y}" r="3" fill="#fff"/>')
    return shapes


def main() -> None:
    read = {"scoreboard": read_bars, "grids": read_ranges}[sys.argv[2]]
    rows = read(Path(sys.argv[1]).read_text())
    width, bottom = LEFT + DECADE * DECADES + 30, TOP + PITCH * len(rows)
    title = "Times as fast as the peer: one CPU thread in blue, a GPU in orange."
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 8}" '
        'font-family="sans-serif" font-size="11">',
        f'<rect width="{width}" height="{bottom + 8}" fill="#fff"/>',
        text(width / 2, 14, title, "middle"),
    ]
    for ratio in (10**power for power in range(DECADES)):
        lines.append(f'<path d="M{place(ratio)} {TOP - 8}V{bottom}" stroke="#ddd"/>')
        lines.append(text(place(ratio), TOP - 12, f"{ratio:,}", "middle"))
    for i, row in enumerate(rows):
        lines += draw_row(row, TOP + PITCH * i + PITCH // 2)
    print(*lines, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
