"""Between coded bits and symbols (TS 36.211, 7.1 and 7.2), and the sizes that a grant implies."""

from typing import Any

from .. import _core
from .._arrays import call_core, in_kind_of, new_array
from .._context import shared_context
from .._core import count
from ._values import as_bits, as_received, as_symbols, reshaped


def _checked_qm(qm: int) -> int:
    _core.turbo_check_qm(count("qm", qm))
    return int(qm)


def modulate(bits: Any, qm: int, *, threads: int = 0) -> Any:
    """Map bits to the Gray QAM of TS 36.211.

    Args:
        bits: Zeros and ones in an array of any library, a row for each block.
        qm: The bits in a symbol: 1, 2, 4, 6, 8 or 10.
        threads: Of the CPU; 0 takes them all.

    Returns:
        A complex64 symbol for each `qm` bits. The mean energy is 1.

    Raises:
        ValueError: A size is not valid, or a value is neither 0 nor 1.
    """
    array, context, qm = as_bits(bits), shared_context("auto", threads), _checked_qm(qm)
    symbols = new_array(array, reshaped(array.shape, qm, 1, "a symbol"), "complex64")
    call_core(_core.turbo_modulate, context, array, qm, symbols)
    return in_kind_of(bits, symbols)


def demodulate(symbols: Any, qm: int, noise_variance: Any = 1.0, *, threads: int = 0) -> Any:
    """Find the max-log log-likelihood ratios of equalised symbols.

    Args:
        symbols: Complex, with a mean energy of 1.
        qm: The bits in a symbol: 1, 2, 4, 6, 8 or 10.
        noise_variance: That of the complex noise: N0, or 1 / SNR. Under fading it is an array of N0
            / |h|^2, which broadcasts to the symbols. Infinity is a symbol that was not received.
        threads: Of the CPU; 0 takes them all.

    Returns:
        `qm` float32 values for each symbol, positive for 0.

    Raises:
        ValueError: `qm` or a variance is not valid, or a value is NaN.
    """
    array, variance, variances = as_symbols(symbols, noise_variance)
    context, qm = shared_context("auto", threads), _checked_qm(qm)
    soft = new_array(array, reshaped(array.shape, 1, qm, "a symbol"), "float32")
    call_core(_core.turbo_demodulate, context, array, variance, variances, qm, soft)
    return in_kind_of(symbols, soft)


def scramble(bits: Any, c_init: int, *, threads: int = 0) -> Any:
    """Add the Gold sequence of `c_init` to each row of bits. `descramble` is for soft bits.

    Args:
        bits: Zeros and ones in an array of any library, a row for each block.
        c_init: The seed of the Gold sequence, as from `scrambling_seed`.
        threads: Of the CPU; 0 takes them all.

    Returns:
        The scrambled bits, as uint8.

    Raises:
        ValueError: A size is not valid, or a value is neither 0 nor 1.
    """
    array, context = as_bits(bits), shared_context("auto", threads)
    scrambled = new_array(array, tuple(array.shape), "uint8")
    call_core(_core.turbo_scramble, context, array, count("c_init", c_init), scrambled)
    return in_kind_of(bits, scrambled)


def descramble(
    received: Any,
    c_init: int,
    *,
    positive_is_one: bool = False,
    hard: bool = False,
    surely_soft: bool = False,
    threads: int = 0,
) -> Any:
    """Undo `scramble` for each row of soft bits.

    Args:
        received: Soft bits, a row for each block.
        c_init: The seed of the Gold sequence, as from `scrambling_seed`.
        positive_is_one: Whether a positive soft bit means 1, and not 0.
        hard: Whether the values are hard decisions: 0 and 1.
        surely_soft: Whether to take values as soft bits although they look like bits or
            probabilities.
        threads: Of the CPU; 0 takes them all.

    Returns:
        float32 values, positive for 0.

    Raises:
        ValueError: A size or a setting is not valid, a value is NaN, or the values look like no
            soft bits.
    """
    array, reading = as_received(received, positive_is_one, hard, surely_soft)
    context = shared_context("auto", threads)
    soft = new_array(array, tuple(array.shape), "float32")
    call_core(_core.turbo_descramble, context, array, reading, count("c_init", c_init), soft)
    return in_kind_of(received, soft)


def scrambling_seed(rnti: int, subframe: int, cell_id: int, codeword: int = 0) -> int:
    """Return the c_init of the shared channels.

    Args:
        rnti: The terminal's identity.
        subframe: From 0 to 9.
        cell_id: The physical one, from 0 to 503.
        codeword: 0 or 1.

    Returns:
        The seed, for `scramble`.

    Raises:
        ValueError: One is out of its range.
    """
    return _core.turbo_scrambling_seed(
        count("rnti", rnti),
        count("subframe", subframe),
        count("cell_id", cell_id),
        count("codeword", codeword),
    )


def transport_block_size(mcs: int, prb: int, table: str = "64qam") -> int:
    """Look up the payload of a downlink's grant, for one layer (TS 36.213, 7.1.7).

    Args:
        mcs: The index of a modulation and coding scheme.
        prb: The resource blocks, from 1 to 110.
        table: "64qam" or "256qam".

    Returns:
        A, in bits.

    Raises:
        ValueError: The table has no such entry.
    """
    return _core.turbo_transport_block_size(count("mcs", mcs), count("prb", prb), str(table))


def modulation_order(mcs: int, table: str = "64qam") -> int:
    """Look up the modulation of a downlink's grant (TS 36.213, 7.1.7).

    Args:
        mcs: The index of a modulation and coding scheme.
        table: "64qam" or "256qam".

    Returns:
        Qm, the bits in a symbol.

    Raises:
        ValueError: The table has no such scheme.
    """
    return _core.turbo_modulation_order(count("mcs", mcs), str(table))


def data_symbols(control_symbols: int = 2, ports: int = 2) -> int:
    """Return the symbols of data in one resource block of a normal subframe.

    Args:
        control_symbols: The OFDM symbols of the control region.
        ports: The antenna ports, whose reference signals take room.

    Returns:
        Their number.

    Raises:
        ValueError: A size or a setting is not valid.
    """
    return _core.turbo_data_symbols(
        count("control_symbols", control_symbols), count("ports", ports)
    )


def soft_buffer_size(
    category: int, codewords: int = 1, harq_processes: int = 8, max_layers: int = 2
) -> int:
    """Return NIR for a UE category (TS 36.212, 5.1.4.1.2).

    Args:
        category: The UE's.
        codewords: 2 in transmission modes 3, 4, 8, 9 and 10, and otherwise 1.
        harq_processes: Of the downlink.
        max_layers: The most that the UE supports in the cell.

    Returns:
        The soft bits that it keeps for one transport block.

    Raises:
        ValueError: One is out of its range, or the category is 9 or 10, for which a lower one
            counts.
    """
    return _core.turbo_soft_buffer_size(
        count("category", category),
        count("codewords", codewords),
        count("harq_processes", harq_processes),
        count("max_layers", max_layers),
    )
