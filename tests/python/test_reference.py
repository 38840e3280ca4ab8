"""Every public callable documents its parameters, its result and its errors."""

import importlib
import inspect
import re
from pathlib import Path

import pytest

MODULES = ["", ".approx", ".match", ".turbo", ".linalg", ".dag", ".dask"]
HIDDEN = re.search(r'"!(.*)"', (Path(__file__).parents[2] / "mkdocs.yml").read_text())[1]


def callables(module):
    for value in (getattr(module, name) for name in module.__all__):
        if inspect.isfunction(value):
            yield value
        elif inspect.isclass(value) and not issubclass(value, dict | Exception):
            own = vars(value).get("__init__")
            if inspect.isfunction(own) and own.__code__.co_filename.endswith(".py"):
                yield value
            methods = (getattr(value, x) for x in vars(value) if not re.match(HIDDEN, x))
            yield from (
                x
                for x in methods
                if inspect.isroutine(x) and str(getattr(x, "__module__", "")).startswith("warpcomb")
            )


@pytest.mark.parametrize("name", MODULES)
def test_docstrings_are_whole(name):
    if name == ".dask":
        pytest.importorskip("distributed")
    found = list(callables(importlib.import_module("warpcomb" + name)))
    assert len(found) >= 5
    for each in found:
        signature, text = inspect.signature(each), inspect.getdoc(each) or ""
        parameters = [x for x in signature.parameters if x != "self"]
        section = text.partition("\nArgs:\n")[2].partition("\n\n")[0]
        assert re.findall(r"^    \**(\w+):", section, re.M) == parameters, each
        assert ("\nReturns:\n" in text) == (signature.return_annotation is not None), each
        assert "\nRaises:\n" in text or not parameters, each
