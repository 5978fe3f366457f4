"""What DVC sees of a run: a key file going into each method's stage, and a receipt coming out.

Predictions are not the outputs of a stage, because DVC deletes outputs before it runs one.
"""

from contextlib import redirect_stderr
from importlib.resources import files
from io import StringIO
from pathlib import Path

from harness.config import Config
from harness.executors.local import on_this_machine
from harness.files import digest, file_digest, write_text
from harness.fingerprint import code_hash
from harness.running import occluding
from harness.running.cells import Row
from harness.running.data import Data
from harness.running.runner import pending, run
from harness.running.selection import select
from harness.scoring.occlusion_maps import OcclusionFile

REPORT_TEMPLATES = ("claims.yaml", "leaderboard.html")


def plan(config: Config, profile: str) -> None:
    """Draws the splits, checks all that is about to train, and writes the key files."""
    data = Data(config)
    rows = select(config, data, profile)
    for cell in pending(rows):
        # Without its receipt a stage runs again, even if its predictions were merely deleted.
        _file(profile, "receipts", cell.row.method.name).unlink(missing_ok=True)
    for method in config.methods:
        key = digest(
            [(row.split.protocol, row.fingerprint, row.seeds) for row in _of(method, rows)]
        )
        write_text(_file(profile, "keys", method), key + "\n")
    if occluding.missing(config, profile):
        _file(profile, "occlusion").unlink(missing_ok=True)
    occluded = [name for name, entry in config.methods.items() if entry.occlusion]
    write_text(_file(profile, "keys", "_occlusion"), digest(occluded) + "\n")
    texts = [(files("harness.reporting") / x).read_bytes().hex() for x in REPORT_TEMPLATES]
    report_key = digest(config.model_dump(), code_hash("harness.reporting.report"), texts)
    write_text(_file(profile, "keys", "_report"), report_key + "\n")


def train(config: Config, profile: str, method: str) -> None:
    data = Data(config)
    with redirect_stderr(StringIO()):  # The plan has said what is missing.
        rows = _of(method, select(config, data, profile))
    run(rows, data, on_this_machine)
    paths = [
        row.predictions.refusal_path if row.not_applicable else row.predictions.path for row in rows
    ]
    _write_receipt(_file(profile, "receipts", method), paths)


def occlude(config: Config, profile: str) -> None:
    # Listed first, since another process may store a row meanwhile.
    paths = [OcclusionFile(row.predictions).path for row in occluding.rows(config, profile)]
    occluding.occlude(config, profile)
    _write_receipt(_file(profile, "occlusion"), paths)


def _write_receipt(receipt: Path, paths: list[Path]) -> None:
    write_text(receipt, "".join(f"{file_digest(path)}  {path.as_posix()}\n" for path in paths))


def _of(method: str, rows: list[Row]) -> list[Row]:
    return [row for row in rows if row.method.name == method]


def _file(profile: str, *names: str) -> Path:
    return Path(".flipbench", "stages", profile, *names)
