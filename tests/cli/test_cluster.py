import json
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest
from scipy import io, sparse
from sklearn.metrics import adjusted_rand_score

TABLE = "kind,x,y\na,0,0\na,0,1\nNone,10,10\nNone,NA,3\nNone,10,11\n,11,10\na,1,0\n"


def lines(result):
    assert result.returncode == 0, result.stderr
    return [line.split("\t") for line in result.stdout.decode().splitlines()]


def test_rows_keep_their_places(cli):
    result = cli.run("cluster", cli.file("t.csv", TABLE), "-c", "2", "--plot", "p.svg")
    header, *rows = lines(result)
    assert header == ["row", "cluster", "membership_0", "membership_1"]
    assert [row[:2] for row in rows] == [
        [str(i), k] for i, k in enumerate(["0", "0", "1", "NA", "1", "1", "0"])
    ]
    assert float(rows[0][2]) + float(rows[0][3]) == pytest.approx(1)
    assert b"'kind'" in result.stderr
    assert len(ET.parse(cli.folder / "p.svg").findall(".//{*}circle")) == 6
    objects = json.loads(cli.run("cluster", "t.csv", "-c", "2", "--json").stdout)
    assert objects[3] == {"row": 3, "cluster": None, "membership_0": None, "membership_1": None}


def test_a_range_is_compared(cli):
    result = cli.run("cluster", cli.file("t.csv", TABLE), "-c", "2:4")
    assert len(lines(result)[0]) == 4
    compared = [line.split("\t") for line in result.stderr.decode().splitlines() if "\t" in line]
    assert [(row[0], row[-1]) for row in compared[1:]] == [("2", "used"), ("3", "-"), ("4", "-")]


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--space", "feature"],
        ["--space", "feature", "--kernel", "gaussian"],
        ["--kernel", "polynomial"],
    ],
)
def test_a_saved_model_finds_its_columns_by_name(cli, options):
    cli.file("t.csv", TABLE)
    fitted = lines(
        cli.run("cluster", "t.csv", "-c2", "--standardize", "--save", "m.json", *options)
    )
    model = json.loads((cli.folder / "m.json").read_text())
    assert (model["format"], model["version"]) == ("warpcomb-cluster", 1)
    cli.file("new.csv", "z;y;x\n5;1,0;0\n")
    assert lines(cli.run("cluster", "new.csv", "--model", "m.json"))[1][1:] == fitted[2][1:]
    cli.file("other.csv", "x,z\n1,2\n")
    assert "no column 'y'" in cli.error("cluster", "other.csv", "--model", "m.json")
    for change, cause in [({"version": 2}, "format version 2"), ({"scale": [1]}, "do not agree")]:
        cli.file("bad.json", json.dumps(model | change))
        assert cause in cli.error("cluster", "new.csv", "--model", "bad.json")


def test_a_model_of_format_1_opens(cli):
    cli.file(
        "m.json",
        '{"format":"warpcomb-cluster","version":1,"columns":["x"],"kernel":"linear","fuzziness":2,'
        '"gamma":1,"degree":3,"constant":1,"mean":[0],"scale":[1],"reach":2,"centres":[[0],[4]]}',
    )
    row = lines(cli.run("cluster", cli.file("t.csv", "x\n1\n"), "--model", "m.json"))[1]
    assert [float(cell) for cell in row] == pytest.approx([0, 0, 0.9, 0.1])


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(
    ("name", "options", "least"),
    [
        ("dose_groups", "-c 3 --standardize", 1),
        ("rare_group", "-c 2", 1),
        ("rare_group", "-c 2:5", 1),
        ("moons", "-c 2 --space feature", 1),
        ("large_and_small", "-c 4 --space feature", 0.98),
    ],
)
def test_defaults_find_the_groups(cli, device, name, options, least):
    path = Path(__file__).parents[1] / "cluster" / "tables" / f"{name}.csv"
    groups = [line.split(",")[0] for line in path.read_text().splitlines()[1:]]
    rows = lines(cli.run("cluster", path, *options.split(), "--device", device, "--save", "m.json"))
    assert adjusted_rand_score(groups, [row[1] for row in rows[1:]]) >= least
    assert lines(cli.run("cluster", path, "--model", "m.json", "--device", device)) == rows


