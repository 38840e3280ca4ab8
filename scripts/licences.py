"""Adds to an unpacked wheel the licences of all that it bundles, or has compiled in."""

import importlib.metadata
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# Debian's packages whose code is within our own binaries.
COMPILED_IN = [
    "libarchive-dev",
    "libcli11-dev",
    "libfmt-dev",
    "libhwy-dev",
    "libtbb-dev",
    "libvulkan-dev",
    "nlohmann-json3-dev",
]


def package_of(library: Path) -> str:
    """auditwheel has put a hash into its name."""
    name = re.sub(r"-[0-9a-f]{8}(?=[.-])", "", library.name)
    found = subprocess.check_output(["dpkg-query", "-S", f"*/{name}"], text=True)
    return found.split(":")[0]


def from_debian(packages: set[str]) -> Iterator[tuple[str, str]]:
    """A package's notice refers to the common licences, and does not repeat them."""
    for package in packages:
        notice = Path("/usr/share/doc", package, "copyright").read_text()
        yield package, notice
        for name in re.findall(r"/usr/share/common-licenses/([\w.-]*\w)", notice):
            yield name, Path("/usr/share/common-licenses", name).read_text()


def from_nanobind() -> Iterator[tuple[str, str]]:
    files = {file.name: file for file in importlib.metadata.files("nanobind") or []}
    yield "nanobind", files["LICENSE"].read_text()
    yield "robin-map", files["robin_map.h"].read_text().partition("*/")[0]


def cuda_toolkit(nvcc: str) -> Path:
    """nvcc is asked, since it may be only a script that starts the real one."""
    steps = subprocess.check_output(
        [nvcc, "--dryrun", "-E", "-x", "cu", "/dev/null"], stderr=subprocess.STDOUT, text=True
    )
    return Path(re.findall(r"^#\$ _HERE_=(.*)", steps, re.MULTILINE)[0]).resolve().parent


def from_cuda(toolkit: Path) -> Iterator[tuple[str, str]]:
    """The runtime is linked statically. Where its terms are depends on the installer."""
    found = [
        *toolkit.glob("EULA.txt"),
        *toolkit.glob("dist-info/nvidia_cuda_runtime-*/licenses/*"),
        *toolkit.glob("dist-info/nvidia_cuda_cccl-*/licenses/*"),
        *Path("/usr/share/doc").glob("cuda-cudart-[0-9]*/copyright"),
        *Path("/usr/share/doc").glob("nvidia-cuda-toolkit/copyright"),
    ]
    if not found:
        raise FileNotFoundError(f"there is no EULA.txt in {toolkit}")
    yield "cuda", "\n".join(dict.fromkeys(path.read_text(errors="replace") for path in found))


def main(wheel: Path, nvcc: str) -> None:
    bundled = [x for x in wheel.glob("warpcomb.libs/*") if not x.name.startswith("libwarpcomb")]
    texts = dict(from_debian({*COMPILED_IN, *map(package_of, bundled)})) | dict(from_nanobind())
    if shutil.which(nvcc):
        texts.update(from_cuda(cuda_toolkit(nvcc)))
    for name, text in texts.items():
        (next(wheel.glob("*.dist-info")) / "licenses" / f"{name}.txt").write_text(text)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), sys.argv[2])
    except (OSError, subprocess.CalledProcessError) as error:
        print(
            f"dev: the wheel lacks licences; add them before you publish ({error})", file=sys.stderr
        )
