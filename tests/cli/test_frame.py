import os
import signal
import subprocess
import time

import pytest

SEARCH = ("approx", "-p", "ACGT", "-k", "0")


def test_version_devices_and_help(cli):
    assert cli.out("--version").startswith("warpcomb 0.")
    assert cli.out("devices").splitlines()[1].startswith("cpu\tyes\t")
    assert "Examples:" in cli.out("approx", "--help")
    assert "name a subcommand" in cli.error()


def test_output_is_replaced_only_on_success(cli):
    out = cli.folder / cli.file("out", "precious")
    out.chmod(0o600)
    cli.error(*SEARCH, "-o", "out", cli.file("bad.fq", "@r\nACGT\n"))
    assert out.read_text() == "precious"
    cli.out(*SEARCH, "-o", "out", cli.file("t", "ACGT"))
    assert out.read_text().startswith("pattern\t")
    assert out.stat().st_mode & 0o777 == 0o600
    assert sorted(os.listdir(cli.folder)) == ["bad.fq", "out", "t"]


@pytest.mark.parametrize("name", ["t", "./t", "link", "p"])
def test_output_may_not_be_an_input(cli, name):
    (cli.folder / "link").symlink_to(cli.file("t", "ACGT"))
    message = cli.error("approx", "-f", cli.file("p", "ACGT"), "-o", name, "t")
    assert "it is also the input" in message
    assert (cli.folder / name).read_text() == "ACGT"


def test_a_full_disk_is_an_error(cli):
    assert "No space left" in cli.error(*SEARCH, "-o", "/dev/full", cli.file("t", "ACGT"))


def test_a_stop_leaves_no_file(cli):
    command = ["warpcomb", *SEARCH, "-o", "out", "-"]
    with subprocess.Popen(command, cwd=cli.folder, stdin=subprocess.PIPE) as process:
        while not os.listdir(cli.folder) and process.poll() is None:
            time.sleep(0.01)
        time.sleep(0.05)
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert os.listdir(cli.folder) == []
