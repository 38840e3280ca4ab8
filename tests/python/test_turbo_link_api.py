import threading

import numpy as np
import pytest
from warpcomb import turbo

RANDOM = np.random.default_rng(0)
BLOCK = turbo.TransportBlock(12960, qm=4)
PAYLOAD = RANDOM.integers(0, 2, 12960)


def soft(rv, size=10000, block=BLOCK, payload=PAYLOAD):
    return 1 - 2 * block.encode(payload, size, rv).astype(np.int16)


def test_a_link_can_be_built_from_its_parts():
    qm, c_init = turbo.modulation_order(20), turbo.scrambling_seed(70, 3, 301)
    block = turbo.TransportBlock(turbo.transport_block_size(20, 6), qm)
    payloads = RANDOM.integers(0, 2, (5, block.payload_bits))
    coded = block.encode(payloads, turbo.data_symbols() * 6 * qm)
    symbols = turbo.modulate(turbo.scramble(coded, c_init), qm)
    assert (symbols.dtype, symbols.shape) == (np.complex64, (5, 792))
    variance = np.where(np.arange(792) % 9 == 0, 100, 0.005)
    heard = symbols + np.sqrt(variance / 2) * (RANDOM.normal(size=(5, 792, 2)) @ [1, 1j])
    ratios = turbo.descramble(turbo.demodulate(heard, qm, variance), c_init)
    assert np.array_equal(block.decode(block.combine(ratios)).bits, payloads)
    results = turbo.receive(
        turbo.Reception(turbo.HarqProcess(), block, row, c_init=c_init, noise_variance=variance)
        for row in heard
    )
    assert np.array_equal([result.payload for result in results], np.packbits(payloads, axis=1))
    assert not turbo.HarqProcess().receive(block, heard[0], c_init=c_init).passed


def test_a_process_gives_its_payload_only_once_it_passes():
    process = turbo.HarqProcess()
    assert process.receive(BLOCK, soft(0), iterations=2) == (None, False, 2, (False,) * 3, 1)
    result = process.receive(BLOCK, -soft(2), rv=2, positive_is_one=True)
    assert (result.passed, result.code_blocks, result.transmissions) == (True, (True,) * 3, 2)
    assert bytes(result.payload) == np.packbits(PAYLOAD).tobytes()


def test_subframes_are_decoded_in_order_in_the_background():
    first, second = turbo.HarqProcess(), turbo.HarqProcess()
    small = turbo.TransportBlock(21, qm=2)
    with turbo.Receiver() as receiver:
        early = receiver.submit([turbo.Reception(first, BLOCK, soft(0))])
        refused = receiver.submit([turbo.Reception(first, BLOCK, soft(0) * np.nan)])
        late = receiver.submit(
            [
                turbo.Reception(second, small, soft(0, 200, small, PAYLOAD[:21])),
                turbo.Reception(first, BLOCK, soft(2), 2),
            ]
        )
    assert not early.result()[0].passed
    assert "NaN" in str(refused.exception())
    for result, bits in zip(late.result(), (PAYLOAD[:21], PAYLOAD), strict=True):
        assert np.array_equal(result.payload, np.packbits(bits))


