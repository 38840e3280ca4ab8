"""Every command ends clearly, and leaves no half-written file."""

import os
import resource
import signal
import subprocess
import time

import numpy as np
import pytest

# Each writes its table to standard output, and perhaps another result to `extra`.
COMMANDS = {
    "approx": "approx -p ACGT -k 1 text",
    "match": "match -e CG text",
    "encode": "turbo encode -K 40 in.bits",
    "decode": "turbo decode -K 40 in.i8",
    "simulate": "turbo simulate -K 40 --ebn0 0:9:0.1 --frames 5 --plot extra.svg",
    "svd": "svd stack.npy --vectors extra",
    "pca": "pca table.csv --scores extra.tsv --save extra.json",
    "cluster": "cluster table.csv -c 2 --save extra.json --plot extra.svg",
    "classify": "classify table.csv --label kind --prototypes 1 --predict table.csv",
    "dag": "dag critical graph.edges --plot extra.svg",
}


@pytest.fixture(params=COMMANDS)
def command(request, cli):
    random = np.random.default_rng(0)
    cli.file("text", "ACGT" * 999)
    cli.file("in.bits", bytes(4000))
    cli.file("in.i8", bytes([9]) * 13200)
    np.save(cli.folder / "stack.npy", random.normal(size=(99, 2, 2)))
    rows = (f"{x},{y},{'ab'[i % 2]}\n" for i, (x, y) in enumerate(random.normal(size=(99, 2))))
    cli.file("table.csv", "x,y,kind\n" + "".join(rows))
    cli.file("graph.edges", "".join(f"n{i} n{i + 1} 1\n" for i in range(99)))
    cli.file("out", "precious")
    before = sorted(os.listdir(cli.folder))
    yield ["warpcomb", *COMMANDS[request.param].split()]
    assert sorted(os.listdir(cli.folder)) == before
    assert (cli.folder / "out").read_text() == "precious"


def test_a_disk_that_fills(cli, command):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    run = subprocess.run(
        [*command, "--output", "out"], cwd=cli.folder, capture_output=True, preexec_fn=limit
    )
    assert run.returncode == 2
    assert run.stderr.endswith(b": File too large\n")


def test_a_full_standard_output(cli, command):
    with open("/dev/full", "wb") as full:
        run = subprocess.run(command, cwd=cli.folder, stdout=full, stderr=subprocess.PIPE)
    assert run.returncode == 2
    assert run.stderr.endswith(b"cannot write standard output: No space left on device\n")


def test_a_closed_pipe(cli, command):
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run(command, cwd=cli.folder, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert run.returncode == -signal.SIGPIPE
    assert b"pipe" not in run.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("words", ["approx -p ACGT -", "pca - --save extra.json", "dag schedule -"])
def test_a_stop_leaves_no_file(cli, words, stop):
    def listen():
        signal.signal(stop, signal.SIG_DFL)

    command = ["warpcomb", *words.split(), "-o", "out"]
    with subprocess.Popen(command, cwd=cli.folder, stdin=subprocess.PIPE, preexec_fn=listen) as run:
        while not os.listdir(cli.folder) and run.poll() is None:
            time.sleep(0.01)
        time.sleep(0.05)
        run.send_signal(stop)
        assert run.wait() == -stop
    assert os.listdir(cli.folder) == []


@pytest.mark.parametrize("words", ["--version", "devices", "svd --help"])
def test_small_outputs_are_checked_too(words):
    with open("/dev/full", "wb") as full:
        assert subprocess.run(["warpcomb", *words.split()], stdout=full).returncode == 2
