import gzip
import io
import json
import select
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest

X = np.unpackbits(np.frombuffer(bytes.fromhex("c0ffee1234"), np.uint8))
CASES = Path(__file__).parents[1] / "cases" / "turbo"
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
HEADER = "block\tbits\tstatus\titerations\n"


def read(cli, name, dtype=np.uint8):
    return np.fromfile(cli.folder / name, dtype)


def encode(cli, bits, *options):
    cli.out("turbo", "encode", *options, cli.file("in.bits", bits.tobytes()), "-o", "coded.bits")
    return 1 - 2 * read(cli, "coded.bits").astype(np.float32)


def decode(cli, name, content, *options):
    cli.out("turbo", "decode", *options, cli.file(name, content), "-o", "out.bits")
    return read(cli, "out.bits")


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def random_bits(count):
    return np.random.default_rng(count).integers(0, 2, count, np.uint8)


def test_every_form_of_soft_bits_decodes_alike(cli):
    bits = random_bits(3 * 40)
    soft = encode(cli, bits, "-K", "40") * 100
    soft[[3, 17, 53]] *= -1
    rows = soft.reshape(3, 3, 44)
    forms = {
        "a.f32": soft.tobytes(),
        "a.F64": soft.astype("f8").tobytes(),
        "a.i16": soft.astype("i2").tobytes(),
        "a.i8.gz": gzip.compress(soft.astype("i1").tobytes()),
        "flat.npy": npy(soft),
        "rows.npy.gz": gzip.compress(npy(rows.astype(">f4"))),
        "fortran.npy": npy(np.asfortranarray(rows.astype("i2"))),
        "half.npy": npy(rows.reshape(3, 132).astype("f2")),
        "column.npy": npy(soft.astype("i8")[:, None]),
        "misnamed.f32": npy(soft.astype("f8")),
    }
    for name, content in forms.items():
        assert np.array_equal(decode(cli, name, content, "-K", "40"), bits), name
    triplets = npy(-rows.transpose(0, 2, 1))
    assert "add --triplets" in cli.error("turbo", "decode", "-K", "40", cli.file("t.npy", triplets))
    assert np.array_equal(
        decode(cli, "t.npy", triplets, "-K", "40", "--triplets", "--positive-is-one"), bits
    )
    piped = cli.run(
        "turbo",
        "decode",
        "-K",
        "40",
        "--format",
        "f32",
        "-",
        "-o",
        "-",
        stdin=gzip.compress(soft.tobytes()),
    )
    assert piped.stdout == bits.tobytes()


def test_raw_soft_bits_may_begin_as_gzip_does(cli):
    soft = (encode(cli, X, "-K", "40") * 50).astype("i1")
    soft[:3] = [0x1F, 0x8B - 256, 8]
    assert np.array_equal(decode(cli, "a.i8", soft.tobytes(), "-K", "40"), X)


def test_npy_results_and_soft_output(cli):
    cli.out(
        "turbo", "encode", "-K", "40", cli.file("x.npy", npy([X.astype(int)] * 2)), "-o", "c.npy"
    )
    frames = np.load(cli.folder / "c.npy")
    assert frames.shape == (2, 132)
    name = cli.file("s.npy", npy(1 - 2.0 * frames))
    out = cli.out(
        "turbo",
        "decode",
        "-K",
        "40",
        name,
        "-o",
        "b.npy",
        "--soft-output",
        "s.f32",
        "--iterations",
        "2",
    )
    assert out == HEADER + "0\t40\tunchecked\t2\n1\t40\tunchecked\t2\n"
    assert np.array_equal(np.load(cli.folder / "b.npy"), [X, X])
    assert (read(cli, "s.f32", "f4") * (1 - 2.0 * np.tile(X, 2)) > 2).all()


