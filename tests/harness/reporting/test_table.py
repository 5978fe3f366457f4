import re

import pytest

from harness.reporting.table import ROWS_OF_A_PAGE, Table


def long_table(first_block):
    rows = [["First"], *([f"m{n}", "1"] for n in range(first_block)), ["Second"], ["last", "1"]]
    return Table("long", "Caption", ["Method", "Score"], rows, notes=["A note."])


@pytest.mark.parametrize("count", [1, *range(ROWS_OF_A_PAGE - 3, ROWS_OF_A_PAGE + 1), 100])
def test_a_long_latex_table_goes_on_under_its_headings(count):
    latex = long_table(count).latex()
    assert re.findall(r"^m(\d+) &", latex, re.MULTILINE) == list(map(str, range(count)))
    assert latex.count("Caption") == latex.count("A note.") == 1
    for page in latex.split(r"\begin{table*}")[1:]:
        header, *rows = page.split("\\toprule\n")[1].split("\n\\bottomrule")[0].splitlines()
        assert header.startswith("Method & Score")
        assert len(rows) <= ROWS_OF_A_PAGE
        assert "emph" in rows[0]
        assert "emph" not in rows[-1]
