import pickle
import subprocess

import numpy as np
import pytest
from warpcomb import turbo

RANDOM = np.random.default_rng(0)


def from_hex(text):
    return np.unpackbits(np.frombuffer(bytes.fromhex(text), np.uint8))


def noisy(bits, sigma=0.7):
    return (1 - 2.0 * bits + RANDOM.normal(0, sigma, bits.shape)).astype(np.float32)


def test_the_whole_chain():
    block = pickle.loads(pickle.dumps(turbo.TransportBlock(16, qm=2)))
    payload = from_hex("beef")
    assert turbo.crc(payload) == 0xE1AC6E
    coded = block.encode(payload, 96)
    assert np.array_equal(coded, from_hex("7b4ffdd74432ba7e8fe5d686"))
    result = block.decode(block.combine(1 - 2.0 * coded))
    assert np.array_equal(result.bits, payload)
    assert (result.passed.tolist(), result.iterations.tolist()) == (True, 1)


def test_harq_on_rows_of_transport_blocks():
    block = turbo.TransportBlock(6121, qm=4)
    assert (block.block_sizes, block.filler) == ([3072, 3136], 15)
    payloads = RANDOM.integers(0, 2, (3, 6121))
    buffer = block.combine(noisy(block.encode(payloads, 7000)))
    assert not block.decode(buffer).passed.any()
    assert (
        block.combine(-noisy(block.encode(payloads, 7000, rv=2)), 2, buffer, positive_is_one=True)
        is buffer
    )
    result = block.decode(buffer)
    assert result.passed.all()
    assert np.array_equal(result.bits, payloads)


def test_code_blocks_that_have_passed_stay_passed():
    block = turbo.TransportBlock(6200, qm=2)
    payload = RANDOM.integers(0, 2, 6200)
    first, second = (noisy(block.encode(payload, 10000), 0.3) for _ in range(2))
    first[5000:] = 0
    second[:5000] = RANDOM.normal(0, 50, 5000)
    buffer = block.combine(first)
    assert not block.decode(buffer).passed
    result = block.decode(block.combine(second, buffer=buffer.copy()))
    assert result.passed
    assert np.array_equal(result.bits, payload)
    assert not block.decode(block.combine(first + second)).passed

    bits = np.tile(from_hex("beefe1ac6e"), (2, 1))
    frames = noisy(turbo.encode(bits), 0.3)
    earlier = turbo.decode(frames * [[1], [0]], 40, crc="24a")
    later = turbo.decode(frames * [[0], [1]], 40, crc="24a", previous=earlier)
    assert (earlier.passed.tolist(), later.passed.tolist()) == ([True, False], [True, True])
    assert np.array_equal(later.bits, bits)


def test_hard_decisions():
    bits = RANDOM.integers(0, 2, (3, 104))
    frames = turbo.encode(bits)
    for form in (frames, frames.astype(bool), frames.astype("f4"), frames.tolist()):
        assert np.array_equal(turbo.decode(form, 104, hard=True).bits, bits)
        with pytest.raises((TypeError, ValueError), match="hard=True"):
            turbo.decode(form, 104)
    block = turbo.TransportBlock(104, qm=2)
    buffer = block.combine(block.encode(bits, 300), hard=True)
    assert np.array_equal(block.decode(buffer).bits, bits)
    assert not turbo.decode(0.1 + 0.8 * frames, 104, surely_soft=True).bits.any()


def test_shapes_types_and_strides():
    bits = RANDOM.integers(0, 2, (2, 3, 104))
    soft = noisy(turbo.encode(bits), 0.5) * 20
    assert soft.shape == (2, 3, 324)
    for form in (
        soft.reshape(2, 3, 3, 108),
        np.asfortranarray(soft),
        soft.astype(">f8"),
        soft.astype("i1"),
        soft.astype("f2"),
        soft.astype(int),
        soft.tolist(),
    ):
        assert np.array_equal(turbo.decode(form, 104).bits, bits)
    assert turbo.decode(soft, 104).passed.shape == (2, 3)
    assert turbo.combine(np.ones(384), 40, coded_bits=64).shape == (6 * 132,)
    out = np.empty(624, np.uint8)
    result = turbo.decode(soft.ravel(), np.int64(104), out=out, soft_output=True, iterations=2)
    assert result.bits is out
    assert np.array_equal(result.soft < 0, bits.ravel())
    assert result.iterations.tolist() == [2] * 6
    assert np.array_equal(turbo.encode(bits.ravel().astype(bool), 104), turbo.encode(bits).ravel())
    assert turbo.decode(np.empty((0, 132)), 40).bits.shape == (0, 40)


