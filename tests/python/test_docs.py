"""The examples in the manual give the output that it shows."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
REAL_FILES = {
    "ecoli.fa.gz": "usr/share/doc/ragout/examples/E.Coli/references/MG1655-K12.fasta.gz",
    "r1.fq.gz": "usr/share/doc/seqprep/examples/data/multiplex_bad_contam_1.fq.gz",
    "r2.fq.gz": "usr/share/doc/seqprep/examples/data/multiplex_bad_contam_2.fq.gz",
}


def blocks(language):
    return [
        pytest.param(block, id=page.name)
        for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
        for block in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)
    ]


@pytest.mark.parametrize("block", blocks("console"))
def test_shell_examples(block, tmp_path):
    for name, path in REAL_FILES.items():
        if name in block and not (ROOT / "build/data" / path).exists():
            required = os.environ.get("WARPCOMB_REQUIRE_DATA") == "1"
            (pytest.fail if required else pytest.skip)(f"build/data has no {path}")
        (tmp_path / name).symlink_to(ROOT / "build/data" / path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    lines = block.splitlines(keepends=True)
    script = "".join(line[2:] for line in lines if line.startswith("$ "))
    out = subprocess.check_output(["bash", "-e", "-c", script], cwd=tmp_path, text=True)
    assert out == "".join(line for line in lines if not line.startswith("$ "))


@pytest.mark.parametrize("block", blocks("pycon"))
def test_python_examples(block, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if "distributed" in block:
        pytest.importorskip("distributed")
    example = doctest.DocTestParser().get_doctest(block, {}, "example", None, 0)
    assert doctest.DocTestRunner().run(example).failed == 0


@pytest.mark.parametrize("block", blocks("cmake"))
def test_cmake_excerpts_are_from_the_project_that_is_built(block):
    source = (ROOT / "examples/CMakeLists.txt").read_text()
    assert all(line in source for line in block.splitlines())


@pytest.mark.parametrize("block", blocks("cpp"))
def test_cpp_excerpts_are_from_programs_that_run(block):
    source = ROOT / "examples" / (re.search(r"warpcomb/(\w+)\.hpp", block)[1] + ".cpp")
    assert set(block.splitlines()) <= {line.strip() for line in source.read_text().splitlines()}


@pytest.mark.parametrize(
    ("name", "output"),
    [
        ("approx", "2 9 7=\n12 19 3=1X3=\n"),
        ("cluster", "0101\n"),
        ("dag", "7\n"),
        ("io", "1.00\n"),
        ("match", "1 she\n2 he\n2 hers\n"),
        ("svd", "4 3\n"),
        ("turbo_block", "corrected\n"),
    ],
)
def test_cpp_example(name, output, tmp_path):
    assert subprocess.check_output([f"example_{name}"], text=True, cwd=tmp_path) == output


def test_image_example(tmp_path):
    image = pytest.importorskip("PIL.Image")
    halves = image.new("RGB", (8, 4), (200, 0, 0))
    halves.paste((0, 0, 200), (4, 0, 8, 4))
    halves.save(tmp_path / "in.png")
    script = [sys.executable, ROOT / "examples/segment_image.py", tmp_path / "out.png"]
    subprocess.run([*script, "--image", tmp_path / "in.png", "--regions", "2"], check=True)
    assert image.open(tmp_path / "out.png").tobytes() == halves.tobytes()


def test_genome_example(tmp_path):
    pytest.importorskip("matplotlib")
    genome = ROOT / "build/data" / REAL_FILES["ecoli.fa.gz"]
    if not genome.exists():
        pytest.skip("build/data has no genome")
    script = [sys.executable, ROOT / "examples/genome_maps.py", genome, tmp_path]
    assert subprocess.check_output(script, text=True).split() == ["14", "1008"]
    assert len(list(tmp_path.glob("*.svg"))) == 2


def test_brain_example(tmp_path):
    pytest.importorskip("nilearn")
    script = [sys.executable, ROOT / "examples/segment_brain.py", tmp_path / "out.png"]
    lines = subprocess.check_output([*script, "--resolution", "2"], text=True).splitlines()
    ours, *others = ([float(x) for x in line.split()[-3:]] for line in lines[1:])
    assert all(a > b for other in others for a, b in zip(ours, other, strict=True))
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")