def test_a_collapse_is_explained(cli):
    text = "".join(f"{i % 7},{i % 11},{i % 13}\n" for i in range(99))
    result = cli.run("cluster", cli.file("t.csv", text), "-c", "3", "--fuzziness", "30")
    assert result.returncode == 0
    assert b"collapsed" in result.stderr
    assert b"--fuzziness" in result.stderr


def test_classes_are_predicted_and_validated(cli):
    train = ["classify", cli.file("t.csv", TABLE), "--label", "kind"]
    header, *rows = lines(cli.run(*train, "--predict", cli.file("n.csv", "y,x\n9,9\n,1\n1,1\n")))
    assert header == ["row", "label", "confidence"]
    assert [row[1] for row in rows] == ["None", "NA", "a"]
    assert 0.99 < float(rows[0][2]) <= 1
    assert lines(cli.run(*train, "--folds", "2"))[-1] == ["all", "5", "5", "1"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("cluster", "give -c"),
        ("cluster -c 2 --fuzziness 1", "fuzziness must be above 1, not 1"),
        ("cluster -c 3", "t.csv: 3 clusters need as many distinct rows, but there are 2"),
        ("cluster -c 3:2", "LOW:HIGH"),
        ("cluster -c 2 --kernel polynomial --space input", "feature space"),
        ("cluster -c 2 --kernel neighbours --gamma 1", "takes no gamma"),
        ("cluster -c 2 --save t.csv", "t.csv"),
        ("cluster -c 2 --model m.json", "--clusters"),
        ("classify", "give --label"),
        ("classify --label z", "no column 'z'"),
        ("classify --label y --columns x,y", "'y' is the label"),
        ("classify --label y --folds 5", "5 folds need as many rows"),
    ],
)
def test_mistakes_are_named(cli, arguments, cause):
    assert cause in cli.error(*arguments.split(), cli.file("t.csv", "x,y\n1,2\n1,2\n3,4\n"))


def test_top_writes_the_largest_memberships(cli):
    whole = lines(cli.run("cluster", cli.file("t.csv", TABLE), "-c", "3"))[1:]
    header, *rows = lines(cli.run("cluster", "t.csv", "-c", "3", "--top", "2"))
    assert header[2:] == ["top_0", "top_membership_0", "top_1", "top_membership_1"]
    assert rows.pop(3) == ["3"] + ["NA"] * 5
    for row in rows:
        shares = whole[int(row[0])][2:]
        assert row[1] == row[2]
        assert [row[3], row[5]] == [shares[int(row[2])], shares[int(row[4])]]
        assert float(row[5]) == sorted(map(float, shares))[1]


@pytest.mark.parametrize("form", ["float32", "rows", "columns"])
def test_arrays_are_read_as_they_are(cli, form):
    values = np.random.default_rng(0).poisson(np.tile(np.eye(3, 8) * 9, (20, 1))).astype(float)
    np.save(cli.folder / "wide.npy", values)
    if form == "float32":
        np.save(name := cli.folder / "x.npy", values.astype("f4"))
    else:
        compress = sparse.csr_array if form == "rows" else sparse.csc_array
        io.mmwrite(name := cli.folder / "x.mtx", compress(values))
    wanted, got = (lines(cli.run("cluster", x, "-c", "3"))[1:] for x in ("wide.npy", name))
    assert np.allclose(np.array(got, float), np.array(wanted, float), atol=1e-5)
    if form == "float32":
        assert all(float(x) == float(str(np.float32(x))) for row in got for x in row[2:])