def test_blocks_with_a_crc_and_rate_matching(cli):
    good = np.unpackbits(np.frombuffer(bytes.fromhex("beefe1ac6e"), np.uint8))
    bits = np.concatenate([good, X])
    options = ["-K", "40", "--coded-bits", "36"]
    files = [
        cli.file(f"{rv}.f32", encode(cli, bits, *options, "--rv", rv).tobytes()) for rv in "02"
    ]
    result = cli.run(
        "turbo",
        "decode",
        *options,
        "--rv",
        "0,2",
        "--crc",
        "24a",
        *files,
        "-o",
        "out.bits",
        "--json",
    )
    assert result.returncode == 1
    assert [row["status"] for row in json.loads(result.stdout)] == ["ok", "failed"]
    assert np.array_equal(read(cli, "out.bits"), bits)


def test_harq_writes_a_payload_only_once_it_passes(cli):
    payload = random_bits(6121)
    block = ["--payload-bits", "6121", "--qm", "4", "--layers", "2"]
    first = cli.file("0.f32", encode(cli, payload, *block, "--coded-bits", "5600").tobytes())
    second = cli.file(
        "2.i8",
        encode(cli, payload, *block, "--coded-bits", "4000", "--rv", "2").astype("i1").tobytes(),
    )
    cli.file("out.bits", "kept")
    failed = cli.run("turbo", "decode", *block, "--rv", "0", first, "-o", "out.bits")
    assert failed.returncode == 1
    assert failed.stdout.decode().endswith("payload\t6121\tfailed\t6\n")
    assert read(cli, "out.bits").tobytes() == b"kept"
    out = cli.out("turbo", "decode", *block, "--rv", "0,2", first, second, "-o", "out.bits")
    assert [row.split("\t")[:3] for row in out.splitlines()[1:]] == [
        ["0", "3072", "ok"],
        ["1", "3136", "ok"],
        ["payload", "6121", "ok"],
    ]
    assert np.array_equal(read(cli, "out.bits"), payload)
    assert not list(cli.folder.glob(".warpcomb*"))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("options", "files", "sent"),
    [
        ("--payload-bits 5992 --qm 8", "fading_clean.f32", "fading_clean"),
        ("--payload-bits 5992 --qm 8", "awgn_256qam.f32", "awgn_256qam"),
        ("--payload-bits 4392 --qm 6 --rv 2,0", "harq_rv2.f32 harq_rv0.f32", "harq"),
        ("--payload-bits 2152 --qm 6 --rv 1", "lone_rv1.i8", "lone_rv1"),
        ("--payload-bits 8504 --qm 8 --rv 3", "lone_rv3.i8", "lone_rv3"),
        ("--payload-bits 6200 --qm 2 --rv 0,0", "struck_0.i8 struck_1.i8", "struck"),
        ("-K 512 --crc 24a --hard", "plain.f32", "plain"),
        ("--payload-bits 328 --hard", "digits.i8", "digits"),
        ("-K 1024 --crc 24a", "padding.i8", "padding"),
    ],
)
def test_real_channels(cli, options, files, sent, device):
    paths = [CASES / name for name in files.split()]
    cli.out("turbo", "decode", *options.split(), *paths, "--device", device, "-o", "out.bits")
    assert read(cli, "out.bits").tobytes() == (CASES / f"{sent}.bits").read_bytes()


def test_bits_are_refused_as_soft_ones_and_read_as_hard_ones(cli):
    payload = random_bits(1000)
    block = ["--payload-bits", "1000"]
    bits = (encode(cli, payload, *block, "--coded-bits", "2400") < 0).astype(np.uint8)
    bits[[5, 700]] ^= 1
    digits = [str(bit) for bit in bits]
    forms = {
        **{f"a.{name}": bits.astype(t).tobytes() for name, t in [("f32", "f4"), ("i16", "i2")]},
        **{f"{t}.npy": npy(bits.astype(t)) for t in ("f2", "f8", "i1", "i4", "u1", "?")},
        "a.bits": bits.tobytes(),
        "run.i8": "".join(digits) + "\n",
        "lines.i8": "\ufeff" + "\r\n".join(digits),
        "list.txt": f"[{', '.join(digits)}]",
    }
    for name, content in forms.items():
        assert np.array_equal(decode(cli, name, content, *block, "--hard"), payload), name
        assert "--hard" in cli.error("turbo", "decode", *block, name), name
    for name, content in {
        "a.f32": "".join(digits),
        "a.i16": bits.tobytes(),
        "a.i8": "".join(digits).encode("utf-16"),
    }.items():
        assert "one sign" in cli.error("turbo", "decode", *block, cli.file(name, content))
    chances = cli.file("p.f32", (0.2 + 0.6 * bits).astype("f4").tobytes())
    assert "log((1 - p) / p)" in cli.error("turbo", "decode", *block, chances)
    assert "0 or 1" in cli.error("turbo", "decode", *block, "--hard", chances)
    assert "byte 3 is '2'" in cli.error("turbo", "decode", *block, "--hard", cli.file("t", "0102"))


