"""The receiver: HARQ processes, and whole subframes."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, Self, Unpack

from .. import _core
from .._arrays import contiguous, export, in_kind_of, new_array, type_name
from .._context import new_context, shared_context
from .._core import count
from ._decoder import Options, checked
from ._transport import TransportBlock
from ._values import as_received, as_symbols


class Received(NamedTuple):
    """A transport block after a reception.

    `payload` is packed as by np.packbits, and None unless every CRC has `passed`. `iterations` are
    those of the slowest code block, and `code_blocks` tells whether each has passed.
    """

    payload: Any
    passed: bool
    iterations: int
    code_blocks: tuple[bool, ...]
    transmissions: int


class HarqProcess:
    """What has been received of one transport block, kept on the device that decodes.

    Once the block has passed, the next reception begins another.
    """

    def __init__(self) -> None:
        self._own = _core.TurboProcess()

    def reset(self) -> None:
        """Forget the transport block."""
        self._own.reset()

    @property
    def memory(self) -> int:
        """The bytes that it has reserved."""
        return self._own.memory()

    def receive(
        self,
        block: TransportBlock,
        received: Any,
        rv: int = 0,
        *,
        device: str = "auto",
        threads: int = 0,
        **keywords: Any,
    ) -> Received:
        """Add one transmission, and decode.

        Args:
            block: How the payload was sent.
            received: G soft bits, or G / Qm equalised complex symbols.
            rv: The redundancy version, from 0 to 3.
            device: "auto", "cpu", "cuda" or "cuda:N".
            threads: Of the CPU; 0 takes them all.
            **keywords: Those of `Reception`, and of `Options`.

        Returns:
            The payload, if it has passed, and each code block's status.

        Raises:
            ValueError: A size or a setting is not valid, or a value is NaN. No process then
                changes.
        """
        options: Any = {key: keywords.pop(key) for key in keywords.keys() & Options.__annotations__}
        reception = Reception(self, block, received, rv, **keywords)
        return receive([reception], device=device, threads=threads, **options)[0]


@dataclass(frozen=True)
class Reception:
    """One transmission of one transport block.

    Transmissions are added as they are, so they need one common scale.

    Args:
        process: It holds the earlier ones.
        block: How the payload was sent.
        received: G soft bits, or G / Qm equalised complex symbols.
        rv: The redundancy version, from 0 to 3.
        new_data: Whether the new-data indicator has toggled.
        c_init: If it is given, what was received is still scrambled with this seed.
        noise_variance: Of symbols, as for `demodulate`.
        positive_is_one: Whether a positive soft bit means 1, and not 0.
        hard: Whether the values are hard decisions: 0 and 1.
        surely_soft: Whether to take values as soft bits although they look like bits or
            probabilities.

    Raises:
        ValueError: From `receive`, if one is not valid.
    """

    process: HarqProcess
    block: TransportBlock
    received: Any
    rv: int = 0
    _: KW_ONLY
    new_data: bool = False
    c_init: int | None = None
    noise_variance: Any = None
    positive_is_one: bool = False
    hard: bool = False
    surely_soft: bool = False


def _add(subframe: _core.TurboSubframe, r: Reception, context: _core.Context) -> Any:
    """Return the array that will get the payload."""
    array, reading, variance, variances = contiguous(r.received), None, 1.0, None
    if array.ndim != 1:
        raise ValueError(f"a reception is one row of values, not of the shape {tuple(array.shape)}")
    if type_name(array).startswith("complex"):
        if r.positive_is_one or r.hard:
            raise ValueError("positive_is_one and hard are for bits, not for symbols")
        given = 1.0 if r.noise_variance is None else r.noise_variance
        array, variance, variances = as_symbols(array, given)
    elif r.noise_variance is None:
        array, reading = as_received(array, r.positive_is_one, r.hard, r.surely_soft)
    else:
        raise ValueError("noise_variance is for complex symbols, and these are soft bits")
    bits = array.shape[0] * (count("qm", r.block.qm) if reading is None else 1)
    payload = new_array(array, ((int(r.block.payload_bits) + 7) // 8,), "uint8")
    subframe.add(
        r.process._own,
        r.block._transmission(bits, r.rv),
        export(array, context),
        reading,
        variance,
        export(variances, context),
        export(payload, context),
        bool(r.new_data),
        None if r.c_init is None else count("c_init", r.c_init),
    )
    return payload


def _prepare(
    receptions: Iterable[Reception], context: _core.Context, options: _core.TurboOptions
) -> Callable[[], list[Received]]:
    """Take the arrays on the caller's thread, whose GPU stream they may still be queued on."""
    subframe = _core.TurboSubframe()
    payloads = [(r.received, _add(subframe, r, context)) for r in receptions]

    def run() -> list[Received]:
        return [
            Received(in_kind_of(*payload) if outcome[0] else None, *outcome)
            for payload, outcome in zip(payloads, subframe.receive(context, options), strict=True)
        ]

    return run


def receive(
    receptions: Iterable[Reception],
    *,
    device: str = "auto",
    threads: int = 0,
    **options: Unpack[Options],
) -> list[Received]:
    """Decode a subframe: transport blocks of any sizes.

    Args:
        receptions: Each has a process of its own.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.
        **options: See `Options`.

    Returns:
        A result for each reception.

    Raises:
        ValueError: A size or a setting is not valid, or a value is NaN. No process then changes.
    """
    settings = _core.TurboOptions(**checked(options))
    return _prepare(receptions, shared_context(device, threads), settings)()


class Receiver:
    """Decodes subframes in order, on a thread of its own.

    Args:
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.
        **options: See `Options`.

    Raises:
        ValueError: There is no such device.
    """

    def __init__(self, device: str = "auto", threads: int = 0, **options: Unpack[Options]) -> None:
        self._context = new_context(device, threads)
        self._options = _core.TurboOptions(**checked(options))
        _prepare([], self._context, self._options)()  # Bad options are refused here.
        self._thread = ThreadPoolExecutor(1, "warpcomb-receiver")

    def submit(self, receptions: Iterable[Reception]) -> Future[list[Received]]:
        """Start `receive`. Its arrays must not change until the future is done.

        Args:
            receptions: Each has a process of its own.

        Returns:
            A future of what `receive` returns, or of its error.

        Raises:
            RuntimeError: The receiver has been closed.
        """
        return self._thread.submit(_prepare(receptions, self._context, self._options))

    def close(self) -> None:
        """Wait for all that was submitted."""
        self._thread.shutdown()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
