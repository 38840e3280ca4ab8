"""A GPU that is there, and cannot be used, is not passed over in silence."""

import subprocess
import sys

PROGRAM = """
import warnings
from warpcomb import dag
warnings.simplefilter("always")
graph = dag.Graph([0], [1], node_weights=[1.0, 2.0], nodes=2)
many = dag.Graph([0] * 2000, [1] * 2000, node_weights=[1.0, 2.0])
print(dag.critical_path(graph).length)
for threads in (1, 2):
    print(dag.risk(many, spread=(1, 1), samples=2_500_000, threads=threads).lengths[0])
"""


def test_the_command_says_so_if_asked(broken_gpu):
    def notes(*options, **more):
        words = ["warpcomb", "dag", "levels", "-", *options]
        result = subprocess.run(words, input=b"a b\n", env=broken_gpu | more, capture_output=True)
        assert result.stdout == b"node\tlevel\na\t0\nb\t1\n"
        return result.stderr.count(b"the GPU cannot be used: ")

    assert notes("--verbose") == 1
    assert notes() == notes("--verbose", "--device", "cpu") == 0
    assert notes("--verbose", CUDA_VISIBLE_DEVICES="") == 0


def test_python_warns_once(broken_gpu):
    result = subprocess.run([sys.executable, "-c", PROGRAM], env=broken_gpu, capture_output=True)
    assert result.stdout == b"3.0\n" * 3
    assert result.stderr.count(b"RuntimeWarning: warpcomb runs on the CPU, as the GPU") == 1
