"""LTE turbo coding, both ways (3GPP TS 36.212, 5.1.1 to 5.1.5), with a modem and a link simulator.

A bit is 0 or 1, and a positive soft bit means 0. The frame of a block of K bits is the streams d0,
d1 and d2, each K + 4 long. Blocks lie along an array's last axis, and other axes are kept. Results
are in the library and on the device of the input.
"""

from ._blocks import BLOCK_SIZES, combine, crc, decode, encode, rate_match
from ._decoder import Decoded, Options
from ._link import Link, LinkRates, find_snr, simulate_link
from ._modem import (
    data_symbols,
    demodulate,
    descramble,
    modulate,
    modulation_order,
    scramble,
    scrambling_seed,
    soft_buffer_size,
    transport_block_size,
)
from ._receiver import HarqProcess, Received, Receiver, Reception, receive
from ._simulate import ErrorRates, simulate
from ._transport import TransportBlock

__all__ = [
    "BLOCK_SIZES",
    "Decoded",
    "ErrorRates",
    "HarqProcess",
    "Link",
    "LinkRates",
    "Options",
    "Received",
    "Receiver",
    "Reception",
    "TransportBlock",
    "combine",
    "crc",
    "data_symbols",
    "decode",
    "demodulate",
    "descramble",
    "encode",
    "find_snr",
    "modulate",
    "modulation_order",
    "rate_match",
    "receive",
    "scramble",
    "scrambling_seed",
    "simulate",
    "simulate_link",
    "soft_buffer_size",
    "transport_block_size",
]
