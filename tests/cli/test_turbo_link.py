"""Packed bits, many transport blocks in a run, symbols, and the link simulator."""

import json
import xml.etree.ElementTree as ET

import numpy as np
import pytest

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
RANDOM = np.random.default_rng(0)


def read(cli, name, dtype=np.uint8):
    return np.fromfile(cli.folder / name, dtype)


def turbo(cli, arguments, **keywords):
    return cli.out("turbo", *arguments.split(), **keywords)


def test_each_packed_frame_begins_a_new_byte(cli):
    bits = RANDOM.integers(0, 2, (3, 40), np.uint8)
    cli.file("in.packed", np.packbits(bits).tobytes())
    turbo(cli, "encode -K 40 in.packed -o frames.bits")
    turbo(cli, "encode -K 40 --packed in.packed -o frames.bin")
    frames = np.packbits(read(cli, "frames.bits").reshape(3, 132), axis=1)
    assert np.array_equal(read(cli, "frames.bin"), frames.ravel())
    turbo(cli, "decode -K 40 --hard --packed - -o out.npy", stdin=frames.tobytes())
    assert np.array_equal(np.load(cli.folder / "out.npy"), np.packbits(bits, axis=1))


@pytest.mark.parametrize("device", DEVICES)
def test_many_transport_blocks_keep_their_places(cli, device):
    payloads = RANDOM.integers(0, 2, (4, 1001), np.uint8)
    cli.file("in.packed", np.packbits(payloads, axis=1).tobytes())
    sizes = "--payload-bits 1001 --coded-bits 1600"
    for rv in (0, 2):
        turbo(cli, f"encode {sizes} --rv {rv} in.packed -o coded.npy")
        soft = 1 - 2.0 * np.load(cli.folder / "coded.npy")
        soft[0] = RANDOM.normal(size=1600)
        soft[1 + rv, :800] = 0
        np.save(cli.folder / f"{rv}.npy", soft)
    arguments = f"turbo decode {sizes} --rv 0,2 0.npy 2.npy --device {device} -o out.bits"
    result = cli.run(*arguments.split())
    assert result.returncode == 1
    assert b"failed in 1 of 4 transport blocks" in result.stderr
    rows = [line.split("\t") for line in result.stdout.decode().splitlines()]
    assert [row[2] for row in rows if row[0] == "payload"] == ["failed", "ok", "ok", "ok"]
    payloads[0] = 0
    assert np.array_equal(read(cli, "out.bits"), payloads.ravel())
    soft[1, 5] = np.nan
    np.save(cli.folder / "2.npy", soft)
    assert "2.npy: soft bit 1605 is NaN" in cli.error(*arguments.split())
    np.save(cli.folder / "2.npy", soft[:1])
    assert "2.npy has fewer transport blocks" in cli.error(*arguments.split())


def test_scrambled_symbols_come_back(cli):
    payloads = RANDOM.bytes(2 * 1620)
    block = "--payload-bits 12960 --qm 6 --c-init 77 --category 1"
    turbo(cli, f"encode {block} --coded-bits 21000 {cli.file('in.packed', payloads)} -o tx.cf32")
    symbols = read(cli, "tx.cf32", np.complex64)
    assert np.mean(np.abs(symbols) ** 2) == pytest.approx(1, abs=0.05)
    turbo(cli, f"decode {block} --coded-bits 21000 --noise-variance 0.1 tx.cf32 -o out.packed")
    assert read(cli, "out.packed").tobytes() == payloads
    turbo(cli, f"decode {block} --format cf32 - -o out.packed", stdin=symbols[3500:].tobytes())
    assert read(cli, "out.packed").tobytes() == payloads[1620:]


