"""Hashes, atomic writes and versioned JSON."""

import hashlib
import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.errors import FlipbenchError

FORMAT = 1


def digest(*parts: object) -> str:
    """SHA-256 of JSON values: the same on any machine, in any key order."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def seed_from(*parts: object) -> int:
    return int(digest(*parts)[:15], 16)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path, which replaces `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


def write_record(path: Path, record: dict[str, Any]) -> None:
    write_text(path, json.dumps({"format": FORMAT, **record}, indent=1, ensure_ascii=False) + "\n")


def read_record(path: Path) -> dict[str, Any]:
    try:
        return check_format(json.loads(path.read_bytes()), path)
    except (FileNotFoundError, ValueError) as error:
        raise FlipbenchError(f"{path} is missing or damaged; restore it from git") from error


def check_format(record: dict[str, Any], path: Path) -> dict[str, Any]:
    """Returns a stored record without its format version."""
    version = record.pop("format", None)
    if version != FORMAT:
        raise FlipbenchError(
            f"{path} has format {version}, and this release reads {FORMAT}; upgrade flipbench"
        )
    return record
