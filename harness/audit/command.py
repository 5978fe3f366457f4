"""`flipbench audit`. It copies nothing and writes nothing."""

import json
from pathlib import Path

from harness.audit.findings import audit, full_text
from harness.audit.formats import Opened, open_source
from harness.config import PARAMS, Overrides, load_config
from harness.datasets.table import sample_table
from harness.running.library import Library


def audit_source(typed: str, chosen_format: str | None, options: Overrides, as_json: bool) -> str:
    opened = _configured(typed, options) or open_source(typed, chosen_format, options)
    found = {"format": opened.format} | audit(*sample_table(opened.samples()))
    if as_json:
        return json.dumps(found, indent=2, ensure_ascii=False)
    return f"Read as: {opened.format}\n{full_text(found)}"


def _configured(name: str, options: Overrides) -> Opened | None:
    """A dataset of the workspace, unless a file has that name."""
    if Path(name).exists() or not PARAMS.exists() or name not in (config := load_config()).datasets:
        return None
    library = Library(config)
    return Opened(config.datasets[name].reader, library.reader(name, options), library.source(name))
