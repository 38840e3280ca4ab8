"""Runs many small calls as one task, and keeps one file's fault from costing the others."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

from ._workers import gather, round_robin, slots

Errors = Literal["raise", "warn"]
Fault = OSError | ValueError


class Call(NamedTuple):
    """function(shared, **arguments), where `shared` is a future. It reads `weight` bytes."""

    function: Callable[..., Any]
    shared: Any
    arguments: dict[str, Any]
    weight: int


def attempt(function: Callable[..., Any], *shared: Any, **arguments: Any) -> Any:
    """Return the result, or the fault that a file caused."""
    try:
        return function(*shared, **arguments)
    except (OSError, ValueError) as fault:
        return fault.with_traceback(None)


class _Group:
    """Dask's dashboard names the task after its first function."""

    def __init__(self, calls: list[Call]) -> None:
        self.__name__ = calls[0].function.__name__
        self._calls = [(call.function, call.arguments) for call in calls]

    def __call__(self, shared: Any) -> list[Any]:
        return [attempt(function, shared, **arguments) for function, arguments in self._calls]


def run_in_groups(calls: list[list[Call]], largest: int) -> list[list[Any]]:
    """Return the outcome of each call of each file. A task reads about `largest` bytes at most."""
    flat = [call for own in calls for call in own]
    limit = min(largest, sum(call.weight for call in flat) / (2 * slots()))
    groups: list[list[int]] = []
    open_groups: dict[int, tuple[list[int], int]] = {}  # By what they share.
    for number, call in enumerate(flat):
        group, weight = open_groups.get(id(call.shared), ([], 0))
        if not group or weight + call.weight > limit:
            group, weight = [], 0
            groups.append(group)
        group.append(number)
        open_groups[id(call.shared)] = group, weight + call.weight
    offer = round_robin()
    futures = [offer(_Group([flat[i] for i in group]), flat[group[0]].shared) for group in groups]
    outcomes: dict[int, Any] = {}
    for group, own in zip(groups, gather(futures), strict=True):
        outcomes.update(zip(group, own, strict=True))
    in_order = (outcomes[number] for number in range(len(flat)))
    return [[next(in_order) for _ in own] for own in calls]


def first_fault(outcomes: Iterable[Any]) -> Fault | None:
    return next((one for one in outcomes if isinstance(one, Fault)), None)


def check_errors(errors: Errors) -> None:
    if errors not in ("raise", "warn"):
        raise ValueError(f"unknown errors {errors!r}: choose from raise, warn")


def conclude(results: Any, faults: dict[str, Fault], errors: Errors) -> Any:
    """Return the results; or raise the first fault, with them as its `results`."""
    if not faults:
        return results
    shown = [f"{name}: {fault}" for name, fault in list(faults.items())[:20]]
    account = "\n".join([f"{len(faults)} of the files could not be searched:", *shown])
    if errors == "warn":
        warnings.warn(account, RuntimeWarning, stacklevel=3)
        return results
    first = next(iter(faults.values()))
    first.add_note(f"{account}\nThis error's `results` has the others; errors='warn' returns them.")
    vars(first).update(results=results, faults=faults)
    raise first
