"""Runs each module of an installed warpcomb in Python, and each subcommand.

With --bundled, it also checks that no library came from the system but its C and C++ runtimes.
"""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import warpcomb
from warpcomb import approx, dag, match, turbo

matrix = np.random.default_rng(0).normal(size=(2000, 300))  # Large enough to need OpenBLAS.
values = np.linalg.svd(matrix, compute_uv=False)
bits = np.arange(40, dtype=np.uint8) % 2
points = np.array([[0, 0], [9, 9], [0, 1], [9, 8]])

assert Path(warpcomb.__file__).is_relative_to(sys.prefix)
assert (Path(warpcomb.__file__).parent / "py.typed").exists()
assert approx.search("kernel", "a cernel", k=1)[0].cigar == "1X5="
assert match.Dictionary(["he", "she"]).count("ushers he").tolist() == [2, 1]
assert (turbo.decode(1 - 2.0 * turbo.encode(bits), 40).bits == bits).all()
assert np.allclose(warpcomb.svd(matrix, compute_uv=False), values)
assert warpcomb.KernelFuzzyCMeans(2).fit_predict(points).tolist() == [0, 1, 0, 1]
assert dag.critical_path(dag.Graph([0, 1], [1, 2], node_weights=[1, 2, 3])).length == 6


def command(words, text=""):
    program = Path(sys.prefix) / "bin/warpcomb"
    return subprocess.check_output([program, *words.split()], input=text, text=True)


np.save("matrix.npy", matrix)
assert "1X5=" in command("approx -p kernel -k 1 -", "a cernel")
assert command("match -e he -c", "ushers\nhe\n") == "2\n"
assert command("turbo simulate -K 40 --ebn0 9 --frames 50").splitlines()[1].split()[1] == "50"
assert np.allclose(np.array(command("svd matrix.npy").split(), float), values)
assert len(command("cluster - -c 2", "x,y\n0,0\n9,9\n0,1\n9,8\n").splitlines()) == 5
assert '"length":2' in command("dag critical - --format dot --json", "digraph {a->b->c}").replace(
    " ", ""
)

Path("dna.fa").write_text(">one\nGATTACAGATTACAGGCCTTAGGTTTTTTCCGGAATCGATCAAG\n")
Path("rows.csv").write_text("x,y,kind\n0,0,a\n9,9,b\n0,1,a\n9,8,b\n")
np.save("image.npy", np.kron(np.eye(2), np.ones((8, 8))))
assert "\t0\t23\t" in command("crispr -p GATTACAGATTACAGGCCTT dna.fa")
assert "\t0\t44\t" in command("pcr --forward GATTACAGATTACAG --reverse CTTGATCGATTCCGG dna.fa")
command("reads -a TTTTTTCCGGAATCG -o cut.fa dna.fa")
assert Path("cut.fa").read_text().split()[1] == "GATTACAGATTACAGGCCTTAGG"
assert "explained_variance" in command("pca rows.csv --json")
assert "\n1\tb\t" in command("classify rows.csv --label kind --predict rows.csv")
command("segment image.npy -c 2 -o parts.npy")
assert (np.load("parts.npy") == np.load("image.npy")).all()
assert "kind" in command("inspect rows.csv")
assert "cpu" in command("devices")

if "--bundled" in sys.argv:
    loaded = set(re.findall(r"/\S+\.so\S*", Path("/proc/self/maps").read_text()))
    for name in ("openblasp", "cgraph", "tbb", "hwy", "isal", "csv", "fmt"):
        own = [path for path in loaded if f"/lib{name}" in path]
        assert own, name
        assert all("/warpcomb.libs/" in path for path in own), own
print("all six modules ran")