def test_mixed_sizes_and_rate_matching():
    blocks = [RANDOM.integers(0, 2, k) for k in (40, 6144, 40, 528)]
    frames = [
        turbo.combine(
            noisy(turbo.rate_match(turbo.encode(bits), len(bits), 5 * len(bits), 1)), len(bits), 1
        )
        for bits in blocks
    ]
    result = turbo.decode(np.concatenate(frames), [len(bits) for bits in blocks])
    assert np.array_equal(result.bits, np.concatenate(blocks))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: turbo.encode(np.zeros(1723)), ValueError, "1696 and 1728"),
        (lambda: turbo.encode(np.full(40, 256)), ValueError, "0 and 1"),
        (lambda: turbo.encode(b"01" * 20), ValueError, "bit 0 is 48"),
        (lambda: turbo.decode(np.zeros((132, 2)), 40), ValueError, "has 132"),
        (lambda: turbo.decode(np.zeros(264), [40]), ValueError, r"shape \(132,\)"),
        (lambda: turbo.decode(np.zeros(132, np.uint8), 40), TypeError, "signed"),
        (lambda: turbo.decode(np.full(132, np.nan), 40), ValueError, "NaN"),
        (lambda: turbo.decode(np.zeros(132), 40, iteration=3), TypeError, "iteration"),
        (lambda: turbo.combine(np.zeros(50), 40, 0, np.zeros(132)), TypeError, "float32"),
        (
            lambda: turbo.combine(np.zeros(50), 40, 0, np.zeros(264, "f4")[::2]),
            TypeError,
            "contiguous",
        ),
        (lambda: turbo.TransportBlock(16, 2).decode(np.zeros(96)), ValueError, "from combine"),
        (lambda: turbo.TransportBlock(0, 2), ValueError, "from 1"),
        (lambda: turbo.simulate(40, 1, channel="rice"), ValueError, "rayleigh"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_simulate_reports_progress_and_can_be_stopped():
    seen = []
    (point,) = turbo.simulate(40, 3, errors=50, progress=seen.append)
    assert point.frame_errors == 50
    assert seen[-1] == point
    with pytest.raises(ZeroDivisionError):
        turbo.simulate(40, 9, frames=10**9, progress=lambda so_far: 1 / so_far.frame_errors)


def test_the_waterfall_is_where_it_was_published():
    (point,) = turbo.simulate(6144, 0.6, frames=3000)
    assert 0.01 < point.fer < 0.0384


def test_c_example():
    assert subprocess.check_output(["example_turbo"]) == (
        b"1000 bits, rv 0: ACK\n12960 bits, rv 0: NACK\n12960 bits, rv 2: ACK\n"
    )


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_arrays_stay_on_the_gpu_and_follow_the_callers_stream(library):
    module = pytest.importorskip(library)
    payloads = RANDOM.integers(0, 2, (50, 13000))
    block = turbo.TransportBlock(13000, qm=2)
    if library == "torch":
        stream, place = module.cuda.stream(module.cuda.Stream()), lambda a: module.tensor(a).cuda()
    else:
        stream, place = module.cuda.Stream(non_blocking=True), module.asarray
    with stream:
        soft = 1 - 2.0 * block.encode(place(payloads), 20000)
        for _ in range(200):  # Work that the library must wait for.
            soft = -soft
        result = block.decode(block.combine(soft))
        assert type(result.bits) is type(result.passed) is type(soft)
        assert bool(result.passed.all())
        assert bool((result.bits == place(payloads)).all())
        frames = noisy(turbo.encode(payloads[:, :1024]), 1.2)
        on_gpu = turbo.decode(place(frames.T.copy()).T, 1024, soft_output=True)
        assert bool((on_gpu.soft == place(turbo.decode(frames, 1024, soft_output=True).soft)).all())
    with pytest.raises(ValueError, match="host memory"):
        block.combine(soft, 0, np.zeros((50, block.buffer_size), "f4"))


@pytest.mark.gpu
def test_pinned_tensors():
    torch = pytest.importorskip("torch")
    bits = RANDOM.integers(0, 2, (2500, 6144), np.uint8)
    soft = torch.tensor(1 - 2 * turbo.encode(bits).astype("i1")).pin_memory()
    out = torch.empty(bits.shape, dtype=torch.uint8).pin_memory()
    turbo.decode(soft, 6144, out=out, device="cuda")
    assert np.array_equal(out.numpy(), bits)
