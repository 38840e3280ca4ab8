"""Runs clang-tidy on every source file of a build, in parallel.

clang cannot read nvcc's flags or GCC's precompiled headers, so each file gets only the
definitions and include folders of its real command.
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def flags_of(entry: dict[str, str]) -> list[str]:
    words = shlex.split(entry["command"].replace("-isystem ", "-isystem="))
    # libstdc++ 12 calls a deprecated function of its own in every stable_sort.
    flags = ["-std=c++20", "-Wall", "-Wextra", "-Wno-deprecated-declarations"]
    flags += [
        w.replace("-isystem=", "-isystem") for w in words if w.startswith(("-D", "-I", "-isystem"))
    ]
    if entry["file"].endswith(".cu"):
        toolkit = Path(words[0]).resolve().parent.parent
        flags += ["-xcuda", "--cuda-host-only", "-nocudalib", f"--cuda-path={toolkit}"]
        flags += ["-Wno-unknown-cuda-version", f"-isystem{toolkit}/include/cccl"]
    return flags


def tidy(job: tuple[Path, list[str]]) -> bool:
    path, flags = job
    result = subprocess.run(
        ["clang-tidy-22", "--quiet", path, "--", *flags], capture_output=True, text=True
    )
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
    return result.returncode == 0


def main(build: Path, sources: list[str]) -> int:
    entries = json.loads((build / "compile_commands.json").read_text())
    flags = {Path(entry["file"]).resolve(): flags_of(entry) for entry in entries}
    jobs = []
    for path in (ROOT / source for source in sources):
        if path.name in ("no_cuda.cpp", "no_vulkan.cpp"):
            jobs.append((path, flags[ROOT / "src/core/context.cpp"]))
        elif path.name == "fuzzer.cpp":
            jobs.append((path, flags[path.with_name("readers.cpp")]))
        elif path in flags:
            jobs.append((path, flags[path]))
        else:
            print(f"not in this build, so not checked: {path.relative_to(ROOT)}")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(tidy, jobs))) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