def test_two_threads_cannot_be_in_one_process():
    process, noise = turbo.HarqProcess(), RANDOM.normal(size=900_000)
    block = turbo.TransportBlock(750_000, qm=2)
    with turbo.Receiver(threads=1, iterations=64) as receiver:
        future = receiver.submit([turbo.Reception(process, block, noise)])
        with pytest.raises(ValueError, match="another thread"):  # noqa: PT012
            while not future.done():
                process.reset()
                threading.Event().wait(0.001)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: turbo.modulate([0, 1, 1], 2), ValueError, "3 values, but a symbol has 2"),
        (lambda: turbo.modulate([0, 1, 1], 3), ValueError, "Qm must be"),
        (lambda: turbo.demodulate([1.0, -1.0], 2), TypeError, "must be complex"),
        (lambda: turbo.demodulate([1j] * 4, 2, [1, 1]), ValueError, "do not fit"),
        (lambda: turbo.scramble([0, 1], 2**31), ValueError, "below 2"),
        (lambda: turbo.descramble([0.0, 1, 1, 0] * 9, 1), ValueError, "hard=True"),
        (lambda: turbo.transport_block_size(5, 111), ValueError, "1 to 110"),
        (lambda: turbo.HarqProcess().receive(BLOCK, [soft(0)] * 2), ValueError, "one row"),
        (
            lambda: turbo.HarqProcess().receive(BLOCK, soft(0), noise_variance=2),
            ValueError,
            "compl",
        ),
        (lambda: turbo.HarqProcess().receive(BLOCK, soft(0), iteration=2), TypeError, "iteration"),
        (lambda: turbo.Receiver(iterations=0), ValueError, "1 to 64"),
        (lambda: turbo.simulate_link(0, mcs=3), TypeError, "needs prb"),
        (lambda: turbo.simulate_link(0, mcs=3, prb=2, antenna=2), TypeError, "antenna"),
        (lambda: turbo.simulate_link(0, mcs=3, prb=2, harq=[]), ValueError, "HARQ needs"),
        (lambda: turbo.simulate(40, 0, channel="eva"), ValueError, "link"),
        (lambda: turbo.find_snr(10, mcs=3, prb=2), ValueError, "between 0 and 1"),
    ],
)
def test_errors_name_their_cause(call, kind, message):
    with pytest.raises(kind, match=message):
        call()


def test_curves_and_targets():
    link = {"mcs": [3, 12], "prb": 2, "channel": "eva", "harq": (0, 2), "frames": 500}
    seen = []
    points = turbo.simulate_link([0, 5], progress=seen.append, **link)
    assert [(point.mcs, point.snr) for point in points] == [(3, 0), (3, 5), (12, 0), (12, 5)]
    assert seen[-1] == points[-1]
    assert points[1].fer < points[0].fer < points[2].fer
    assert 1 < points[1].transmissions < points[0].transmissions < 2
    for found, point in zip(turbo.find_snr(points[0].fer, **link), points[:1], strict=False):
        assert found.snr == pytest.approx(point.snr, abs=0.3)
    assert turbo.simulate_link([0, 5], until=points[0].fer, **link) == [points[0], *points[2:]]
    sizes = {"payload_bits": 104, "coded_bits": 528, "qm": 2}
    (same,) = turbo.simulate_link(0, prb=2, channel="eva", harq=(0, 2), frames=500, **sizes)
    assert same == points[0]._replace(mcs=None)


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_the_modem_and_the_receiver_keep_arrays_on_the_gpu(library):
    module = pytest.importorskip(library)
    place = (lambda a: module.tensor(a).cuda()) if library == "torch" else module.asarray
    symbols = turbo.modulate(turbo.scramble(BLOCK.encode(place(PAYLOAD), 20000), 5), 4)
    variances = np.linspace(0.01, 0.1, 5000)
    ratios = turbo.descramble(turbo.demodulate(symbols, 4, place(variances)), 5)
    on_host = turbo.modulate(turbo.scramble(BLOCK.encode(PAYLOAD, 20000), 5), 4)
    assert bool(
        (ratios == place(turbo.descramble(turbo.demodulate(on_host, 4, variances), 5))).all()
    )
    receptions = [
        turbo.Reception(turbo.HarqProcess(), BLOCK, ratios),
        turbo.Reception(turbo.HarqProcess(), BLOCK, symbols, c_init=5, noise_variance=variances),
    ]
    with turbo.Receiver() as receiver:
        for result in receiver.submit(receptions).result():
            assert type(result.payload) is type(symbols)
            assert bool((result.payload == place(np.packbits(PAYLOAD))).all())
