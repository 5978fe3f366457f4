"""`flipbench init`. Most templates are links to flipbench's own files, so the two cannot drift."""

import os
import subprocess
import textwrap
from importlib.resources import files
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML

from harness.datasets.location import LINKS
from harness.errors import FlipbenchError
from harness.files import write_text

OWN = "own"
"""The name of the dataset, the protocol and the profile of the user's images."""
TEMPLATES = {
    "params.yaml": "params.yaml",
    "dvc.yaml": "demo.yaml",
    "reports/cifake/dvc.yaml": "cifake.yaml",
    "reports/paper/dvc.yaml": "paper.yaml",
    ".dvc/config": "dvc-config",
    ".dvc/.gitignore": "dvc-gitignore",
    ".dvcignore": "dvcignore",
    ".gitignore": "gitignore",
    ".gitattributes": "gitattributes",
    "detectors/example.py": "example.py",
}


class OwnData(NamedTuple):
    source: Path | None
    dataset: dict[str, Any]
    profile: dict[str, Any]


def template(name: str) -> str:
    return (files("harness.workspace") / "template" / name).read_text(encoding="utf-8")


def create(folder: Path, own: OwnData | None = None) -> None:
    texts = {folder / path: template(name) for path, name in TEMPLATES.items()}
    link = folder / LINKS / OWN
    if own:
        pipeline = template("cifake.yaml").replace("cifake", OWN)
        texts[folder / "reports" / OWN / "dvc.yaml"] = pipeline
    if taken := [path for path in [*texts, *[link] * bool(own)] if os.path.lexists(path)]:
        raise FlipbenchError(f"{taken[0]} exists and would be overwritten; name another folder")
    # The example goes last among the methods, which end where the datasets begin.
    before, heading, after = texts[folder / "params.yaml"].partition("\ndatasets:\n")
    if own:
        after = f"{_entry(own.dataset)}{after}\n{_entry(own.profile)}"
    texts[folder / "params.yaml"] = f"{before}\n{template('entry.yaml')}{heading}{after}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)  # DVC needs it.
    except (OSError, subprocess.CalledProcessError) as error:
        raise FlipbenchError(
            f"could not make a git repository in {folder} ({error}); check the path, and git"
        ) from error
    for path, text in texts.items():
        write_text(path, text)
    if own and own.source:
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(own.source)


def _entry(fields: dict[str, Any]) -> str:
    yaml, text = YAML(typ="safe"), StringIO()
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump({OWN: fields}, text)
    return textwrap.indent(text.getvalue(), "  ")
