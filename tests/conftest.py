import functools
import os
import subprocess

import pytest

# Each marker's kind of device, and the variable that forbids skipping.
NEEDS = {"gpu": ("cuda", "WARPCOMB_REQUIRE_GPU"), "vulkan": ("vulkan", "WARPCOMB_REQUIRE_VULKAN")}


def pytest_configure(config):
    for marker, (kind, variable) in NEEDS.items():
        config.addinivalue_line("markers", f"{marker}: needs {kind}; {variable}=1 forbids skipping")
    config.addinivalue_line("markers", "validation: runs if WARPCOMB_VALIDATE_VULKAN=1")
    config.addinivalue_line("markers", "resources: measures memory, which sanitizers inflate")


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
