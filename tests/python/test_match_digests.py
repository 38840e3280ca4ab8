"""The reference data gives its longest lists of matches only as a digest."""

import csv
import hashlib
import os
from pathlib import Path

import pytest
from warpcomb.match import Dictionary

DATA = Path(os.environ.get("WARPCOMB_TEST_DATA", "../shared/data")) / "strings"


@pytest.mark.skipif(
    not DATA.exists() and os.environ.get("WARPCOMB_REQUIRE_DATA") != "1",
    reason=f"no reference data in {DATA}",
)
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_digests(device):
    rows = list(
        csv.DictReader((DATA / "multi/summary.tsv").read_text().splitlines(), delimiter="\t")
    )
    assert rows
    for row in rows:
        patterns = (DATA / row["patterns"]).read_bytes().splitlines()
        dictionary = Dictionary(patterns, kind=row["kind"], ignore_case=row["ignore_case"] == "1")
        matches = dictionary.search((DATA / row["text"]).read_bytes(), device=device)
        table = "".join(f"{m.start}\t{m.end}\t{m.pattern}\n" for m in matches)
        assert hashlib.sha256(table.encode()).hexdigest() == row["sha256"], row
