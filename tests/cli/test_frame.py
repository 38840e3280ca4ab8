import bz2
import gzip
import lzma
import os
import re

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


def test_messages_keep_text_and_show_what_is_invisible(cli):
    cli.file("t.csv", "größe,b\n1,2\n3,4\n5\u200b µm,6\n")
    assert "'5\\u200b µm'" in cli.error("pca", "t.csv")


@pytest.mark.parametrize("parent", [[], ["turbo"], ["dag"]])
def test_every_subcommand_has_an_example(cli, parent):
    listed = cli.out(*parent, "--help").split("Subcommands:")[1].split("\n\n")[0]
    names = re.findall(r"^  (\S+)", listed, re.M)
    assert len(names) >= 3
    for words in ([*parent, name] for name in names):
        assert f"warpcomb {' '.join(words)}" in cli.out(*words, "--help").split("Example")[1]


@pytest.mark.parametrize("module", [gzip, lzma, bz2])
@pytest.mark.parametrize("count", [0, 1, 60_000])
def test_output_is_compressed_as_its_name_says(cli, module, count):
    name = "out" + {gzip: ".gz", lzma: ".xz", bz2: ".bz2"}[module]
    text = cli.file("text", "a needle in hay\n" * count)
    for command in (["match", "-F", "needle"], ["approx", "-k", "0", "-p", "needle"]):
        cli.run(*command, text, "--output", name)
        packed = (cli.folder / name).read_bytes()
        assert packed
        assert module.decompress(packed) == cli.run(*command, text).stdout
