from pathlib import Path

import pandas as pd
import pytest

from harness.config import Reversal
from harness.errors import FlipbenchError
from harness.protocols.manifest import Split, read_split, write_split
from harness.protocols.pools import COLUMNS

CSV = Path("splits/x.csv")


@pytest.fixture
def split():
    design = Reversal(
        dataset="d", fake_side=["01"], real_side=["NA"], strength=1, train=2, val=2, test=4
    )
    rows = [('a, "é" \\ b', "train", 1, "01", "007", "1e5"), ("b", "test", 0, "NA", "", "00")]
    split = Split("x", design, pd.DataFrame(rows, columns=COLUMNS))
    write_split(split)
    return split


def test_text_stays_text(split):
    assert read_split("x").rows.to_numpy().tolist() == split.rows.to_numpy().tolist()


def test_line_endings_a_bom_and_row_order_do_not_matter(split):
    header, *lines = CSV.read_bytes().splitlines()
    CSV.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join([header, *reversed(lines), b"", b""]))
    assert read_split("x").checksum == split.checksum


@pytest.mark.parametrize(
    ("old", "new"), [(b"test,0", b"test,1"), (b",", b";"), (b"\xc3\xa9", b"\xe9")]
)
def test_an_edited_split_is_refused(split, old, new):
    CSV.write_bytes(CSV.read_bytes().replace(old, new))
    with pytest.raises(FlipbenchError, match="was changed after it was drawn"):
        read_split("x")


def test_a_later_format_is_refused(split):
    record = CSV.with_suffix(".json")
    record.write_text(record.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(FlipbenchError, match="has format 2"):
        read_split("x")
