"""Where this machine keeps a dataset. That enters no hash and no stored file."""

import os
from pathlib import Path

from harness.errors import FlipbenchError

LINKS = Path("data")


def source_variable(copy: str) -> str:
    return f"FLIPBENCH_DATA_{copy.upper().replace('-', '_')}"


def named_source(copy: str) -> Path | None:
    variable, link = source_variable(copy), LINKS / copy
    if os.environ.get(variable):
        origin, source = variable, Path(os.environ[variable]).expanduser()
    elif os.path.lexists(link):
        origin, source = str(link), link.resolve()
    else:
        return None
    if not source.exists():
        raise FlipbenchError(
            f"{origin} names {source}, which does not exist; set it to your copy of {copy}"
        )
    return source.resolve()
