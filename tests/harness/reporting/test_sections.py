import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from harness.reporting.sections.rejection import COVERAGES, risks
from tests.toy import REPOSITORY, edit_params, flipbench


def numbers(path):
    return pd.read_csv(path).set_index(["table", "row", "column"]).sort_index()


def test_table_1_averages_protocols_and_bolds_the_best_with_its_equals(published):
    table = numbers(published / "table1.csv").loc["table1"]
    assert table.loc[("pure", "toy acc."), "mean"] == pytest.approx(31 / 40)
    assert table.loc[("pure", "Mean acc."), "mean"] == pytest.approx(29 / 40)
    column = table.xs("toy acc.", level="column")
    assert set(column.index[column["bold"]]) == {"pure", "effort", "reweight"}
    assert column["mean"].idxmax() == "control-content"
    assert ((column["ci_low"] < column["mean"]) & (column["mean"] < column["ci_high"])).all()
    assert ("reweight", "Mean acc.") not in table.index
    assert not any("weak" in heading for _, heading in table.index)


def test_a_study_compares_its_variants_with_the_full_method(published):
    table = numbers(published / "ablations.csv").xs("Change", level="column")
    assert table.loc["toy-pure-components", "mean"].to_dict() == {
        "pure-no-csg": 8 / 40,
        "pure-no-gmm": -14 / 40,
    }
    assert table.loc["toy-pure-components", "bold"].all()
    assert not table.loc[("toy-pure-prototypes", "pure-k2"), "bold"]
    sweep = pd.read_csv(published / "figures/pure-prototypes.csv")
    accuracy = sweep[sweep["panel"] == "toy: Reversed acc."]
    assert dict(accuracy[["x", "mean"]].to_numpy()) == {2: 31 / 40, 3: 31 / 40, 4: 27 / 40}


def test_variations_hold_the_frozen_methods_only(published):
    table = numbers(published / "variations.csv")["mean"]
    assert set(table.index.get_level_values("row")) == {"unifd", "probe", "reweight"}
    assert table["toy-strength", "probe"].index.tolist() == ["0.5", "0.75"]
    assert table["toy-splits", "probe", "Spread of splits"] == pytest.approx(0.1 / 2**0.5, abs=1e-6)
    assert table["toy-splits", "probe", "Spread of seeds"] == 1 / 40


def test_claims_get_verdicts_only_on_their_own_data(published):
    claims = pd.read_csv(published / "claims.csv").set_index("claim")
    assert claims.loc["Removing the mixture hurts.", "verdict"] == "supported"
    assert claims.loc["Removing CSG hurts.", "verdict"] == "not supported"
    assert claims.loc["Removing CLIP hurts most.", "verdict"] == "not run"
    faces = claims.loc["Rejecting the most uncertain tenth raises precision."]
    assert faces["verdict"] == "not run"
    assert faces["ours"].startswith("Analogue on toy and other: DiCoME precision after rejection")


def test_risk_and_coverage(published):
    wrong = np.arange(100) >= 80
    assert risks(wrong, np.arange(100))[COVERAGES >= 80] == pytest.approx(
        [0, 5 / 85, 10 / 90, 15 / 95, 0.2]
    )
    assert risks(wrong, np.zeros(100)) == pytest.approx(0.2)
    curves = pd.read_csv(published / "figures/dicome-risk-coverage.csv")
    half = curves.query("panel == 'toy, balanced' and x == 50").set_index("series")["mean"]
    assert (half["Uncertainty"], half["Conflict"]) == (0, 21 / 80)


def test_a_title_is_no_formula(published, hostile_title):
    assert f"'{hostile_title}" in set(pd.read_csv(published / "figures/gap.csv")["x"])


@pytest.mark.program("pdflatex")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_the_latex_compiles_and_fits_the_page(published, tmp_path, packages):
    folders = published, REPOSITORY / "reports/cifake"
    inputs = (rf"\input{{{path}}}\clearpage" for x in folders for path in sorted(x.glob("*.tex")))
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass[twocolumn]{{article}}\usepackage{{{packages}}}"
        r"\usepackage[textwidth=7in,textheight=9in]{geometry}"
        rf"\begin{{document}}{''.join(inputs)}\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout or "graphicx" not in packages
    assert "Float too large" not in done.stdout


def test_a_report_needs_no_torch_and_redraws_only_what_changed(published_folder):
    shutil.copytree(published_folder, ".", dirs_exist_ok=True)
    figures = Path("reports/demo/figures")
    (figures / "mine.png").write_bytes(b"my own")
    before = (figures / "gap.pdf").read_bytes(), (figures / "bound.png").stat().st_mtime_ns
    (figures / "gap.pdf").unlink()
    script = "import sys, harness.cli as c; c.main(['report']); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert before == (
        (figures / "gap.pdf").read_bytes(),
        (figures / "bound.png").stat().st_mtime_ns,
    )

    edit_params("methods.pure-k2.study", "components")
    edit_params("methods.pure-k4.study", "components")
    flipbench("report")
    assert not list(figures.glob("pure-prototypes.*"))
    assert (figures / "mine.png").exists()
