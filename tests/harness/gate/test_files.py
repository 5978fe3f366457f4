import json
import shutil
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness.cli import main
from harness.workspace.create import template
from tests.toy import REPOSITORY, edit_params, flipbench, keep_methods

PREDICTIONS = Path("reports/demo/predictions/toy/mine.parquet")


@pytest.fixture
def check(workspace, capsys, monkeypatch):
    """Over a finished run. It returns the exit status, and all that the command printed."""
    keep_methods("unifd", "prodet")
    Path("blockprobe.py").write_text(template("example.py"))
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "blockprobe", raising=False)
    entry = {"class": "blockprobe.BlockProbe", "citation": "ours", "fidelity": "adapted"}
    edit_params("methods.mine", entry | {"preset": "frozen-clip"})
    marks = "<!-- start of Table 1: demo -->\n<!-- end of Table 1: demo -->"
    Path("README.md").write_text(f"Before\n{marks}\nAfter\n")
    flipbench("run")

    def check():
        capsys.readouterr()
        return main(["check"]), "".join(capsys.readouterr())

    status, said = check()
    assert status == 0
    assert said.startswith("## `demo` passes\n\n21 files and 2 figures follow")
    return check


def replace_in(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


def rewrite_predictions(change):
    table = pq.read_table(PREDICTIONS)
    changed = pa.Table.from_pandas(change(table.to_pandas()), preserve_index=False)
    pq.write_table(changed.replace_schema_metadata(table.schema.metadata), PREDICTIONS)


def test_an_edited_number_fails_in_any_file(check):
    for path, old, new in [
        ("README.md", ".0 (", ".1 ("),
        ("reports/demo/leaderboard.html", ".0 (", ".1 ("),
        ("reports/demo/table2.csv", "00,", "09,"),
        ("reports/demo/figures/gap.csv", "00,", "09,"),
        ("reports/demo/table1.md", ".0 ±", ".1 ±"),
        ("reports/demo/table1.tex", ".0 $", ".1 $"),
        ("reports/demo/leaderboard.csv", "00,", "09,"),
        ("reports/demo/metrics.json", 'accuracy": ', 'accuracy": 1'),
    ]:
        replace_in(path, old, new)
        status, said = check()
        assert status == 1
        assert f"`{path}` differs" in said
        assert said.count("```diff") == 1
        flipbench("report")
    assert Path("README.md").read_text().endswith(" |\n<!-- end of Table 1: demo -->\nAfter\n")


def test_a_figure_from_other_data_fails(check):
    shutil.copy("reports/demo/figures/bound.png", "reports/demo/figures/gap.png")
    shutil.copy("reports/demo/figures/bound.pdf", "reports/demo/figures/old.pdf")
    status, said = check()
    assert status == 1
    assert "gap.png` is missing, or was not drawn from `gap.csv`" in said
    assert "old.pdf` shows results that are not stored" in said


def test_a_prediction_that_moves_no_metric_fails_even_after_a_new_report(check):
    rewrite_predictions(lambda scores: scores.sample(frac=1, random_state=0))
    assert check()[0] == 0
    rewrite_predictions(lambda x: x.assign(score=x["score"] * (1 - 1e-9 * x["seed"])))
    flipbench("report")
    status, said = check()
    assert status == 1
    assert "`mine`: the predictions of seed 1 were changed" in said
    assert "seed 0" not in said


def test_an_altered_split_fails(check):
    replace_in("splits/toy.csv", ",val,", ",train,")
    assert "toy.csv was changed after it was drawn" in check()[1]


def test_a_missing_seed_or_method_fails_even_after_a_new_report(check):
    record = json.loads(PREDICTIONS.with_suffix(".json").read_text())
    del record["seeds"]["1"]
    PREDICTIONS.with_suffix(".json").write_text(json.dumps(record))
    assert "mine.json lacks seed 1" in check()[1]
    PREDICTIONS.unlink()
    flipbench("report")
    assert "`mine`: it has 0 of its 2 seeds" in check()[1]
    flipbench("run --seed 0")
    status, said = check()
    assert status == 1
    assert "`mine`: it has 1 of its 2 seeds" in said


def test_changed_code_is_listed_and_changed_settings_fail(check):
    replace_in("blockprobe.py", "self.head(taps[:, self", "self.head(taps[:, 0 + self")
    edit_params("methods.prodet.settings.lr", 0.5)
    status, said = check()
    assert status == 0
    assert said.endswith("\n\n- `toy` `prodet`\n- `toy` `mine`\n")

    edit_params("methods.mine.settings.block", 2)
    status, said = check()
    assert status == 1
    assert "`mine`: its settings or its protocol in params.yaml are not" in said


def test_the_committed_tables_and_the_readme_pass(capsys):
    for name in ("params.yaml", "README.md"):
        shutil.copy(REPOSITORY / name, ".")
    for folder in ("splits", "reports/cifake"):
        shutil.copytree(REPOSITORY / folder, folder)
    flipbench("check --profile cifake")
    assert "figures follow" in capsys.readouterr().out
