"""Devices, and the contexts that keep their threads and memory between calls."""

import os
import threading
import weakref
from typing import NamedTuple

from . import _core

_local = threading.local()
_contexts: set["weakref.ref[_core.Context]"] = set()
# CUDA does not survive a fork, so the child starts with contexts of its own.
os.register_at_fork(after_in_child=lambda: vars(_local).clear())
os.register_at_fork(after_in_child=_contexts.clear)


class DeviceInfo(NamedTuple):
    """A device, by the name that `device=` takes. If it is not usable, `description` says why."""

    name: str
    usable: bool
    description: str


def devices() -> list[DeviceInfo]:
    """List the CPU and the GPUs.

    Returns:
        The CPU, each CUDA GPU and each Vulkan device. Where a kind has none, one entry says why.
    """
    return [DeviceInfo(*row) for row in _core.list_devices()]


def new_context(device: str, threads: int) -> _core.Context:
    context = _core.Context(str(device), _core.count("threads", threads))
    _contexts.add(weakref.ref(context, _contexts.discard))
    return context


def release_memory() -> None:
    """Give back the memory that is kept between calls, on the host and on every GPU.

    That of a call which another thread has under way is left alone.
    """
    for reference in list(_contexts):
        if (context := reference()) is not None:
            context.release_memory()


def shared_context(device: str, threads: int) -> _core.Context:
    """Return the calling thread's context for these settings."""
    try:
        context: _core.Context = _local.contexts[device, threads]
    except (AttributeError, KeyError):
        pass
    else:
        return context
    context = vars(_local).setdefault("contexts", {})[device, threads] = new_context(
        device, threads
    )
    return context
