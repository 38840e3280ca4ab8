import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

CLASSES = np.digitize(np.hypot(*np.ogrid[-1:1:60j, -1:1:70j]), [0.4, 0.8])
GREY = (40 + 80 * CLASSES + np.random.default_rng(0).normal(0, 6, CLASSES.shape)).astype("u1")
PICTURES = {
    "grey": Image.fromarray(GREY),
    "16 bits": Image.fromarray(GREY.astype("u2") * 257),
    "grey as colours": Image.fromarray(GREY).convert("RGB"),
    "opaque": Image.fromarray(GREY).convert("LA"),
    "palette": Image.fromarray(GREY).convert("P"),
    "colours": Image.fromarray(np.dstack([GREY, 255 - GREY, GREY // 2])),
}


@pytest.mark.parametrize("kind", PICTURES)
def test_each_kind_of_png_gives_the_labels(cli, kind):
    PICTURES[kind].save(cli.folder / "in.png")
    result = cli.run("segment", "in.png", "-c", "3", "-o", "out.png")
    header, *rows = (line.split("\t") for line in result.stdout.decode().splitlines())
    assert len(header) == (5 if kind == "colours" else 3)
    assert [int(row[1]) for row in rows] == np.bincount(CLASSES.flat).tolist()
    assert float(rows[2][2]) == pytest.approx(199.5 * (257 if kind == "16 bits" else 1), 0.01)
    written = Image.open(cli.folder / "out.png")
    assert_array_equal(written, CLASSES)
    corner = [200, 55, 100] if kind == "colours" else [255] * 3
    assert_allclose(np.asarray(written.convert("RGB"))[0, 0], corner, atol=1)


def test_transparent_and_masked_pixels_are_left_out(cli):
    Image.fromarray(np.dstack([GREY, 255 * (CLASSES != 0)]).astype("u1")).save(
        cli.folder / "in.png"
    )
    Image.fromarray(np.indices(GREY.shape)[0] > 4).save(cli.folder / "mask.png")
    cli.run("segment", "in.png", "-c", "2", "--mask", "mask.png", "-o", "out.npy")
    wanted = CLASSES - 1
    wanted[:5] = -1
    assert_array_equal(np.load(cli.folder / "out.npy"), wanted)
    cli.run("segment", "in.png", "-c", "2", "-o", "out.png")
    alpha = np.asarray(Image.open(cli.folder / "out.png").convert("RGBA"))[..., 3]
    assert_array_equal(alpha == 0, CLASSES == 0)


@pytest.mark.parametrize("axis", ["first", "last"])
def test_a_volume_with_channels(cli, axis):
    volume = np.stack([[GREY] * 5, [GREY // 2] * 5], 0 if axis == "first" else -1)
    np.save(cli.folder / "in.npy", np.asfortranarray(volume))
    np.save(cli.folder / "mask.npy", np.ones((5, *GREY.shape), bool))
    extras = "--memberships", "u.npy", "--save-bias-field", "b.npy", "--mask", "mask.npy"
    cli.run("segment", "in.npy", "-c", "3", "--channel-axis", axis, "-o", "out.npy", *extras)
    assert_array_equal(np.load(cli.folder / "out.npy"), [CLASSES] * 5)
    assert_array_equal(np.load(cli.folder / "u.npy").argmax(-1), [CLASSES] * 5)
    assert_allclose(np.load(cli.folder / "b.npy"), 1, atol=0.05)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("cut.png -c 3 -o out.png", "cut.png: this PNG cannot be read: the file is cut short"),
        ("in.jpg -c 3 -o out.png", "must be a PNG or a .npy"),
        ("colour.npy -c 3 -o out.npy", "give --channel-axis last"),
        ("volume.npy -c 3 -o out.png", "cannot hold a volume"),
        ("in.png -c 3 -o out.png --mask volume.npy", "must have the shape (60, 70)"),
        ("in.png -c 3 -o out.png --mask in.png", "none is 0, black or transparent"),
        ("in.png -c 3 -o out.tif", ".png or .npy"),
        ("in.png -c 256 -o out.png", "from 1 to 255"),
        ("in.png -c 3 -o in.png", "in.png"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(cli, arguments, message):
    for name in ("in.png", "in.jpg"):
        PICTURES["grey"].save(cli.folder / name)
    (cli.folder / "cut.png").write_bytes((cli.folder / "in.png").read_bytes()[:900])
    np.save(cli.folder / "colour.npy", PICTURES["colours"])
    np.save(cli.folder / "volume.npy", [GREY] * 2)
    result = cli.run("segment", *arguments.split())
    assert result.returncode == 2
    assert message in result.stderr.decode()
    assert not list(cli.folder.glob("out*"))
    assert_array_equal(Image.open(cli.folder / "in.png"), GREY)
