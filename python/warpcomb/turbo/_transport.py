"""Transport blocks: the whole chain, with HARQ."""

from dataclasses import dataclass
from typing import Any, Unpack

from .. import _core
from .._arrays import (
    as_type,
    call_core,
    in_kind_of,
    is_immutable,
    is_writable,
    new_array,
    type_name,
)
from .._context import shared_context
from .._core import count
from ._decoder import Decoded, Options, checked, gather, new_status
from ._values import add_to_buffer, as_bits, as_received, as_soft


@dataclass(frozen=True)
class TransportBlock:
    """How a payload is sent. In every array, each row is one transport block.

    A retransmission may use another `qm` and `layers` with the same buffer.

    Args:
        payload_bits: A, without the CRC.
        qm: The bits in a symbol: 1, 2, 4, 6, 8 or 10.
        layers: 2 for transmit diversity.
        soft_buffer: NIR; 0 is unlimited.

    Raises:
        ValueError: A size or a setting is not valid.
    """

    payload_bits: int
    qm: int
    layers: int = 1
    soft_buffer: int = 0

    def __post_init__(self) -> None:
        self._segment()

    def _segment(self) -> tuple[list[int], int, int]:
        return _core.turbo_segment(count("payload_bits", self.payload_bits))

    def _transmission(self, coded_bits: int, rv: int) -> _core.TurboTransmission:
        return _core.TurboTransmission(**vars(self), coded_bits=coded_bits, rv=rv)

    @property
    def block_sizes(self) -> list[int]:
        """K, for each code block."""
        return self._segment()[0]

    @property
    def filler(self) -> int:
        return self._segment()[1]

    @property
    def buffer_size(self) -> int:
        """The float32 values in a HARQ buffer."""
        return self._segment()[2]

    def encode(self, payload: Any, coded_bits: int, rv: int = 0, *, threads: int = 0) -> Any:
        """Code payloads for one transmission.

        Args:
            payload: Zeros and ones, in rows of `payload_bits`.
            coded_bits: G, a multiple of `qm` times `layers`.
            rv: The redundancy version, from 0 to 3.
            threads: Of the CPU; 0 takes them all.

        Returns:
            The G bits to send, for each row.

        Raises:
            ValueError: A size is not valid, or a value is neither 0 nor 1.
        """
        array, context = as_bits(payload), shared_context("auto", threads)
        if array.shape[-1] != self.payload_bits:
            raise ValueError(f"a payload has {self.payload_bits} bits, not {array.shape[-1]}")
        transmission = self._transmission(coded_bits, rv)
        coded = new_array(array, (*array.shape[:-1], coded_bits), "uint8")
        call_core(_core.turbo_encode_payloads, context, array, transmission, coded)
        return in_kind_of(payload, coded)

    def combine(
        self,
        received: Any,
        rv: int = 0,
        buffer: Any = None,
        *,
        positive_is_one: bool = False,
        hard: bool = False,
        surely_soft: bool = False,
        threads: int = 0,
    ) -> Any:
        """Add a transmission to a HARQ buffer.

        Transmissions are added as they are, so they need one common scale.

        Args:
            received: Soft bits, a row for each block.
            rv: The redundancy version, from 0 to 3.
            buffer: From an earlier call; it changes in place. By default it is a new one.
            positive_is_one: Whether a positive soft bit means 1, and not 0.
            hard: Whether the values are hard decisions: 0 and 1.
            surely_soft: Whether to take values as soft bits although they look like bits or
                probabilities.
            threads: Of the CPU; 0 takes them all.

        Returns:
            That buffer. A JAX buffer cannot change, so it is a new one.

        Raises:
            ValueError: A size or a setting is not valid, a value is NaN, or the values look like no
                soft bits.
        """
        array, reading = as_received(received, positive_is_one, hard, surely_soft)
        context = shared_context("auto", threads)
        transmission = self._transmission(array.shape[-1], rv)
        shape = (*array.shape[:-1], self.buffer_size)

        def add(sums: Any) -> None:
            call_core(_core.turbo_combine_payloads, context, array, reading, transmission, sums)

        return add_to_buffer(buffer, received, array, shape, add)

    def decode(
        self, buffer: Any, *, device: str = "auto", threads: int = 0, **options: Unpack[Options]
    ) -> Decoded:
        """Decode a HARQ buffer.

        The code blocks that pass are recorded at the end of the buffer, whose soft bits stay as
        they are. They stay passed, and are not decoded again.

        Args:
            buffer: From `combine`.
            device: "auto", "cpu", "cuda" or "cuda:N".
            threads: Of the CPU; 0 takes them all.
            **options: See `Options`.

        Returns:
            The payloads, and each one's status. Bits that have not `passed` are only a guess.

        Raises:
            ValueError: A size or a setting is not valid.
        """
        given, context = as_soft(buffer), shared_context(device, threads)
        array = as_type(given, "float32")
        # The record is no value of the caller's, so even JAX's buffers take it.
        records = type_name(given) == "float32" and (is_writable(buffer) or is_immutable(buffer))
        if array.shape[-1] != self.buffer_size:
            raise ValueError(
                f"a buffer from combine() has {self.buffer_size} values, not {array.shape[-1]}"
            )
        payload = new_array(array, (*array.shape[:-1], self.payload_bits), "uint8")
        status = new_status(tuple(array.shape[:-1]))
        settings = (records, self.payload_bits, _core.TurboOptions(**checked(options)))
        call_core(_core.turbo_decode_payloads, context, array, *settings, payload, status)
        return gather(buffer, payload, status)
