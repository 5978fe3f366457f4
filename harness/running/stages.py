"""What DVC sees of a run: a key file going into each method's stage, and a receipt coming out.

Predictions are not the outputs of a stage, because DVC deletes outputs before it runs one.
"""

from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path

from harness.config import Config
from harness.executors.local import on_this_machine
from harness.files import digest, file_digest, write_text
from harness.fingerprint import code_hash
from harness.running.cells import Row
from harness.running.data import Data
from harness.running.runner import pending, run
from harness.running.selection import select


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
    report_key = digest(config.model_dump(), code_hash("harness.reporting.report"))
    write_text(_file(profile, "keys", "_report"), report_key + "\n")


def train(config: Config, profile: str, method: str) -> None:
    data = Data(config)
    with redirect_stderr(StringIO()):  # The plan has said what is missing.
        rows = _of(method, select(config, data, profile))
    run(rows, data, on_this_machine)
    paths = [
        row.predictions.refusal_path if row.not_applicable else row.predictions.path for row in rows
    ]
    lines = [f"{file_digest(path)}  {path.as_posix()}\n" for path in paths]
    write_text(_file(profile, "receipts", method), "".join(lines))


def _of(method: str, rows: list[Row]) -> list[Row]:
    return [row for row in rows if row.method.name == method]


def _file(profile: str, kind: str, name: str) -> Path:
    return Path(".flipbench", "stages", profile, kind, name)
