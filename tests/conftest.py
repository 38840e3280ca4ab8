import functools
import os
import shutil
import subprocess
from pathlib import Path

import pytest

# Each marker's kind of device, and the variable that forbids skipping.
NEEDS = {"gpu": ("cuda", "WARPCOMB_REQUIRE_GPU"), "vulkan": ("vulkan", "WARPCOMB_REQUIRE_VULKAN")}


def pytest_configure(config):
    for marker, (kind, variable) in NEEDS.items():
        config.addinivalue_line("markers", f"{marker}: needs {kind}; {variable}=1 forbids skipping")
    config.addinivalue_line("markers", "validation: runs if WARPCOMB_VALIDATE_VULKAN=1")
    config.addinivalue_line("markers", "resources: measures memory, which sanitizers inflate")


def pytest_make_parametrize_id(val, argname):
    # Every worker must collect the same names, and a gzip or zip file holds the time it was made.
    return argname if isinstance(val, bytes) else None


@functools.cache
def first_device(kind):
    lines = subprocess.check_output(["warpcomb", "devices"], text=True).splitlines()
    return next(line.split("\t") for line in lines if line.startswith(kind))


def pytest_runtest_setup(item):
    if item.get_closest_marker("validation") and os.environ.get("WARPCOMB_VALIDATE_VULKAN") != "1":
        pytest.skip("set WARPCOMB_VALIDATE_VULKAN=1 where the validation layer is installed")
    for marker, (kind, variable) in NEEDS.items():
        if item.get_closest_marker(marker) and first_device(kind)[1] != "yes":
            (pytest.fail if os.environ.get(variable) == "1" else pytest.skip)(first_device(kind)[2])


def preloaded(name, tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    library = tmp_path_factory.mktemp("preload") / f"{name}.so"
    source = Path(__file__).with_name("support") / f"{name}.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    return library


@pytest.fixture(scope="session")
def broken_gpu(tmp_path_factory):
    """The environment in which a process sees a GPU, but no driver."""
    own = {name: x for name, x in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"}
    return {**own, "LD_PRELOAD": str(preloaded("broken_gpu", tmp_path_factory))}


@pytest.fixture(scope="session")
def many_cores(tmp_path_factory):
    """The environment in which a process sees so many cores, and can start so many threads."""
    library = preloaded("many_cores", tmp_path_factory)

    def environment(cores, threads=None):
        own = {name: x for name, x in os.environ.items() if not name.endswith("_NUM_THREADS")}
        limit = {} if threads is None else {"THREADS": str(threads)}
        return {**own, "LD_PRELOAD": str(library), "CORES": str(cores), **limit}

    return environment
