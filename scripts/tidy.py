"""Runs clang-tidy on source files of a build, in parallel. Usage: BUILD FILE...

clang cannot read nvcc's flags, so each file gets only the definitions and include folders of its
real command. A pass is remembered in BUILD/tidy, by a hash of all that could change it: the file,
every header that it includes, its flags, the settings and clang-tidy's version.
"""

import functools
import hashlib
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


@functools.cache
def digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def tidy(passes: Path, version: str, path: Path, flags: list[str]) -> bool:
    rule = subprocess.run(["clang++-22", "-M", *flags, path], capture_output=True, text=True)
    inputs = [str(ROOT / ".clang-tidy"), *shlex.split(rule.stdout.replace("\\\n", " "))[1:]]
    key = repr((version, flags, [(name, digest(name)) for name in inputs]))
    mark = passes / hashlib.sha256(key.encode()).hexdigest()
    if rule.returncode == 0 and mark.exists():
        return True
    result = subprocess.run(
        ["clang-tidy-22", "--quiet", path, "--", *flags], capture_output=True, text=True
    )
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
        return False
    mark.touch()
    return True


def main(build: Path, sources: list[str]) -> int:
    entries = json.loads((build / "compile_commands.json").read_text())
    flags = {Path(entry["file"]).resolve(): flags_of(entry) for entry in entries}
    jobs = {}
    for path in (ROOT / source for source in sources):
        if path.name == "absent.cpp":
            jobs[path] = flags[ROOT / "src/core/context.cpp"]
        elif path.name == "fuzzer.cpp":
            jobs[path] = flags[path.with_name("readers.cpp")]
        elif path.parent.name == "cmake":
            jobs[path] = ["-std=c++20", "-Wall", "-Wextra", '-DWARPCOMB_COMMAND="warpcomb"']
        elif path in flags:
            jobs[path] = flags[path]
        else:
            print(f"not in this build, so not checked: {path.relative_to(ROOT)}")
    (build / "tidy").mkdir(exist_ok=True)
    version = subprocess.check_output(["clang-tidy-22", "--version"], text=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = pool.map(functools.partial(tidy, build / "tidy", version), jobs, jobs.values())
        return 0 if all(list(passed)) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
