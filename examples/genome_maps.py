"""Draws where the 16S primers bind in a genome, and where its Chi sites lie."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from warpcomb import approx, match

PRIMERS = {"515F": "GTGYCAGCMGCCGCGGTAA", "806R": "GGACTACNVGGGTWTCTAAT"}
STRANDS = [(False, "forward strand", "#0072b2"), (True, "reverse strand", "#d55e00")]


def draw(genome: Path, folder: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "0", "figure.figsize": (7, 2.6)})
    hits = approx.search_file(list(PRIMERS.values()), genome, k=2)
    chi = match.search_file(["GCTGGTGG"], genome)
    print(len(hits), len(chi))
    (_, primers), (_, sites) = (plt.subplots(layout="constrained") for _ in range(2))
    for reverse, name, colour in STRANDS:
        own = hits.reverse == reverse
        marker = "<" if reverse else ">"
        primers.scatter(
            hits.start[own] / 1e6, hits.pattern[own], 60, colour, marker=marker, label=name
        )
        places = chi.start[chi.reverse == reverse] / 1e6
        sites.plot(places, np.arange(len(places)), color=colour, label=name)
    primers.set(yticks=[0, 1], yticklabels=list(PRIMERS), ylim=(-0.5, 2))
    sites.set(ylabel="Chi sites so far")
    for name, axes in [("approx-primers", primers), ("match-chi", sites)]:
        axes.set(xlabel="position in the genome, Mbp", xlim=(0, None))
        axes.legend(loc="upper left", ncols=2, frameon=False)
        axes.figure.savefig(folder / f"{name}.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    draw(Path(sys.argv[1]), Path(sys.argv[2]))
