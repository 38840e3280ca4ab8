import gzip
import os
import subprocess
from pathlib import Path

import pytest


class Command:
    """Runs warpcomb in a folder of its own."""

    def __init__(self, folder):
        self.folder = Path(folder)

    def file(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def run(self, *arguments, stdin=b""):
        return subprocess.run(
            ["warpcomb", *arguments], cwd=self.folder, input=stdin, capture_output=True
        )

    def out(self, *arguments, stdin=b""):
        result = self.run(*arguments, stdin=stdin)
        assert (result.returncode, result.stderr) == (0, b"")
        return result.stdout.decode()

    def rows(self, *arguments, stdin=b""):
        """The rows under the header, with spaces for tabs."""
        return self.out("approx", *arguments, stdin=stdin).replace("\t", " ").splitlines()[1:]

    def error(self, *arguments):
        result = self.run(*arguments)
        assert result.returncode == 2
        assert result.stderr.count(b"\n") == 1
        return result.stderr.decode()


@pytest.fixture
def cli(tmp_path):
    return Command(tmp_path)


def fetched(pattern):
    """Real files, which `./dev test` unpacks from Debian's packages."""
    paths = sorted((Path(__file__).parents[2] / "build/data/usr/share").glob(pattern))
    if not paths:
        required = os.environ.get("WARPCOMB_REQUIRE_DATA") == "1"
        (pytest.fail if required else pytest.skip)(f"build/data has no {pattern}")
    return paths


@pytest.fixture(scope="session", params=["de/zitate", "ru/love", "tang300"])
def prose(request):
    """German, Russian and Chinese."""
    text = fetched(f"games/fortunes/{request.param}")[0].read_bytes()[:300_000]
    return text[: text.rindex(b"\n") + 1].decode()


@pytest.fixture(scope="session")
def genome():
    return str(fetched("doc/ragout/examples/E.Coli/references/MG1655*.fasta.gz")[0])


@pytest.fixture(scope="session")
def genome_letters(genome):
    with gzip.open(genome, "rt") as file:
        return "".join(file.read().split("\n")[1:])
