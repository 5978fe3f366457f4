"""`flipbench init`. Most templates are links to flipbench's own files, so the two cannot drift."""

import subprocess
from importlib.resources import files
from pathlib import Path

from harness.errors import FlipbenchError
from harness.files import write_text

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


def template(name: str) -> str:
    return (files("harness.workspace") / "template" / name).read_text(encoding="utf-8")


def create(folder: Path) -> None:
    texts = {folder / path: template(name) for path, name in TEMPLATES.items()}
    if taken := [path for path in texts if path.exists()]:
        raise FlipbenchError(f"{taken[0]} exists and would be overwritten; name another folder")
    # The example goes last among the methods, which end where the datasets begin.
    before, heading, after = texts[folder / "params.yaml"].partition("\ndatasets:\n")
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
