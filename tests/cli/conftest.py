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