@pytest.mark.parametrize(
    ("arguments", "content", "message"),
    [
        ("encode -K 40 --packed", bytes(7), "7 bytes, but a block of K = 40 packs into 5"),
        ("encode -K 40 --packed", bytes([0, 1] * 20), "as if it were not packed"),
        ("encode -K 40", bytes(range(40)), "--packed reads eight to a byte"),
        ("encode --payload-bits 13 --coded-bits 96 --packed", b"\xff\x1f", "lowest 3 bits"),
        ("encode --payload-bits 13 --coded-bits 96", b"", "but there are 0"),
        ("encode -K 40 --modulate", bytes(40), "--payload-bits and --qm"),
        ("decode --payload-bits 16 --hard --packed", bytes(12), "--coded-bits is needed"),
        ("decode --payload-bits 16 --format cf32", bytes(96), "need --qm"),
        ("decode --payload-bits 16 --format cf32 --qm 2", bytes(100), "a symbol has 2"),
        ("decode --payload-bits 16 --format i8 --noise-variance 1", bytes(96), "for files of sym"),
        ("decode --payload-bits 16 --format i8 --coded-bits 40", bytes(96), "such as 80 or 120"),
        ("decode --payload-bits 16 --format i8 --coded-bits 40", b"", "at least 1 coded bit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_in_files_name_their_cause(cli, arguments, content, message):
    assert message in cli.error("turbo", *arguments.split(), cli.file("in", content), "-o", "out")
    assert not (cli.folder / "out").exists()


@pytest.mark.parametrize("device", DEVICES)
def test_a_link_has_a_curve_for_each_mcs(cli, device):
    link = "simulate --prb 3 --snr 2:8:6 --channel etu --antennas 2 --harq 0,2 --frames 300"
    table = turbo(cli, f"{link} --mcs 9,20:21 --plot curves.svg --device {device}")
    header, *rows = (line.split("\t") for line in table.splitlines())
    assert " ".join(header) == (
        "snr frames frame_errors fer fer_low fer_high transmissions throughput mcs"
    )
    assert [(row[8], row[0]) for row in rows] == [(m, s) for m in ("9", "20", "21") for s in "28"]
    assert {"9", "20", "21"} <= {node.text for node in ET.parse(cli.folder / "curves.svg").iter()}
    plain = turbo(cli, f"{link} --payload-bits 456 --coded-bits 792 --qm 2 --device cpu")
    assert plain.splitlines()[1:] == ["\t".join(row[:8]) for row in rows[:2]]


def test_a_curve_ends_where_it_is_told(cli):
    table = turbo(cli, "simulate --mcs 0,9 --prb 2 --snr -10:20:6 --frames 99 --until 0 --json")
    assert [row["snr"] for row in json.loads(table)] == [-10, -4, 2, -10, -4, 2, 8]


def test_an_impossible_mcs_keeps_the_other_rows(cli):
    arguments = "turbo simulate --mcs 5:7 --prb 1 --target 0.1 --frames 50 --json"
    result = cli.run(*arguments.split())
    assert [row["snr"] is None for row in json.loads(result.stdout)] == [False, True, False]
    assert (result.returncode, result.stderr.count(b"MCS 6: no SNR")) == (0, 1)


def test_a_target_finds_its_snr(cli):
    (row,) = json.loads(turbo(cli, "simulate --mcs 9 --prb 10 --target 0.1 --json"))
    assert row["snr"] == pytest.approx(2.47, abs=0.05)  # That of an independent link.
    assert row["fer_low"] < row["target"] == 0.1 < row["fer_high"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--mcs 5 --snr 0", "needs --prb"),
        ("--mcs 5 --prb 6", "needs --snr"),
        ("--mcs 5 --prb 6 --snr -5:1:5", "may be meant as -5:5:1"),
        ("--mcs 5 --prb 6 --ebn0 1", "Es/N0"),
        ("--mcs 5:99 --prb 6 --snr 0", "0 to 28 in the 64QAM table, not 29"),
        ("--mcs 5 --prb 6 --snr 0 --qm 4", "leave out"),
        ("--mcs 5 --prb 6 --snr 0 --harq 0,4", "0 to 3, not 4"),
        ("--mcs 5 --prb 6 --target 10", "between 0 and 1"),
        ("--payload-bits 99 --coded-bits 300 --qm 2 --snr 0 --channel epa", "resource blocks"),
        ("-K 40 --ebn0 0 --antennas 2", "bare code blocks"),
    ],
)
def test_errors_in_links_name_their_cause(cli, arguments, message):
    assert message in cli.error("turbo", "simulate", *arguments.split())