def test_a_code_block_that_has_passed_stays_passed(cli):
    good = np.unpackbits(np.frombuffer(bytes.fromhex("beefe1ac6e") * 2, np.uint8))
    options = ["-K", "40", "--coded-bits", "100"]
    soft = encode(cli, good, *options).reshape(2, 100)
    noise = np.random.default_rng(0).normal(size=100).astype("f4")
    first = cli.file("0.f32", np.stack([soft[0], noise / 100]).tobytes())
    second = np.stack([100 * noise, soft[1]]).tobytes()
    options += ["--rv", "0,0", "--crc", "24a", first]
    assert np.array_equal(decode(cli, "1.f32", second, *options), good)


@pytest.mark.parametrize("form", ["f32", "digits", "bits"])
def test_frames_from_a_pipe_are_answered_as_they_arrive(cli, form):
    soft = encode(cli, X, "-K", "40")
    verb, frame, answer = {
        "f32": ("decode --format f32", soft.tobytes(), b"\tunchecked\t6\n"),
        "digits": ("decode --hard -o -", b" ".join(b"%d" % (x < 0) for x in soft), X.tobytes()),
        "bits": ("encode", X.tobytes(), (soft < 0).tobytes()),
    }[form]
    command = ["warpcomb", "turbo", *verb.split(), "-K", "40", "-"]
    with subprocess.Popen(command, stdin=-1, stdout=-1, bufsize=0) as process:
        # The start of the next frame must not hold this one back.
        for piece in (frame + frame[:9], frame[9:], frame):
            process.stdin.write(piece)
            assert select.select([process.stdout], [], [], 20)[0]
            assert process.stdout.read(4096).endswith(answer)
        process.stdin.close()
        assert process.wait() == 0


def test_a_file_longer_than_a_batch(cli):
    bits = random_bits(6144 * 500)
    soft = encode(cli, bits, "-K", "6144")
    assert np.array_equal(
        decode(cli, "a.i8", soft.astype("i1").tobytes(), "-K", "6144", "--iterations", "1"), bits
    )
    soft[-1] = np.nan
    message = cli.error(
        "turbo", "decode", "-K", "6144", "--iterations", "1", cli.file("n.f32", soft.tobytes())
    )
    assert f"n.f32: soft bit {soft.size - 1} is NaN" in message


