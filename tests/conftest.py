import os
import subprocess

import pytest


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs a GPU; WARPCOMB_REQUIRE_GPU=1 forbids skipping")
    config.addinivalue_line("markers", "resources: measures memory, which sanitizers inflate")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") is None:
        return
    gpu = subprocess.check_output(["warpcomb", "devices"], text=True).splitlines()[2].split("\t")
    if gpu[1] != "yes":
        (pytest.fail if os.environ.get("WARPCOMB_REQUIRE_GPU") == "1" else pytest.skip)(gpu[2])