@pytest.mark.parametrize(
    ("arguments", "name", "content", "message"),
    [
        ("decode -K 1723", "a.f32", b"", "1696 and 1728"),
        ("decode -K 40", "a.f32", bytes(4 * 200), "200 soft bits, but a frame of K = 40 has 132"),
        ("decode -K 40", "a.f32", bytes(529), "529 bytes"),
        ("decode -K 40", "a.f32", gzip.compress(bytes(528)), "looks compressed"),
        ("decode -K 40", "a.dat", bytes(132), "--format"),
        ("decode -K 40", "a.npy", b"1,2,3", "not a .npy file"),
        ("decode -K 40", "a.npy", npy(np.zeros(132))[:-8], "cut off"),
        ("decode -K 40", "a.npy", npy(np.zeros(132)) * 2, "more data follows"),
        ("decode -K 40", "a.npy", npy(np.zeros((132, 3))), "shape is (132, 3)"),
        ("decode -K 40", "a.npy", npy(np.zeros(132, "u1")), "unsigned"),
        ("decode -K 40", "a.npy", npy(np.zeros(132, "c8")), "complex"),
        ("decode -K 40", "a.npy", npy(np.array(["a"])), "not a plain number"),
        ("decode -K 40 --iterations 0", "a.i8", b"", "from 1 to 64"),
        ("decode -K 48 --sub-blocks 5", "a.i8", b"", "choose from 1, 2, 3"),
        ("decode -K 40 --soft-output ./out", "a.i8", b"", "two results"),
        ("decode -K 40 --rv 1", "a.i8", b"", "--coded-bits is needed"),
        ("decode --payload-bits 16 --qm 4", "a.i8", bytes(98), "a.i8: there are G = 98"),
        ("decode --payload-bits 16 --rv 0,2", "a.i8", bytes(96), "one value for each"),
        ("decode --payload-bits 16 --rv 4", "a.i8", bytes(96), "from 0 to 3"),
        ("decode --payload-bits 16", "a.i8", b"", "at least 1 coded bit"),
        ("decode --payload-bits 9000", "a.i8", bytes(96), "--qm is needed"),
        ("decode --payload-bits 16", "a.i8", bytes([0, 1, 1] * 32), "1 - 2 * bits"),
        ("decode --payload-bits 16", "a.npy", npy(np.ones((2, 132))), "shape is (2, 132)"),
        ("decode -K 40 --soft-output s.i8", "a.i8", b"", "is .f32 or .npy"),
        ("encode -K 40", "a.npy", npy(np.ones((40, 5))), "in rows of 40"),
        ("encode -K 40", "a.bits", bytes(50), "such as 40 or 80"),
        ("encode -K 40", "a.bits", b"01" * 20 + b"\r\n", "looks like text"),
        ("encode -K 40 --payload-bits 16", "a.bits", b"", "either -K"),
        ("encode --payload-bits 16 --coded-bits 96", "a.bits", bytes(20), "such as 16 or 32"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_their_cause_and_leave_no_file(cli, arguments, name, content, message):
    assert message in cli.error("turbo", *arguments.split(), cli.file(name, content), "-o", "out")
    assert [path.name for path in cli.folder.iterdir()] == [name]


def test_simulate_is_seeded_and_plots(cli):
    arguments = ["turbo", "simulate", "-K", "40", "--ebn0", "-0.2:0.1:0.1,9", "--frames", "300"]
    table = cli.out(*arguments, "--plot", "c.svg")
    rows = json.loads(cli.out(*arguments, "--json", "--threads", "1"))
    assert [row["ebn0"] for row in rows] == [-0.2, -0.1, 0, 0.1, 9]
    assert [list(map(float, line.split("\t"))) for line in table.splitlines()[1:]] == [
        list(row.values()) for row in rows
    ]
    assert all(
        row["frames"] == 300 and row["fer_low"] <= row["fer"] < row["fer_high"] for row in rows
    )
    assert rows[0]["fer"] > 0.3
    assert rows[-1]["fer"] == 0
    assert table != cli.out(*arguments, "--seed", "1")
    assert len(ET.parse(cli.folder / "c.svg").findall(".//{*}circle")) == 8
    assert "FIRST:LAST:STEP" in cli.error("turbo", "simulate", "-K", "40", "--ebn0", "0:1")


@pytest.mark.gpu
def test_the_gpu_prints_the_same(cli):
    soft = encode(cli, random_bits(6144 * 9), "-K", "6144")
    soft += np.random.default_rng(1).normal(0, 1.2, soft.size)
    on_cpu, on_gpu = (
        decode(cli, "a.f32", soft.tobytes(), "-K", "6144", "--device", name)
        for name in ("cpu", "cuda")
    )
    assert np.array_equal(on_cpu, on_gpu)
    arguments = ["turbo", "simulate", "-K", "6144", "--ebn0", "0.5,0.6"]
    assert b"engine: cuda" in cli.run(*arguments, "-v").stderr
    assert cli.out(*arguments, "--device", "cpu") == cli.out(*arguments, "--device", "cuda")
